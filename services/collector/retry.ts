// Trying again after a failure, with exponential back-off.
import type { Logger } from 'pino';
import { pause } from '../program/clock.js';

export interface BackOffLimits {
  firstRetryMs: number;
  lastRetryMs: number;
}

export const BACK_OFF: BackOffLimits = { firstRetryMs: 250, lastRetryMs: 15_000 };

/** The pause after so many failures in a row, jittered so that a fleet does not return as one. */
export function backOffMs(failures: number, { firstRetryMs, lastRetryMs }: BackOffLimits): number {
  return Math.min(lastRetryMs, firstRetryMs * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);
}

/** A name with several addresses fails with an empty message and only a code. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.message.trim() || String((error as NodeJS.ErrnoException).code);
}

/** Repeats `attempt` until it gives no reason for failure, or `signal` aborts. */
export async function persist(
  what: string,
  { log, signal }: { log: Logger; signal: AbortSignal },
  attempt: () => Promise<string | undefined>,
): Promise<boolean> {
  for (let failures = 1; ; failures++) {
    const error = await attempt();
    if (error === undefined) return true;
    if (signal.aborted) return false;
    log.warn({ error }, `could not ${what}; will retry`);
    await pause(backOffMs(failures, BACK_OFF), signal);
  }
}
