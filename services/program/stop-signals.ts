import type { Logger } from 'pino';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/**
 * Aborts at the first stop signal, and exits with `lateWarning` if the process outlives the
 * deadline. Later signals are ignored: npm passes Ctrl-C on a second time.
 */
export function abortOnStopSignal(
  log: Logger,
  deadlineMs: number,
  lateWarning: string,
): AbortController {
  const stopping = new AbortController();
  const giveUp = (): void => {
    log.warn(lateWarning);
    process.exit();
  };
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      setTimeout(giveUp, deadlineMs).unref();
      stopping.abort(signal);
    });
  }
  return stopping;
}

/** For a start, which has nothing to finish. The function that it returns undoes it. */
export function exitOnStopSignal(log: Logger): () => void {
  const exit = (signal: string): void => {
    log.info({ signal }, 'stopped');
    process.exit();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, exit);
  return () => {
    for (const signal of STOP_SIGNALS) process.off(signal, exit);
  };
}
