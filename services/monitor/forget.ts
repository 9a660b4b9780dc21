// Forgets what is gone, so that memory follows the live volumes.

import { attachPods } from '../../machines/attachment-state.js';
import { ALWAYS, exists, isWatched } from '../../machines/evidence.js';
import type { AttachmentView, MountView, VolumeFacts } from '../../machines/knowledge.js';
import { isGone, needsVolume, removedAt } from '../../machines/pod-state.js';
import { ceilToSecond } from '../../machines/step.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../schemas/duration.js';
import type { NodeFact, ObjectFact } from '../../schemas/fact.js';
import type {
  AttachmentRecord,
  Instance,
  MountRecord,
  PodRecord,
  VolumeRecord,
} from './records.js';
import type { ClusterState } from './state.js';
import { answer } from './trail.js';
import { dropAttachment, dropMount } from './volumes.js';

/** Late Events and logs still name a deleted pod's volumes for some minutes. */
const GONE_MOUNT_MS = 10 * MINUTE_MS;
/** A volume whose pods come and go while it is stuck must not collect them. */
const MAX_EXPLAINING_MOUNTS = 16;
/** A deleted object is remembered this long, so that a redelivered fact cannot revive it. */
const TOMBSTONE_MS = HOUR_MS;
/** What no watch follows would never be seen to go. */
const UNWATCHED_MS = DAY_MS;

/** A finite input is judged at its end, so a wait that may be suspected is kept until then. */
const isBusy = (state: ClusterState, { findings, timers }: Instance): boolean =>
  findings !== undefined || (timers !== undefined && !state.isLive);

/** How a pod left is part of why its node still has the volume. */
const mayExplainFinding = ({ attachments, mounts }: VolumeFacts): boolean =>
  mounts.length <= MAX_EXPLAINING_MOUNTS &&
  attachments.some(({ known }) => (known as AttachmentRecord).findings);

function podForgetAt(state: ClusterState, pod: PodRecord): number {
  if (isWatched(pod.object) || (exists(pod.object) && !state.isLive)) return ALWAYS;
  return pod.seenAt + (removedAt(pod) === undefined ? UNWATCHED_MS : TOMBSTONE_MS);
}

function setAlarm(state: ClusterState, of: 'pod' | 'node', key: string | number, at: number): void {
  if (at < ALWAYS) state.alarms.push({ at: ceilToSecond(at), of, key });
}

export function schedulePodCheck(state: ClusterState, pod: PodRecord): void {
  setAlarm(state, 'pod', pod.id, podForgetAt(state, pod));
}

/** A deleted node's instance ids still turn up in driver errors. */
export function scheduleNodeCheck(state: ClusterState, node: NodeFact): void {
  if (node.deleted) setAlarm(state, 'node', node.name, node.at + UNWATCHED_MS);
}

export function checkPod(state: ClusterState, id: number, now: number): void {
  const pod = state.tables.pods.get(id);
  if (!pod || pod.volumeIds.length > 0) return;
  if (podForgetAt(state, pod) > now) {
    schedulePodCheck(state, pod);
    return;
  }
  for (const name of pod.names) state.podByName.delete(name);
  state.deletePod(pod);
  checkNamespace(state, pod.namespace);
}

/** The next pod or claim in it shows again that it is watched. A snapshot would not come again. */
function checkNamespace(state: ClusterState, name: string | undefined): void {
  const { namespaces } = state.tables;
  const row = namespaces.get(name);
  if (row && !row.snapshots && !state.namespacesInUse.has(row.name)) namespaces.delete(row.name);
}

export function checkNode(state: ClusterState, name: string, now: number): void {
  const node = state.tables.nodes.get(name);
  if (!node?.deleted || node.at + UNWATCHED_MS > now) return;
  state.unindexNode(node);
  state.tables.nodes.delete(name);
}

function mountForgetAt(state: ClusterState, mount: MountView, volume: VolumeFacts): number {
  const pod = mount.pod as PodRecord;
  const isJudged = isBusy(state, mount.known as MountRecord);
  if (isGone(mount))
    return isJudged || mayExplainFinding(volume) ? ALWAYS : pod.seenAt + GONE_MOUNT_MS;
  const isAwaited = mount.attachment && isBusy(state, mount.attachment.known as AttachmentRecord);
  return isJudged || isAwaited ? ALWAYS : podForgetAt(state, pod);
}

function objectsForgetAt(state: ClusterState, objects: ObjectFact[], seenAt: number): number {
  if (objects.some(isWatched) || (objects.some(exists) && !state.isLive)) return ALWAYS;
  return seenAt + (objects.length > 0 && !objects.some(exists) ? TOMBSTONE_MS : UNWATCHED_MS);
}

function attachmentForgetAt(state: ClusterState, here: AttachmentView): number {
  const known = here.known as AttachmentRecord;
  const isListed = known.inUseSince !== undefined || known.listedSince !== undefined;
  if (isListed || here.mounts.length > 0 || isBusy(state, known)) return ALWAYS;
  if (!known.object && here.node) return known.seenAt + TOMBSTONE_MS;
  return objectsForgetAt(state, known.object ? [known.object] : [], known.seenAt);
}

/** Drops the parts of the volume that are due, and returns when the next will be. */
export function forgetWhatIsGone(
  state: ClusterState,
  volume: VolumeRecord,
  facts: VolumeFacts,
  now: number,
): number {
  let nextAt = ALWAYS;
  /** A part that goes may free another, so the volume is looked at again at once. */
  const isDue = (at: number): boolean => {
    nextAt = Math.min(nextAt, at);
    return at <= now;
  };
  for (const mount of facts.mounts) {
    if (!isDue(mountForgetAt(state, mount, facts))) continue;
    dropMount(state, volume, mount.known as MountRecord);
    // Without its pod, an old failure would pass for an attach that someone unseen still wants.
    if (mount.attachment && !attachPods(mount.attachment).some(needsVolume))
      answer(mount.attachment.known.trails.attach, now);
    schedulePodCheck(state, mount.pod as PodRecord);
  }
  for (const here of facts.attachments) {
    if (isDue(attachmentForgetAt(state, here)))
      dropAttachment(state, volume, here.known as AttachmentRecord);
  }
  if (volume.mounts.length + volume.attachments.length > 0 || isBusy(state, volume)) return nextAt;
  const objects = [...volume.claims, ...volume.persistentVolumes];
  if (!facts.perPod && !isDue(objectsForgetAt(state, objects, volume.seenAt))) return nextAt;
  state.deleteVolume(volume);
  checkNamespace(state, volume.namespace);
  for (const observer of state.observers) observer.forgot?.(state, volume);
  return ALWAYS;
}
