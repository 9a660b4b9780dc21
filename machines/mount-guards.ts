// The guards and timeouts that mount.ts names.
import { holdsVolume, isLost, isSinglePod } from './attachment-state.js';
import { type Guard, inAnyState, type Wait } from './chart.js';
import {
  ALWAYS,
  exists,
  isSnapshot,
  latest,
  matters,
  NEVER,
  RETRY_CAP_MS,
  recurs,
  repeatedUntil,
  unansweredUntil,
  unchangedUntil,
} from './evidence.js';
import type { MountFacts as Facts, Failure, PodVolumeFacts } from './knowledge.js';
import {
  attachedAt,
  bareTimeout,
  isHeldUp,
  MOUNT_STAGES,
  type MountStage,
  mountStage,
  namedFailure,
  podVolumes,
  suspicion,
  teardownFailure,
} from './mount-state.js';
import {
  graceEndsAt,
  isOnDeadNode,
  isPastMounts,
  isRunning,
  mountsProvenAt,
  needsVolume,
  scheduledAt,
  startedAt,
} from './pod-state.js';
import { REPORT_SETTLING_FACTOR, volumeStage } from './volume-guards.js';

const reached =
  (stage: MountStage): Guard<Facts> =>
  (facts) =>
    MOUNT_STAGES.indexOf(mountStage(facts)) >= MOUNT_STAGES.indexOf(stage);
const isBefore =
  (stage: MountStage): Guard<Facts> =>
  (facts) =>
    !reached(stage)(facts);

const podUntil = ({ volume, mount }: Facts): number =>
  unchangedUntil(volume.hearing, mount.pod.object);

/** The scheduler's complaint, unless it only echoes a claim's own trouble or is out of date. */
function schedulingFailure(facts: Facts): Failure | undefined {
  const failure = facts.mount.pod.trails.schedule?.failure;
  if (!failure) return undefined;
  const volumes = podVolumes(facts).map(({ volume }) => volume);
  if (volumes.some((volume) => volumeStage(volume) === 'provisioning' || isLost(volume))) {
    return undefined;
  }
  const claimed = volumes.filter((volume) => !volume.perPod);
  const allBound = claimed.length > 0 && claimed.every((volume) => volumeStage(volume) === 'bound');
  return failure.problem === 'unboundClaim' && allBound ? undefined : failure;
}

/** The end of the grace period of a pod that has this pod's ReadWriteOncePod claim. */
function predecessorGraceEndsAt(facts: Facts): number | undefined {
  const users = podVolumes(facts)
    .filter(({ volume }) => isSinglePod(volume))
    .flatMap(({ volume }) => volume.mounts);
  return latest(...users.map(graceEndsAt));
}

/** The scheduler's complaint is one that any pod gets while its claim is bound or handed over. */
function awaitsSchedulerRetry(facts: Facts): boolean {
  const { problem, message = '' } = schedulingFailure(facts) ?? {};
  if (problem === 'unboundClaim') return true;
  const claimed = podVolumes(facts).filter(({ volume }) => isSinglePod(volume));
  const isTaken = claimed.some(({ volume }) =>
    volume.mounts.some((each) => each.pod.node !== undefined && needsVolume(each)),
  );
  return message.includes('ReadWriteOncePod') && claimed.length > 0 && !isTaken;
}

/** Kubelet's back-off is the volume's, so a pod that replaces a failing one hears nothing at first. */
const inheritsFailure = ({ volume, mount }: Facts): boolean =>
  volume.mounts.some(({ pod, known }) => {
    const { failure } = known.trails.mount ?? {};
    const isRecent =
      (failure?.lastAt ?? NEVER) + RETRY_CAP_MS >= (scheduledAt(mount.pod) ?? ALWAYS);
    return isRecent && matters(failure) && pod.node === mount.pod.node && !isPastMounts(pod);
  });

/** While one mount of a pod fails by name, the others are not hung. */
function isToBlame(facts: Facts): boolean {
  const own = suspicion(facts, facts);
  return own > 0 && facts.siblings.every((sibling) => suspicion(sibling, facts) <= own);
}

/** Kubelet starts on a volume when the node lists it, which can be a whole back-off late. */
function kubeletCouldStartAt({ mount: { attachment } }: PodVolumeFacts): number | undefined {
  if (!attachment?.node) return attachment?.known.attachedAt;
  const { listedSince, attachedAt: doneAt } = attachment.known;
  return listedSince ?? (doneAt === undefined ? undefined : doneAt + RETRY_CAP_MS);
}

/** A hang has no message: it takes the pod's object, and the Events that would show progress. */
function hungUntil(facts: Facts): number {
  const { volume, mount } = facts;
  const { object, eventSource } = mount.pod;
  if (object?.phase !== 'Pending' || isOnDeadNode(mount)) return NEVER;
  if (volume.perPod && !namedFailure(facts) && !bareTimeout(facts, facts)) return NEVER;
  const { eventsHeardUntil, heardUntil } = volume.hearing;
  const ownEventsUntil = eventSource === undefined ? NEVER : (heardUntil[eventSource] ?? NEVER);
  return Math.min(podUntil(facts), Math.max(eventsHeardUntil, ownEventsUntil));
}

/** A mount failure that came after the pod had its volumes. */
function failureAfterMount({ volume, mount }: Facts): Failure | undefined {
  const { pod, known } = mount;
  const failures = [known.trails.mount?.failure, known.trails.wait?.failure];
  // A listing says Running without saying since when, so only a failure still in rhythm counts.
  const provenAt = isRunning(pod)
    ? (startedAt(pod) ??
      (isSnapshot(pod.object) ? volume.hearing.now - RETRY_CAP_MS * 2 : undefined))
    : undefined;
  const after = provenAt ?? mountsProvenAt(pod) ?? ALWAYS;
  return failures.find((failure) => failure !== undefined && failure.lastAt > after);
}

/** After a node reboot the pod has run, but nothing of it is up and it must mount again. */
function mustRemount({ mount: { pod } }: Facts): boolean {
  return exists(pod.object) && !pod.object.sandboxed && !isRunning(pod);
}

const isPhantom = (facts: Facts): boolean =>
  isRunning(facts.mount.pod) && failureAfterMount(facts) !== undefined;
const failsToRemount = (facts: Facts): boolean =>
  mustRemount(facts) && failureAfterMount(facts) !== undefined;

function keepsComing(rule: 'phantom-mount-failure' | 'mount-stalled'): Wait<Facts> {
  return {
    began: (facts) => latest(failureAfterMount(facts)?.streakAt, startedAt(facts.mount.pod)),
    endsAt: (facts, since) =>
      Math.max(since, failureAfterMount(facts)?.streakAt ?? since) + facts.volume.timeoutsMs[rule],
    provenUntil: (facts) => repeatedUntil(failureAfterMount(facts)),
    isSuspect: (facts) => {
      const failure = failureAfterMount(facts);
      if (!failure || !recurs(failure)) return false;
      return facts.volume.hearing.now - failure.lastAt <= RETRY_CAP_MS;
    },
  };
}

const keepsVolumeOnDeadNode = ({ mount }: Facts): boolean =>
  isOnDeadNode(mount) && needsVolume(mount) && !!mount.attachment && holdsVolume(mount.attachment);

const unmountFailure = ({ mount }: Facts): Failure | undefined =>
  mount.known.trails.unmount?.failure;
const deviceIsMissing = (facts: Facts): boolean => namedFailure(facts)?.problem === 'deviceMissing';

export const mountGuards = {
  podIsScheduled: reached('waitingForVolume'),
  volumesAreReady: reached('mounting'),
  mountIsProven: reached('mounted'),
  podIsLeaving: reached('stopping'),
  containersHaveStopped: reached('tearingDown'),
  volumeIsCleanedUp: reached('done'),
  // A verdict under `mounting` stays: falling back to an earlier step is no recovery.
  lifeStartedOver: inAnyState<Facts>(
    MOUNT_STAGES.slice(1).flatMap((stage) => {
      const states =
        stage === 'mounting' ? ['.settingUp', '.behindSibling', '.deviceMissing'] : [''];
      return states.map((state): [string, Guard<Facts>] => [
        `mount.lifecycle.${stage}${state}`,
        isBefore(stage),
      ]);
    }),
  ),

  volumeBlocksScheduling: (facts: Facts) => schedulingFailure(facts) !== undefined,
  volumeAllowsScheduling: (facts: Facts) => schedulingFailure(facts) === undefined,
  predecessorIsStopping: (facts: Facts) =>
    facts.volume.hearing.now < (predecessorGraceEndsAt(facts) ?? NEVER),
  predecessorHasStopped: (facts: Facts) => predecessorGraceEndsAt(facts) === undefined,

  siblingIsToBlame: (facts: Facts) => !isToBlame(facts),
  thisVolumeIsToBlame: isToBlame,
  deviceIsMissing,
  deviceIsFound: (facts: Facts) => !deviceIsMissing(facts),

  failsWhileRunning: isPhantom,
  noLongerFailsWhileRunning: (facts: Facts) => !isPhantom(facts),
  failsToRemount,
  noLongerFailsToRemount: (facts: Facts) => !failsToRemount(facts),

  keepsVolumeOnDeadNode,
  nodeIsBackOrVolumeIsFree: (facts: Facts) => !keepsVolumeOnDeadNode(facts),

  tearDownFails: (facts: Facts) => unmountFailure(facts) !== undefined,
  tearDownSucceeded: (facts: Facts) => unmountFailure(facts) === undefined,
};

export const mountWaits = {
  scheduleTimeout: {
    began: (facts) => schedulingFailure(facts)?.firstAt,
    endsAt: (facts, since) => {
      // With the claim unseen, this wait stands in for provisioning and gets as long.
      const isUnbound = schedulingFailure(facts)?.problem === 'unboundClaim';
      const standsIn = isUnbound && facts.volume.claims.length === 0;
      return since + facts.volume.timeoutsMs[standsIn ? 'provision-stalled' : 'schedule-blocked'];
    },
    provenUntil: (facts) =>
      Math.max(podUntil(facts), unansweredUntil(facts.volume.hearing, schedulingFailure(facts))),
    isSuspect: () => true,
    operation: { name: 'schedule', hasFault: (facts) => !awaitsSchedulerRetry(facts) },
  },
  predecessorGracePeriod: {
    endsAt: (facts, since) => predecessorGraceEndsAt(facts) ?? since,
    provenUntil: () => ALWAYS,
    operation: {
      name: 'schedule',
      hasFault: () => false,
      notBefore: ({ mount }) => mount.pod.object?.createdAt,
    },
  },
  mountTimeout: {
    began: (facts) => {
      const { pod } = facts.mount;
      const named = namedFailure(facts);
      if (named) return latest(named.firstAt, pod.object?.createdAt);
      const waitingAt = pod.object ? scheduledAt(pod) : bareTimeout(facts, facts)?.firstAt;
      return waitingAt === undefined ? undefined : latest(waitingAt, attachedAt(facts));
    },
    endsAt: (facts, since) => {
      const timeoutMs = facts.volume.timeoutsMs['mount-stalled'];
      const named = namedFailure(facts);
      const failingAt = latest(named?.streakAt, facts.mount.pod.object?.createdAt) ?? since;
      if (named && named.lastAt >= failingAt + timeoutMs) return failingAt + timeoutMs;
      if (facts.siblings.some(isHeldUp)) return ALWAYS;
      // A kubelet that was down gets its time from when it is back.
      const backAt = facts.mount.node?.readyChangedAt;
      // A failure that looked like noise counts from its start, once it recurs.
      const waitingAt = named && recurs(named) ? Math.min(since, failingAt) : since;
      return (
        (latest(waitingAt, backAt, ...podVolumes(facts).map(kubeletCouldStartAt)) ?? since) +
        timeoutMs
      );
    },
    provenUntil: (facts) =>
      Math.max(
        hungUntil(facts),
        unansweredUntil(facts.volume.hearing, namedFailure(facts)),
        unansweredUntil(facts.volume.hearing, bareTimeout(facts, facts)),
      ),
    isSuspect: (facts) =>
      matters(namedFailure(facts)) ||
      // Events that show the pod placed would also show it getting past a passing error.
      (namedFailure(facts)?.via === 'event' &&
        facts.mount.pod.trails.schedule?.succeededAt !== undefined) ||
      bareTimeout(facts, facts) !== undefined ||
      (isSnapshot(facts.mount.pod.object) && hungUntil(facts) > NEVER),
    operation: {
      name: 'mount',
      hasFault: (facts) =>
        matters(namedFailure(facts)) ||
        bareTimeout(facts, facts) !== undefined ||
        inheritsFailure(facts),
    },
  },
  deviceSettling: {
    began: (facts) => namedFailure(facts)?.firstAt,
    endsAt: ({ volume }, since) => since + volume.hearing.settleMs * REPORT_SETTLING_FACTOR,
    provenUntil: (facts) => unansweredUntil(facts.volume.hearing, namedFailure(facts)),
    isSuspect: () => true,
  },
  phantomTimeout: keepsComing('phantom-mount-failure'),
  remountTimeout: keepsComing('mount-stalled'),
  gracePeriod: {
    endsAt: ({ mount }, since) => graceEndsAt(mount) ?? since,
    provenUntil: () => ALWAYS,
    // Nothing on a dead node will use the grace period to stop.
    isSuspect: (facts) => isSnapshot(facts.mount.pod.object) && keepsVolumeOnDeadNode(facts),
    operation: {
      name: 'terminate',
      hasFault: keepsVolumeOnDeadNode,
      notBefore: ({ mount }) => mount.pod.object?.createdAt,
    },
  },
  deadNodeTimeout: {
    began: ({ mount }) => latest(graceEndsAt(mount), mount.node?.readyChangedAt),
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['teardown-stalled'],
    provenUntil: podUntil,
    isSuspect: ({ mount }) => isSnapshot(mount.pod.object),
  },
  teardownTimeout: {
    began: ({ mount }) => {
      const { deletingAt, gracePeriodSeconds = 0, finishedAt } = mount.pod.object ?? {};
      const requestedAt = deletingAt && deletingAt - gracePeriodSeconds * 1000;
      return teardownFailure(mount)?.firstAt ?? latest(requestedAt, finishedAt);
    },
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['teardown-stalled'],
    provenUntil: (facts) => {
      const { object } = facts.mount.pod;
      const isStuck = exists(object) && object.deletingAt !== undefined;
      return Math.max(
        isStuck ? podUntil(facts) : NEVER,
        repeatedUntil(teardownFailure(facts.mount)),
      );
    },
    isSuspect: ({ mount }) => matters(teardownFailure(mount)) || isSnapshot(mount.pod.object),
    operation: {
      name: 'terminate',
      hasFault: ({ mount }) => matters(teardownFailure(mount)) || isOnDeadNode(mount),
    },
  },
  tearDownRetryTimeout: {
    began: (facts) => unmountFailure(facts)?.firstAt,
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['unmount-stalled'],
    provenUntil: (facts) => {
      const { attachment, node } = facts.mount;
      const isListed =
        attachment?.known.inUseSince !== undefined && !attachment.mounts.some(needsVolume);
      const listedUntil = isListed ? unchangedUntil(facts.volume.hearing, node) : NEVER;
      return Math.max(listedUntil, repeatedUntil(unmountFailure(facts)));
    },
    isSuspect: (facts) => matters(unmountFailure(facts)),
  },
} satisfies Record<string, Wait<Facts>>;
