// Decides whether the charts need to see an object fact, and whether it tells of the past.
import { ALWAYS, NEVER } from '../../machines/evidence.js';
import type { ObjectFact } from '../../schemas/fact.js';
import type { CachedObject, OpenList } from './records.js';
import type { ClusterState, Touch } from './state.js';
import { isRevival, isSameObject, saysTheSame, supersedes } from './versions.js';

export function isListing(state: ClusterState, fact: ObjectFact): boolean {
  return state.tables.sources.get(fact.source)?.listing?.[fact.kind] !== undefined;
}

/** A change that was not seen as it happened is history. */
export function touchOf(
  state: ClusterState,
  fact: ObjectFact,
  known: ObjectFact | undefined,
): Touch {
  const isFirstSight = !known || !isSameObject(fact, known) || isRevival(fact, known);
  const isOld = (fact.createdAt ?? fact.at) < fact.at - state.config.time.settle;
  const isHistory = fact.via === 'snapshot' || (isFirstSight && isOld) || isListing(state, fact);
  return { at: fact.at, isHistory };
}

const openListOf = (state: ClusterState, { source, kind }: ObjectFact): OpenList | undefined =>
  state.tables.sources.get(source)?.lists?.[kind]?.open;

/** A list outranks what was known before it, whatever the versions say. */
const outranks = (list: OpenList | undefined, fact: ObjectFact, known: ObjectFact): boolean =>
  list !== undefined && known.at < list.startedAt && list.startedAt <= fact.at;

/** Whether the fact takes the place of `known`, which has its name. */
export function replaces(
  state: ClusterState,
  fact: ObjectFact,
  known: CachedObject | undefined,
): boolean {
  if (!known || outranks(openListOf(state, fact), fact, known)) return true;
  // The versions from before a restore are not in order with those after it.
  const { restoredAt = NEVER } = state.meta;
  if (fact.at < restoredAt && restoredAt <= known.at && known.at <= state.meta.clock) return false;
  if (known.inferred && !fact.deleted && isSameObject(fact, known))
    return fact.at >= known.at && (fact.version ?? ALWAYS) >= (known.version ?? NEVER);
  if (known.uncertainSince !== undefined && fact.source === known.source) {
    if (fact.at > known.uncertainSince) return true;
    if (fact.at <= known.at && fact.version === known.version && !fact.deleted) return false;
  }
  return supersedes(fact, known);
}

/** Notes what the fact shows of the list that it may be an item of. */
export function noteItem(state: ClusterState, fact: ObjectFact, known?: CachedObject): void {
  const source = state.tables.sources.get(fact.source);
  const list = source?.lists?.[fact.kind]?.open;
  if (!source || !list || fact.at < list.startedAt || fact.deleted) return;
  if (known && outranks(list, fact, known) && !supersedes(fact, known))
    state.meta.restoredAt = list.startedAt;
  // A watch shows only new objects and new versions.
  const isItem = known
    ? (fact.version ?? NEVER) <= (known.version ?? ALWAYS)
    : (fact.createdAt ?? NEVER) < list.startedAt - state.config.time.settle;
  if (!isItem || list.isAbandoned) return;
  list.itemAt = Math.max(list.itemAt ?? NEVER, fact.at);
  source.listActiveAt = Math.max(source.listActiveAt ?? NEVER, fact.at);
  state.tables.sources.noteChange(source);
}

/** Whether the charts need to see the fact. One that says nothing new only renews `known`. */
export function isNews(
  state: ClusterState,
  fact: ObjectFact,
  known: CachedObject | undefined,
): boolean {
  noteItem(state, fact, known);
  if (!replaces(state, fact, known)) return false;
  if (!known || !saysTheSame(fact, known)) return true;
  const source = state.tables.sources.get(fact.source);
  const isRepeat = fact.version === known.version;
  const isListed =
    isListing(state, fact) ||
    outranks(openListOf(state, fact), fact, known) ||
    // Only a list repeats a version at a later time, even if its start was lost.
    (source?.listed !== undefined &&
      isRepeat &&
      !fact.deleted &&
      fact.at > (known.versionAt ?? NEVER));
  if (!isRepeat && source?.listed) known.versionAt = fact.at;
  known.version = fact.version;
  if (fact.via === 'watch' && !isListed) return false;
  known.at = fact.at;
  return fact.via === 'snapshot';
}
