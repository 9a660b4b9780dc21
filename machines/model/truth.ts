// What the cluster is really waiting for, or has really done wrong. If it lasts, it is a finding.
import type { VolumeRule } from '../../schemas/rules.js';
import {
  BOTH,
  claimHolders,
  type Index,
  isActive,
  isNeededOn,
  isRecordedOn,
  isSingleNode,
  isSnapshotSource,
  type Node,
  needsVolume,
  other,
  type Profile,
  podExists,
  podsOn,
  snapshotExists,
} from './cluster.js';
import { UPLOAD_MS } from './faults.js';
import { nodeName, podName, type Situation } from './step.js';

export interface Due {
  rule: VolumeRule;
  /** The node or pod; empty for the volume as a whole. */
  subject: string;
  /** A pod's grace period has to run out first. */
  afterGrace?: boolean;
  /** It may take this long, if the rule's timeout is shorter. */
  allowedMs?: number;
}

/** In-tree, attaching the disk and listing it are one operation of the controller. */
const isAttached = ({ attach }: Profile, { attachment, listed }: Node): boolean =>
  attachment === 'attached' && (attach !== 'inTree' || listed);

function* dueOfVolume({ cluster, profile, fault }: Situation): Iterable<VolumeRule> {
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
  if (cluster.failing.some((key) => key.startsWith('health:'))) yield 'volume-unhealthy';
  const isDetached = nodes.every(({ attachment }) => attachment === 'none');
  if (persistentVolume === 'released' && cluster.rescue === 'none' && isDetached)
    yield 'delete-stalled';
  if (isSingleNode(profile) && nodes.every(isRecordedOn)) yield 'double-attach';
  const isDenied =
    fault === 'disk-deleted' &&
    BOTH.some((node) => cluster.failing.includes(`attach:${node}`) && isNeededOn(cluster, node));
  if (isDenied || ((claim === 'bound' || claim === 'lost') && persistentVolume === 'gone'))
    yield 'volume-lost';
  const isAwaited = pods.some(({ phase }) => phase === 'pending');
  if (claim === 'gone' && persistentVolume === 'gone' && isAwaited) yield 'volume-lost';
}

function* dueOfDeletedClaim({ cluster }: Situation): Iterable<Due> {
  if (cluster.claim === 'gone' || !cluster.claimDeleting) return;
  const holders = claimHolders(cluster);
  if (holders.some((pod) => isActive(pod) && !pod.deleting))
    yield { rule: 'claim-deleted-in-use', subject: '' };
  else if (!isSnapshotSource(cluster)) {
    const afterGrace = holders.some(({ phase }) => phase === 'running');
    yield { rule: 'delete-stalled', subject: '', afterGrace };
  }
}

function* dueOfSnapshot({ cluster }: Situation): Iterable<Due> {
  const { snapshot, snapshotDeleting, failing } = cluster;
  if (!snapshotExists(cluster) || (snapshot === 'ready' && !snapshotDeleting)) return;
  const isUploading =
    snapshot === 'cut' && !snapshotDeleting && !failing.includes('snapshot-upload');
  yield { rule: 'snapshot-stalled', subject: '', allowedMs: isUploading ? UPLOAD_MS : undefined };
}

function* dueOfNode({ cluster, profile, fault }: Situation, index: Index): Iterable<Due> {
  if (profile.attach === 'none') return;
  const [node, elsewhere] = [cluster.nodes[index], cluster.nodes[other(index)]];
  const subject = nodeName(index);
  const isNeeded = isNeededOn(cluster, index);
  const isDetaching =
    node.leaving || node.attachment === 'deleting' || node.attachment === 'cancelling';
  if (isNeeded && !isAttached(profile, node) && !isDetaching) {
    const afterGrace = podsOn(cluster, other(index)).some(
      (pod) => pod.deleting && pod.phase === 'running',
    );
    const isRefused = fault === 'held-outside' && cluster.failing.includes(`attach:${index}`);
    if (isRefused || (isSingleNode(profile) && isRecordedOn(elsewhere)))
      yield { rule: 'attached-elsewhere', subject, afterGrace };
    else if (fault !== 'disk-deleted') yield { rule: 'attach-stalled', subject };
  }
  const pods = podsOn(cluster, index);
  const isEmpty = !pods.some((pod) => needsVolume(pod) || (podExists(pod) && pod.deleting));
  if (cluster.failing.includes(`reattach:${index}`) && isNeeded && needsVolume(cluster.pods[0]))
    yield { rule: 'detach-while-in-use', subject };
  // A node that is deleted has no kubelet to wait for.
  const isInUse = node.inUse && !node.removed;
  if (isEmpty && isInUse && (node.alive || isRecordedOn(node)))
    yield { rule: 'unmount-stalled', subject };
  if (isDetaching || (isEmpty && !isInUse && node.attachment === 'attached'))
    yield { rule: 'detach-stalled', subject };
}

function* dueOfPod({ cluster, profile, fault }: Situation, index: Index): Iterable<Due> {
  const [pod, rival] = [cluster.pods[index], cluster.pods[other(index)]];
  const subject = podName(index);
  if (pod.phase === 'pending' && cluster.claim === 'bound') {
    const afterGrace =
      profile.access === 'ReadWriteOncePod' && rival.deleting && rival.phase === 'running';
    yield { rule: 'schedule-blocked', subject, afterGrace };
  }
  if (pod.node === null) return;
  const node = cluster.nodes[pod.node];
  if (cluster.failing.includes(`unpublish:${index}`))
    yield { rule: 'unmount-stalled', subject: nodeName(pod.node) };
  if (podExists(pod) && pod.deleting) {
    const isStranded = !node.alive && pod.phase === 'running';
    if (isStranded || (node.alive && pod.phase !== 'running'))
      yield { rule: 'teardown-stalled', subject, afterGrace: isStranded };
    return;
  }
  const hasVolume = profile.attach === 'none' || (isAttached(profile, node) && !node.leaving);
  if ((pod.phase === 'scheduled' || pod.phase === 'restarting') && node.alive && hasVolume) {
    yield { rule: fault === 'device-missing' ? 'mount-without-attach' : 'mount-stalled', subject };
  }
  if (isActive(pod) && cluster.failing.includes(`phantom:${index}`))
    yield { rule: 'phantom-mount-failure', subject };
}

export function due(situation: Situation): Due[] {
  const all = [
    ...dueOfDeletedClaim(situation),
    ...dueOfSnapshot(situation),
    ...[...dueOfVolume(situation)].map((rule) => ({ rule, subject: '' })),
    ...BOTH.flatMap((index) => [...dueOfNode(situation, index), ...dueOfPod(situation, index)]),
  ];
  // What pod after pod runs into is the volume's trouble, not the newest pod's.
  return situation.cluster.loop === 'none' ? all : all.map((each) => ({ ...each, subject: '' }));
}

/** What is due when a pod of a loop has had its time, though no single wait has lasted. */
export function dueInLoop({ cluster, loop }: Situation): Due[] {
  const isDue = loop && (cluster.pods[loop.pod].generation ?? 0) >= loop.dueAt;
  return isDue ? [{ rule: loop.rule, subject: '' }] : [];
}
