// What one region of a chart instance has done, and what it waits for.
import type { Instance, Timeout, Transition } from '../../../../schemas/inspector.js';
import { SEQUENCE_RULES } from '../../../../schemas/rules.js';
import type { ChartGraph, GraphState } from '../../diagram/graph.js';

export interface Reading {
  /** The current states, outermost first, without the region itself. */
  active: GraphState[];
  /** The states that it has rested or waited in, and not those that a step only passed through. */
  visited: Set<string>;
  /** Keys of the transitions taken so far, and of those taken in this frame. */
  taken: Set<string>;
  justTaken: Set<string>;
  /** The guard of the precedence that led to the current state. */
  entered: Transition | null;
  timeout: Timeout | null;
  /** A verdict that this frame both reached and left. It is read as if it were current. */
  passed: GraphState | null;
  /** In a verdict state: the `after` that ended the wait. */
  expired: Transition | null;
  /** In a stall: the guards that would end it, and that were asked and are false. */
  unmet: Transition[];
  /** In a stall: the guards of the precedence that keep it there, if one of them holds. */
  keeping: Transition[];
  /** In a stall: those that would end it but may not have been asked. */
  outranked: Transition[];
  /** In an illegal sequence: the guard that saw it. */
  tripped: Transition | null;
}

/** A wait is one arrow, whether it ran out or the end of the input cut it short. */
export const keyOf = ({ from, to, guard, delay }: Transition): string =>
  [from, to, delay ?? guard].join(' ');

export const isCutShort = ({ guard }: Transition): boolean => guard === 'suspectedAtEndOfInput';

const isWithin = (id: string, ancestor: string): boolean => `${id}.`.startsWith(`${ancestor}.`);

/** The states from just inside `parent` down to `id`. */
export function chainTo(parent: GraphState, id: string): GraphState[] {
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

type WaysOut = Pick<Reading, 'unmet' | 'keeping' | 'outranked'>;

/** The history does not say which guard holds, so only those before any that might are known false. */
function waysOutOf(
  { precedence }: GraphState,
  active: GraphState[],
  transitions: Transition[],
  wasAsked: boolean,
): WaysOut {
  const isActive = (stateId: string): boolean => active.some(({ id }) => id === stateId);
  const ways: WaysOut = { unmet: [], keeping: [], outranked: [] };
  for (const each of precedence) {
    // Being in the state is all that a stay asks, so no later guard can end the stall.
    if (!each.guard && isActive(each.to)) break;
    if (!each.guard) continue;
    if (isActive(each.to)) ways.keeping.push(each);
    else ways[wasAsked && ways.keeping.length === 0 ? 'unmet' : 'outranked'].push(each);
  }
  ways.unmet.push(...transitions.filter(({ from, guard }) => guard && isActive(from)));
  return ways;
}

/** `steps` has the instance in each frame up to the one shown, oldest first. */
export function readRegion(chart: ChartGraph, region: GraphState, steps: Instance[]): Reading {
  const isOwn = ({ to }: Transition): boolean => isWithin(to, region.id);
  const { states = [], taken = [], timeouts = [] } = steps.at(-1) ?? {};
  const path = steps.flatMap((step) => step.taken.filter(isOwn));
  const transitions = chart.transitions.filter(isOwn);
  const active = states.flatMap((id) => chainTo(region, id));
  const visited = new Set([
    ...steps.flatMap((step) => step.states),
    // A wait can begin and end within one step, when its start is learned late.
    ...path.flatMap(({ from, to, delay }) => (delay ? [from, to] : [])),
  ]);
  const arrival = path.findLast(({ from }) => !isWithin(from, active[0]?.id ?? ''));
  // A state's own transition, such as any retired one, is taken without asking the precedence.
  const wasAsked = !arrival || arrival.from === region.id;

  const leaf = active.at(-1);
  const entered = taken.filter(isOwn).flatMap(({ to }) => chainEntering(region, to).at(-1) ?? []);
  const passed = leaf?.rule ? null : (entered.findLast(({ rule }) => rule) ?? null);
  const verdict = leaf?.rule ? leaf : passed;
  const isIllegal = SEQUENCE_RULES.some((rule) => rule === verdict?.rule);
  const isStall = verdict !== null && !isIllegal;
  const entry = verdict && entryOf(region, verdict.id, path, transitions);
  const before = entry && entryOf(region, entry.from, path, transitions);
  // One stall can turn into another with no new wait, and a guard can trip with none.
  const expired = entry?.delay ? entry : isStall ? before : null;

  return {
    active,
    visited: new Set([...visited].flatMap((id) => chainTo(region, id)).map(({ id }) => id)),
    taken: new Set(path.map(keyOf)),
    justTaken: new Set(taken.filter(isOwn).map(keyOf)),
    entered: arrival?.from === region.id && arrival.to === active[0]?.id ? arrival : null,
    timeout: timeouts.find(({ state }) => active.some(({ id }) => id === state)) ?? null,
    passed,
    expired,
    ...(isStall && !passed
      ? waysOutOf(region, active, transitions, wasAsked)
      : { unmet: [], keeping: [], outranked: [] }),
    tripped: isIllegal ? (expired ? before : entry) : null,
  };
}

export type EdgeMark =
  'unmet' | 'outranked' | 'tripped' | 'expired' | 'just-taken' | 'entered' | 'taken' | 'idle';

/** The one thing most worth showing about a transition. */
export function markOf(reading: Reading, transition: Transition): EdgeMark {
  const key = keyOf(transition);
  const is = (other: Transition | null): boolean => other !== null && keyOf(other) === key;
  if (reading.unmet.some(is)) return 'unmet';
  if (reading.outranked.some(is)) return 'outranked';
  if (is(reading.tripped)) return 'tripped';
  if (is(reading.expired)) return 'expired';
  if (reading.justTaken.has(key)) return 'just-taken';
  if (is(reading.entered)) return 'entered';
  return reading.taken.has(key) ? 'taken' : 'idle';
}
