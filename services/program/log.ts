import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import type { Config } from '../../schemas/config.js';

/** A worker thread's `process.stderr` has no descriptor. */
const STDERR_DESCRIPTOR = 2;

/** JSON lines on stderr. */
export function createLog({ log: { level } }: Config): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination({ dest: STDERR_DESCRIPTOR, sync: true }),
  );
}
