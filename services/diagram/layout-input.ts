// One region of a statechart as the graph that ELK lays out.
import type { ElkExtendedEdge, ElkNode, ElkPort, LayoutOptions } from 'elkjs';
import { words } from '../inspector/web/format.js';
import type { GraphState, GraphTransition } from './graph.js';
import {
  blockWidth,
  LABEL_FONT_PX,
  LABEL_LINE_PX,
  STATE_FONT_PX,
  STATE_LINE_PX,
  TITLE_PX,
  wrap,
} from './layout-text.js';

type Direction = 'DOWN' | 'RIGHT';

/** One way to draw a region. Its nested levels always run to the right. */
export interface Style {
  direction: Direction;
  /** How wide a label gets before it wraps, by the direction of its level. */
  wrapPx: Record<Direction, number>;
}

export const initialIdOf = (stateId: string): string => `${stateId}:initial`;
export const anyStateIdOf = (regionId: string): string => `${regionId}.:any`;
/** A transition is drawn in legs, one for each level that it passes through. */
export const legIdOf = (index: number, leg: number): string => `transition:${index}:${leg}`;

const parentOf = (id: string): string => id.slice(0, id.lastIndexOf('.'));

const STATE_WRAP_PX = 130;
/** A state with an `after` keeps room for a line such as this. */
const COUNTDOWN = '1m 59s of 2m';
const DOT_PX = 2;

const optionsOf = (direction: Direction): LayoutOptions => ({
  'elk.algorithm': 'layered',
  'elk.direction': direction,
  'elk.json.shapeCoords': 'ROOT',
  'elk.json.edgeCoords': 'ROOT',
  'elk.layered.cycleBreaking.strategy': 'MODEL_ORDER',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.spacing.nodeNodeBetweenLayers': '11',
  'elk.layered.spacing.edgeNodeBetweenLayers': '10',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '6',
  'elk.spacing.nodeNode': '10',
  'elk.spacing.edgeNode': '8',
  'elk.spacing.edgeEdge': '8',
  'elk.spacing.edgeLabel': '0',
});

const textOf = (lines: string[]): ElkNode['labels'] => [{ text: lines.join('\n') }];

function leafOf({ id, key, rule }: GraphState, transitions: GraphTransition[]): ElkNode {
  const lines = wrap(words(key), STATE_FONT_PX, STATE_WRAP_PX);
  const isTimed = transitions.some(({ from, delay }) => from === id && delay);
  const note = rule ?? (isTimed ? COUNTDOWN : '');
  return {
    id,
    labels: textOf(lines),
    width: Math.max(blockWidth(lines, STATE_FONT_PX), blockWidth([note], LABEL_FONT_PX)) + 16,
    height: lines.length * STATE_LINE_PX + (note ? LABEL_LINE_PX : 0) + 12,
  };
}

function labelOf({ guard, delay }: GraphTransition, wrapPx: number): ElkNode['labels'] {
  const text = [delay && `after ${words(delay)}`, guard && words(guard)]
    .filter(Boolean)
    .join(' if ');
  const lines = wrap(text, LABEL_FONT_PX, wrapPx);
  return [
    {
      text: lines.join('\n'),
      width: blockWidth(lines, LABEL_FONT_PX) + 8,
      height: lines.length * LABEL_LINE_PX + 4,
      layoutOptions: { 'elk.edgeLabels.inline': 'true' },
    },
  ];
}

interface Leg {
  /** The state that it is drawn inside. */
  level: string;
  edge: ElkExtendedEdge;
}

/** The states around `id` that lie inside `level`, innermost first. */
const bordersOf = (id: string, level: string): string[] =>
  parentOf(id) === level ? [] : [parentOf(id), ...bordersOf(parentOf(id), level)];

/**
 * ELK routes an edge across levels only if they all run in one direction, so such an edge is cut
 * into legs at a port on each border.
 */
function routeOf(
  transition: GraphTransition,
  index: number,
  regionId: string,
  style: Style,
): { legs: Leg[]; ports: { owner: string; port: ElkPort }[] } {
  const { to } = transition;
  const from = transition.from === regionId ? anyStateIdOf(regionId) : transition.from;
  let level = parentOf(from);
  while (!to.startsWith(`${level}.`)) level = parentOf(level);
  const direction = level === regionId ? style.direction : 'RIGHT';
  const [left, entered] = [bordersOf(from, level), bordersOf(to, level).reverse()];
  const [exitSide, entrySide] = direction === 'DOWN' ? ['SOUTH', 'NORTH'] : ['EAST', 'WEST'];
  const ports = [...left, ...entered].map((owner) => ({
    owner,
    port: {
      id: `${owner}:port:${index}`,
      layoutOptions: { 'elk.port.side': left.includes(owner) ? exitSide : entrySide },
    },
  }));
  const stops = [from, ...ports.map(({ port }) => port.id), to];
  const legs = [...left, level, ...entered].map((inside, leg) => ({
    level: inside,
    edge: {
      id: legIdOf(index, leg),
      sources: stops.slice(leg, leg + 1),
      targets: stops.slice(leg + 1, leg + 2),
      labels: inside === level ? labelOf(transition, style.wrapPx[direction]) : [],
    },
  }));
  return { legs, ports };
}

function anyStateOf(regionId: string): ElkNode {
  const lines = ['any state'];
  return {
    id: anyStateIdOf(regionId),
    labels: textOf(lines),
    width: blockWidth(lines, LABEL_FONT_PX) + 12,
    height: LABEL_LINE_PX + 6,
  };
}

/** `transitions` are the region's own. */
export function elkGraphOf(
  region: GraphState,
  transitions: GraphTransition[],
  style: Style,
): ElkNode {
  const routes = transitions.map((each, index) => routeOf(each, index, region.id, style));
  const legs = routes.flatMap((route) => route.legs);
  const ports = routes.flatMap((route) => route.ports);

  function nodeOf(state: GraphState): ElkNode {
    if (!state.initial) return leafOf(state, transitions);
    const isRegion = state === region;
    const hasAnyState = isRegion && transitions.some(({ from }) => from === region.id);
    const dot = initialIdOf(state.initial);
    const ownPorts = ports.filter(({ owner }) => owner === state.id).map(({ port }) => port);
    return {
      id: state.id,
      labels: textOf([words(state.key)]),
      layoutOptions: {
        ...optionsOf(isRegion ? style.direction : 'RIGHT'),
        'elk.padding': `[top=${isRegion ? 6 : TITLE_PX},left=9,bottom=7,right=7]`,
        'elk.portConstraints': ownPorts.length > 0 ? 'FIXED_SIDE' : 'FREE',
      },
      ports: ownPorts,
      children: [
        { id: dot, width: DOT_PX, height: DOT_PX },
        ...(hasAnyState ? [anyStateOf(region.id)] : []),
        ...state.states.map(nodeOf),
      ],
      edges: [
        { id: `${dot}:edge`, sources: [dot], targets: [state.initial] },
        ...legs.filter(({ level }) => level === state.id).map(({ edge }) => edge),
      ],
    };
  }

  return nodeOf(region);
}
