// Takes in Nodes, whose two lists tell of every volume on them.
import { latest, RETRY_CAP_MS } from '../../machines/evidence.js';
import type { NodeFact } from '../../schemas/fact.js';
import { scheduleNodeCheck } from './forget.js';
import { uniqueKey } from './names.js';
import { isNews, touchOf } from './news.js';
import { settleNodeName } from './pods.js';
import type { AttachmentRecord, VolumeRecord } from './records.js';
import { isSameJson } from './same-json.js';
import type { ClusterState } from './state.js';
import { answer, mergeTrail } from './trail.js';
import { attachmentOn, volumeNamed } from './volumes.js';

interface Comparison {
  /** The new list, made of texts that are already in memory where it can be. */
  names: string[];
  came: string[];
  left: string[];
}

function compare(old: string[], next: string[], twin: string[] = []): Comparison {
  if (isSameJson(old, next)) return { names: old, came: [], left: [] };
  const copies = new Map<string, string>();
  for (const name of twin) copies.set(name, name);
  for (const name of old) copies.set(name, name);
  const names = next.map((name) => copies.get(name) ?? name);
  const [oldNames, nextNames] = [new Set(old), new Set(names)];
  return {
    names,
    came: names.filter((name) => !oldNames.has(name)),
    left: old.filter((name) => !nextNames.has(name)),
  };
}

type ListChange = (attachment: AttachmentRecord, volume: VolumeRecord) => void;

export function applyNode(state: ClusterState, seen: NodeFact): void {
  const fact = seen.deleted ? { ...seen, volumesInUse: [], volumesAttached: [] } : seen;
  const known = state.tables.nodes.get(fact.name);
  if (known) state.tables.nodes.noteChange(known);
  if (!isNews(state, fact, known)) return;
  state.tables.nodes.put(fact);
  if (known) state.unindexNode(known);
  state.indexNode(fact);
  const inUse = compare(known?.volumesInUse ?? [], fact.volumesInUse, known?.volumesAttached);
  const attached = compare(known?.volumesAttached ?? [], fact.volumesAttached, inUse.names);
  fact.volumesInUse = inUse.names;
  fact.volumesAttached = attached.names;
  const touch = touchOf(state, fact, known);
  const { at } = fact;
  const since = !known || touch.isHistory ? 0 : at;
  const forEach = (names: string[], change: ListChange): void => {
    for (const uniqueName of names) {
      const key = uniqueKey(uniqueName);
      if (key === undefined) continue;
      const volume = volumeNamed(state, [key]);
      // An equal name is taken too, so that the node and the volume share one copy.
      if ((volume.uniqueName ?? uniqueName) === uniqueName) volume.uniqueName = uniqueName;
      if (!known) settleNodeName(state, volume, fact.name);
      const attachment = attachmentOn(state, volume, fact.name);
      attachment.seenAt = at;
      change(attachment, volume);
      state.touch(volume, touch);
    }
  };
  forEach(inUse.left, (attachment, volume) => {
    attachment.inUseSince = undefined;
    for (const { podId, trails } of volume.mounts) {
      if (state.tables.pods.get(podId)?.node === fact.name) answer(trails.unmount, at);
    }
    mergeTrail(attachment, 'unstage', { succeededAt: at });
  });
  forEach(inUse.came, (attachment) => {
    attachment.inUseSince = since;
    if (attachment.relisted) attachment.relisted = undefined;
  });
  forEach(attached.left, (attachment, volume) => {
    attachment.listedSince = undefined;
    attachment.unlistedAt = at;
    if (attachment.object) return;
    attachment.detachBeganAt = touch.isHistory ? undefined : at;
    volume.lastDetachAt = latest(volume.lastDetachAt, at);
  });
  forEach(attached.came, (attachment, volume) => {
    attachment.listedSince = since;
    if (attachment.object) return;
    const cameStraightBack = at - (attachment.unlistedAt ?? 0) <= RETRY_CAP_MS;
    const wasRelisted = attachment.relisted;
    attachment.relisted = (cameStraightBack && attachment.inUseSince === undefined) || undefined;
    if (attachment.relisted && !wasRelisted) {
      // Only now does it show that the detach has been going on since the name left the list.
      attachment.firstUnlistedAt = attachment.unlistedAt;
      state.touch(volume, { at, isHistory: true });
    }
    if (since > 0) attachment.attachedAt = at;
    if (!attachment.relisted) answer(attachment.trails.attach, at);
  });
  const affectsAll = ['ready', 'outOfService', 'deleted', 'via', 'source'] as const;
  if (
    !known ||
    fact.via === 'snapshot' ||
    affectsAll.some((field) => fact[field] !== known[field])
  ) {
    state.touchAll(state.volumesOnNode.get(fact.name), touch);
  }
  if (fact.deleted) scheduleNodeCheck(state, fact);
}
