import { describe, expect, test } from '@jest/globals';
import { chartGraphs, descendantsOf } from '../../services/inspector/diagram/graph.js';
import { layOut } from '../../services/inspector/diagram/layout.js';
import {
  blockWidth,
  STATE_FONT_PX,
  TITLE_PX,
  wrap,
} from '../../services/inspector/diagram/layout-text.js';
import {
  type Box,
  FULL_WIDTH_PX,
  type Point,
} from '../../services/inspector/diagram/layout-types.js';

const charts = await Promise.all(
  chartGraphs().map(async (chart) => ({ id: chart.id, chart, layouts: await layOut(chart) })),
);

const overlaps = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const contains = (outer: Box, inner: Box) =>
  outer.x <= inner.x &&
  outer.y <= inner.y &&
  inner.x + inner.width <= outer.x + outer.width &&
  inner.y + inner.height <= outer.y + outer.height;
const between = (a: Point, b: Point): Box => ({
  x: Math.min(a.x, b.x),
  y: Math.min(a.y, b.y),
  width: Math.abs(a.x - b.x),
  height: Math.abs(a.y - b.y),
});
const segmentsOf = (points: Point[]) =>
  points.slice(1).map((point, index) => between(points[index] as Point, point));
const grown = ({ x, y, width, height }: Box, by: number): Box => ({
  x: x - by,
  y: y - by,
  width: width + 2 * by,
  height: height + 2 * by,
});
const isOnBorder = (point: Point, box: Box) =>
  contains(grown(box, 1), between(point, point)) &&
  !contains(grown(box, -2), between(point, point));
const isInside = (id: string, ancestor: string) => id.startsWith(`${ancestor}.`);

/** The names of the pairs that clash, so that a failure says where to look. */
const clashes = <A extends { id: string }, B extends { id: string }>(
  these: A[],
  those: B[],
  clash: (a: A, b: B) => boolean,
) => these.flatMap((a) => those.filter((b) => clash(a, b)).map((b) => `${a.id} / ${b.id}`));

test.each(charts)('$id has every state, initial marker and transition', ({ chart, layouts }) => {
  const states = chart.regions.flatMap(descendantsOf);
  const initials = [...chart.regions, ...states].flatMap(({ initial }) => initial ?? []);
  const drawn = layouts.flatMap(({ edges }) => edges.map(({ transition }) => transition));
  expect(layouts.map(({ id }) => id)).toEqual(chart.regions.map(({ id }) => id));
  expect(layouts.flatMap((layout) => layout.states.map(({ id }) => id)).sort()).toEqual(
    states.map(({ id }) => id).sort(),
  );
  expect(layouts.flatMap((layout) => layout.initials.map(({ to }) => to)).sort()).toEqual(
    initials.sort(),
  );
  const own = chart.transitions.filter(({ to }) => states.some(({ id }) => id === to));
  expect(drawn).toHaveLength(own.length);
  expect(drawn).toEqual(expect.arrayContaining(own));
});

describe.each(charts.flatMap(({ layouts }) => layouts))('$id', (layout) => {
  const { states } = layout;
  const boxOf = (id: string) => states.find((state) => state.id === id) as Box;
  const edges = layout.edges.map(({ transition, points, label }) => ({
    ...transition,
    id: `${transition.from} ${label.lines.join(' ')}`,
    points,
    label,
  }));
  const arrows = [
    ...edges,
    ...layout.initials.map(({ to, points }) => ({ id: `initial ${to}`, from: to, to, points })),
  ];
  const titles = layout.states
    .filter(({ id }) => states.some((other) => isInside(other.id, id)))
    .map(({ id, x, y, lines }) => ({
      id: `title of ${id}`,
      label: { x, y, width: blockWidth(lines, STATE_FONT_PX) + 9, height: TITLE_PX },
    }));
  const labels = [...edges, ...titles];
  const crosses = ({ points }: { points: Point[] }, box: Box) =>
    segmentsOf(points).some((segment) => overlaps(segment, grown(box, -1)));

  test('fits a laptop, with everything inside it', () => {
    const frame = { x: 0, y: 0, width: layout.width, height: layout.height };
    const boxes = [
      ...states,
      ...labels.map(({ label }) => label),
      ...arrows.flatMap(({ points }) => segmentsOf(points)),
    ];
    expect(layout.width).toBeLessThanOrEqual(FULL_WIDTH_PX);
    expect(boxes.filter((box) => !contains(frame, box))).toEqual([]);
  });

  test('a state lies inside its parents, is painted after them, and is clear of the rest', () => {
    const found = clashes(layout.states, layout.states, (a, b) =>
      isInside(b.id, a.id)
        ? !contains(a, b) || layout.states.indexOf(b) < layout.states.indexOf(a)
        : a !== b && !isInside(a.id, b.id) && overlaps(a, b),
    );
    expect(found).toEqual([]);
  });

  test('an arrow joins its two states, through its own label', () => {
    const astray = [
      ...arrows.filter(({ to, points }) => !isOnBorder(points.at(-1) as Point, boxOf(to))),
      ...edges.filter(
        ({ from, points }) => from !== layout.id && !isOnBorder(points[0] as Point, boxOf(from)),
      ),
      ...edges.filter((edge) => !crosses(edge, edge.label)),
    ];
    expect(astray.map(({ id }) => id)).toEqual([]);
  });

  test('no label overlaps another, or a state', () => {
    expect(clashes(labels, labels, (a, b) => a !== b && overlaps(a.label, b.label))).toEqual([]);
    const onStates = clashes(edges, states, ({ to, label }, state) =>
      isInside(to, state.id) && contains(state, label) ? false : overlaps(label, state),
    );
    expect(onStates).toEqual([]);
  });

  test("no arrow runs through another's label, or an unrelated state", () => {
    expect(clashes(arrows, labels, (a, b) => a !== b && crosses(a, b.label))).toEqual([]);
    const throughStates = clashes(
      arrows,
      layout.states,
      (arrow, state) =>
        !isInside(arrow.from, state.id) && !isInside(arrow.to, state.id) && crosses(arrow, state),
    );
    expect(throughStates).toEqual([]);
  });
});

test.each([
  [200, ['keeps volume on dead node']],
  [100, ['keeps volume', 'on dead node']],
  [10, ['keeps', 'volume on', 'dead node']],
])('a label wraps evenly to %d px', (maxWidth, lines) => {
  expect(wrap('keeps volume on dead node', 11, maxWidth)).toEqual(lines);
});
