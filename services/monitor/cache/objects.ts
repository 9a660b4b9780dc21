// Writes the facts about API objects to the cache, with one writer for each kind.
import type { ClusterEventType } from '../../../machines/events.js';
import {
  exists,
  latest,
  listsVolumes,
  NEVER,
  REPORT_SETTLING_FACTOR,
} from '../../../machines/evidence.js';
import { removedAt } from '../../../machines/pod-state.js';
import { SECOND_MS } from '../../../schemas/duration.js';
import type {
  AttachmentFact,
  ClaimFact,
  DriverFact,
  NodeFact,
  ObjectFact,
  ObjectKind,
  PersistentVolumeFact,
  PodFact,
} from '../../../schemas/fact.js';
import { objectText } from '../../../schemas/kinds/index.js';
import type { Cache } from './cache.js';
import { compact, shareNames } from './compact.js';
import { countCycle, noteCycleEnd } from './cycles.js';
import { attachmentKey, persistentVolumeKey, uidKey, uniqueKey } from './names.js';
import { clearUntil, mergeStatus } from './operations.js';
import { linkVolumes, namesakeOf, podNamed, reclaimName, setNode, settleNodeName } from './pods.js';
import type {
  AttachmentRecord,
  CachedObject,
  Instance,
  SnapshotRecord,
  VolumeRecord,
} from './records.js';
import { writeSnapshot, writeSnapshotContent } from './snapshots.js';
import type { Table } from './table.js';
import {
  isChange,
  isHistory,
  isListing,
  isRevival,
  isSameObject,
  lastSeenAt,
  noteItem,
  replaces,
} from './versions.js';
import {
  attachmentOn,
  claimKeys,
  dropName,
  rivalFor,
  sameName,
  takeOverName,
  volumeNamed,
  withObject,
} from './volumes.js';

/** The fact was a change, and took the place of `known`. */
type Written = { known: ObjectFact | undefined } | undefined;

function writePod(cache: Cache, fact: PodFact): Written {
  const pod = podNamed(cache, fact, !fact.deleted);
  const known = pod.object;
  if (!isChange(cache, fact, known)) return undefined;
  pod.object = fact;
  const isRevived = isRevival(fact, known);
  if (isRevived) reclaimName(cache, pod);
  if (known && fact.deletingAt === undefined) pod.ranUntil = undefined;
  pod.seenAt = Math.max(pod.seenAt, fact.at);
  if (fact.sandboxed || fact.running) pod.sandboxedAt ??= fact.at;
  if (fact.running && fact.deletingAt !== undefined)
    pod.ranUntil ??= fact.deletingAt - (fact.gracePeriodSeconds ?? 0) * SECOND_MS;
  if (isRevived || known?.volumes.length !== fact.volumes.length) linkVolumes(cache, pod);
  setNode(cache, pod, fact.node);
  return { known };
}

function writeClaim(cache: Cache, fact: ClaimFact): Written {
  const rival = rivalFor(cache, fact);
  const former = rival && sameName(rival.claims, fact);
  if (rival && !fact.deleted && replaces(cache, fact, former)) {
    noteItem(cache, fact, former);
    takeOverName(cache, rival, fact, fact.at);
    cache.finishWrite();
  }
  const named = volumeNamed(cache, claimKeys(cache, fact));
  const known = sameName(named.claims, fact);
  // Of two views of one moment, only `describe` says who uses the claim.
  if (known?.at === fact.at && (fact.usedBy ?? known.usedBy)) {
    fact.usedBy ??= known.usedBy;
    known.usedBy = fact.usedBy;
  }
  if (!isChange(cache, fact, known)) return undefined;
  const volume = volumeNamed(
    cache,
    [fact.volumeName && persistentVolumeKey(fact.volumeName)],
    named,
  );
  volume.claims = withObject(volume.claims, fact, known);
  shareNames(volume);
  cache.index.setNamespace(volume, fact.namespace);
  if (fact.deletingAt === undefined) volume.deletedWithNamespace = undefined;
  else if (cache.tables.namespaceObjects.get(fact.namespace)?.deletingAt !== undefined)
    volume.deletedWithNamespace = true;
  if (fact.phase === 'Bound') clearUntil(volume.operations.provision, fact.at);
  const wasGrowing = (known?.requestedBytes ?? 0) > (known?.capacityBytes ?? 0);
  if (wasGrowing && (fact.capacityBytes ?? 0) >= (fact.requestedBytes ?? 0))
    mergeStatus(volume, 'resize', { succeededAt: fact.at });
  // An earlier expansion's success says nothing of this one.
  if (
    known &&
    (fact.requestedBytes ?? 0) > (known.requestedBytes ?? Number.POSITIVE_INFINITY) &&
    volume.operations.resize
  )
    volume.operations.resize.succeededAt = undefined;
  if (known?.modifying && !fact.modifying) mergeStatus(volume, 'modify', { succeededAt: fact.at });
  return { known };
}

function writePersistentVolume(cache: Cache, fact: PersistentVolumeFact): Written {
  const key = persistentVolumeKey(fact.name);
  const holder = cache.index.volumeByName.get(key);
  const known = holder && sameName(cache.write(holder).persistentVolumes, fact);
  if (!isChange(cache, fact, known)) return undefined;
  const isAnotherDisk = known && !isSameObject(fact, known) && known.uniqueName !== fact.uniqueName;
  if (holder && isAnotherDisk && !holder.claims.some(exists)) {
    dropName(cache, holder, key);
    holder.persistentVolumes = withObject(holder.persistentVolumes, { ...known, deleted: true });
    cache.finishWrite({ type: 'cluster.persistentVolumeChanged', at: fact.at, isHistory: false });
  }
  // A Released PV keeps a stale claimRef, whose name may belong to a new claim by now.
  const isStale = fact.phase === 'Released' || fact.phase === 'Failed' || fact.deleted;
  const staleKeys = [fact.claim?.uid && uidKey(fact.claim.uid)];
  const claimed = isStale ? staleKeys : claimKeys(cache, fact.claim);
  const volume = volumeNamed(cache, [key, uniqueKey(fact.uniqueName), ...claimed]);
  volume.persistentVolumes = withObject(volume.persistentVolumes, fact, known);
  volume.uniqueName ??= fact.uniqueName;
  shareNames(volume);
  cache.index.setNamespace(volume, fact.claim?.namespace);
  return { known };
}

/** An attach ends what was said of earlier detaches, and the other way round. */
export function noteAttached(cache: Cache, attachment: AttachmentRecord, at: number): void {
  const { volume, operations } = attachment;
  const lostAt = operations.verify?.failure?.lastAt ?? NEVER;
  if (lostAt <= at && lostAt > (operations.attach?.succeededAt ?? NEVER)) countCycle(volume, at);
  mergeStatus(attachment, 'attach', { succeededAt: at });
  clearUntil(attachment.operations.abandonedAttach, at);
  clearUntil(attachment.operations.detach, at);
  cache.send(attachment, { type: 'attach.succeeded', at });
}

export function noteDetached(attachment: AttachmentRecord, at: number): void {
  const failure = attachment.operations.attach?.failure;
  noteCycleEnd(attachment, at);
  if (failure && failure.firstAt <= at) mergeStatus(attachment, 'abandonedAttach', { failure });
  mergeStatus(attachment, 'detach', { succeededAt: at });
  clearUntil(attachment.operations.verify, at);
  clearUntil(attachment.operations.attach, at);
  attachment.volume.lastDetachAt = latest(attachment.volume.lastDetachAt, at);
}

/** The controller detaches from a deleted node at once, unless it waits for an unmount first. */
function noteIfForced(cache: Cache, attachment: AttachmentRecord, fact: AttachmentFact): void {
  const { node, mounts, object } = attachment;
  const { source, line, deletingAt: at } = fact;
  if (!node?.deleted || !exists(object) || object.deletingAt !== undefined || at === undefined)
    return;
  const dueAt = latest(node.at, ...mounts.map(({ pod }) => removedAt(pod) ?? pod.object?.at)) ?? at;
  if (at - dueAt <= cache.config.time.settle * REPORT_SETTLING_FACTOR) return;
  const report = { source, line, at, text: objectText(fact), problem: 'forced' } as const;
  cache.send(attachment, { type: 'detach.forced', report, wasTriedBefore: false });
}

function writeAttachment(cache: Cache, fact: AttachmentFact & CachedObject): Written {
  const byPv = fact.volumeName && persistentVolumeKey(fact.volumeName);
  const volume = volumeNamed(cache, [byPv, uniqueKey(fact.uniqueName), attachmentKey(fact.name)]);
  const attachment = attachmentOn(cache, volume, fact.node);
  const known = attachment.object;
  // One made by hand may stand beside the controller's; the one that is attached matters.
  const isStray = exists(known) && known.name !== fact.name && known.attached && !fact.attached;
  if (isStray || !isChange(cache, fact, known)) return undefined;
  const isRevived = isRevival(fact, known);
  const before = known && isSameObject(fact, known) && !isRevived ? known : undefined;
  const isDetaching = fact.deletingAt !== undefined || fact.deleted || !fact.attached;
  if (isRevived || (before?.deletingAt !== undefined && !isDetaching))
    cache.send(attachment, { type: 'volumeAttachment.restored' });
  const wasAttached = before?.attached === true;
  if (wasAttached) noteIfForced(cache, attachment, fact);
  attachment.object = fact;
  shareNames(volume);
  attachment.seenAt = fact.at;
  if (!known) settleNodeName(cache, volume, fact.node);
  if (fact.attached && !wasAttached) {
    // A VolumeAttachment has no attach time. Found attached, it was most likely so from the start.
    const wasSeen = before || isRevived || !isHistory(cache, fact, known);
    const doneAt = wasSeen ? fact.at : (fact.createdAt ?? fact.at);
    attachment.attachedAt = latest(attachment.attachedAt, doneAt);
    if (fact.deletingAt === undefined) noteAttached(cache, attachment, doneAt);
    clearUntil(attachment.operations.attach, fact.at);
  }
  if (isDetaching && (fact.attached || wasAttached) && before?.deletingAt === undefined) {
    const isUnseen = fact.deleted && (fact.inferred || isListing(cache, fact));
    const at = isUnseen ? undefined : (fact.deletingAt ?? fact.at);
    cache.send(attachment, { type: 'volumeAttachment.detachBegan', at });
  }
  if (fact.deleted || (wasAttached && !fact.attached)) noteDetached(attachment, fact.at);
  return { known };
}

function difference(names: string[] = [], others: string[] = []): string[] {
  if (names.every((name, index) => name === others[index])) return [];
  const known = new Set(others);
  return names.filter((name) => !known.has(name));
}

/** One at a time, since finding the next may merge records. */
function* attachmentsListed(
  cache: Cache,
  node: NodeFact,
  uniqueNames: string[],
  isNewNode: boolean,
): Generator<AttachmentRecord> {
  for (const uniqueName of uniqueNames) {
    const key = uniqueKey(uniqueName);
    if (key === undefined) continue;
    const volume = volumeNamed(cache, [key]);
    volume.uniqueName ??= uniqueName;
    if (isNewNode) settleNodeName(cache, volume, node.name);
    const attachment = attachmentOn(cache, volume, node.name);
    attachment.seenAt = node.at;
    yield attachment;
  }
}

/** A node's two lists say something of every volume on it. */
function writeNode(cache: Cache, fact: NodeFact): Written {
  if (fact.listsAreUnknown && listsVolumes(cache.tables.nodes.get(fact.name))) return undefined;
  if (fact.deleted) Object.assign(fact, { volumesInUse: [], volumesAttached: [] });
  const written = writeTo(cache, cache.tables.nodes, fact);
  if (!written) return undefined;
  const { known } = written;
  cache.index.replaceNode(known, fact);
  if (fact.deleted) cache.collectNodeAt(cache.now, fact);
  const { at, volumesInUse, volumesAttached } = fact;
  const isUnseen = isHistory(cache, fact, known);
  const since = !known || isUnseen ? 0 : at;
  const attachmentsOf = (names: string[]): Generator<AttachmentRecord> =>
    attachmentsListed(cache, fact, names, !known);
  for (const attachment of attachmentsOf(difference(known?.volumesInUse, volumesInUse))) {
    attachment.inUseSince = undefined;
    for (const mount of attachment.activeMounts)
      if (mount.pod.node === fact.name) clearUntil(cache.write(mount).operations.unmount, at);
    // A deleted node's lists go with it, which proves no unmount.
    if (fact.deleted) clearUntil(attachment.operations.unstage, at);
    else mergeStatus(attachment, 'unstage', { succeededAt: at });
  }
  for (const attachment of attachmentsOf(difference(volumesInUse, known?.volumesInUse))) {
    attachment.inUseSince = since;
    cache.send(attachment, { type: 'volumesInUse.added' });
  }
  for (const attachment of attachmentsOf(difference(known?.volumesAttached, volumesAttached))) {
    attachment.listedSince = undefined;
    attachment.unlistedAt = at;
    if (attachment.object) continue;
    cache.send(attachment, { type: 'volumesAttached.removed', at: isUnseen ? undefined : at });
    attachment.volume.lastDetachAt = latest(attachment.volume.lastDetachAt, at);
  }
  for (const attachment of attachmentsOf(difference(volumesAttached, known?.volumesAttached))) {
    attachment.listedSince = since;
    if (attachment.object) continue;
    if (since > 0) attachment.attachedAt = at;
    const { unlistedAt: removedAt, inUseSince, detach: before } = attachment;
    const isInUse = inUseSince !== undefined;
    cache.send(attachment, { type: 'volumesAttached.added', at, removedAt, isInUse });
    if (attachment.detach?.retryingSince === undefined)
      clearUntil(attachment.operations.attach, at);
    // Only now does it show that the detach has been going on since the name left the list.
    else if (before?.retryingSince === undefined)
      cache.mark(attachment, { type: 'cluster.nodeChanged', at, isHistory: true });
  }
  const readByAll = ['ready', 'outOfService', 'deleted', 'via', 'source'] as const;
  if (!known || fact.via === 'snapshot' || readByAll.some((field) => fact[field] !== known[field]))
    for (const attachment of cache.index.attachmentsOnNode.get(fact.name)) cache.write(attachment);
  return written;
}

/** For a kind that has a table of its own. `readers` gives the chart instances that read the object. */
function writeTo<Fact extends ObjectFact>(
  cache: Cache,
  table: Table<string, Fact>,
  fact: Fact,
  readers: () => Instance[] = () => [],
): { known: Fact | undefined } | undefined {
  const known = table.get(fact.name);
  const { at, version } = known ?? {};
  if (isChange(cache, fact, known)) {
    table.put(fact);
    for (const reader of readers()) cache.write(reader);
    return { known };
  }
  if (known && (known.at !== at || known.version !== version)) table.noteChange(known);
  return undefined;
}

/** A driver that is made again as it was is no news to its volumes, which may be all there are. */
function writeDriver(cache: Cache, fact: DriverFact): Written {
  const { drivers, volumes } = cache.tables;
  const known = drivers.get(fact.name);
  const isSame = exists(known) && exists(fact) && known.attachRequired === fact.attachRequired;
  return writeTo(cache, drivers, fact, () =>
    [...(isSame ? [] : volumes.values())].filter(({ persistentVolumes }) =>
      persistentVolumes.some((pv) => pv.driver === fact.name),
    ),
  );
}

/** For a kind that only words and labels read. Its objects come and go, so no deleted one is kept. */
const writeOrDrop: typeof writeTo = (cache, table, fact, readers) => {
  const written = writeTo(cache, table, fact, readers);
  if (written && fact.deleted) table.delete(fact.name);
  return written;
};

interface Writer<Fact> {
  event: ClusterEventType;
  write(cache: Cache, fact: Fact): Written;
  /** The table whose records hold the kind's objects, and those that one record holds. */
  table: keyof Cache['tables'];
  objectsIn(record: never): (Fact | undefined)[];
}

const itself = <Fact>(object: Fact): Fact[] => [object];
const itsObject = <Fact>({ object }: { object?: Fact }): (Fact | undefined)[] => [object];

const WRITERS: { [Fact in ObjectFact as Fact['kind']]: Writer<Fact> } = {
  Pod: { event: 'cluster.podChanged', write: writePod, table: 'pods', objectsIn: itsObject },
  PersistentVolumeClaim: {
    event: 'cluster.claimChanged',
    write: writeClaim,
    table: 'volumes',
    objectsIn: ({ claims }: VolumeRecord) => claims,
  },
  PersistentVolume: {
    event: 'cluster.persistentVolumeChanged',
    write: writePersistentVolume,
    table: 'volumes',
    objectsIn: ({ persistentVolumes }: VolumeRecord) => persistentVolumes,
  },
  VolumeAttachment: {
    event: 'cluster.volumeAttachmentChanged',
    write: writeAttachment,
    table: 'attachments',
    objectsIn: itsObject,
  },
  Node: { event: 'cluster.nodeChanged', write: writeNode, table: 'nodes', objectsIn: itself },
  StorageClass: {
    event: 'cluster.storageClassChanged',
    write: (cache, fact) =>
      writeTo(cache, cache.tables.storageClasses, fact, () =>
        cache.index.volumesPendingIn
          .get(fact.name)
          .filter(({ claims }) =>
            claims.some((c) => c.phase === 'Pending' && c.storageClass === fact.name),
          ),
      ),
    table: 'storageClasses',
    objectsIn: itself,
  },
  CSIDriver: {
    event: 'cluster.csiDriverChanged',
    write: writeDriver,
    table: 'drivers',
    objectsIn: itself,
  },
  CSINode: {
    event: 'cluster.nodeChanged',
    write: (cache, fact) =>
      writeOrDrop(cache, cache.tables.csiNodes, fact, () =>
        cache.index.attachmentsOnNode
          .get(fact.name)
          .flatMap((each) => [each, ...each.activeMounts])
          .filter(({ findings }) => findings),
      ),
    table: 'csiNodes',
    objectsIn: itself,
  },
  VolumeAttributesClass: {
    event: 'cluster.attributesClassChanged',
    write: (cache, fact) =>
      writeOrDrop(cache, cache.tables.attributesClasses, fact, () =>
        [...cache.findings.table.values()]
          .filter(({ finding }) => finding.rule === 'modify-stalled')
          .flatMap(({ finding }) => cache.findings.holders.get(finding.id)),
      ),
    table: 'attributesClasses',
    objectsIn: itself,
  },
  // No chart reads one, so its event is never sent.
  Namespace: {
    event: 'cluster.sourceChanged',
    write: (cache, fact) => {
      const table = cache.tables.namespaceObjects;
      const matters = cache.config.alertLabels?.length || fact.deletingAt || table.get(fact.name);
      return matters ? writeOrDrop(cache, table, fact) : undefined;
    },
    table: 'namespaceObjects',
    objectsIn: itself,
  },
  VolumeSnapshot: {
    event: 'cluster.snapshotChanged',
    write: writeSnapshot,
    table: 'snapshots',
    objectsIn: itsObject,
  },
  VolumeSnapshotContent: {
    event: 'cluster.snapshotChanged',
    write: writeSnapshotContent,
    table: 'snapshots',
    objectsIn: ({ content }: SnapshotRecord) => [content],
  },
};

/** A claim or a namespace with only those of its labels that alerts carry. */
function withLabels(fact: CachedObject, wanted: string[] = []): CachedObject {
  if ((fact.kind !== 'PersistentVolumeClaim' && fact.kind !== 'Namespace') || !fact.labels)
    return fact;
  const kept = Object.entries(fact.labels).filter(([name]) => wanted.includes(name));
  return { ...fact, labels: kept.length > 0 ? Object.fromEntries(kept) : undefined };
}

export function writeObject(cache: Cache, given: CachedObject): void {
  // Two pods never share a name, so a newer one proves a deletion that the watch missed.
  const former = given.kind === 'Pod' ? namesakeOf(cache, given)?.object : undefined;
  if (exists(former) && replaces(cache, given, former)) {
    noteItem(cache, given, former);
    const at = Math.max(lastSeenAt(cache, former), given.at);
    writeObject(cache, { ...former, at, deleted: true });
  }
  const fact = compact(withLabels(given, cache.config.alertLabels));
  const { event: type, write } = WRITERS[fact.kind] as Writer<ObjectFact>;
  const source = cache.tables.sources.get(fact.source);
  if (source?.lists?.[fact.kind]?.open && source.listed?.includes(fact.kind)) cache.expectRepeat();
  const written = write(cache, fact);
  // A change to a node or a class leaves the rows of its readers as they were.
  if (written) cache.expectRepeat(false);
  cache.finishWrite(
    written && { type, at: fact.at, isHistory: isHistory(cache, fact, written.known) },
  );
}

/** Each cached object of the kind, with a function that stores a change to it. */
export function* objectsOf(
  cache: Cache,
  kind: ObjectKind,
): Generator<[CachedObject, store: () => void]> {
  if (kind === 'Event') return;
  const { table: name, objectsIn } = WRITERS[kind];
  const table = cache.tables[name];
  for (const record of table.values() as Iterable<never>) {
    for (const object of objectsIn(record))
      if (object) yield [object, () => table.noteChange(record)];
  }
}
