// A set of timings, as a difference-bound matrix. A recording dates only the steps that a watcher
// sees, so of the others only bounds are known.

/** The moments of every zone: the start of the recording, and the present. */
export const START = 0;
export const NOW = 1;

/** Under Jest each read of a global is a call out of its sandbox, and these are the innermost loops. */
const { min } = Math;
const UNBOUNDED = Infinity;

export class Zone {
  /** `boundsMs[a * size + b]` is the most that moment `a` can lie after moment `b`. */
  private constructor(
    private readonly size: number,
    private readonly boundsMs: number[],
  ) {}

  static atStart(): Zone {
    return new Zone(2, [0, 0, 0, 0]);
  }

  private boundMs(later: number, earlier: number): number {
    return this.boundsMs[later * this.size + earlier] as number;
  }

  get latestMs(): number {
    return this.boundMs(NOW, START);
  }

  /** A zone whose moments are these of this one. One may be named twice. */
  select(moments: readonly number[]): Zone {
    const boundsMs: number[] = [];
    for (const a of moments) for (const b of moments) boundsMs.push(this.boundMs(a, b));
    return new Zone(moments.length, boundsMs);
  }

  /** The present may be any time later. */
  elapse(): Zone {
    const boundsMs = this.boundsMs.slice();
    for (let moment = 0; moment < this.size; moment++)
      if (moment !== NOW) boundsMs[NOW * this.size + moment] = UNBOUNDED;
    return new Zone(this.size, boundsMs);
  }

  /** These moments may be any time earlier. */
  backdate(moments: readonly number[]): Zone {
    const boundsMs = this.boundsMs.slice();
    for (const moment of moments)
      for (let other = 0; other < this.size; other++)
        if (other !== moment) boundsMs[other * this.size + moment] = UNBOUNDED;
    return new Zone(this.size, boundsMs);
  }

  /** The timings in which `later` is at most `ms` after `earlier`, if there are any. */
  atMost(later: number, earlier: number, ms: number): Zone | undefined {
    if (ms >= this.boundMs(later, earlier)) return this;
    if (ms + this.boundMs(earlier, later) < 0) return undefined;
    const boundsMs: number[] = [];
    for (let a = 0; a < this.size; a++) {
      for (let b = 0; b < this.size; b++) {
        const through = this.boundMs(a, later) + ms + this.boundMs(earlier, b);
        boundsMs.push(min(through, this.boundMs(a, b)));
      }
    }
    return new Zone(this.size, boundsMs);
  }

  atLeast(later: number, earlier: number, ms: number): Zone | undefined {
    return this.atMost(earlier, later, -ms);
  }

  /** The two must have the same moments. */
  includes({ boundsMs }: Zone): boolean {
    return this.boundsMs.every((ms, place) => ms >= (boundsMs[place] as number));
  }
}
