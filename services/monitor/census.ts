// Counts and lists the states that the charts are in.
import { statesIn } from '../../machines/chart.js';
import { podLabel } from '../../machines/rules/common.js';
import { RUNNERS } from '../../machines/runtime/runner.js';
import { type ChartName, chartNameSchema } from '../../schemas/inspector.js';
import { type Cache, TABLE_OF_CHART } from './cache/cache.js';
import { claimKey, keyedAs } from './cache/names.js';
import type { VolumeRecord } from './cache/records.js';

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

export interface VolumeStates {
  name: string | null;
  /** `namespace/name`. */
  claim: string | null;
  states: readonly string[];
  attachments: { node: string; states: readonly string[] }[];
  mounts: { pod: string; states: readonly string[] }[];
}

function describeVolume(volume: VolumeRecord): VolumeStates {
  const [mount] = volume.mounts;
  return {
    name:
      keyedAs('pv', volume.names)[0] ??
      (mount?.claim === undefined ? mount?.podVolume : undefined) ??
      null,
    claim: keyedAs('claim', volume.names)[0] ?? null,
    states: volume.state.leaves,
    attachments: volume.attachments.map((each) => ({
      node: each.nodeKey,
      states: each.state.leaves,
    })),
    mounts: volume.mounts.flatMap(({ pod, state }) =>
      pod.object ? [{ pod: podLabel(pod) ?? '', states: state.leaves }] : [],
    ),
  };
}

export interface ObjectName {
  kind: 'pod' | 'pvc';
  name: string;
  /** Any namespace if missing. */
  namespace?: string;
}

/** The volumes of the pods or claims with this name; undefined if there is no such object. */
export function volumesOf(
  cache: Cache,
  { kind, name, namespace }: ObjectName,
): VolumeStates[] | undefined {
  const { pods, volumes } = cache.tables;
  const isIt = (object: { name: string; namespace?: string } | undefined): boolean =>
    object !== undefined &&
    claimKey(object) === claimKey({ name, namespace: namespace ?? object.namespace });
  const owners =
    kind === 'pod'
      ? [...pods.values()]
          .filter(({ object }) => isIt(object))
          .map(({ mounts }) => mounts.map(({ volume }) => volume))
      : [...volumes.values()].filter(({ claims }) => claims.some(isIt)).map((volume) => [volume]);
  if (owners.length === 0) return undefined;
  return [...new Set(owners.flat())].map(describeVolume);
}
