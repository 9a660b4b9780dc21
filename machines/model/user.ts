// What people and their workloads may do. They make each pod once, and the claim too, but for a rescue.
import { BOTH, type Index, isRetained, NEW_POD, podExists } from './cluster.js';
import { snapshotSteps } from './snapshots.js';
import {
  all,
  deletePod,
  nodeName,
  podName,
  type Situation,
  type Step,
  set,
  setNode,
  setPod,
} from './step.js';

const FORCE_MATTERS: Situation['fault'][] = ['unstage-fails', 'unpublish-fails', 'node-dies'];

function createPod(pod: Index, isSetUp = false): Step {
  return {
    story: `${podName(pod)} is created`,
    isSetUp,
    apply: setPod(pod, { phase: 'pending' }),
  };
}

/** A later pod takes the place of one that kubelet has forgotten. No search offers this, as it has no end. */
export function* laterPodSteps({ cluster }: Situation): Iterable<Step> {
  for (const pod of cluster.claimDeleting ? [] : BOTH) {
    const { phase, desired, mountState, hasDirectory } = cluster.pods[pod];
    if (phase === 'gone' && !desired && mountState === 'notMounted' && !hasDirectory) {
      const apply = setPod(pod, { ...NEW_POD, phase: 'pending' });
      yield { story: `${podName(pod)} is made again`, apply };
    }
  }
}

/** The runbook's way to save the disk of a claim that was deleted in use. */
function* rescueSteps({ cluster, profile }: Situation): Iterable<Step> {
  const { claim, persistentVolume, rescue } = cluster;
  if (!isRetained(cluster, profile) && claim === 'bound')
    yield { story: 'the PV is set to Retain', apply: set({ rescue: 'retained' }) };
  if (rescue !== 'rebound' && isRetained(cluster, profile) && persistentVolume === 'released') {
    yield {
      story: 'the claim is made again for the retained PV',
      apply: set({
        rescue: 'rebound',
        claim: 'bound',
        claimDeleting: false,
        persistentVolume: 'bound',
      }),
    };
  }
}

export function* claimSteps({ cluster, profile, fault }: Situation): Iterable<Step> {
  const { claim, claimDeleting, pods, resize } = cluster;
  if (claim === 'none') {
    const name = profile.waitsForConsumer ? 'waitForConsumer' : 'provisioning';
    yield {
      story: 'the claim is created',
      isSetUp: true,
      says: [{ name }],
      apply: set({ claim: 'pending' }),
    };
  }
  if (claim === 'none' || claimDeleting || cluster.rescue !== 'none') return;
  // A pod that could never be placed is the `zone-conflict` kind of fault.
  if (!pods.some(({ phase }) => phase === 'pending')) {
    yield {
      story: 'the claim is deleted',
      isRare: pods.some(podExists) && fault !== 'pv-removed',
      apply: set({ claimDeleting: true }),
    };
  }
  if (
    profile.grows &&
    claim === 'bound' &&
    resize === 'none' &&
    cluster.persistentVolume === 'bound'
  ) {
    yield {
      story: 'the claim asks for more space',
      isRare: !fault?.startsWith('resize-'),
      says: [{ name: 'expanding' }],
      apply: set({ resize: 'controller' }),
    };
  }
  if (profile.offline && claim === 'bound' && cluster.modify === 'none') {
    yield {
      story: 'the claim asks for another VolumeAttributesClass',
      isRare: !fault?.startsWith('modify-'),
      apply: set({ modify: 'requested' }),
    };
  }
}

export function* userSteps(situation: Situation): Iterable<Step> {
  const { cluster, profile, fault, loop } = situation;
  const { pods } = cluster;
  // All that is left to do to a workload that loops is to scale it down.
  if (cluster.loop !== 'none') {
    if (loop && !pods[loop.pod].deleting) {
      const deletion = deletePod(cluster, loop.pod);
      yield { ...deletion, apply: all(deletion.apply, set({ loop: 'over' })) };
    }
    return;
  }
  yield* claimSteps(situation);
  if (profile.offline) return yield* snapshotSteps(situation);
  if (fault === 'claim-deleted-in-use' || profile.stateful) yield* rescueSteps(situation);
  yield* podSteps(situation);
}

export function* podSteps({ cluster, profile, fault }: Situation): Iterable<Step> {
  const { pods, nodes } = cluster;
  const pins = fault === 'pod-pinned-to-deleted-claim';
  if (pins && pods[0].phase === 'stopped' && !pods[0].deleting && pods[1].phase === 'none') {
    yield {
      story: `${podName(1)} is created with a nodeName`,
      apply: setPod(1, { phase: 'scheduled', node: 0 }),
    };
  }
  const isStillWanted = fault === 'deleted-claim-still-wanted' && cluster.claim !== 'gone';
  const mayCreate =
    cluster.claim !== 'none' &&
    (!cluster.claimDeleting || isStillWanted) &&
    fault !== 'pv-removed' &&
    cluster.claim !== 'lost' &&
    !(profile.stateful && podExists(pods[0]));
  const unborn = mayCreate ? BOTH.find((pod) => pods[pod].phase === 'none') : undefined;
  if (unborn !== undefined) yield createPod(unborn, unborn === 0 || profile.stateful);
  for (const pod of BOTH) {
    const { phase, deleting, node } = pods[pod];
    if (!podExists(pods[pod])) continue;
    const deletion = deletePod(cluster, pod);
    if (!deleting) yield { ...deletion, isSetUp: pod === 0 && profile.stateful };
    if (!deleting && pod === 0 && unborn === 1) {
      yield {
        ...deletion,
        story: `${podName(0)} is replaced by ${podName(1)}`,
        apply: all(deletion.apply, createPod(1).apply),
      };
    }
    if (pod === 0 && phase === 'running') {
      yield {
        story: `${podName(0)} is force-deleted`,
        isRare: !FORCE_MATTERS.includes(fault),
        says: deleting ? [] : deletion.says,
        apply: setPod(0, { deleting: true, phase: 'gone' }),
      };
    }
    if (pod === 0 && phase === 'running' && !deleting && node !== null && nodes[node].alive) {
      yield {
        story: `${podName(0)} completes`,
        isRare: !pins,
        apply: setPod(0, { phase: 'stopped' }),
      };
    }
  }
  if (!nodes[0].alive && !nodes[0].ready && !nodes[0].outOfService && !nodes[0].removed) {
    yield {
      story: `${nodeName(0)} is tainted out-of-service`,
      apply: setNode(0, { outOfService: true }),
    };
  }
}
