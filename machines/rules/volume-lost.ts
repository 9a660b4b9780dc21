// Fires when the PV is deleted, or the storage system does not know the disk, and a claim or pod
// still refers to it after the settling time (10s by default), or three times that if only a driver
// says so. Ends when it is back, or nothing refers to it. Volume chart: `backing.missing.lost`.
import type { Resolution } from '../../schemas/finding.js';
import type { Volume } from '../actual-state.js';
import { hasLostPersistentVolume, isAttached, missingVolumeFailure } from '../attachment-state.js';
import { isPastMounts, needsVolume } from '../pod-state.js';
import { CLAIM_NEEDS, claimResolution, inObjects, PLAIN_QUOTING, volumeObjects } from './common.js';
import type { Subject, VolumeRuleDefinition } from './rule.js';
import { advice, retainVolume } from './steps.js';

const isPvGone = (volume: Volume): boolean =>
  hasLostPersistentVolume(volume) || volume.operations.bind?.failure !== undefined;

function resolution(subject: Subject): Resolution {
  if (claimResolution(subject) === 'gone') return 'gone';
  const { attachments, mounts, operations } = subject.volume;
  // A driver's word ends with the pod that it was said to, which proves nothing about the disk.
  const isInUse =
    attachments.some(isAttached) || mounts.some((m) => needsVolume(m) && isPastMounts(m.pod));
  return isInUse || operations.bind?.failure ? 'recovered' : 'gone';
}

export const volumeLost: VolumeRuleDefinition<'volume-lost'> = {
  timeoutMs: null,
  needs: CLAIM_NEEDS,
  scope: 'instance',
  claimPhase: null,
  isStuck: true,
  severity: () => 'critical',
  isSeverityFixed: false,
  causedBy: null,
  origin: inObjects,
  resolution,
  failure: ({ volume }) => missingVolumeFailure(volume) ?? volume.operations.bind?.failure,
  quoting: PLAIN_QUOTING,
  holders: null,
  evidence: volumeObjects,
  summary: ({ disk }) => `${disk} is gone but is still referred to`,
  explain: null,
  fetch: null,
  runbook: {
    meaning: 'The PV or the disk is gone while a claim or a pod refers to it.',
    severity: 'critical',
    healthy: 'A PV whose deletion is seen just before that of its claim.',
    usualCause: 'The PV was deleted while it was bound. The disk itself may still exist.',
    steps: ({ pv }, verdict) => [
      advice(
        'Look for the disk in the storage system, in every region and account. Leave running pods alone: they may hold the last copy.',
      ),
      ...(verdict && isPvGone(verdict.volume) ? [] : [retainVolume(pv)]),
      advice(
        'If the disk exists, create the PV again with the same name and handle, and with reclaim policy Retain.',
      ),
      advice(
        'If it does not, restore a snapshot.',
        'Can lose data: what was written since the snapshot is not in it. Only when the disk is known to be gone.',
      ),
    ],
  },
};
