// Kubelet's volume manager, after pkg/kubelet/volumemanager in Kubernetes. Its operations are those
// of pkg/volume/util/operationexecutor. Each function has the name of the one that it stands for.
import { BOTH, type Cluster, type Index, isActive, NEW_KUBELET, podsOn } from './cluster.js';
import { type Reply, type Request, receive, send } from './driver.js';
import { asMountFailure, type MessageName } from './messages.js';
import { NODE_STATUS_MS, POD_BACK_OFF_MS } from './periods.js';
import {
  type Actor,
  all,
  type Change,
  fails,
  has,
  internal,
  type Message,
  type Operation,
  podName,
  type Situation,
  type Steps,
  setKubelet,
  setNode,
  setPod,
} from './step.js';

const podIndexesOn = ({ pods }: Cluster, node: Index): Index[] =>
  BOTH.filter((pod) => pods[pod].node === node);

const isDesiredOn = (cluster: Cluster, node: Index): boolean =>
  podsOn(cluster, node).some(({ desired }) => desired);

/** findAndAddNewPods and findAndRemoveDeletedPods. */
function* populator({ cluster, fault }: Situation, node: Index): Steps {
  for (const pod of podIndexesOn(cluster, node)) {
    const desired = isActive(cluster.pods[pod]);
    if (desired === cluster.pods[pod].desired) continue;
    const story = desired
      ? `adds ${podName(pod)} to its desired state`
      : `drops ${podName(pod)} from its desired state`;
    const step = internal(story, setPod(pod, { desired }), (next) => {
      if (!isDesiredOn(next, node)) setKubelet(node, { reportedInUse: false })(next);
    });
    const blocked =
      desired && fault === 'pod-pinned-to-deleted-claim'
        ? fails(`refuses the claim of ${podName(pod)}`, { name: 'claimRefused', pod, node })
        : undefined;
    const key = `populate:${pod}`;
    // A pod that has failed here is looked at again only at its next sync.
    const withinMs = cluster.failing.includes(key) ? POD_BACK_OFF_MS : undefined;
    yield { ...step, key, withinMs, blocked };
  }
}

/** GetVolumesInUse and MarkVolumesAsReportedInUse, at each update of the node's status. */
function* updateVolumesInUse(situation: Situation, node: Index): Steps {
  const { cluster, profile } = situation;
  const { inUse, kubelet } = cluster.nodes[node];
  if (profile.attach === 'none') return;
  if (!kubelet.isReconstructed && has(situation, 'reconstruct-before-status')) return;
  const isDesired = isDesiredOn(cluster, node);
  const isHeld = has(situation, 'in-use-while-mounting')
    ? kubelet.attached
    : kubelet.deviceMountState !== 'notMounted';
  const reported = isDesired || isHeld;
  if (reported === inUse && kubelet.reportedInUse === isDesired) return;
  yield {
    story: `reports the volume ${reported ? 'in use' : 'unused'}`,
    isInternal: reported === inUse,
    isPrompt: true,
    withinMs: NODE_STATUS_MS,
    apply: all(setNode(node, { inUse: reported }), setKubelet(node, { reportedInUse: isDesired })),
  };
}

/** Only a failed mount leaves an Event. The rest is in kubelet's log. */
function messagesOf(
  { logs }: Situation,
  { name, pod }: Request,
  node: Index,
  error: MessageName | null,
): Message[] {
  if (pod === null) return [];
  if (name === 'NodeUnpublish')
    return logs ? [{ name: error ? 'logTearDownFailed' : 'logTearDown', pod, node }] : [];
  if (error) return [{ name: asMountFailure(error), pod, node }];
  return logs && name === 'NodePublish' ? [{ name: 'logSetUp', pod, node }] : [];
}

function call(situation: Situation, request: Request, node: Index, change?: Change): Operation {
  const says = (error: MessageName): Message[] => messagesOf(situation, request, node, error);
  return send(situation, request, node, says, change);
}

/** MarkDeviceAsMounted, MarkVolumeAsMounted and their opposites, and the same for uncertain. */
function markResult(
  situation: Situation,
  { name, pod }: Request,
  node: Index,
  error: MessageName | null,
): Change | false {
  const isUncertain = error === 'deadlineExceeded' && has(situation, 'uncertain-mount');
  const mounted = error ? isUncertain && 'uncertain' : 'mounted';
  switch (name) {
    case 'NodeStage':
      return mounted && setKubelet(node, { deviceMountState: mounted });
    case 'NodePublish':
      return setPod(pod ?? 0, mounted ? { mountState: mounted } : { hasDirectory: false });
    case 'NodeUnpublish':
      return setPod(pod ?? 0, {
        mountState: error ? 'uncertain' : 'notMounted',
        hasDirectory: error !== null,
      });
    default:
      return (
        (!error || has(situation, 'uncertain-unstage')) &&
        setKubelet(node, { deviceMountState: error ? 'uncertain' : 'notMounted' })
      );
  }
}

const takeReply =
  (situation: Situation, node: Index): Reply =>
  (request, error) => {
    const says = messagesOf(situation, request, node, error);
    // The result for a volume that kubelet has forgotten is lost.
    const { attached } = situation.cluster.nodes[node].kubelet;
    const apply = all(attached && markResult(situation, request, node, error));
    return { says, isInternal: says.length === 0, isLocal: true, isPrompt: true, apply };
  };

function* unmountVolumes(situation: Situation, node: Index): Steps {
  const { cluster } = situation;
  for (const pod of podIndexesOn(cluster, node)) {
    const { desired, mountState } = cluster.pods[pod];
    if (!desired && mountState !== 'notMounted')
      yield call(situation, { name: 'NodeUnpublish', pod }, node);
  }
}

/** VerifyControllerAttachedVolume reads the Node from the API server. */
function* waitForVolumeAttach(situation: Situation, node: Index): Steps {
  const { listed, kubelet } = situation.cluster.nodes[node];
  const isReported = kubelet.reportedInUse || !has(situation, 'report-before-mount');
  const mark = setKubelet(node, { attached: true });
  if (situation.profile.attach === 'none') yield internal('needs no attach', mark);
  else if (isReported && listed) yield internal('finds the volume in volumesAttached', mark);
}

/** The operation that GenerateMountVolumeFunc makes: WaitForAttach, MountDevice and SetUp. */
function* mountAttachedVolumes(situation: Situation, node: Index): Steps {
  const { cluster, profile } = situation;
  const { attachment, kubelet } = cluster.nodes[node];
  const isStaged = kubelet.deviceMountState === 'mounted';
  // SetUp follows MountDevice with no second look, and only reads the VolumeAttachment.
  const mayGoOn = isStaged ? attachment : attachment?.attached && !attachment.deleting;
  if (profile.attach !== 'none' && !mayGoOn) return;
  for (const pod of podIndexesOn(cluster, node)) {
    const { desired, mountState } = cluster.pods[pod];
    if (!desired || mountState === 'mounted') continue;
    yield isStaged
      ? call(situation, { name: 'NodePublish', pod }, node, setPod(pod, { hasDirectory: true }))
      : call(situation, { name: 'NodeStage', pod }, node);
  }
}

function* unmountDetachDevices(situation: Situation, node: Index): Steps {
  const { cluster } = situation;
  const { nodeCall, kubelet } = cluster.nodes[node];
  const isPending = nodeCall !== null && nodeCall.state !== 'abandoned';
  if (podsOn(cluster, node).some(({ mountState }) => mountState !== 'notMounted')) return;
  if (kubelet.deviceMountState !== 'notMounted')
    yield call(situation, { name: 'NodeUnstage', pod: null }, node);
  else if (!(isPending && has(situation, 'keep-while-pending')))
    yield internal('forgets the volume', setKubelet(node, { attached: false }));
}

/** reconstructVolumes finds a volume only through the directories of its pods. */
function reconstructVolumes(situation: Situation, node: Index): Change {
  const { cluster } = situation;
  const pods = podIndexesOn(cluster, node);
  const { staged, nodeCall } = cluster.nodes[node];
  const isFound =
    pods.some((pod) => cluster.pods[pod].hasDirectory) ||
    ((staged || nodeCall !== null) && has(situation, 'reconstruct-staging'));
  return all(
    setKubelet(node, { isReconstructed: true }),
    isFound && setKubelet(node, { attached: true, deviceMountState: 'uncertain' }),
    // Nothing is unmounted, and no status is sent, until the desired state is whole too.
    ...pods.map((pod) =>
      setPod(pod, {
        desired: isActive(cluster.pods[pod]),
        mountState: cluster.pods[pod].hasDirectory ? 'uncertain' : 'notMounted',
      }),
    ),
  );
}

export const volumeManagerOf =
  (node: Index): Actor =>
  (situation) =>
    situation.cluster.nodes[node].alive ? run(situation, node) : [];

function* run(situation: Situation, node: Index): Steps {
  const { cluster } = situation;
  const { kubelet } = cluster.nodes[node];
  yield* updateVolumesInUse(situation, node);
  if (!kubelet.isReconstructed) {
    yield internal(
      "rebuilds its state from the pods' directories",
      reconstructVolumes(situation, node),
    );
    return;
  }
  yield* populator(situation, node);
  yield* receive(situation, 'nodeCall', node, takeReply(situation, node));
  // reconcile.
  const isDesired = isDesiredOn(cluster, node);
  yield* unmountVolumes(situation, node);
  if (isDesired && !kubelet.attached) yield* waitForVolumeAttach(situation, node);
  else if (isDesired) yield* mountAttachedVolumes(situation, node);
  else if (!isDesired && kubelet.attached) yield* unmountDetachDevices(situation, node);
}

/** Kubelet loses its memory. The mounts stay, and the driver goes on with a call. */
export const restartKubelet =
  (index: Index): Change =>
  (next) => {
    const node = next.nodes[index];
    const { nodeCall } = node;
    node.kubelet = { ...NEW_KUBELET, isReconstructed: false };
    node.nodeCall =
      nodeCall && nodeCall.state !== 'answered' ? { ...nodeCall, state: 'abandoned' } : null;
    for (const pod of podsOn(next, index))
      Object.assign(pod, { desired: false, mountState: 'notMounted' });
  };
