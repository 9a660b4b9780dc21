// What a fleet does about a cluster whose monitor has thrown. A throw is a bug in volstate.
import { z } from 'zod';
import { MINUTE_MS } from '../../schemas/duration.js';
import type { Fact } from '../../schemas/fact.js';
import { describeFailure } from '../diagnosis/blind-spots.js';
import type { Cache } from './cache/cache.js';
import { findingId, timeText } from './cache/open-findings.js';
import { Table } from './cache/table.js';
import { instancesOf } from './subjects.js';

/** What one cluster leaves out at one fact of the log, so that its monitor does not throw. */
export const setAsideSchema = z.object({
  cluster: z.string(),
  /** The fact itself. */
  fact: z.literal(true).optional(),
  /** Earlier facts that wait in the inbox, by their offsets. */
  waiting: z.array(z.number()).optional(),
  /** Volumes that have already taken the cause in. They are not reconciled until their next fact. */
  volumes: z.array(z.number()).optional(),
  /** Nothing less helps, so the cluster takes no more facts until it starts afresh. */
  halts: z.literal(true).optional(),
});
export type SetAside = z.infer<typeof setAsideSchema>;

export const sizeOf = ({ fact, waiting = [], volumes = [], halts }: SetAside): number =>
  waiting.length + volumes.length + Number(fact ?? halts ?? false);

/** The monitor of `cluster` threw, and has left the fleet half changed. */
export class MonitorFault extends Error {
  override name = 'MonitorFault';

  constructor(
    readonly cluster: string,
    readonly offset: number | undefined,
    cause: unknown,
  ) {
    super(`the monitor of the cluster ${cluster} failed at offset ${offset}: ${cause}`, { cause });
  }
}

export interface FaultRecord {
  cluster: string;
  /** When the fact of the last fault was received. */
  lastAt: number;
  setAside: number;
  /** How many faults have followed each other closely. */
  inARow: number;
  isHalted?: true;
  /** The id of the finding that says so. */
  finding?: string;
}

/** With this many facts set aside, a cluster's findings are no longer to be relied on. */
const SET_ASIDE_PER_FINDING = 3;

/** Each fault costs a reload of the partition. */
const MAX_FAULTS_IN_A_ROW = 10;
const IN_A_ROW_MS = MINUTE_MS;

function leaveOut(cache: Cache, { waiting = [], volumes = [] }: SetAside): void {
  const { tables, meta } = cache;
  const offsets = new Set<number | undefined>(waiting);
  for (const record of tables.inbox.values()) {
    if (!offsets.has(record.offset)) continue;
    // The inbox is a heap, so a mark that says nothing takes the fact's place.
    const { v, cluster, source, at, receivedAt } = record.fact;
    const envelope = { v, cluster, source, at, receivedAt };
    record.fact = { ...envelope, kind: 'CaughtUp', inputs: meta.inputs ?? [], caughtUp: [] };
    tables.inbox.noteChange(record);
  }
  for (const volume of volumes.flatMap((id) => tables.volumes.get(id) ?? [])) {
    volume.changedAt = undefined;
    for (const instance of instancesOf(volume)) {
      Object.assign(instance, { pending: undefined, wakeAt: undefined });
      cache.marked.delete(instance);
      cache.store(instance);
    }
  }
}

const timeOf = ({ receivedAt, at }: Fact): number => receivedAt ?? at;

/** The clusters whose monitors have thrown within the last `time.expiry`, or are halted. */
export class Faults {
  readonly table = new Table<string, FaultRecord>((row) => row.cluster);

  isHalted(cluster: string): boolean {
    return this.table.get(cluster)?.isHalted === true;
  }

  /** Leaves out what `setAside` names, and counts it against the cluster. */
  note(cache: Cache, fact: Fact, setAside: SetAside): void {
    const { cluster } = cache;
    const at = timeOf(fact);
    const record = this.table.put(
      this.table.get(cluster) ?? { cluster, lastAt: at, setAside: 0, inARow: 0 },
    );
    record.inARow = Math.abs(at - record.lastAt) <= IN_A_ROW_MS ? record.inARow + 1 : 1;
    record.lastAt = at;
    record.setAside += sizeOf(setAside);
    leaveOut(cache, setAside);
    if (setAside.halts || record.inARow >= MAX_FAULTS_IN_A_ROW) record.isHalted = true;
    if (record.finding || (!record.isHalted && record.setAside < SET_ASIDE_PER_FINDING)) return;
    record.finding = findingId([cluster, 'monitor', at]);
    cache.findings.publish('raised', describeFailure(record.finding, cluster, timeText(at)));
  }

  /** A halted cluster has missed facts. A list makes up for them, and so do repeated Events. */
  canStartAfresh(cache: Cache, fact: Fact): boolean {
    if (!this.isHalted(cache.cluster)) return false;
    if (fact.kind === 'List') return fact.phase === 'start';
    const hasCollector = [...cache.tables.sources.values()].some(({ heartbeat }) => heartbeat);
    return !hasCollector && fact.cluster === cache.cluster && this.hasLapsed(cache, fact);
  }

  /** Forgets the faults of a cluster that has since run for `time.expiry` without one. */
  forgetIfOver(cache: Cache, fact: Fact): void {
    const record = this.table.get(cache.cluster);
    if (!record || record.isHalted || !this.hasLapsed(cache, fact)) return;
    if (record.finding) cache.findings.resolve(record.finding, 'expired', timeOf(fact));
    this.table.delete(cache.cluster);
  }

  private hasLapsed({ cluster, config }: Cache, fact: Fact): boolean {
    const lastAt = this.table.get(cluster)?.lastAt ?? 0;
    return Math.abs(timeOf(fact) - lastAt) > config.time.expiry;
  }
}
