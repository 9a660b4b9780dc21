import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import type { Config } from '../../schemas/config.js';

/** JSON lines on stderr. */
export function createLog({ log: { level } }: Config): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination({ dest: process.stderr.fd, sync: true }),
  );
}
