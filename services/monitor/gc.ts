// Garbage collection: lets go of what is gone, and of reports whose end no source would ever show,
// so that memory follows the live volumes.
import type { OperationName, Operations, Reported } from '../../machines/actual-state.js';
import { isWantedByPod } from '../../machines/attachment-state.js';
import { ALWAYS, exists, isWatched } from '../../machines/evidence.js';
import { RUN_RULES } from '../../machines/failure-runs.js';
import { isGone, isPastMounts, removedAt } from '../../machines/pod-state.js';
import { ceilToSecond } from '../../machines/timeout.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../schemas/duration.js';
import type { ObjectFact } from '../../schemas/fact.js';
import type { Cache, NodeRef } from './cache/cache.js';
import { clearUntil } from './cache/operations.js';
import type { Instance, MountRecord, PodRecord, VolumeRecord } from './cache/records.js';

/** Late Events and logs still name a deleted pod's volumes for some minutes. */
const GONE_MOUNT_MS = 10 * MINUTE_MS;
/** A volume whose pods come and go while it is stuck must not collect them. */
const MAX_EXPLAINING_MOUNTS = 16;
/** A deleted object is remembered this long, so that a redelivered fact cannot revive it. */
export const TOMBSTONE_MS = HOUR_MS;
/** What no watch follows would never be seen to go. */
const UNWATCHED_MS = DAY_MS;

/** Drops the instance's expired reports. Returns whether there were any, and when the next expires. */
export function expireReports(
  cache: Cache,
  instance: Instance,
): [hasExpired: boolean, nextAt: number] {
  let [hasExpired, nextAt] = [false, ALWAYS];
  if (!cache.isLive) return [hasExpired, nextAt];
  const { expiry } = cache.config.time;
  const expire = (
    owner: Instance | PodRecord,
    isFollowed: () => boolean,
    endsUnseen: OperationName[] = [],
  ): void => {
    const expiresAt = (name: string, report: Reported): number => {
      const isSaidOnce = 'problem' in report && report.problem === 'multiAttach';
      if (endsUnseen.includes(name as OperationName) || (report.via === 'log' && !isSaidOnce))
        return report.lastAt + expiry;
      // An Event would show the recovery, but not that an unwatched pod or claim was deleted.
      return isFollowed() ? ALWAYS : Math.max(report.lastAt, report.receivedAt ?? 0) + UNWATCHED_MS;
    };
    for (const name in owner.operations) {
      const status = owner.operations[name as keyof Operations];
      // That a pod is Terminating stays true however long ago it was said.
      if (!status || name === 'remove') continue;
      for (const part of ['failure', 'started'] as const) {
        const at = status[part] ? expiresAt(name, status[part]) : ALWAYS;
        if (at > cache.now) nextAt = Math.min(nextAt, at);
        else {
          cache.write(owner);
          status[part] = undefined;
          hasExpired = true;
        }
      }
    }
  };
  if (instance.chart === 'volume') {
    const { claims, persistentVolumes } = instance;
    const hasWatchedPv = persistentVolumes.some(isWatched);
    expire(instance, () => hasWatchedPv || claims.some(isWatched), [
      ...(hasWatchedPv ? [] : ['delete' as const]),
      'health',
      'reattach',
    ]);
  } else if (instance.chart === 'snapshot') {
    const isFollowed = isWatched(instance.object) || isWatched(instance.content);
    expire(instance, () => isFollowed, isFollowed ? [] : ['snapshotDelete']);
  } else if (instance.chart === 'attachment') {
    const { object, mounts } = instance;
    expire(instance, () => isWatched(object) || mounts.some(({ pod }) => isWatched(pod.object)), [
      'verify',
      'abandonedAttach',
    ]);
  } else {
    const { pod } = instance;
    expire(instance, () => isWatched(pod.object), isPastMounts(pod) ? ['mount', 'wait'] : []);
    expire(pod, () => isWatched(pod.object));
  }
  if (hasExpired) cache.finishWrite();
  return [hasExpired, nextAt];
}

/** A finite input is checked at its end, so a wait that may be suspected is kept until then. */
const isBusy = (cache: Cache, { findings, timers }: Instance): boolean =>
  findings !== undefined || (timers !== undefined && !cache.isLive);

/** How a pod left is part of why its node still has the volume, or of a failure across pods. */
const mayExplainFinding = ({ attachments, mounts, findings }: VolumeRecord): boolean =>
  mounts.length <= MAX_EXPLAINING_MOUNTS &&
  (attachments.some((each) => each.findings) || RUN_RULES.some((rule) => findings?.[rule]));

function objectsEndAt(cache: Cache, objects: ObjectFact[], seenAt: number): number {
  if (objects.some(isWatched) || (objects.some(exists) && !cache.isLive)) return ALWAYS;
  return seenAt + (objects.length > 0 && !objects.some(exists) ? TOMBSTONE_MS : UNWATCHED_MS);
}

function podEndsAt(cache: Cache, pod: PodRecord): number {
  if (isWatched(pod.object) || (exists(pod.object) && !cache.isLive)) return ALWAYS;
  return pod.seenAt + (removedAt(pod) === undefined ? UNWATCHED_MS : TOMBSTONE_MS);
}

function endsAt(cache: Cache, instance: Instance): number {
  if (isBusy(cache, instance)) return ALWAYS;
  if (instance.chart === 'mount') {
    const { volume, attachment, pod } = instance;
    if (isGone(instance)) return mayExplainFinding(volume) ? ALWAYS : pod.seenAt + GONE_MOUNT_MS;
    return attachment && isBusy(cache, attachment) ? ALWAYS : podEndsAt(cache, pod);
  }
  if (instance.chart === 'snapshot') {
    const objects = [instance.object, instance.content].filter((each) => each !== undefined);
    return objectsEndAt(cache, objects, instance.seenAt);
  }
  if (instance.mounts.length > 0) return ALWAYS;
  if (instance.chart === 'attachment') {
    const { object, node, inUseSince, listedSince, seenAt } = instance;
    if (inUseSince !== undefined || listedSince !== undefined) return ALWAYS;
    return !object && node
      ? seenAt + TOMBSTONE_MS
      : objectsEndAt(cache, object ? [object] : [], seenAt);
  }
  if (instance.attachments.length + instance.snapshots.length > 0) return ALWAYS;
  const { perPod, claims, persistentVolumes, seenAt } = instance;
  return perPod ? 0 : objectsEndAt(cache, [...claims, ...persistentVolumes], seenAt);
}

/** The next pod or claim in it shows again that it is watched. A snapshot would not come again. */
function collectNamespace({ tables, index }: Cache, name: string | undefined): void {
  const row = tables.namespaces.get(name);
  if (row && !row.snapshots && !index.namespacesInUse.has(row.name))
    tables.namespaces.delete(row.name);
}

/** Drops what is due of a volume and its stepped parts, and says when to look at the rest again. */
export function collect(
  cache: Cache,
  volume: VolumeRecord,
  stepped: Iterable<Instance>,
): Map<Instance, number> {
  // The mounts that a finding has kept are among the oldest.
  const parts = new Set<Instance>(volume.mounts.slice(0, MAX_EXPLAINING_MOUNTS));
  for (const instance of stepped) if (instance !== volume) parts.add(instance);
  const later = new Map<Instance, number>();
  const settle = (instance: Instance, at: number): void => {
    if (at > cache.now) {
      if (at < (later.get(instance) ?? ALWAYS)) later.set(instance, at);
      return;
    }
    const { attachment, pod } =
      instance.chart === 'mount' ? instance : ({} as Partial<MountRecord>);
    for (const observer of cache.observers) observer.dropping?.(cache, instance);
    cache.delete(instance);
    later.delete(instance);
    if (instance === volume) collectNamespace(cache, volume.namespace);
    // What has gone may have kept these, or been part of their findings.
    else cache.enqueue(attachment ?? volume, 'cluster.garbageCollected');
    if (pod) collectPod(cache, pod);
    // Without its pod, an old failure would pass for an attach that someone unseen still wants.
    if (attachment && !isWantedByPod(attachment))
      clearUntil(cache.write(attachment).operations.attach, cache.now);
    cache.finishWrite();
  };
  const ends = [...parts].map((part) => [part, endsAt(cache, part)] as const);
  for (const [part, at] of ends) settle(part, at);
  settle(volume, endsAt(cache, volume));
  return later;
}

export function collectPod(cache: Cache, pod: PodRecord): void {
  const at = pod.mounts.length > 0 ? ALWAYS : podEndsAt(cache, pod);
  if (at <= cache.now) {
    cache.delete(pod);
    collectNamespace(cache, pod.namespace);
  } else if (at < ALWAYS) cache.wake(pod, ceilToSecond(at));
}

/** A deleted node's instance ids still turn up in driver errors. */
export function collectNode(cache: Cache, { name, uid }: NodeRef): void {
  const node = cache.tables.nodes.get(name);
  if (!node?.deleted || node.uid !== uid) return;
  const at = ceilToSecond(node.at + UNWATCHED_MS);
  if (at > cache.now) cache.collectNodeAt(at, node);
  else {
    cache.index.replaceNode(node, undefined);
    cache.tables.nodes.delete(node.name);
  }
}
