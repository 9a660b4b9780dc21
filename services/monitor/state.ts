import TinyQueue from 'tinyqueue';
import { floorToSecond } from '../../machines/step.js';
import type { MonitorConfig } from '../../schemas/config.js';
import type { ClaimFact, DriverFact, NodeFact, StorageClassFact } from '../../schemas/fact.js';
import type { Finding } from '../../schemas/finding.js';
import type { Observer } from './observer.js';
import type {
  ClusterRecord,
  FindingRecord,
  InboxRecord,
  NamespaceRecord,
  PodRecord,
  SourceRecord,
  VolumeRecord,
} from './records.js';
import { type Key, SetIndex, Table } from './table.js';
import type { Timing } from './timings.js';

export interface FindingChange {
  /** `evidence` is a repeat that changed nothing else. */
  change: 'raised' | 'updated' | 'evidence' | 'resolved';
  finding: Finding;
  /** The second that was being judged. */
  at: number;
  /** The volume that it describes, unless this change only ends it. */
  volumeId?: number;
}

export interface Alarm {
  at: number;
  of: 'volume' | 'pod' | 'node';
  key: Key;
}

/** How a fact changed a volume. */
export interface Touch {
  at: number;
  isHistory: boolean;
}

const lastPart = (id: string): string => id.slice(id.lastIndexOf('/') + 1).toLowerCase();
const byId = (row: { id: number }): number => row.id;
const byName = (row: { name: string }): string => row.name;

/** One cluster's tables, which are stored, and the indexes over them, which are not. */
export class ClusterState {
  readonly tables = {
    cluster: new Table<string, ClusterRecord>(() => 'cluster'),
    volumes: new Table<number, VolumeRecord>(byId),
    pods: new Table<number, PodRecord>(byId),
    nodes: new Table<string, NodeFact>(byName),
    storageClasses: new Table<string, StorageClassFact>(byName),
    drivers: new Table<string, DriverFact>(byName),
    namespaces: new Table<string, NamespaceRecord>(byName),
    sources: new Table<string, SourceRecord>(byName),
    findings: new Table<string, FindingRecord>((row) => row.finding.id),
    inbox: new Table<number, InboxRecord>((row) => row.sequence),
  };
  readonly meta: ClusterRecord;
  readonly volumeByName = new Map<string, number>();
  readonly podByName = new Map<string, number>();
  readonly volumesOnNode = new SetIndex();
  readonly volumesInNamespace = new SetIndex();
  /** How many pods and volumes each has. */
  readonly namespacesInUse = new Map<string, number>();
  /** The volumes with a Pending claim, by its storage class. */
  readonly volumesPendingIn = new SetIndex();
  /** By the last part of each instance id, in lower case. */
  private readonly nodesByInstance = new SetIndex<string>();
  /** The volumes with a change that the charts have not seen. */
  readonly changed = new Set<number>();
  /** An entry that no longer matches its record is skipped when it comes up. */
  readonly alarms = new TinyQueue<Alarm>([], (a, b) => a.at - b.at);
  /** Findings that changed since the caller last took them. */
  outbox: FindingChange[] = [];
  /** Steps that ended since the caller last took them. */
  timings: Timing[] = [];
  observers: readonly Observer[] = [];
  /** The place in the log of the fact that is being taken in. */
  offset: number | undefined;
  /** That fact has come before, so it is no sign of a backlog however old it is. */
  isRedelivery = false;

  constructor(
    readonly cluster: string,
    readonly config: MonitorConfig,
    rows: Iterable<[table: string, row: unknown]>,
  ) {
    for (const [name, row] of rows) {
      const table = this.tables[name as keyof ClusterState['tables']] as Table<Key, unknown>;
      table.put(row);
    }
    this.meta = this.tables.cluster.get('cluster') ?? { clock: 0, nextId: 1, seen: [] };
    this.tables.cluster.put(this.meta);
    for (const pod of this.tables.pods.values()) {
      for (const name of pod.names) this.podByName.set(name, pod.id);
      this.countIn(pod.namespace, 1);
    }
    for (const volume of this.tables.volumes.values()) this.index(volume);
    for (const node of this.tables.nodes.values()) this.indexNode(node);
  }

  /** The second that is being gathered, and will be judged next. */
  get now(): number {
    return floorToSecond(this.meta.clock);
  }

  get isLive(): boolean {
    return this.meta.firstReceivedAt !== undefined;
  }

  newId(): number {
    return this.meta.nextId++;
  }

  index(volume: VolumeRecord): void {
    const { id } = volume;
    for (const name of volume.names) this.volumeByName.set(name, id);
    for (const { node } of volume.attachments) this.volumesOnNode.add(node, id);
    this.indexNamespace(volume);
    this.setClaims(volume, volume.claims);
    if (volume.changedAt !== undefined) this.changed.add(id);
    if (volume.wakeAt !== undefined) this.alarms.push({ at: volume.wakeAt, of: 'volume', key: id });
  }

  setClaims(volume: VolumeRecord, claims: ClaimFact[]): void {
    const { volumesPendingIn } = this;
    for (const { storageClass } of volume.claims) volumesPendingIn.delete(storageClass, volume.id);
    volume.claims = claims;
    for (const { storageClass, phase } of claims)
      if (phase === 'Pending') volumesPendingIn.add(storageClass, volume.id);
  }

  indexNamespace({ id, namespace }: VolumeRecord): void {
    this.volumesInNamespace.add(namespace, id);
    this.countIn(namespace, 1);
  }

  setPodNamespace(pod: PodRecord, namespace: string | undefined): void {
    if (pod.namespace !== undefined) return;
    pod.namespace = namespace;
    this.countIn(namespace, 1);
  }

  deletePod(pod: PodRecord): void {
    this.countIn(pod.namespace, -1);
    this.tables.pods.delete(pod.id);
  }

  private countIn(namespace: string | undefined, change: number): void {
    if (namespace === undefined) return;
    const count = (this.namespacesInUse.get(namespace) ?? 0) + change;
    if (count > 0) this.namespacesInUse.set(namespace, count);
    else this.namespacesInUse.delete(namespace);
  }

  indexNode({ name, instanceIds = [] }: NodeFact): void {
    for (const id of instanceIds) this.nodesByInstance.add(lastPart(id), name);
  }

  unindexNode({ name, instanceIds = [] }: NodeFact): void {
    for (const id of instanceIds) this.nodesByInstance.delete(lastPart(id), name);
  }

  /** The node that has this name, or that a cloud or a driver calls so. */
  nodeCalled(id: string): NodeFact | undefined {
    const { nodes } = this.tables;
    const ending = `/${id.toLowerCase()}`;
    const isIt = (name: string): boolean | undefined =>
      nodes.get(name)?.instanceIds?.some((each) => `/${each.toLowerCase()}`.endsWith(ending));
    return (
      nodes.get(id) ?? nodes.get([...this.nodesByInstance.get(lastPart(id))].sort().find(isIt))
    );
  }

  deleteVolume(volume: VolumeRecord): void {
    const { id } = volume;
    for (const name of volume.names) this.volumeByName.delete(name);
    for (const { node } of volume.attachments) this.volumesOnNode.delete(node, id);
    this.volumesInNamespace.delete(volume.namespace, id);
    this.countIn(volume.namespace, -1);
    for (const { storageClass } of volume.claims) this.volumesPendingIn.delete(storageClass, id);
    this.changed.delete(id);
    this.tables.volumes.delete(id);
  }

  /** Notes a change to the volume. Its charts see it once the clock has left this second. */
  touch(volume: VolumeRecord, { at, isHistory }: Touch): void {
    const { settle } = this.config.time;
    volume.changedAt = Math.max(volume.changedAt ?? 0, at);
    volume.seenAt = Math.max(volume.seenAt, at);
    if (isHistory) volume.isHistory = true;
    if (at < this.now - settle && !this.isRedelivery) volume.lateSince ??= this.now;
    this.changed.add(volume.id);
    this.tables.volumes.noteChange(volume);
    if (this.offset === undefined) return;
    for (const observer of this.observers) observer.touched?.(this, volume, this.offset);
  }

  touchAll(ids: Iterable<number>, touch: Touch): void {
    for (const id of ids) {
      const volume = this.tables.volumes.get(id);
      if (volume) this.touch(volume, touch);
    }
  }
}
