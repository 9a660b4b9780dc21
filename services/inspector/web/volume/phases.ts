// A chart's states in the words and tones of the timeline.
import type { Instance } from '../../../../schemas/inspector.js';
import { words } from '../../diagram/layout-text.js';
import { GRAPHS, stateById } from '../statechart/graphs.js';

export type Tone = 'settled' | 'working' | 'waiting' | 'suspect' | 'stuck';

export interface Phase {
  region: string;
  label: string;
  tone: Tone;
}

/** States in which a region has nothing to show, so that they read as gaps. */
const IDLE = new Set([
  'volume.lifecycle.unknown',
  'volume.lifecycle.deleted',
  'volume.size.steady',
  'volume.access.respected',
  'volume.backing.present',
  'attachment.controller.detached',
  'attachment.kubelet.released',
  'attachment.order.kept',
  'mount.lifecycle.done',
  'mount.tearDown.quiet',
]);

/** For states whose own name says too little outside the chart. Children inherit. */
const LABELS: Record<string, string> = {
  'volume.access.overlapping': 'on two nodes',
  'volume.backing.missing': 'PV or disk missing',
  'attachment.controller.detached': 'detached, as far as known',
  'attachment.kubelet.inUse': 'in use by kubelet',
  'attachment.order.settling': 'detached under a mount',
  'attachment.order.broken': 'detached under a mount',
  'attachment.order.abandoned': 'stale mount left',
  'mount.lifecycle.unscheduled.unschedulable': 'unschedulable',
  'mount.lifecycle.mounting.deviceMissing': 'device missing',
  'mount.lifecycle.mounting.notAttached': 'device missing',
  'mount.lifecycle.mounted.failingWhileRunning': 'mounted, with failures',
  'mount.lifecycle.mounted.remounting': 'remounting',
  'mount.lifecycle.stopping.pastGrace': 'stopping, past grace',
  'mount.lifecycle.stopping.onDeadNode': 'stopping on a dead node',
  'mount.lifecycle.done': 'ended or deleted',
  'mount.tearDown.failing': 'unmount failing',
};

/** States that wait for something other than their own step. */
const WAITING = /\.(waitingFor\w+|unscheduled|behindSibling|fileSystemResizePending|pastGrace)\b/;

/** States that already look wrong, though no finding is open in them. */
const SUSPECT = /\.(settling|abandoned|deviceMissing|reported|retrying|onDeadNode)\b/;

const AWAITS_ATTACH = /^attachment\.controller\.(?:attaching|waitingForDetach)/;
const WANTED: Phase = { region: 'attachment.kubelet', label: 'wanted by kubelet', tone: 'waiting' };

function labelOf(stateId: string): string {
  const keys = stateId.split('.');
  const named = keys.map((_, end) => LABELS[keys.slice(0, end + 1).join('.')]).findLast(Boolean);
  const label = named ?? words(keys[2] ?? stateId);
  return keys.at(-1) === 'stalled' ? `stalled: ${label}` : label;
}

function toneOf(stateId: string): Tone {
  const state = stateById(stateId);
  if (state?.rule) return state.rule === 'phantom-mount-failure' ? 'suspect' : 'stuck';
  if (SUSPECT.test(stateId)) return 'suspect';
  if (WAITING.test(stateId)) return 'waiting';
  return state?.tags.includes('resting') ? 'settled' : 'working';
}

export const regionsOf = (chart: Instance['chart']): string[] =>
  GRAPHS[chart].regions.map(({ id }) => id);

/** The rules of those states that are verdicts. */
export const rulesIn = (stateIds: string[]): string[] => [
  ...new Set(stateIds.flatMap((id) => stateById(id)?.rule ?? [])),
];

// A long history asks about the same few states tens of thousands of times.
const phaseByState = new Map<string, Phase>();

function phaseOf(stateId: string): Phase {
  const phase = phaseByState.get(stateId) ?? {
    region: stateId.split('.', 2).join('.'),
    label: labelOf(stateId),
    tone: toneOf(stateId),
  };
  phaseByState.set(stateId, phase);
  return phase;
}

/** What each region that is not idle is doing. */
export function phasesOf({ states }: Instance): Phase[] {
  // Kubelet lists a volume as in use before its node has it.
  const isAwaited = states.some((id) => AWAITS_ATTACH.test(id));
  return states
    .filter((id) => !IDLE.has(id))
    .map((id) => (isAwaited && id === 'attachment.kubelet.inUse' ? WANTED : phaseOf(id)));
}

/** An instance's state in words, or only what is stuck if something is. */
export function stateInWords(instance: Instance): string {
  const phases = phasesOf(instance);
  if (phases.length === 0) {
    const main = instance.states.find((id) => id.startsWith(`${regionsOf(instance.chart)[0]}.`));
    return labelOf(main ?? 'unknown');
  }
  const stuck = phases.filter(({ tone }) => tone === 'stuck');
  return (stuck.length > 0 ? stuck : phases).map(({ label }) => label).join(' · ');
}
