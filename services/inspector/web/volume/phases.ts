// A chart's states in the words and tones of the timeline.
import type { Tag } from '../../../../machines/actual-state.js';
import type { Instance } from '../../../../schemas/inspector.js';
import { STALL_RULES, type VolumeRule } from '../../../../schemas/rules.js';
import { words } from '../../diagram/layout-text.js';
import { chainOf, GRAPHS, stateById } from '../statechart/graphs.js';

export type Tone = 'settled' | 'working' | 'waiting' | 'suspect' | 'stuck';

export interface Phase {
  region: string;
  label: string;
  tone: Tone;
}

/** The tags of a state and its parents, and the rule that it raises or that its timeout would. */
type Trait = Tag | VolumeRule;

/** For states whose own name says too little outside the chart. The first that fits applies. */
const LABELS: [traits: Trait[], label: string][] = [
  [['double-attach'], 'on two nodes'],
  [['missing'], 'PV or disk missing'],
  [['detached'], 'detached, as far as known'],
  [['inUse'], 'in use by kubelet'],
  [['detach-while-in-use'], 'detached under a mount'],
  [['resting', 'suspect'], 'stale mount left'],
  [['unschedulable'], 'unschedulable'],
  [['mount-without-attach'], 'device missing'],
  [['phantom-mount-failure'], 'mounted, with failures'],
  [['mounted', 'mounting'], 'remounting'],
  [['stopping', 'waiting'], 'stopping, past grace'],
  [['stopping', 'suspect'], 'stopping on a dead node'],
  [['ended'], 'ended or deleted'],
  [['unmounting', 'suspect'], 'unmount failing'],
];

const CHARTS = Object.values(GRAPHS);

/** The rules of those states that are verdicts. */
export const rulesIn = (stateIds: string[]): string[] => [
  ...new Set(stateIds.flatMap((id) => stateById(id)?.rule ?? [])),
];

function toneOf(rule: VolumeRule | null, has: (trait: Trait) => boolean): Tone {
  if (rule) return rule === 'phantom-mount-failure' ? 'suspect' : 'stuck';
  if (has('suspect')) return 'suspect';
  if (has('waiting') || has('deferred')) return 'waiting';
  return has('resting') ? 'settled' : 'working';
}

interface Meaning {
  phase: Phase;
  /** The region has nothing to show, which reads as a gap. */
  isIdle: boolean;
  has(trait: Trait): boolean;
}

function describe(stateId: string): Meaning {
  const chain = chainOf(stateId);
  const [{ id: region = '', key = '', initial = null } = {}, outermost] = chain;
  const rule = chain.at(-1)?.rule ?? null;
  const timedOut = CHARTS.flatMap(({ transitions }) => transitions).flatMap(
    ({ from, to, delay }) => (from === stateId && delay ? to : []),
  );
  const traits = new Set([
    ...chain.flatMap(({ tags }) => tags),
    ...rulesIn([stateId, ...timedOut]),
  ]);
  const has = (trait: Trait): boolean => traits.has(trait);
  const name =
    LABELS.find(([needed]) => needed.every(has))?.[1] ?? words(outermost?.key ?? stateId);
  if (CHARTS.some(({ evidence }) => evidence?.id === region))
    return {
      phase: { region, label: `${key} ${name}`, tone: 'waiting' },
      isIdle: stateId === initial,
      has,
    };
  const label = STALL_RULES.some((each) => each === rule) ? `stalled: ${name}` : name;
  return { phase: { region, label, tone: toneOf(rule, has) }, isIdle: has('idle'), has };
}

// A long history asks about the same few states tens of thousands of times.
const meanings = new Map<string, Meaning>();

function meaningOf(stateId: string): Meaning {
  const meaning = meanings.get(stateId) ?? describe(stateId);
  meanings.set(stateId, meaning);
  return meaning;
}

/** What each region that is not idle is doing. */
export function phasesOf({ states }: Instance): Phase[] {
  const busy = states.map(meaningOf).filter(({ isIdle }) => !isIdle);
  // Kubelet lists a volume as in use before its node has it.
  const isAwaited = busy.some(({ has }) => has('attaching'));
  return busy.map(({ phase, has }) =>
    isAwaited && has('inUse') ? { ...phase, label: 'wanted by kubelet', tone: 'waiting' } : phase,
  );
}

/** An instance's state in words, or only what is stuck if something is. */
export function stateInWords(instance: Instance): string {
  const phases = phasesOf(instance);
  if (phases.length === 0) {
    const main = GRAPHS[instance.chart].regions[0]?.id;
    const all = instance.states.map((id) => meaningOf(id).phase);
    return all.find(({ region }) => region === main)?.label ?? 'unknown';
  }
  const stuck = phases.filter(({ tone }) => tone === 'stuck');
  return (stuck.length > 0 ? stuck : phases).map(({ label }) => label).join(' · ');
}
