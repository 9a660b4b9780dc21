import { type CaughtUp, EVERY_CLUSTER, FACT_VERSION } from '../../schemas/fact.js';
import { PARTITIONS_PER_FETCH } from './client.js';

/** One input partition's offsets, as its leader gave them. */
export interface PartitionEnds {
  /** `topic/partition`. */
  source: string;
  leader: number;
  low: number;
  high: number;
}

interface Assigned {
  /** Every record before this offset is in the facts topic. Unknown just after joining. */
  position?: number;
  leader?: number;
  /** End offsets not reached yet, oldest first, each with a wall time from before it was read. */
  targets: { at: number; high: number; emptyFetches: number }[];
  hadBatch: boolean;
}

const MAX_TARGETS = 120;

/** How long, and over how many fetches, a leader must give nothing before that is believed. */
const EMPTY_TAIL_MS = 10_000;
const EMPTY_TAIL_FETCHES = 10;

/** Works out up to which wall time ingest has read each of its partitions. No I/O, no clock. */
export class Progress {
  private assigned = new Map<string, Assigned>();
  private inputs: string[] = [];

  /** Starts afresh with the partitions of a new assignment. */
  assign(sources: string[]): void {
    this.assigned = new Map(sources.map((source) => [source, { targets: [], hadBatch: false }]));
  }

  get needsCommittedOffsets(): boolean {
    return [...this.assigned.values()].some(({ position }) => position === undefined);
  }

  /** Takes the group's committed offset (-1 for none) as the position, unless a batch gave one. */
  resume({ source, high }: PartitionEnds, committed: number): void {
    const partition = this.assigned.get(source);
    // An offset past the end is from an earlier topic of this name; reading starts over.
    if (partition) partition.position ??= committed > high ? 0 : committed;
  }

  batchStarted(source: string): void {
    const partition = this.assigned.get(source);
    if (partition) partition.hadBatch = true;
  }

  /** `lastOffset` counts transaction markers and aborted records too. */
  batchProduced(source: string, lastOffset: number): void {
    const partition = this.assigned.get(source);
    if (partition) partition.position = lastOffset + 1;
  }

  /** A broker has answered a fetch, so the batches of its previous answer have all been seen. */
  fetched(broker: number): void {
    const led = [...this.assigned.values()].filter(({ leader }) => leader === broker);
    const crowded = led.filter(({ hadBatch }) => hadBatch).length >= PARTITIONS_PER_FETCH / 2;
    for (const partition of led) {
      for (const target of partition.targets) {
        target.emptyFetches = partition.hadBatch || crowded ? 0 : target.emptyFetches + 1;
      }
      partition.hadBatch = false;
    }
  }

  /** Notes the ends of every input partition, read after wall time `at`. */
  observe(at: number, ends: PartitionEnds[]): void {
    this.inputs = ends.map(({ source }) => source).sort();
    for (const { source, leader, low, high } of ends) {
      const partition = this.assigned.get(source);
      if (partition?.position === undefined) continue;
      partition.leader = leader;
      partition.position = Math.max(partition.position, low);
      // The last offsets can hold nothing to read: compaction took them, or a transaction is open.
      const [oldest] = partition.targets;
      if (oldest && oldest.emptyFetches >= EMPTY_TAIL_FETCHES && at - oldest.at >= EMPTY_TAIL_MS) {
        partition.position = Math.max(partition.position, oldest.high);
      }
      if (partition.targets.length === MAX_TARGETS) partition.targets.pop();
      partition.targets.push({ at, high, emptyFetches: 0 });
    }
  }

  /** A mark for the newest end that each partition has reached since the last call. */
  takeMarks(): CaughtUp[] {
    const sourcesByTime = new Map<number, string[]>();
    for (const [source, { position = -1, targets }] of this.assigned) {
      const reached = targets.splice(0, targets.findLastIndex(({ high }) => high <= position) + 1);
      const at = reached.at(-1)?.at;
      if (at !== undefined) sourcesByTime.set(at, [...(sourcesByTime.get(at) ?? []), source]);
    }
    return [...sourcesByTime]
      .sort(([a], [b]) => a - b)
      .map(([at, caughtUp]) => ({
        v: FACT_VERSION,
        kind: 'CaughtUp',
        cluster: EVERY_CLUSTER,
        source: 'ingest',
        at,
        receivedAt: at,
        inputs: this.inputs,
        caughtUp: caughtUp.sort(),
      }));
  }
}
