// What the facts say about one volume on one node. Objects outrank reports.
import { exists, latest, NEVER, RETRY_CAP_MS } from './evidence.js';
import type {
  AttachmentFacts,
  AttachmentView,
  Failure,
  MountView,
  VolumeFacts,
} from './knowledge.js';
import {
  blockingMountFailure,
  isGone,
  isPastMounts,
  isTerminating,
  mountsProvenAt,
  needsVolume,
} from './pod-state.js';
import { remembered } from './remembered.js';

const SHARED_MODES = ['ReadWriteMany', 'ReadOnlyMany'];

/** As the controller decides it: by the PV's access modes, never the claim's. */
export function isSingleNode(volume: VolumeFacts): boolean {
  const described = volume.persistentVolumes.filter((pv) => pv.accessModes?.length);
  if (described.length > 0) {
    return described.every((pv) => !pv.accessModes?.some((mode) => SHARED_MODES.includes(mode)));
  }
  return volume.attachments.some((a) => a.known.trails.attach?.failure?.problem === 'multiAttach');
}

/** ReadWriteOncePod: the scheduler lets one pod at a time have it. */
export const isSinglePod = ({ claims }: VolumeFacts): boolean =>
  claims.some((claim) => claim.accessModes?.includes('ReadWriteOncePod'));

export const podsAreKnown = (volume: VolumeFacts): boolean => volume.podsKnownUntil > NEVER;

/** The VolumeAttachment says so, or, for in-tree volumes, the node's `volumesAttached`. */
export function isRecordedAttached({ known }: AttachmentView): boolean {
  if (known.object) return known.object.attached && !known.object.deleted;
  return known.listedSince !== undefined;
}

export function isAttached(here: AttachmentView): boolean {
  if (here.known.object || here.node) return isRecordedAttached(here);
  const { attach, detach } = here.known.trails;
  const doneAt = attach?.succeededAt;
  return doneAt !== undefined && !attach?.failure && doneAt > (detach?.succeededAt ?? NEVER);
}

export const isBeingDeleted = ({ known: { object } }: AttachmentView): boolean =>
  exists(object) && object.deletingAt !== undefined;

/** An in-tree detach that keeps failing takes the name off the list for the length of each try. */
export function retryEndsAt({ known }: AttachmentView): number | undefined {
  if (known.object || !known.relisted || known.listedSince !== undefined) return undefined;
  return known.unlistedAt === undefined ? undefined : known.unlistedAt + RETRY_CAP_MS;
}

/** Without a VolumeAttachment only the start of a detach shows, so it is given its whole timeout. */
export function unseenDetachEndsAt({ attachments, timeoutsMs }: VolumeFacts): number | undefined {
  const beganAt = latest(
    ...attachments.map(({ known }) => (known.object ? undefined : known.unlistedAt)),
  );
  return beganAt === undefined ? undefined : beganAt + timeoutsMs['detach-stalled'];
}

export const isRetryingDetach = (volume: VolumeFacts, here: AttachmentView): boolean =>
  volume.hearing.now < (retryEndsAt(here) ?? NEVER);

/** The node has the volume, on better evidence than an attach whose end would go unseen. */
export function holdsVolume(here: AttachmentView): boolean {
  if (here.known.object) return isRecordedAttached(here);
  return isRecordedAttached(here) || here.known.trails.detach?.failure !== undefined;
}

export function otherHolders({ volume, here }: AttachmentFacts): AttachmentView[] {
  return volume.attachments.filter(
    (other) =>
      other !== here &&
      (holdsVolume(other) || isRetryingDetach(volume, other)) &&
      here.nodeName !== undefined,
  );
}

/** The pod needs the volume, or is Terminating and so has a teardown timeout of its own. */
export function occupiesNode(mount: MountView): boolean {
  if (needsVolume(mount)) return true;
  const { object } = mount.pod;
  return !isGone(mount) && !!object && isTerminating(mount.pod) && !object.finalizers?.length;
}

/** The attach failure, unless something later shows that it no longer stands. */
export function attachFailure({ volume, here }: AttachmentFacts): Failure | undefined {
  const failure = here.known.trails.attach?.failure;
  if (!failure || isRecordedAttached(here)) return undefined;
  const kubeletWentOn = here.mounts.some(({ pod, known }) => {
    const { succeededAt, failure: mountFailure } = known.trails.mount ?? {};
    const provenAt = known.unused ? undefined : latest(mountsProvenAt(pod), succeededAt);
    return (provenAt ?? NEVER) >= failure.lastAt || (mountFailure?.lastAt ?? 0) > failure.lastAt;
  });
  if (kubeletWentOn) return undefined;
  if (failure.problem !== 'multiAttach' && failure.problem !== 'inUseElsewhere') return failure;
  const holderLetGo = (volume.lastDetachAt ?? NEVER) >= failure.lastAt;
  // The controller creates no VolumeAttachment for as long as it blocks on Multi-Attach.
  const controllerWentOn = failure.problem === 'multiAttach' && exists(here.known.object);
  return (holderLetGo || controllerWentOn) && otherHolders({ volume, here }).length === 0
    ? undefined
    : failure;
}

/** A report that another host has the volume. Ceph and old Cinder say it at mount time. */
export function refusal(facts: AttachmentFacts): Failure | undefined {
  const failure = attachFailure(facts);
  if (failure?.problem === 'multiAttach' || failure?.problem === 'inUseElsewhere') return failure;
  return facts.here.mounts
    .map(blockingMountFailure)
    .find((mountFailure) => mountFailure?.problem === 'inUseElsewhere');
}

const isRequested = ({ known: { object } }: AttachmentView): boolean =>
  exists(object) && !object.attached && object.deletingAt === undefined;

/** The pods that an attach may be for. One that ran before, and is not watched, may be long gone. */
export function attachPods({ known, mounts }: AttachmentView): MountView[] {
  const failingAt = known.trails.attach?.failure?.firstAt ?? NEVER;
  return mounts.filter(({ pod }) => pod.object || !isPastMounts(pod) || pod.seenAt >= failingAt);
}

export function isWanted(facts: AttachmentFacts): boolean {
  const { volume, here } = facts;
  const pods = attachPods(here);
  if (pods.some(needsVolume)) return true;
  if (pods.length > 0 || podsAreKnown(volume)) return false;
  return isRequested(here) || attachFailure(facts) !== undefined;
}

/** A pod here waits to start, and the node's own status shows that the attach is not done. */
function isMissingFromNode({ volume, here }: AttachmentFacts): boolean {
  if (!exists(here.node) || here.known.listedSince !== undefined) return false;
  const attaches =
    volume.attachRequired ??
    (volume.persistentVolumes.some((pv) => pv.attachable) ||
      volume.attachments.some(({ known }) => known.object || known.inUseSince !== undefined));
  return attaches && here.mounts.some((m) => needsVolume(m) && !isPastMounts(m.pod));
}

export function isHeldElsewhere(facts: AttachmentFacts): boolean {
  if (!isWanted(facts)) return false;
  if (refusal(facts)) return true;
  const { volume, here } = facts;
  if (isAttached(here) || otherHolders(facts).length === 0 || !isSingleNode(volume)) return false;
  return isRequested(here) || here.mounts.some((m) => needsVolume(m) && !isPastMounts(m.pod));
}

/** There is positive evidence of an attach that is wanted and not done. */
export function awaitsAttach(facts: AttachmentFacts): boolean {
  if (isAttached(facts.here) || !isWanted(facts)) return false;
  return isRequested(facts.here) || attachFailure(facts) !== undefined || isMissingFromNode(facts);
}

/** The report that the PV or the disk does not exist, if it stands. */
export function missingVolumeFailure(volume: VolumeFacts): Failure | undefined {
  const isMissing = (failure: Failure | undefined): boolean => failure?.problem === 'volumeMissing';
  const lost = volume.trails.bind?.failure;
  if (lost && volume.claims.length === 0 && !volume.claimAbsent) return lost;
  for (const here of volume.attachments) {
    if (!isMissing(here.known.trails.attach?.failure)) continue;
    const failure = attachFailure({ volume, here });
    if (failure && isWanted({ volume, here })) return failure;
  }
  return volume.mounts.map(blockingMountFailure).find(isMissing);
}

/** The objects show a claim, or a pod, whose PV is gone. */
export function hasLostPersistentVolume({
  claims,
  persistentVolumes,
  mounts,
}: VolumeFacts): boolean {
  if (claims.length === 0) {
    const allDeleted = persistentVolumes.length > 0 && !persistentVolumes.some(exists);
    return allDeleted && mounts.some((m) => m.pod.object && needsVolume(m) && m.pod.node);
  }
  return claims.some((claim) => {
    if (claim.deleted) return false;
    const named = persistentVolumes.filter((pv) => pv.name === claim.volumeName);
    return claim.phase === 'Lost' || (claim.phase === 'Bound' && named.some((pv) => pv.deleted));
  });
}

export const isLost = remembered(
  (volume: VolumeFacts): boolean =>
    hasLostPersistentVolume(volume) || missingVolumeFailure(volume) !== undefined,
);
