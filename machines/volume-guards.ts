// The guards and timeouts that volume.ts names.
import type { ClaimFact, PersistentVolumeFact } from '../schemas/fact.js';
import type { TimedRule } from '../schemas/rules.js';
import type { Attachment, Reported, Volume } from './actual-state.js';
import {
  hasLostPersistentVolume,
  holdsVolume,
  isBeingDeleted,
  isSingleNode,
  missingVolumeFailure,
  unseenDetachEndsAt,
} from './attachment-state.js';
import type { Condition } from './chart.js';
import {
  ALWAYS,
  earliest,
  exists,
  isSnapshot,
  isTableRow,
  latest,
  matters,
  NEVER,
  REPORT_SETTLING_FACTOR,
  RETRY_CAP_MS,
  recurs,
  repeatedUntil,
  unansweredUntil,
  unchangedUntil,
} from './evidence.js';
import { acrossPods, failsAcrossPods, failureRun, lapsesAt, RUN_RULES } from './failure-runs.js';
import {
  graceEndsAt,
  isFinished,
  isRunning,
  isTerminating,
  needsVolume,
  removedAt,
} from './pod-state.js';
import type { Timeout } from './timeout.js';
import {
  boundVolume,
  bypassesScheduler,
  claimHolders,
  cyclesOf,
  healthFailure,
  healthLapsesAt,
  isDeletedInUse,
  isStaying,
  podsAreKnown,
  ranOnAfterDeletion,
  replacementLapsesAt,
  terminatingClaim,
} from './volume-state.js';

const pendingClaim = ({ claims }: Volume): ClaimFact | undefined =>
  claims.find((c) => !c.deleted && c.phase === 'Pending' && c.deletingAt === undefined);

const provisionReport = ({ operations: { provision } }: Volume): Reported | undefined =>
  provision?.failure ?? (provision?.succeededAt === undefined ? provision?.started : undefined);

const bindsOnFirstConsumer = ({ storageClass, operations }: Volume): boolean =>
  storageClass?.waitsForConsumer ?? operations.provision?.idleAt !== undefined;

function isKnownToWantVolume(volume: Volume, claim: ClaimFact): boolean {
  const bindsAtOnce =
    volume.storageClass ||
    volume.storageClassAbsent ||
    claim.storageClass === '' ||
    claim.provisioner;
  return Boolean(claim.selectedNode || claim.volumeName || bindsAtOnce || provisionReport(volume));
}

const mayBeWanted = (volume: Volume): boolean =>
  !podsAreKnown(volume) || volume.mounts.some(needsVolume);

/** A claim rightly stays for a pod that is at work, and for a clone or snapshot in progress. */
function isProtected(volume: Volume, claim: ClaimFact): boolean {
  if (claim.finalizers?.some((name) => /(cloning|as-source)-protection$/.test(name))) return true;
  const holders = claimHolders(volume);
  if (holders.some(({ pod }) => !isFinished(pod) && !isTerminating(pod))) return true;
  if (claim.usedBy)
    return claim.usedBy.some((name) => !holders.some(({ pod }) => pod.name === name));
  return !podsAreKnown(volume) && !isTableRow(claim);
}

const overdueClaim = (volume: Volume): ClaimFact | undefined =>
  volume.claims.find((c) => !c.deleted && c.deletingAt !== undefined && !isProtected(volume, c));

function shouldGo({ operations, claims }: Volume, pv: PersistentVolumeFact): boolean {
  if (pv.deleted) return false;
  if (pv.phase === 'Failed' || pv.phase === 'Released') {
    const reclaims = pv.reclaimPolicy === 'Delete' || pv.reclaimPolicy === 'Recycle';
    return reclaims || pv.deletingAt !== undefined || operations.delete?.failure !== undefined;
  }
  if (pv.deletingAt === undefined || pv.phase === 'Bound') return false;
  if (isTableRow(pv)) return !claims.some(exists);
  return pv.phase !== undefined || pv.finalizers?.includes('kubernetes.io/pv-protection') === false;
}

const overduePersistentVolume = (volume: Volume): PersistentVolumeFact | undefined =>
  volume.persistentVolumes.find((pv) => shouldGo(volume, pv));

/** Kubelet copies the request into the claim's capacity, whatever size the driver gave the PV. */
export const actualBytes = (volume: Volume, claim: ClaimFact): number =>
  Math.min(claim.capacityBytes ?? ALWAYS, boundVolume(volume, claim)?.capacityBytes ?? ALWAYS);

export const isChangeable = (claim: ClaimFact): boolean =>
  exists(claim) && claim.phase === 'Bound' && claim.deletingAt === undefined;

export const growingClaim = (volume: Volume): ClaimFact | undefined =>
  volume.claims.find(
    (claim) =>
      isChangeable(claim) &&
      ((claim.requestedBytes ?? 0) > actualBytes(volume, claim) ||
        (claim.requestedBytes === undefined && claim.resizing !== undefined)),
  );

export const modifiedClaim = ({ claims }: Volume): ClaimFact | undefined =>
  claims.find(
    (claim) =>
      isChangeable(claim) &&
      (claim.modifying !== undefined ||
        (claim.attributesClass !== undefined &&
          claim.attributesClass !== claim.currentAttributesClass)),
  );

/** With no claim that shows its request, only reports show an expansion or a modification. */
const isRequestUnknown = (volume: Volume): boolean =>
  !volume.claims.some((c) => c.deleted || c.requestedBytes !== undefined) && !volume.claimAbsent;

const holders = ({ attachments }: Volume): Attachment[] => attachments.filter(holdsVolume);

const isDoublyAttached = (volume: Volume): boolean =>
  volume.attachments.length > 1 && isSingleNode(volume) && holders(volume).length > 1;

const isMissing = (volume: Volume): boolean =>
  hasLostPersistentVolume(volume) || missingVolumeFailure(volume) !== undefined;

const isUnhealthy = (volume: Volume): boolean => healthFailure(volume) !== undefined;

const flappingLapsesAt = (volume: Volume): number | undefined =>
  latest(...cyclesOf(volume).map(({ lastAt }) => lastAt + volume.timeoutsMs['attach-flapping']));

export const volumeRechecks = (volume: Volume): (number | undefined)[] => [
  healthLapsesAt(volume),
  flappingLapsesAt(volume),
  replacementLapsesAt(volume),
  ...RUN_RULES.map((rule) => lapsesAt(volume, failureRun(volume, rule))),
];

export const volumeGuards = {
  claimDeletionIsDue: (volume) => overdueClaim(volume) !== undefined,
  // The provisioner refuses for as long as a node has the volume.
  deletionWaitsForDetach: (volume) =>
    overduePersistentVolume(volume) !== undefined &&
    volume.attachments.some(
      (each) =>
        (holdsVolume(each) && (!isTableRow(each.object) || podsAreKnown(volume))) ||
        isBeingDeleted(each),
    ),
  volumeDeletionIsDue: (volume) => overduePersistentVolume(volume) !== undefined,
  claimWaitsForConsumer: (volume) => {
    const claim = pendingClaim(volume);
    if (!claim || claim.selectedNode || claim.volumeName || bypassesScheduler(volume)) return false;
    // After a failure the provisioner drops `selected-node` to ask for another node.
    return bindsOnFirstConsumer(volume) && !(provisionReport(volume) && mayBeWanted(volume));
  },
  claimWantsVolume: (volume) => {
    const claim = pendingClaim(volume);
    if (!claim) return false;
    const dueAt = (claim.createdAt ?? ALWAYS) + volume.timeoutsMs['provision-stalled'];
    return isKnownToWantVolume(volume, claim) || (isTableRow(claim) && dueAt <= claim.at);
  },
  claimIsPending: (volume) =>
    pendingClaim(volume) !== undefined ||
    (volume.claims.some(exists) && volume.claims.every((c) => c.deleted || c.phase === 'Pending')),
  claimWasBound: ({ claims, persistentVolumes }) =>
    claims.some(exists) || persistentVolumes.some((pv) => exists(pv) && pv.phase === 'Bound'),
  volumeIsUnclaimed: ({ persistentVolumes }) => persistentVolumes.some(exists),
  volumeIsGone: (volume) => {
    const { failure, succeededAt } = volume.operations.delete ?? {};
    if (volume.persistentVolumes.length > 0) return true;
    return failure ? volume.persistentVolumeAbsent : succeededAt !== undefined;
  },
  deletionFails: ({ operations }) => operations.delete?.failure !== undefined,
  claimIsGone: (volume) =>
    volume.claims.length > 0 || (volume.operations.provision !== undefined && volume.claimAbsent),
  provisioningIsReported: (volume) => provisionReport(volume) !== undefined,
  provisioningSucceeded: ({ operations }) => operations.provision?.succeededAt !== undefined,
  waitForConsumerIsReported: ({ operations }) => operations.provision?.idleAt !== undefined,
  nothingIsKnown: () => true,

  onlyFileSystemIsLeft: (volume) => {
    const claim = growingClaim(volume);
    const {
      failure,
      started,
      idleAt = NEVER,
      succeededAt = NEVER,
    } = volume.operations.resize ?? {};
    if (!claim) return idleAt > succeededAt && !failure && !started && isRequestUnknown(volume);
    if (claim.resizing !== 'node' || (failure && mayBeWanted(volume))) return false;
    return !volume.mounts.some((mount) => needsVolume(mount) && isRunning(mount.pod));
  },
  moreSpaceIsRequested: (volume) => {
    const { failure, started } = volume.operations.resize ?? {};
    return (
      growingClaim(volume) !== undefined || (!!(failure ?? started) && isRequestUnknown(volume))
    );
  },
  resizeIsOver: () => true,

  otherClassIsRequested: (volume) => {
    const { failure, started } = volume.operations.modify ?? {};
    return !!modifiedClaim(volume) || (!!(failure ?? started) && isRequestUnknown(volume));
  },
  modificationIsOver: () => true,

  claimIsDeletedInUse: (volume) => isDeletedInUse(volume) || ranOnAfterDeletion(volume),
  podsAreStopping: (volume) => !isDeletedInUse(volume) && !ranOnAfterDeletion(volume),
  // Until the last pod has stopped, the disk can still be saved.
  podsHaveStopped: (volume) => !terminatingClaim(volume) || !claimHolders(volume).some(needsVolume),
  claimIsBackOrInUse: (volume) =>
    isDeletedInUse(volume) || (volume.claims.some(exists) && !terminatingClaim(volume)),

  volumeIsAbnormal: isUnhealthy,
  volumeIsWellOrUnmounted: (volume) => !isUnhealthy(volume),

  attachFailsAcrossPods: failsAcrossPods('attach-stalled'),
  mountFailsAcrossPods: failsAcrossPods('mount-stalled'),
  handoverFailsAcrossPods: failsAcrossPods('attached-elsewhere'),
  nothingFailsAcrossPods: () => true,

  cyclesComeQuickly: (volume, now) => {
    const windowMs = volume.timeoutsMs['attach-flapping'];
    return cyclesOf(volume).some(
      ({ spanMs, lastAt }) => spanMs <= windowMs && now < lastAt + windowMs,
    );
  },
  cyclesHaveStopped: (volume, now) => now >= (flappingLapsesAt(volume) ?? NEVER),

  attachedToTwoNodes: isDoublyAttached,
  attachedToOneNode: (volume) => !isDoublyAttached(volume),

  volumeIsMissing: isMissing,
  volumeIsBackOrUnneeded: (volume) => !isMissing(volume),
} satisfies Record<string, Condition<Volume>>;

/**
 * An Event said that a step began, and a whole timeout has passed with no other. A message that was
 * pasted with no time at all may be of any age.
 */
const isLongUnanswered = (volume: Volume, report: Reported | undefined, rule: TimedRule): boolean =>
  report !== undefined &&
  (unansweredUntil(volume.clock, report) >= report.firstAt + volume.timeoutsMs[rule] ||
    (report.via === 'log' &&
      report.evidence.every(({ undated, text }) => undated && /waiting for/i.test(text))));

export const volumeTimeouts = {
  provisionTimeout: {
    beganAt: (volume) => {
      const claim = pendingClaim(volume);
      const { started, failure } = volume.operations.provision ?? {};
      const reportedAt = earliest(started?.firstAt, failure?.firstAt);
      const isDelayed = volume.storageClass?.waitsForConsumer ?? claim?.selectedNode !== undefined;
      return isDelayed ? reportedAt : (claim?.createdAt ?? reportedAt);
    },
    endsAt: ({ timeoutsMs }, since) => since + timeoutsMs['provision-stalled'],
    provenUntil: (volume) => {
      const report = provisionReport(volume);
      // Neither binding to an existing PV nor deleting the claim leaves an Event, so silence counts
      // only after a provisioner's failure.
      const { started, failure } = volume.operations.provision ?? {};
      const provisions = started !== undefined && failure !== undefined;
      const reported = provisions
        ? unansweredUntil(volume.clock, report)
        : (report?.lastAt ?? NEVER);
      const claim = pendingClaim(volume);
      if (claim && !isKnownToWantVolume(volume, claim)) return NEVER;
      return Math.max(unchangedUntil(volume.clock, claim), reported);
    },
    isSuspect: (volume) =>
      matters(volume.operations.provision?.failure) ||
      isSnapshot(pendingClaim(volume)) ||
      isLongUnanswered(volume, provisionReport(volume), 'provision-stalled'),
    operation: {
      name: 'provision',
      hasFault: ({ operations }) => matters(operations.provision?.failure),
      notBefore: (volume) =>
        latest(
          pendingClaim(volume)?.createdAt,
          earliest(...volume.mounts.filter(needsVolume).map(({ pod }) => pod.object?.createdAt)),
        ),
    },
  },
  deleteTimeout: {
    beganAt: (volume) => {
      const pv = overduePersistentVolume(volume);
      const dueAt = pv?.reclaimPolicy === 'Delete' ? pv.phaseAt : undefined;
      const claim = overdueClaim(volume);
      const ends = claim ? claimHolders(volume).map(({ pod }) => pod.object?.finishedAt) : [];
      const since =
        latest(claim?.deletingAt, ...ends) ??
        dueAt ??
        latest(pv?.deletingAt, pv?.phaseAt) ??
        volume.operations.delete?.failure?.firstAt;
      return since === undefined ? undefined : latest(since, volume.lastDetachAt);
    },
    endsAt: (volume, since) => {
      const freeAt = overduePersistentVolume(volume) && unseenDetachEndsAt(volume);
      const graceEnds = overdueClaim(volume) ? claimHolders(volume).map(graceEndsAt) : [];
      // The time that a pod took to stop is not counted afterwards either.
      const stops = volume.mounts.map(({ pod }) =>
        pod.object?.running ? removedAt(pod) : pod.object?.finishedAt,
      );
      const from = latest(since, freeAt, ...graceEnds, ...stops) ?? since;
      return from + volume.timeoutsMs['delete-stalled'];
    },
    provenUntil: (volume) =>
      Math.max(
        Math.min(unchangedUntil(volume.clock, overdueClaim(volume)), volume.podsKnownUntil),
        unchangedUntil(volume.clock, overduePersistentVolume(volume)),
        repeatedUntil(volume.operations.delete?.failure),
      ),
    isSuspect: (volume) =>
      matters(volume.operations.delete?.failure) ||
      (isSnapshot(overdueClaim(volume) ?? overduePersistentVolume(volume)) &&
        !claimHolders(volume).some(needsVolume)),
    operation: {
      name: 'delete',
      hasFault: ({ operations }) => matters(operations.delete?.failure),
    },
  },
  resizeTimeout: {
    beganAt: (volume) => {
      const { started, failure } = volume.operations.resize ?? {};
      const claim = growingClaim(volume);
      const since = earliest(claim?.resizingAt, started?.firstAt, failure?.firstAt);
      if (claim?.resizing !== 'node') return since;
      return latest(since, earliest(...volume.mounts.map(({ pod }) => pod.object?.startedAt)));
    },
    endsAt: ({ timeoutsMs }, since) => since + timeoutsMs['resize-stalled'],
    provenUntil: (volume) => {
      const claimUntil = unchangedUntil(volume.clock, growingClaim(volume));
      return Math.max(claimUntil, unansweredUntil(volume.clock, volume.operations.resize?.failure));
    },
    isSuspect: (volume) =>
      matters(volume.operations.resize?.failure) ||
      isSnapshot(growingClaim(volume)) ||
      isLongUnanswered(volume, volume.operations.resize?.started, 'resize-stalled'),
    operation: {
      name: 'resize',
      hasFault: ({ operations }) => matters(operations.resize?.failure),
      notBefore: (volume) => growingClaim(volume)?.createdAt,
    },
  },
  modifyTimeout: {
    beganAt: (volume) => {
      const { started, failure } = volume.operations.modify ?? {};
      return earliest(modifiedClaim(volume)?.modifyingAt, started?.firstAt, failure?.firstAt);
    },
    endsAt: ({ timeoutsMs }, since) => since + timeoutsMs['modify-stalled'],
    provenUntil: (volume) =>
      Math.max(
        unchangedUntil(volume.clock, modifiedClaim(volume)),
        unansweredUntil(volume.clock, volume.operations.modify?.failure),
      ),
    isSuspect: (volume) =>
      matters(volume.operations.modify?.failure) ||
      isSnapshot(modifiedClaim(volume)) ||
      isLongUnanswered(volume, volume.operations.modify?.started, 'modify-stalled'),
    operation: {
      name: 'modify',
      hasFault: ({ operations }) => matters(operations.modify?.failure),
      notBefore: (volume) => modifiedClaim(volume)?.createdAt,
    },
  },
  claimSettling: {
    beganAt: (volume) => (terminatingClaim(volume) ?? volume.claims[0])?.deletingAt,
    endsAt: ({ clock }, since) => since + clock.settleMs,
    provenUntil: (volume) =>
      Math.max(
        ranOnAfterDeletion(volume) ? ALWAYS : NEVER,
        ...claimHolders(volume)
          .filter(isStaying)
          .map(({ pod }) => unchangedUntil(volume.clock, pod.object)),
      ),
    isSuspect: () => true,
    operation: { name: 'delete', hasFault: () => false },
  },
  healthTimeout: {
    beganAt: (volume) => healthFailure(volume)?.streakAt,
    endsAt: ({ timeoutsMs }, since) => since + timeoutsMs['volume-unhealthy'],
    provenUntil: (volume) => repeatedUntil(healthFailure(volume)),
    // Kubelet looks again within two minutes, so one warning that is older has passed.
    isSuspect: (volume) => {
      const failure = healthFailure(volume);
      if (!failure || failure.problem === 'fileSystemAborted') return !!failure;
      return recurs(failure) || volume.clock.now - failure.lastAt <= RETRY_CAP_MS;
    },
  },
  attachRunTimeout: acrossPods('attach-stalled'),
  mountRunTimeout: acrossPods('mount-stalled'),
  handoverRunTimeout: acrossPods('attached-elsewhere'),
  overlapSettling: {
    beganAt: (volume) => latest(...holders(volume).map(({ attachedAt }) => attachedAt)),
    endsAt: ({ clock }, since) => since + clock.settleMs,
    provenUntil: (volume) =>
      Math.min(
        ...holders(volume).map(({ object, node, operations }) =>
          Math.max(
            unchangedUntil(volume.clock, object ?? node),
            repeatedUntil(operations.detach?.failure),
          ),
        ),
      ),
    isSuspect: (volume) => holders(volume).every(({ object, node }) => isSnapshot(object ?? node)),
  },
  lossSettling: {
    beganAt: (volume) =>
      volume.operations.bind?.failure?.firstAt ?? missingVolumeFailure(volume)?.firstAt,
    endsAt: (volume, since) =>
      since +
      volume.clock.settleMs *
        (hasLostPersistentVolume(volume) || volume.operations.bind?.failure
          ? 1
          : REPORT_SETTLING_FACTOR),
    provenUntil: (volume) =>
      hasLostPersistentVolume(volume)
        ? unchangedUntil(volume.clock, volume.claims.find(exists) ?? volume.persistentVolumes[0])
        : unansweredUntil(volume.clock, missingVolumeFailure(volume)),
    isSuspect: (volume) =>
      missingVolumeFailure(volume) !== undefined || volume.claims.some((c) => c.phase === 'Lost'),
  },
} satisfies Record<string, Timeout<Volume>>;
