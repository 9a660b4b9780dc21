// The mutants that break no run, each with the reason. `verify --mutants` fails on any other.

const BY_REASON: Record<string, string[]> = {
  'the guard is always true, or is asked only when it is': [
    'volume.resizeIsOver true',
    'volume.modificationIsOver true',
    'volume.nothingFailsAcrossPods true',
    'attachment.notAttached true',
    'attachment.kubeletHoldsIt true',
    'mount.mountIsDue true',
  ],
  'it chooses between resting states, which differ in what they show and raise nothing': [
    'volume.claimIsPending false',
    'volume.claimWasBound false',
    'volume.volumeIsUnclaimed false',
    'volume.provisioningSucceeded false',
    'volume.provisioningSucceeded true',
    'volume.waitForConsumerIsReported false',
    'volume.waitForConsumerIsReported true',
    'attachment.attachIsDone false',
    'mount.podHasStopped false',
  ],
  'the evidence region tells what could not be judged, and raises nothing': [
    'volume.overdueWaitIsUnproven false',
    'volume.noOverdueWaitIsUnproven false',
    'attachment.overdueWaitIsUnproven false',
    'mount.overdueWaitIsUnproven false',
    'mount.noOverdueWaitIsUnproven false',
    'snapshot.overdueWaitIsUnproven false',
    'snapshot.noOverdueWaitIsUnproven false',
  ],
  'the wait that it wrongly leaves running has no source to prove it, and never ends': [
    'volume.podsAreStopping false',
    'snapshot.snapshotIsRequested true',
  ],
  'a guard leads straight back into the state for as long as the grace period lasts': [
    'attachment.holderGracePeriod halved',
    'mount.predecessorGracePeriod halved',
  ],
  'no property says whether a detach under a mount stays open once the volume has moved on': [
    'attachment.attachedElsewhereSince false',
    'attachment.attachedElsewhereSince true',
  ],
  "it tells a pod's volumes apart, and the model's pods have one claim": [
    'mount.siblingIsNotReady false',
    'mount.thisVolumeIsNotToBlame false',
  ],
  'when a node comes back the model stops its pod at once, which ends the state too': [
    'mount.nodeIsBackOrVolumeIsFree false',
  ],
};

export const SURVIVORS: Readonly<Record<string, string>> = Object.fromEntries(
  Object.entries(BY_REASON).flatMap(([reason, names]) => names.map((name) => [name, reason])),
);
