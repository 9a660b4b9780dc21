// The kubelet of each node that is alive.
import { BOTH, type Index, isActive, type Pod, podsOn } from './cluster.js';
import type { FaultName } from './faults.js';
import {
  type Actor,
  fails,
  HANGS,
  type Message,
  nodeName,
  type Operation,
  podName,
  type Situation,
  type Step,
} from './step.js';

const MOUNT_ERRORS: Partial<Record<FaultName, Message['name']>> = {
  'stage-fails': 'stageFailed',
  'stage-fails-across-pods': 'stageFailed',
  'pod-pinned-to-deleted-claim': 'claimRefused',
  'device-missing': 'deviceMissing',
  'remount-fails': 'driverMissing',
};

/** These are set up whether or not the claim's volume is attached. */
const SECRET_ERRORS: Partial<Record<FaultName, Message['name']>> = {
  'secret-blocks-teardown': 'secretMissing',
  'secret-never-syncs': 'cacheNotSynced',
};

export function canMount({ cluster, profile }: Situation, node: Index): boolean {
  const { inUse, listed, attachment } = cluster.nodes[node];
  return profile.attach === 'none' || (inUse && listed && attachment === 'attached');
}

/** Mounts the volume, and takes the pod on to `phase`. */
export function mount(
  { logs }: Situation,
  pod: Index,
  node: Index,
  phase: 'running' | 'pulling',
): Step {
  const logged: Message[] = logs ? [{ name: 'logSetUp', pod, node }] : [];
  return {
    story: `${podName(pod)} mounts the volume and ${phase === 'running' ? 'starts' : 'fails to pull its image'}`,
    says: [...logged, { name: phase === 'running' ? 'started' : 'pulling', pod, node }],
    apply: ({ pods, nodes }) => {
      Object.assign(pods[pod], { phase, mounted: true, hasRun: phase === 'running' });
      nodes[node].staged = true;
    },
  };
}

function* startPod(situation: Situation, pod: Index, node: Index): Iterable<Operation> {
  const { fault } = situation;
  const secretError = fault && SECRET_ERRORS[fault];
  const start = { ...mount(situation, pod, node, 'running'), key: `mount:${pod}` };
  if (secretError) {
    const failure = fails(`${podName(pod)} cannot set up its Secret`, {
      name: secretError,
      pod,
      node,
    });
    const leaves: Step['apply'] = ({ pods }) =>
      void Object.assign(pods[pod], { hasSecretDirectory: true });
    yield { ...start, blocked: failure && { ...failure, leaves } };
  } else if (canMount(situation, node)) {
    const error =
      fault && (fault !== 'remount-fails' || node === 0) ? MOUNT_ERRORS[fault] : undefined;
    const failure =
      error && fails(`${podName(pod)} cannot mount the volume`, { name: error, pod, node });
    yield { ...start, blocked: fault === 'stage-hangs' ? HANGS : failure };
  }
}

function* runPod(situation: Situation, pod: Index, node: Index): Iterable<Step | Operation> {
  const { cluster, fault, logs } = situation;
  const { phase, deleting, mounted } = cluster.pods[pod];
  const name = podName(pod);
  const become =
    (fields: Partial<Pod>): Step['apply'] =>
    ({ pods }) =>
      void Object.assign(pods[pod], fields);
  if (deleting && isActive(cluster.pods[pod])) {
    const stopsContainers = phase === 'running' || undefined;
    yield { story: `${name} stops`, apply: become({ phase: 'stopped' }), stopsContainers };
  } else if (phase === 'scheduled' || phase === 'restarting') yield* startPod(situation, pod, node);
  else if (phase === 'running' && fault === 'phantom-failures' && pod === 0) {
    const blocked = fails(`kubelet reports a mount timeout for ${name}`, {
      name: 'mountTimeout',
      pod,
      node,
    });
    yield { key: `phantom:${pod}`, story: '', apply: become({}), blocked };
  } else if (phase === 'running' && fault === 'volume-abnormal') {
    const blocked = fails(`kubelet finds the volume of ${name} abnormal`, {
      name: 'abnormal',
      pod,
      node,
    });
    yield { key: `health:${pod}`, story: '', apply: become({}), blocked };
  } else if (mounted && (phase === 'stopped' || phase === 'gone')) {
    const failure = fails(`${name} cannot unmount`, { name: 'logTearDownFailed', pod, node });
    yield {
      key: `unpublish:${pod}`,
      isUnseen: !logs,
      story: `${name} unmounts the volume`,
      says: logs ? [{ name: 'logTearDown', pod, node }] : [],
      apply: become({ mounted: false }),
      blocked: fault === 'unpublish-fails' ? failure : undefined,
    };
  } else if (phase === 'stopped' && deleting) {
    const isHeld = fault === 'secret-blocks-teardown' && cluster.pods[pod].hasSecretDirectory;
    yield {
      key: `remove:${pod}`,
      story: `${name} is removed`,
      apply: become({ phase: 'gone' }),
      blocked: isHeld ? HANGS : undefined,
    };
  }
}

function* runNode({ cluster, profile, fault }: Situation, node: Index): Iterable<Step | Operation> {
  const { staged, inUse } = cluster.nodes[node];
  const pods = podsOn(cluster, node);
  const isWanted = pods.some((pod) => isActive(pod) || pod.mounted);
  if (staged && !isWanted) {
    yield {
      key: `unstage:${node}`,
      isUnseen: true,
      story: `${nodeName(node)} unstages the volume`,
      apply: ({ nodes }) => void Object.assign(nodes[node], { staged: false }),
      blocked: fault === 'unstage-fails' ? HANGS : undefined,
    };
  }
  const isLeaked = fault === 'held-after-early-delete' && inUse && pods.some((pod) => !pod.hasRun);
  const reported = profile.attach !== 'none' && (isWanted || staged || isLeaked);
  if (reported !== inUse) {
    yield {
      story: `${nodeName(node)} reports the volume ${reported ? 'in use' : 'unused'}`,
      apply: ({ nodes }) => void Object.assign(nodes[node], { inUse: reported }),
    };
  }
  const running = BOTH.find(
    (pod) => cluster.pods[pod].node === node && cluster.pods[pod].phase === 'running',
  );
  if (cluster.resize === 'node' && running !== undefined) {
    yield {
      story: `${nodeName(node)} grows the file system`,
      says: [{ name: 'fileSystemResized' }],
      apply: (next) => void Object.assign(next, { resize: 'done' }),
    };
  }
}

export const kubelets: Actor = function* (situation) {
  const { nodes, pods } = situation.cluster;
  for (const node of BOTH) {
    if (!nodes[node].alive) continue;
    yield* runNode(situation, node);
    for (const pod of BOTH) if (pods[pod].node === node) yield* runPod(situation, pod, node);
  }
};
