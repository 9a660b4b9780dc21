// The true state of a small cluster: one volume, two nodes and two pods.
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
  { name: 'offline', access: 'ReadWriteOnce', attach: 'csi', offline: true },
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
  /** How many pods a loop has replaced before this one. */
  generation?: number;
}

export const NEW_POD: Readonly<Pod> = {
  phase: 'none',
  node: null,
  deleting: false,
  mounted: false,
  hasRun: false,
};

export interface Node {
  alive: boolean;
  ready: boolean;
  outOfService: boolean;
  /** Its object is deleted. The controller still remembers what was in use there. */
  removed?: true;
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
  /** The PV is set to Retain, and then given to a second claim of the same name. */
  rescue: 'none' | 'retained' | 'rebound';
  resize: 'none' | 'controller' | 'node' | 'done';
  diskHasGrown: boolean;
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
  /** A detach began while a node had the volume staged, since the cluster last rested. */
  detachedUnderMount: boolean;
  /** An attach has gone unanswered for a whole rest. */
  attachHasHung: boolean;
}

export function emptyCluster(): Cluster {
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
    rescue: 'none',
    resize: 'none',
    diskHasGrown: false,
    modify: 'none',
    snapshot: 'none',
    snapshotDeleting: false,
    snapshotError: null,
    loop: 'none',
    pods: [{ ...NEW_POD }, { ...NEW_POD }],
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

/** Any scheduled pod keeps a claim from going, even a Completed one. */
export const claimHolders = ({ pods }: Cluster): Pod[] =>
  pods.filter((pod) => podExists(pod) && pod.node !== null);

export const snapshotExists = ({ snapshot }: Cluster): boolean =>
  snapshot !== 'none' && snapshot !== 'gone';

/** A snapshot keeps its source from going until it is ready. */
export const isSnapshotSource = ({ snapshot }: Cluster): boolean =>
  snapshot === 'bound' || snapshot === 'cut';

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
