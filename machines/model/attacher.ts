// external-attacher, after pkg/controller/csi_handler.go in kubernetes-csi/external-attacher.
import { BOTH, type Index, type VolumeAttachment } from './cluster.js';
import { beginDetach, type Reply, receive, send } from './driver.js';
import { RECONCILE_SYNC_MS } from './periods.js';
import { type Actor, type Situation, type Steps, setNode } from './step.js';

/** The attacher writes no Event: a result goes into the VolumeAttachment's status. */
const saysNothing = (): [] => [];

/** markAsAttached, markAsDetached, saveAttachError and saveDetachError. */
const saveResult =
  (node: Index, attachment: VolumeAttachment | null): Reply =>
  ({ name }, error) => {
    const saved =
      name === 'ControllerPublish'
        ? { attached: attachment?.attached || !error, attachError: error }
        : error && { detachError: error };
    const next = attachment && saved && { ...attachment, ...saved };
    return { isPrompt: true, apply: setNode(node, { attachment: next }) };
  };

/** SyncNewOrUpdatedVolumeAttachment. */
function* sync(situation: Situation, index: Index): Steps {
  const { cluster, fault } = situation;
  const node = cluster.nodes[index];
  const { attachment, hasDisk } = node;
  yield* receive(situation, 'controllerCall', index, saveResult(index, attachment));
  if (!attachment) return;
  if (attachment.deleting) {
    // syncDetach calls the driver whatever became of the attach.
    const request = { name: 'ControllerUnpublish', pod: null } as const;
    yield send(situation, request, index, saysNothing, beginDetach(index, node));
    return;
  }
  const attach = send(situation, { name: 'ControllerPublish', pod: null }, index, saysNothing);
  const isSilent = fault === 'attach-hangs' || (fault === 'held-outside' && !cluster.diskFlaw);
  // syncAttach.
  if (!attachment.attached && !isSilent) yield attach;
  // ReconcileVA, for a driver that lists where its disks are.
  else if (attachment.attached && !hasDisk) yield { ...attach, withinMs: RECONCILE_SYNC_MS };
}

export const attacher: Actor = function* (situation) {
  for (const node of BOTH) yield* sync(situation, node);
};
