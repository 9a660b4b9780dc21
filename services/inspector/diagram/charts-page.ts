// The text of docs/charts.md.
import {
  type ChartGraph,
  chartGraphs,
  descendantsOf,
  type GraphState,
  type GraphTransition,
} from './graph.js';

const INTRODUCTION = `# The statecharts

<!-- Generated from machines/ by \`npm run docs\`. Do not edit. -->

Each volume runs as four kinds of chart. A chart is in one state of each of its regions at once.

- A region with numbered guards asks them in order at each cluster event. The first that holds says where the region
  belongs: it goes straight there from any state, or stays if it is there already. Later guards are not asked. If none
  holds, it stays.
- An arrow with a name is taken as soon as the guard of that name holds. An arrow marked \`after\` is a timeout.
- A state with a red border names a rule. Its finding is open for as long as the chart is in that state.
- A \`resting\` state may last for ever. A \`deferred\` state waits for an earlier step, which has its own timeout.
- The inspector's timeline shows an \`idle\` state as a gap, and takes its tones from \`waiting\` and \`suspect\`.`;

const nameOf = (id: string): string => id.split('.').slice(1).join('_');
const indent = (line: string): string => `  ${line}`;

function contentsOf({ initial, states }: GraphState): string[] {
  const children = states.flatMap((state) => {
    const declaration = `state "${state.key}${state.rule ? ` (${state.rule})` : ''}" as ${nameOf(state.id)}`;
    if (state.states.length === 0) return [declaration];
    return [declaration, `state ${nameOf(state.id)} {`, ...contentsOf(state).map(indent), '}'];
  });
  return initial ? [...children, `[*] --> ${nameOf(initial)}`] : children;
}

function arrowOf({ from, to, guard, delay }: GraphTransition): string {
  const label = [delay && `after ${delay}`, guard].filter(Boolean).join(' if ');
  return `${nameOf(from)} --> ${nameOf(to)}${label && `: ${label}`}`;
}

/** One parallel region as a Mermaid state diagram. */
export function mermaidOf({ transitions }: ChartGraph, region: GraphState): string {
  const states = descendantsOf(region);
  const own = transitions.filter(({ from }) => states.some(({ id }) => id === from));
  const ranked = region.states.flatMap(({ id }) => {
    const ranks = region.precedence.flatMap(({ to, guard }, index) =>
      guard && to === id ? index + 1 : [],
    );
    return ranks.length > 0 ? `${nameOf(region.id)} --> ${nameOf(id)}: ${ranks.join(', ')}` : [];
  });
  const verdicts = states.filter(({ rule }) => rule).map(({ id }) => nameOf(id));
  const lines = [
    ...contentsOf(region),
    ...(ranked.length > 0 ? [`state "first guard that holds" as ${nameOf(region.id)}`] : []),
    // Mermaid moves a state into any block that names it, so the arrows stay outside them all.
    ...ranked,
    ...own.map(arrowOf),
    ...(verdicts.length > 0
      ? ['classDef finding stroke:#d1242f,stroke-width:3px', `class ${verdicts.join(',')} finding`]
      : []),
  ];
  return ['stateDiagram-v2', ...lines.map(indent)].join('\n');
}

function rowOf(region: GraphState, { id, description, tags, rule }: GraphState): string {
  const meaning = (description ?? '').replaceAll('|', '\\|');
  return `| \`${id.slice(region.id.length + 1)}\` | ${meaning} | ${tags.join(', ')} | ${rule ? `\`${rule}\`` : ''} |`;
}

function precedenceOf({ id, precedence }: GraphState): string | null {
  const rows = precedence.map(({ to, guard }, index) => {
    const state = `\`${to.slice(id.length + 1)}\``;
    return `| ${index + 1} | ${guard ? `\`${guard}\` | ${state}` : `It is in ${state} | It stays`} |`;
  });
  return rows.length > 0
    ? ['| Order | Guard | Target |', '|---|---|---|', ...rows].join('\n')
    : null;
}

function sectionOf(heading: string, chart: ChartGraph, region: GraphState): (string | null)[] {
  const rows = descendantsOf(region).map((state) => rowOf(region, state));
  return [
    heading,
    region.description,
    precedenceOf(region),
    `\`\`\`mermaid\n${mermaidOf(chart, region)}\n\`\`\``,
    ['| State | Meaning | Tags | Raises |', '|---|---|---|---|', ...rows].join('\n'),
  ];
}

export function chartsPage(): string {
  const charts = chartGraphs();
  const blocks = charts.flatMap((chart) => [
    `## The ${chart.id} chart`,
    chart.description,
    ...chart.regions.flatMap((region) =>
      sectionOf(`### ${chart.id}: ${region.key}`, chart, region),
    ),
  ]);
  const [first] = charts;
  const shared = first?.evidence
    ? sectionOf('## Every chart: evidence', first, first.evidence)
    : [];
  return `${[INTRODUCTION, ...blocks, ...shared].filter(Boolean).join('\n\n')}\n`;
}
