// The actual state of a cluster's volumes, as guards read it. The monitor's cache holds these very
// objects, linked to each other.
import type {
  AttachmentFact,
  ClaimFact,
  Holder,
  NodeFact,
  PersistentVolumeFact,
  PodFact,
  Problem,
  ReportFact,
  SnapshotContentFact,
  SnapshotFact,
  Step,
  StorageClassFact,
} from '../schemas/fact.js';
import type { Stage } from '../schemas/inspector.js';
import type { TimedRule, VolumeRule } from '../schemas/rules.js';

/** One message and where it was found. */
export interface Evidence {
  source: string;
  line?: number;
  at: number;
  undated?: true;
  text: string;
}

/** A run of reports that say the same thing about one operation. */
export interface Reported {
  firstAt: number;
  lastAt: number;
  via: ReportFact['via'];
  /** The first message and the newest few, oldest first. */
  evidence: Evidence[];
  receivedAt?: number;
}

/** The failures of one operation since it last succeeded. */
export interface Failure extends Reported {
  /** Missing from one that an earlier release stored. */
  step?: Step;
  count: number;
  /** When the failures began to come without a long pause. */
  streakAt: number;
  problem?: Problem;
  problemAt: number;
  /** The message that `problem` was read from. */
  message: string;
  holder?: Holder;
}

/** What Events and logs have said about one operation. A success ends what came before it. */
export interface OperationStatus {
  started?: Reported;
  failure?: Failure;
  succeededAt?: number;
  idleAt?: number;
}

/**
 * `wait` holds kubelet's bare timeouts, apart from the mount failures that name an error.
 * `abandonedAttach` holds the failures of an attach that ended because its pod left.
 */
export type OperationName = Step | 'wait' | 'abandonedAttach';
export type Operations = Partial<Record<OperationName, OperationStatus>>;

/** Event time, and how far each source has reported. */
export interface Clock {
  now: number;
  settleMs: number;
  /** For each source, the time up to which its silence means "no change". */
  watermarks: Readonly<Record<string, number>>;
  /** The same, for the best source that follows Events. */
  eventWatermark: number;
}

/** Says what a state means, so that no code needs a state's name. A stage is one of them. */
export type Tag =
  | Exclude<Stage, 'stuck'>
  /** A volume may rightly stay in it for ever. */
  | 'resting'
  /** It waits for an earlier step, which has its own timeout. */
  | 'deferred'
  /** Its guards, timeout or finding read the volume's other pods. */
  | 'readsOtherPods'
  /** Nothing is under way or in place, so a timeline shows a gap. */
  | 'idle'
  /** It waits for something other than its own step. */
  | 'waiting'
  /** It already looks wrong, even while no finding is open. */
  | 'suspect'
  | 'detached'
  | 'ended'
  | 'inUse'
  | 'unschedulable'
  | 'missing'
  | 'stopping'
  | 'snapshotting'
  | 'readyToUse'
  /** Its claim was deleted while a pod was using it. */
  | 'deletedInUse'
  | 'flapping';

/** What one chart instance shows to the others. */
export interface Instance {
  /** Unique among those of its chart, and higher for one that was seen later. */
  readonly id: number;
  /** Those of the states that it is in. Volumes are stepped first, then attachments, then mounts. */
  readonly tags: readonly Tag[];
  /** The ids of the findings that its states hold open. */
  findings?: Partial<Record<VolumeRule, string>>;
  operations: Operations;
}

export interface Pod {
  uid?: string;
  namespace?: string;
  name?: string;
  node?: string;
  object?: PodFact;
  /** When the object first showed that kubelet was past the mounts. */
  sandboxedAt?: number;
  /** When its deletion was asked for, by the API server's clock, if it was running then. */
  ranUntil?: number;
  /** A source that delivered an Event about this pod. */
  eventSource?: string;
  /** When any fact last named it. */
  seenAt: number;
  operations: Operations;
  readonly mounts: readonly Mount[];
}

/** One volume in one pod. */
export interface Mount extends Instance {
  readonly volume: Volume;
  readonly pod: Pod;
  /** The volume on the pod's node, unless it is known to need no attach. */
  readonly attachment?: Attachment;
  readonly node?: NodeFact;
  /** Its name in `pod.spec.volumes`. */
  podVolume?: string;
  /** The claim that the pod names. */
  claim?: string;
  /** A name from a message that may be the pod volume's or the PV's. */
  specName?: string;
  unused?: true;
  /** The pod is missing from a source that lists every pod of its namespace. */
  readonly podAbsent: boolean;
}

/** What only the order of changes shows of a detach. The attachment chart's actions set it. */
export interface Detach {
  /** When an object last showed one beginning. */
  beganAt?: number;
  /** When the first try began, while the node's list shows try after try. */
  retryingSince?: number;
  /** The controller said that it did not wait for the unmount. */
  forced?: Evidence & { problem: Problem };
}

/** One volume on one node. */
export interface Attachment extends Instance {
  readonly volume: Volume;
  readonly nodeName?: string;
  readonly node?: NodeFact;
  readonly mounts: readonly Mount[];
  /** Leaves out the pods that have ended and left no failure, of which a Job can leave thousands. */
  readonly activeMounts: readonly Mount[];
  object?: AttachmentFact;
  attachedAt?: number;
  /** Since when `volumesInUse` has listed it; 0 if it did when the node was first seen. */
  inUseSince?: number;
  /** Since when `volumesAttached` has listed it; 0 if it did when the node was first seen. */
  listedSince?: number;
  unlistedAt?: number;
  detach?: Detach;
}

/** A VolumeSnapshot and its VolumeSnapshotContent, or as much of them as is known. */
export interface Snapshot extends Instance {
  /** That of its source claim. */
  readonly volume: Volume;
  namespace?: string;
  name?: string;
  contentName?: string;
  object?: SnapshotFact;
  content?: SnapshotContentFact;
  /** The VolumeSnapshot is missing from a source that lists all of them. */
  readonly objectAbsent: boolean;
}

/** The attaches in a row that each ended before the volume had been of use. */
export interface Cycles {
  /** When the newest few ended, oldest first. */
  endedAt: number[];
  /** The pod template that they were for. */
  template?: string;
}

/** A claim and its PersistentVolume, or as much of them as is known. */
export interface Volume extends Instance {
  readonly clock: Clock;
  readonly timeoutsMs: Readonly<Record<TimedRule, number>>;
  /** More than one of either only when several PVs share a handle, or a PV was rebound. */
  claims: ClaimFact[];
  persistentVolumes: PersistentVolumeFact[];
  /** As a node's volume lists name it. */
  uniqueName?: string;
  readonly storageClass?: StorageClassFact;
  /** Its claim names a class that a complete list of StorageClasses lacks. */
  readonly storageClassAbsent: boolean;
  /** From the CSIDriver. */
  readonly attachRequired?: boolean;
  /** It lives and dies with one pod (Secret, ConfigMap...), or is known only through that pod. */
  readonly perPod: boolean;
  /** The claim, or the PV, is missing from a source that lists all of them. */
  readonly claimAbsent: boolean;
  readonly persistentVolumeAbsent: boolean;
  /** Its claim is gone, and another has taken the name. */
  readonly claimReplaced: boolean;
  /** Up to when `mounts` is known to be every pod that names the volume. */
  readonly podsKnownUntil: number;
  /** Its claim is deleted because its namespace is, so its pods are about to be too. */
  deletedWithNamespace?: boolean;
  /** When any node last finished detaching it. */
  lastDetachAt?: number;
  cycles?: Cycles;
  readonly attachments: readonly Attachment[];
  readonly mounts: readonly Mount[];
  /** Those of them whose attach or mount was told that the volume does not exist. */
  readonly notFoundBy: readonly (Attachment | Mount)[];
  /** The mounts whose pod has left before it started, or may have, since no watch follows it. */
  readonly abandonedMounts: readonly Mount[];
}
