// A small cluster: one volume, two nodes and two pods. It has the API objects, the physical state,
// and what each component believes.
// The model is the oracle, so nothing in this folder imports the charts or their guards.
import type { MessageName } from './messages.js';

/** How the volume is set up. It does not change during a run. */
export interface Profile {
  name: string;
  access: 'ReadWriteOnce' | 'ReadWriteMany' | 'ReadWriteOncePod';
  /** An in-tree volume has no VolumeAttachment; `none` is `attachRequired=false`. */
  attach: 'csi' | 'inTree' | 'none';
  waitsForConsumer?: boolean;
  /** Whether the user ever asks for more space. */
  grows?: boolean;
  /** No pod uses it. The user takes a snapshot and changes its attributes, which need none. */
  offline?: boolean;
  /** A StatefulSet's: the second pod takes the first one's name, and the PV is retained. */
  stateful?: boolean;
  /** The storage system does not refuse a second node. */
  allowsSecondNode?: boolean;
}

export const PROFILES = [
  { name: 'rwo', access: 'ReadWriteOnce', attach: 'csi' },
  { name: 'rwx', access: 'ReadWriteMany', attach: 'csi' },
  {
    name: 'no-attach',
    access: 'ReadWriteOnce',
    attach: 'none',
    waitsForConsumer: true,
    grows: true,
  },
  { name: 'rwop', access: 'ReadWriteOncePod', attach: 'csi' },
  { name: 'in-tree', access: 'ReadWriteOnce', attach: 'inTree' },
  { name: 'stateful', access: 'ReadWriteOnce', attach: 'csi', stateful: true },
  { name: 'offline', access: 'ReadWriteOnce', attach: 'csi', offline: true },
] as const satisfies Profile[];
export type ProfileName = (typeof PROFILES)[number]['name'];

export type Index = 0 | 1;
export const BOTH: Index[] = [0, 1];
export const other = (index: Index): Index => (index === 0 ? 1 : 0);

/** A CSI call: a request, an effect and a reply. */
export interface Call {
  name:
    | 'ControllerPublish'
    | 'ControllerUnpublish'
    | 'NodeStage'
    | 'NodeUnstage'
    | 'NodePublish'
    | 'NodeUnpublish';
  /** The pod that kubelet makes it for. */
  pod: Index | null;
  /** The caller of an `abandoned` one has stopped waiting, and the driver has not. */
  state: 'sent' | 'answered' | 'abandoned';
  error: MessageName | null;
}

export type MountState = 'notMounted' | 'uncertain' | 'mounted';

export interface Pod {
  /** `pulling` is an image that cannot be pulled; `restarting` has lost its sandbox to a reboot. */
  phase:
    | 'none'
    | 'pending'
    | 'scheduled'
    | 'pulling'
    | 'running'
    | 'restarting'
    | 'stopped'
    | 'gone';
  node: Index | null;
  deleting: boolean;
  hasRun: boolean;
  /** How many pods a loop has replaced before this one. */
  generation: number;

  /** The volume is mounted into the pod's directory, whatever the API says. */
  published: boolean;
  /** That directory outlives kubelet, which rebuilds its state from it. */
  hasDirectory: boolean;
  /** A failed SetUp of its Secret has left a directory behind. */
  hasSecretDirectory: boolean;

  /** It is in its kubelet's desired state of the world. */
  desired: boolean;
  /** What its kubelet's actual state of the world says of its mount. */
  mountState: MountState;
}

export const NEW_POD: Readonly<Pod> = {
  phase: 'none',
  node: null,
  deleting: false,
  hasRun: false,
  generation: 0,
  published: false,
  hasDirectory: false,
  hasSecretDirectory: false,
  desired: false,
  mountState: 'notMounted',
};

export interface VolumeAttachment {
  attached: boolean;
  deleting: boolean;
  attachError: MessageName | null;
  detachError: MessageName | null;
}

/** What the attach/detach controller believes of the volume on one node. */
export interface ControllerMemory {
  /** From the pod informer: the desired state of the world has the volume here. */
  desired: boolean;
  /** From the node informer. */
  mountedByNode: boolean;
  nodeIsHealthy: boolean;
  hasOutOfServiceTaint: boolean;
  /** The actual state of the world. */
  attachState: 'detached' | 'uncertain' | 'attached';
  reportAsAttached: boolean;
  /** It was rebuilt from the node's status alone, without the volume's spec. */
  lacksSpec: boolean;
  /** Kubelet has reported it in use since the attach. Only old controllers keep this. */
  wasMountedOnce: boolean;
  maxWaitForUnmountExpired: boolean;
  /** The pending operation, and how far a detach has come. */
  operation: 'none' | 'attach' | 'verifySafeToDetach' | 'detach' | 'waitForDetach';
}

export const NEW_CONTROLLER: Readonly<ControllerMemory> = {
  desired: false,
  mountedByNode: false,
  nodeIsHealthy: true,
  hasOutOfServiceTaint: false,
  attachState: 'detached',
  reportAsAttached: false,
  lacksSpec: false,
  wasMountedOnce: false,
  maxWaitForUnmountExpired: false,
  operation: 'none',
};

/** What a kubelet believes of the volume. Each pod holds what it believes of that pod. */
export interface KubeletMemory {
  /** It has read the pods' directories since it started. */
  isReconstructed: boolean;
  reportedInUse: boolean;
  /** The volume is in its actual state of the world. */
  attached: boolean;
  deviceMountState: MountState;
}

export const NEW_KUBELET: Readonly<KubeletMemory> = {
  isReconstructed: true,
  reportedInUse: false,
  attached: false,
  deviceMountState: 'notMounted',
};

export interface Node {
  ready: boolean;
  outOfService: boolean;
  /** Its object is deleted. */
  removed: boolean;
  /** In `volumesInUse`, and in `volumesAttached`. */
  inUse: boolean;
  listed: boolean;
  /** An in-tree plugin calls the cloud itself. Here it goes through one that no watcher sees. */
  attachment: Readonly<VolumeAttachment> | null;

  /** It is neither off nor cut off. */
  alive: boolean;
  /** The storage system has the disk on this node. */
  hasDisk: boolean;
  /** The storage system has been asked to take it off. */
  isDetaching: boolean;
  staged: boolean;
  /** The disk was being taken from under the file system that is staged, or an earlier one. */
  detachedWhileStaged: 'never' | 'now' | 'earlier';
  /** The driver takes one call at a time for the volume in each of its two services. */
  controllerCall: Readonly<Call> | null;
  nodeCall: Readonly<Call> | null;

  controller: Readonly<ControllerMemory>;
  kubelet: Readonly<KubeletMemory>;
}

export interface Cluster {
  claim: 'none' | 'pending' | 'bound' | 'lost' | 'gone';
  claimDeleting: boolean;
  nodeSelected: boolean;
  persistentVolume: 'none' | 'bound' | 'released' | 'gone';
  /** The PV is set to Retain, and then given to a second claim of the same name. */
  rescue: 'none' | 'retained' | 'rebound';
  resize: 'none' | 'controller' | 'node' | 'done';
  diskIsDeleted: boolean;
  diskHasGrown: boolean;
  /** What is wrong with the disk itself. With `noDevice`, it is attached and the node cannot find it. */
  diskFlaw: 'notFound' | 'heldOutside' | 'noDevice' | 'abnormal' | null;
  modify: 'none' | 'requested' | 'inProgress' | 'done';
  /** `bound` has its content. */
  snapshot: 'none' | 'requested' | 'bound' | 'cut' | 'ready' | 'gone';
  snapshotDeleting: boolean;
  snapshotError: MessageName | null;
  /** Where a controller that keeps replacing a pod stands. */
  loop: 'none' | 'waiting' | 'replacing' | 'over';
  pods: [Pod, Pod];
  nodes: [Node, Node];
  /** The operations that have failed and are being retried, or were told to wait. */
  failing: string[];
}

export function emptyCluster(): Cluster {
  const node: Node = {
    ready: true,
    outOfService: false,
    removed: false,
    inUse: false,
    listed: false,
    attachment: null,
    alive: true,
    hasDisk: false,
    isDetaching: false,
    staged: false,
    detachedWhileStaged: 'never',
    controllerCall: null,
    nodeCall: null,
    controller: NEW_CONTROLLER,
    kubelet: NEW_KUBELET,
  };
  return {
    claim: 'none',
    claimDeleting: false,
    nodeSelected: false,
    persistentVolume: 'none',
    rescue: 'none',
    resize: 'none',
    diskIsDeleted: false,
    diskHasGrown: false,
    diskFlaw: null,
    modify: 'none',
    snapshot: 'none',
    snapshotDeleting: false,
    snapshotError: null,
    loop: 'none',
    pods: [{ ...NEW_POD }, { ...NEW_POD }],
    nodes: [node, { ...node }],
    failing: [],
  };
}

export function copyOf(cluster: Cluster): Cluster {
  const { pods, nodes } = cluster;
  return {
    ...cluster,
    pods: [{ ...pods[0] }, { ...pods[1] }],
    nodes: [{ ...nodes[0] }, { ...nodes[1] }],
  };
}

/** What anyone can see of a pod. */
export type PodStatus = Pick<Pod, 'phase' | 'node' | 'deleting' | 'hasRun'>;
type WithPods<Each extends PodStatus> = { pods: readonly Each[] };

export const podExists = ({ phase }: PodStatus): boolean => phase !== 'none' && phase !== 'gone';

/** Any scheduled pod keeps a claim from going, even a Completed one. */
export const claimHolders = ({ pods }: WithPods<PodStatus>): PodStatus[] =>
  pods.filter((pod) => podExists(pod) && pod.node !== null);

export const snapshotExists = ({ snapshot }: Pick<Cluster, 'snapshot'>): boolean =>
  snapshot !== 'none' && snapshot !== 'gone';

/** A snapshot keeps its source from going until it is ready. */
export const isSnapshotSource = ({ snapshot }: Pick<Cluster, 'snapshot'>): boolean =>
  snapshot === 'bound' || snapshot === 'cut';

/** Kubelet's view: it has not yet stopped the pod. */
export const isActive = (pod: PodStatus): boolean =>
  pod.node !== null && podExists(pod) && pod.phase !== 'stopped';

/** The controller's view: a Terminating pod with no running container needs nothing. */
export const needsVolume = (pod: PodStatus): boolean =>
  isActive(pod) && (!pod.deleting || pod.phase === 'running');

export const podsOn = <Each extends PodStatus>({ pods }: WithPods<Each>, node: Index): Each[] =>
  pods.filter((pod) => pod.node === node);

export const isNeededOn = (cluster: WithPods<PodStatus>, node: Index): boolean =>
  podsOn(cluster, node).some(needsVolume);

export const isSingleNode = ({ access, attach }: Profile): boolean =>
  access !== 'ReadWriteMany' && attach !== 'none';

export const isRetained = ({ rescue }: Pick<Cluster, 'rescue'>, { stateful }: Profile): boolean =>
  rescue !== 'none' || stateful === true;
