// Which of the model's messages a real Event or error stands for. The driver's own words vary, so
// the last pattern of a step takes whatever the others leave.
import { MESSAGES, type MessageName } from '../../../machines/model/messages.js';

type Patterns = readonly [wording: RegExp, ...names: MessageName[]][];

const namesIn = (patterns: Patterns, text: string): MessageName[] =>
  (patterns.find(([wording]) => wording.test(text))?.slice(1) ?? []) as MessageName[];

const COMPLAINTS: Patterns = [
  [/unbound immediate/, 'unboundClaim'],
  [/ReadWriteOncePod/, 'claimInUse'],
  [/(PersistentVolume's|volume) node affinity/, 'zoneConflict'],
  [/persistentvolumeclaim .* is being deleted/, 'claimDeleting'],
  [/persistentvolumeclaim .* not found/, 'claimNotFound'],
];

const ATTACH_ERRORS: Patterns = [
  [/DeadlineExceeded/, 'deadlineExceeded'],
  [/already attached to node/, 'attachRefused'],
  [/VolumeInUse/, 'heldOutside'],
  [/code = NotFound/, 'diskNotFound'],
  [/^/, 'attachFailed'],
];

export const complaintIn = (text: string): MessageName | undefined => namesIn(COMPLAINTS, text)[0];

export const attachErrorIn = (text: string): MessageName | undefined =>
  namesIn(ATTACH_ERRORS, text)[0];

export const detachErrorIn = (text: string): MessageName =>
  /DeadlineExceeded/.test(text) ? 'deadlineExceeded' : 'detachFailed';

/** The reasons that stand for several messages. */
const BY_TEXT: Readonly<Record<string, Patterns>> = {
  // The scheduler passes on the failure of a provisioning that it waits for.
  FailedScheduling: [...COMPLAINTS, [/provisioning failed for PVC/, 'provisionFailed']],
  FailedAttachVolume: [
    [/Multi-Attach .* used by/, 'usedByPod'],
    [/Multi-Attach/, 'exclusivelyAttached'],
    [/timed out waiting for external-attacher/, 'attacherSilent'],
    [/attachment is being deleted/, 'attachmentBeingDeleted'],
    ...ATTACH_ERRORS,
  ],
  FailedMount: [
    [/failed to sync \w+ cache/, 'cacheNotSynced'],
    [/(secret|configmap) ".*" not found/, 'secretMissing'],
    [/PVC is being deleted/, 'claimRefused'],
    [/failed to fetch PVC .* no relationship found/, 'claimForbidden'],
    [/Unable to attach or mount/, 'mountTimeout'],
    [/DeadlineExceeded/, 'stageTimedOut'],
    [/find device path/, 'deviceMissing'],
    [/list of registered CSI drivers/, 'driverMissing'],
    [/MountVolume\.MountDevice/, 'stageFailed'],
    [/MountVolume\.SetUp/, 'publishFailed'],
  ],
  VolumeResizeFailed: [
    [/^NodeExpandVolume/, 'nodeExpandFailed'],
    [/^/, 'resizeFailed'],
  ],
  VolumeModifyFailed: [
    [/^VAC .* does not exist/, 'classMissing'],
    [/^/, 'modifyFailed'],
  ],
  VolumeFailedDelete: [
    [/still attached/, 'stillAttached'],
    [/^/, 'deleteFailed'],
  ],
  // The snapshotter words each try but the first as a check.
  SnapshotContentCheckandUpdateFailed: [[/^/, 'snapshotFailed', 'uploadFailed']],
};

/** A pod's own progress shows in its status, and these come once for each container. */
const NOT_OF_VOLUMES: MessageName[] = ['scheduled', 'podDeleted', 'pulling', 'started', 'killing'];

const VOLUME_MESSAGES = (Object.keys(MESSAGES) as MessageName[]).filter(
  (name) => MESSAGES[name].about !== 'log' && !NOT_OF_VOLUMES.includes(name),
);

/** Undefined for an Event that is not the volume's, and empty for one that nothing in the model says. */
export function messagesIn(reason: string, text: string): MessageName[] | undefined {
  // A write that lost to another is made again, and tells nothing of the volume.
  if (/the object has been modified/.test(text)) return undefined;
  const patterns = Object.hasOwn(BY_TEXT, reason) ? BY_TEXT[reason] : undefined;
  const names = patterns
    ? namesIn(patterns, text)
    : VOLUME_MESSAGES.filter((name) => MESSAGES[name].reason === reason);
  return names.length > 0 || reason === 'FailedMount' ? names : undefined;
}

/** These say that work is under way, and come again for as long as it is. The model says each once. */
export const ANNOUNCEMENTS: readonly MessageName[] = [
  'waitForConsumer',
  'provisioning',
  'expanding',
  'fileSystemResizeRequired',
  'modifying',
  'creatingSnapshot',
];
