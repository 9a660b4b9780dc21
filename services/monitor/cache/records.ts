// The records that the cache holds. They are stored as JSON, without their links and getters, so
// their fields are a format.
import type {
  Attachment,
  Clock,
  Cycles,
  Detach,
  Evidence,
  Mount,
  Operations,
  Pod,
  Snapshot,
  Tag,
  Volume,
} from '../../../machines/actual-state.js';
import type { ClusterEventType } from '../../../machines/events.js';
import { exists, NEVER, unchangedUntil } from '../../../machines/evidence.js';
import type { State } from '../../../machines/runtime/decisions.js';
import { type ChartState, RUNNERS } from '../../../machines/runtime/runner.js';
import type { Timer } from '../../../machines/timeout.js';
import type {
  AttachmentFact,
  ClaimFact,
  DriverFact,
  Fact,
  Heartbeat,
  NodeFact,
  ObjectFact,
  ObjectKind,
  PersistentVolumeFact,
  PodFact,
  SnapshotContentFact,
  SnapshotFact,
  StorageClassFact,
} from '../../../schemas/fact.js';
import type { Culprit, Finding, Severity } from '../../../schemas/finding.js';
import type { ChartName } from '../../../schemas/inspector.js';
import type { VolumeRule } from '../../../schemas/rules.js';
import { driverIn, hasKey } from './names.js';

/** What a volume reads from the rest of its cluster. */
export interface Cluster {
  tables: {
    nodes: { get(name: string | undefined): NodeFact | undefined };
    storageClasses: { get(name: string | undefined): StorageClassFact | undefined };
    drivers: { get(name: string | undefined): DriverFact | undefined };
  };
  clockOf(volume: VolumeRecord): Clock;
  timeoutsOf(driver?: string, storageClass?: string): Volume['timeoutsMs'];
  /** Up to when an object of this kind that has not been seen is known not to exist. */
  coveredUntil(kind: ObjectKind, namespace: string | undefined, volume: VolumeRecord): number;
  /** The same, by complete lists of the whole cluster alone. */
  listedUntil(kind: ObjectKind): number;
}

/** The fields that point at other records. The cache sets them. */
export const LINKS = new Set(
  'cluster volume pod attachment attachments mounts activeMounts notFoundBy abandonedMounts readers snapshots'.split(
    ' ',
  ),
);

/**
 * Shared by every record that has none, so lists and operations are replaced, never filled in.
 * A frozen list would keep V8 from inlining `find` and `some` in every guard.
 */
const NONE: never[] = [];
const NO_OPERATIONS: Operations = Object.freeze({});

abstract class LinkedRecord {
  operations = NO_OPERATIONS;

  constructor(readonly id: number) {}

  toJSON(): Record<string, unknown> {
    const row: Record<string, unknown> = {};
    for (const field in this)
      if (this[field] !== undefined && !LINKS.has(field)) row[field] = this[field];
    return row;
  }
}

/** A chart instance, and the findings that its states hold open. */
abstract class InstanceRecord extends LinkedRecord implements ChartState {
  value?: string;
  timers?: readonly Timer[];
  findings?: Partial<Record<VolumeRule, string>>;
  /** How many findings it has raised, so that a recurrence gets a new id. */
  raised?: number;
  /** The operation that is under way, for the metrics. */
  timing?: {
    step: 'provision' | 'attach' | 'mount' | 'detach' | 'resize' | 'snapshot';
    beganAt: number;
  };
  /** It is marked, and will be sent this event. */
  pending?: ClusterEventType;
  /** When to step it though nothing has changed. */
  wakeAt?: number;

  abstract get chart(): ChartName;

  get state(): State {
    return RUNNERS[this.chart].stateOf(this);
  }

  get tags(): readonly Tag[] {
    return this.state.tags;
  }
}

export type Part = AttachmentRecord | MountRecord | SnapshotRecord;
export type Instance = VolumeRecord | Part;

export class VolumeRecord extends InstanceRecord implements Volume {
  /** Its keys in the name index. A volume with none is known only through one pod. */
  names: string[] = NONE;
  namespace?: string;
  uniqueName?: string;
  claims: ClaimFact[] = NONE;
  persistentVolumes: PersistentVolumeFact[] = NONE;
  /** Messages that prove no operation but help to explain one. */
  notes?: Evidence[];
  deletedWithNamespace?: boolean;
  lastDetachAt?: number;
  cycles?: Cycles;
  seenAt = 0;
  /** Set from a change to any of its instances until they have been stepped. */
  changedAt?: number;
  /** That change was not seen as it happened. */
  isHistory?: true;
  /** That change concerns all of its instances. */
  marksAll?: true;
  /** What all of them read in common, as it was when they were last stepped. Only with many pods. */
  commonInputs?: string;
  holdUntil?: number;
  /** Since when facts about it have come behind the clock. */
  lateSince?: number;
  attachments: AttachmentRecord[] = NONE;
  mounts: MountRecord[] = NONE;
  snapshots: SnapshotRecord[] = NONE;
  notFoundBy: (AttachmentRecord | MountRecord)[] = NONE;
  abandonedMounts: MountRecord[] = NONE;
  /** Its parts that are in a state tagged `readsOtherPods`. */
  readers: Part[] = NONE;

  constructor(
    id: number,
    readonly cluster: Cluster,
  ) {
    super(id);
  }

  get chart(): 'volume' {
    return 'volume';
  }

  get volume(): VolumeRecord {
    return this;
  }

  get clock(): Clock {
    return this.cluster.clockOf(this);
  }

  get driver(): string | undefined {
    return (
      this.persistentVolumes[0]?.driver ??
      this.attachments.find(({ object }) => object)?.object?.driver ??
      this.claims[0]?.provisioner ??
      driverIn(this.uniqueName) ??
      this.snapshots[0]?.content?.driver
    );
  }

  private get className(): string | undefined {
    return this.claims[0]?.storageClass ?? this.persistentVolumes[0]?.storageClass;
  }

  private get driverOrProvisioner(): string | undefined {
    return this.driver ?? this.cluster.tables.storageClasses.get(this.className)?.provisioner;
  }

  get storageClass(): StorageClassFact | undefined {
    const storageClass = this.cluster.tables.storageClasses.get(this.className);
    return exists(storageClass) ? storageClass : undefined;
  }

  get storageClassAbsent(): boolean {
    return (
      !!this.className &&
      !this.storageClass &&
      this.cluster.listedUntil('StorageClass') >= this.seenAt
    );
  }

  get timeoutsMs(): Volume['timeoutsMs'] {
    return this.cluster.timeoutsOf(this.driverOrProvisioner, this.className);
  }

  get attachRequired(): boolean | undefined {
    const driver = this.cluster.tables.drivers.get(this.driverOrProvisioner);
    return exists(driver) ? driver.attachRequired : this.persistentVolumes[0]?.attachable;
  }

  get perPod(): boolean {
    return this.names.length === 0;
  }

  get claimAbsent(): boolean {
    const isUnseen = this.claims.length === 0 && hasKey('claim', this.names);
    return isUnseen && this.coveredUntil('PersistentVolumeClaim') >= this.seenAt;
  }

  get claimReplaced(): boolean {
    return this.claims.length > 0 && !hasKey('claim', this.names);
  }

  get persistentVolumeAbsent(): boolean {
    const isUnseen = this.persistentVolumes.length === 0;
    return isUnseen && this.coveredUntil('PersistentVolume') >= this.seenAt;
  }

  /** No pod can be ruled out for a volume whose link to pods, its claim, is not known. */
  get podsKnownUntil(): number {
    const { claims, persistentVolumes, mounts, names } = this;
    const isBareDisk = claims.length + persistentVolumes.length === 0 && hasKey('pv', names);
    const isLinked =
      hasKey('claim', names) ||
      (!isBareDisk && mounts.some(({ podVolume }) => podVolume !== undefined));
    const unclaimed = claims.some(exists)
      ? undefined
      : persistentVolumes.find(({ phase }) => phase === 'Released' || phase === 'Available');
    const unused = claims.length === 1 && claims[0]?.usedBy?.length === 0 ? claims[0] : undefined;
    return Math.max(
      isLinked ? this.coveredUntil('Pod') : NEVER,
      unclaimed ? unchangedUntil(this.clock, unclaimed) : NEVER,
      unused ? unchangedUntil(this.clock, unused) : NEVER,
    );
  }

  private coveredUntil(kind: ObjectKind): number {
    return this.cluster.coveredUntil(kind, this.namespace, this);
  }
}

/** A node that an object names is deleted if a complete list of Nodes lacks it. */
function nodeNamed(
  volume: VolumeRecord,
  name: string | undefined,
  namedBy: AttachmentFact | PodFact | undefined,
): NodeFact | undefined {
  const { cluster } = volume;
  const node = cluster.tables.nodes.get(name);
  if (node || !namedBy || name === undefined || namedBy.node !== name) return node;
  const { v, source, at, via, undated } = namedBy;
  if (cluster.listedUntil('Node') < at) return undefined;
  const lists = { volumesInUse: [], volumesAttached: [] };
  return { kind: 'Node', v, cluster: '', source, at, via, undated, name, deleted: true, ...lists };
}

export const isUnknownNode = (nodeKey: string): boolean => nodeKey.startsWith('?');

export class AttachmentRecord extends InstanceRecord implements Attachment {
  object?: AttachmentFact;
  attachedAt?: number;
  inUseSince?: number;
  listedSince?: number;
  unlistedAt?: number;
  detach?: Detach;
  seenAt = 0;
  mounts: MountRecord[] = NONE;
  activeMounts: MountRecord[] = NONE;

  constructor(
    id: number,
    readonly volume: VolumeRecord,
    /** The node's name, or `?<pod id>` for the unknown node of one pod. */
    readonly nodeKey: string,
  ) {
    super(id);
  }

  get chart(): 'attachment' {
    return 'attachment';
  }

  get nodeName(): string | undefined {
    return isUnknownNode(this.nodeKey) ? undefined : this.nodeKey;
  }

  get node(): NodeFact | undefined {
    return nodeNamed(this.volume, this.nodeName, this.object ?? this.mounts[0]?.pod.object);
  }

  override toJSON(): Record<string, unknown> {
    return Object.assign(super.toJSON(), { volumeId: this.volume.id });
  }
}

export class MountRecord extends InstanceRecord implements Mount {
  podVolume?: string;
  claim?: string;
  specName?: string;
  unused?: true;
  /** Where the controller's log says that it is wanted, for a pod whose node is not known. */
  presumedNode?: string;
  attachment?: AttachmentRecord;

  constructor(
    id: number,
    readonly volume: VolumeRecord,
    readonly pod: PodRecord,
  ) {
    super(id);
  }

  get chart(): 'mount' {
    return 'mount';
  }

  /** The key of the attachment through which it gets its volume. */
  get nodeKey(): string {
    return this.pod.node ?? this.presumedNode ?? `?${this.pod.id}`;
  }

  get node(): NodeFact | undefined {
    return nodeNamed(this.volume, this.pod.node, this.pod.object);
  }

  get podAbsent(): boolean {
    const { pod, volume } = this;
    if (pod.object) return false;
    const rulesOut = ({ usedBy, at }: ClaimFact): boolean =>
      usedBy !== undefined &&
      at >= pod.seenAt &&
      (pod.name ? !usedBy.includes(pod.name) : usedBy.length === 0);
    const isUnlisted = volume.claims.length > 0 && volume.claims.every(rulesOut);
    return isUnlisted || volume.cluster.coveredUntil('Pod', pod.namespace, volume) >= pod.seenAt;
  }

  override toJSON(): Record<string, unknown> {
    return Object.assign(super.toJSON(), { volumeId: this.volume.id, podId: this.pod.id });
  }
}

export class SnapshotRecord extends InstanceRecord implements Snapshot {
  /** Its keys in the name index. */
  names: string[] = NONE;
  uid?: string;
  namespace?: string;
  name?: string;
  contentName?: string;
  object?: SnapshotFact;
  content?: SnapshotContentFact;
  seenAt = 0;

  constructor(
    id: number,
    readonly volume: VolumeRecord,
  ) {
    super(id);
  }

  get chart(): 'snapshot' {
    return 'snapshot';
  }

  get objectAbsent(): boolean {
    return !this.object && this.volume.cluster.listedUntil('VolumeSnapshot') >= this.seenAt;
  }

  override toJSON(): Record<string, unknown> {
    return Object.assign(super.toJSON(), { volumeId: this.volume.id });
  }
}

export class PodRecord extends LinkedRecord implements Pod {
  names: string[] = NONE;
  uid?: string;
  namespace?: string;
  name?: string;
  node?: string;
  object?: PodFact;
  sandboxedAt?: number;
  ranUntil?: number;
  eventSource?: string;
  seenAt = 0;
  /** When to see whether it can be dropped. */
  wakeAt?: number;
  mounts: MountRecord[] = NONE;
}

/** An object's newest fact, and how far the monitor trusts it. */
export type CachedObject = ObjectFact & {
  /** It is `deleted` only because a list lacked it. */
  inferred?: true;
  /** A change after then may have been lost. */
  uncertainSince?: number;
  /** When its version was first seen, if that version changed nothing that is read. */
  versionAt?: number;
};

/** A list that has started and not ended, or several that overlap. */
export interface OpenList {
  /** The first start. */
  startedAt: number;
  unended: number;
  /** Up to when the source had reported before it. */
  reportedUntil: number;
  /** Its newest item. */
  itemAt?: number;
  hasEnded?: true;
  /** It stopped without an end, and is no longer waited for. */
  isAbandoned?: true;
}

/** One source's lists of one kind. */
export interface ListRecord {
  /** The newest marks that were taken in. */
  startedAt?: number;
  endedAt?: number;
  open?: OpenList;
  /** The start of the last complete list, which showed every object that the cache still has. */
  confirmedAt?: number;
  /** The start of a list whose end has yet to arrive. Live marks arrive before they are taken in. */
  arrivingSince?: number;
  /** The list that started then had unreadable records, some with these resourceVersions. */
  damage?: { startedAt: number; versions: number[]; reason: string };
  /** Why `listed` lacks the kind, for the user. */
  problem?: string;
}

/** Some items of a list under way that were as the cache had them, so their own rows stay as they are. */
export interface ListItemsRecord {
  id: number;
  source: string;
  kind: ObjectKind;
  keys: string[];
  listedAt: number[];
}

export interface SourceRecord {
  name: string;
  /** The kinds of which it would show every change. */
  watches: ObjectKind[];
  /** For a source that marks its lists: those that are complete, and the start of those under way. */
  listed?: ObjectKind[];
  listing?: Partial<Record<ObjectKind, number>>;
  /** The kinds that its last heartbeat said it may not list and watch. */
  forbidden?: ObjectKind[];
  /** The optional kinds that its last heartbeat said it does not follow, and why. */
  unavailable?: Heartbeat['unavailable'];
  lists?: Partial<Record<ObjectKind, ListRecord>>;
  /** Live: the input partition that a collector's heartbeats come on, or null if several. */
  input?: string | null;
  /** Live: the wall time at which some of its records were found to be lost, until it lists again. */
  gapAt?: number;
  /** The newest mark or item of a list that was under way. */
  listActiveAt?: number;
  /** Its newest heartbeat that was taken in. */
  vouchedAt?: number;
  /** It has ended, or is out of touch, since then. */
  reportedUntil?: number;
  /** Live: its facts show that it has delivered everything up to then. */
  deliveredUntil?: number;
  /** Live: the input offset of its last new fact, and the times that its facts span. */
  lastOffset?: number;
  oldestAt?: number;
  newestAt?: number;
  /** Live: the wall time at which it last delivered an old fact that the clock waits for. */
  backlogAt?: number;
  /** Live: when its run of old facts was received, their newest time, and whether the clock has stopped waiting. */
  late?: { since: number; lastAt: number; reachedAt: number; isOverdue: boolean };
  /** Live: the wall time at which ingest had last read it to its end. */
  caughtUpAt?: number;
  /** Live: its unbroken run of marks, by ingest's clock, and the cluster's `newestAt` at the last. */
  marks?: { since?: number; firstAt: number; lastAt: number; newestAt?: number };
  heartbeat?: {
    /** 0 before the first one. */
    at: number;
    receivedAt: number;
    /** How far its own date was ahead of `at`. */
    aheadMs?: number;
    /** Before the first one: when its first list was received, and the time of its last record. */
    listedAt?: number;
    recordAt?: number;
  };
  /** Live: its heartbeats have been this far behind since a wall time. */
  behind?: { byMs: number; since: number };
  /** Live: what is added to its times, because its clock was put back. */
  correctionMs?: number;
  /** The id of its open `source-silent` finding. */
  silence?: string;
}

export interface NamespaceRecord {
  name: string;
  /** A watch has shown a pod or claim in it. */
  watched?: true;
  /** When a snapshot held every object of the kind. */
  snapshots?: Partial<Record<ObjectKind, number>>;
}

export interface FindingRecord {
  finding: Finding;
  /** Since when the fault that it describes has no longer shown. A grace period is not counted. */
  recoveringSince?: number;
  /** What it was last given its incident for: its suspects, and the finding that it follows from. */
  placedFor?: string;
}

export interface IncidentRecord {
  id: string;
  culprit: Culprit | null;
  /** The keys of the suspects whose findings belong here. */
  keys: string[];
  /** The key of the suspect that it points at without enough evidence. */
  widerKey?: string;
  /** When the newest of its faults began. */
  since: number;
  openedAt: number;
  /** When a finding last joined it. */
  grewAt: number;
  /** The worst that its open findings have been raised as. Missing while none is open. */
  severity?: Severity;
  endedAt?: number;
}

/** A live fact that waits for the clock. */
export interface InboxRecord {
  sequence: number;
  fact: Fact;
  /** Its place in the log. */
  offset?: number;
  isRedelivery?: true;
}

export interface ClusterRecord {
  /** Every second before this one has been reconciled. */
  clock: number;
  nextId: number;
  /** The kinds of object and message that have been seen. */
  seen: string[];
  /** Attachments and mounts are numbered apart from volumes, whose ids the API shows. */
  nextPartId: number;
  /** Every instance is marked, because a source has come or come back. */
  wakeAll?: true;
  /** No timeout ends before this, since that source may have more to say. */
  holdUntil?: number;
  /** Some fact has had a real time. Until then the clock is a stand-in, and is not shown. */
  isDated?: true;
  /** The start of the newest list that took an object back to an earlier version, as a restore does. */
  restoredAt?: number;
  /** The clock when a fact last came behind it. */
  lateAt?: number;
  /** Live: when its first fact was received, and the input partitions that could hold more. */
  firstReceivedAt?: number;
  inputs?: string[];
  /** Live: the newest time that a record has shown. */
  newestAt?: number;
}
