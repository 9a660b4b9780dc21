// What the snapshot controller and csi-snapshotter say.
import { type Entry, proves, UID } from './entry.js';

const CONTENT = `snapcontent-${UID}`;

export const SNAPSHOT_ENTRIES: Entry[] = [
  {
    pattern: /^Waiting for a snapshot (?<snapshot>[\w./-]{1,320}) to be created/,
    keywords: ['snapshot'],
    proves: proves('snapshot', 'started'),
    example: 'Waiting for a snapshot shop/backup to be created by the CSI driver.',
  },
  {
    pattern: /^Snapshot (?<snapshot>[\w./-]{1,320}) was successfully created/,
    keywords: ['Snapshot'],
    proves: proves('snapshot', 'idle'),
    example: 'Snapshot shop/backup was successfully created by the CSI driver.',
  },
  {
    pattern: /^Snapshot (?<snapshot>[\w./-]{1,320}) is ready to use/,
    keywords: ['Snapshot'],
    proves: proves('snapshot', 'succeeded'),
    example: 'Snapshot shop/backup is ready to use.',
  },
  {
    // A paste may cut a row's message off, and a lost success would leave a false alarm.
    reasons: ['SnapshotReady'],
    proves: proves('snapshot', 'succeeded'),
    example: 'Snapshot sh',
  },
  {
    reasons: ['SnapshotDeleteError', 'SnapshotContentObjectDeleteError', 'SnapshotDeletePending'],
    proves: proves('snapshotDelete', 'failed'),
    example: 'Failed to delete snapshot',
  },
  {
    reasons: [
      'SnapshotCreationFailed',
      'SnapshotContentCheckandUpdateFailed',
      'SnapshotContentCreationFailed',
      'SetDefaultSnapshotClassFailed',
      'GetSnapshotClassFailed',
      'SnapshotContentMissing',
      'SnapshotContentMisbound',
      'SnapshotContentMismatch',
      'SnapshotPVCSourceMissing',
    ],
    proves: proves('snapshot', 'failed'),
    example: 'Failed to create snapshot: failed to take snapshot of the volume vol-0a1: "busy"',
  },
  {
    // From kubectl, or a backup tool.
    pattern: /^no matches for kind "VolumeSnapshot(?:Class|Content)?" in version/,
    keywords: ['Snapshot'],
    proves: proves('snapshot', 'failed'),
    example: 'no matches for kind "VolumeSnapshot" in version "snapshot.storage.k8s.io/v1"',
  },
];

export const SNAPSHOT_LOG_ENTRIES: Entry[] = [
  {
    // The Event of a failed deletion gives no reason. Only this line does.
    pattern: /^could not sync content "(?<content>[\w.-]{1,253})": failed to delete snapshot/,
    keywords: ['snapshot'],
    proves: proves('snapshotDelete', 'failed'),
    example: `could not sync content "${CONTENT}": failed to delete snapshot "${CONTENT}", err: in use`,
  },
  {
    pattern: /^could not sync content "(?<content>[\w.-]{1,253})": failed to take snapshot/,
    keywords: ['snapshot'],
    proves: proves('snapshot', 'failed'),
    example: `could not sync content "${CONTENT}": failed to take snapshot of the volume vol-0a1: "busy"`,
  },
];
