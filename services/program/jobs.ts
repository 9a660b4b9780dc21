// Work that goes on until it is told to stop, and the signals that tell it.
import type { Logger } from 'pino';
import { SECOND_MS } from '../../schemas/duration.js';
import type { Clock } from './clock.js';
import { UserError } from './user-error.js';

export type Job = (signal: AbortSignal) => Promise<void>;

export interface JobContext {
  log: Logger;
  clock: Clock;
}

const FIRST_BACK_OFF_MS = 200;
const LONGEST_BACK_OFF_MS = 5 * SECOND_MS;

/** Twice as long after each failure in a row, up to a limit. */
export const backOffMs = (failures: number): number =>
  Math.min(LONGEST_BACK_OFF_MS, FIRST_BACK_OFF_MS * 2 ** (failures - 1));

/** A name with several addresses fails with an empty message and only a code. */
function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.message.trim() || String((error as NodeJS.ErrnoException).code);
}

/**
 * Tries until `attempt` succeeds, and gives `undefined` if `signal` aborts first. A `UserError` is
 * thrown, since no retry can mend it.
 */
export async function retry<Result>(
  what: string,
  { log, clock }: JobContext,
  signal: AbortSignal,
  attempt: () => Promise<Result>,
): Promise<Result | undefined> {
  for (let failures = 1; !signal.aborted; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof UserError) throw error;
      if (!signal.aborted) log.warn({ error: reasonOf(error) }, `could not ${what}; will retry`);
    }
    await clock.pause(backOffMs(failures), signal);
  }
  return undefined;
}

/** A job that runs `step` again and again, with a pause after each success. */
export function repeat(
  what: string,
  context: JobContext,
  pauseMs: number,
  step: () => Promise<void>,
): Job {
  return async (signal) => {
    while (!signal.aborted) {
      await retry(what, context, signal, step);
      await context.clock.pause(pauseMs, signal);
    }
  };
}

/** Runs the jobs until `signal` aborts or one of them fails, and then waits for the rest. */
export async function runTogether(jobs: Job[], signal: AbortSignal): Promise<void> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort(signal.reason);
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    failures.push(error);
    stopping.abort('failure');
  };
  await Promise.all(jobs.map((job) => job(stopping.signal).catch(fail)));
  signal.removeEventListener('abort', stop);
  if (failures.length > 0) throw failures[0];
}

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
