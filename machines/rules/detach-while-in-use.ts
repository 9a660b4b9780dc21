// Fires when a detach is seen while the node has the volume mounted, and no word of an earlier
// unmount comes within the settling time (10s by default). Ends when that node unmounts the volume,
// or it is attached elsewhere, or again there with no pod still running on the old mount. Attachment
// chart: `order.broken`, or `order.outOfBand.confirmed` where only the attacher has noticed.
import type { Attachment } from '../actual-state.js';
import { outOfBandDetach } from '../attachment-state.js';
import { ALWAYS, NEVER } from '../evidence.js';
import { isOnDeadNode, needsVolume, startedAt } from '../pod-state.js';
import { nodeResolution, openFinding, PLAIN_QUOTING } from './common.js';
import type { Explanation, Verdict, VolumeRuleDefinition } from './rule.js';
import { advice, disruptive, REPAIR_FILE_SYSTEM } from './steps.js';

const isOutOfService = (attachment: Attachment): boolean =>
  attachment.node?.outOfService || attachment.detach?.forced?.problem === 'outOfService';

/** Every pod that needs the volume started within the settling time before the detach, or after it. */
function racedNewPod({ mounts, detach, volume }: Attachment): boolean {
  const since = (detach?.beganAt ?? ALWAYS) - volume.clock.settleMs;
  const pods = mounts.filter(needsVolume);
  return pods.length > 0 && pods.every(({ pod }) => (startedAt(pod) ?? NEVER) >= since);
}

function whyDetached(attachment: Attachment): string {
  const problem = attachment.detach?.forced?.problem;
  if (isOutOfService(attachment))
    return 'The node was tainted out-of-service, which detaches its volumes without waiting. That is the intended recovery.';
  if (attachment.node?.deleted)
    return `Node ${attachment.nodeName} is deleted and never reported an unmount, so the controller waited six minutes and then forced the detach.`;
  if (isOnDeadNode(attachment) || problem === 'forced')
    return 'The controller waited six minutes for an unmount that the node never reported, and then forced the detach.';
  if (problem !== 'outOfBand' && racedNewPod(attachment))
    return 'The detach began just as a new pod mounted the volume, so the controller most likely acted on a cache that did not show that pod yet.';
  if (attachment.mounts.some(needsVolume) || problem === 'outOfBand')
    return 'Something other than the attach/detach controller removed the attachment while a pod was using it.';
  return 'The detach began while the node still listed the volume as in use.';
}

function explain({ attachment }: Verdict): Explanation | undefined {
  if (!attachment) return undefined;
  const { nodeName: node } = attachment;
  const failure = outOfBandDetach(attachment);
  if (!failure) return { cause: whyDetached(attachment), steps: [] };
  const fails = failure.problem === 'transient' ? attachment.operations.attach?.failure : failure;
  return {
    cause: `The disk was detached in the storage system, behind Kubernetes: the VolumeAttachment still says attached. ${fails ? 'Attaching it again fails.' : 'Attaching it again does not mend a mount that has lost its device.'}`,
    steps: [
      advice(
        `Read dmesg on ${node ?? 'the node'} for I/O errors. If there are none, the driver's list of attachments may be wrong instead.`,
      ),
      advice(
        "Find out from the storage system's audit log who detached it, and whether another host has it now.",
      ),
      disruptive(
        'Once the disk can be attached, delete the pod so that the volume is mounted afresh. Restarting a container keeps the broken mount.',
        'what the application could not write is lost, and a pod that no controller owns does not come back',
      ),
      REPAIR_FILE_SYSTEM,
    ],
    quotes: { node, failure: fails },
  };
}

export const detachWhileInUse: VolumeRuleDefinition<'detach-while-in-use'> = {
  timeoutMs: null,
  needs: {
    anyOf: [['Node'], ['VolumeAttachment', 'Pod'], ['controllerLog']],
    text: 'Nodes, VolumeAttachments and Pods, or the controller manager log',
  },
  scope: 'instance',
  claimPhase: null,
  isStuck: true,
  severity: ({ attachment }) => (attachment && isOutOfService(attachment) ? 'info' : 'critical'),
  // A detach is rated for its own moment: a taint that comes or goes later changes nothing.
  isSeverityFixed: true,
  causedBy: ({ volume }) => openFinding([volume], 'attach-flapping'),
  origin: ({ attachment }) => ({ layer: 'objects', place: attachment }),
  resolution: nodeResolution,
  step: null,
  failure: ({ attachment }) =>
    attachment && (outOfBandDetach(attachment) ?? attachment.operations.detach?.failure),
  quoting: { ...PLAIN_QUOTING, intro: 'The detach fails with' },
  holders: null,
  evidence: null,
  summary: ({ volume, node }) => `${volume} was detached from ${node} while possibly still mounted`,
  explain,
  fetch: null,
  runbook: {
    meaning:
      'A volume was detached, by force or behind Kubernetes, while its node still had it mounted.',
    severity: 'critical; info after an out-of-service taint',
    healthy: 'A detach after the unmount, even if the log says "force detaching" at a retry.',
    usualCause: 'The detach began while the node still listed the volume as in use.',
    steps: ({ node }) => [
      advice(`Make sure that nothing on ${node ?? 'the old node'} still writes to it.`),
      advice("Check the application's data for lost writes."),
      disruptive(
        'If it is still mounted there, restart the pods that use it, or reboot the node before it rejoins.',
        'a reboot takes down every pod on the node',
      ),
      REPAIR_FILE_SYSTEM,
    ],
  },
};
