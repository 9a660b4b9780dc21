// A volume at one moment, in the short forms that its history keeps: its charts, and one row.
import type { AnyTransitionDefinition } from 'xstate';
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

function timeoutsOf(instance: Instance): Pictured['timeouts'] {
  if (!instance.timers) return undefined;
  const timeouts: Pictured['timeouts'] = [];
  for (const timer of instance.timers) {
    const delay = RUNNERS[instance.chart].chart.delays.get(timer.delay);
    if (!delay) continue;
    const timeout = delay.timeout as Timeout<Instance>;
    const { since, deadline, isProven } = countdown(timeout, timer, instance);
    timeouts.push({
      event: delay.eventType,
      since,
      deadline: deadline < ALWAYS ? deadline : null,
      isRunning: isProven,
    });
  }
  return timeouts;
}

export function pictureOf(instance: Instance): Pictured {
  const initial = RUNNERS[instance.chart].stateOf({}).leaves;
  const timeouts = timeoutsOf(instance);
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
  const tags = new Set<string>();
  for (const instance of instancesOf(volume)) {
    const { node, pod } = nodes.size < MAX_NAMES || pods.size < MAX_NAMES ? placeOf(instance) : {};
    if (node !== undefined && nodes.size < MAX_NAMES) nodes.add(node);
    if (pod !== undefined && pods.size < MAX_NAMES) pods.add(pod);
    for (const rule in instance.findings) rules.add(rule as VolumeRule);
    // A pod that is stopping still has its volume.
    for (const tag of instance.tags) tags.add(tag === 'stopping' ? 'mounted' : tag);
  }
  if ([...rules].some((rule) => RULES[rule].isStuck)) tags.add('stuck');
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
    stage: stageSchema.options.find((stage) => tags.has(stage)) ?? 'unknown',
    rules: [...rules],
  };
}
