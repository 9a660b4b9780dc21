// Finds a compact layout for each statechart. It runs when the page is built, never in the product.
import type { ChartGraph, GraphState, GraphTransition } from './graph.js';
import { SIDE_PX, type Style } from './layout-input.js';
import { layOutLevel } from './layout-level.js';
import { FULL_WIDTH_PX, fitInColumns, HALF_WIDTH_PX, type Layout } from './layout-types.js';

/** Labels that wrap sooner make a level narrower, and usually taller. */
const ROWS: Style[] = [150, 100, 75, 50].map((wrapPx) => ({ direction: 'RIGHT', wrapPx }));
const COLUMNS: Style[] = [170, 100, 75].map((wrapPx) => ({ direction: 'DOWN', wrapPx }));

/** A longer region is too wide for one row, so none is tried. */
const MAX_STATES_IN_ROW = 4;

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

/** A region as one row, or as a column of rows that each take as much width as they may. */
async function candidatesOf(region: GraphState, transitions: GraphTransition[]): Promise<Layout[]> {
  const rowsOf = (state: GraphState): Promise<Layout[]> =>
    Promise.all(ROWS.map((style) => rowOf(state, transitions, style)));
  const rows = await Promise.all(compoundsOf(region).map(rowsOf));
  const columns = [FULL_WIDTH_PX, HALF_WIDTH_PX].flatMap((maxWidth) => {
    const inner = rows.map((each) => bestOf(each, maxWidth - 2 * SIDE_PX));
    return COLUMNS.map((style) => layOutLevel(region, inner, transitions, style));
  });
  const isShort = region.states.length <= MAX_STATES_IN_ROW;
  return [...(await Promise.all(columns)), ...(isShort ? await rowsOf(region) : [])];
}

/** The chart's regions, in order: in two columns if they all fit, or else one below the other. */
export async function layOut({ regions, transitions }: ChartGraph): Promise<Layout[]> {
  const candidates = await Promise.all(regions.map((region) => candidatesOf(region, transitions)));
  const narrow = candidates.map((each) => bestOf(each, HALF_WIDTH_PX));
  return fitInColumns(narrow) ? narrow : candidates.map((each) => bestOf(each, FULL_WIDTH_PX));
}
