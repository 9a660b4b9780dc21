// Decides whether the charts need to see an object fact, and whether it tells of the past.
import type { ObjectFact } from '../../schemas/fact.js';
import type { ClusterState, Touch } from './state.js';
import { isSameObject, saysTheSame, supersedes } from './versions.js';

export function isListing(state: ClusterState, fact: ObjectFact): boolean {
  return state.tables.sources.get(fact.source)?.listing?.[fact.kind] !== undefined;
}

/** A change that was not seen as it happened is history. */
export function touchOf(
  state: ClusterState,
  fact: ObjectFact,
  known: ObjectFact | undefined,
): Touch {
  const isFirstSight = !known || !isSameObject(fact, known);
  const isOld = (fact.createdAt ?? fact.at) < fact.at - state.config.time.settle;
  const isHistory = fact.via === 'snapshot' || (isFirstSight && isOld) || isListing(state, fact);
  return { at: fact.at, isHistory };
}

/** Whether the charts need to see the fact. One that says nothing new only renews `known`. */
export function isNews(
  state: ClusterState,
  fact: ObjectFact,
  known: ObjectFact | undefined,
): boolean {
  if (!supersedes(fact, known)) return false;
  if (!known || !saysTheSame(fact, known)) return true;
  known.version = fact.version;
  if (fact.via === 'watch' && !isListing(state, fact)) return false;
  known.at = fact.at;
  return fact.via === 'snapshot';
}
