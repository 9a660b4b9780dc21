// The guards, timeouts and actions that attachment.ts names.
import type { AnyEventObject } from 'xstate';
import { MINUTE_MS, SECOND_MS } from '../schemas/duration.js';
import type { Attachment, Detach, Failure, Mount } from './actual-state.js';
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
  outOfBandDetach,
  refusal,
  unseenDetachEndsAt,
} from './attachment-state.js';
import type { Condition, Context, Reducer } from './chart.js';
import type { DetachEvent } from './events.js';
import {
  ALWAYS,
  earliest,
  exists,
  isSnapshot,
  isTableRow,
  isWatched,
  latest,
  matters,
  NEVER,
  RETRY_CAP_MS,
  repeatedUntil,
  unansweredUntil,
  unchangedUntil,
} from './evidence.js';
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
import type { Timeout } from './timeout.js';
import { podsAreKnown } from './volume-state.js';

/** A NodeStage call in flight holds the volume for its full 2m; then come unstage and a status tick. */
const CALL_IN_FLIGHT_ALLOWANCE_MS = 20 * SECOND_MS;

/** A holder that is already gone may have spent this long stopping, unseen. */
const LONGEST_USUAL_GRACE_MS = 10 * MINUTE_MS;

/** No pod is left on the node, and none has a failing TearDown that explains a delay. */
const podsHaveLeft = ({ volume, activeMounts }: Attachment): boolean =>
  !activeMounts.some((mount) => occupiesNode(mount) || mount.operations.unmount?.failure) &&
  podsAreKnown(volume);

function unstageFailure({ operations, activeMounts }: Attachment): Failure | undefined {
  const failure = operations.unstage?.failure;
  const isWantedAgain = failure && activeMounts.some((m) => m.pod.object && needsVolume(m));
  return isWantedAgain ? undefined : failure;
}

/** A dead node's `volumesInUse` is frozen, so it means nothing once the volume is detached. */
function kubeletHolds(attachment: Attachment): boolean {
  if (attachment.inUseSince === undefined && !unstageFailure(attachment)) return false;
  return isRecordedAttached(attachment) || !isOnDeadNode(attachment);
}

function detachHasBegun(attachment: Attachment): boolean {
  // A table has no column for the deletion of a VolumeAttachment.
  if (attachment.object && !isTableRow(attachment.object)) return isBeingDeleted(attachment);
  const { started, failure } = attachment.operations.detach ?? {};
  if (!started && !failure) return false;
  return !(isRecordedAttached(attachment) && attachment.activeMounts.some(needsVolume));
}

const nothingNeedsIt = (attachment: Attachment): boolean =>
  (isRecordedAttached(attachment) || isRetryingDetach(attachment)) &&
  !kubeletHolds(attachment) &&
  podsHaveLeft(attachment);

/** Pods on other nodes that keep the volume there. Without its object, only a stopping one counts. */
const holderPods = (attachment: Attachment): Mount[] =>
  attachment.volume.mounts.filter(
    (mount) =>
      mount.attachment !== attachment &&
      needsVolume(mount) &&
      (mount.pod.object ? mount.pod.object.running : graceEndsAt(mount) !== undefined),
  );

/** When the last holder's grace period ends, if every holder is stopping. */
function holdersGraceEndsAt(attachment: Attachment): number | undefined {
  const ends = holderPods(attachment).map(graceEndsAt);
  return ends.includes(undefined) ? undefined : latest(...ends);
}

const runsOnVolume = (mount: Mount): boolean =>
  !mount.unused && mount.pod.object?.running === true && needsVolume(mount);

/**
 * The pod has its mount from an earlier VolumeAttachment. Its own timestamp and the order of the
 * watches must both say so, since either can be skewed.
 */
function predatesAttachment({ pod }: Mount, { object, attachedAt }: Attachment): boolean {
  if (!exists(object) || (startedAt(pod) ?? ALWAYS) >= (object.createdAt ?? NEVER)) return false;
  return !object.attached || (pod.sandboxedAt ?? ALWAYS) < (attachedAt ?? NEVER);
}

/** Only a name that was in use well before the detach is a mount; a later one is a new pod's. */
function wasInUseAtDetach(attachment: Attachment): boolean {
  const { beganAt, forced } = attachment.detach ?? {};
  if (forced && (!isWatched(attachment.node) || forced.problem === 'outOfBand')) {
    const { unstage, attach } = attachment.operations;
    return (unstage?.succeededAt ?? NEVER) <= (attach?.succeededAt ?? NEVER);
  }
  if (beganAt === undefined) return false;
  const { object, inUseSince, listedSince, unlistedAt, attachedAt, volume } = attachment;
  const { settleMs } = volume.clock;
  // Without a timestamp of its own, the detach may have begun a skew before it was seen.
  const skewMs = object?.deletingAt === undefined ? settleMs : 0;
  const ranBefore = (mount: Mount): boolean =>
    runsOnVolume(mount) &&
    ((startedAt(mount.pod) ?? ALWAYS) < beganAt - skewMs || predatesAttachment(mount, attachment));
  if (attachment.activeMounts.some(ranBefore)) return true;
  if (inUseSince === 0) return podsHaveLeft(attachment);
  // The controller decides when it takes the name off the list, which may be well before it acts.
  const wasUnlisted = listedSince === undefined && (unlistedAt ?? NEVER) >= (attachedAt ?? NEVER);
  const decidedAt = Math.min(beganAt, wasUnlisted ? (unlistedAt ?? ALWAYS) : ALWAYS);
  return inUseSince !== undefined && inUseSince <= decidedAt - settleMs;
}

/** A pod that has gone since was running at the detach, by the API server's own timestamps. */
function ranThroughDetach({ object, mounts }: Attachment): boolean {
  const beganAt = object?.deletingAt ?? ALWAYS;
  return mounts.some(
    ({ pod, unused }) =>
      !unused && (startedAt(pod) ?? ALWAYS) < beganAt && beganAt < (pod.ranUntil ?? NEVER),
  );
}

const isAttachedToStay = (attachment: Attachment): boolean =>
  isAttached(attachment) && !isBeingDeleted(attachment) && !attachment.detach?.forced;

const detachBeganAt = ({ detach }: Attachment): number | undefined =>
  detach?.forced?.at ?? detach?.beganAt;

/** Attaching the disk again does not mend the mount of a pod that runs on. */
const isDetachedUnderMount = (attachment: Attachment): boolean =>
  wasInUseAtDetach(attachment) &&
  (!isAttachedToStay(attachment) ||
    attachment.activeMounts.some(
      (mount) => runsOnVolume(mount) && predatesAttachment(mount, attachment),
    ));

export const attachmentGuards = {
  detachHasBegun,
  nothingNeedsIt,
  anotherNodeHoldsIt: (attachment) =>
    isHeldElsewhere(attachment) && !detachHasBegun(attachment) && !nothingNeedsIt(attachment),
  attachIsDone: isAttached,
  attachIsWanted: (attachment) => awaitsAttach(attachment) && !isLost(attachment.volume),
  notAttached: () => true,
  holderIsStopping: (attachment, now) => now < (holdersGraceEndsAt(attachment) ?? NEVER),
  holderIsNotStopping: (attachment) => holdersGraceEndsAt(attachment) === undefined,

  kubeletReleasedIt: (attachment) => !kubeletHolds(attachment),
  unmountIsDue: (attachment) => podsHaveLeft(attachment) || !!unstageFailure(attachment),
  kubeletHoldsIt: kubeletHolds,

  detachedUnderMount: isDetachedUnderMount,
  wasUnmountedFirst: (attachment) => !wasInUseAtDetach(attachment) && !ranThroughDetach(attachment),
  attachedElsewhereSince: (attachment) =>
    attachment.volume.attachments.some(
      (other) =>
        other !== attachment &&
        isAttachedToStay(other) &&
        (other.attachedAt ?? NEVER) >= (detachBeganAt(attachment) ?? ALWAYS),
    ),
  // One that flaps will be detached again, and that is the same finding.
  unmountedOrReattached: (attachment) =>
    !isDetachedUnderMount(attachment) && !attachment.volume.tags.includes('flapping'),
  storageLacksAttachment: (attachment) => outOfBandDetach(attachment) !== undefined,
  oldMountIsGone: (attachment) => outOfBandDetach(attachment) === undefined,
} satisfies Record<string, Condition<Attachment>>;

export const detachGuards = {
  // An in-tree detach that fails puts the name back on the list, until the next try.
  cameStraightBack: ({ event }) =>
    event.type === 'volumesAttached.added' &&
    event.at - (event.removedAt ?? NEVER) <= RETRY_CAP_MS &&
    !event.isInUse,
  // The controller says "force detaching" at every retry of a detach that began safely.
  detachBeganByForce: ({ context, event }) =>
    event.type === 'detach.forced' && !event.wasTriedBefore && !context.detach?.forced,
  followsForcedDetach: ({ context, event }) =>
    event.type === 'attach.succeeded' && (context.detach?.forced?.at ?? ALWAYS) < event.at,
} satisfies Record<string, (args: { context: Context<Attachment>; event: DetachEvent }) => boolean>;

/** The rest of this second is not in yet, so the subject is put aside until its cluster event. */
const setDetach =
  (change: (event: AnyEventObject, detach: Detach) => Detach): Reducer<Attachment> =>
  (context, event) => {
    const detach = { ...context.detach, ...change(event, context.detach ?? {}) };
    const isEmpty = Object.values(detach).every((value) => value === undefined);
    return { ...context, change: undefined, detach: isEmpty ? undefined : detach };
  };

export const detachActions = {
  noteDetachBegan: setDetach(({ at }) => ({ beganAt: at })),
  clearDetachBegan: setDetach(() => ({ beganAt: undefined })),
  noteRetry: setDetach(({ removedAt }, own) => ({ retryingSince: own.retryingSince ?? removedAt })),
  clearRetry: setDetach(() => ({ retryingSince: undefined })),
  noteForced: setDetach(({ report }) => ({ forced: report })),
  clearForced: setDetach(() => ({ forced: undefined })),
  mergeDetach: setDetach(({ detach: other }, own) => ({
    beganAt: own.beganAt ?? other.beganAt,
    retryingSince: own.retryingSince ?? other.retryingSince,
    forced: own.forced ?? other.forced,
  })),
};

const wantedSince = ({ activeMounts }: Attachment): number | undefined =>
  earliest(...activeMounts.filter(needsVolume).map(({ pod }) => pod.object && scheduledAt(pod)));

function waitedForHolderSince(attachment: Attachment): number | undefined {
  const { volume, object, node } = attachment;
  const failure = refusal(attachment);
  const since = wantedSince(attachment) ?? failure?.firstAt ?? object?.createdAt;
  if (since === undefined) return undefined;
  const holders = otherHolders(attachment);
  const isLeft = holderPods(attachment).length === 0;
  const stopped = holders
    .flatMap(({ mounts }) => mounts)
    .filter(({ pod }) => isLeft && isTerminating(pod));
  const releasedAt = latest(
    holdersGraceEndsAt(attachment),
    ...stopped.map(({ pod }) => pod.object?.finishedAt),
    ...holders.map((holder) => holder.object?.deletingAt),
  );
  if (releasedAt !== undefined) return Math.max(since, releasedAt);
  const hasDetached = holders.length === 0 && isLeft && exists(node) && podsAreKnown(volume);
  const holderLeftUnseen =
    failure?.holder?.pods !== undefined &&
    (hasDetached || holders.some((holder) => !isOnDeadNode(holder) && podsHaveLeft(holder)));
  const isRecent = volume.clock.now - since < LONGEST_USUAL_GRACE_MS;
  return holderLeftUnseen && isRecent ? undefined : since;
}

const cannotLetGo = (holder: Attachment): boolean =>
  matters(holder.operations.detach?.failure) || (isOnDeadNode(holder) && !isBeingDeleted(holder));

/** Any move is refused with Multi-Attach at first. That is a fault if the holder is not leaving. */
function handoverHasFault(attachment: Attachment): boolean {
  if (otherHolders(attachment).some(cannotLetGo)) return true;
  const problem = refusal(attachment)?.problem;
  if (problem !== 'multiAttach') return problem !== undefined;
  return holderPods(attachment).some((mount) => graceEndsAt(mount) === undefined);
}

/** The last sign of a pod on the node. A pod that is gone leaves only its Events. */
function lastNeededAt({ volume, object, mounts }: Attachment): number | undefined {
  const refusals = volume.attachments.map(({ operations }) => operations.attach?.failure);
  return latest(
    object?.createdAt,
    ...refusals.map((failure) => (failure?.holder?.pods ? failure.firstAt : undefined)),
    ...mounts.map(({ pod }) =>
      latest(
        pod.object?.finishedAt,
        pod.operations.stop?.started?.firstAt,
        startedAt(pod),
        scheduledAt(pod),
      ),
    ),
  );
}

/** When a detach that shows only in `volumesAttached` was first tried, with no pod there since. */
function firstTriedAt({ detach, mounts }: Attachment): number | undefined {
  if (detach?.retryingSince === undefined) return undefined;
  const leftAt = mounts.map(({ pod }) => pod.object?.finishedAt ?? removedAt(pod));
  return latest(detach.retryingSince, ...leftAt);
}

/** An attach that has said nothing yet may be waiting for a detach to end. */
function heldBackUntil(attachment: Attachment): number | undefined {
  if (attachment.object) return undefined;
  const failure = attachFailure(attachment);
  const hasBegun = failure && failure.problem !== 'multiAttach';
  return hasBegun ? undefined : unseenDetachEndsAt(attachment.volume);
}

/** Up to when the object that records this attachment is known not to have changed. */
const recordUntil = ({ volume, object, node }: Attachment): number =>
  unchangedUntil(volume.clock, object ?? node);

/** Up to when the node is known to have gone on wanting the volume. */
function wantedUntil({ volume, object, activeMounts }: Attachment): number {
  const pods = activeMounts.filter(needsVolume).map(({ pod }) => pod.object);
  const requests = exists(object) ? [...pods, object] : pods;
  return Math.max(NEVER, ...requests.map((request) => unchangedUntil(volume.clock, request)));
}

const isRecordedInSnapshot = ({ object, node }: Attachment): boolean => isSnapshot(object ?? node);

export const attachmentTimeouts = {
  attachTimeout: {
    beganAt: (attachment) => {
      const { object, operations, volume } = attachment;
      if (exists(object)) return latest(object.createdAt, volume.lastDetachAt);
      if (operations.attach?.failure?.problem === 'multiAttach') return volume.lastDetachAt;
      return attachFailure(attachment)?.firstAt ?? wantedSince(attachment);
    },
    endsAt: (attachment, since) =>
      Math.max(since, heldBackUntil(attachment) ?? since) +
      attachment.volume.timeoutsMs['attach-stalled'],
    provenUntil: (attachment) =>
      Math.max(
        Math.min(wantedUntil(attachment), recordUntil(attachment)),
        unansweredUntil(attachment.volume.clock, attachFailure(attachment)),
      ),
    isSuspect: (attachment) =>
      matters(attachFailure(attachment)) || isRecordedInSnapshot(attachment),
    operation: {
      name: 'attach',
      hasFault: (attachment) => {
        const failure = attachFailure(attachment);
        return failure?.problem !== 'multiAttach' && matters(failure);
      },
      notBefore: wantedSince,
    },
  },
  holderGracePeriod: {
    endsAt: (attachment, since) => holdersGraceEndsAt(attachment) ?? since,
    provenUntil: () => ALWAYS,
    operation: { name: 'attach', hasFault: () => false, notBefore: wantedSince },
  },
  handoverTimeout: {
    beganAt: waitedForHolderSince,
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['attached-elsewhere'],
    provenUntil: (attachment) => {
      const heldUntil = Math.max(NEVER, ...otherHolders(attachment).map(recordUntil));
      return Math.max(
        Math.min(wantedUntil(attachment), heldUntil),
        unansweredUntil(attachment.volume.clock, refusal(attachment)),
      );
    },
    isSuspect: (attachment) =>
      refusal(attachment) !== undefined || otherHolders(attachment).some(isRecordedInSnapshot),
    operation: { name: 'attach', hasFault: handoverHasFault, notBefore: wantedSince },
  },
  detachTimeout: {
    beganAt: (attachment) => {
      const { failure, started } = attachment.operations.detach ?? {};
      const reportedAt = earliest(failure?.firstAt, started?.firstAt, firstTriedAt(attachment));
      return attachment.object?.deletingAt ?? reportedAt;
    },
    endsAt: ({ volume }, since) => since + volume.timeoutsMs['detach-stalled'],
    provenUntil: (attachment) => {
      if (isBeingDeleted(attachment)) return recordUntil(attachment);
      const { volume, operations } = attachment;
      const isUnused = isRecordedAttached(attachment) && podsHaveLeft(attachment);
      const recorded = isUnused ? Math.min(recordUntil(attachment), volume.podsKnownUntil) : NEVER;
      return Math.max(recorded, repeatedUntil(operations.detach?.failure));
    },
    isSuspect: (attachment) =>
      matters(attachment.operations.detach?.failure) ||
      (isRecordedInSnapshot(attachment) &&
        (isRecordedAttached(attachment) || isBeingDeleted(attachment))),
    operation: { name: 'detach', hasFault: cannotLetGo, notBefore: lastNeededAt },
  },
  unmountTimeout: {
    beganAt: (attachment) =>
      unstageFailure(attachment)?.firstAt ??
      latest(...attachment.mounts.map(({ pod }) => pod.object?.finishedAt)),
    endsAt: ({ volume, mounts }, since) => {
      const mayBeStaging = mounts.some(({ pod }) => pod.object && !isPastMounts(pod));
      const allowanceMs = mayBeStaging ? CALL_IN_FLIGHT_ALLOWANCE_MS : 0;
      return since + volume.timeoutsMs['unmount-stalled'] + allowanceMs;
    },
    provenUntil: (attachment) => {
      const { volume, node, inUseSince } = attachment;
      const listedUntil = inUseSince === undefined ? NEVER : unchangedUntil(volume.clock, node);
      const unusedUntil = Math.min(listedUntil, volume.podsKnownUntil);
      return Math.max(unusedUntil, repeatedUntil(unstageFailure(attachment)));
    },
    isSuspect: (attachment) => matters(unstageFailure(attachment)) || isSnapshot(attachment.node),
    operation: {
      name: 'unmount',
      hasFault: (attachment) => matters(unstageFailure(attachment)) || isOnDeadNode(attachment),
      notBefore: lastNeededAt,
    },
  },
  detachSettling: {
    beganAt: detachBeganAt,
    endsAt: ({ volume }, since) => since + volume.clock.settleMs,
    provenUntil: ({ volume, node, detach, activeMounts }) =>
      detach?.forced
        ? ALWAYS
        : unchangedUntil(volume.clock, node ?? activeMounts.find(needsVolume)?.pod.object),
    isSuspect: (attachment) => !!attachment.detach?.forced || isRecordedInSnapshot(attachment),
    operation: {
      name: 'detach',
      hasFault: (attachment) =>
        !!attachment.detach?.forced ||
        isOnDeadNode(attachment) ||
        attachment.activeMounts.some(needsVolume),
    },
  },
  outOfBandSettling: {
    beganAt: (attachment) => outOfBandDetach(attachment)?.firstAt,
    endsAt: ({ volume }, since) => since + volume.clock.settleMs,
    provenUntil: () => ALWAYS,
    isSuspect: () => true,
  },
} satisfies Record<string, Timeout<Attachment>>;
