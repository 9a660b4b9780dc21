// What one region of a chart instance has done, and what it waits for.
import type { Instance, Timeout, Transition } from '../../../../schemas/inspector.js';
import { SEQUENCE_RULES } from '../../../../schemas/rules.js';
import type { ChartGraph, GraphState } from '../../diagram/graph.js';

export interface Reading {
  /** The current states, outermost first, without the region itself. */
  active: GraphState[];
  visited: Set<string>;
  /** Keys of the transitions taken so far, and of those taken in this frame. */
  taken: Set<string>;
  justTaken: Set<string>;
  timeout: Timeout | null;
  /** In a verdict state: the `after` that ended the wait. */
  expired: Transition | null;
  /** In a stall: the guards that would end it. A chart at rest has no true guard, so all are false. */
  unmet: Transition[];
  /** In an illegal sequence: the guard that saw it. */
  tripped: Transition | null;
}

export const keyOf = ({ from, to, guard, delay }: Transition): string =>
  [from, to, guard, delay].join(' ');

const isWithin = (id: string, ancestor: string): boolean => `${id}.`.startsWith(`${ancestor}.`);

/** The states from just inside `parent` down to `id`. */
function chainTo(parent: GraphState, id: string): GraphState[] {
  const child = parent.states.find((state) => isWithin(id, state.id));
  return child ? [child, ...chainTo(child, id)] : [];
}

/** The states that are active once `id` is entered. */
function chainEntering(region: GraphState, id: string): GraphState[] {
  const chain = chainTo(region, id);
  const { initial } = chain.at(-1) ?? region;
  return initial ? chainEntering(region, initial) : chain;
}

/** The way into `id`: the last on the path, or the only one if the path does not reach back. */
function entryOf(
  region: GraphState,
  id: string,
  path: Transition[],
  transitions: Transition[],
): Transition | null {
  const enters = ({ to }: Transition): boolean => chainEntering(region, to).at(-1)?.id === id;
  const [only, ...others] = transitions.filter(enters);
  return path.findLast(enters) ?? (only && others.length === 0 ? only : null);
}

export function readRegion(
  chart: ChartGraph,
  region: GraphState,
  instance: Instance,
  wholePath: Transition[],
): Reading {
  const isOwn = ({ to }: Transition): boolean => isWithin(to, region.id);
  const path = wholePath.filter(isOwn);
  const transitions = chart.transitions.filter(isOwn);
  const leafId = instance.states.find((id) => isWithin(id, region.id));
  const active = leafId ? chainTo(region, leafId) : [];
  const isActive = (stateId: string): boolean => active.some(({ id }) => id === stateId);
  const visited = [
    ...chainEntering(region, region.id),
    ...path.flatMap(({ from, to }) => [...chainTo(region, from), ...chainEntering(region, to)]),
    ...active,
  ];

  const leaf = active.at(-1);
  const isIllegal = SEQUENCE_RULES.some((rule) => rule === leaf?.rule);
  const isStall = Boolean(leaf?.rule) && !isIllegal;
  let expired = leaf?.rule ? entryOf(region, leaf.id, path, transitions) : null;
  // One stall can turn into another, with no new wait.
  if (expired && !expired.delay) expired = entryOf(region, expired.from, path, transitions);

  return {
    active,
    visited: new Set(visited.map(({ id }) => id)),
    taken: new Set(path.map(keyOf)),
    justTaken: new Set(instance.taken.filter(isOwn).map(keyOf)),
    timeout: instance.timeouts.find(({ state }) => isActive(state)) ?? null,
    expired,
    unmet: isStall ? transitions.filter(({ from, guard }) => guard && isActive(from)) : [],
    tripped: isIllegal && expired ? entryOf(region, expired.from, path, transitions) : null,
  };
}

export type EdgeMark = 'unmet' | 'tripped' | 'expired' | 'just-taken' | 'taken' | 'idle';

/** The one thing most worth showing about a transition. */
export function markOf(reading: Reading, transition: Transition): EdgeMark {
  const key = keyOf(transition);
  const is = (other: Transition | null): boolean => other !== null && keyOf(other) === key;
  if (reading.unmet.some(is)) return 'unmet';
  if (is(reading.tripped)) return 'tripped';
  if (is(reading.expired)) return 'expired';
  if (reading.justTaken.has(key)) return 'just-taken';
  return reading.taken.has(key) ? 'taken' : 'idle';
}
