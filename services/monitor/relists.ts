// Follows a source's lists, and works out what each proves about the objects that it lacks.
import { exists, NEVER } from '../../machines/evidence.js';
import { MINUTE_MS } from '../../schemas/duration.js';
import type { Fact, ListMark, ObjectFact, ObjectKind, UnreadableMark } from '../../schemas/fact.js';
import { objectKindSchema } from '../../schemas/fact.js';
import { applyObject, objectsIn, objectsOfKind } from './objects.js';
import type { CachedObject, ListRecord, SourceRecord } from './records.js';
import type { ClusterState } from './state.js';

/** A list that has shown no item for this long has stopped: it is the API server's own timeout. */
export const LIST_IDLE_MS = MINUTE_MS;
const MAX_UNREADABLE_VERSIONS = 100;

export const listsOf = (source: SourceRecord): [ObjectKind, ListRecord][] =>
  Object.entries(source.lists ?? {}) as [ObjectKind, ListRecord][];

function listOf(source: SourceRecord, kind: ObjectKind): ListRecord {
  source.lists ??= {};
  source.lists[kind] ??= {};
  return source.lists[kind];
}

/** A row from before `lists` was kept has only the start of each list that is under way. */
export function adoptListing(source: SourceRecord): void {
  if (source.lists) return;
  for (const [kind, at] of Object.entries(source.listing ?? {})) {
    const open = { startedAt: at, unended: 1, heardUntil: source.heardUntil ?? at };
    Object.assign(listOf(source, kind as ObjectKind), { startedAt: at, arrivingSince: at, open });
    source.listActiveAt = Math.max(source.listActiveAt ?? at, at);
  }
}

/** A mark that comes again has its old time. A time ahead of the clock was wrong, and is no guide. */
export function isRedelivered(state: ClusterState, source: SourceRecord, mark: ListMark): boolean {
  const { startedAt = NEVER, endedAt = NEVER, open } = source.lists?.[mark.of] ?? {};
  const lastAt = mark.phase === 'start' ? startedAt : Math.max(startedAt, endedAt);
  if (lastAt > state.meta.clock) return false;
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
  const heardUntil = source.heardUntil ?? at;
  const { open, startedAt = at } = list;
  const idleMs = at - Math.max(startedAt, open?.itemAt ?? NEVER);
  if (open && !open.isAbandoned && idleMs <= LIST_IDLE_MS) open.unended++;
  else list.open = { startedAt: at, unended: 1, heardUntil };
  list.startedAt = at;
  source.listing = { ...source.listing, [of]: source.listing?.[of] ?? at };
  source.listActiveAt = at;
}

export function endList(state: ClusterState, source: SourceRecord, mark: ListMark): void {
  const list = listOf(source, mark.of);
  const { open, endedAt } = list;
  list.endedAt = mark.at;
  if (open) {
    source.listActiveAt = mark.at;
    open.hasEnded = true;
    if (--open.unended === 0) closeList(state, source, mark.of, mark);
    return;
  }
  // Its start was lost, or came before this log did. It began after the source last vouched for itself.
  const since = Math.max(endedAt ?? NEVER, source.vouchedAt ?? NEVER);
  const unseen = objectsFrom(state, source, mark.of).filter(({ at }) => at < since);
  markUncertain(state, unseen, since);
  if (unseen.length > 0) distrust(source, mark.of, 'the start of its last list was lost');
}

/**
 * Draws the conclusions from a list that has ended, or has stopped without an end. Lists that
 * overlap are taken as one, since no item says which of them it belongs to.
 */
export function closeList(
  state: ClusterState,
  source: SourceRecord,
  kind: ObjectKind,
  { at, line }: Fact,
): void {
  const list = listOf(source, kind);
  const { open, startedAt = NEVER } = list;
  if (!open) return;
  const damage = (list.damage?.startedAt ?? NEVER) >= open.startedAt ? list.damage : undefined;
  const unseen = objectsFrom(state, source, kind).filter(
    (object) => object.at < startedAt && !damage?.versions.includes(object.version ?? 0),
  );
  // Events expire, so their list never proves an absence. It only shows that they are watched.
  if (kind === 'Event' || (open.hasEnded && !damage)) {
    // The first of two lists may have been given up, and its items be out of date.
    markUncertain(
      state,
      unseen.filter((object) => object.at >= open.startedAt),
      NEVER,
    );
    for (const object of unseen.filter((each) => each.at < open.startedAt))
      applyObject(state, { ...object, deleted: true, inferred: true, at, line });
    if (!source.listed?.includes(kind)) source.listed = [...(source.listed ?? []), kind];
    list.problem = undefined;
    if (kind === 'Event' && open.hasEnded && !damage) source.gapAt = undefined;
  } else if (damage) {
    markUncertain(state, unseen, open.heardUntil);
    distrust(source, kind, `its last list had an unreadable record (${damage.reason})`);
  } else {
    // A start with no item after it, from a source that never fell silent, is a stray mark.
    const isStray =
      open.itemAt === undefined &&
      open.startedAt - (source.vouchedAt ?? open.startedAt) <= state.config.time.silence;
    const missing = isStray ? [] : unseen;
    markUncertain(state, missing, open.heardUntil);
    if (missing.length > 0 || !source.listed?.includes(kind))
      distrust(source, kind, 'its last list never ended');
  }
  // An end may still come, and complete the list.
  if (open.hasEnded) list.open = undefined;
  else open.isAbandoned = true;
  if (open.hasEnded && list.damage?.startedAt === startedAt) list.damage = undefined;
  delete source.listing?.[kind];
  state.meta.wakeAll = true;
}

/** Any change may have been among the records that were lost, and any item of a list under way. */
export function noteGap(state: ClusterState, source: SourceRecord, at: number): void {
  const problem = 'records were dropped before they were read';
  noteDamage(source, { reason: problem });
  for (const kind of objectKindSchema.options) {
    markUncertain(state, objectsFrom(state, source, kind), source.heardUntil ?? state.meta.clock);
    if (source.listed?.includes(kind)) distrust(source, kind, problem);
  }
  source.gapAt = at;
  state.meta.wakeAll = true;
}

/** Until the next complete list, an object of this kind that was not seen may still exist. */
function distrust(source: SourceRecord, kind: ObjectKind, problem: string): void {
  source.listed = source.listed?.filter((each) => each !== kind);
  listOf(source, kind).problem = problem;
}

/** They may have changed or gone unseen after `since`. Their next fact ends that. */
function markUncertain(state: ClusterState, objects: CachedObject[], since: number): void {
  if (objects.length === 0) return;
  for (const object of objects) object.uncertainSince ??= Math.max(object.at, since);
  const { pods, nodes, volumes } = state.tables;
  const marked = new Set<ObjectFact | undefined>(objects);
  for (const node of nodes.values()) if (marked.has(node)) nodes.noteChange(node);
  for (const pod of pods.values()) if (marked.has(pod.object)) pods.noteChange(pod);
  for (const volume of volumes.values())
    if (objectsIn(volume).some((object) => marked.has(object))) volumes.noteChange(volume);
  state.meta.wakeAll = true;
}

export function objectsFrom(
  state: ClusterState,
  source: SourceRecord,
  kind: ObjectKind,
): ObjectFact[] {
  return [...objectsOfKind(state, kind)].filter(
    (object) => exists(object) && object.source === source.name,
  );
}
