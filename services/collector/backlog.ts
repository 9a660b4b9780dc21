import { pause } from '../program/clock.js';

const BATCH_RECORDS = 1000;
const POLL_MS = 100;

/**
 * Where records go, as JSON lines and in order. It is called when there are none too. `isCaughtUp`
 * says that none wait behind these. It gives false once it has given up, and gets no more.
 */
export type Sink = (lines: string[], isCaughtUp: boolean) => Promise<boolean>;

/** The records that wait for the sink. */
export class Backlog {
  private lines: string[] = [];
  private characters = 0;
  /** It overflowed, and the sink has not come back for more since. */
  private isStuck = false;

  constructor(private readonly maxCharacters: number) {}

  /** False when the bound is passed, which drops everything that waits. */
  add(line: string): boolean {
    this.lines.push(line);
    this.characters += line.length;
    if (this.characters <= this.maxCharacters) return true;
    this.lines = [];
    this.characters = 0;
    this.isStuck = true;
    return false;
  }

  /** A list can wait for the sink, and so leaves most of the room to the watches, which cannot. */
  get hasRoom(): boolean {
    return !this.isStuck && this.characters <= this.maxCharacters / 4;
  }

  async room(signal: AbortSignal): Promise<void> {
    while (!this.hasRoom && !signal.aborted) await pause(POLL_MS, signal);
    signal.throwIfAborted();
  }

  /** Feeds the sink until `signal` has aborted and nothing waits. */
  async forward(sink: Sink, signal: AbortSignal): Promise<void> {
    while (!signal.aborted || this.lines.length > 0) {
      const batch = this.lines.splice(0, BATCH_RECORDS);
      for (const line of batch) this.characters -= line.length;
      const isCaughtUp = this.lines.length === 0 && !this.isStuck;
      this.isStuck = false;
      if (!(await sink(batch, isCaughtUp))) return;
      if (this.lines.length < BATCH_RECORDS) await pause(POLL_MS, signal);
    }
  }
}
