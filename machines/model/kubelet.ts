// Kubelet's pod workers, after pkg/kubelet/kubelet.go in Kubernetes.
import { BOTH, type Index, isActive } from './cluster.js';
import type { FaultName } from './faults.js';
import { KUBELET_RESYNC_MS, POD_SYNC_MS } from './periods.js';
import {
  type Actor,
  all,
  fails,
  HANGS,
  type Message,
  type Operation,
  podName,
  type Situation,
  type Step,
  type Steps,
  set,
  setPod,
} from './step.js';

/** These are set up whether or not the claim's volume is attached. */
const SECRET_ERRORS: Partial<Record<FaultName, Message['name']>> = {
  'secret-blocks-teardown': 'secretMissing',
  'secret-missing': 'secretMissing',
  'secret-never-syncs': 'cacheNotSynced',
};

/** What follows WaitForAttachAndMount. */
export const startContainers = (pod: Index, node: Index, phase: 'running' | 'pulling'): Step => ({
  story: `${podName(pod)} ${phase === 'running' ? 'starts' : 'fails to pull its image'}`,
  says: [{ name: phase === 'running' ? 'started' : 'pulling', pod, node }],
  withinMs: POD_SYNC_MS,
  apply: setPod(pod, { phase, hasRun: phase === 'running' }),
});

/** SyncPod, for a pod that has yet to start. */
function* syncPod({ cluster, fault }: Situation, pod: Index, node: Index): Iterable<Operation> {
  const secretError = fault && SECRET_ERRORS[fault];
  const start = { ...startContainers(pod, node, 'running'), key: `start:${pod}` };
  if (secretError) {
    const says: Message = { name: secretError, pod, node };
    const failure = fails(`${podName(pod)} cannot set up its Secret`, says);
    const leaves = setPod(pod, { hasSecretDirectory: true });
    yield { ...start, blocked: failure && { ...failure, leaves } };
  } else if (cluster.pods[pod].mountState === 'mounted') yield start;
}

const keepsSaying = (key: string, story: string, message: Message): Operation => ({
  key,
  story: '',
  apply: all(),
  blocked: fails(story, message),
});

function* runPod(situation: Situation, pod: Index, node: Index): Steps {
  const { cluster, fault } = situation;
  const { phase, deleting, hasDirectory, hasSecretDirectory, mountState } = cluster.pods[pod];
  const name = podName(pod);
  if (deleting && isActive(cluster.pods[pod])) {
    // SyncTerminatingPod.
    yield {
      story: phase === 'running' ? `${name} stops` : `gives up starting ${name}`,
      withinMs: POD_SYNC_MS,
      stopsContainers: phase === 'running' || undefined,
      apply: setPod(pod, { phase: 'stopped' }),
    };
  } else if (phase === 'scheduled' || phase === 'restarting') yield* syncPod(situation, pod, node);
  else if (phase === 'running' && fault === 'phantom-failures' && pod === 0) {
    const story = `reports a mount timeout for ${name}`;
    yield keepsSaying(`phantom:${pod}`, story, { name: 'mountTimeout', pod, node });
  } else if (phase === 'running' && cluster.diskFlaw === 'abnormal') {
    const story = `finds the volume of ${name} abnormal`;
    yield keepsSaying(`health:${pod}`, story, { name: 'abnormal', pod, node });
  } else if (phase === 'stopped' && deleting && !hasDirectory && mountState === 'notMounted') {
    // SyncTerminatedPod waits for the pod's own mounts, and not for the unstage.
    yield {
      key: `remove:${pod}`,
      story: `${name} is removed`,
      withinMs: POD_SYNC_MS,
      apply: setPod(pod, { phase: 'gone' }),
      blocked: fault === 'secret-blocks-teardown' && hasSecretDirectory ? HANGS : undefined,
    };
  }
}

export const podWorkersOf = (node: Index): Actor =>
  function* (situation) {
    const { nodes, pods, resize } = situation.cluster;
    if (!nodes[node].alive) return;
    const own = BOTH.filter((pod) => pods[pod].node === node);
    const running = own.find((pod) => pods[pod].phase === 'running');
    if (resize === 'node' && running !== undefined) {
      const says: Message = { name: 'nodeExpandFailed', pod: running, node };
      const failure = fails('fails to grow the file system', says);
      yield {
        key: `expand:${running}`,
        story: 'grows the file system',
        says: [{ name: 'fileSystemResized' }],
        withinMs: KUBELET_RESYNC_MS,
        apply: set({ resize: 'done' }),
        blocked:
          situation.fault === 'resize-fails-on-node'
            ? failure && { ...failure, withinMs: KUBELET_RESYNC_MS }
            : undefined,
      };
    }
    for (const pod of own) yield* runPod(situation, pod, node);
  };
