// The guards and timeouts that volume.ts names.
import type { ClaimFact, PersistentVolumeFact } from '../schemas/fact.js';
import type { TimedRule } from '../schemas/rules.js';
import {
  hasLostPersistentVolume,
  holdsVolume,
  isBeingDeleted,
  isLost,
  isSingleNode,
  missingVolumeFailure,
  podsAreKnown,
  unseenDetachEndsAt,
} from './attachment-state.js';
import { type Guard, inAnyState, type Wait } from './chart.js';
import {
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
import type { AttachmentView, VolumeFacts as Facts, Reported } from './knowledge.js';
import { isGone, isRunning, needsVolume } from './pod-state.js';
import { remembered } from './remembered.js';

/** A storage system can deny a disk that it has only just made, so its word settles longer. */
export const REPORT_SETTLING_FACTOR = 3;

const STAGES = [
  'unknown',
  'waitingForConsumer',
  'provisioning',
  'bound',
  'released',
  'deleting',
  'deleted',
] as const;
type Stage = (typeof STAGES)[number];

const pendingClaim = (facts: Facts): ClaimFact | undefined =>
  facts.claims.find((c) => !c.deleted && c.phase === 'Pending' && c.deletingAt === undefined);

function provisionReport({ trails: { provision } }: Facts): Reported | undefined {
  return (
    provision?.failure ?? (provision?.succeededAt === undefined ? provision?.started : undefined)
  );
}

function pendingStage(facts: Facts, claim: ClaimFact): Stage {
  if (claim.selectedNode || claim.volumeName) return 'provisioning';
  const reported = provisionReport(facts) !== undefined;
  if (facts.storageClass?.waitsForConsumer ?? facts.trails.provision?.idleAt !== undefined) {
    // After a failure the provisioner drops `selected-node` to ask for another node.
    const mayBeWanted = !podsAreKnown(facts) || facts.mounts.some(needsVolume);
    return reported && mayBeWanted ? 'provisioning' : 'waitingForConsumer';
  }
  const bindsAtOnce = facts.storageClass || claim.storageClass === '' || claim.provisioner;
  return bindsAtOnce || reported ? 'provisioning' : 'unknown';
}

/** Any scheduled pod holds a claim, even a Completed one; so does a clone or snapshot in progress. */
function isProtected(facts: Facts, claim: ClaimFact): boolean {
  if (claim.finalizers?.some((name) => /(cloning|as-source)-protection$/.test(name))) return true;
  if (claim.usedBy) return claim.usedBy.length > 0;
  return !podsAreKnown(facts) || facts.mounts.some((m) => !isGone(m) && m.pod.node !== undefined);
}

const overdueClaim = (facts: Facts): ClaimFact | undefined =>
  facts.claims.find((c) => !c.deleted && c.deletingAt !== undefined && !isProtected(facts, c));

function shouldGo(facts: Facts, pv: PersistentVolumeFact): boolean {
  if (pv.deleted) return false;
  if (pv.phase === 'Failed' || pv.phase === 'Released') {
    const reclaims = pv.reclaimPolicy === 'Delete' || pv.reclaimPolicy === 'Recycle';
    return reclaims || pv.deletingAt !== undefined || facts.trails.delete?.failure !== undefined;
  }
  if (pv.deletingAt === undefined || pv.phase === 'Bound') return false;
  return pv.phase !== undefined || pv.finalizers?.includes('kubernetes.io/pv-protection') === false;
}

const overduePersistentVolume = (facts: Facts): PersistentVolumeFact | undefined =>
  facts.persistentVolumes.find((pv) => shouldGo(facts, pv));

function reportedStage(facts: Facts): Stage {
  const { provision, delete: deletion } = facts.trails;
  if (deletion?.failure) return facts.persistentVolumeAbsent ? 'deleted' : 'deleting';
  if (deletion?.succeededAt !== undefined) return 'deleted';
  if (provision && facts.claimAbsent) return 'deleted';
  if (provisionReport(facts)) return 'provisioning';
  if (provision?.succeededAt !== undefined) return 'bound';
  return provision?.idleAt === undefined ? 'unknown' : 'waitingForConsumer';
}

export const volumeStage = remembered((facts: Facts): Stage => {
  const { claims, persistentVolumes } = facts;
  if (overdueClaim(facts)) return 'deleting';
  if (overduePersistentVolume(facts)) {
    // The provisioner refuses for as long as a node has the volume.
    const awaitsDetach = facts.attachments.some((a) => holdsVolume(a) || isBeingDeleted(a));
    return awaitsDetach ? 'released' : 'deleting';
  }
  const pending = pendingClaim(facts);
  if (pending) return pendingStage(facts, pending);
  if (claims.some(exists) || persistentVolumes.some((pv) => exists(pv) && pv.phase === 'Bound')) {
    return 'bound';
  }
  if (persistentVolumes.some(exists)) return 'released';
  if (persistentVolumes.length > 0) return 'deleted';
  return claims.length > 0 && !facts.trails.delete?.failure ? 'deleted' : reportedStage(facts);
});

const rank = (facts: Facts): number => STAGES.indexOf(volumeStage(facts));
const reached =
  (stage: Stage): Guard<Facts> =>
  (facts) =>
    rank(facts) >= STAGES.indexOf(stage);

const growingClaim = (facts: Facts): ClaimFact | undefined =>
  facts.claims.find(
    (claim) =>
      exists(claim) &&
      claim.phase === 'Bound' &&
      claim.deletingAt === undefined &&
      ((claim.requestedBytes ?? 0) > (claim.capacityBytes ?? Number.POSITIVE_INFINITY) ||
        (claim.requestedBytes === undefined && claim.resizing !== undefined)),
  );

function resizeStage(facts: Facts): 'idle' | 'resizing' | 'waitingForPod' {
  const { failure, started, idleAt, succeededAt } = facts.trails.resize ?? {};
  const claim = growingClaim(facts);
  if (claim) {
    const isMounted = facts.mounts.some((mount) => needsVolume(mount) && isRunning(mount.pod));
    const isTried =
      isMounted || (failure && (!podsAreKnown(facts) || facts.mounts.some(needsVolume)));
    return claim.resizing === 'node' && !isTried ? 'waitingForPod' : 'resizing';
  }
  const claimDecides = facts.claims.some((c) => c.deleted || c.requestedBytes !== undefined);
  if (claimDecides || facts.claimAbsent) return 'idle';
  if (failure || started) return 'resizing';
  return (idleAt ?? NEVER) > (succeededAt ?? NEVER) ? 'waitingForPod' : 'idle';
}

const holders = (facts: Facts): AttachmentView[] => facts.attachments.filter(holdsVolume);

const isDoublyAttached = (facts: Facts): boolean =>
  facts.attachments.length > 1 && holders(facts).length > 1 && isSingleNode(facts);

export const volumeGuards = {
  claimWaitsForConsumer: (facts: Facts) => volumeStage(facts) === 'waitingForConsumer',
  claimWantsVolume: reached('provisioning'),
  claimIsBound: reached('bound'),
  claimIsGone: reached('released'),
  deleteIsDue: reached('deleting'),
  volumeIsDeleted: reached('deleted'),
  lifeStartedOver: inAnyState<Facts>(
    STAGES.slice(1).map((stage) => [
      `volume.lifecycle.${stage}`,
      (facts) => !reached(stage)(facts),
    ]),
  ),

  moreSpaceIsRequested: (facts: Facts) => resizeStage(facts) !== 'idle',
  onlyFileSystemIsLeft: (facts: Facts) => resizeStage(facts) === 'waitingForPod',
  resizeGoesOn: (facts: Facts) => resizeStage(facts) !== 'waitingForPod',
  resizeIsOver: (facts: Facts) => resizeStage(facts) === 'idle',

  attachedToTwoNodes: isDoublyAttached,
  attachedToOneNode: (facts: Facts) => !isDoublyAttached(facts),

  volumeIsMissing: isLost,
  volumeIsBackOrUnneeded: (facts: Facts) => !isLost(facts),
};

const lostClaim = (facts: Facts): ClaimFact | PersistentVolumeFact | undefined =>
  facts.claims.find(exists) ?? facts.persistentVolumes[0];

/** An Event said that a step began, and a whole timeout has passed with no other. */
const isLongUnanswered = (facts: Facts, report: Reported | undefined, rule: TimedRule): boolean =>
  report !== undefined &&
  unansweredUntil(facts.hearing, report) >= report.firstAt + facts.timeoutsMs[rule];

export const volumeWaits = {
  provisionTimeout: {
    began: (facts) => {
      const claim = pendingClaim(facts);
      const { started, failure } = facts.trails.provision ?? {};
      const reportedAt = earliest(started?.firstAt, failure?.firstAt);
      const isDelayed = facts.storageClass?.waitsForConsumer ?? claim?.selectedNode !== undefined;
      return isDelayed ? reportedAt : (claim?.createdAt ?? reportedAt);
    },
    endsAt: ({ timeoutsMs }, since) => since + timeoutsMs['provision-stalled'],
    provenUntil: (facts) => {
      const report = provisionReport(facts);
      // Neither binding to an existing PV nor deleting the claim leaves an Event, so silence counts
      // only after a provisioner's failure.
      const { started, failure } = facts.trails.provision ?? {};
      const provisions = started !== undefined && failure !== undefined;
      const reported = provisions
        ? unansweredUntil(facts.hearing, report)
        : (report?.lastAt ?? NEVER);
      return Math.max(unchangedUntil(facts.hearing, pendingClaim(facts)), reported);
    },
    isSuspect: (facts) =>
      matters(facts.trails.provision?.failure) ||
      isSnapshot(pendingClaim(facts)) ||
      isLongUnanswered(facts, provisionReport(facts), 'provision-stalled'),
    operation: {
      name: 'provision',
      hasFault: ({ trails }) => matters(trails.provision?.failure),
      notBefore: (facts) =>
        latest(
          pendingClaim(facts)?.createdAt,
          earliest(...facts.mounts.filter(needsVolume).map(({ pod }) => pod.object?.createdAt)),
        ),
    },
  },
  deleteTimeout: {
    began: (facts) => {
      const pv = overduePersistentVolume(facts);
      const dueAt = pv?.reclaimPolicy === 'Delete' ? pv.phaseAt : undefined;
      const since =
        overdueClaim(facts)?.deletingAt ??
        dueAt ??
        latest(pv?.deletingAt, pv?.phaseAt) ??
        facts.trails.delete?.failure?.firstAt;
      return since === undefined ? undefined : latest(since, facts.lastDetachAt);
    },
    endsAt: (facts, since) => {
      const freeAt = overduePersistentVolume(facts) && unseenDetachEndsAt(facts);
      return Math.max(since, freeAt ?? since) + facts.timeoutsMs['delete-stalled'];
    },
    provenUntil: (facts) =>
      Math.max(
        Math.min(unchangedUntil(facts.hearing, overdueClaim(facts)), facts.podsKnownUntil),
        unchangedUntil(facts.hearing, overduePersistentVolume(facts)),
        repeatedUntil(facts.trails.delete?.failure),
      ),
    isSuspect: (facts) =>
      matters(facts.trails.delete?.failure) ||
      isSnapshot(overdueClaim(facts) ?? overduePersistentVolume(facts)),
    operation: { name: 'delete', hasFault: ({ trails }) => matters(trails.delete?.failure) },
  },
  resizeTimeout: {
    began: (facts) => {
      const { started, failure } = facts.trails.resize ?? {};
      const claim = growingClaim(facts);
      const since = earliest(claim?.resizingAt, started?.firstAt, failure?.firstAt);
      if (claim?.resizing !== 'node') return since;
      return latest(since, earliest(...facts.mounts.map(({ pod }) => pod.object?.startedAt)));
    },
    endsAt: ({ timeoutsMs }, since) => since + timeoutsMs['resize-stalled'],
    provenUntil: (facts) => {
      const claimUntil = unchangedUntil(facts.hearing, growingClaim(facts));
      return Math.max(claimUntil, unansweredUntil(facts.hearing, facts.trails.resize?.failure));
    },
    isSuspect: (facts) =>
      matters(facts.trails.resize?.failure) ||
      isSnapshot(growingClaim(facts)) ||
      isLongUnanswered(facts, facts.trails.resize?.started, 'resize-stalled'),
    operation: {
      name: 'resize',
      hasFault: ({ trails }) => matters(trails.resize?.failure),
      notBefore: (facts) => growingClaim(facts)?.createdAt,
    },
  },
  overlapSettling: {
    began: (facts) => latest(...holders(facts).map(({ known }) => known.attachedAt)),
    endsAt: ({ hearing }, since) => since + hearing.settleMs,
    provenUntil: (facts) =>
      Math.min(
        ...holders(facts).map(({ known, node }) =>
          Math.max(
            unchangedUntil(facts.hearing, known.object ?? node),
            repeatedUntil(known.trails.detach?.failure),
          ),
        ),
      ),
    isSuspect: (facts) =>
      holders(facts).every(({ known, node }) => isSnapshot(known.object ?? node)),
  },
  lossSettling: {
    began: (facts) => facts.trails.bind?.failure?.firstAt ?? missingVolumeFailure(facts)?.firstAt,
    endsAt: (facts, since) =>
      since +
      facts.hearing.settleMs *
        (hasLostPersistentVolume(facts) || facts.trails.bind?.failure ? 1 : REPORT_SETTLING_FACTOR),
    provenUntil: (facts) =>
      hasLostPersistentVolume(facts)
        ? unchangedUntil(facts.hearing, lostClaim(facts))
        : unansweredUntil(facts.hearing, missingVolumeFailure(facts)),
    isSuspect: (facts) =>
      missingVolumeFailure(facts) !== undefined || facts.claims.some((c) => c.phase === 'Lost'),
  },
} satisfies Record<string, Wait<Facts>>;
