// The control plane and the storage system, as Kubernetes' source and the recordings show them.
import {
  BOTH,
  type Cluster,
  claimHolders,
  type Index,
  isActive,
  isNeededOn,
  isRecordedOn,
  isSingleNode,
  isSnapshotSource,
  needsVolume,
  other,
  podExists,
} from './cluster.js';
import { FAULTS } from './faults.js';
import {
  type Actor,
  deletePod,
  fails,
  HANGS,
  type Message,
  nodeName,
  type Operation,
  podName,
  type Situation,
  type Step,
  set,
  waits,
} from './step.js';

/** The PV controller, the protection controllers, the provisioner and the resizer. */
export const volumeControllers: Actor = function* ({ cluster, profile, fault }) {
  const { claim, persistentVolume, resize, nodes } = cluster;
  const isWanted = !profile.waitsForConsumer || cluster.nodeSelected;
  if (claim === 'pending' && persistentVolume === 'none' && isWanted) {
    yield {
      key: 'provision',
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
  if (persistentVolume === 'released' && cluster.rescue === 'none') {
    const isAttached = nodes.some((node) => node.attachment !== 'none');
    const failure =
      fault === 'delete-fails'
        ? fails('deleting the disk fails', { name: 'deleteFailed' })
        : undefined;
    yield {
      key: isAttached ? 'delete-attached' : 'delete',
      story: 'the provisioner deletes the PV',
      apply: set({ persistentVolume: 'gone' }),
      blocked: isAttached
        ? waits('the provisioner finds it still attached', { name: 'stillAttached' })
        : failure,
    };
  }
  if (resize === 'controller' && claim === 'bound') {
    yield {
      key: 'resize',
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
  const { generation = 0 } = pods[pod];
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
        apply: (next) => void Object.assign(next.pods[pod], { phase: 'scheduled', node }),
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
      apply: ({ nodes }) => void Object.assign(nodes[0], { ready: alive }),
    };
  }
  if (removed && podExists(cluster.pods[0])) {
    for (const phase of cluster.claimDeleting ? ['none' as const] : (['none', 'pending'] as const))
      yield {
        choice: 'orphan',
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
        apply: ({ pods }) => void Object.assign(pods[pod], { phase: 'gone' }),
      };
  }
};

const toWaitingPods = (cluster: Cluster, node: Index, name: Message['name']): Message[] =>
  BOTH.filter((pod) => cluster.pods[pod].node === node && needsVolume(cluster.pods[pod])).map(
    (pod) => ({ name, pod, node }),
  );

const change =
  (node: Index, fields: Partial<Cluster['nodes'][0]>): Step['apply'] =>
  ({ nodes }) =>
    void Object.assign(nodes[node], fields);

function requestAttach({ cluster, profile }: Situation, node: Index): Operation {
  const elsewhere = other(node);
  const { attachment } = cluster.nodes[elsewhere];
  // After a failed attach or detach the other attachment is uncertain, and does not block.
  const isUncertain = cluster.failing.some(
    (key) => key === `attach:${elsewhere}` || key === `detach:${elsewhere}`,
  );
  const isBlocked = isSingleNode(profile) && attachment !== 'none' && !isUncertain;
  const wording = isNeededOn(cluster, elsewhere) ? 'usedByPod' : 'exclusivelyAttached';
  const multiAttach = waits(
    `Multi-Attach on ${nodeName(node)}`,
    ...toWaitingPods(cluster, node, wording),
  );
  return {
    key: `request:${node}`,
    story: `the controller requests an attach to ${nodeName(node)}`,
    apply: change(node, { attachment: 'requested' }),
    blocked: isBlocked ? (attachment === 'requested' ? HANGS : multiAttach) : undefined,
  };
}

export const attachDetachController: Actor = function* (situation) {
  const { cluster, profile, fault } = situation;
  if (profile.attach === 'none') return;
  for (const node of BOTH) {
    const { attachment, listed, leaving, inUse, ready, outOfService, unmountOverdue } =
      cluster.nodes[node];
    const [isNeeded, name] = [isNeededOn(cluster, node), nodeName(node)];
    if (attachment === 'none' && listed) {
      yield {
        story: `the controller finds no attachment on ${name}`,
        apply: change(node, { listed: false }),
      };
    } else if (attachment === 'none' && isNeeded) yield requestAttach(situation, node);
    else if (leaving) {
      yield {
        story: `the controller starts to detach from ${name}`,
        apply: change(node, { attachment: 'deleting', leaving: false }),
      };
    } else if (attachment === 'attached' && !listed) {
      const says = toWaitingPods(cluster, node, 'attached');
      yield {
        story: `${name} lists the volume as attached`,
        says,
        apply: change(node, { listed: true }),
      };
    } else if (isNeeded || fault === 'never-detaches') continue;
    else if (
      attachment === 'requested' &&
      !inUse &&
      (fault === 'attach-hangs' ||
        fault === 'held-outside' ||
        cluster.failing.includes(`attach:${node}`))
    ) {
      yield {
        story: `the controller gives up the attach to ${name}`,
        apply: change(node, { attachment: 'cancelling' }),
      };
    } else if (attachment === 'attached') {
      // Up to 1.24 the six minutes were enough, whatever the node's health.
      const forces =
        outOfService || (unmountOverdue && (!ready || fault === 'held-after-early-delete'));
      if (inUse && !forces) continue;
      yield {
        story: `the controller ${inUse ? 'forces' : 'decides on'} a detach from ${name}`,
        apply: (next) => {
          change(node, { listed: false, leaving: true })(next);
          next.detachedUnderMount ||= inUse;
        },
      };
    }
  }
};

function attachTrouble({ cluster, profile, fault }: Situation, node: Index): Operation['blocked'] {
  const refuses =
    isSingleNode(profile) &&
    cluster.nodes[other(node)].hasDisk &&
    fault !== 'second-attach-allowed';
  const error = refuses
    ? 'attachRefused'
    : fault === 'attach-fails' || fault === 'attach-fails-across-pods'
      ? 'attachFailed'
      : fault === 'disk-deleted'
        ? 'diskNotFound'
        : undefined;
  if (error)
    return fails(`the attach to ${nodeName(node)} fails`, ...toWaitingPods(cluster, node, error));
  if (fault === 'held-outside' && cluster.attachHasHung) {
    return fails(
      `the attach to ${nodeName(node)} is refused`,
      ...toWaitingPods(cluster, node, 'heldOutside'),
    );
  }
  return fault === 'attach-hangs' || fault === 'held-outside' ? HANGS : undefined;
}

/** The external attacher and the storage system behind it. */
export const storageSystem: Actor = function* (situation) {
  const { cluster, fault } = situation;
  for (const node of BOTH) {
    const { attachment, hasDisk } = cluster.nodes[node];
    if (attachment === 'attached' && !hasDisk) {
      yield {
        key: `reattach:${node}`,
        story: `the attacher attaches the disk to ${nodeName(node)} again`,
        apply: change(node, { hasDisk: true }),
        blocked:
          fault && fails(`the attacher misses the disk on ${nodeName(node)}, and cannot attach it`),
      };
    } else if (attachment === 'requested') {
      yield {
        key: `attach:${node}`,
        story: `the disk is attached to ${nodeName(node)}`,
        apply: change(node, { attachment: 'attached', hasDisk: true }),
        blocked: attachTrouble(situation, node),
      };
    } else if (attachment === 'deleting' || attachment === 'cancelling') {
      const isStuck =
        isRecordedOn(cluster.nodes[node]) &&
        (fault === 'detach-fails' || fault === 'second-attach-allowed');
      yield {
        key: `detach:${node}`,
        story: `the disk is detached from ${nodeName(node)}`,
        apply: change(node, { attachment: 'none', hasDisk: false }),
        blocked: isStuck ? fails(`the detach from ${nodeName(node)} fails`) : undefined,
      };
    }
  }
};
