// What people and their workloads may do. Each pod and the claim are made once.
import { BOTH, type Index, podExists } from './cluster.js';
import { deletePod } from './controllers.js';
import { canMount, mount } from './kubelet.js';
import { nodeName, podName, type Situation, type Step, set } from './step.js';

const FORCE_MATTERS: Situation['fault'][] = ['unstage-fails', 'unpublish-fails', 'node-dies'];

function createPod(pod: Index): Step {
  return {
    story: `${podName(pod)} is created`,
    isSetUp: pod === 0,
    apply: ({ pods }) => void Object.assign(pods[pod], { phase: 'pending' }),
  };
}

function* claimSteps({ cluster, profile, fault }: Situation): Iterable<Step> {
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
  if (claim === 'none' || claimDeleting) return;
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
      isRare: fault !== 'resize-fails',
      says: [{ name: 'expanding' }],
      apply: set({ resize: 'controller' }),
    };
  }
}

export function* userSteps(situation: Situation): Iterable<Step> {
  const { cluster, fault } = situation;
  const { pods, nodes } = cluster;
  yield* claimSteps(situation);
  const mayCreate =
    cluster.claim !== 'none' &&
    !cluster.claimDeleting &&
    fault !== 'pv-removed' &&
    cluster.claim !== 'lost';
  const unborn = mayCreate ? BOTH.find((pod) => pods[pod].phase === 'none') : undefined;
  if (unborn !== undefined) yield createPod(unborn);
  for (const pod of BOTH) {
    const { phase, deleting, node } = pods[pod];
    if (!podExists(pods[pod])) continue;
    const deletion = deletePod(cluster, pod);
    if (!deleting) yield deletion;
    if (!deleting && pod === 0 && unborn === 1) {
      const creation = createPod(1);
      yield {
        ...deletion,
        story: `${podName(0)} is replaced by ${podName(1)}`,
        apply: (next) => [deletion, creation].forEach((step) => void step.apply(next)),
      };
    }
    if (pod === 0 && phase === 'running') {
      const apply: Step['apply'] = (next) =>
        void Object.assign(next.pods[0], { deleting: true, phase: 'gone' });
      yield {
        story: `${podName(0)} is force-deleted`,
        isRare: !FORCE_MATTERS.includes(fault),
        says: deleting ? [] : deletion.says,
        apply,
      };
    }
    if (pod === 0 && phase === 'running' && !deleting && node !== null && nodes[node].alive) {
      yield {
        story: `${podName(0)} completes`,
        isRare: true,
        apply: (next) => void Object.assign(next.pods[0], { phase: 'stopped' }),
      };
    }
  }
  if (!nodes[0].alive && !nodes[0].ready && !nodes[0].outOfService) {
    yield {
      story: `${nodeName(0)} is tainted out-of-service`,
      apply: (next) => void Object.assign(next.nodes[0], { outOfService: true }),
    };
  }
}

/** Troubles that are not the volume's, or that pass by themselves. They must raise nothing. */
export function* mishaps(situation: Situation): Iterable<Step> {
  const { cluster, fault } = situation;
  if (fault !== undefined) return;
  for (const pod of BOTH) {
    const { phase, node, deleting } = cluster.pods[pod];
    if (phase !== 'scheduled' || node === null || deleting || !cluster.nodes[node].alive) continue;
    if (canMount(situation, node)) yield mount(situation, pod, node, 'pulling');
    yield {
      story: `the Secret cache is late for ${podName(pod)}`,
      says: [{ name: 'cacheNotSynced', pod, node }],
      apply: () => {},
    };
  }
}
