// Finds the volume that some names stand for, and merges two that turn out to be one. Each record
// that these functions give is open for writing.
import { exists, latest } from '../../../machines/evidence.js';
import { isPastMounts, removedAt } from '../../../machines/pod-state.js';
import type { ClaimRef, ObjectFact } from '../../../schemas/fact.js';
import type { Cache } from './cache.js';
import { claimKey, hasKey, uidKey } from './names.js';
import { heldBy } from './open-findings.js';
import { mergeEvidence, mergeOperations } from './operations.js';
import {
  AttachmentRecord,
  type Instance,
  MountRecord,
  type PodRecord,
  SnapshotRecord,
  VolumeRecord,
} from './records.js';
import { supersedes } from './versions.js';

export function dropName(cache: Cache, volume: VolumeRecord, key: string): void {
  cache.write(volume).names = volume.names.filter((name) => name !== key);
  cache.index.volumeByName.delete(key);
}

/** The one volume that has all these keys, and is `also` too. It is made if need be. */
export function volumeNamed(
  cache: Cache,
  keys: (string | undefined)[],
  also?: VolumeRecord,
): VolumeRecord {
  const { volumeByName } = cache.index;
  let volume = also;
  let hasNewKey = false;
  for (const key of keys) {
    if (key === undefined || volume?.names.includes(key)) continue;
    const other = volumeByName.get(key);
    if (other) volume = volume ? mergeVolumes(cache, volume, other) : other;
    else hasNewKey = true;
  }
  volume = volume ? cache.write(volume) : cache.add(new VolumeRecord(cache.newId(), cache));
  for (const key of hasNewKey ? keys : []) {
    if (key === undefined || volumeByName.has(key)) continue;
    volume.names = volume.names.concat([key]);
    volumeByName.set(key, volume);
  }
  return volume;
}

export function attachmentOn(
  cache: Cache,
  volume: VolumeRecord,
  nodeKey: string,
): AttachmentRecord {
  const known = cache.index.attachmentOn(volume, nodeKey);
  if (known) return cache.write(known);
  const attachment = new AttachmentRecord(cache.newPartId(), volume, nodeKey);
  attachment.seenAt = cache.now;
  return cache.add(attachment);
}

export function mountIn(cache: Cache, volume: VolumeRecord, pod: PodRecord): MountRecord {
  const known = pod.mounts.find((mount) => mount.volume === volume);
  cache.index.setNamespace(cache.write(volume), pod.namespace);
  return known ? cache.write(known) : cache.add(new MountRecord(cache.newPartId(), volume, pod));
}

/** Of two instances of one chart, the one with the oldest finding, or else timer, goes on. */
function mergeInstances(cache: Cache, into: Instance, from: Instance): boolean {
  const { findings } = cache;
  const age = (instance: Instance): [number, number] => {
    const since = heldBy(instance).map(([, id]) => findings.table.get(id)?.finding.since);
    return [
      Math.min(...since.map((time) => Date.parse(time ?? '') || 0)),
      Math.min(...(instance.timers ?? []).map((timer) => timer.enteredAt)),
    ];
  };
  const [[ownFinding, ownTimer], [otherFinding, otherTimer]] = [age(into), age(from)];
  const isOlder = ownFinding === otherFinding ? otherTimer < ownTimer : otherFinding < ownFinding;
  const goesOn = isOlder || into.value === undefined;
  const ended = goesOn ? into : from;
  for (const [rule, id] of heldBy(ended)) {
    findings.hold(ended, rule, undefined);
    if (findings.holders.get(id).length === 0) findings.resolve(id, 'merged');
  }
  for (const [rule, id] of heldBy(from)) {
    findings.hold(from, rule, undefined);
    findings.hold(into, rule, id);
  }
  if (goesOn) Object.assign(into, { value: from.value, timers: from.timers });
  if (from.raised) into.raised = (into.raised ?? 0) + from.raised;
  into.timing ??= from.timing;
  mergeOperations(into, from.operations);
  for (const observer of cache.observers) observer.merged?.(cache, from, into, goesOn);
  return goesOn;
}

export function moveAttachment(
  cache: Cache,
  from: AttachmentRecord,
  volume: VolumeRecord,
  nodeKey: string,
): void {
  cache.delete(from);
  const into = attachmentOn(cache, volume, nodeKey);
  if (from.object && supersedes(from.object, into.object)) into.object = from.object;
  into.attachedAt ??= from.attachedAt;
  into.inUseSince ??= from.inUseSince;
  into.listedSince ??= from.listedSince;
  into.unlistedAt ??= from.unlistedAt;
  const [kept, detach] = mergeInstances(cache, into, from)
    ? [from.detach, into.detach]
    : [into.detach, from.detach];
  into.detach = kept;
  if (detach) cache.send(into, { type: 'attachment.merged', detach });
}

export function moveMount(
  cache: Cache,
  from: MountRecord,
  volume: VolumeRecord,
  pod: PodRecord,
): void {
  cache.delete(from);
  const into = mountIn(cache, volume, cache.write(pod));
  into.podVolume ??= from.podVolume;
  into.claim ??= from.claim;
  into.specName ??= from.specName;
  into.unused ??= from.unused;
  into.presumedNode ??= from.presumedNode;
  mergeInstances(cache, into, from);
}

/** Merges the snapshot into `known`, or else moves it to the volume. */
export function moveSnapshot(
  cache: Cache,
  from: SnapshotRecord,
  volume: VolumeRecord,
  known?: SnapshotRecord,
): SnapshotRecord {
  cache.delete(from);
  const into = known
    ? cache.write(known)
    : cache.add(new SnapshotRecord(cache.newPartId(), volume));
  into.names = into.names.concat(from.names);
  for (const name of from.names) cache.index.snapshotByName.set(name, into);
  into.uid ??= from.uid;
  into.namespace ??= from.namespace;
  into.name ??= from.name;
  into.contentName ??= from.contentName;
  into.object ??= from.object;
  into.content ??= from.content;
  into.seenAt = Math.max(into.seenAt, from.seenAt);
  mergeInstances(cache, into, from);
  return into;
}

type Namespaced = ObjectFact & { namespace?: string };

export const sameName = <Fact extends Namespaced>(
  list: Fact[],
  { name, namespace }: Fact,
): Fact | undefined =>
  list.find(
    (each) => each.name === name && (each.namespace ?? namespace) === (namespace ?? each.namespace),
  );

/** Puts the object in the list, in place of an older one of its name, or of `replaced`. */
export function withObject<Fact extends Namespaced>(
  list: Fact[],
  object: Fact,
  replaced?: Fact,
): Fact[] {
  const known = sameName(list, object);
  if (!known) return list.concat([object]);
  if (known !== replaced && !supersedes(object, known)) return list;
  return list.map((each) => (each === known ? object : each));
}

const withObjects = <Fact extends ObjectFact>(list: Fact[], more: Fact[]): Fact[] =>
  more.reduce((all, object) => withObject(all, object), list);

export function mergeVolumes(cache: Cache, a: VolumeRecord, b: VolumeRecord): VolumeRecord {
  if (a === b) return a;
  const [into, from] = a.id < b.id ? [a, b] : [b, a];
  cache.write(into).names = into.names.concat(from.names);
  // Deleting the names first would leave holes in the index, which double its size.
  for (const name of from.names) cache.index.volumeByName.set(name, into);
  cache.delete(from);
  cache.index.setNamespace(into, from.namespace);
  into.uniqueName ??= from.uniqueName;
  into.claims = withObjects(into.claims, from.claims);
  into.persistentVolumes = withObjects(into.persistentVolumes, from.persistentVolumes);
  into.deletedWithNamespace ??= from.deletedWithNamespace;
  into.lastDetachAt = latest(into.lastDetachAt, from.lastDetachAt);
  into.cycles ??= from.cycles;
  into.lateSince ??= from.lateSince;
  if (from.notes) into.notes = mergeEvidence(into.notes ?? [], from.notes);
  mergeInstances(cache, into, from);
  for (const each of [...from.attachments]) moveAttachment(cache, each, into, each.nodeKey);
  for (const each of [...from.mounts]) moveMount(cache, each, into, each.pod);
  for (const each of [...from.snapshots]) moveSnapshot(cache, each, into);
  const at = Math.max(from.seenAt, into.seenAt, cache.now);
  cache.mark(into, { type: 'cluster.namesLinked', at, isHistory: from.isHistory === true });
  return into;
}

/** The volume that has the claim's name on behalf of another claim. A name is reused; a UID is not. */
export function rivalFor(cache: Cache, claim: ClaimRef): VolumeRecord | undefined {
  const holder = cache.index.volumeByName.get(claimKey(claim));
  if (!holder || claim.uid === undefined || holder.names.includes(uidKey(claim.uid)))
    return undefined;
  return hasKey('uid', holder.names) ? holder : undefined;
}

/** The keys of a claim that something else refers to. It takes no name from another claim. */
export function claimKeys(cache: Cache, claim: ClaimRef | undefined): (string | undefined)[] {
  if (!claim) return [];
  const byUid = claim.uid === undefined ? undefined : uidKey(claim.uid);
  if (claim.name === undefined || rivalFor(cache, claim)) return [byUid];
  // A claim first named without its namespace is this one, once the namespace is known.
  const bareKey = claimKey({ name: claim.name });
  const bare = claim.namespace ? cache.index.volumeByName.get(bareKey) : undefined;
  if (bare && (bare.namespace ?? claim.namespace) === claim.namespace)
    dropName(cache, volumeNamed(cache, [claimKey(claim)], bare), bareKey);
  return [byUid, claimKey(claim)];
}

/** Gives the name to a new claim, with the pods that were waiting for it. */
export function takeOverName(cache: Cache, rival: VolumeRecord, claim: ClaimRef, at: number): void {
  dropName(cache, rival, claimKey(claim));
  rival.claims = rival.claims.map((old) =>
    old.name === claim.name && exists(old) ? { ...old, deleted: true, at } : old,
  );
  const volume = volumeNamed(cache, claimKeys(cache, claim));
  for (const mount of [...rival.mounts]) {
    const { pod } = mount;
    if (mount.claim === claim.name && !isPastMounts(pod) && removedAt(pod) === undefined)
      moveMount(cache, mount, volume, pod);
  }
  cache.mark(rival, { type: 'cluster.claimChanged', at, isHistory: false });
}
