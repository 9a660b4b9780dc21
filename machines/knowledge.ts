// What the monitor has observed, in the shape that guards read it. Nothing here is a verdict.
import type {
  AttachmentFact,
  ClaimFact,
  Holder,
  NodeFact,
  PersistentVolumeFact,
  PodFact,
  Problem,
  ReportFact,
  Step,
  StorageClassFact,
} from '../schemas/fact.js';
import type { TimedRule } from '../schemas/rules.js';

/** One message and where it was found. */
export interface Sighting {
  source: string;
  line?: number;
  at: number;
  undated?: true;
  text: string;
}

/** A run of reports that say the same thing about one step. */
export interface Reported {
  firstAt: number;
  lastAt: number;
  via: ReportFact['via'];
  /** The first message and the newest few, oldest first. */
  evidence: Sighting[];
  receivedAt?: number;
}

/** The failures of one step since it last succeeded. */
export interface Failure extends Reported {
  count: number;
  /** When the failures began to come without a long pause. */
  streakAt: number;
  problem?: Problem;
  problemAt: number;
  /** The message that `problem` was read from. */
  message: string;
  holder?: Holder;
}

/** What Events and logs have said about one step. A success ends what came before it. */
export interface Trail {
  started?: Reported;
  failure?: Failure;
  succeededAt?: number;
  idleAt?: number;
}

/** `wait` holds kubelet's bare timeouts, apart from the mount failures that name an error. */
export type TrailName = Step | 'wait';
export type Trails = Partial<Record<TrailName, Trail>>;

export interface KnownPod {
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
  /** When any fact last told of it. */
  seenAt: number;
  trails: Trails;
}

/** One volume in one pod. */
export interface KnownMount {
  /** Its name in `pod.spec.volumes`. */
  podVolume?: string;
  unused?: true;
  trails: Trails;
}

/** One volume on one node. */
export interface KnownAttachment {
  object?: AttachmentFact;
  attachedAt?: number;
  /** When an object last showed a detach beginning. */
  detachBeganAt?: number;
  /** Since when `volumesInUse` has listed it; 0 if it did when the node was first seen. */
  inUseSince?: number;
  /** Since when `volumesAttached` has listed it; 0 if it did when the node was first seen. */
  listedSince?: number;
  unlistedAt?: number;
  /** It left `volumesAttached` and came straight back, as it does when a detach fails. */
  relisted?: true;
  /** While `relisted`: when the first of those tries began. */
  firstUnlistedAt?: number;
  /** The controller said that it did not wait for the unmount. */
  forced?: Sighting & { problem: Problem };
  trails: Trails;
}

export interface MountView {
  known: KnownMount;
  pod: KnownPod;
  /** The pod is missing from a source that lists every pod of its namespace. */
  podAbsent: boolean;
  node?: NodeFact;
  attachment?: AttachmentView;
}

export interface AttachmentView {
  known: KnownAttachment;
  nodeName?: string;
  node?: NodeFact;
  mounts: MountView[];
}

/** Time, and who is being heard. The same for every volume in a cluster. */
export interface Hearing {
  now: number;
  settleMs: number;
  /** For each source, the time up to which its silence means "no change". */
  heardUntil: Readonly<Record<string, number>>;
  /** The same, for the best source that follows Events. */
  eventsHeardUntil: number;
}

/** The context of the volume chart. */
export interface VolumeFacts {
  hearing: Hearing;
  timeoutsMs: Readonly<Record<TimedRule, number>>;
  /** More than one of either only when several PVs share a handle, or a PV was rebound. */
  claims: ClaimFact[];
  persistentVolumes: PersistentVolumeFact[];
  storageClass?: StorageClassFact;
  /** From the CSIDriver. */
  attachRequired?: boolean;
  /** It lives and dies with one pod (Secret, ConfigMap...), or is known only through that pod. */
  perPod: boolean;
  /** The claim, or the PV, is missing from a source that lists all of them. */
  claimAbsent: boolean;
  persistentVolumeAbsent: boolean;
  /** Up to when `mounts` is known to be every pod that names the volume. */
  podsKnownUntil: number;
  /** When any node last finished detaching it. */
  lastDetachAt?: number;
  trails: Trails;
  attachments: AttachmentView[];
  mounts: MountView[];
}

/** The context of the attachment chart. */
export interface AttachmentFacts {
  volume: VolumeFacts;
  here: AttachmentView;
}

export interface PodVolumeFacts {
  volume: VolumeFacts;
  mount: MountView;
}

/** The context of the mount chart. */
export interface MountFacts extends PodVolumeFacts {
  /** The pod's other volumes, until the pod is past its mounts. */
  siblings: PodVolumeFacts[];
}
