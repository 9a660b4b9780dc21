// What the cluster is really waiting for, or has really done wrong. If it lasts, it is a finding.
import type { Severity } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import {
  BOTH,
  type Cluster,
  claimHolders,
  type Index,
  isActive,
  isNeededOn,
  isRetained,
  isSingleNode,
  isSnapshotSource,
  type Node,
  needsVolume,
  other,
  type Pod,
  type PodStatus,
  type Profile,
  podExists,
  podsOn,
  snapshotExists,
} from './cluster.js';
import { UPLOAD_MS } from './faults.js';
import { apiNameOf, nodeName } from './step.js';

/**
 * All that the truth may read: what users have asked for, the physical state, and which calls keep
 * failing. It has no fault's name, no VolumeAttachment, neither of a node's lists, and no cache.
 */
interface Reality {
  profile: Profile;
  cluster: Omit<Cluster, 'pods' | 'nodes'> & {
    pods: Pair<PodStatus & Pick<Pod, 'published' | 'generation'>>;
    nodes: Pair<
      Pick<
        Node,
        | 'alive'
        | 'removed'
        | 'hasDisk'
        | 'isDetaching'
        | 'staged'
        | 'detachedWhileStaged'
        | 'nodeCall'
      >
    >;
  };
}
type Pair<Each> = readonly [Each, Each];

export interface Due {
  rule: VolumeRule;
  /** The node or pod; empty for the volume as a whole. */
  subject: string;
  /** The node to blame, where one is. */
  culprit?: string;
  /** The node that has the volume which the subject waits for. */
  holder?: string;
  /** Where the damage decides it. */
  severity?: Severity;
  /** A pod's grace period has to run out first. */
  afterGrace?: boolean;
  /** It may take this long, if the rule's timeout is shorter. */
  allowedMs?: number;
  /** A finding would be right, and none is owed. */
  isOptional?: boolean;
}

function* dueOfVolume({ cluster, profile }: Reality): Iterable<VolumeRule> {
  const { claim, persistentVolume, resize, pods, nodes, claimDeleting } = cluster;
  const isWanted = !profile.waitsForConsumer || cluster.nodeSelected;
  if (claim === 'pending' && isWanted && !claimDeleting) yield 'provision-stalled';
  const isMounted = pods.some(({ phase }) => phase === 'running');
  if (
    claim === 'bound' &&
    !claimDeleting &&
    (resize === 'controller' ||
      (resize === 'node' && isMounted) ||
      (resize === 'done' && !cluster.diskHasGrown))
  ) {
    yield 'resize-stalled';
  }
  const isModifying = cluster.modify === 'requested' || cluster.modify === 'inProgress';
  if (claim === 'bound' && !claimDeleting && isModifying) yield 'modify-stalled';
  const isDetached = !nodes.some(({ hasDisk }) => hasDisk);
  if (persistentVolume === 'released' && !isRetained(cluster, profile) && isDetached)
    yield 'delete-stalled';
  if (isSingleNode(profile) && nodes.every(({ hasDisk }) => hasDisk)) yield 'double-attach';
  if ((claim === 'bound' || claim === 'lost') && persistentVolume === 'gone') yield 'volume-lost';
  const isAwaited = pods.some(({ phase }) => phase === 'pending');
  if (claim === 'gone' && persistentVolume === 'gone' && isAwaited) yield 'volume-lost';
}

function* dueOfDeletedClaim({ cluster, profile }: Reality): Iterable<Due> {
  if (cluster.claim === 'gone' || !cluster.claimDeleting) return;
  const holders = claimHolders(cluster);
  if (holders.some((pod) => isActive(pod) && !pod.deleting))
    yield {
      rule: 'claim-deleted-in-use',
      subject: '',
      severity: isRetained(cluster, profile) ? 'warning' : 'critical',
    };
  else if (!isSnapshotSource(cluster)) {
    const afterGrace = holders.some(({ phase }) => phase === 'running');
    yield { rule: 'delete-stalled', subject: '', afterGrace };
  }
}

function* dueOfSnapshot({ cluster }: Reality): Iterable<Due> {
  const { snapshot, snapshotDeleting, failing } = cluster;
  if (!snapshotExists(cluster) || (snapshot === 'ready' && !snapshotDeleting)) return;
  const isUploading =
    snapshot === 'cut' && !snapshotDeleting && !failing.includes('snapshot-upload');
  yield { rule: 'snapshot-stalled', subject: '', allowedMs: isUploading ? UPLOAD_MS : undefined };
}

/** Kubelet has tried to stage the volume there, and found no device. */
const findsNoDevice = ({ cluster }: Reality, node: Index): boolean =>
  cluster.failing.some(
    (key) => key.startsWith(`NodeStage:${node}:`) && key.endsWith(':deviceMissing'),
  );

/** A pod on the node needs the disk, and the node does not have it. */
function dueOfAttach({ cluster, profile }: Reality, index: Index): Due {
  const subject = nodeName(index);
  const holder = other(index);
  if (isSingleNode(profile) && cluster.nodes[holder].hasDisk) {
    const afterGrace = podsOn(cluster, holder).some(
      (pod) => pod.deleting && pod.phase === 'running',
    );
    const culprit = nodeName(holder);
    return { rule: 'attached-elsewhere', subject, culprit, holder: culprit, afterGrace };
  }
  if (cluster.diskFlaw === 'heldOutside') return { rule: 'attached-elsewhere', subject };
  if (cluster.diskFlaw === 'notFound') return { rule: 'volume-lost', subject };
  return { rule: 'attach-stalled', subject, culprit: subject };
}

function* dueOfNode(reality: Reality, index: Index): Iterable<Due> {
  const { cluster, profile } = reality;
  if (profile.attach === 'none') return;
  const { alive, removed, hasDisk, isDetaching, staged, detachedWhileStaged, nodeCall } =
    cluster.nodes[index];
  const here = { subject: nodeName(index), culprit: nodeName(index) };
  const pods = podsOn(cluster, index);
  if (detachedWhileStaged !== 'never')
    yield { rule: 'detach-while-in-use', ...here, isOptional: detachedWhileStaged === 'earlier' };
  if (isNeededOn(cluster, index) && !hasDisk && !(staged && pods.some(({ hasRun }) => hasRun)))
    yield { ...dueOfAttach(reality, index), isOptional: findsNoDevice(reality, index) };
  const isEmpty = !pods.some((pod) => needsVolume(pod) || (podExists(pod) && pod.deleting));
  // A node that is deleted has no kubelet to wait for.
  const isInUse = (staged || nodeCall !== null) && !removed;
  if (isEmpty && isInUse && (alive || hasDisk)) yield { rule: 'unmount-stalled', ...here };
  if (isDetaching || (isEmpty && !isInUse && hasDisk)) yield { rule: 'detach-stalled', ...here };
}

function* dueOfPod(reality: Reality, index: Index): Iterable<Due> {
  const { cluster, profile } = reality;
  const [pod, rival] = [cluster.pods[index], cluster.pods[other(index)]];
  const subject = apiNameOf(profile, index);
  if (pod.phase === 'pending' && (cluster.claim === 'bound' || cluster.claim === 'gone')) {
    const afterGrace =
      profile.access === 'ReadWriteOncePod' && rival.deleting && rival.phase === 'running';
    yield { rule: 'schedule-blocked', subject, afterGrace, isOptional: cluster.claim === 'gone' };
  }
  if (pod.node === null) return;
  const node = cluster.nodes[pod.node];
  const culprit = nodeName(pod.node);
  if (pod.published && !isActive(pod) && node.alive)
    yield {
      rule: 'unmount-stalled',
      subject: profile.attach === 'none' ? subject : culprit,
      culprit,
    };
  if (podExists(pod) && pod.deleting) {
    const isStranded = !node.alive && pod.phase === 'running';
    if (isStranded || (node.alive && pod.phase !== 'running'))
      yield { rule: 'teardown-stalled', subject, culprit, afterGrace: isStranded };
    return;
  }
  const hasVolume = profile.attach === 'none' || (node.hasDisk && !node.isDetaching);
  if ((pod.phase === 'scheduled' || pod.phase === 'restarting') && node.alive) {
    if (findsNoDevice(reality, pod.node)) yield { rule: 'mount-without-attach', subject, culprit };
    else if (hasVolume) yield { rule: 'mount-stalled', subject, culprit };
  }
  if (pod.phase === 'running' && cluster.diskFlaw === 'abnormal')
    yield { rule: 'volume-unhealthy', subject, culprit };
  if (pod.published && cluster.failing.includes(`phantom:${index}`))
    yield { rule: 'phantom-mount-failure', subject, culprit };
}

/** The fourth attach in a row that is of no use makes a volume flap. */
const FLAPPING_GENERATION = 3;

export function due(reality: Reality): Due[] {
  const { pods, loop } = reality.cluster;
  const all: Due[] = [
    ...dueOfDeletedClaim(reality),
    ...dueOfSnapshot(reality),
    ...[...dueOfVolume(reality)].map((rule) => ({ rule, subject: '' })),
    ...BOTH.flatMap((index) => [...dueOfNode(reality, index), ...dueOfPod(reality, index)]),
  ];
  if (loop === 'none') return all;
  if (pods.some(({ generation }) => generation >= FLAPPING_GENERATION))
    all.push({ rule: 'attach-flapping', subject: '', isOptional: true });
  // What pod after pod runs into is the volume's trouble, not the newest pod's or its node's.
  return all.map((each) => ({
    ...each,
    subject: '',
    culprit: each.holder,
  }));
}
