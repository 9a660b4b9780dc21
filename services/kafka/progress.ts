import { SECOND_MS } from '../../schemas/duration.js';
import { type CaughtUp, EVERY_CLUSTER, FACT_VERSION, type Gap } from '../../schemas/fact.js';
import { type PartitionOffsets, type Positions, sourceOf } from './broker.js';

/** An end offset, with a wall time from before it was read. */
interface Target {
  at: number;
  since: number;
  high: number;
}

const MAX_TARGETS = 120;

/** The ends are read every second, so a longer interval was an outage or a jump of the clock. */
const MAX_INTERVAL_MS = 15 * SECOND_MS;

/** Gives a mark its `since`. */
export class UnbrokenRun {
  private since = 0;
  private lastAt = Number.NEGATIVE_INFINITY;

  extendTo(at: number): number {
    if (at < this.lastAt || at - this.lastAt > MAX_INTERVAL_MS) this.since = at;
    this.lastAt = at;
    return this.since;
  }
}

/** Tells every cluster that records of the partition `source` are lost. */
export function gapIn(source: string, at: number): Gap {
  return { v: FACT_VERSION, kind: 'Gap', cluster: EVERY_CLUSTER, source, at, receivedAt: at };
}

/** Works out up to which wall time ingest has read the partitions of one assignment. */
export class Progress {
  /** The ends that each partition has yet to reach, oldest first. */
  private readonly targets = new Map<string, Target[]>();
  private readonly run = new UnbrokenRun();

  /** Every record before a position is in the facts topic. */
  constructor(readonly positions: Positions) {}

  /** Notes the ends of every input partition, read after wall time `at`. Returns the marks due. */
  observe(at: number, ends: PartitionOffsets[]): CaughtUp[] {
    const since = this.run.extendTo(at);
    const inputs = ends.map(sourceOf).sort();
    const marks = new Map<number, CaughtUp>();
    for (const end of ends) {
      const source = sourceOf(end);
      const reached = this.takeReached(source, { at, since, high: end.high });
      if (!reached) continue;
      const mark = marks.get(reached.at) ?? {
        v: FACT_VERSION,
        kind: 'CaughtUp',
        cluster: EVERY_CLUSTER,
        source: 'ingest',
        at: reached.at,
        since: reached.since,
        // The clock may have been put back since.
        receivedAt: Math.max(at, reached.at),
        inputs,
        caughtUp: [],
      };
      mark.caughtUp.push(source);
      marks.set(reached.at, mark);
    }
    return [...marks.values()].sort((a, b) => a.at - b.at);
  }

  /** Adds a target, and takes the newest that the partition has reached. */
  private takeReached(source: string, target: Target): Target | undefined {
    const position = this.positions.get(source);
    if (position === undefined) return undefined;
    const targets = [...(this.targets.get(source) ?? []).slice(0, MAX_TARGETS - 1), target];
    const reached = targets.findLastIndex(({ high }) => high <= position);
    this.targets.set(source, targets.slice(reached + 1));
    return targets[reached];
  }
}
