// The text of docs/charts.md.
import { type ChartGraph, chartGraphs, descendantsOf, type GraphState } from './graph.js';
import { mermaidOf } from './mermaid.js';

const INTRODUCTION = `# The statecharts

<!-- Generated from machines/ by \`npm run docs\`. Do not edit. -->

Each volume runs as three kinds of chart. A chart is in one state of each of its regions at once.

- An arrow with a name is taken as soon as the guard of that name holds. An arrow marked \`after\` is a timeout.
- A state with a red border names a rule. Its finding is open for as long as the chart is in that state.
- A \`resting\` state may last for ever. A \`deferred\` state waits for an earlier step, which has its own timeout.`;

function rowOf(region: GraphState, { id, description, tags, rule }: GraphState): string {
  const meaning = (description ?? '').replaceAll('|', '\\|');
  return `| \`${id.slice(region.id.length + 1)}\` | ${meaning} | ${tags.join(', ')} | ${rule ? `\`${rule}\`` : ''} |`;
}

function sectionOf(chart: ChartGraph, region: GraphState): (string | null)[] {
  const rows = descendantsOf(region).map((state) => rowOf(region, state));
  return [
    `### ${chart.id}: ${region.key}`,
    region.description,
    `\`\`\`mermaid\n${mermaidOf(chart, region)}\n\`\`\``,
    ['| State | Meaning | Tags | Raises |', '|---|---|---|---|', ...rows].join('\n'),
  ];
}

export function chartsPage(): string {
  const blocks = chartGraphs().flatMap((chart) => [
    `## The ${chart.id} chart`,
    chart.description,
    ...chart.regions.flatMap((region) => sectionOf(chart, region)),
  ]);
  return `${[INTRODUCTION, ...blocks].filter(Boolean).join('\n\n')}\n`;
}
