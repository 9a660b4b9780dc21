// The control plane around the protocol. These controllers read the API as it is, with no cache.
import {
  BOTH,
  claimHolders,
  type Index,
  isActive,
  isRetained,
  isSingleNode,
  isSnapshotSource,
  needsVolume,
  other,
  podExists,
} from './cluster.js';
import { FAULTS } from './faults.js';
import {
  NODE_MONITOR_GRACE_MS,
  NODE_STATUS_MS,
  POD_GC_MS,
  POD_GC_QUARANTINE_MS,
  SCHEDULER_BACK_OFF_MS,
  SIDECAR_TIMEOUT_MS,
} from './periods.js';
import {
  type Actor,
  deletePod,
  fails,
  has,
  type Message,
  nodeName,
  podName,
  type Situation,
  set,
  setNode,
  setPod,
  waits,
} from './step.js';

/** The PV controller, the protection controllers, the provisioner and the resizer. */
export const volumeControllers: Actor = function* (situation) {
  const { cluster, profile, fault } = situation;
  const { claim, persistentVolume, resize, nodes } = cluster;
  const isWanted = !profile.waitsForConsumer || cluster.nodeSelected;
  if (claim === 'pending' && persistentVolume === 'none' && isWanted) {
    yield {
      key: 'provision',
      withinMs: SIDECAR_TIMEOUT_MS,
      story: 'the provisioner creates the PV',
      says: [{ name: 'provisioned' }],
      apply: set({ persistentVolume: 'bound' }),
      blocked:
        fault === 'provision-fails'
          ? fails('provisioning fails', { name: 'provisionFailed' })
          : undefined,
    };
  }
  if ((claim === 'pending' || claim === 'lost') && persistentVolume === 'bound') {
    yield { story: 'the claim is bound', apply: set({ claim: 'bound' }) };
  }
  if (claim === 'bound' && persistentVolume === 'gone') {
    yield {
      story: 'the claim is marked Lost',
      says: [{ name: 'claimLost' }],
      apply: set({ claim: 'lost' }),
    };
  }
  if (
    claim !== 'gone' &&
    cluster.claimDeleting &&
    claimHolders(cluster).length === 0 &&
    !isSnapshotSource(cluster)
  ) {
    yield { story: 'the claim is removed', apply: set({ claim: 'gone' }) };
  }
  if (claim === 'gone' && persistentVolume === 'bound') {
    yield { story: 'the PV is Released', apply: set({ persistentVolume: 'released' }) };
  }
  if (persistentVolume === 'released' && !isRetained(cluster, profile)) {
    const isAttached =
      has(situation, 'delete-after-detach') && nodes.some((node) => node.attachment);
    const failure =
      fault === 'delete-fails'
        ? fails('deleting the disk fails', { name: 'deleteFailed' })
        : undefined;
    yield {
      key: isAttached ? 'delete-attached' : 'delete',
      story: 'the provisioner deletes the PV',
      withinMs: SIDECAR_TIMEOUT_MS,
      apply: set({ persistentVolume: 'gone', diskIsDeleted: true }),
      blocked: isAttached
        ? waits('the provisioner finds it still attached', { name: 'stillAttached' })
        : failure,
    };
  }
  if (resize === 'controller' && claim === 'bound' && fault !== 'resize-stops-short') {
    yield {
      key: 'resize',
      withinMs: SIDECAR_TIMEOUT_MS,
      story: 'the resizer grows the disk',
      says: [{ name: 'fileSystemResizeRequired' }],
      apply: set({ resize: 'node', diskHasGrown: fault !== 'resize-falls-short' }),
      blocked:
        fault === 'resize-fails'
          ? fails('growing the disk fails', { name: 'resizeFailed' })
          : undefined,
    };
  }
};

/** The resizer also changes a volume's attributes. */
export const modifier: Actor = function* ({ cluster: { claim, modify }, fault }) {
  if (claim !== 'bound') return;
  if (modify === 'requested') {
    yield {
      key: 'find-class',
      story: 'the resizer starts to modify the disk',
      says: [{ name: 'modifying' }],
      apply: set({ modify: 'inProgress' }),
      blocked:
        fault === 'modify-class-missing'
          ? waits('the resizer finds no such class', { name: 'classMissing' })
          : undefined,
    };
  } else if (modify === 'inProgress') {
    yield {
      key: 'modify',
      withinMs: SIDECAR_TIMEOUT_MS,
      story: 'the disk is modified',
      says: [{ name: 'modified' }],
      apply: set({ modify: 'done' }),
      blocked:
        fault === 'modify-fails'
          ? fails('modifying the disk fails', { name: 'modifyFailed' })
          : undefined,
    };
  }
};

function whyUnschedulable(
  { cluster, profile, fault }: Situation,
  pod: Index,
): Message['name'] | undefined {
  if (cluster.claimDeleting) return cluster.claim === 'gone' ? 'claimNotFound' : 'claimDeleting';
  if (cluster.claim === 'pending') return 'unboundClaim';
  if (profile.access === 'ReadWriteOncePod' && isActive(cluster.pods[other(pod)]))
    return 'claimInUse';
  return fault === 'zone-conflict' ? 'zoneConflict' : undefined;
}

function nodesFor({ cluster: { pods }, loop }: Situation, pod: Index): Index[] {
  const { generation } = pods[pod];
  if (loop?.rule === 'attached-elsewhere') return [1];
  // One choice gives a loop that stays, and one that moves and comes back.
  if (generation > 0) return generation === 1 ? BOTH : [0];
  // The nodes are alike, so the first pod to be placed goes to the first.
  return pods.some(({ node }) => node !== null) ? BOTH : [0];
}

export const scheduler: Actor = function* (situation) {
  const { cluster, profile } = situation;
  for (const pod of BOTH) {
    if (cluster.pods[pod].phase !== 'pending') continue;
    if (profile.waitsForConsumer && cluster.claim === 'pending') {
      const says: Message[] = [{ name: 'provisioning' }];
      if (!cluster.nodeSelected)
        yield { story: 'the scheduler selects a node', says, apply: set({ nodeSelected: true }) };
      continue;
    }
    const reason = whyUnschedulable(situation, pod);
    for (const node of reason ? [0 as const] : nodesFor(situation, pod)) {
      if (!reason && !cluster.nodes[node].ready) continue;
      yield {
        key: `schedule:${pod}:${reason}`,
        choice: podName(pod),
        story: `${podName(pod)} is scheduled to ${nodeName(node)}`,
        says: [{ name: 'scheduled', pod, node }],
        withinMs: SCHEDULER_BACK_OFF_MS,
        apply: setPod(pod, { phase: 'scheduled', node }),
        blocked: reason && waits(`${podName(pod)} is unschedulable`, { name: reason, pod }),
      };
    }
  }
};

/** A healthy workload controller does not keep two pods that cannot both have the volume. */
export const workloadController: Actor = function* ({ cluster, profile, fault }) {
  const [old, next] = cluster.pods;
  const keeps = fault && FAULTS[fault].keeps;
  // Whoever deletes a claim on purpose deletes its pods too.
  for (const pod of cluster.claimDeleting && keeps !== 'holders' ? BOTH : [])
    if (podExists(cluster.pods[pod]) && !cluster.pods[pod].deleting) yield deletePod(cluster, pod);
  if (old.deleting || next.deleting || cluster.claimDeleting || keeps === 'rival') return;
  const bothWant = [old, next].every((pod) => pod.phase === 'pending' || isActive(pod));
  const areApart = needsVolume(old) && needsVolume(next) && old.node !== next.node;
  const conflict =
    profile.access === 'ReadWriteOncePod' ? bothWant : areApart && isSingleNode(profile);
  if (conflict) yield deletePod(cluster, 0);
};

export const nodeController: Actor = function* ({ cluster }) {
  const { alive, ready, outOfService, removed } = cluster.nodes[0];
  if (alive !== ready) {
    yield {
      story: `${nodeName(0)} turns ${alive ? 'Ready' : 'NotReady'}`,
      isPrompt: true,
      withinMs: alive ? NODE_STATUS_MS : NODE_MONITOR_GRACE_MS,
      apply: setNode(0, { ready: alive }),
    };
  }
  if (removed && podExists(cluster.pods[0])) {
    for (const phase of cluster.claimDeleting ? ['none' as const] : (['none', 'pending'] as const))
      yield {
        choice: 'orphan',
        withinMs: POD_GC_QUARANTINE_MS + 2 * POD_GC_MS,
        story: `${podName(0)} is garbage-collected${phase === 'pending' ? ' and replaced' : ''}`,
        apply: ({ pods }) => {
          Object.assign(pods[0], { deleting: true, phase: 'gone' });
          if (pods[1].phase === 'none') pods[1].phase = phase;
        },
      };
  }
  for (const pod of BOTH) {
    const { node, deleting } = cluster.pods[pod];
    if (!outOfService || node !== 0 || !podExists(cluster.pods[pod])) continue;
    if (!deleting) yield deletePod(cluster, pod);
    else
      yield {
        story: `${podName(pod)} is garbage-collected`,
        withinMs: POD_GC_MS,
        apply: setPod(pod, { phase: 'gone' }),
      };
  }
};
