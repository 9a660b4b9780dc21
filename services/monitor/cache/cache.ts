// One cluster's actual state. A record is opened with `write` before it is changed, and
// `finishWrite` then stores it, renews its links and marks the chart instances that it affects.
import TinyQueue from 'tinyqueue';
import type { AnyTransitionDefinition } from 'xstate';
import type { Clock, Volume } from '../../../machines/actual-state.js';
import type { ClusterEvent, ClusterEventType, DetachEvent } from '../../../machines/events.js';
import { ALWAYS, isWatched, NEVER } from '../../../machines/evidence.js';
import { DEFAULT_TIMEOUTS_MS } from '../../../machines/rules/index.js';
import { RUNNERS, type Runners } from '../../../machines/runtime/runner.js';
import { floorToSecond } from '../../../machines/timeout.js';
import type { MonitorConfig } from '../../../schemas/config.js';
import type {
  AttributesClassFact,
  CsiNodeFact,
  DriverFact,
  ErrorMessage,
  NamespaceFact,
  NodeFact,
  ObjectKind,
  StorageClassFact,
} from '../../../schemas/fact.js';
import { Coverage } from './coverage.js';
import { Indexes } from './indexes.js';
import { ListItems } from './list-items.js';
import { OpenFindings } from './open-findings.js';
import {
  type AttachmentRecord,
  type Cluster,
  type ClusterRecord,
  type InboxRecord,
  type Instance,
  type MountRecord,
  type NamespaceRecord,
  PodRecord,
  type SnapshotRecord,
  type SourceRecord,
  type VolumeRecord,
} from './records.js';
import { Table } from './table.js';

/** How a fact changed the records that were written for it. */
export interface Change {
  type: ClusterEventType;
  at: number;
  isHistory: boolean;
}

/** A volume whose marked instances have just been stepped, and whose findings have been named. */
export interface Reconciled {
  cache: Cache;
  volume: VolumeRecord;
  /** A fact has changed it since it was last reconciled. */
  hadFacts: boolean;
  steps: ReadonlyMap<
    Instance,
    { type: ClusterEventType; transitions: readonly AnyTransitionDefinition[] }
  >;
}

/** Watches the monitor at work. It must change nothing. */
export interface Observer {
  /** The fact at `offset` in the log has changed what is known of the volume. */
  changed?(cache: Cache, volume: VolumeRecord, offset: number): void;
  /** The instance's chart has taken this event in, and fired the timers that were due. */
  sent?(cache: Cache, instance: Instance, event: ClusterEvent<Instance> | DetachEvent): void;
  reconciled?(reconciled: Reconciled): void;
  /** `from` is no more. With `goesOn`, its chart state has taken the place of the other's. */
  merged?(cache: Cache, from: Instance, into: Instance, goesOn: boolean): void;
  /** The instance is about to be deleted. */
  dropping?(cache: Cache, instance: Instance): void;
}

export interface Timing {
  step: NonNullable<Instance['timing']>['step'];
  driver?: string;
  durationMs: number;
}

/** A change of these is one to every chart instance of the volume. */
const OF_WHOLE_VOLUME: ClusterEventType[] = [
  'cluster.claimChanged',
  'cluster.persistentVolumeChanged',
  'cluster.storageClassChanged',
  'cluster.csiDriverChanged',
  'cluster.namesLinked',
  'cluster.sourceChanged',
];

/** These say least, so a second is named for any other change in it. */
export const LESSER_EVENTS: ClusterEventType[] = ['cluster.timePassed', 'cluster.failureRepeated'];

export const laterEvent = (
  a: ClusterEventType | undefined,
  b: ClusterEventType,
): ClusterEventType => (a && LESSER_EVENTS.includes(b) && a !== 'cluster.timePassed' ? a : b);

/** Facts, written records and steps. One fact about a node can write hundreds of records. */
const WORK_PER_TURN = 1000;

type Written = Instance | PodRecord;

/** Names a deleted node for a day, without keeping it if another takes its name. */
export type NodeRef = Pick<NodeFact, 'kind' | 'name' | 'uid'>;

const byId = (row: { id: number }): number => row.id;
const byName = (row: { name: string }): string => row.name;

export class Cache implements Cluster {
  readonly findings = new OpenFindings(this);
  readonly listItems = new ListItems();
  readonly tables = {
    cluster: new Table<string, ClusterRecord>(() => 'cluster'),
    volumes: new Table<number, VolumeRecord>(byId),
    attachments: new Table<number, AttachmentRecord>(byId),
    mounts: new Table<number, MountRecord>(byId),
    snapshots: new Table<number, SnapshotRecord>(byId),
    pods: new Table<number, PodRecord>(byId),
    nodes: new Table<string, NodeFact>(byName),
    storageClasses: new Table<string, StorageClassFact>(byName),
    drivers: new Table<string, DriverFact>(byName),
    csiNodes: new Table<string, CsiNodeFact>(byName),
    attributesClasses: new Table<string, AttributesClassFact>(byName),
    namespaceObjects: new Table<string, NamespaceFact>(byName),
    errorMessages: new Table<string, ErrorMessage & { key: string; volumeId?: string }>(
      (row) => row.key,
    ),
    namespaces: new Table<string, NamespaceRecord>(byName),
    sources: new Table<string, SourceRecord>(byName),
    listItems: this.listItems.table,
    findings: this.findings.table,
    incidents: this.findings.incidents.table,
    inbox: new Table<number, InboxRecord>((row) => row.sequence),
  };
  readonly index = new Indexes();
  meta: ClusterRecord = this.tables.cluster.put({ clock: 0, nextId: 1, nextPartId: 1, seen: [] });
  marked = new Set<Instance>();
  /** An entry that no longer matches its record's `wakeAt` is skipped when it comes up. */
  readonly alarms = new TinyQueue<{ at: number; record: Written | NodeRef }>(
    [],
    (a, b) => a.at - b.at,
  );
  /** Operations that ended since the caller last took them. */
  readonly timings: Timing[] = [];
  observers: readonly Observer[] = [];
  /** The place in the log of the fact that is being taken in. */
  offset: number | undefined;
  /** That fact has come before, so it is no sign of a backlog however old it is. */
  isRedelivery = false;
  /** Some object may have an `uncertainSince`. */
  hasUncertainObjects = false;
  /** Pieces of work since the last yield. */
  work = 0;

  /** Each open record, with its row from before if the write may well change nothing. */
  private readonly written = new Map<Written, string | undefined>();
  private isComparing = false;
  private cachedCoverage: Coverage | undefined;
  private cachedClocks: { common: Clock; limited: Map<VolumeRecord, Clock> } | undefined;
  private readonly timeoutsMs: Volume['timeoutsMs'];

  constructor(
    readonly cluster: string,
    readonly config: MonitorConfig,
    readonly runners: Runners = RUNNERS,
  ) {
    this.timeoutsMs = { ...DEFAULT_TIMEOUTS_MS, ...config.timeouts };
  }

  /** The second that is being gathered, and will be reconciled next. */
  get now(): number {
    return floorToSecond(this.meta.clock);
  }

  get isLive(): boolean {
    return this.meta.firstReceivedAt !== undefined;
  }

  get coverage(): Coverage {
    this.cachedCoverage ??= new Coverage(this.tables.sources.values());
    return this.cachedCoverage;
  }

  clockOf(volume?: VolumeRecord): Clock {
    const { coverage, now } = this;
    if (this.cachedClocks?.common.now !== now)
      this.cachedClocks = {
        common: coverage.clockAt(now, this.config.time.settle),
        limited: new Map(),
      };
    const { common, limited } = this.cachedClocks;
    if (!volume || !(this.hasUncertainObjects || coverage.gaps.size > 0)) return common;
    const clock = limited.get(volume) ?? coverage.limit(common, volume);
    limited.set(volume, clock);
    return clock;
  }

  timeoutsOf(driver = '', storageClass = ''): Volume['timeoutsMs'] {
    const byDriver = this.config.drivers[driver]?.timeouts;
    const byClass = this.config.storageClasses[storageClass]?.timeouts;
    return byDriver || byClass ? { ...this.timeoutsMs, ...byDriver, ...byClass } : this.timeoutsMs;
  }

  coveredUntil(kind: ObjectKind, namespace: string | undefined, volume: VolumeRecord): number {
    return this.coverage.coveredUntil(kind, this.tables.namespaces, namespace, volume);
  }

  listedUntil(kind: ObjectKind): number {
    const inFile = this.tables.namespaces.get('')?.snapshots?.[kind];
    return Math.max(this.coverage.listedUntil(kind), inFile ?? NEVER);
  }

  /** Forgets what was worked out from the sources. */
  renewCoverage(): void {
    this.cachedCoverage = undefined;
    this.cachedClocks = undefined;
  }

  /** The source of this name, made if need be, for a change to what it covers. */
  writeSource(name: string): SourceRecord {
    this.renewCoverage();
    return this.tables.sources.put(this.tables.sources.get(name) ?? { name, watches: [] });
  }

  write<Record extends Written>(record: Record): Record {
    if (!this.written.has(record))
      this.written.set(record, this.isComparing ? JSON.stringify(record) : undefined);
    return record;
  }

  /** The fact may well repeat what is known. If so, the next `finishWrite` stores and marks nothing. */
  expectRepeat(isExpected = true): void {
    this.isComparing = isExpected;
  }

  /** Without a change, the records are stored and no instance is marked. */
  finishWrite(change?: Change): void {
    const { written, index } = this;
    const isRepeat =
      this.isComparing && [...written].every(([record, row]) => row === JSON.stringify(record));
    this.isComparing = false;
    this.work += written.size;
    if (isRepeat) written.clear();
    for (const record of written.keys()) {
      if (!this.has(record)) continue;
      this.tableOf(record).noteChange(record);
      if (record instanceof PodRecord) {
        for (const mount of record.mounts) written.set(mount, undefined);
        if (record.mounts.length === 0 && !isWatched(record.object)) this.wake(record, this.now);
        continue;
      }
      index.renew(record);
      if (change) this.mark(record, change);
    }
    // Clearing allocates, even when there is nothing to clear.
    if (written.size > 0) written.clear();
    if (this.cachedClocks?.limited.size) this.cachedClocks.limited.clear();
  }

  /** Its chart sees the change once the clock has left this second. */
  mark(instance: Instance, { type, at, isHistory }: Change): void {
    const { volume } = instance;
    volume.changedAt = Math.max(volume.changedAt ?? 0, at);
    volume.seenAt = Math.max(volume.seenAt, at);
    if (isHistory) volume.isHistory = true;
    if (OF_WHOLE_VOLUME.includes(type)) volume.marksAll = true;
    if (at < this.now - this.config.time.settle && !this.isRedelivery)
      volume.lateSince ??= this.now;
    this.enqueue(instance, type);
    if (this.offset === undefined) return;
    for (const observer of this.observers) observer.changed?.(this, volume, this.offset);
  }

  /** Has the instance and its volume sent this event when the next second is reconciled. */
  enqueue(instance: Instance, type: ClusterEventType): void {
    for (const each of [instance, instance.volume]) {
      each.pending = laterEvent(each.pending, type);
      this.marked.add(each);
      this.store(each);
    }
  }

  send(attachment: AttachmentRecord, event: DetachEvent): void {
    this.runners.attachment.note(this.write(attachment), event);
    for (const observer of this.observers) observer.sent?.(this, attachment, event);
  }

  /** For a change that no chart reads. */
  store(record: Written): void {
    this.tableOf(record).noteChange(record);
  }

  /** Has the record looked at again at `at`, a whole second, unless it will be before then. */
  wake(record: Written, at: number): void {
    if (at < (record.wakeAt ?? ALWAYS)) this.setAlarm(record, at);
  }

  setAlarm(record: Written, at: number | undefined): void {
    if (record.wakeAt === at) return;
    record.wakeAt = at;
    if (at !== undefined) this.alarms.push({ at, record });
    this.store(record);
  }

  collectNodeAt(at: number, { kind, name, uid }: NodeRef): void {
    this.alarms.push({ at, record: { kind, name, uid } });
  }

  /** Counts pieces of work, and says when to yield. */
  isTurnOver(work = 1): boolean {
    this.work += work;
    const isOver = this.work >= WORK_PER_TURN;
    if (isOver) this.work = 0;
    return isOver;
  }

  has(record: Written): boolean {
    return this.tableOf(record).get(record.id) === record;
  }

  add<Record extends Written>(record: Record): Record {
    this.written.set(this.restore(record), undefined);
    return record;
  }

  restore<Record extends Written>(record: Record): Record {
    this.index.add(this.tableOf(record).put(record));
    return record;
  }

  delete(record: Written): void {
    this.tableOf(record).delete(record.id);
    this.index.delete(record);
    if (record instanceof PodRecord) return;
    this.marked.delete(record);
    this.written.set(record.volume, undefined);
  }

  newId(): number {
    return this.meta.nextId++;
  }

  newPartId(): number {
    return this.meta.nextPartId++;
  }

  private tableOf(record: Written): Table<number, Written> {
    const name = record instanceof PodRecord ? 'pods' : TABLE_OF_CHART[record.chart];
    return this.tables[name] as Table<number, Written>;
  }
}

export const TABLE_OF_CHART = {
  volume: 'volumes',
  attachment: 'attachments',
  mount: 'mounts',
  snapshot: 'snapshots',
} as const;
