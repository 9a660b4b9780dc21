// What a preflight reads of a cluster, and which of a node's pods a drain stops.
import type { ClusterObjects } from '../../../machines/rules/rule.js';
import type { ClusterAccess } from '../../../schemas/config.js';
import type { ClaimFact, NodeFact, PersistentVolumeFact, PodFact } from '../../../schemas/fact.js';

export type VolumeKey = number | string;

/** A persistent volume that the node has attached, or that one of its pods names. */
export interface NodeVolume {
  /** The same for one disk on every node: the volume's id, or its name if it has no record. */
  key: VolumeKey;
  /** The most familiar first. */
  names: string[];
  /** `namespace/name`, even if the claim itself is not in the input. */
  claimLabel?: string;
  claim?: ClaimFact;
  persistentVolume?: PersistentVolumeFact;
  /** As its objects name it. */
  driver?: string;
  /** The CSI driver that serves it, which for a migrated in-tree volume is another name. */
  csiDriver?: string;
  attachRequired?: boolean;
  /** A generic ephemeral volume, which goes with its pod. */
  isEphemeral: boolean;
  /** Those on the node. */
  pods: PodFact[];
  /** Those on other nodes that keep its claim, if that is Terminating. */
  podsElsewhere: PodFact[];
}

export interface NodeState {
  cluster: string;
  name: string;
  node?: NodeFact;
  pods: PodFact[];
  volumes: NodeVolume[];
  objects: ClusterObjects;
  access?: ClusterAccess;
  /** Where the input has not all pods of the cluster: the namespaces of which it has. */
  listedNamespaces: string[];
  /** The keys of the volumes that take up a node's attach slots for a CSI driver. */
  attachedTo(node: string, csiDriver: string): Set<VolumeKey>;
}

export const hasFinished = ({ phase }: PodFact): boolean =>
  phase === 'Succeeded' || phase === 'Failed';

/** A drain leaves the mirrors of static pods, and a DaemonSet's pods unless they have finished. */
export const staysInDrain = (pod: PodFact): boolean =>
  pod.workload?.startsWith('Node/') ||
  (pod.workload?.startsWith('DaemonSet/') === true && !hasFinished(pod));

/** The pods that will want the volume on another node. One with no controller is taken to be made again. */
export const movingPods = ({ pods }: NodeVolume): PodFact[] =>
  pods.filter((pod) => !staysInDrain(pod) && !hasFinished(pod));

/** Undefined if the input does not say. Every kubelet makes a CSINode, so having none at all says nothing. */
export function hasPlugin(
  { objects }: NodeState,
  node: string,
  driver: string,
): boolean | undefined {
  const drivers = objects.driversOn(node);
  if (drivers) return drivers.includes(driver);
  return objects.showsAll('CSINode') && objects.hasCsiNodes() ? false : undefined;
}
