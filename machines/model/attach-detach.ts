// The attach/detach controller, after pkg/controller/volume/attachdetach in Kubernetes. Its
// operations are those of pkg/volume/util/operationexecutor and pkg/volume/csi/csi_attacher.go.
// Each function has the name of the one that it stands for.
import {
  BOTH,
  type Cluster,
  type ControllerMemory,
  type Index,
  isNeededOn,
  isSingleNode,
  NEW_CONTROLLER,
  other,
  type VolumeAttachment,
} from './cluster.js';
import type { MessageName } from './messages.js';
import {
  CSI_TIMEOUT_MS,
  MAX_BACK_OFF_MS,
  MAX_WAIT_FOR_UNMOUNT_MS,
  RECONCILE_SYNC_MS,
} from './periods.js';
import {
  type Actor,
  all,
  type Change,
  fails,
  HANGS,
  has,
  internal,
  markFailing,
  nodeName,
  type Situation,
  type Step,
  type Steps,
  setController,
  setNode,
  toPodsOn,
  waits,
} from './step.js';

const REQUESTED: VolumeAttachment = {
  attached: false,
  deleting: false,
  attachError: null,
  detachError: null,
};

type NodeCache = Pick<ControllerMemory, 'mountedByNode' | 'nodeIsHealthy' | 'hasOutOfServiceTaint'>;

/** A Node that is deleted keeps its last `volumesInUse`. */
function nodeAsListed({ nodes }: Cluster, node: Index): NodeCache {
  const { inUse, ready, outOfService } = nodes[node];
  return { mountedByNode: inUse, nodeIsHealthy: ready, hasOutOfServiceTaint: outOfService };
}

/** podAdd, podUpdate and podDelete; nodeUpdate and processVolumesInUse. Each cache lags by itself. */
function* informers(situation: Situation, node: Index): Steps {
  const { cluster } = situation;
  const [memory, name] = [cluster.nodes[node].controller, nodeName(node)];
  const desired = isNeededOn(cluster, node);
  if (desired !== memory.desired) {
    const story = `sees that ${desired ? 'a' : 'no'} pod on ${name} needs the volume`;
    yield { ...internal(story, setController(node, { desired })), updatesCache: true };
  }
  const seen = nodeAsListed(cluster, node);
  const wasMountedOnce =
    !has(situation, 'trust-unused') &&
    memory.attachState !== 'detached' &&
    (memory.wasMountedOnce || seen.mountedByNode);
  const isStale =
    seen.mountedByNode !== memory.mountedByNode ||
    seen.nodeIsHealthy !== memory.nodeIsHealthy ||
    seen.hasOutOfServiceTaint !== memory.hasOutOfServiceTaint;
  if (isStale || wasMountedOnce !== memory.wasMountedOnce) {
    const story = `sees ${name} ${seen.nodeIsHealthy ? 'Ready' : 'not Ready'}, with the volume ${seen.mountedByNode ? 'in use' : 'unused'}`;
    yield {
      ...internal(story, setController(node, { ...seen, wasMountedOnce })),
      updatesCache: true,
    };
  }
}

const markVolumeAsAttached = (node: Index): Change =>
  setController(node, { attachState: 'attached', reportAsAttached: true, lacksSpec: false });

const markVolumeAsDetached = (node: Index): Change =>
  setController(node, {
    attachState: 'detached',
    reportAsAttached: false,
    lacksSpec: false,
    wasMountedOnce: false,
    maxWaitForUnmountExpired: false,
  });

const finish = (node: Index): Change => setController(node, { operation: 'none' });

/** One operation at a time for a ReadWriteOnce volume, and one a node for any other. */
const isOperationPending = ({ cluster, profile }: Situation, node: Index): boolean =>
  BOTH.some(
    (each) =>
      (each === node || isSingleNode(profile)) &&
      cluster.nodes[each].controller.operation !== 'none',
  );

/** The first half of reconcile: a volume that is not desired on the node. */
function* detachUndesiredVolume(situation: Situation, node: Index): Steps {
  const { attachment, controller: memory } = situation.cluster.nodes[node];
  const { maxWaitForUnmountExpired: hasExpired, nodeIsHealthy, hasOutOfServiceTaint } = memory;
  const name = nodeName(node);
  // A retry would only find the VolumeAttachment as the last try left it.
  const isInBackOff = memory.attachState === 'uncertain' && attachment?.deleting;
  if (isOperationPending(situation, node) || isInBackOff) return;
  if (!hasExpired) {
    yield {
      ...internal(
        `has waited six minutes to detach from ${name}`,
        setController(node, { maxWaitForUnmountExpired: true }),
      ),
      afterMs: MAX_WAIT_FOR_UNMOUNT_MS,
      mishap: 'six-minutes',
    };
  }
  const forceDetach = hasExpired && !(nodeIsHealthy && has(situation, 'force-only-unhealthy'));
  const isMounted =
    memory.mountedByNode || !(has(situation, 'trust-unused') || memory.wasMountedOnce);
  if (isMounted && !forceDetach && !hasOutOfServiceTaint) return;
  const skipsCheck = has(situation, 'live-check-after-timeout') ? forceDetach : hasExpired;
  const verifySafeToDetach = has(situation, 'live-check') && !skipsCheck && !hasOutOfServiceTaint;
  const unlists = has(situation, 'unlist-before-detach');
  yield {
    story: `${isMounted ? 'forces' : 'decides on'} a detach from ${name}`,
    apply: all(
      setController(node, { operation: verifySafeToDetach ? 'verifySafeToDetach' : 'detach' }),
      unlists && setController(node, { reportAsAttached: false }),
      unlists && setNode(node, { listed: false }),
    ),
  };
}

/** The operation that GenerateDetachVolumeFunc makes. */
function* detachVolume(situation: Situation, node: Index): Steps {
  const { attachment, inUse, removed, controller } = situation.cluster.nodes[node];
  const name = nodeName(node);
  const failed = all(
    finish(node),
    has(situation, 'uncertain-detach')
      ? setController(node, { attachState: 'uncertain' })
      : setController(node, { reportAsAttached: true }),
  );
  if (controller.operation === 'verifySafeToDetach') {
    // verifyVolumeIsSafeToDetach reads the Node from the API server, and not from the cache.
    yield inUse && !removed
      ? internal(`reads ${name} afresh, and finds the volume in use`, failed)
      : internal(
          `reads ${name} afresh, and finds the volume unused`,
          setController(node, { operation: 'detach' }),
        );
  } else if (controller.operation === 'detach') {
    yield {
      story: `deletes the VolumeAttachment of ${name}`,
      isInternal: !attachment,
      apply: all(
        setNode(node, { attachment: attachment && { ...attachment, deleting: true } }),
        setController(node, { operation: 'waitForDetach' }),
      ),
    };
  } else if (!attachment) {
    yield internal(`sees the detach from ${name} done`, markVolumeAsDetached(node), finish(node));
  } else if (attachment.detachError) yield internal(`sees the detach from ${name} fail`, failed);
  else {
    const story = `stops waiting for the detach from ${name}`;
    yield { ...internal(story, failed), afterMs: CSI_TIMEOUT_MS, mishap: 'timeout' };
  }
}

/** verifyAttachmentStatus: why this VolumeAttachment is no finished attach. Null if it is one. */
function attachFailure(attachment: VolumeAttachment): MessageName | null {
  if (attachment.deleting) return 'attachmentBeingDeleted';
  if (attachment.attached) return null;
  return attachment.attachError ?? 'attacherSilent';
}

/** attachDesiredVolumes, the second half of reconcile. */
function* attachDesiredVolume(situation: Situation, node: Index): Steps {
  const { cluster, profile } = situation;
  const { attachment, controller: memory } = cluster.nodes[node];
  const name = nodeName(node);
  const isPending = isOperationPending(situation, node);
  if (memory.attachState === 'attached') {
    const reset = setController(node, { maxWaitForUnmountExpired: false });
    if (memory.maxWaitForUnmountExpired && !isPending)
      yield internal(`calls off the detach from ${name}`, reset);
    return;
  }
  // A ReadWriteOnce volume has one back-off for all nodes.
  const hasFailedElsewhere =
    isSingleNode(profile) && cluster.nodes[other(node)].attachment?.attachError;
  const attach: Step = {
    story: `asks for an attach to ${name}`,
    isInternal: attachment !== null,
    // It learns of an attach that has succeeded after all only at its next try.
    withinMs: attachment || hasFailedElsewhere ? MAX_BACK_OFF_MS : undefined,
    apply: all(
      setNode(node, { attachment: attachment ?? REQUESTED }),
      setController(node, { operation: 'attach' }),
    ),
  };
  const elsewhere = cluster.nodes[other(node)].controller;
  const blocks =
    elsewhere.attachState === 'attached' ||
    (elsewhere.attachState === 'uncertain' && has(situation, 'wait-for-uncertain'));
  if (blocks && isSingleNode(profile) && has(situation, 'multi-attach-check')) {
    // reportMultiAttachError.
    const says = toPodsOn(cluster, node, elsewhere.desired ? 'usedByPod' : 'exclusivelyAttached');
    const blocked = isPending ? HANGS : waits(`reports Multi-Attach on ${name}`, ...says);
    yield { ...attach, key: `multi-attach:${node}`, blocked };
    return;
  }
  // A retry would only find the VolumeAttachment as the last try left it.
  const error = memory.attachState === 'uncertain' && attachment && attachFailure(attachment);
  const retry =
    error && fails(`tries the attach to ${name} again`, ...toPodsOn(cluster, node, error));
  // A controller that has restarted finds the attacher silent only by waiting for it once more.
  const afterMs = error === 'attacherSilent' ? CSI_TIMEOUT_MS : undefined;
  const blocked = retry ? { ...retry, afterMs } : isPending ? HANGS : undefined;
  yield { ...attach, key: `attach:${node}:${error}`, blocked };
}

/** The operation that GenerateAttachVolumeFunc makes, once it has asked. */
function* waitForAttach(situation: Situation, node: Index): Steps {
  const { cluster } = situation;
  const { attachment } = cluster.nodes[node];
  const error = attachment ? attachFailure(attachment) : 'attachmentBeingDeleted';
  const name = nodeName(node);
  const says = toPodsOn(cluster, node, error ?? 'attached');
  if (!error) {
    const apply = all(markVolumeAsAttached(node), finish(node));
    yield { story: `sees the attach to ${name} done`, isPrompt: true, says, apply };
    return;
  }
  const apply = all(
    has(situation, 'uncertain-attach') && setController(node, { attachState: 'uncertain' }),
    finish(node),
    markFailing(`attach:${node}:${error}`),
  );
  if (error === 'attacherSilent') {
    const story = `stops waiting for the attach to ${name}`;
    yield { story, says, apply, afterMs: CSI_TIMEOUT_MS, mishap: 'timeout' };
  } else yield { story: `sees the attach to ${name} fail`, isPrompt: true, says, apply };
}

/** For CSI this reads only the VolumeAttachment, and needs the volume's spec to name it. */
function* verifyVolumesAreAttached({ cluster }: Situation, node: Index): Steps {
  const { attachment, controller } = cluster.nodes[node];
  const { attachState, operation, lacksSpec } = controller;
  if (attachState !== 'attached' || operation !== 'none' || lacksSpec || attachment) return;
  const story = `finds no VolumeAttachment for ${nodeName(node)}`;
  yield { ...internal(story, markVolumeAsDetached(node)), withinMs: RECONCILE_SYNC_MS };
}

function* updateNodeStatuses({ cluster }: Situation, node: Index): Steps {
  const { listed, controller } = cluster.nodes[node];
  if (listed === controller.reportAsAttached) return;
  yield {
    story: `${listed ? 'takes the volume out of' : 'puts the volume into'} volumesAttached of ${nodeName(node)}`,
    isPrompt: true,
    apply: setNode(node, { listed: !listed }),
  };
}

export const attachDetachController: Actor = function* (situation) {
  const { cluster, profile, fault } = situation;
  if (profile.attach === 'none') return;
  for (const node of BOTH) yield* informers(situation, node);
  for (const node of BOTH) {
    const { desired, attachState, operation } = cluster.nodes[node].controller;
    yield* verifyVolumesAreAttached(situation, node);
    yield* updateNodeStatuses(situation, node);
    if (operation === 'attach') yield* waitForAttach(situation, node);
    else if (operation !== 'none') yield* detachVolume(situation, node);
    else if (desired) yield* attachDesiredVolume(situation, node);
    else if (attachState !== 'detached' && fault !== 'never-detaches')
      yield* detachUndesiredVolume(situation, node);
  }
};

/** populateActualStateOfWorld, processVolumeAttachments and populateDesiredStateOfWorld. */
export const restartController =
  (situation: Situation): Change =>
  (next) => {
    for (const index of BOTH) {
      const node = next.nodes[index];
      const desired = isNeededOn(next, index);
      const isUncertain = node.attachment && has(situation, 'recover-attachments');
      node.controller = {
        ...NEW_CONTROLLER,
        ...nodeAsListed(next, index),
        desired,
        attachState: node.listed ? 'attached' : isUncertain ? 'uncertain' : 'detached',
        reportAsAttached: node.listed,
        lacksSpec: node.listed && !desired,
      };
    }
  };
