import type { Logger } from 'pino';
import { pause } from '../program/pause.js';
import { reasonOf } from './errors.js';

/** Runs `step` until `signal` aborts, pausing between runs. A failed run is logged and retried. */
export async function repeat(
  what: string,
  pauseMs: number,
  { signal, log }: { signal: AbortSignal; log: Logger },
  step: () => Promise<void>,
): Promise<void> {
  while (!signal.aborted) {
    await step().catch((error: unknown) => {
      if (!signal.aborted) log.warn({ error: reasonOf(error) }, `could not ${what}; will retry`);
    });
    await pause(pauseMs, signal);
  }
}
