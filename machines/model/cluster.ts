// The true state of a small cluster: one volume, two nodes and two pods.
// The model is the oracle, so nothing in this folder imports the charts or their guards.

/** How the volume is set up. It does not change during a run. */
export interface Profile {
  name: string;
  access: 'ReadWriteOnce' | 'ReadWriteMany' | 'ReadWriteOncePod';
  /** An in-tree volume has no VolumeAttachment; `none` is `attachRequired=false`. */
  attach: 'csi' | 'inTree' | 'none';
  waitsForConsumer?: boolean;
  /** Whether the user ever asks for more space. */
  grows?: boolean;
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
] as const satisfies Profile[];
export type ProfileName = (typeof PROFILES)[number]['name'];

export type Index = 0 | 1;
export const BOTH: Index[] = [0, 1];
export const other = (index: Index): Index => (index === 0 ? 1 : 0);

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
  /** The volume is published into the pod's directory, whatever the API says. */
  mounted: boolean;
  hasRun: boolean;
  /** A failed SetUp of its Secret has left a directory behind. */
  hasSecretDirectory?: true;
}

export interface Node {
  alive: boolean;
  ready: boolean;
  outOfService: boolean;
  staged: boolean;
  /** In `volumesInUse`, and in `volumesAttached`. */
  inUse: boolean;
  listed: boolean;
  /** The controller's record, which CSI shows as a VolumeAttachment. `deleting` was attached. */
  attachment: 'none' | 'requested' | 'attached' | 'deleting' | 'cancelling';
  /** The controller has taken the name off the list and is about to detach. */
  leaving: boolean;
  /** The storage system really has the disk on this node. */
  hasDisk: boolean;
  /** The controller's six minutes of waiting for an unmount have passed. */
  unmountOverdue: boolean;
}

export interface Cluster {
  claim: 'none' | 'pending' | 'bound' | 'lost' | 'gone';
  claimDeleting: boolean;
  nodeSelected: boolean;
  persistentVolume: 'none' | 'bound' | 'released' | 'gone';
  resize: 'none' | 'controller' | 'node' | 'done';
  pods: [Pod, Pod];
  nodes: [Node, Node];
  /** The operations that have failed and are being retried, or were told to wait. */
  failing: string[];
  /** A detach began while a node had the volume staged, since the cluster last rested. */
  detachedUnderMount: boolean;
  /** An attach has gone unanswered for a whole rest. */
  attachHasHung: boolean;
}

export function emptyCluster(): Cluster {
  const pod: Pod = { phase: 'none', node: null, deleting: false, mounted: false, hasRun: false };
  const node: Node = {
    alive: true,
    ready: true,
    outOfService: false,
    staged: false,
    inUse: false,
    listed: false,
    attachment: 'none',
    leaving: false,
    hasDisk: false,
    unmountOverdue: false,
  };
  return {
    claim: 'none',
    claimDeleting: false,
    nodeSelected: false,
    persistentVolume: 'none',
    resize: 'none',
    pods: [pod, { ...pod }],
    nodes: [node, { ...node }],
    failing: [],
    detachedUnderMount: false,
    attachHasHung: false,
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

export const podExists = ({ phase }: Pod): boolean => phase !== 'none' && phase !== 'gone';

/** Kubelet's view: it has not yet stopped the pod. */
export const isActive = (pod: Pod): boolean =>
  pod.node !== null && podExists(pod) && pod.phase !== 'stopped';

/** The controller's view: a Terminating pod with no running container needs nothing. */
export const needsVolume = (pod: Pod): boolean =>
  isActive(pod) && (!pod.deleting || pod.phase === 'running');

export const podsOn = ({ pods }: Cluster, node: Index): Pod[] =>
  pods.filter((pod) => pod.node === node);

export const isNeededOn = (cluster: Cluster, node: Index): boolean =>
  podsOn(cluster, node).some(needsVolume);

export const isSingleNode = ({ access, attach }: Profile): boolean =>
  access !== 'ReadWriteMany' && attach !== 'none';

export const isRecordedOn = ({ attachment }: Node): boolean =>
  attachment === 'attached' || attachment === 'deleting';
