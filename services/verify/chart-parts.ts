// The states and transitions of the charts, for the `live` property.
import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { statesIn } from '../../machines/chart.js';
import type { ChartPart } from '../../machines/model/properties.js';
import type { Runners } from '../../machines/runtime/runner.js';

const nodesOf = (runners: Runners): AnyStateNode[] =>
  Object.values(runners).flatMap(({ chart }) => statesIn(chart.machine.root));

/** The delay of a transition, or else its guard. */
export const triggerOf = (transition: AnyTransitionDefinition): string =>
  String('delay' in transition ? transition.delay : transition.guard);

export const transitionName = (transition: AnyTransitionDefinition): string =>
  `${transition.source.id} -${triggerOf(transition)}-> ${transition.target?.[0]?.id}`;

/** Guards that only something outside the model makes true. The charts' path tests take them. */
const BEYOND_THE_MODEL: Record<string, string> = {
  'volume nothingIsKnown': 'a report that expires',
  'snapshot noSnapshotIsKnown': 'the same',
  'attachment noOverdueWaitIsUnproven': 'a lost source that comes back',
  'mount podCleanupFails': "kubelet's log of an orphaned pod directory",
  'mount podIsDeletedUnscheduled': 'an unscheduled pod that a finalizer holds',
  'mount deviceIsFound': 'a mount that goes on to fail in another way',
};

const isInModel = (transition: AnyTransitionDefinition): boolean =>
  !(`${transition.source.machine.id} ${triggerOf(transition)}` in BEYOND_THE_MODEL);

/** Those that change the state. One of each `after` stands for it. */
const allTransitionsOf = (runners: Runners): AnyTransitionDefinition[] =>
  nodesOf(runners)
    .flatMap(({ transitions, always = [], after }) => [
      ...(transitions.get('cluster.*') ?? []),
      ...always,
      ...after.slice(0, 1),
    ])
    .filter(({ target }) => target);

export const transitionsOf = (runners: Runners): AnyTransitionDefinition[] =>
  allTransitionsOf(runners).filter(isInModel);

/** A state, with its ancestors and the initial states inside it. */
function entered(node: AnyStateNode): AnyStateNode[] {
  const inside = (each: AnyStateNode): AnyStateNode[] => {
    const children =
      each.type === 'parallel'
        ? Object.values(each.states)
        : each.type === 'compound'
          ? each.initial.target
          : [];
    return [each, ...children.flatMap(inside)];
  };
  const around = (each: AnyStateNode): AnyStateNode[] =>
    each.parent ? [each.parent, ...around(each.parent)] : [];
  return [...inside(node), ...around(node)];
}

/** `taken` holds the names of the transitions that some run took. */
export function chartParts(runners: Runners, taken: ReadonlySet<string>): ChartPart[] {
  const nodes = nodesOf(runners);
  const transitions = transitionsOf(runners);
  const targets = allTransitionsOf(runners)
    .filter((each) => !isInModel(each) || taken.has(transitionName(each)))
    .flatMap(({ target }) => target ?? []);
  const reached = new Set([...nodes.filter((node) => !node.parent), ...targets].flatMap(entered));
  return [
    ...nodes.map((node) => ({
      name: node.id,
      wasReached: reached.has(node),
      waitsUnbounded:
        node.type === 'atomic' &&
        node.after.length === 0 &&
        !node.tags.some((tag) => tag === 'resting' || tag === 'deferred') &&
        !node.meta?.rule,
    })),
    ...transitions.map(transitionName).map((name) => ({ name, wasReached: taken.has(name) })),
  ];
}
