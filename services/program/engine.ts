import { setFlagsFromString } from 'node:v8';

/**
 * For a long run, before its threads start. With its usual limits V8 inlines the same small guards
 * and parsers into hundreds of callers. That took a quarter of the CPU time of `check` on 500 MB,
 * and made the code no faster.
 */
export function limitInlining(): void {
  setFlagsFromString('--max-inlined-bytecode-size=60');
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');
}
