// Counts the attaches of a volume that end before it has been of use.
import { NEVER } from '../../../machines/evidence.js';
import { isFinished, isPastMounts } from '../../../machines/pod-state.js';
import { FLAPPING_CYCLES } from '../../../machines/volume-state.js';
import type { AttachmentRecord, VolumeRecord } from './records.js';

export function countCycle(volume: VolumeRecord, at: number, template?: string): void {
  const before = volume.cycles?.template === template ? (volume.cycles?.endedAt ?? []) : [];
  volume.cycles = { endedAt: [...before, at].slice(-FLAPPING_CYCLES), template };
}

/** Call when a detach ends, before it is noted. Several sources may tell of the same one. */
export function noteCycleEnd(attachment: AttachmentRecord, at: number): void {
  const { volume, attachedAt, operations, mounts, node } = attachment;
  const mount = mounts.at(-1);
  const pod = mount?.pod;
  // Only its pod tells a loop from a CronJob.
  if (!pod?.object || attachedAt === undefined) return;
  // A watch that catches up may show a detach and the next attach at one instant.
  if (attachedAt < (operations.detach?.succeededAt ?? NEVER)) return;
  const { workload, revision, evicted, name } = pod.object;
  const hasRunToItsEnd = isFinished(pod) && isPastMounts(pod) && pod.ranUntil === undefined;
  const isOrdinary =
    at - attachedAt > volume.timeoutsMs['attach-flapping'] ||
    hasRunToItsEnd ||
    workload?.startsWith('Job/') ||
    (evicted && node?.draining);
  // A mount that fails has its own rule, and nodes that share a volume may all let go at once.
  const isExplained = !isPastMounts(pod) && mount?.operations.mount?.failure !== undefined;
  const overlaps = attachedAt < (volume.cycles?.endedAt.at(-1) ?? NEVER) - volume.clock.settleMs;
  if (isOrdinary || isExplained) volume.cycles = undefined;
  else if (!overlaps) countCycle(volume, at, `${workload ?? name.replace(/\d+$/, '')} ${revision}`);
}
