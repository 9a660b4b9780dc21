// Troubles that pass by themselves, or are not the volume's.
import { restartController } from './attach-detach.js';
import { BOTH, NEW_KUBELET, podsOn } from './cluster.js';
import { startContainers } from './kubelet.js';
import { snapshotMishaps } from './snapshots.js';
import {
  type Action,
  all,
  type Change,
  markFailing,
  nodeName,
  podName,
  type Situation,
  setNode,
} from './step.js';
import { restartKubelet } from './volume-manager.js';

/** What can happen to the components of the protocol. */
export function* crashes(situation: Situation): Iterable<Action> {
  const { cluster, profile } = situation;
  if (profile.attach !== 'none' && cluster.nodes.some(({ attachment }) => attachment)) {
    const component = 'attach/detach controller';
    const apply = restartController(situation);
    yield { component, story: 'restarts', mishap: 'controller-restart', apply };
  }
  for (const node of BOTH) {
    if (!cluster.nodes[node].alive || podsOn(cluster, node).length === 0) continue;
    const component = `kubelet ${nodeName(node)}`;
    yield { component, story: 'restarts', mishap: 'kubelet-restart', apply: restartKubelet(node) };
  }
}

/** Nothing is mounted on a machine that is off, and it stays off. */
const powerOff: Change = (next) => {
  const off = { alive: false, staged: false, nodeCall: null, kubelet: NEW_KUBELET };
  setNode(0, off)(next);
  const unmounted = {
    published: false,
    hasDirectory: false,
    desired: false,
    mountState: 'notMounted',
  };
  for (const pod of podsOn(next, 0)) Object.assign(pod, unmounted);
};

export function* nodeFailures({ cluster }: Situation): Iterable<Action> {
  const { alive, outOfService } = cluster.nodes[0];
  const component = `kubelet ${nodeName(0)}`;
  if (alive) yield { component, story: 'loses power', mishap: 'node-failure', apply: powerOff };
  // The taint is an operator's word that the machine is off.
  if (outOfService) return;
  const story = alive ? 'is cut off' : 'is back in touch';
  yield { component, story, mishap: 'partition', apply: setNode(0, { alive: !alive }) };
}

/** What looks like trouble with the volume, and must raise nothing. */
export function* lookAlikes({ cluster }: Situation): Iterable<Action> {
  for (const step of snapshotMishaps(cluster)) yield { ...step, component: 'snapshotter' };
  for (const pod of BOTH) {
    const { phase, node, deleting, desired, mountState } = cluster.pods[pod];
    if (phase !== 'scheduled' || node === null || deleting || !cluster.nodes[node].alive) continue;
    const component = `kubelet ${nodeName(node)}`;
    if (mountState === 'mounted') yield { ...startContainers(pod, node, 'pulling'), component };
    if (!desired) {
      yield {
        component,
        story: `the node authorizer is late for ${podName(pod)}`,
        says: [{ name: 'claimForbidden', pod, node }],
        apply: markFailing(`populate:${pod}`),
      };
    }
    yield {
      component,
      story: `the Secret cache is late for ${podName(pod)}`,
      says: [{ name: 'cacheNotSynced', pod, node }],
      apply: all(),
    };
  }
}
