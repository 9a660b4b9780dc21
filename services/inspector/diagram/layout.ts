// Finds a compact layout for each statechart. It runs when the page is built, never in the product.
import type { ChartGraph, GraphState, GraphTransition } from './graph.js';
import { linksOf, RANK_PX, SIDE_PX, type Style } from './layout-input.js';
import { layOutLevel, moved } from './layout-level.js';
import { FULL_WIDTH_PX, type Layout } from './layout-types.js';

/** Labels that wrap sooner make a level narrower, and usually taller. */
const ROWS: Style[] = [150, 100, 75, 50].map((wrapPx) => ({ direction: 'RIGHT', wrapPx }));
const COLUMN: Style = { direction: 'DOWN', wrapPx: 170 };

/** The room on a state's left for the numbers of the guards that lead to it, and their arrows. */
const GUTTER_PX = 28;
const NUMBER_PX = 18;

const compoundsOf = ({ states }: GraphState): GraphState[] =>
  states.filter((state) => state.states.length > 0);

/** The lowest that fits in `maxWidth`, or else the narrowest. */
function bestOf(candidates: Layout[], maxWidth: number): Layout {
  const excess = ({ width }: Layout): number => Math.max(0, width - maxWidth);
  return candidates.reduce((best, next) =>
    (excess(next) - excess(best) || next.height - best.height) < 0 ? next : best,
  );
}

async function rowOf(
  state: GraphState,
  transitions: GraphTransition[],
  style: Style,
): Promise<Layout> {
  const inner = await Promise.all(
    compoundsOf(state).map((each) => rowOf(each, transitions, style)),
  );
  return layOutLevel(state, inner, transitions, style);
}

async function bestRowOf(
  state: GraphState,
  transitions: GraphTransition[],
  maxWidth: number,
): Promise<Layout> {
  const row = bestOf(
    await Promise.all(ROWS.map((style) => rowOf(state, transitions, style))),
    maxWidth,
  );
  return row.width <= maxWidth
    ? row
    : bestOf([row, await rowOf(state, transitions, COLUMN)], maxWidth);
}

/** The region's states in order, cut wherever no arrow passes. */
function groupsOf(region: GraphState, transitions: GraphTransition[]): GraphState[][] {
  const links = linksOf(region, transitions);
  const groups: GraphState[][] = [];
  for (const [index, state] of region.states.entries()) {
    const isBefore = (id: string): boolean =>
      region.states.slice(0, index).some((each) => each.id === id);
    if (!links.some(({ source, target }) => isBefore(source) !== isBefore(target))) groups.push([]);
    groups.at(-1)?.push(state);
  }
  return groups;
}

/** Places the groups like words on a page, each behind a gutter. */
function flowed(id: string, groups: Layout[]): Layout {
  const widthOf = (line: Layout[]): number =>
    line.reduce((sum, { width }) => sum + GUTTER_PX + width, 0);
  const lines: Layout[][] = [];
  for (const group of groups) {
    const line = lines.at(-1);
    if (line && widthOf([...line, group]) <= FULL_WIDTH_PX) line.push(group);
    else lines.push([group]);
  }
  let height = 0;
  const placed = lines.flatMap((line) => {
    // Lines share their margins.
    height += Math.max(...line.map((group) => group.height)) - (height > 0 ? SIDE_PX : 0);
    return line.map((group, index) =>
      moved(group, { x: widthOf(line.slice(0, index)) + GUTTER_PX, y: height - group.height }),
    );
  });
  return {
    id,
    width: Math.max(...lines.map(widthOf)),
    height,
    states: placed.flatMap(({ states }) => states),
    initials: placed.flatMap(({ initials }) => initials),
    edges: placed.flatMap(({ edges }) => edges),
  };
}

/** A short numbered arrow into each state for each guard that leads there from anywhere. */
const rankedEdgesOf = ({ precedence }: GraphState, { states }: Layout): Layout['edges'] =>
  states.flatMap((box) =>
    precedence
      .filter(({ to, guard }) => guard && to === box.id)
      .map((transition, index, { length }) => {
        const x = box.x - GUTTER_PX - 2;
        const y = Math.round(box.y + box.height / 2 + (index - (length - 1) / 2) * RANK_PX);
        const lines = [String(precedence.indexOf(transition) + 1)];
        return {
          transition,
          points: [x + NUMBER_PX / 2, box.x].map((each) => ({ x: each, y })),
          label: { x, y: y - 7, width: NUMBER_PX, height: 14, lines },
        };
      }),
  );

async function regionOf(region: GraphState, transitions: GraphTransition[]): Promise<Layout> {
  if (region.precedence.length === 0) return bestRowOf(region, transitions, FULL_WIDTH_PX);
  const maxWidth = FULL_WIDTH_PX - GUTTER_PX - 2 * SIDE_PX;
  const inner = await Promise.all(
    compoundsOf(region).map((state) => bestRowOf(state, transitions, maxWidth)),
  );
  const groups = groupsOf(region, transitions).map((states) =>
    layOutLevel({ ...region, states }, inner, transitions, COLUMN),
  );
  const layout = flowed(region.id, await Promise.all(groups));
  return { ...layout, edges: [...rankedEdgesOf(region, layout), ...layout.edges] };
}

/** The chart's regions, in order. */
export const layOut = ({ regions, transitions }: ChartGraph): Promise<Layout[]> =>
  Promise.all(regions.map((region) => regionOf(region, transitions)));
