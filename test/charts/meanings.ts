// What the name of each guard in a precedence says, written apart from the guard itself. A guard
// may ask for more than this, and never for less.
const present = (objects) => objects.filter((object) => object && !object.deleted);
const hasClaim = (volume, matches) => present(volume.claims).some(matches);
const hasPv = (volume, matches) => present(volume.persistentVolumes).some(matches);
const isPending = (volume) => hasClaim(volume, ({ phase }) => phase === 'Pending');
const isPvDone = (volume) =>
  hasPv(volume, ({ phase, deletingAt }) => deletingAt || ['Released', 'Failed'].includes(phase));
const isGrowing = (volume) =>
  hasClaim(volume, (claim) => claim.requestedBytes > claim.capacityBytes || claim.resizing);
const hasNoObject = ({ claims, persistentVolumes }) =>
  present([...claims, ...persistentVolumes]).length === 0;

const isAttached = ({ object, listedSince, operations }) =>
  object
    ? object.attached && !object.deleted
    : listedSince !== undefined || operations.attach?.succeededAt !== undefined;
const hasRunningPod = ({ mounts }) =>
  present(mounts.map(({ pod }) => pod.object)).some(({ running }) => running);
const isInUse = ({ inUseSince, operations }) =>
  inUseSince !== undefined || !!operations.unstage?.failure;

const isTerminating = ({ pod }) => !!(pod.object?.deletingAt ?? pod.operations.remove);
const isHeldUp = ({ attachment, volume }) =>
  [...(attachment?.tags ?? []), ...volume.tags].some((tag) =>
    ['attaching', 'detaching', 'missing'].includes(tag),
  );

const hasLostPod = ({ mounts }) =>
  mounts.some((mount) => isTerminating(mount) || !mount.pod.object);
const hasFailedAttach = ({ attachments }) =>
  attachments.some(
    ({ operations }) => operations.attach?.failure ?? operations.abandonedAttach?.failure,
  );

const snapshotObjects = ({ object, content }) => present([object, content]);

export const MEANINGS = {
  claimDeletionIsDue: (volume) => hasClaim(volume, ({ deletingAt }) => deletingAt),
  deletionWaitsForDetach: (volume) => isPvDone(volume) && volume.attachments.some(isAttached),
  volumeDeletionIsDue: isPvDone,
  claimWaitsForConsumer: (volume) =>
    hasClaim(volume, ({ phase, selectedNode }) => phase === 'Pending' && !selectedNode),
  claimWantsVolume: isPending,
  claimIsPending: isPending,
  claimWasBound: (volume) =>
    hasClaim(volume, ({ phase }) => phase !== 'Pending') ||
    hasPv(volume, ({ phase }) => phase === 'Bound'),
  volumeIsUnclaimed: (volume) => present(volume.claims).length === 0 && hasPv(volume, () => true),
  volumeIsGone: hasNoObject,
  deletionFails: ({ operations }) => !!operations.delete?.failure,
  claimIsGone: hasNoObject,
  provisioningIsReported: ({ operations: { provision } }) =>
    !!(provision?.failure ?? provision?.started),
  provisioningSucceeded: ({ operations }) => !!operations.provision?.succeededAt,
  waitForConsumerIsReported: ({ operations }) => !!operations.provision?.idleAt,
  nothingIsKnown: (volume) =>
    hasNoObject(volume) &&
    !volume.operations.provision?.failure &&
    !volume.operations.delete?.failure,
  onlyFileSystemIsLeft: (volume) =>
    hasClaim(volume, ({ resizing }) => resizing === 'node') || !!volume.operations.resize?.idleAt,
  moreSpaceIsRequested: (volume) => isGrowing(volume) || !!volume.operations.resize,
  resizeIsOver: (volume) => !isGrowing(volume),
  otherClassIsRequested: (volume) =>
    hasClaim(volume, (c) => c.modifying || c.attributesClass !== c.currentAttributesClass) ||
    !!volume.operations.modify,
  modificationIsOver: (volume) => !hasClaim(volume, ({ modifying }) => modifying),
  attachFailsAcrossPods: (volume) => hasLostPod(volume) && hasFailedAttach(volume),
  mountFailsAcrossPods: (volume) =>
    hasLostPod(volume) && volume.mounts.some(({ operations }) => operations.mount?.failure),
  handoverFailsAcrossPods: (volume) => hasLostPod(volume) && hasFailedAttach(volume),
  nothingFailsAcrossPods: ({ findings }) => !findings?.['mount-stalled'],

  detachHasBegun: ({ object, operations }) => !!(object?.deletingAt ?? operations.detach),
  nothingNeedsIt: (attachment) => !hasRunningPod(attachment) && !isInUse(attachment),
  anotherNodeHoldsIt: (attachment) =>
    attachment.volume.attachments.some((other) => other !== attachment && isAttached(other)) ||
    !!attachment.operations.attach?.failure,
  attachIsDone: isAttached,
  attachIsWanted: (attachment) =>
    attachment.mounts.length > 0 && !present([attachment.object])[0]?.attached,
  notAttached: ({ object, listedSince }) =>
    object ? !object.attached || !!object.deleted : listedSince === undefined,
  kubeletReleasedIt: (attachment) => !isInUse(attachment) || attachment.node.ready === false,
  unmountIsDue: (attachment) => isInUse(attachment) && !hasRunningPod(attachment),
  kubeletHoldsIt: isInUse,

  podCleanupFails: ({ pod }) => !!pod.operations.teardown?.failure,
  podIsGone: ({ pod }) => !!pod.object?.deleted || !pod.object,
  podIsDeletedUnscheduled: (mount) => isTerminating(mount) && !mount.pod.node,
  podIsStopping: (mount) => isTerminating(mount) && !!mount.pod.node,
  stoppedPodWaitsForUnmount: (mount) => isTerminating(mount) && !mount.pod.object?.running,
  podHasStopped: ({ pod }) => !pod.object?.running,
  mountIsProven: ({ pod, operations }) =>
    !!(
      pod.sandboxedAt ??
      pod.operations.run ??
      pod.operations.sandbox ??
      operations.mount?.succeededAt
    ),
  podHasNoNode: ({ pod }) => !pod.object?.node,
  volumeIsNotReady: isHeldUp,
  siblingIsNotReady: (mount) =>
    mount.pod.mounts.some((other) => other !== mount && isHeldUp(other)),
  mountIsDue: (mount) => !!mount.pod.node && !isTerminating(mount) && !mount.pod.object?.running,

  snapshotIsBeingDeleted: (snapshot) =>
    snapshotObjects(snapshot).some(({ deletingAt }) => deletingAt) ||
    !!snapshot.operations.snapshotDelete?.failure,
  snapshotIsGone: ({ object }) => !object || !!object.deleted,
  snapshotIsReady: (snapshot) =>
    snapshotObjects(snapshot).some(({ isReady }) => isReady) ||
    !!snapshot.operations.snapshot?.succeededAt,
  snapshotIsCut: (snapshot) =>
    snapshotObjects(snapshot).some(({ isCut }) => isCut) || !!snapshot.operations.snapshot?.idleAt,
  snapshotIsRequested: (snapshot) => !snapshotObjects(snapshot).some(({ isCut }) => isCut),
  noSnapshotIsKnown: (snapshot) => snapshotObjects(snapshot).length === 0,
};
