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

/** Offsets that retention removed before they were read. */
export interface Gap {
  source: string;
  firstOffset: number;
  lastOffset: number;
}

interface Assigned {
  /** Every record before this offset is in the facts topic. Unknown just after joining. */
  position?: number;
  leader?: number;
  /** The first offset that the partition held when last asked. */
  low?: number;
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

  constructor(private readonly onGap: (gap: Gap) => void = () => undefined) {}

  /** Starts afresh with the partitions of a new assignment. */
  assign(sources: string[]): void {
    this.assigned = new Map(sources.map((source) => [source, { targets: [], hadBatch: false }]));
  }

  get sources(): string[] {
    return [...this.assigned.keys()];
  }

  get needsCommittedOffsets(): boolean {
    return [...this.assigned.values()].some(({ low }) => low === undefined);
  }

  /**
   * Starts from the group's committed offset (negative for none), and returns where reading must
   * begin. Returns nothing for another's partition, or one that has already been resumed.
   */
  resume({ source, low, high }: PartitionEnds, committed: number): number | undefined {
    const partition = this.assigned.get(source);
    if (!partition || partition.low !== undefined) return undefined;
    partition.low = low;
    // An offset past the end is from an earlier topic of this name; reading starts over.
    const start = committed < 0 || committed > high ? low : committed;
    // A batch from before the rebalance may have ended since.
    partition.position = Math.max(start, partition.position ?? 0);
    this.fetchedFrom(source, Math.max(partition.position, low));
    return partition.position;
  }

  /** The consumer has asked for `offset`. It jumps ahead only when its own offset has expired. */
  fetchedFrom(source: string, offset: number): void {
    const partition = this.assigned.get(source);
    if (partition?.position === undefined) return;
    if (offset > partition.position) {
      this.onGap({ source, firstOffset: partition.position, lastOffset: offset - 1 });
    }
    partition.position = offset;
  }

  /** The broker gave no records before `offset`. Those that it no longer holds are a gap. */
  passOver(source: string, offset: number): void {
    const partition = this.assigned.get(source);
    if (partition?.position === undefined || offset <= partition.position) return;
    this.fetchedFrom(source, Math.max(partition.position, Math.min(offset, partition.low ?? 0)));
    partition.position = offset;
  }

  /** The offsets still to read, unless the partition is another's. */
  lagOf({ source, high }: PartitionEnds): number | undefined {
    const position = this.assigned.get(source)?.position;
    return position === undefined ? undefined : Math.max(0, high - position);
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
      if (partition?.low === undefined) continue;
      partition.leader = leader;
      // Not yet a gap if it has passed the position: those records may be in a batch in hand.
      partition.low = low;
      // The last offsets can hold nothing to read: compaction took them, or a transaction is open.
      const [oldest] = partition.targets;
      if (oldest && oldest.emptyFetches >= EMPTY_TAIL_FETCHES && at - oldest.at >= EMPTY_TAIL_MS) {
        this.passOver(source, oldest.high);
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
