import { SECOND_MS } from '../../schemas/duration.js';
import { pause } from '../program/pause.js';

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5 * SECOND_MS;

/** Waits twice as long after each failure in a row, up to a limit or until `signal` aborts. */
export async function backOff(failures: number, signal: AbortSignal): Promise<void> {
  const pauseMs = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (failures - 1));
  await pause(pauseMs, signal);
}

/** Turns readiness off while reads or writes fail: a full disk or a standby still answers reads. */
export class Outage {
  private readonly failing = new Set<'read' | 'write'>();

  constructor(private readonly setReady: (ready: boolean) => void) {}

  note(access: 'read' | 'write', result: 'ok' | 'failed'): void {
    const wasReady = this.failing.size === 0;
    if (result === 'ok') this.failing.delete(access);
    else this.failing.add(access);
    if (wasReady !== (this.failing.size === 0)) this.setReady(!wasReady);
  }
}
