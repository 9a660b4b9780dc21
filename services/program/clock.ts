import { setTimeout as sleep } from 'node:timers/promises';

/** Sleeps, but no longer than until `signal` aborts. */
export function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  return sleep(durationMs, undefined, { signal }).catch(() => undefined);
}

/** Time, as an input: the pipeline's simulation gives each instance a virtual one. */
export interface Clock {
  /** Wall time, which may be wrong and may jump either way. */
  now(): number;
  /** Sleeps, but no longer than until `signal` aborts. */
  pause(durationMs: number, signal: AbortSignal): Promise<void>;
}

export const systemClock: Clock = { now: () => Date.now(), pause };
