import { graphs } from 'virtual:charts';
import type { ChartName, Instance } from '../../../../schemas/inspector.js';
import type { ChartGraph, GraphState } from '../../diagram/graph.js';

export const GRAPHS: Record<ChartName, ChartGraph> = graphs;

export const regionsOf = ({ regions, evidence }: ChartGraph): GraphState[] =>
  evidence ? [...regions, evidence] : regions;

const chainsFrom = (state: GraphState): GraphState[][] => [
  [state],
  ...state.states.flatMap(chainsFrom).map((chain) => [state, ...chain]),
];

const CHAINS = new Map(
  Object.values(GRAPHS)
    .flatMap(regionsOf)
    .flatMap(chainsFrom)
    .map((chain) => [chain.at(-1)?.id, chain]),
);

/** The states from the region down to `id`. */
export const chainOf = (id: string): GraphState[] => CHAINS.get(id) ?? [];

export const stateById = (id: string): GraphState | undefined => chainOf(id).at(-1);

/** The state of the instance's evidence region. */
export function evidenceOf({ chart, states }: Instance): {
  state?: GraphState;
  isUncertain: boolean;
} {
  const region = GRAPHS[chart].evidence;
  const state = region?.states.find(({ id }) => states.includes(id));
  return { state, isUncertain: state !== undefined && state.id !== region?.initial };
}
