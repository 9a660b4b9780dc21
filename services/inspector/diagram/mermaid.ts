import { type ChartGraph, descendantsOf, type GraphState, type GraphTransition } from './graph.js';

const nameOf = (id: string): string => id.split('.').slice(1).join('_');
const indent = (line: string): string => `  ${line}`;

function contentsOf({ initial, states }: GraphState): string[] {
  const children = states.flatMap((state) => {
    const declaration = `state "${state.key}${state.rule ? ` (${state.rule})` : ''}" as ${nameOf(state.id)}`;
    if (state.states.length === 0) return [declaration];
    return [declaration, `state ${nameOf(state.id)} {`, ...contentsOf(state).map(indent), '}'];
  });
  return initial ? [...children, `[*] --> ${nameOf(initial)}`] : children;
}

function arrowOf({ from, to, guard, delay }: GraphTransition): string {
  const label = [delay && `after ${delay}`, guard].filter(Boolean).join(' if ');
  return `${nameOf(from)} --> ${nameOf(to)}${label && `: ${label}`}`;
}

/** One parallel region as a Mermaid state diagram. */
export function mermaidOf({ transitions }: ChartGraph, region: GraphState): string {
  const states = descendantsOf(region);
  const ids = new Set([region, ...states].map(({ id }) => id));
  const own = transitions.filter(({ from }) => ids.has(from));
  const verdicts = states.filter(({ rule }) => rule).map(({ id }) => nameOf(id));
  const lines = [
    ...contentsOf(region),
    ...(own.some(({ from }) => from === region.id)
      ? [`state "any state" as ${nameOf(region.id)}`]
      : []),
    // Mermaid moves a state into any block that names it, so the arrows stay outside them all.
    ...own.map(arrowOf),
    ...(verdicts.length > 0
      ? ['classDef finding stroke:#d1242f,stroke-width:3px', `class ${verdicts.join(',')} finding`]
      : []),
  ];
  return ['stateDiagram-v2', ...lines.map(indent)].join('\n');
}
