// Which of two facts about one object is the later, and whether it says anything new.
import { ALWAYS, NEVER } from '../../../machines/evidence.js';
import type { ObjectFact } from '../../../schemas/fact.js';
import { isSameJson } from '../same-json.js';
import type { Cache } from './cache.js';
import type { CachedObject, OpenList } from './records.js';

export const isSameObject = (a: ObjectFact, b: ObjectFact): boolean =>
  a.uid === undefined || b.uid === undefined || a.uid === b.uid;

export const isRevival = (next: ObjectFact, known: ObjectFact | undefined): boolean =>
  known?.deleted === true && !next.deleted && isSameObject(next, known);

/** Whether `next` is later than `known`, which has its name. By themselves, no facts revive a deleted UID. */
export function supersedes(next: ObjectFact, known?: ObjectFact, seenAt = known?.at ?? 0): boolean {
  if (!known) return true;
  const same = isSameObject(next, known);
  if (same && known.deleted) return known.uid === undefined && !next.deleted && next.at > seenAt;
  if (same && next.deleted) return true;
  if (!same && next.createdAt !== undefined && known.createdAt !== undefined) {
    if (next.createdAt !== known.createdAt) return next.createdAt > known.createdAt;
  }
  if (next.version !== undefined && known.version !== undefined && next.version !== known.version) {
    return next.version > known.version;
  }
  // A table row says less than the object that it stands for.
  const detail = (fact: ObjectFact): number =>
    Object.values(fact).filter((value) => value !== undefined).length +
    (fact.uid ? 100 : 0) +
    ('volumes' in fact && fact.volumes.length > 0 ? 50 : 0);
  if (next.at !== seenAt) return next.at > seenAt;
  return next.via === 'watch' || detail(next) >= detail(known);
}

const PROVENANCE = new Set(['at', 'line', 'version', 'versionAt']);

export const isListing = ({ tables }: Cache, fact: ObjectFact): boolean =>
  tables.sources.get(fact.source)?.listing?.[fact.kind] !== undefined;

const openListOf = ({ tables }: Cache, { source, kind }: ObjectFact): OpenList | undefined =>
  tables.sources.get(source)?.lists?.[kind]?.open;

/** When a watch or a list last showed the object as it is. */
export function lastSeenAt({ tables, listItems }: Cache, object: ObjectFact): number {
  const list = object.deleted ? undefined : tables.sources.get(object.source)?.lists?.[object.kind];
  if (!list) return object.at;
  return Math.max(object.at, list.confirmedAt ?? NEVER, listItems.listedAt(object));
}

/** A list outranks what was known before it, whatever the versions say. */
function outranks(cache: Cache, fact: ObjectFact, known: ObjectFact): boolean {
  const list = openListOf(cache, fact);
  return !!list && list.startedAt <= fact.at && lastSeenAt(cache, known) < list.startedAt;
}

/** A change that was not seen as it happened is history. */
export function isHistory(cache: Cache, fact: CachedObject, known?: ObjectFact): boolean {
  const isFirstSight = !known || !isSameObject(fact, known) || isRevival(fact, known);
  const isOld = (fact.createdAt ?? fact.at) < fact.at - cache.config.time.settle;
  const isListed = fact.inferred === true || isListing(cache, fact);
  return fact.via === 'snapshot' || (isFirstSight && isOld) || isListed;
}

/** Whether the fact takes the place of `known`, which has its name. */
export function replaces(cache: Cache, fact: ObjectFact, known: CachedObject | undefined): boolean {
  if (!known || outranks(cache, fact, known)) return true;
  const seenAt = lastSeenAt(cache, known);
  // The versions from before a restore are not in order with those after it.
  const { restoredAt = NEVER, clock } = cache.meta;
  if (fact.at < restoredAt && restoredAt <= seenAt && seenAt <= clock) return false;
  if (known.inferred && !fact.deleted && isSameObject(fact, known))
    return fact.at >= seenAt && (fact.version ?? ALWAYS) >= (known.version ?? NEVER);
  if (known.uncertainSince !== undefined && fact.source === known.source) {
    if (fact.at > known.uncertainSince) return true;
    if (fact.at <= seenAt && fact.version === known.version && !fact.deleted) return false;
  }
  return supersedes(fact, known, seenAt);
}

/** Notes what the fact shows of the list that it may be an item of. */
export function noteItem(cache: Cache, fact: ObjectFact, known?: CachedObject): void {
  const source = cache.tables.sources.get(fact.source);
  const list = source?.lists?.[fact.kind]?.open;
  if (!source || !list || fact.at < list.startedAt || fact.deleted) return;
  if (known && outranks(cache, fact, known) && !supersedes(fact, known))
    cache.meta.restoredAt = list.startedAt;
  // A watch shows only new objects and new versions.
  const isItem = known
    ? (fact.version ?? NEVER) <= (known.version ?? ALWAYS)
    : (fact.createdAt ?? NEVER) < list.startedAt - cache.config.time.settle;
  if (!isItem || list.isAbandoned) return;
  list.itemAt = Math.max(list.itemAt ?? NEVER, fact.at);
  source.listActiveAt = Math.max(source.listActiveAt ?? NEVER, fact.at);
  cache.tables.sources.noteChange(source);
}

/**
 * Whether the charts need to see the fact. Most updates of an object touch no field that is read,
 * and those only renew `known`.
 */
export function isChange(cache: Cache, fact: ObjectFact, known: CachedObject | undefined): boolean {
  noteItem(cache, fact, known);
  if (!replaces(cache, fact, known)) return false;
  if (!known || fact.via === 'snapshot' || !isSameJson(fact, known, PROVENANCE)) return true;
  const source = cache.tables.sources.get(fact.source);
  const marksLists = source?.listed !== undefined;
  const isRepeat = fact.version === known.version;
  const isListed =
    isListing(cache, fact) ||
    outranks(cache, fact, known) ||
    // Only a list repeats a version at a later time, even if its start was lost.
    (marksLists && isRepeat && !fact.deleted && fact.at > (known.versionAt ?? NEVER));
  if (!isRepeat && marksLists) known.versionAt = fact.at;
  known.version = fact.version;
  const list = openListOf(cache, fact);
  // An item that comes again after its list's end has been counted already.
  const endedAt = source?.lists?.[fact.kind]?.endedAt ?? NEVER;
  const isRedelivered = isRepeat && !list && fact.at <= endedAt;
  if (isListed && isRepeat && list && !list.isAbandoned && !fact.deleted) cache.listItems.add(fact);
  else if (isListed && !isRedelivered) known.at = fact.at;
  return false;
}
