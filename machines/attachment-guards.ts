// The guards and timeouts that attachment.ts names.
import { MINUTE_MS, SECOND_MS } from '../schemas/duration.js';
import {
  attachFailure,
  awaitsAttach,
  isAttached,
  isBeingDeleted,
  isHeldElsewhere,
  isLost,
  isRecordedAttached,
  isRetryingDetach,
  occupiesNode,
  otherHolders,
  podsAreKnown,
  refusal,
  retryEndsAt,
  unseenDetachEndsAt,
} from './attachment-state.js';
import type { Guard, Wait } from './chart.js';
import {
  ALWAYS,
  earliest,
  exists,
  isSnapshot,
  latest,
  matters,
  NEVER,
  repeatedUntil,
  unansweredUntil,
  unchangedUntil,
} from './evidence.js';
import type { AttachmentView, AttachmentFacts as Facts, Failure, MountView } from './knowledge.js';
import {
  graceEndsAt,
  isOnDeadNode,
  isPastMounts,
  isTerminating,
  needsVolume,
  removedAt,
  scheduledAt,
  startedAt,
} from './pod-state.js';
import { remembered } from './remembered.js';

/** A NodeStage call in flight holds the volume for its full 2m; then come unstage and a status tick. */
const CALL_IN_FLIGHT_ALLOWANCE_MS = 20 * SECOND_MS;

/** A holder that is already gone may have spent this long stopping, unseen. */
const LONGEST_USUAL_GRACE_MS = 10 * MINUTE_MS;

/** No pod is left on the node, and none has a failing TearDown that explains a delay. */
const podsHaveLeft = ({ volume, here }: Facts): boolean =>
  podsAreKnown(volume) &&
  !here.mounts.some((mount) => occupiesNode(mount) || mount.known.trails.unmount?.failure);

function unstageFailure({ here }: Facts): Failure | undefined {
  const wantedAgain = here.mounts.some((mount) => mount.pod.object && needsVolume(mount));
  return wantedAgain ? undefined : here.known.trails.unstage?.failure;
}

/** A dead node's `volumesInUse` is frozen, so it means nothing once the volume is detached. */
function kubeletHolds(facts: Facts): boolean {
  const { here } = facts;
  if (isOnDeadNode(here) && !isRecordedAttached(here)) return false;
  return here.known.inUseSince !== undefined || unstageFailure(facts) !== undefined;
}

const unmountIsDue = (facts: Facts): boolean =>
  kubeletHolds(facts) && (podsHaveLeft(facts) || unstageFailure(facts) !== undefined);

function isDetaching(facts: Facts): boolean {
  const { volume, here } = facts;
  if (isBeingDeleted(here)) return true;
  const { started, failure } = here.known.trails.detach ?? {};
  if (!here.known.object && (started || failure)) {
    const keptForPod = isRecordedAttached(here) && here.mounts.some(needsVolume);
    if (!keptForPod) return true;
  }
  const stillAttached = isRecordedAttached(here) || isRetryingDetach(volume, here);
  return stillAttached && podsHaveLeft(facts) && !kubeletHolds(facts);
}

type Stage = 'detached' | 'attaching' | 'waitingForDetach' | 'attached' | 'detaching';

export const controllerStage = remembered((facts: Facts): Stage => {
  if (isDetaching(facts)) return 'detaching';
  if (isHeldElsewhere(facts)) return 'waitingForDetach';
  if (isAttached(facts.here)) return 'attached';
  return awaitsAttach(facts) && !isLost(facts.volume) ? 'attaching' : 'detached';
});

const stageIs =
  (...stages: Stage[]): Guard<Facts> =>
  (facts) =>
    stages.includes(controllerStage(facts));
const stageIsNot =
  (...stages: Stage[]): Guard<Facts> =>
  (facts) =>
    !stages.includes(controllerStage(facts));

/** Pods on other nodes that keep the volume there. Without its object, only a stopping one counts. */
const holderPods = ({ volume, here }: Facts): MountView[] =>
  volume.mounts.filter(
    (mount) =>
      mount.attachment !== here &&
      needsVolume(mount) &&
      (mount.pod.object ? mount.pod.object.running : graceEndsAt(mount) !== undefined),
  );

/** When the last holder's grace period ends, if every holder is stopping. */
function holdersGraceEndsAt(facts: Facts): number | undefined {
  const ends = holderPods(facts).map(graceEndsAt);
  return ends.includes(undefined) ? undefined : latest(...ends);
}

const wantedSince = ({ here }: Facts): number | undefined =>
  earliest(...here.mounts.filter(needsVolume).map(({ pod }) => pod.object && scheduledAt(pod)));

function waitedForHolderSince(facts: Facts): number | undefined {
  const failure = refusal(facts);
  const since = wantedSince(facts) ?? failure?.firstAt ?? facts.here.known.object?.createdAt;
  if (since === undefined) return undefined;
  const holders = otherHolders(facts);
  const isLeft = holderPods(facts).length === 0;
  const stopped = holders
    .flatMap(({ mounts }) => mounts)
    .filter(({ pod }) => isLeft && isTerminating(pod));
  const releasedAt = latest(
    holdersGraceEndsAt(facts),
    ...stopped.map(({ pod }) => pod.object?.finishedAt),
    ...holders.map(({ known }) => known.object?.deletingAt),
  );
  if (releasedAt !== undefined) return Math.max(since, releasedAt);
  const hasDetached =
    holders.length === 0 && isLeft && exists(facts.here.node) && podsAreKnown(facts.volume);
  const holderLeftUnseen =
    failure?.holder?.pods !== undefined &&
    (hasDetached ||
      holders.some((here) => !isOnDeadNode(here) && podsHaveLeft({ volume: facts.volume, here })));
  const isRecent = facts.volume.hearing.now - since < LONGEST_USUAL_GRACE_MS;
  return holderLeftUnseen && isRecent ? undefined : since;
}

const cannotLetGo = (here: AttachmentView): boolean =>
  matters(here.known.trails.detach?.failure) || (isOnDeadNode(here) && !isBeingDeleted(here));

/** Any move is refused with Multi-Attach at first. That is a fault if the holder is not leaving. */
function handoverHasFault(facts: Facts): boolean {
  if (otherHolders(facts).some(cannotLetGo)) return true;
  const problem = refusal(facts)?.problem;
  if (problem !== 'multiAttach') return problem !== undefined;
  return holderPods(facts).some((mount) => graceEndsAt(mount) === undefined);
}

/** The last sign of a pod on the node. A pod that is gone leaves only its Events. */
function lastNeededAt({ volume, here }: Facts): number | undefined {
  const refusals = volume.attachments.map(({ known }) => known.trails.attach?.failure);
  return latest(
    here.known.object?.createdAt,
    ...refusals.map((failure) => (failure?.holder?.pods ? failure.firstAt : undefined)),
    ...here.mounts.map(({ pod }) =>
      latest(
        pod.object?.finishedAt,
        pod.trails.stop?.started?.firstAt,
        startedAt(pod),
        scheduledAt(pod),
      ),
    ),
  );
}

/** When a detach that shows only in `volumesAttached` was first tried, with no pod there since. */
function firstTriedAt({ here: { known, mounts } }: Facts): number | undefined {
  if (!known.relisted) return undefined;
  const leftAt = mounts.map(({ pod }) => pod.object?.finishedAt ?? removedAt(pod));
  return latest(known.firstUnlistedAt, ...leftAt);
}

/** An attach that has said nothing yet may be waiting for a detach to end. */
function heldBackUntil(facts: Facts): number | undefined {
  const failure = attachFailure(facts);
  const hasBegun = facts.here.known.object || (failure && failure.problem !== 'multiAttach');
  return hasBegun ? undefined : unseenDetachEndsAt(facts.volume);
}

/** Up to when the object that records this attachment is known not to have changed. */
const recordUntil = ({ volume, here }: Facts): number =>
  unchangedUntil(volume.hearing, here.known.object ?? here.node);

/** Up to when the node is known to have gone on wanting the volume. */
function wantedUntil({ volume, here }: Facts): number {
  const objects = here.mounts.filter(needsVolume).map(({ pod }) => pod.object);
  const requests = exists(here.known.object) ? [...objects, here.known.object] : objects;
  return Math.max(NEVER, ...requests.map((object) => unchangedUntil(volume.hearing, object)));
}

const isRecordedInSnapshot = ({ here }: Facts): boolean =>
  isSnapshot(here.known.object ?? here.node);

/** Only a name that was in use well before the detach is a mount; a later one is a new pod's wish. */
function wasInUseAtDetach(facts: Facts): boolean {
  const { known, node, mounts } = facts.here;
  if (known.forced && (node?.via !== 'watch' || known.forced.problem === 'outOfBand')) {
    const { unstage, attach } = known.trails;
    return (unstage?.succeededAt ?? NEVER) <= (attach?.succeededAt ?? NEVER);
  }
  const { detachBeganAt, inUseSince } = known;
  if (detachBeganAt === undefined) return false;
  // Without a timestamp of its own, the detach may have begun a skew before it was seen.
  const skewMs = known.object?.deletingAt === undefined ? facts.volume.hearing.settleMs : 0;
  const ranBefore = (mount: MountView): boolean =>
    !mount.known.unused &&
    mount.pod.object?.running === true &&
    needsVolume(mount) &&
    (startedAt(mount.pod) ?? ALWAYS) < detachBeganAt - skewMs;
  if (mounts.some(ranBefore)) return true;
  if (inUseSince === 0) return podsHaveLeft(facts);
  // The controller decides when it takes the name off the list, which may be well before it acts.
  const wasUnlisted =
    known.listedSince === undefined && (known.unlistedAt ?? NEVER) >= (known.attachedAt ?? NEVER);
  const decidedAt =
    earliest(detachBeganAt, wasUnlisted ? known.unlistedAt : undefined) ?? detachBeganAt;
  return inUseSince !== undefined && inUseSince <= decidedAt - facts.volume.hearing.settleMs;
}

/** A pod that has gone since was running at the detach, by the API server's own timestamps. */
function ranThroughDetach({ here: { known, mounts } }: Facts): boolean {
  const beganAt = known.object?.deletingAt ?? ALWAYS;
  return mounts.some(
    ({ pod, known: { unused } }) =>
      !unused && (startedAt(pod) ?? ALWAYS) < beganAt && beganAt < (pod.ranUntil ?? NEVER),
  );
}

const isAttachedToStay = ({ here }: Pick<Facts, 'here'>): boolean =>
  isAttached(here) && !isBeingDeleted(here) && here.known.forced === undefined;

const detachBeganAt = ({ here: { known } }: Facts): number | undefined =>
  known.forced?.at ?? known.detachBeganAt;

const isDetachedUnderMount = (facts: Facts): boolean =>
  wasInUseAtDetach(facts) && !isAttachedToStay(facts);

export const attachmentGuards = {
  attachIsWanted: stageIs('attaching', 'waitingForDetach'),
  attachIsDone: stageIs('attached', 'detaching'),
  attachIsNotWanted: stageIs('detached'),
  anotherNodeHoldsIt: stageIs('waitingForDetach'),
  noOtherNodeHoldsIt: stageIsNot('waitingForDetach'),
  holderIsStopping: (facts) => facts.volume.hearing.now < (holdersGraceEndsAt(facts) ?? NEVER),
  holderHasStopped: (facts) => holdersGraceEndsAt(facts) === undefined,
  detachIsDue: stageIs('detaching'),
  attachmentIsGone: stageIsNot('attached', 'detaching'),
  neededAgain: stageIs('attached'),

  kubeletHoldsIt: kubeletHolds,
  kubeletReleasedIt: (facts) => !kubeletHolds(facts),
  unmountIsDue,
  podIsBack: (facts) => kubeletHolds(facts) && !unmountIsDue(facts),

  detachedUnderMount: isDetachedUnderMount,
  wasUnmountedFirst: (facts) => !wasInUseAtDetach(facts) && !ranThroughDetach(facts),
  attachedElsewhereSince: (facts) =>
    facts.volume.attachments.some(
      (here) =>
        here !== facts.here &&
        isAttachedToStay({ here }) &&
        (here.known.attachedAt ?? NEVER) >= (detachBeganAt(facts) ?? ALWAYS),
    ),
  unmountedOrReattached: (facts) => !isDetachedUnderMount(facts),
} satisfies Record<string, Guard<Facts>>;

export const attachmentWaits = {
  attachTimeout: {
    began: (facts) => {
      const { object, trails } = facts.here.known;
      if (exists(object)) return latest(object.createdAt, facts.volume.lastDetachAt);
      if (trails.attach?.failure?.problem === 'multiAttach') return facts.volume.lastDetachAt;
      return attachFailure(facts)?.firstAt ?? wantedSince(facts);
    },
    endsAt: (facts, since) =>
      Math.max(since, heldBackUntil(facts) ?? since) + facts.volume.timeoutsMs['attach-stalled'],
    provenUntil: (facts) =>
      Math.max(
        Math.min(wantedUntil(facts), recordUntil(facts)),
        unansweredUntil(facts.volume.hearing, attachFailure(facts)),
      ),
    isSuspect: (facts) => matters(attachFailure(facts)) || isRecordedInSnapshot(facts),
    operation: {
      name: 'attach',
      hasFault: (facts) =>
        attachFailure(facts)?.problem !== 'multiAttach' && matters(attachFailure(facts)),
      notBefore: wantedSince,
    },
  },
  holderGracePeriod: {
    endsAt: (facts, since) => holdersGraceEndsAt(facts) ?? since,
    provenUntil: () => ALWAYS,
    operation: { name: 'attach', hasFault: () => false, notBefore: wantedSince },
  },
  handoverTimeout: {
    began: waitedForHolderSince,
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['attached-elsewhere'],
    provenUntil: (facts) => {
      const { volume } = facts;
      const held = otherHolders(facts).map((here) => recordUntil({ volume, here }));
      return Math.max(
        Math.min(wantedUntil(facts), Math.max(NEVER, ...held)),
        unansweredUntil(volume.hearing, refusal(facts)),
      );
    },
    isSuspect: (facts) =>
      refusal(facts) !== undefined ||
      otherHolders(facts).some((here) => isRecordedInSnapshot({ volume: facts.volume, here })),
    operation: { name: 'attach', hasFault: handoverHasFault, notBefore: wantedSince },
  },
  detachTimeout: {
    began: (facts) => {
      const { object, trails } = facts.here.known;
      const { failure, started } = trails.detach ?? {};
      return (
        object?.deletingAt ?? earliest(failure?.firstAt, started?.firstAt, firstTriedAt(facts))
      );
    },
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['detach-stalled'],
    provenUntil: (facts) => {
      const { volume, here } = facts;
      if (isBeingDeleted(here)) return recordUntil(facts);
      const unused = isRecordedAttached(here) && podsHaveLeft(facts);
      const recorded = unused ? Math.min(recordUntil(facts), volume.podsKnownUntil) : NEVER;
      return Math.max(recorded, repeatedUntil(here.known.trails.detach?.failure));
    },
    isSuspect: (facts) =>
      matters(facts.here.known.trails.detach?.failure) ||
      (isRecordedInSnapshot(facts) &&
        (isRecordedAttached(facts.here) || isBeingDeleted(facts.here))),
    operation: {
      name: 'detach',
      hasFault: ({ here }) => cannotLetGo(here),
      notBefore: lastNeededAt,
    },
  },
  unmountTimeout: {
    began: (facts) =>
      unstageFailure(facts)?.firstAt ??
      latest(...facts.here.mounts.map(({ pod }) => pod.object?.finishedAt)),
    endsAt: ({ volume, here }, since) => {
      const mayBeStaging = here.mounts.some(({ pod }) => pod.object && !isPastMounts(pod));
      const allowanceMs = mayBeStaging ? CALL_IN_FLIGHT_ALLOWANCE_MS : 0;
      return since + volume.timeoutsMs['unmount-stalled'] + allowanceMs;
    },
    provenUntil: (facts) => {
      const { volume, here } = facts;
      const listed = here.known.inUseSince !== undefined;
      const listedUntil = listed ? unchangedUntil(volume.hearing, here.node) : NEVER;
      const unusedUntil = Math.min(listedUntil, volume.podsKnownUntil);
      return Math.max(unusedUntil, repeatedUntil(unstageFailure(facts)));
    },
    isSuspect: (facts) => matters(unstageFailure(facts)) || isSnapshot(facts.here.node),
    operation: {
      name: 'unmount',
      hasFault: (facts) => matters(unstageFailure(facts)) || isOnDeadNode(facts.here),
      notBefore: lastNeededAt,
    },
  },
  detachSettling: {
    began: detachBeganAt,
    endsAt: ({ volume }, since) => since + volume.hearing.settleMs,
    provenUntil: (facts) => {
      const { volume, here } = facts;
      if (here.known.forced) return ALWAYS;
      const mounted = here.node ?? here.mounts.find(needsVolume)?.pod.object;
      return unchangedUntil(volume.hearing, mounted);
    },
    isSuspect: (facts) => facts.here.known.forced !== undefined || isRecordedInSnapshot(facts),
    operation: {
      name: 'detach',
      hasFault: ({ here }) =>
        here.known.forced !== undefined || isOnDeadNode(here) || here.mounts.some(needsVolume),
    },
  },
} satisfies Record<string, Wait<Facts>>;

/** Guards that read the clock change their answer at this time, with no new fact. */
export const attachmentChangesAt = ({ here }: Facts): number | undefined => retryEndsAt(here);
