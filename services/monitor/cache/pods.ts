// Finds the pod that a UID or a name stands for, and links it to its volumes and its node.
import { exists } from '../../../machines/evidence.js';
import type { PodRef, PodVolume } from '../../../schemas/fact.js';
import type { Cache } from './cache.js';
import { hasKey, persistentVolumeKey, uniqueKey } from './names.js';
import { mergeOperations } from './operations.js';
import { type MountRecord, PodRecord, type VolumeRecord } from './records.js';
import {
  claimKeys,
  mergeVolumes,
  mountIn,
  moveAttachment,
  moveMount,
  volumeNamed,
} from './volumes.js';

const nameKey = (namespace: string | undefined, name: string): string =>
  [namespace, name].join('/');

/** What was said of the node under the key `from` belongs to `node`, now that it is known. */
function rehome(cache: Cache, volume: VolumeRecord, from: string, node: string): void {
  const misfiled = cache.index.attachmentOn(volume, from);
  if (misfiled) moveAttachment(cache, misfiled, volume, node);
}

const shortHost = (node: string): string => node.replace(/\..*/s, '');

/** A journal may name a host without the domain that its Node has, or the other way round. */
function isSameHost({ tables: { nodes } }: Cache, a: string, b: string): boolean {
  const areTwoNodes = nodes.get(a) && nodes.get(b);
  return a !== b && (shortHost(a) === b || shortHost(b) === a) && !areTwoNodes;
}

export function setNode(cache: Cache, pod: PodRecord, node: string | undefined): void {
  if (node === undefined || pod.node === node) return;
  const from = pod.node && isSameHost(cache, pod.node, node) ? pod.node : `?${pod.id}`;
  cache.write(pod).node = node;
  cache.index.noteHost(node);
  for (const { volume } of pod.mounts) rehome(cache, volume, from, node);
}

/**
 * Gives the volume one name for the host `node`, and returns it: the one that an object has, else
 * the longer. A short name that fits two hosts is left alone.
 */
export function settleNodeName(cache: Cache, volume: VolumeRecord, node: string): string {
  cache.index.noteHost(node);
  if (cache.index.hostStyles.size < 2) return node;
  const host = shortHost(node);
  const isNamesake = (name: string | undefined): name is string =>
    name !== node && !!name?.startsWith(host) && (name[host.length] ?? '.') === '.';
  const pods = volume.mounts.map(({ pod }) => pod);
  const names = [
    ...volume.attachments.map(({ nodeKey }) => nodeKey),
    ...pods.map((pod) => pod.node),
  ];
  const [other, ...more] = new Set(names.filter(isNamesake));
  if (other === undefined || more.length > 0 || !isSameHost(cache, node, other)) return node;
  const isStated = (name: string): boolean =>
    cache.tables.nodes.get(name) !== undefined ||
    [...volume.attachments, ...pods].some(({ object }) => object?.node === name);
  const [stated, rival] = [node, other].filter(isStated);
  if (rival) return node;
  const kept = stated ?? (node === host ? other : node);
  const dropped = kept === node ? other : node;
  rehome(cache, volume, dropped, kept);
  for (const mount of volume.mounts)
    if (mount.presumedNode === dropped) cache.write(mount).presumedNode = kept;
  for (const pod of pods) if (pod.node === dropped) setNode(cache, pod, kept);
  return kept;
}

function mergePods(cache: Cache, into: PodRecord, from: PodRecord): void {
  cache.delete(from);
  cache.write(into).object ??= from.object;
  into.sandboxedAt ??= from.sandboxedAt;
  into.eventSource ??= from.eventSource;
  cache.index.setNamespace(into, from.namespace);
  into.name ??= from.name;
  into.uid ??= from.uid;
  mergeOperations(into, from.operations);
  setNode(cache, into, into.node ?? from.node);
  for (const mount of [...from.mounts]) {
    const { volume } = mount;
    rehome(cache, volume, `?${from.id}`, into.node ?? `?${into.id}`);
    const twin = volume.perPod && mountNamed(into, mount.podVolume ?? mount.specName);
    moveMount(cache, mount, volume, into);
    if (twin) mergeVolumes(cache, volume, twin.volume);
  }
  for (const name of from.names) cache.index.podByName.set(name, into);
  into.names = into.names.concat(from.names);
}

function takeName(cache: Cache, pod: PodRecord, key: string): void {
  const holder = cache.index.podByName.get(key);
  if (holder === pod) return;
  if (holder) {
    // `filter` alone leaves room for 16 more.
    holder.names = holder.names.filter((name) => name !== key).slice();
    cache.store(holder);
  }
  pod.names = pod.names.concat([key]);
  cache.index.podByName.set(key, pod);
}

const differ = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && b !== undefined && a !== b;

/**
 * The pod that `ref` names, made if need be. A name passes to a pod with a new UID only when
 * `isObject`, or when no object vouches for its holder: a late Event must not take it back.
 */
export function podNamed(cache: Cache, ref: PodRef, isObject = false): PodRecord {
  const { podByName } = cache.index;
  const idKey = ref.uid ?? (ref.name === undefined ? `?${ref.anonymous}` : undefined);
  let pod = idKey === undefined ? undefined : podByName.get(idKey);
  if (pod?.object?.via === 'watch') return cache.write(pod);
  const isNew = pod === undefined;
  // Listings and old logs leave the namespace out.
  const keys =
    ref.name === undefined ? [] : [nameKey(ref.namespace, ref.name), nameKey('', ref.name)];
  for (const key of keys) {
    const other = podByName.get(key);
    if (!other || other === pod || differ(other.namespace, ref.namespace ?? pod?.namespace))
      continue;
    if (differ(other.uid, ref.uid ?? pod?.uid)) continue;
    if (pod) mergePods(cache, pod, other);
    else pod = other;
  }
  pod ??= Object.assign(cache.add(new PodRecord(cache.newId())), { seenAt: cache.now });
  cache.write(pod).uid ??= ref.uid;
  pod.name ??= ref.name;
  cache.index.setNamespace(pod, ref.namespace);
  if (idKey !== undefined) takeName(cache, pod, idKey);
  for (const key of keys) {
    const holder = podByName.get(key);
    if (!holder || (isNew && (isObject || !exists(holder.object)))) takeName(cache, pod, key);
  }
  return pod;
}

/** A pod that is back after a restore takes its name from the pod that had followed it. */
export function reclaimName(cache: Cache, pod: PodRecord): void {
  if (pod.name !== undefined) takeName(cache, pod, nameKey(pod.namespace, pod.name));
}

/** Another pod that has the name which `ref` gives. */
export function namesakeOf(cache: Cache, ref: PodRef): PodRecord | undefined {
  if (ref.namespace === undefined || ref.name === undefined) return undefined;
  const holder = cache.index.podByName.get(nameKey(ref.namespace, ref.name));
  return differ(holder?.uid, ref.uid) ? holder : undefined;
}

/** The pod's mount that has this pod volume name, or had it in a message. With none, its stand-in. */
export const mountNamed = (pod: PodRecord, name: string | undefined): MountRecord | undefined =>
  pod.mounts.find(({ podVolume, specName, volume }) =>
    name === undefined
      ? specName === undefined && !podVolume && volume.perPod
      : podVolume === name || specName === name,
  );

/** The volume behind a claim or an inline disk in the pod's spec. Other kinds have no keys. */
export function keysOfPodVolume(
  cache: Cache,
  pod: PodRecord,
  spec: PodVolume,
): (string | undefined)[] {
  if (spec.claim !== undefined)
    return claimKeys(cache, { namespace: pod.namespace, name: spec.claim });
  return spec.uniqueName === undefined ? [] : [uniqueKey(spec.uniqueName)];
}

/** Gives the pod a mount for each claim and inline disk, joining those that messages named first. */
export function linkVolumes(cache: Cache, pod: PodRecord): void {
  const specs = pod.object?.volumes ?? [];
  for (const spec of specs) {
    const known = mountNamed(pod, spec.name);
    const isLinked = known !== undefined && !known.volume.perPod && known.claim === spec.claim;
    const keys = isLinked ? [] : keysOfPodVolume(cache, pod, spec);
    if (keys.length === 0 && !known) continue;
    const volume = volumeNamed(cache, keys, known?.volume);
    volume.uniqueName ??= spec.uniqueName;
    const mount = mountIn(cache, volume, pod);
    mount.podVolume ??= spec.name;
    if (spec.claim !== undefined) mount.claim = spec.claim;
    if (spec.unused) mount.unused = true;
  }
  if (specs.length === 0) return;
  for (const { volume, specName, podVolume } of [...pod.mounts]) {
    // A name that is none of the pod's own can only be a PV's.
    if (specName && volume.perPod && podVolume === undefined)
      volumeNamed(cache, [persistentVolumeKey(specName)], volume);
  }
  linkLoneClaim(cache, pod);
}

/** With claims unseen, a PV that a message ties to a pod with one claim must be that claim's. */
export function linkLoneClaim(cache: Cache, { mounts }: PodRecord): void {
  if (mounts.length < 2) return;
  const hasPv = ({ volume }: MountRecord): boolean => hasKey('pv', volume.names);
  const [claimed, ...otherClaims] = mounts.filter((mount) => mount.claim && !hasPv(mount));
  const [named, ...otherNames] = mounts.filter((mount) => !mount.podVolume && hasPv(mount));
  if (!claimed || !named || otherClaims.length + otherNames.length > 0) return;
  if (!hasKey('claim', named.volume.names)) mergeVolumes(cache, claimed.volume, named.volume);
}
