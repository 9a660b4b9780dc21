// Finds the volume that some names stand for, and merges two that turn out to be one.
import { latest } from '../../machines/evidence.js';
import type { ObjectFact } from '../../schemas/fact.js';
import { releaseFindings } from './findings.js';
import { plus, without } from './lists.js';
import type {
  AttachmentRecord,
  Instance,
  MountRecord,
  PodRecord,
  VolumeRecord,
} from './records.js';
import { newAttachment, newMount, newVolume } from './shapes.js';
import { flatText } from './shared-text.js';
import type { ClusterState } from './state.js';
import { mergeEvidence, mergeTrails } from './trail.js';
import { supersedes } from './versions.js';

export function createVolume(state: ClusterState): VolumeRecord {
  return state.tables.volumes.put(newVolume({ id: state.newId() }));
}

export const findVolume = (state: ClusterState, key: string): VolumeRecord | undefined =>
  state.tables.volumes.get(state.volumeByName.get(key));

export function dropName(state: ClusterState, volume: VolumeRecord, key: string): void {
  volume.names = without(volume.names, key);
  state.volumeByName.delete(key);
  state.tables.volumes.put(volume);
}

/** The one volume that has all these keys, and is `also` too. It is made if need be. */
export function volumeNamed(
  state: ClusterState,
  keys: (string | undefined)[],
  also?: VolumeRecord,
): VolumeRecord {
  let volume = also;
  let hasNewKey = false;
  for (const key of keys) {
    if (key === undefined || volume?.names.includes(key)) continue;
    const other = findVolume(state, key);
    if (other) volume = volume ? mergeVolumes(state, volume, other) : other;
    else hasNewKey = true;
  }
  volume ??= createVolume(state);
  if (!hasNewKey) return volume;
  for (const key of keys) {
    if (key === undefined || state.volumeByName.has(key)) continue;
    const name = flatText(key);
    volume.names = plus(volume.names, name);
    state.volumeByName.set(name, volume.id);
    state.tables.volumes.put(volume);
  }
  return volume;
}

export function setNamespace(state: ClusterState, volume: VolumeRecord, namespace?: string): void {
  if (!namespace || volume.namespace !== undefined) return;
  volume.namespace = namespace;
  state.indexNamespace(volume);
}

export function attachmentOn(
  state: ClusterState,
  volume: VolumeRecord,
  node: string,
): AttachmentRecord {
  let attachment = volume.attachments.find((each) => each.node === node);
  if (!attachment) {
    attachment = newAttachment({ node, seenAt: state.now });
    volume.attachments = plus(volume.attachments, attachment);
    state.volumesOnNode.add(node, volume.id);
  }
  return attachment;
}

export function dropAttachment(
  state: ClusterState,
  volume: VolumeRecord,
  gone: AttachmentRecord,
): void {
  volume.attachments = without(volume.attachments, gone);
  state.volumesOnNode.delete(gone.node, volume.id);
}

export function mountIn(state: ClusterState, volume: VolumeRecord, pod: PodRecord): MountRecord {
  let mount = volume.mounts.find(({ podId }) => podId === pod.id);
  if (!mount) {
    mount = newMount({ podId: pod.id });
    volume.mounts = plus(volume.mounts, mount);
    pod.volumeIds = plus(pod.volumeIds, volume.id);
    state.tables.pods.put(pod);
  }
  setNamespace(state, volume, pod.namespace);
  return mount;
}

export function dropMount(state: ClusterState, volume: VolumeRecord, gone: MountRecord): void {
  volume.mounts = without(volume.mounts, gone);
  const pod = state.tables.pods.get(gone.podId);
  if (!pod) return;
  pod.volumeIds = without(pod.volumeIds, volume.id);
  state.tables.pods.put(pod);
}

/** Of two instances of one chart, the one with the oldest finding, or else timer, goes on. */
function mergeInstances(state: ClusterState, into: Instance, from: Instance): void {
  const age = ({ findings = {}, timers = [] }: Instance): [number, number] => {
    const since = Object.values(findings).map((id) => state.tables.findings.get(id)?.finding.since);
    return [
      Math.min(...since.map((time) => Date.parse(time ?? '') || 0)),
      Math.min(...timers.map((timer) => timer.enteredAt)),
    ];
  };
  const [[ownFinding, ownTimer], [otherFinding, otherTimer]] = [age(into), age(from)];
  const otherIsOlder =
    ownFinding === otherFinding ? otherTimer < ownTimer : otherFinding < ownFinding;
  releaseFindings(state, otherIsOlder ? into : from, 'merged');
  if (otherIsOlder || into.value === undefined) {
    Object.assign(into, { value: from.value, timers: from.timers, findings: from.findings });
  }
  if (from.raised) into.raised = (into.raised ?? 0) + from.raised;
}

/** Fills in what `into` lacks from `from`, for records whose other fields are single values. */
function mergeRecords<Row extends AttachmentRecord | MountRecord>(
  state: ClusterState,
  into: Row,
  from: Row,
): void {
  mergeInstances(state, into, from);
  mergeTrails(into, from.trails);
  const { value: _value, timers: _timers, findings: _findings, ...rest } = from;
  for (const [field, value] of Object.entries(rest)) into[field as keyof Row] ??= value as never;
}

export function moveAttachment(
  state: ClusterState,
  from: AttachmentRecord,
  volume: VolumeRecord,
  node: string,
): void {
  const into = attachmentOn(state, volume, node);
  if (from.object && supersedes(from.object, into.object)) into.object = from.object;
  mergeRecords(state, into, from);
}

export function moveMount(
  state: ClusterState,
  from: MountRecord,
  volume: VolumeRecord,
  pod: PodRecord,
): void {
  mergeRecords(state, mountIn(state, volume, pod), from);
}

/** Puts the object in the list, in place of an older one of its name, or of `replaced`. */
export function withObject<Fact extends ObjectFact & { namespace?: string }>(
  list: Fact[],
  object: Fact,
  replaced?: Fact,
): Fact[] {
  const known = sameName(list, object);
  if (!known) return plus(list, object);
  if (known !== replaced && !supersedes(object, known)) return list;
  return list.map((each) => (each === known ? object : each));
}

const withObjects = <Fact extends ObjectFact>(list: Fact[], more: Fact[]): Fact[] =>
  more.reduce((all, object) => withObject(all, object), list);

export function sameName<Fact extends ObjectFact & { namespace?: string }>(
  list: Fact[],
  { name, namespace }: Fact,
): Fact | undefined {
  return list.find(
    (each) => each.name === name && (each.namespace ?? namespace) === (namespace ?? each.namespace),
  );
}

export function mergeVolumes(state: ClusterState, a: VolumeRecord, b: VolumeRecord): VolumeRecord {
  if (a === b) return a;
  const [into, from] = a.id < b.id ? [a, b] : [b, a];
  state.deleteVolume(from);
  for (const observer of state.observers) observer.merged?.(state, from, into);
  into.names = into.names.concat(from.names);
  for (const name of from.names) state.volumeByName.set(name, into.id);
  setNamespace(state, into, from.namespace);
  into.uniqueName ??= from.uniqueName;
  state.setClaims(into, withObjects(into.claims, from.claims));
  into.persistentVolumes = withObjects(into.persistentVolumes, from.persistentVolumes);
  into.lastDetachAt = latest(into.lastDetachAt, from.lastDetachAt);
  into.lateSince ??= from.lateSince;
  if (from.notes) into.notes = mergeEvidence(into.notes ?? [], from.notes);
  mergeTrails(into, from.trails);
  mergeInstances(state, into, from);
  for (const attachment of from.attachments)
    moveAttachment(state, attachment, into, attachment.node);
  for (const mount of from.mounts) {
    const pod = state.tables.pods.get(mount.podId);
    dropMount(state, from, mount);
    if (pod) moveMount(state, mount, into, pod);
  }
  state.touch(into, {
    at: Math.max(from.seenAt, into.seenAt, state.now),
    isHistory: from.isHistory === true,
  });
  return into;
}
