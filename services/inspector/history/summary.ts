// A volume in one row: its names, and its charts in one word.
import { RULES } from '../../../machines/rules/index.js';
import type { Stage, VolumeSummary } from '../../../schemas/inspector.js';
import type { VolumeRule } from '../../../schemas/rules.js';
import type { Judged } from '../../monitor/observer.js';
import { claimOf, namesOf } from '../../monitor/subjects.js';
import { driverOf } from '../../monitor/views.js';
import type { Placed } from './instances.js';
import { movedStatesOf } from './picture.js';

/** Past this many, a pod or node of a shared volume does not find it in a search. */
const MAX_NAMES = 500;

/** Each stage with the states that mean it, in the order in which they are tried. */
const STAGES: [Stage, RegExp][] = [
  ['provisioning', /^lifecycle\.provisioning/],
  ['attaching', /^controller\.(?:attaching|waitingForDetach)/],
  ['mounting', /^lifecycle\.(?:mounting|mounted\.remounting)/],
  ['unmounting', /^(?:kubelet\.unmounting|lifecycle\.tearingDown|tearDown\.failing)/],
  ['detaching', /^controller\.detaching/],
  ['resizing', /^size\.resizing/],
  ['deleting', /^lifecycle\.deleting/],
  ['mounted', /^lifecycle\.(?:mounted|stopping)/],
  ['attached', /^controller\.attached/],
  ['bound', /^lifecycle\.bound/],
  ['waitingForConsumer', /^lifecycle\.waitingForConsumer/],
  ['released', /^lifecycle\.released/],
  ['gone', /^lifecycle\.deleted/],
];

const ranks = new Map<string, number>();

function stageOf(placed: Placed[]): Stage {
  let best = STAGES.length;
  for (const { name, instance } of placed) {
    for (const state of movedStatesOf(name, instance.value) ?? []) {
      const rank = ranks.get(state) ?? STAGES.findIndex(([, states]) => states.test(state));
      ranks.set(state, rank);
      if (rank >= 0) best = Math.min(best, rank);
    }
  }
  return STAGES[best]?.[0] ?? 'unknown';
}

export function summaryOf({ state, volume: record }: Judged, placed: Placed[]): VolumeSummary {
  const nodes = new Set<string>();
  const pods = new Set<string>();
  const rules = new Set<VolumeRule>();
  for (const { node, pod, instance } of placed) {
    if (node !== undefined && nodes.size < MAX_NAMES) nodes.add(node);
    if (pod !== undefined && pods.size < MAX_NAMES) pods.add(pod);
    for (const rule in instance.findings) rules.add(rule as VolumeRule);
  }
  const [name = null, ...aliases] = namesOf({ record });
  const isStuck = [...rules].some((rule) => RULES[rule].isStuck);
  return {
    cluster: state.cluster,
    id: record.id,
    name,
    aliases,
    claim: claimOf({ record }) ?? null,
    namespace: record.namespace ?? null,
    driver: driverOf(record) ?? null,
    nodes: [...nodes],
    pods: [...pods],
    stage: isStuck ? 'stuck' : stageOf(placed),
    rules: [...rules],
  };
}
