// Finds the pod that a UID or a name stands for, and links it to its volumes.
import { exists } from '../../machines/evidence.js';
import type { PodRef, PodVolume } from '../../schemas/fact.js';
import { claimKeys } from './claims.js';
import { schedulePodCheck } from './forget.js';
import { plus, without } from './lists.js';
import { keyedAs, persistentVolumeKey, uniqueKey } from './names.js';
import type { MountRecord, PodRecord, VolumeRecord } from './records.js';
import { newPod } from './shapes.js';
import { flatText } from './shared-text.js';
import type { ClusterState } from './state.js';
import { mergeTrails } from './trail.js';
import {
  dropAttachment,
  dropMount,
  mergeVolumes,
  mountIn,
  moveAttachment,
  moveMount,
  volumeNamed,
} from './volumes.js';

const nameKey = (namespace: string | undefined, name: string): string =>
  `${namespace ?? ''}/${name}`;

/** The key of the attachment through which the mount gets its volume. */
export const nodeKeyOf = (pod: PodRecord, mount: MountRecord): string =>
  pod.node ?? mount.presumedNode ?? `?${pod.id}`;

export const isUnknownNode = (nodeKey: string): boolean => nodeKey.startsWith('?');

export function* mountsOf(
  state: ClusterState,
  pod: PodRecord,
): Generator<[VolumeRecord, MountRecord]> {
  for (const id of pod.volumeIds) {
    const volume = state.tables.volumes.get(id);
    const mount = volume?.mounts.find(({ podId }) => podId === pod.id);
    if (volume && mount) yield [volume, mount];
  }
}

/** What was said of the node under the key `from` belongs to `node`, now that it is known. */
function rehome(state: ClusterState, volume: VolumeRecord, from: string, node: string): void {
  const misfiled = volume.attachments.find((attachment) => attachment.node === from);
  if (!misfiled) return;
  dropAttachment(state, volume, misfiled);
  moveAttachment(state, misfiled, volume, node);
}

const shortHost = (node: string): string => node.replace(/\..*/s, '');

/** A journal may name a host without the domain that its Node has, or the other way round. */
function isSameHost(state: ClusterState, a: string, b: string): boolean {
  const areTwoNodes = state.tables.nodes.get(a) && state.tables.nodes.get(b);
  return a !== b && (shortHost(a) === b || shortHost(b) === a) && !areTwoNodes;
}

export function setNode(state: ClusterState, pod: PodRecord, node: string | undefined): void {
  if (node === undefined || pod.node === node) return;
  const from = pod.node && isSameHost(state, pod.node, node) ? pod.node : `?${pod.id}`;
  pod.node = node;
  for (const [volume] of mountsOf(state, pod)) rehome(state, volume, from, node);
}

/**
 * Gives the volume one name for the host `node`, and returns it: the one that an object has, else
 * the longer. A short name that fits two hosts is left alone.
 */
export function settleNodeName(state: ClusterState, volume: VolumeRecord, node: string): string {
  const mayBeIt = (other: string | undefined): boolean =>
    other !== undefined &&
    other.length !== node.length &&
    (other.startsWith(node) || node.startsWith(other));
  const hasNamesake =
    volume.attachments.some((attachment) => mayBeIt(attachment.node)) ||
    volume.mounts.some(({ podId }) => mayBeIt(state.tables.pods.get(podId)?.node));
  if (!hasNamesake) return node;
  const pods = volume.mounts.flatMap(({ podId }) => state.tables.pods.get(podId) ?? []);
  const holders = [...volume.attachments, ...pods];
  const host = shortHost(node);
  const [other, ...more] = new Set(
    holders.flatMap((each) =>
      each.node && each.node !== node && shortHost(each.node) === host ? each.node : [],
    ),
  );
  if (other === undefined || more.length > 0 || !isSameHost(state, node, other)) return node;
  const [stated, rival] = [node, other].filter(
    (name) => state.tables.nodes.get(name) ?? holders.some(({ object }) => object?.node === name),
  );
  if (rival) return node;
  const kept = stated ?? (node === host ? other : node);
  const dropped = kept === node ? other : node;
  rehome(state, volume, dropped, kept);
  for (const mount of volume.mounts) if (mount.presumedNode === dropped) mount.presumedNode = kept;
  for (const pod of pods.filter((each) => each.node === dropped)) {
    setNode(state, state.tables.pods.put(pod), kept);
    state.touchAll(pod.volumeIds, { at: state.now, isHistory: false });
  }
  return kept;
}

function mergePods(state: ClusterState, into: PodRecord, from: PodRecord): void {
  into.object ??= from.object;
  into.sandboxedAt ??= from.sandboxedAt;
  into.eventSource ??= from.eventSource;
  state.setPodNamespace(into, from.namespace);
  into.name ??= from.name;
  into.uid ??= from.uid;
  mergeTrails(into, from.trails);
  setNode(state, into, into.node ?? from.node);
  for (const [volume, mount] of [...mountsOf(state, from)]) {
    dropMount(state, volume, mount);
    rehome(state, volume, `?${from.id}`, into.node ?? `?${into.id}`);
    const twin =
      volume.names.length === 0 && mountNamed(state, into, mount.podVolume ?? mount.specName);
    moveMount(state, mount, volume, into);
    if (twin) mergeVolumes(state, volume, twin[0]);
  }
  for (const name of from.names) state.podByName.set(name, into.id);
  into.names = into.names.concat(from.names);
  state.deletePod(from);
}

function takeName(state: ClusterState, pod: PodRecord, key: string): void {
  const holder = state.tables.pods.get(state.podByName.get(key));
  if (holder === pod) return;
  if (holder) state.tables.pods.put(holder).names = without(holder.names, key);
  pod.names = plus(pod.names, key);
  state.podByName.set(key, pod.id);
}

const differ = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && b !== undefined && a !== b;

/**
 * The pod that `ref` names, made if need be. A name passes to a pod with a new UID only when
 * `isObject`, or when no object vouches for its holder: a late Event must not take it back.
 */
export function podNamed(state: ClusterState, ref: PodRef, isObject = false): PodRecord {
  const find = (key: string): PodRecord | undefined =>
    state.tables.pods.get(state.podByName.get(key));
  const idKey = ref.uid ?? (ref.name === undefined ? `?${ref.anonymous}` : undefined);
  let pod = idKey === undefined ? undefined : find(idKey);
  if (pod?.object?.via === 'watch') return pod;
  const isNew = pod === undefined;
  // Listings and old logs leave the namespace out.
  const keys =
    ref.name === undefined ? [] : [nameKey(ref.namespace, ref.name), nameKey('', ref.name)];
  for (const key of keys) {
    const other = find(key);
    if (!other || other === pod || differ(other.namespace, ref.namespace ?? pod?.namespace))
      continue;
    if (differ(other.uid, ref.uid ?? pod?.uid)) continue;
    if (pod) mergePods(state, pod, other);
    else pod = other;
  }
  if (!pod) {
    pod = newPod({ id: state.newId(), seenAt: state.now });
    schedulePodCheck(state, pod);
  }
  pod.uid ??= ref.uid;
  pod.name ??= ref.name;
  state.setPodNamespace(pod, ref.namespace);
  if (idKey !== undefined) takeName(state, pod, idKey);
  for (const key of keys) {
    const holder = find(key);
    if (!holder || (isNew && (isObject || !exists(holder.object))))
      takeName(state, pod, flatText(key));
  }
  return state.tables.pods.put(pod);
}

/** A pod that is back after a restore takes its name from the pod that had followed it. */
export function reclaimName(state: ClusterState, pod: PodRecord): void {
  if (pod.name !== undefined) takeName(state, pod, nameKey(pod.namespace, pod.name));
}

/** Another pod that has the name which `ref` gives. */
export function namesakeOf(state: ClusterState, ref: PodRef): PodRecord | undefined {
  if (ref.namespace === undefined || ref.name === undefined) return undefined;
  const holder = state.tables.pods.get(state.podByName.get(nameKey(ref.namespace, ref.name)));
  return differ(holder?.uid, ref.uid) ? holder : undefined;
}

/** The pod's mount that has this pod volume name, or had it in a message. */
export function mountNamed(
  state: ClusterState,
  pod: PodRecord,
  name: string | undefined,
): [VolumeRecord, MountRecord] | undefined {
  for (const found of mountsOf(state, pod)) {
    const [volume, { podVolume, specName }] = found;
    if (podVolume === name && name !== undefined) return found;
    if (specName === name && (name !== undefined || (!podVolume && volume.names.length === 0)))
      return found;
  }
  return undefined;
}

/** The volume behind a claim or an inline disk in the pod's spec. Other kinds have no keys. */
export function keysOfPodVolume(
  state: ClusterState,
  pod: PodRecord,
  spec: PodVolume,
): (string | undefined)[] {
  if (spec.claim !== undefined)
    return claimKeys(state, { namespace: pod.namespace, name: spec.claim });
  return spec.uniqueName === undefined ? [] : [uniqueKey(spec.uniqueName)];
}

/** Gives the pod a mount for each claim and inline disk, joining those that messages named first. */
export function linkVolumes(state: ClusterState, pod: PodRecord): void {
  const specs = pod.object?.volumes ?? [];
  for (const spec of specs) {
    const [known, knownMount] = mountNamed(state, pod, spec.name) ?? [];
    const isLinked =
      known !== undefined && known.names.length > 0 && knownMount?.claim === spec.claim;
    const keys = isLinked ? [] : keysOfPodVolume(state, pod, spec);
    if (keys.length === 0 && !known) continue;
    const volume = volumeNamed(state, keys, known);
    volume.uniqueName ??= spec.uniqueName;
    const mount = mountIn(state, volume, pod);
    mount.podVolume ??= spec.name;
    if (spec.claim !== undefined) mount.claim = spec.claim;
    if (spec.unused) mount.unused = true;
  }
  if (specs.length === 0) return;
  for (const [volume, { specName, podVolume }] of [...mountsOf(state, pod)]) {
    // A name that is none of the pod's own can only be a PV's.
    const isUnplaced = volume.names.length === 0 && podVolume === undefined;
    if (specName && isUnplaced) volumeNamed(state, [persistentVolumeKey(specName)], volume);
  }
  linkLoneClaim(state, pod);
}

/** With claims unseen, a PV that a message ties to a pod with one claim must be that claim's. */
export function linkLoneClaim(state: ClusterState, pod: PodRecord): void {
  if (pod.volumeIds.length < 2) return;
  const mounts = [...mountsOf(state, pod)];
  const hasPv = (volume: VolumeRecord): boolean => keyedAs('pv', volume.names).length > 0;
  const [claimed, ...otherClaims] = mounts.filter(
    ([volume, mount]) => mount.claim && !hasPv(volume),
  );
  const [named, ...otherNames] = mounts.filter(
    ([volume, mount]) => !mount.podVolume && hasPv(volume),
  );
  if (!claimed || !named || otherClaims.length + otherNames.length > 0) return;
  if (keyedAs('claim', named[0].names).length === 0) mergeVolumes(state, claimed[0], named[0]);
}
