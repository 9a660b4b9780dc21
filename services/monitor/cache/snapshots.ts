// Finds the snapshot that some names stand for, and puts it with the volume that it is taken of.
import type { SnapshotContentFact, SnapshotFact, SnapshotRef } from '../../../schemas/fact.js';
import type { Cache } from './cache.js';
import { hasKey, uidKey, uniqueKey } from './names.js';
import { mergeStatus } from './operations.js';
import { SnapshotRecord } from './records.js';
import { isChange } from './versions.js';
import { claimKeys, moveSnapshot, volumeNamed } from './volumes.js';

export const snapshotKey = (namespace: string | undefined, name: string): string =>
  `snapshot:${namespace ?? ''}/${name}`;

/** The snapshot controller names a content for its snapshot's UID. */
const CONTENT_OF_UID = /^snapcontent-(.+)$/;

const differ = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && b !== undefined && a !== b;

/**
 * The snapshot that `ref` names, made if need be and open for writing. `sourceKeys` name its volume.
 * A name passes to a snapshot with a new UID only when `isObject`: a late Event must not take it back.
 */
export function snapshotNamed(
  cache: Cache,
  ref: SnapshotRef,
  sourceKeys: (string | undefined)[] = [],
  isObject = false,
): SnapshotRecord {
  const { snapshotByName } = cache.index;
  const { namespace, name, content } = ref;
  const uid = ref.uid ?? CONTENT_OF_UID.exec(content ?? '')?.[1];
  // Tables leave the namespace out.
  const byName = name === undefined ? [] : [snapshotKey(namespace, name), snapshotKey('', name)];
  const keys = [
    ...(uid ? [uidKey(uid)] : []),
    ...(content ? [`content:${content}`] : []),
    ...byName,
  ];
  let snapshot: SnapshotRecord | undefined;
  for (const key of keys) {
    const other = snapshotByName.get(key);
    if (!other || other === snapshot || differ(other.namespace, namespace)) continue;
    if (differ(other.uid, ref.uid ?? snapshot?.uid)) continue;
    if (snapshot && hasKey('claim', other.volume.names))
      snapshot = moveSnapshot(cache, snapshot, other.volume, other);
    else snapshot = snapshot ? moveSnapshot(cache, other, snapshot.volume, snapshot) : other;
  }
  // Its claim may since have been made again for another disk, so the two are never linked.
  const isMisplaced =
    snapshot && sourceKeys.some(Boolean) && (isObject ? !snapshot.object : snapshot.volume.perPod);
  if (snapshot && isMisplaced) {
    const volume = volumeNamed(cache, sourceKeys);
    if (volume !== snapshot.volume) snapshot = moveSnapshot(cache, snapshot, volume);
  }
  snapshot ??= cache.add(new SnapshotRecord(cache.newPartId(), volumeNamed(cache, sourceKeys)));
  cache.write(snapshot).uid ??= ref.uid;
  snapshot.namespace ??= namespace;
  snapshot.name ??= name;
  snapshot.contentName ??= content;
  cache.index.setNamespace(cache.write(snapshot.volume), namespace);
  for (const key of keys) {
    const holder = snapshotByName.get(key);
    if (holder === snapshot || (holder && !(isObject && !snapshot.object))) continue;
    if (holder) cache.write(holder).names = holder.names.filter((each) => each !== key);
    snapshot.names = snapshot.names.concat([key]);
    snapshotByName.set(key, snapshot);
  }
  return snapshot;
}

/** Ends the errors from before the cut, which stay in the status until the snapshot is ready. */
function noteProgress(
  snapshot: SnapshotRecord,
  fact: SnapshotFact | SnapshotContentFact,
  known: SnapshotFact | SnapshotContentFact | undefined,
): void {
  snapshot.seenAt = Math.max(snapshot.seenAt, fact.at);
  // The storage system may date the cut from the first try, before the errors.
  const cutAt = known ? fact.at : fact.cutAt;
  // The second object to show the cut may do so after a new error.
  const other = fact.kind === 'VolumeSnapshot' ? snapshot.content : snapshot.object;
  const isKnown = known && (known.isCut || other?.isCut);
  if (fact.isCut && !isKnown) mergeStatus(snapshot, 'snapshot', { idleAt: cutAt });
  if (fact.isReady && !known?.isReady) mergeStatus(snapshot, 'snapshot', { succeededAt: fact.at });
}

export function writeSnapshot(
  cache: Cache,
  fact: SnapshotFact,
): { known: SnapshotFact | undefined } | undefined {
  const { namespace, sourceClaim } = fact;
  const source =
    sourceClaim === undefined ? [] : claimKeys(cache, { namespace, name: sourceClaim });
  const snapshot = snapshotNamed(cache, fact, source, true);
  const known = snapshot.object;
  if (!isChange(cache, fact, known)) return undefined;
  snapshot.object = fact;
  noteProgress(snapshot, fact, known);
  return { known };
}

export function writeSnapshotContent(
  cache: Cache,
  fact: SnapshotContentFact,
): { known: SnapshotContentFact | undefined } | undefined {
  const ref = { ...fact.snapshot, content: fact.name };
  const snapshot = snapshotNamed(cache, ref, [uniqueKey(fact.uniqueName)]);
  const known = snapshot.content;
  if (!isChange(cache, fact, known)) return undefined;
  snapshot.content = fact;
  noteProgress(snapshot, fact, known);
  return { known };
}
