// The states and transitions of the charts, for the `live` property.
import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';
import type { ChartPart } from '../../machines/model/properties.js';
import type { Charts } from '../monitor/judge.js';

const descendants = (node: AnyStateNode): AnyStateNode[] => [
  node,
  ...Object.values(node.states).flatMap(descendants),
];

const nodesOf = ({ volume, attachment, mount }: Charts): AnyStateNode[] =>
  [volume, attachment, mount].flatMap(({ machine }) => descendants(machine.root));

/** The guard or delay of a transition. */
export const triggerOf = ({ guard, eventType }: AnyTransitionDefinition): string =>
  typeof guard === 'string' ? guard : (eventType.split('.')[2] ?? eventType);

export const transitionName = (transition: AnyTransitionDefinition): string =>
  `${transition.source.id} -${triggerOf(transition)}-> ${transition.target?.[0]?.id}`;

export const transitionsOf = (charts: Charts): AnyTransitionDefinition[] =>
  nodesOf(charts).flatMap(
    (node) => [...(node.always ?? []), ...node.after] as AnyTransitionDefinition[],
  );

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
export function chartParts(charts: Charts, taken: ReadonlySet<string>): ChartPart[] {
  const nodes = nodesOf(charts);
  const transitions = transitionsOf(charts);
  const targets = transitions
    .filter((each) => taken.has(transitionName(each)))
    .flatMap(({ target }) => target ?? []);
  const reached = new Set([...nodes.filter((node) => !node.parent), ...targets].flatMap(entered));
  return [
    ...nodes.map((node) => ({
      name: node.id,
      wasReached: reached.has(node),
      waitsUnbounded:
        node.type === 'atomic' &&
        node.after.length === 0 &&
        node.tags.length === 0 &&
        !node.meta?.rule,
    })),
    ...transitions.map(transitionName).map((name) => ({ name, wasReached: taken.has(name) })),
  ];
}
