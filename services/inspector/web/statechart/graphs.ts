import { graphs } from 'virtual:charts';
import type { ChartName } from '../../../../schemas/inspector.js';
import type { ChartGraph, GraphState } from '../../diagram/graph.js';

export const GRAPHS: Record<ChartName, ChartGraph> = graphs;

const withDescendants = (state: GraphState): GraphState[] => [
  state,
  ...state.states.flatMap(withDescendants),
];

const STATES = new Map(
  Object.values(GRAPHS)
    .flatMap(({ regions }) => regions.flatMap(withDescendants))
    .map((state) => [state.id, state]),
);

export const stateById = (id: string): GraphState | undefined => STATES.get(id);
