// The statecharts as plain data, read from the machines that the monitor runs.
import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { attachmentMachine } from '../../../machines/attachment.js';
import { mountMachine } from '../../../machines/mount.js';
import { snapshotMachine } from '../../../machines/snapshot.js';
import { volumeMachine } from '../../../machines/volume.js';
import type { VolumeRule } from '../../../schemas/rules.js';

export interface GraphState {
  /** Its path from the chart, such as `mount.lifecycle.mounting`. */
  id: string;
  key: string;
  description: string | null;
  tags: string[];
  /** The finding that is open while the chart is in it. */
  rule: VolumeRule | null;
  /** The id of the child that it starts in. */
  initial: string | null;
  states: GraphState[];
  /** A region's ordered guards; the first that holds decides. One with no guard is "stay in `to`". */
  precedence: GraphTransition[];
}

export interface GraphTransition {
  from: string;
  to: string;
  guard: string | null;
  /** The name of its `after` delay. Without one it is taken as soon as the guard holds. */
  delay: string | null;
}

export interface ChartGraph {
  id: string;
  description: string | null;
  /** The parallel regions that follow the volume. */
  regions: GraphState[];
  /** The region that says whether their timeouts can be trusted. Its initial state says yes. */
  evidence: GraphState | null;
  /** Those of one state come in the order in which their guards are tried. */
  transitions: GraphTransition[];
}

const childrenOf = (node: AnyStateNode): AnyStateNode[] => Object.values(node.states);

const guardedOf = (node: AnyStateNode): AnyTransitionDefinition[] => [
  ...(node.transitions.get('cluster.*') ?? []),
  ...(node.always ?? []),
];

/** `firstThatHolds` names the guard of a `staysIn` after its state. */
function rankedOf(transition: AnyTransitionDefinition): GraphTransition[] {
  const from = transition.source.id;
  const [, stay] = /^isIn(\..+)/.exec(String(transition.guard)) ?? [];
  return stay ? [{ from, to: from + stay, guard: null, delay: null }] : edgesOf(transition);
}

function stateOf(node: AnyStateNode): GraphState {
  return {
    id: node.id,
    key: node.key,
    description: node.description ?? null,
    tags: [...node.tags],
    rule: node.meta?.rule ?? null,
    initial: node.type === 'compound' ? (node.initial.target[0]?.id ?? null) : null,
    states: childrenOf(node).map(stateOf),
    precedence: node.path.length === 1 ? guardedOf(node).flatMap(rankedOf) : [],
  };
}

/** A transition with no target only keeps the chart where it is, and is no edge. */
function edgesOf({ source, target = [], guard }: AnyTransitionDefinition): GraphTransition[] {
  if (target.length > 0 && typeof guard !== 'string')
    throw new Error(`a guard of ${source.id} has no name`);
  return target.map(({ id }) => ({ from: source.id, to: id, guard: String(guard), delay: null }));
}

function transitionsOf(node: AnyStateNode): GraphTransition[] {
  // Every `after` has the same guards, so one edge stands for it.
  const timed = node.after
    .slice(0, 1)
    .flatMap(({ target = [], delay }) =>
      target.map(({ id }) => ({ from: node.id, to: id, guard: null, delay: String(delay) })),
    );
  return [
    ...guardedOf(node).flatMap(edgesOf),
    ...timed,
    ...childrenOf(node).flatMap(transitionsOf),
  ];
}

export function graphOf({ root }: AnyStateMachine): ChartGraph {
  const { id, description, states } = stateOf(root);
  const evidence = states.find(({ key }) => key === 'evidence') ?? null;
  const regions = states.filter((region) => region !== evidence);
  return { id, description, regions, evidence, transitions: transitionsOf(root) };
}

export const chartGraphs = (): ChartGraph[] =>
  [volumeMachine, attachmentMachine, mountMachine, snapshotMachine].map(graphOf);

/** Every state inside `state`, parents first. */
export const descendantsOf = (state: GraphState): GraphState[] =>
  state.states.flatMap((child) => [child, ...descendantsOf(child)]);
