// Fires when a pod's volumes are not cleaned up within the timeout after its containers stopped, or
// it keeps one on a dead node. Ends when the pod is gone, its volume is released, or its node is
// back. Mount chart: `lifecycle.tearingDown.stalled` and `lifecycle.stopping.onDeadNode.stalled`.
import { MINUTE_MS } from '../../schemas/duration.js';
import type { Failure, Mount, Pod } from '../actual-state.js';
import { holdsVolume } from '../attachment-state.js';
import { isSnapshot, listsVolumes } from '../evidence.js';
import { isReleased } from '../mount-guards.js';
import { isFinished, isGone, isOnDeadNode, isTerminating, needsVolume } from '../pod-state.js';
import { fetchUnmount, openFinding } from './common.js';
import { deadHolder } from './holders.js';
import type { Explanation, Subject, Verdict, VolumeRuleDefinition } from './rule.js';
import { advice, REMOVE_POD_DIRECTORY } from './steps.js';

const isOrphaned = ({ mount }: Subject): boolean =>
  /orphaned pod/i.test(mount?.pod.operations.teardown?.failure?.message ?? '');

const mountFailure = ({ mount }: Subject): Failure | undefined => mount?.operations.mount?.failure;

/** It is known from `describe` or a table, which show no UID. */
const isPrinted = ({ object }: Pod): boolean => isSnapshot(object) && object?.uid === undefined;

/** kubectl prints a finished pod's phase in place of Terminating. */
const mayHideDeletion = (pod: Pod): boolean =>
  isPrinted(pod) && isFinished(pod) && !isTerminating(pod);

/** The pod does not stop, and nothing shows whether a dead node keeps its volume for it. */
function mayBeOnDeadNode(mount: Mount): boolean {
  const { pod, volume, node, attachment } = mount;
  const graceEndsAt = pod.object?.deletingAt;
  if (graceEndsAt === undefined || !needsVolume(mount)) return false;
  if (!isSnapshot(pod.object) && volume.clock.now <= graceEndsAt) return false;
  if (!attachment || node?.ready === true) return false;
  const isHoldKnown = holdsVolume(attachment) || !!attachment.object || listsVolumes(node);
  return !(isOnDeadNode(mount) && isHoldKnown);
}

function isUndecided(pod: Pod): boolean {
  const { mounts } = pod;
  if (openFinding(mounts, 'teardown-stalled')) return false;
  // A table's row names no volume, and nor does a `describe` that was cut short.
  if (mounts.every(({ volume }) => volume.perPod))
    return isPrinted(pod) && (isTerminating(pod) || isFinished(pod));
  return mounts.some(
    (mount) =>
      !isGone(mount) && ((mayHideDeletion(pod) && !isReleased(mount)) || mayBeOnDeadNode(mount)),
  );
}

function explain(verdict: Verdict): Explanation | undefined {
  const { attachment } = verdict;
  if (attachment && isOnDeadNode(attachment) && attachment.mounts.some(needsVolume))
    return deadHolder(attachment);
  const cause =
    'A volume that never mounted has left a directory behind, and kubelet waits for it to be cleaned up.';
  return mountFailure(verdict) && { cause, steps: [] };
}

export const teardownStalled: VolumeRuleDefinition<'teardown-stalled'> = {
  timeoutMs: 2 * MINUTE_MS,
  needs: {
    anyOf: [['Pod'], ['kubeletLog']],
    text: 'Pods or the kubelet log',
    undecided: {
      text: 'the Terminating or finished pod as YAML, with its Node, VolumeAttachments and kubelet log',
      matchesPod: isUndecided,
    },
  },
  scope: 'pod',
  claimPhase: null,
  isStuck: true,
  severity: (subject) => (isOrphaned(subject) ? 'info' : 'warning'),
  isSeverityFixed: false,
  causedBy: ({ mount }) => mount && openFinding([mount], 'unmount-stalled'),
  origin: (verdict) => ({
    layer: 'node',
    place: verdict.mount,
    failure: verdict.mount?.operations.unmount?.failure ?? mountFailure(verdict),
  }),
  resolution: ({ mount }) => (mount && isGone(mount) ? 'gone' : 'recovered'),
  step: 'unmount',
  failure: ({ mount }) =>
    mount?.operations.unmount?.failure ?? mount?.pod.operations.teardown?.failure,
  quoting: {
    intro: 'The unmount fails with',
    isOrdinary: false,
    hints: (verdict) => {
      const failure = mountFailure(verdict);
      return failure && failure.problem !== 'timeout' ? failure.evidence.slice(-1) : [];
    },
  },
  holders: null,
  evidence: (subject) => ({ messages: mountFailure(subject)?.evidence.slice(-1) }),
  summary: ({ pod, onNode, volume }) => `${pod}${onNode} is not cleaned up, and keeps ${volume}`,
  explain,
  fetch: fetchUnmount,
  runbook: {
    meaning:
      'A pod stays Terminating, or its directory orphaned, because its volumes are not cleaned up; or it stays Terminating on a dead node and keeps its volume.',
    severity: 'warning; info for an orphaned directory',
    healthy:
      'A pod within its grace period, or one on a Ready node that a finalizer or its network holds.',
    usualCause: "Kubelet cannot clean up the pod's volumes.",
    steps: (_, verdict) => [
      advice(
        "On the node, see with findmnt what is still mounted under the pod's directory. A force delete would hide the pod and leave that in place.",
      ),
      ...(verdict && !isOrphaned(verdict) ? [] : [REMOVE_POD_DIRECTORY]),
    ],
  },
};
