// One level of a statechart as the graph that ELK lays out.
import type { ElkExtendedEdge, ElkNode, LayoutOptions } from 'elkjs';
import type { GraphState, GraphTransition } from './graph.js';
import {
  blockWidth,
  LABEL_FONT_PX,
  LABEL_LINE_PX,
  STATE_FONT_PX,
  STATE_LINE_PX,
  TITLE_PX,
  words,
  wrap,
} from './layout-text.js';

/** One way to draw a level. */
export interface Style {
  direction: 'DOWN' | 'RIGHT';
  /** How wide a label gets before it wraps. */
  wrapPx: number;
}

/** A transition, between the two states of one level that are or contain its ends. */
export interface Link {
  transition: GraphTransition;
  source: string;
  target: string;
}

export const INITIAL = 'initial';
export const SIDE_PX = 8;
/** The extra room below a state's children where a transition leaves from one of them. */
export const CORRIDOR_PX = 10;

const STATE_WRAP_PX = 130;
/** A state with an `after` keeps room for a line such as this. */
const COUNTDOWN = '1m 9s of 2m';
/** The length of border that each transition needs for its arrowhead. */
const PORT_PX = 13;
/** The length of border that each numbered guard needs. */
export const RANK_PX = 17;

const isRegion = (id: string): boolean => id.split('.').length === 2;

export function linksOf(level: GraphState, transitions: GraphTransition[]): Link[] {
  const childWith = (id: string): string | undefined =>
    level.states.find((child) => `${id}.`.startsWith(`${child.id}.`))?.id;
  return transitions.flatMap((transition) => {
    const source = childWith(transition.from);
    const target = childWith(transition.to);
    return source && target && source !== target ? [{ transition, source, target }] : [];
  });
}

const textOf = (lines: string[]): ElkNode['labels'] => [{ text: lines.join('\n') }];

export function leafOf(
  { id, key, rule }: GraphState,
  transitions: GraphTransition[],
  { direction }: Style,
): ElkNode {
  const lines = wrap(words(key), STATE_FONT_PX, STATE_WRAP_PX);
  const isTimed = transitions.some(({ from, delay }) => from === id && delay);
  const note = rule ?? (isTimed ? COUNTDOWN : '');
  const own = transitions.filter(({ from, to }) => from === id || to === id);
  const ranks = own.filter(({ from }) => isRegion(from)).length;
  const portsPx = (own.length - ranks) * PORT_PX;
  const width = Math.max(blockWidth(lines, STATE_FONT_PX), blockWidth([note], LABEL_FONT_PX)) + 16;
  const height = lines.length * STATE_LINE_PX + (note ? LABEL_LINE_PX : 0) + 12;
  return {
    id,
    labels: textOf(lines),
    width: direction === 'DOWN' ? Math.max(width, portsPx) : width,
    height: Math.max(height, ranks * RANK_PX + 6, direction === 'RIGHT' ? portsPx : 0),
  };
}

export const compoundOf = ({ id, key }: GraphState, width: number, height: number): ElkNode => ({
  id,
  labels: textOf([words(key)]),
  width,
  height,
});

function edgeOf(
  { transition, source, target }: Link,
  index: number,
  style: Style,
): ElkExtendedEdge {
  const { guard, delay } = transition;
  const text = [delay && `after ${words(delay)}`, guard && words(guard)]
    .filter(Boolean)
    .join(' if ');
  const lines = wrap(text, LABEL_FONT_PX, style.wrapPx);
  const label = {
    text: lines.join('\n'),
    width: blockWidth(lines, LABEL_FONT_PX) + 6,
    height: lines.length * LABEL_LINE_PX + 3,
    layoutOptions: { 'elk.edgeLabels.inline': 'true' },
  };
  return { id: String(index), sources: [source], targets: [target], labels: [label] };
}

const OPTIONS: LayoutOptions = {
  'elk.algorithm': 'layered',
  // States follow one another in the order in which the machine declares them.
  'elk.layered.cycleBreaking.strategy': 'MODEL_ORDER',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.spacing.nodeNodeBetweenLayers': '11',
  'elk.layered.spacing.edgeNodeBetweenLayers': '10',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '6',
  'elk.spacing.nodeNode': '8',
  'elk.spacing.edgeNode': '8',
  'elk.spacing.edgeEdge': '8',
  'elk.spacing.edgeLabel': '0',
};

/** `children` are the level's states, already sized. Each edge's id is the index of its link. */
export function elkGraphOf(
  level: GraphState,
  children: ElkNode[],
  transitions: GraphTransition[],
  style: Style,
): ElkNode {
  const links = linksOf(level, transitions);
  const isInside = (id: string): boolean => id.startsWith(`${level.id}.`);
  const hasExit = transitions.some(({ from, to }) => isInside(from) && !isInside(to));
  // A state that is entered from outside goes on top, where nothing is in the way.
  const isEntered = (id: string): boolean =>
    transitions.some(({ from, to }) => to === id && !`${from}.`.startsWith(`${level.id}.`));
  const rank = ({ targets }: ElkExtendedEdge): number => Number(targets.some(isEntered));
  const keepsOrder =
    children.some(({ id }) => isEntered(id)) ||
    links.some(({ transition, target }) => transition.to !== target);
  const starts = children.filter(({ id }) => id === level.initial);
  const top = isRegion(level.id) ? SIDE_PX : TITLE_PX;
  const bottom = SIDE_PX + (hasExit ? CORRIDOR_PX : 0);
  return {
    id: level.id,
    layoutOptions: {
      ...OPTIONS,
      'elk.layered.considerModelOrder.strategy': keepsOrder ? 'PREFER_EDGES' : 'NONE',
      'elk.direction': style.direction,
      'elk.padding': `[top=${top},left=${SIDE_PX},bottom=${bottom},right=${SIDE_PX}]`,
    },
    children: [...starts.map(() => ({ id: INITIAL, width: 2, height: 2 })), ...children],
    edges: [
      ...starts.map(({ id }) => ({ id: `${INITIAL} edge`, sources: [INITIAL], targets: [id] })),
      ...links.map((link, index) => edgeOf(link, index, style)).sort((a, b) => rank(b) - rank(a)),
    ],
  };
}
