// Lays out one level of a statechart, around the finished layouts of the levels inside it.
import Elk, { type ElkExtendedEdge, type ElkNode, type ElkShape } from 'elkjs';
import type { GraphState, GraphTransition } from './graph.js';
import {
  CORRIDOR_PX,
  compoundOf,
  elkGraphOf,
  INITIAL,
  type Link,
  leafOf,
  linksOf,
  type Style,
} from './layout-input.js';
import type { Box, Layout, Point, StateLayout, TextBox } from './layout-types.js';

// elkjs is CommonJS, and its types put the constructor under `default`.
const elk = new Elk.default();

const pointOf = ({ x = 0, y = 0 }: Partial<Point>): Point => ({
  x: Math.round(x),
  y: Math.round(y),
});

const textBoxOf = (shape: ElkShape, text = shape.labels?.[0]?.text ?? ''): TextBox => ({
  ...pointOf(shape),
  width: Math.round(shape.width ?? 0),
  height: Math.round(shape.height ?? 0),
  lines: text.split('\n'),
});

const pointsOf = ({ sections = [] }: ElkExtendedEdge): Point[] =>
  sections
    .flatMap(({ startPoint, bendPoints = [], endPoint }) => [startPoint, ...bendPoints, endPoint])
    .map(pointOf);

function found<Item extends { id: string }>(items: Item[], id: string): Item {
  const item = items.find((candidate) => candidate.id === id);
  if (!item) throw new Error(`the layout lacks ${id}`);
  return item;
}

export function moved(layout: Layout, by: Point): Layout {
  const move = <Shape extends Point>(shape: Shape): Shape => ({
    ...shape,
    x: shape.x + by.x,
    y: shape.y + by.y,
  });
  return {
    ...layout,
    states: layout.states.map(move),
    initials: layout.initials.map(({ to, points }) => ({ to, points: points.map(move) })),
    edges: layout.edges.map(({ transition, points, label }) => ({
      transition,
      points: points.map(move),
      label: move(label),
    })),
  };
}

/** From a nested state to `border`, a point above or below it on the state that contains it. */
function legOf(state: Box, border: Point): Point[] {
  const isBelow = border.y > state.y;
  const y = isBelow ? state.y + state.height : state.y;
  const clearance = Math.min(border.x - state.x, state.x + state.width - border.x);
  if (clearance >= CORRIDOR_PX) return [{ x: border.x, y }];
  const x = Math.round(state.x + state.width / 2);
  const corridor = border.y + (isBelow ? -CORRIDOR_PX : CORRIDOR_PX);
  return [
    { x, y },
    { x, y: corridor },
    { x: border.x, y: corridor },
  ];
}

/**
 * Carries an edge on from a border to the nested state where it really ends. ELK does this itself
 * only if all levels run in one direction, which takes far more room.
 */
function extended(points: Point[], link: Link, states: StateLayout[]): Point[] {
  const { from, to } = link.transition;
  const [first, last] = [points[0], points.at(-1)];
  const startsInside = first && link.source !== from;
  const endsInside = last && link.target !== to;
  return [
    ...(startsInside ? legOf(found(states, from), first) : []),
    ...points,
    ...(endsInside ? legOf(found(states, to), last).reverse() : []),
  ];
}

/** `inner` has the layout of each child that has states of its own. */
export async function layOutLevel(
  level: GraphState,
  inner: Layout[],
  transitions: GraphTransition[],
  style: Style,
): Promise<Layout> {
  const sized = level.states.map((state) => {
    const layout = inner.find(({ id }) => id === state.id);
    return layout
      ? compoundOf(state, layout.width, layout.height)
      : leafOf(state, transitions, style);
  });
  const root: ElkNode = await elk.layout(elkGraphOf(level, sized, transitions, style));
  const { children = [], edges = [] } = root;
  const nested = inner
    .filter((layout) => level.states.some(({ id }) => id === layout.id))
    .map((layout) => moved(layout, pointOf(found(children, layout.id))));
  const states = [
    ...level.states.map(({ id }) => ({ id, ...textBoxOf(found(children, id)) })),
    ...nested.flatMap((layout) => layout.states),
  ];
  const ownEdges = linksOf(level, transitions).map((link, index) => {
    const edge = found(edges, String(index));
    const [label = {}] = edge.labels ?? [];
    const points = extended(pointsOf(edge), link, states);
    return { transition: link.transition, points, label: textBoxOf(label, label.text) };
  });
  const { width, height } = textBoxOf(root);
  return {
    id: level.id,
    width,
    height,
    states,
    initials: [
      ...edges
        .filter(({ sources }) => sources.includes(INITIAL))
        .map((edge) => ({ to: level.initial ?? '', points: pointsOf(edge) })),
      ...nested.flatMap((layout) => layout.initials),
    ],
    edges: [...ownEdges, ...nested.flatMap((layout) => layout.edges)],
  };
}
