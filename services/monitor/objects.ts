// Takes in the facts about API objects.
import { exists, latest } from '../../machines/evidence.js';
import { SECOND_MS } from '../../schemas/duration.js';
import type {
  AttachmentFact,
  ClaimFact,
  ObjectFact,
  ObjectKind,
  PersistentVolumeFact,
  PodFact,
} from '../../schemas/fact.js';
import { claimKeys, rivalFor, takeOverName } from './claims.js';
import { schedulePodCheck } from './forget.js';
import { keptObject } from './kept-objects.js';
import { attachmentKey, persistentVolumeKey, uidKey, uniqueKey } from './names.js';
import { isListing, isNews, noteItem, replaces, touchOf } from './news.js';
import { applyNode } from './nodes.js';
import { linkVolumes, namesakeOf, podNamed, reclaimName, setNode, settleNodeName } from './pods.js';
import type { AttachmentRecord, CachedObject, VolumeRecord } from './records.js';
import type { ClusterState } from './state.js';
import { answer, mergeTrail } from './trail.js';
import { isRevival, isSameObject } from './versions.js';
import {
  attachmentOn,
  dropName,
  findVolume,
  sameName,
  setNamespace,
  volumeNamed,
  withObject,
} from './volumes.js';

function applyPod(state: ClusterState, fact: PodFact): void {
  // Two pods never share a name, so a newer one proves a deletion that the watch missed.
  const former = namesakeOf(state, fact)?.object;
  if (exists(former) && replaces(state, fact, former)) {
    noteItem(state, fact, former);
    applyPod(state, { ...former, at: Math.max(former.at, fact.at), deleted: true });
  }
  const pod = podNamed(state, fact, !fact.deleted);
  const known = pod.object;
  state.tables.pods.put(pod);
  if (!isNews(state, fact, known)) return;
  pod.object = fact;
  const isRevived = isRevival(fact, known);
  if (isRevived) reclaimName(state, pod);
  if (known && fact.deletingAt === undefined) pod.ranUntil = undefined;
  // One copy of each is enough.
  if (pod.uid === fact.uid) fact.uid = pod.uid;
  if (pod.name === fact.name) fact.name = pod.name;
  pod.seenAt = Math.max(pod.seenAt, fact.at);
  if (fact.sandboxed || fact.running) pod.sandboxedAt ??= fact.at;
  if (fact.running && fact.deletingAt !== undefined) {
    pod.ranUntil ??= fact.deletingAt - (fact.gracePeriodSeconds ?? 0) * SECOND_MS;
  }
  if (isRevived || known?.volumes.length !== fact.volumes.length) linkVolumes(state, pod);
  setNode(state, pod, fact.node);
  if (fact.deleted) schedulePodCheck(state, pod);
  state.touchAll(pod.volumeIds, touchOf(state, fact, known));
}

function applyClaim(state: ClusterState, fact: ClaimFact): void {
  const rival = rivalFor(state, fact);
  const former = rival && sameName(rival.claims, fact);
  if (rival && !fact.deleted && replaces(state, fact, former)) {
    noteItem(state, fact, former);
    takeOverName(state, rival, fact, fact.at);
  }
  const named = volumeNamed(state, claimKeys(state, fact));
  const known = sameName(named.claims, fact);
  state.tables.volumes.put(named);
  // Of two views of one moment, only `describe` says who uses the claim.
  if (known?.at === fact.at && (fact.usedBy ?? known.usedBy)) {
    fact.usedBy ??= known.usedBy;
    known.usedBy = fact.usedBy;
  }
  if (!isNews(state, fact, known)) return;
  const volume = volumeNamed(
    state,
    [fact.volumeName && persistentVolumeKey(fact.volumeName)],
    named,
  );
  state.setClaims(volume, withObject(volume.claims, fact, known));
  setNamespace(state, volume, fact.namespace);
  if (fact.phase === 'Bound') answer(volume.trails.provision, fact.at);
  const wasGrowing = (known?.requestedBytes ?? 0) > (known?.capacityBytes ?? 0);
  if (wasGrowing && (fact.capacityBytes ?? 0) >= (fact.requestedBytes ?? 0)) {
    mergeTrail(volume, 'resize', { succeededAt: fact.at });
  }
  state.touch(volume, touchOf(state, fact, known));
}

function applyPersistentVolume(state: ClusterState, fact: PersistentVolumeFact): void {
  const key = persistentVolumeKey(fact.name);
  const holder = findVolume(state, key);
  const known = holder && sameName(holder.persistentVolumes, fact);
  if (holder) state.tables.volumes.put(holder);
  if (!isNews(state, fact, known)) return;
  const isAnotherDisk = known && !isSameObject(fact, known) && known.uniqueName !== fact.uniqueName;
  if (holder && isAnotherDisk && !holder.claims.some(exists)) {
    dropName(state, holder, key);
    holder.persistentVolumes = withObject(holder.persistentVolumes, { ...known, deleted: true });
    state.touch(holder, { at: fact.at, isHistory: false });
  }
  // A Released PV keeps a stale claimRef, whose name may belong to a new claim by now.
  const isStale = fact.phase === 'Released' || fact.phase === 'Failed' || fact.deleted;
  const staleKeys = [fact.claim?.uid && uidKey(fact.claim.uid)];
  const claimed = isStale ? staleKeys : claimKeys(state, fact.claim);
  const volume = volumeNamed(state, [key, uniqueKey(fact.uniqueName), ...claimed]);
  volume.persistentVolumes = withObject(volume.persistentVolumes, fact, known);
  volume.uniqueName ??= fact.uniqueName;
  setNamespace(state, volume, fact.claim?.namespace);
  state.touch(volume, touchOf(state, fact, known));
}

/** An attach ends what was said of earlier detaches, and the other way round. */
export function noteAttached(attachment: AttachmentRecord, at: number): void {
  mergeTrail(attachment, 'attach', { succeededAt: at });
  answer(attachment.trails.detach, at);
  if (attachment.forced && attachment.forced.at < at) attachment.forced = undefined;
}

export function noteDetached(volume: VolumeRecord, attachment: AttachmentRecord, at: number): void {
  mergeTrail(attachment, 'detach', { succeededAt: at });
  answer(attachment.trails.attach, at);
  volume.lastDetachAt = latest(volume.lastDetachAt, at);
}

function applyAttachment(state: ClusterState, fact: AttachmentFact & CachedObject): void {
  const byPv = fact.volumeName && persistentVolumeKey(fact.volumeName);
  const volume = volumeNamed(state, [byPv, uniqueKey(fact.uniqueName), attachmentKey(fact.name)]);
  const attachment = attachmentOn(state, volume, fact.node);
  const known = attachment.object;
  state.tables.volumes.put(volume);
  // One made by hand may stand beside the controller's; the one that is attached matters.
  if (exists(known) && known.name !== fact.name && known.attached && !fact.attached) return;
  if (!isNews(state, fact, known)) return;
  const touch = touchOf(state, fact, known);
  const isRevived = isRevival(fact, known);
  const before = known && isSameObject(fact, known) && !isRevived ? known : undefined;
  const isDetaching = fact.deletingAt !== undefined || fact.deleted || !fact.attached;
  // A detach that is taken back never began.
  if (isRevived || (before?.deletingAt !== undefined && !isDetaching))
    attachment.detachBeganAt = undefined;
  const wasAttached = before?.attached === true;
  attachment.object = fact;
  attachment.seenAt = fact.at;
  if (!known) settleNodeName(state, volume, fact.node);
  if (fact.attached && !wasAttached) {
    // A VolumeAttachment has no attach time. Found attached, it was most likely so from the start.
    const doneAt = before || isRevived || !touch.isHistory ? fact.at : (fact.createdAt ?? fact.at);
    attachment.attachedAt = latest(attachment.attachedAt, doneAt);
    if (fact.deletingAt === undefined) noteAttached(attachment, doneAt);
    answer(attachment.trails.attach, fact.at);
  }
  if (isDetaching && (fact.attached || wasAttached) && before?.deletingAt === undefined) {
    // An attachment that vanished between two lists went at an unknown time, in an unknown order.
    const isUnseen = fact.deleted && (fact.inferred || isListing(state, fact));
    attachment.detachBeganAt = isUnseen ? undefined : (fact.deletingAt ?? fact.at);
  }
  if (fact.deleted || (wasAttached && !fact.attached)) noteDetached(volume, attachment, fact.at);
  state.touch(volume, touch);
}

export function applyObject(state: ClusterState, incoming: CachedObject): void {
  // The monitor renews what it keeps in place, and the caller's fact is not its to change.
  const fact = keptObject(incoming);
  const { storageClasses, drivers } = state.tables;
  if (fact.kind === 'Pod') applyPod(state, fact);
  else if (fact.kind === 'PersistentVolumeClaim') applyClaim(state, fact);
  else if (fact.kind === 'PersistentVolume') applyPersistentVolume(state, fact);
  else if (fact.kind === 'VolumeAttachment') applyAttachment(state, fact);
  else if (fact.kind === 'Node') applyNode(state, fact);
  else {
    const known = (fact.kind === 'StorageClass' ? storageClasses : drivers).get(fact.name);
    const isChange = isNews(state, fact, known);
    const kept = isChange ? fact : known;
    if (kept?.kind === 'StorageClass') storageClasses.put(kept);
    if (kept?.kind === 'CSIDriver') drivers.put(kept);
    if (isChange) state.touchAll(volumesOf(state, fact), touchOf(state, fact, known));
  }
}

/** The volumes whose charts read this StorageClass or CSIDriver. */
function* volumesOf(state: ClusterState, { kind, name }: ObjectFact): Generator<number> {
  if (kind === 'StorageClass') yield* state.volumesPendingIn.get(name);
  else {
    for (const { id, persistentVolumes } of state.tables.volumes.values())
      if (persistentVolumes.some((pv) => pv.driver === name)) yield id;
  }
}

export const objectsIn = (volume: VolumeRecord): (ObjectFact | undefined)[] => [
  ...volume.claims,
  ...volume.persistentVolumes,
  ...volume.attachments.map(({ object }) => object),
];

export function* objectsOfKind(state: ClusterState, kind: ObjectKind): Generator<ObjectFact> {
  const { pods, nodes, storageClasses, drivers, volumes } = state.tables;
  if (kind === 'Node') yield* nodes.values();
  else if (kind === 'StorageClass') yield* storageClasses.values();
  else if (kind === 'CSIDriver') yield* drivers.values();
  else if (kind === 'Pod') {
    for (const { object } of pods.values()) if (object) yield object;
  } else {
    for (const volume of volumes.values()) {
      for (const object of objectsIn(volume)) if (object?.kind === kind) yield object;
    }
  }
}
