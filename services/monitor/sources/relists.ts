// Follows a source's lists, and works out what each proves about the objects that it lacks.
import { exists, NEVER } from '../../../machines/evidence.js';
import { MINUTE_MS } from '../../../schemas/duration.js';
import type { Fact, ListMark, ObjectKind, UnreadableMark } from '../../../schemas/fact.js';
import { objectKindSchema } from '../../../schemas/fact.js';
import type { Cache } from '../cache/cache.js';
import { objectsOf } from '../cache/objects.js';
import type { CachedObject, ListRecord, SourceRecord } from '../cache/records.js';
import { lastSeenAt } from '../cache/versions.js';

/** A list that has shown no item for this long has stopped: it is the API server's own timeout. */
export const LIST_IDLE_MS = MINUTE_MS;
const MAX_UNREADABLE_VERSIONS = 100;

type Held = [CachedObject, store: () => void];

export const listsOf = (source: SourceRecord): [ObjectKind, ListRecord][] =>
  Object.entries(source.lists ?? {}) as [ObjectKind, ListRecord][];

function listOf(source: SourceRecord, kind: ObjectKind): ListRecord {
  source.lists ??= {};
  source.lists[kind] ??= {};
  return source.lists[kind];
}

/** A mark that comes again has its old time. A time ahead of the clock was wrong, and is no guide. */
export function isRedelivered(cache: Cache, source: SourceRecord, mark: ListMark): boolean {
  const { startedAt = NEVER, endedAt = NEVER, open } = source.lists?.[mark.of] ?? {};
  const lastAt = mark.phase === 'start' ? startedAt : Math.max(startedAt, endedAt);
  if (lastAt > cache.meta.clock) return false;
  if (mark.phase === 'start' || !open) return mark.at <= lastAt;
  return mark.at < open.startedAt || (mark.at <= endedAt && open.hasEnded === true);
}

/** An unreadable record has no time, so only its place in the log ties it to a list. */
export function noteArrival(source: SourceRecord, { of, phase, at }: ListMark): void {
  const list = listOf(source, of);
  if (phase === 'start') list.arrivingSince = Math.max(list.arrivingSince ?? at, at);
  else if (at >= (list.arrivingSince ?? at)) list.arrivingSince = undefined;
}

/** Marks the lists that the record may have been an item of, and says whether there were any. */
export function noteDamage(
  source: SourceRecord,
  { of, version, reason }: Pick<UnreadableMark, 'of' | 'version' | 'reason'>,
): boolean {
  const hit = listsOf(source).filter(
    ([kind, { arrivingSince }]) => arrivingSince !== undefined && kind === (of ?? kind),
  );
  for (const [, list] of hit) {
    const startedAt = list.arrivingSince ?? NEVER;
    const versions = list.damage?.startedAt === startedAt ? list.damage.versions : [];
    if (version !== undefined && versions.length < MAX_UNREADABLE_VERSIONS) versions.push(version);
    list.damage = { startedAt, versions, reason };
  }
  return hit.length > 0;
}

export function startList(source: SourceRecord, { of, at }: ListMark): void {
  const list = listOf(source, of);
  const reportedUntil = source.reportedUntil ?? at;
  const { open, startedAt = at } = list;
  const idleMs = at - Math.max(startedAt, open?.itemAt ?? NEVER);
  if (open && !open.isAbandoned && idleMs <= LIST_IDLE_MS) open.unended++;
  else list.open = { startedAt: at, unended: 1, reportedUntil };
  list.startedAt = at;
  source.listing = { ...source.listing, [of]: source.listing?.[of] ?? at };
  source.listActiveAt = at;
}

export function endList(cache: Cache, source: SourceRecord, mark: ListMark): CachedObject[] {
  const list = listOf(source, mark.of);
  const { open, endedAt } = list;
  list.endedAt = mark.at;
  if (open) {
    source.listActiveAt = mark.at;
    open.hasEnded = true;
    return --open.unended === 0 ? closeList(cache, source, mark.of, mark) : [];
  }
  // Its start was lost, or came before this log did. It began after the source last vouched for itself.
  const since = Math.max(endedAt ?? NEVER, source.vouchedAt ?? NEVER);
  const unseen = objectsFrom(cache, source, mark.of, (object) => lastSeenAt(cache, object) < since);
  markUncertain(cache, unseen, since);
  if (unseen.length > 0) distrust(source, mark.of, 'the start of its last list was lost');
  return [];
}

/**
 * Draws the conclusions from a list that has ended, or has stopped without an end. Lists that
 * overlap are taken as one, since no item says which of them it belongs to. Returns the deletions.
 */
export function closeList(
  cache: Cache,
  source: SourceRecord,
  kind: ObjectKind,
  { at, line }: Fact,
): CachedObject[] {
  const list = listOf(source, kind);
  const { open, startedAt = NEVER } = list;
  if (!open) return [];
  const damage = (list.damage?.startedAt ?? NEVER) >= open.startedAt ? list.damage : undefined;
  const unseen = objectsFrom(
    cache,
    source,
    kind,
    (object) =>
      lastSeenAt(cache, object) < startedAt && !damage?.versions.includes(object.version ?? 0),
  );
  // Events expire, so their list never proves an absence. It only shows that they are watched.
  const isComplete = kind === 'Event' || (open.hasEnded && !damage);
  let deleted: CachedObject[] = [];
  if (isComplete) {
    // The first of two lists may have been given up, and its items be out of date.
    const wasInFirst = ([object]: Held): boolean => lastSeenAt(cache, object) >= open.startedAt;
    deleted = unseen
      .filter((each) => !wasInFirst(each))
      .map(([object]) => ({ ...object, deleted: true, inferred: true, at, line }));
    markUncertain(cache, unseen.filter(wasInFirst), NEVER);
    list.confirmedAt = open.startedAt;
    if (!source.listed?.includes(kind)) source.listed = [...(source.listed ?? []), kind];
    list.problem = undefined;
    if (kind === 'Event' && open.hasEnded && !damage) source.gapAt = undefined;
  } else if (damage) {
    markUncertain(cache, unseen, open.reportedUntil);
    distrust(source, kind, `its last list had an unreadable record (${damage.reason})`);
  } else {
    // A start with no item after it, from a source that never fell silent, is a stray mark.
    const isStray =
      open.itemAt === undefined &&
      open.startedAt - (source.vouchedAt ?? open.startedAt) <= cache.config.time.silence;
    const missing = isStray ? [] : unseen;
    markUncertain(cache, missing, open.reportedUntil);
    if (missing.length > 0 || !source.listed?.includes(kind))
      distrust(source, kind, 'its last list never ended');
  }
  for (const [object, store] of isComplete ? [] : objectsFrom(cache, source, kind)) {
    // No complete list vouches for them all, so each item keeps its own time.
    const listedAt = cache.listItems.listedAt(object);
    if (listedAt <= object.at) continue;
    object.at = listedAt;
    store();
  }
  cache.listItems.drop(source.name, kind);
  if (cache.hasUncertainObjects) findUncertainObjects(cache);
  // An end may still come, and complete the list.
  if (open.hasEnded) list.open = undefined;
  else open.isAbandoned = true;
  if (open.hasEnded && list.damage?.startedAt === startedAt) list.damage = undefined;
  delete source.listing?.[kind];
  cache.meta.wakeAll = true;
  return deleted;
}

/** Any change may have been among the records that were lost, and any item of a list under way. */
export function noteGap(cache: Cache, source: SourceRecord, at: number): void {
  const problem = 'records were dropped before they were read';
  noteDamage(source, { reason: problem });
  for (const kind of objectKindSchema.options) {
    markUncertain(
      cache,
      objectsFrom(cache, source, kind),
      source.reportedUntil ?? cache.meta.clock,
    );
    if (source.listed?.includes(kind)) distrust(source, kind, problem);
  }
  source.gapAt = at;
  cache.meta.wakeAll = true;
}

/** Until the next complete list, an object of this kind that was not seen may still exist. */
function distrust(source: SourceRecord, kind: ObjectKind, problem: string): void {
  source.listed = source.listed?.filter((each) => each !== kind);
  listOf(source, kind).problem = problem;
}

/** They may have changed or gone unseen after `since`. Their next fact ends that. */
function markUncertain(cache: Cache, objects: Held[], since: number): void {
  for (const [object, store] of objects) {
    object.at = lastSeenAt(cache, object);
    object.uncertainSince ??= Math.max(object.at, since);
    store();
    cache.hasUncertainObjects = true;
    cache.meta.wakeAll = true;
  }
}

/** Those that exist and pass the test. There may be very many that do not. */
export function objectsFrom(
  cache: Cache,
  source: SourceRecord,
  kind: ObjectKind,
  test: (object: CachedObject) => boolean = () => true,
): Held[] {
  const found: Held[] = [];
  for (const held of objectsOf(cache, kind)) {
    const [object] = held;
    cache.work++;
    if (exists(object) && object.source === source.name && test(object)) found.push(held);
  }
  return found;
}

export function findUncertainObjects(cache: Cache): void {
  cache.hasUncertainObjects = objectKindSchema.options.some((kind) => {
    for (const [object] of objectsOf(cache, kind))
      if (object.uncertainSince !== undefined) return true;
    return false;
  });
}
