// Counts the states that the charts are in.
import { statesIn } from '../../machines/chart.js';
import { RUNNERS } from '../../machines/runtime/runner.js';
import { type ChartName, chartNameSchema } from '../../schemas/inspector.js';
import { type Cache, TABLE_OF_CHART } from './cache/cache.js';

export interface Census {
  /** Every leaf state, even one that nothing is in. */
  states: { chart: ChartName; state: string; count: number }[];
  /** The live sources only. */
  sources: { cluster: string; source: string; isSilent: boolean; reportedUntil: number }[];
  clocks: { cluster: string; at: number }[];
}

function countStates(chart: ChartName, clusters: Cache[]): Census['states'] {
  const runner = RUNNERS[chart];
  const byValue = new Map<string | undefined, number>();
  for (const { tables } of clusters)
    for (const { value } of tables[TABLE_OF_CHART[chart]].values())
      byValue.set(value, (byValue.get(value) ?? 0) + 1);
  const leaves = statesIn(runner.chart.machine.root).filter(({ type }) => type === 'atomic');
  const counts = new Map(leaves.map(({ path }) => [path.join('.'), 0]));
  for (const [value, count] of byValue)
    for (const state of runner.stateOf({ value }).leaves)
      counts.set(state, (counts.get(state) ?? 0) + count);
  return [...counts].map(([state, count]) => ({ chart, state, count }));
}

export function censusOf(clusters: Cache[]): Census {
  return {
    states: chartNameSchema.options.flatMap((chart) => countStates(chart, clusters)),
    sources: clusters.flatMap(({ cluster, tables }) =>
      [...tables.sources.values()].flatMap(({ name, silence, deliveredUntil }) =>
        deliveredUntil === undefined
          ? []
          : [
              {
                cluster,
                source: name,
                isSilent: silence !== undefined,
                reportedUntil: deliveredUntil,
              },
            ],
      ),
    ),
    clocks: clusters
      .filter(({ meta }) => meta.clock > 0)
      .map(({ cluster, meta }) => ({ cluster, at: meta.clock })),
  };
}
