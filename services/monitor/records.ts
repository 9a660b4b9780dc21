// The rows of the monitor's state. They are stored as JSON, so their shape is a format.
import type {
  KnownAttachment,
  KnownMount,
  KnownPod,
  Sighting,
  Trails,
} from '../../machines/knowledge.js';
import type { ChartState } from '../../machines/step.js';
import type {
  ClaimFact,
  Fact,
  ObjectFact,
  ObjectKind,
  PersistentVolumeFact,
} from '../../schemas/fact.js';
import type { Finding } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import type { Timing } from './timings.js';

/** A chart instance, and the findings that its states hold open. */
export interface Instance extends ChartState {
  findings?: Partial<Record<VolumeRule, string>>;
  /** How many findings it has raised, so that a recurrence gets a new id. */
  raised?: number;
  /** The step that is under way, for the metrics. */
  timing?: { step: Timing['step']; beganAt: number };
}

export interface AttachmentRecord extends KnownAttachment, Instance {
  /** The node's name, or `?<pod id>` for the unknown node of one pod. */
  node: string;
  seenAt: number;
}

export interface MountRecord extends KnownMount, Instance {
  podId: number;
  /** The claim that the pod names. */
  claim?: string;
  /** A name from a message that may be the pod volume's or the PV's. */
  specName?: string;
  /** Where the controller's log says that it is wanted, for a pod whose node is not known. */
  presumedNode?: string;
}

export interface VolumeRecord extends Instance {
  id: number;
  /** Its keys in the name index. A volume with none is known only through one pod. */
  names: string[];
  namespace?: string;
  uniqueName?: string;
  claims: ClaimFact[];
  persistentVolumes: PersistentVolumeFact[];
  attachments: AttachmentRecord[];
  mounts: MountRecord[];
  trails: Trails;
  /** Messages that prove no step but help to explain one. */
  notes?: Sighting[];
  lastDetachAt?: number;
  seenAt: number;
  /** Set from a change until the charts have seen it. */
  changedAt?: number;
  /** That change tells of the past. */
  isHistory?: true;
  holdUntil?: number;
  /** Since when facts about it have come behind the clock. */
  lateSince?: number;
  wakeAt?: number;
}

export interface PodRecord extends KnownPod {
  id: number;
  names: string[];
  volumeIds: number[];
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
  /** Up to when the source was heard before it. */
  heardUntil: number;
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
  /** The start of a list whose end has yet to arrive. Live marks arrive before they are taken in. */
  arrivingSince?: number;
  /** The list that started then had unreadable records, some with these resourceVersions. */
  damage?: { startedAt: number; versions: number[]; reason: string };
  /** Why `listed` lacks the kind, for the user. */
  problem?: string;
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
  heardUntil?: number;
  /** Live: its facts show that it has delivered everything up to then. */
  deliveredUntil?: number;
  /** Live: the input offset of its last fact that was taken in. */
  lastOffset?: number;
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
  /** How many chart instances hold it open. */
  holders: number;
  /** Since when the fault that it describes has no longer shown. A grace period is not counted. */
  recoveringSince?: number;
}

/** A live fact that waits for the clock. */
export interface InboxRecord {
  sequence: number;
  fact: Fact;
  /** Its place in the log. */
  offset?: number;
}

export interface ClusterRecord {
  /** Every second before this one has been judged. */
  clock: number;
  nextId: number;
  /** The kinds of object and message that have been seen. */
  seen: string[];
  /** Every volume must be judged again, because a source has come or come back. */
  wakeAll?: true;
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
