import { pause } from './pause.js';

/** Time, as an input: the pipeline's simulation gives each instance a virtual one. */
export interface Clock {
  /** Wall time, which may be wrong and may jump either way. */
  now(): number;
  /** Sleeps, but no longer than until `signal` aborts. */
  pause(durationMs: number, signal: AbortSignal): Promise<void>;
}

export const systemClock: Clock = { now: () => Date.now(), pause };
