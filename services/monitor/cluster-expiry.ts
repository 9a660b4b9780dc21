// How long each live cluster has sent nothing, for `time.clusterExpiry`.
//
// That time is added up from the steps of the marks, and never read off a clock. It passes only
// while every input is being read, so neither an outage nor a wrong date can add much to it.
import type { MonitorConfig } from '../../schemas/config.js';
import { MINUTE_MS } from '../../schemas/duration.js';
import type { CaughtUp } from '../../schemas/fact.js';
import { Table } from './cache/table.js';

/** Marks come every second or two. A longer step is an outage, or a clock that has jumped. */
const MAX_STEP_MS = MINUTE_MS;

export interface InputRecord {
  name: string;
  /** The time of its last mark, even if an earlier mark had a later one. */
  caughtUpAt: number;
}

export interface QuietRecord {
  cluster: string;
  quietMs: number;
}

export class ClusterExpiry {
  readonly inputs = new Table<string, InputRecord>((row) => row.name);
  readonly quiet = new Table<string, QuietRecord>((row) => row.cluster);

  constructor(private readonly time: MonitorConfig['time']) {}

  /** The cluster has sent something, or is gone. */
  reset(cluster: string): void {
    this.quiet.delete(cluster);
  }

  /** Takes in a mark, and returns those of the clusters that have now expired. */
  advance(mark: CaughtUp, clusters: string[]): string[] {
    const { clusterExpiry, silence } = this.time;
    if (clusterExpiry === undefined) return [];
    const before = this.readUntil(mark);
    for (const name of mark.caughtUp) this.inputs.put({ name, caughtUpAt: mark.at });
    for (const { name } of this.inputs.values())
      if (!mark.inputs.includes(name)) this.inputs.delete(name);
    const stepMs = this.readUntil(mark) - before;
    if (!(Math.abs(stepMs) <= MAX_STEP_MS)) return [];
    return clusters.filter((cluster) => {
      const quietMs = Math.max(0, (this.quiet.get(cluster)?.quietMs ?? 0) + stepMs);
      this.quiet.put({ cluster, quietMs });
      // A cluster that is not even silent yet is alive, however short the expiry.
      return quietMs > Math.max(clusterExpiry, silence);
    });
  }

  /** NaN until every input has had a mark. */
  private readUntil({ inputs }: CaughtUp): number {
    return Math.min(...inputs.map((name) => this.inputs.get(name)?.caughtUpAt ?? Number.NaN));
  }
}
