import { setTimeout as sleep } from 'node:timers/promises';

/** Sleeps, but no longer than until `signal` aborts. */
export function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  return sleep(durationMs, undefined, { signal }).catch(() => undefined);
}
