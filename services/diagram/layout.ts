// Lays the statecharts out with ELK. It runs when the page is built, never in the product.
import Elk, { type ElkExtendedEdge, type ElkNode, type ElkShape } from 'elkjs';
import { type ChartGraph, descendantsOf, type GraphState, type GraphTransition } from './graph.js';
import { anyStateIdOf, elkGraphOf, initialIdOf, legIdOf, type Style } from './layout-input.js';
import {
  FULL_WIDTH_PX,
  fitInColumns,
  HALF_WIDTH_PX,
  type Point,
  type RegionLayout,
  type TextBox,
} from './layout-types.js';

// elkjs is CommonJS, and its types put the constructor under `default`.
const elk = new Elk.default();

const nodesOf = (node: ElkNode): ElkNode[] => [node, ...(node.children ?? []).flatMap(nodesOf)];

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

/** Without the repeated points where two legs meet. */
const cornersOf = (points: Point[]): Point[] =>
  points.filter(({ x, y }, index) => x !== points[index - 1]?.x || y !== points[index - 1]?.y);

function found<Item extends { id: string }>(items: Item[], id: string): Item {
  const item = items.find((candidate) => candidate.id === id);
  if (!item) throw new Error(`the layout lacks ${id}`);
  return item;
}

async function arrange(
  region: GraphState,
  transitions: GraphTransition[],
  style: Style,
): Promise<RegionLayout> {
  const root: ElkNode = await elk.layout(elkGraphOf(region, transitions, style));
  const nodes = nodesOf(root);
  const edges = nodes.flatMap((node) => node.edges ?? []);
  const states = descendantsOf(region);
  const anyState = nodes.find(({ id }) => id === anyStateIdOf(region.id));
  const { width, height } = textBoxOf(root);
  return {
    id: region.id,
    width,
    height,
    states: states.map(({ id }) => ({ id, ...textBoxOf(found(nodes, id)) })),
    anyState: anyState ? textBoxOf(anyState) : null,
    initials: [region, ...states].flatMap(({ initial: to }) =>
      to ? [{ to, points: pointsOf(found(edges, `${initialIdOf(to)}:edge`)) }] : [],
    ),
    edges: transitions.map((transition, index) => {
      const legs = edges
        .map((_, leg) => edges.find(({ id }) => id === legIdOf(index, leg)))
        .filter((leg) => leg !== undefined);
      const [label = {}] = legs.flatMap(({ labels = [] }) => labels);
      return {
        transition,
        points: cornersOf(legs.flatMap(pointsOf)),
        label: textBoxOf(label, label.text),
      };
    }),
  };
}

const STYLES: Style[] = [
  { direction: 'DOWN', wrapPx: { DOWN: 150, RIGHT: 110 } },
  { direction: 'DOWN', wrapPx: { DOWN: 150, RIGHT: 60 } },
  { direction: 'DOWN', wrapPx: { DOWN: 100, RIGHT: 75 } },
  { direction: 'RIGHT', wrapPx: { DOWN: 100, RIGHT: 75 } },
];

async function candidatesOf(chart: ChartGraph, region: GraphState): Promise<RegionLayout[]> {
  const own = chart.transitions.filter(({ to }) => to.startsWith(`${region.id}.`));
  const c = await Promise.all(STYLES.map((style) => arrange(region, own, style)));
  return c;
}

/** The lowest that fits in `maxWidth`, or else the narrowest. */
function bestOf(candidates: RegionLayout[], maxWidth: number): RegionLayout {
  const excess = ({ width }: RegionLayout): number => Math.max(0, width - maxWidth);
  return candidates.reduce((best, next) =>
    (excess(next) - excess(best) || next.height - best.height) < 0 ? next : best,
  );
}

/** The chart's regions, in order: in two columns if they all fit, or else one below the other. */
export async function layOut(chart: ChartGraph): Promise<RegionLayout[]> {
  const candidates = await Promise.all(chart.regions.map((region) => candidatesOf(chart, region)));
  const narrow = candidates.map((each) => bestOf(each, HALF_WIDTH_PX));
  return fitInColumns(narrow) ? narrow : candidates.map((each) => bestOf(each, FULL_WIDTH_PX));
}
