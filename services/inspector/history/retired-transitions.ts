// Transitions that the charts of store format 3 had, and that stored history still names.
import type { Transition } from '../../../schemas/inspector.js';

/** For each region, the source state inside it, the guard and the target. */
const BY_REGION: Record<string, [from: string, guard: string, to: string][]> = {
  'volume.lifecycle': [
    ['', 'lifeStartedOver', '.unknown'],
    ['.unknown', 'claimWaitsForConsumer', '.waitingForConsumer'],
    ['.unknown', 'claimWantsVolume', '.provisioning'],
    ['.waitingForConsumer', 'claimWantsVolume', '.provisioning'],
    ['.provisioning', 'claimIsBound', '.bound'],
    ['.bound', 'claimIsGone', '.released'],
    ['.released', 'deleteIsDue', '.deleting'],
    ['.deleting', 'volumeIsDeleted', '.deleted'],
  ],
  'volume.size': [
    ['.steady', 'moreSpaceIsRequested', '.resizing'],
    ['.resizing', 'resizeIsOver', '.steady'],
    ['.resizing', 'onlyFileSystemIsLeft', '.fileSystemResizePending'],
    ['.fileSystemResizePending', 'resizeGoesOn', '.resizing'],
  ],
  'attachment.controller': [
    ['.waitingForDetach.holderStopping', 'holderHasStopped', '.waitingForDetach.blocked'],
    ['.detached', 'attachIsWanted', '.attaching'],
    ['.detached', 'attachIsDone', '.attached'],
    ['.attaching', 'attachIsDone', '.attached'],
    ['.attaching', 'attachIsNotWanted', '.detached'],
    ['.attaching.requested', 'anotherNodeHoldsIt', '.waitingForDetach'],
    ['.waitingForDetach', 'noOtherNodeHoldsIt', '.attaching'],
    ['.attached', 'detachIsDue', '.detaching'],
    ['.attached', 'attachmentIsGone', '.detached'],
    ['.detaching', 'neededAgain', '.attached'],
    ['.detaching', 'attachmentIsGone', '.detached'],
  ],
  'attachment.kubelet': [
    ['.released', 'kubeletHoldsIt', '.inUse'],
    ['.inUse', 'kubeletReleasedIt', '.released'],
    ['.inUse', 'unmountIsDue', '.unmounting'],
    ['.unmounting', 'kubeletReleasedIt', '.released'],
    ['.unmounting', 'podIsBack', '.inUse'],
  ],
  'mount.lifecycle': [
    [
      '.unscheduled.unschedulable.predecessorStopping',
      'predecessorHasStopped',
      '.unscheduled.unschedulable.blocked',
    ],
    ['', 'lifeStartedOver', '.unscheduled'],
    ['.unscheduled', 'podIsScheduled', '.waitingForVolume'],
    ['.waitingForVolume', 'volumesAreReady', '.mounting'],
    ['.mounting', 'mountIsProven', '.mounted'],
    ['.mounting.settingUp', 'siblingIsToBlame', '.mounting.behindSibling'],
    ['.mounted', 'podIsLeaving', '.stopping'],
    ['.stopping', 'containersHaveStopped', '.tearingDown'],
    ['.tearingDown', 'volumeIsCleanedUp', '.done'],
  ],
  'mount.tearDown': [['.failing', 'tearDownSucceeded', '.quiet']],
};

export const RETIRED_TRANSITIONS: Transition[] = Object.entries(BY_REGION).flatMap(
  ([region, own]) =>
    own.map(([from, guard, to]) => ({ from: region + from, to: region + to, guard, delay: null })),
);
