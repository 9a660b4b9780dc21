// A volume at one moment, in the short forms that its history keeps: its charts, and one row.
import type { AnyTransitionDefinition } from 'xstate';
import type { Tag } from '../../../machines/actual-state.js';
import { ALWAYS } from '../../../machines/evidence.js';
import { RULES } from '../../../machines/rules/index.js';
import { RUNNERS } from '../../../machines/runtime/runner.js';
import { countdown, type Timeout } from '../../../machines/timeout.js';
import { chartNameSchema, stageSchema, type VolumeSummary } from '../../../schemas/inspector.js';
import type { VolumeRule } from '../../../schemas/rules.js';
import {
  claimOf,
  type Instance,
  instancesOf,
  keyOf,
  namesOf,
  placeOf,
  type Reconciled,
  type VolumeRecord,
} from '../../monitor/index.js';
import type { Pictured } from './entries.js';

/** A volume that hundreds of pods share would otherwise write all of them at each change. */
export const MAX_INSTANCES = 40;

/** Past this many, a pod or node of a shared volume does not find it in a search. */
const MAX_NAMES = 500;

export function transitionName(transition: AnyTransitionDefinition): string {
  const { source, guard, delay } = transition as AnyTransitionDefinition & { delay?: string };
  return `${source.id} ${guard === 'waitIsProven' ? delay : guard}`;
}

/** Those that matter most, in their order: the volume, then findings, moves, waits and the newest. */
export function shownOf({ volume, steps }: Reconciled, shownBefore?: Instance[]): Instance[] {
  const candidates = shownBefore
    ? [...new Set([...shownBefore, ...steps.keys(), ...volume.mounts.slice(-MAX_INSTANCES)])]
    : instancesOf(volume);
  const rank = ({ chart }: Instance): number => chartNameSchema.options.indexOf(chart);
  const inOrder = (a: Instance, b: Instance): number => rank(a) - rank(b) || a.id - b.id;
  const weight = (instance: Instance): number => {
    if (instance === volume) return 4;
    return instance.findings ? 3 : steps.get(instance)?.transitions.length ? 2 : +!!instance.timers;
  };
  return candidates
    .sort((a, b) => weight(a) - weight(b) || inOrder(a, b))
    .slice(-MAX_INSTANCES)
    .sort(inOrder);
}

export function pictureOf(instance: Instance): Pictured {
  const runner = RUNNERS[instance.chart];
  const initial = runner.stateOf({}).leaves;
  const timeouts = instance.timers?.flatMap((timer) => {
    const delay = runner.chart.delays.get(timer.delay);
    if (!delay) return [];
    const { since, deadline, isProven } = countdown(
      delay.timeout as Timeout<Instance>,
      timer,
      instance,
    );
    return {
      event: delay.eventType,
      since,
      deadline: deadline < ALWAYS ? deadline : null,
      isRunning: isProven,
    };
  });
  const { node, pod, snapshot } = placeOf(instance);
  const states = instance.value
    ? instance.state.leaves.filter((leaf) => !initial.includes(leaf))
    : undefined;
  const findings = instance.findings && Object.values(instance.findings);
  return { key: keyOf(instance), node, pod, snapshot, states, timeouts, findings };
}

export function summaryOf(cluster: string, volume: VolumeRecord): VolumeSummary {
  const [nodes, pods] = [new Set<string>(), new Set<string>()];
  const rules = new Set<VolumeRule>();
  const tagLists = new Set<readonly Tag[]>();
  for (const instance of instancesOf(volume)) {
    const { node, pod } = nodes.size < MAX_NAMES || pods.size < MAX_NAMES ? placeOf(instance) : {};
    if (node !== undefined && nodes.size < MAX_NAMES) nodes.add(node);
    if (pod !== undefined && pods.size < MAX_NAMES) pods.add(pod);
    for (const rule in instance.findings) rules.add(rule as VolumeRule);
    tagLists.add(instance.tags);
  }
  // A pod that is stopping still has its volume.
  const tags: string[] = [...tagLists].flat().map((tag) => (tag === 'stopping' ? 'mounted' : tag));
  if ([...rules].some((rule) => RULES[rule].isStuck)) tags.push('stuck');
  const names = namesOf(volume);
  return {
    cluster,
    id: volume.id,
    name: names[0] ?? null,
    aliases: names.slice(1),
    claim: claimOf(volume) ?? null,
    namespace: volume.namespace ?? null,
    driver: volume.driver ?? null,
    nodes: [...nodes],
    pods: [...pods],
    stage: stageSchema.options.find((stage) => tags.includes(stage)) ?? 'unknown',
    rules: [...rules],
  };
}
