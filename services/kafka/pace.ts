// Ingest is faster than the monitor. Far ahead of it, it would only take its CPU time, and turn a
// backlog that an input topic holds into one that the facts topic must hold too.
import { pause } from '../program/pause.js';

export const MAX_BACKLOG_FACTS = 20_000;
/** A monitor that says no more has lost its partition or its store, and is not waited for. */
export const MAX_WAIT_MS = 2000;
const POLL_MS = 20;

export class Pace {
  private waitUntil = 0;

  noteBacklog(facts: number): void {
    this.waitUntil = facts > MAX_BACKLOG_FACTS ? performance.now() + MAX_WAIT_MS : 0;
  }

  /** One call never waits past the limit, so that the input's other partitions are still read. */
  async wait(signal: AbortSignal): Promise<void> {
    const { waitUntil: limit } = this;
    while (!signal.aborted && performance.now() < Math.min(limit, this.waitUntil))
      await pause(POLL_MS, signal);
  }
}
