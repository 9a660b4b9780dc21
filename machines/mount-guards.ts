// The guards and timeouts that mount.ts names.
import { SECOND_MS } from '../schemas/duration.js';
import type { Failure, Mount } from './actual-state.js';
import { holdsVolume, isAttached, isLost, isSinglePod } from './attachment-state.js';
import type { Condition } from './chart.js';
import {
  ALWAYS,
  exists,
  isSnapshot,
  latest,
  listsVolumes,
  matters,
  NEVER,
  REPORT_SETTLING_FACTOR,
  RETRY_CAP_MS,
  recurs,
  repeatedUntil,
  unansweredUntil,
  unchangedUntil,
} from './evidence.js';
import {
  attachedAt,
  bareTimeout,
  isSetUp,
  namedFailure,
  podMounts,
  siblingsOf,
  suspicion,
  teardownFailure,
} from './mount-state.js';
import {
  graceEndsAt,
  isFinished,
  isGone,
  isOnDeadNode,
  isPastMounts,
  isRunning,
  isTerminating,
  isUnmounting,
  mountsProvenAt,
  needsVolume,
  scheduledAt,
  startedAt,
} from './pod-state.js';
import type { Timeout } from './timeout.js';

function isScheduled({ pod, operations, attachment }: Mount): boolean {
  if (pod.object?.via === 'watch') return pod.object.node !== undefined;
  const { failure, succeededAt } = pod.operations.schedule ?? {};
  const reachedNodeAt = latest(
    succeededAt,
    operations.mount?.failure?.lastAt,
    operations.wait?.failure?.lastAt,
    attachment?.operations.attach?.failure?.lastAt,
    attachment?.attachedAt,
  );
  if (failure) return pod.object?.node !== undefined || (reachedNodeAt ?? NEVER) >= failure.lastAt;
  return pod.node !== undefined || reachedNodeAt !== undefined;
}

/** The volume cannot be mounted yet, for a reason that has its own rule. */
function isHeldUp({ volume, attachment, unused }: Mount): boolean {
  const isMoving = attachment?.tags.some((tag) => tag === 'attaching' || tag === 'detaching');
  return !unused && (isMoving || isLost(volume));
}

/** A pod that is only pulling an image has nothing running, yet kubelet has not stopped it. */
function hasStopped({ pod }: Mount): boolean {
  const { object } = pod;
  if (!object || object.running) return false;
  return isFinished(pod) || object.terminated === true || !isPastMounts(pod);
}

/** The node is known to have let go of this volume. */
export function isReleased({ operations: { unmount }, node, attachment }: Mount): boolean {
  if (unmount?.succeededAt !== undefined && !unmount.failure) return true;
  if (!attachment || !exists(node) || !listsVolumes(node)) return false;
  if (attachment.inUseSince !== undefined) return false;
  return attachment.attachedAt !== undefined || isAttached(attachment);
}

/** The scheduler's complaint, unless it only echoes a claim's own trouble or is out of date. */
function schedulingFailure(mount: Mount): Failure | undefined {
  const failure = mount.pod.operations.schedule?.failure;
  if (!failure) return undefined;
  const volumes = podMounts(mount).map(({ volume }) => volume);
  if (volumes.some((volume) => volume.tags.includes('provisioning') || isLost(volume)))
    return undefined;
  const claimed = volumes.filter((volume) => !volume.perPod);
  const allBound = claimed.length > 0 && claimed.every(({ tags }) => tags.includes('bound'));
  return failure.problem === 'unboundClaim' && allBound ? undefined : failure;
}

/** Every pod that names one of this pod's ReadWriteOncePod claims. */
const singlePodUsers = (mount: Mount): Mount[] =>
  podMounts(mount).flatMap(({ volume }) => (isSinglePod(volume) ? volume.mounts : []));

const predecessorGraceEndsAt = (mount: Mount): number | undefined =>
  latest(...singlePodUsers(mount).map(graceEndsAt));

/** While one mount of a pod fails by name, the others are not hung. */
function isToBlame(mount: Mount): boolean {
  const own = suspicion(mount);
  return own > 0 && podMounts(mount).every((each) => suspicion(each) <= own);
}

/** The runtime's failure to give a container the volume, until one starts. */
function containerFailure({ volume, pod, operations }: Mount): Failure | undefined {
  const failure = operations.mount?.failure;
  if (failure?.problem !== 'containerMount') return undefined;
  // One that names no volume is put down to a claim, so the pod must not be known to have none.
  const isDisproved =
    volume.perPod &&
    pod.object?.volumes.every(({ name, claim }) => !claim && !failure.message.includes(name));
  return !isDisproved && failure.lastAt > (startedAt(pod) ?? NEVER) ? failure : undefined;
}

/** A mount failure that came after the pod had its volumes. */
function failureAfterMount(mount: Mount): Failure | undefined {
  const { volume, pod, operations } = mount;
  const failures = [operations.mount?.failure, operations.wait?.failure];
  if (!failures.some(Boolean)) return undefined;
  if (failures[0]?.problem === 'containerMount') return containerFailure(mount);
  // A listing says Running without saying since when, so only a failure still in rhythm counts.
  const provenAt = isRunning(pod)
    ? (startedAt(pod) ?? (isSnapshot(pod.object) ? volume.clock.now - RETRY_CAP_MS * 2 : undefined))
    : undefined;
  const after = provenAt ?? mountsProvenAt(pod) ?? ALWAYS;
  return failures.find((failure) => failure !== undefined && failure.lastAt > after);
}

/** A mount that is stale or disconnected does block the pod, and has its own rule. */
function isPhantom(mount: Mount): boolean {
  const failure = isRunning(mount.pod) ? failureAfterMount(mount) : undefined;
  return !!failure && failure.problem !== 'corruptedMount' && failure.problem !== 'containerMount';
}

/** After a node reboot the pod has run, but nothing of it is up and it must mount again. So must each container. */
function failsToRemount(mount: Mount): boolean {
  const { pod } = mount;
  const mustRemount = exists(pod.object) && !pod.object.sandboxed && !isRunning(pod);
  return (mustRemount ? failureAfterMount(mount) : containerFailure(mount)) !== undefined;
}

const keepsVolumeOnDeadNode = (mount: Mount): boolean =>
  isOnDeadNode(mount) && needsVolume(mount) && !!mount.attachment && holdsVolume(mount.attachment);

const unmountFailure = ({ operations }: Mount): Failure | undefined => operations.unmount?.failure;
const deviceIsMissing = (mount: Mount): boolean => namedFailure(mount)?.problem === 'deviceMissing';

export const mountGuards = {
  podCleanupFails: (mount) => teardownFailure(mount) !== undefined,
  podIsGone: isGone,
  podIsDeletedUnscheduled: ({ pod }) =>
    isTerminating(pod) && pod.node === undefined && pod.object?.via === 'watch',
  podIsStopping: (mount) => {
    const { pod } = mount;
    const isHeldByOtherThings = pod.object?.finalizers?.length || pod.operations.stop?.failure;
    return isTerminating(pod) && (!hasStopped(mount) || !!isHeldByOtherThings);
  },
  stoppedPodWaitsForUnmount: (mount) => {
    if (!isTerminating(mount.pod)) return false;
    const { mount: setUp, wait, unmount } = mount.operations;
    const canHoldPod = !mount.volume.perPod || setUp?.failure || wait?.failure || unmount?.failure;
    return !!canHoldPod && !mount.unused && !isReleased(mount);
  },
  podHasStopped: (mount) => {
    const { pod } = mount;
    return isTerminating(pod) || isFinished(pod) || (!pod.object && isUnmounting(mount));
  },
  mountIsProven: (mount) => isPastMounts(mount.pod) || isSetUp(mount),
  podHasNoNode: (mount) => !isScheduled(mount),
  volumeIsNotReady: (mount) => isHeldUp(mount) && !deviceIsMissing(mount),
  // A mount that fails by itself does not wait for the others.
  siblingIsNotReady: (mount) => {
    const failure = namedFailure(mount);
    const failsByItself = failure !== undefined && (recurs(failure) || deviceIsMissing(mount));
    return !failsByItself && siblingsOf(mount).some(isHeldUp);
  },
  mountIsDue: () => true,

  volumeBlocksScheduling: (mount) => schedulingFailure(mount) !== undefined,
  volumeAllowsScheduling: (mount) => schedulingFailure(mount) === undefined,
  predecessorIsStopping: (mount, now) => now < (predecessorGraceEndsAt(mount) ?? NEVER),
  predecessorIsNotStopping: (mount) => predecessorGraceEndsAt(mount) === undefined,

  thisVolumeIsNotToBlame: (mount) => !isToBlame(mount),
  thisVolumeIsToBlame: isToBlame,
  deviceIsMissing,
  deviceIsFound: (mount) => !deviceIsMissing(mount),

  failsWhileRunning: isPhantom,
  noLongerFailsWhileRunning: (mount) => !isPhantom(mount),
  failsToRemount,
  noLongerFailsToRemount: (mount) => !failsToRemount(mount),

  keepsVolumeOnDeadNode,
  nodeIsBackOrVolumeIsFree: (mount) => !keepsVolumeOnDeadNode(mount),

  tearDownFails: (mount) => unmountFailure(mount) !== undefined,
  tearDownNoLongerFails: (mount) => unmountFailure(mount) === undefined,
} satisfies Record<string, Condition<Mount>>;

const podUntil = ({ volume, pod }: Mount): number => unchangedUntil(volume.clock, pod.object);

/** The scheduler's complaint is one that any pod gets while its claim is bound or handed over. */
function awaitsSchedulerRetry(mount: Mount): boolean {
  const { problem, message = '' } = schedulingFailure(mount) ?? {};
  if (problem === 'unboundClaim') return true;
  const users = singlePodUsers(mount);
  const isTaken = users.some((each) => each.pod.node !== undefined && needsVolume(each));
  return message.includes('ReadWriteOncePod') && users.length > 0 && !isTaken;
}

/** Kubelet's back-off is the volume's, so a pod that replaces a failing one gets no Event at first. */
const inheritsFailure = (mount: Mount): boolean =>
  (mount.attachment ?? mount.volume).mounts.some(({ pod, operations }) => {
    const { failure } = operations.mount ?? {};
    const isRecent =
      (failure?.lastAt ?? NEVER) + RETRY_CAP_MS >= (scheduledAt(mount.pod) ?? ALWAYS);
    return isRecent && matters(failure) && pod.node === mount.pod.node && !isPastMounts(pod);
  });

/** Kubelet starts on a volume when the node lists it, which can be a whole back-off late. */
function kubeletCouldStartAt({ attachment }: Mount): number | undefined {
  if (!attachment || !listsVolumes(attachment.node)) return attachment?.attachedAt;
  const { listedSince, attachedAt: doneAt } = attachment;
  return listedSince ?? (doneAt === undefined ? undefined : doneAt + RETRY_CAP_MS);
}

/** A hang has no message: it takes the pod's object, and the Events that would show progress. */
function hungUntil(mount: Mount): number {
  const { object, eventSource } = mount.pod;
  if (object?.phase !== 'Pending' || isOnDeadNode(mount)) return NEVER;
  if (mount.volume.perPod && !namedFailure(mount) && !bareTimeout(mount)) return NEVER;
  const { eventWatermark, watermarks } = mount.volume.clock;
  const ownEventsUntil = eventSource === undefined ? NEVER : (watermarks[eventSource] ?? NEVER);
  return Math.min(podUntil(mount), Math.max(eventWatermark, ownEventsUntil));
}

const keepsFailing = (rule: 'phantom-mount-failure' | 'mount-stalled'): Timeout<Mount> => ({
  beganAt: (mount) => latest(failureAfterMount(mount)?.streakAt, startedAt(mount.pod)),
  endsAt: (mount, since) =>
    Math.max(since, failureAfterMount(mount)?.streakAt ?? since) + mount.volume.timeoutsMs[rule],
  provenUntil: (mount) => repeatedUntil(failureAfterMount(mount)),
  isSuspect: (mount) => {
    const failure = failureAfterMount(mount);
    if (failure?.problem === 'containerMount') return true;
    return !!failure && recurs(failure) && mount.volume.clock.now - failure.lastAt <= RETRY_CAP_MS;
  },
});

export const mountTimeouts = {
  scheduleTimeout: {
    beganAt: (mount) => schedulingFailure(mount)?.firstAt,
    endsAt: (mount, since) => {
      // With the claim unseen, this wait stands in for provisioning and gets as long.
      const isUnbound = schedulingFailure(mount)?.problem === 'unboundClaim';
      const standsIn = isUnbound && mount.volume.claims.length === 0;
      return since + mount.volume.timeoutsMs[standsIn ? 'provision-stalled' : 'schedule-blocked'];
    },
    provenUntil: (mount) =>
      Math.max(podUntil(mount), unansweredUntil(mount.volume.clock, schedulingFailure(mount))),
    isSuspect: () => true,
    operation: { name: 'schedule', hasFault: (mount) => !awaitsSchedulerRetry(mount) },
  },
  predecessorGracePeriod: {
    endsAt: (mount, since) => predecessorGraceEndsAt(mount) ?? since,
    provenUntil: () => ALWAYS,
    operation: {
      name: 'schedule',
      hasFault: () => false,
      notBefore: (mount) => mount.pod.object?.createdAt,
    },
  },
  mountTimeout: {
    beganAt: (mount) => {
      const { pod } = mount;
      const named = namedFailure(mount);
      if (named) return latest(named.firstAt, pod.object?.createdAt);
      const waitingAt = pod.object ? scheduledAt(pod) : bareTimeout(mount)?.firstAt;
      return waitingAt === undefined ? undefined : latest(waitingAt, attachedAt(mount));
    },
    endsAt: (mount, since) => {
      const timeoutMs = mount.volume.timeoutsMs['mount-stalled'];
      const named = namedFailure(mount);
      const failingAt = latest(named?.streakAt, mount.pod.object?.createdAt) ?? since;
      if (named && named.lastAt >= failingAt + timeoutMs) return failingAt + timeoutMs;
      if (siblingsOf(mount).some(isHeldUp)) return ALWAYS;
      // A kubelet that was down gets its time from when it is back.
      const backAt = mount.node?.readyChangedAt;
      // A failure that looked like noise counts from its start, once it recurs.
      const waitingAt = named && recurs(named) ? Math.min(since, failingAt) : since;
      return (
        (latest(waitingAt, backAt, ...podMounts(mount).map(kubeletCouldStartAt)) ?? since) +
        timeoutMs
      );
    },
    provenUntil: (mount) =>
      Math.max(
        hungUntil(mount),
        unansweredUntil(mount.volume.clock, namedFailure(mount)),
        unansweredUntil(mount.volume.clock, bareTimeout(mount)),
      ),
    isSuspect: (mount) =>
      matters(namedFailure(mount)) ||
      // Events that show the pod placed would also show it getting past a passing error.
      (namedFailure(mount)?.via === 'event' &&
        mount.pod.operations.schedule?.succeededAt !== undefined) ||
      bareTimeout(mount) !== undefined ||
      (isSnapshot(mount.pod.object) && hungUntil(mount) > NEVER),
    operation: {
      name: 'mount',
      hasFault: (mount) =>
        matters(namedFailure(mount)) || bareTimeout(mount) !== undefined || inheritsFailure(mount),
    },
  },
  deviceSettling: {
    beganAt: (mount) => namedFailure(mount)?.firstAt,
    endsAt: ({ volume }, since) => since + volume.clock.settleMs * REPORT_SETTLING_FACTOR,
    provenUntil: (mount) => unansweredUntil(mount.volume.clock, namedFailure(mount)),
    isSuspect: () => true,
  },
  phantomTimeout: keepsFailing('phantom-mount-failure'),
  remountTimeout: keepsFailing('mount-stalled'),
  gracePeriod: {
    endsAt: (mount, since) => graceEndsAt(mount) ?? since,
    provenUntil: () => ALWAYS,
    // Nothing on a dead node will use the grace period to stop.
    isSuspect: (mount) => isSnapshot(mount.pod.object) && keepsVolumeOnDeadNode(mount),
    operation: {
      name: 'terminate',
      hasFault: keepsVolumeOnDeadNode,
      notBefore: (mount) => mount.pod.object?.createdAt,
    },
  },
  deadNodeTimeout: {
    beganAt: (mount) => latest(graceEndsAt(mount), mount.node?.readyChangedAt),
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['teardown-stalled'],
    provenUntil: podUntil,
    isSuspect: (mount) => isSnapshot(mount.pod.object),
  },
  teardownTimeout: {
    beganAt: (mount) => {
      const { deletingAt, gracePeriodSeconds = 0, finishedAt } = mount.pod.object ?? {};
      const requestedAt = deletingAt && deletingAt - gracePeriodSeconds * SECOND_MS;
      return teardownFailure(mount)?.firstAt ?? latest(requestedAt, finishedAt);
    },
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['teardown-stalled'],
    provenUntil: (mount) => {
      const { object } = mount.pod;
      const isStuck = exists(object) && object.deletingAt !== undefined;
      return Math.max(isStuck ? podUntil(mount) : NEVER, repeatedUntil(teardownFailure(mount)));
    },
    isSuspect: (mount) => matters(teardownFailure(mount)) || isSnapshot(mount.pod.object),
    operation: {
      name: 'terminate',
      hasFault: (mount) => matters(teardownFailure(mount)) || isOnDeadNode(mount),
    },
  },
  tearDownRetryTimeout: {
    beganAt: (mount) => unmountFailure(mount)?.firstAt,
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['unmount-stalled'],
    provenUntil: (mount) => {
      const { attachment, node } = mount;
      const isListed =
        attachment?.inUseSince !== undefined && !attachment.activeMounts.some(needsVolume);
      const listedUntil = isListed ? unchangedUntil(mount.volume.clock, node) : NEVER;
      return Math.max(listedUntil, repeatedUntil(unmountFailure(mount)));
    },
    isSuspect: (mount) => matters(unmountFailure(mount)),
  },
} satisfies Record<string, Timeout<Mount>>;
