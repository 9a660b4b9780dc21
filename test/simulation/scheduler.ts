// Virtual time. One timer fires at a time, and all that it sets off runs before the next.
import { setImmediate as settle } from 'node:timers/promises';
import TinyQueue from 'tinyqueue';

export class Scheduler {
  private readonly timers = new TinyQueue<{ at: number; order: number; fire(): void }>(
    [],
    (a, b) => a.at - b.at || a.order - b.order,
  );
  private order = 0;

  constructor(public now: number) {}

  at(at: number, fire: () => void) {
    this.timers.push({ at: Math.max(at, this.now), order: this.order++, fire });
  }

  after(delayMs: number, fire: () => void) {
    this.at(this.now + delayMs, fire);
  }

  sleep(durationMs: number) {
    return new Promise<void>((resolve) => this.after(durationMs, resolve));
  }

  async runUntil(endAt: number) {
    await settle();
    while ((this.timers.peek()?.at ?? Infinity) <= endAt) {
      const timer = this.timers.pop();
      this.now = timer.at;
      timer.fire();
      await settle();
    }
    this.now = endAt;
  }

  runFor(durationMs: number) {
    return this.runUntil(this.now + durationMs);
  }
}
