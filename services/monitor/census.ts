// Counts and lists the states that the charts are in.
import type { AnyStateMachine, StateValue } from 'xstate';
import { podLabel } from '../../machines/rules/common.js';
import { type ChartState, stateValueOf } from '../../machines/step.js';
import { type ChartName, chartNameSchema } from '../../schemas/inspector.js';
import { CHARTS } from './judge.js';
import { claimKey, keyedAs } from './names.js';
import type { VolumeRecord } from './records.js';
import type { ClusterState } from './state.js';

/** `lifecycle.provisioning.pending`, and so on for each region. */
function leaves(value: StateValue): string[] {
  if (typeof value === 'string') return [value];
  return Object.entries(value).flatMap(([key, inner]) =>
    leaves(inner ?? '').map((leaf) => `${key}.${leaf}`),
  );
}

export const statesOf = (chart: ChartName, instance: ChartState): string[] =>
  leaves(stateValueOf(CHARTS[chart].machine, instance));

function everyLeaf({ states }: Pick<AnyStateMachine, 'states'>): string[] {
  return Object.entries(states).flatMap(([key, node]) =>
    node.type === 'atomic' ? [key] : everyLeaf(node).map((leaf) => `${key}.${leaf}`),
  );
}

export interface Census {
  /** Every leaf state, even one that nothing is in. */
  states: { chart: ChartName; state: string; count: number }[];
  /** The live sources only. */
  sources: { cluster: string; source: string; isSilent: boolean; heardAt: number }[];
  clocks: { cluster: string; at: number }[];
}

function countStates(chart: ChartName, clusters: ClusterState[]): Census['states'] {
  const byValue = new Map<string | undefined, number>();
  for (const { tables } of clusters) {
    for (const volume of tables.volumes.values()) {
      const instances =
        chart === 'volume' ? [volume] : chart === 'mount' ? volume.mounts : volume.attachments;
      for (const { value } of instances) byValue.set(value, (byValue.get(value) ?? 0) + 1);
    }
  }
  const counts = new Map(everyLeaf(CHARTS[chart].machine).map((state) => [state, 0]));
  for (const [value, count] of byValue) {
    for (const state of statesOf(chart, { value }))
      counts.set(state, (counts.get(state) ?? 0) + count);
  }
  return [...counts].map(([state, count]) => ({ chart, state, count }));
}

export function censusOf(clusters: ClusterState[]): Census {
  return {
    states: chartNameSchema.options.flatMap((chart) => countStates(chart, clusters)),
    sources: clusters.flatMap(({ cluster, tables }) =>
      [...tables.sources.values()].flatMap(({ name, silence, deliveredUntil }) =>
        deliveredUntil === undefined
          ? []
          : [{ cluster, source: name, isSilent: silence !== undefined, heardAt: deliveredUntil }],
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
  states: string[];
  attachments: { node: string; states: string[] }[];
  mounts: { pod: string; states: string[] }[];
}

function describeVolume({ tables }: ClusterState, volume: VolumeRecord): VolumeStates {
  const [mount] = volume.mounts;
  return {
    name:
      keyedAs('pv', volume.names)[0] ??
      (mount?.claim === undefined ? mount?.podVolume : undefined) ??
      null,
    claim: keyedAs('claim', volume.names)[0] ?? null,
    states: statesOf('volume', volume),
    attachments: volume.attachments.map((each) => ({
      node: each.node,
      states: statesOf('attachment', each),
    })),
    mounts: volume.mounts.flatMap((each) => {
      const pod = tables.pods.get(each.podId);
      return pod?.object ? [{ pod: podLabel(pod) ?? '', states: statesOf('mount', each) }] : [];
    }),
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
  state: ClusterState,
  { kind, name, namespace }: ObjectName,
): VolumeStates[] | undefined {
  const { pods, volumes } = state.tables;
  const isIt = (object: { name: string; namespace?: string } | undefined): boolean =>
    object !== undefined &&
    claimKey(object) === claimKey({ name, namespace: namespace ?? object.namespace });
  const owners =
    kind === 'pod'
      ? [...pods.values()].filter(({ object }) => isIt(object)).map(({ volumeIds }) => volumeIds)
      : [...volumes.values()].filter(({ claims }) => claims.some(isIt)).map(({ id }) => [id]);
  if (owners.length === 0) return undefined;
  return [...new Set(owners.flat())]
    .flatMap((id) => volumes.get(id) ?? [])
    .map((volume) => describeVolume(state, volume));
}
