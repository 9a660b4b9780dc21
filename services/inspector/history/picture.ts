// A volume's charts at one moment, in the short form that its history keeps.
import type { AnyTransitionDefinition } from 'xstate';
import { ALWAYS } from '../../../machines/evidence.js';
import { countdown, delayOf } from '../../../machines/step.js';
import type { ChartName } from '../../../schemas/inspector.js';
import { statesOf } from '../../monitor/census.js';
import type { Judged } from '../../monitor/observer.js';
import type { Pictured } from './entries.js';
import type { Placed } from './instances.js';

/** A volume that hundreds of pods share would otherwise write all of them at each change. */
const MAX_INSTANCES = 40;

const movedStates = new Map<string, string[]>();

/** The leaf states that are not initial. No two charts share a state value. */
export function movedStatesOf(chart: ChartName, value: string | undefined): string[] | undefined {
  if (value === undefined) return undefined;
  let states = movedStates.get(value);
  if (!states) {
    const initial = statesOf(chart, {});
    states = statesOf(chart, { value }).filter((state) => !initial.includes(state));
    movedStates.set(value, states);
  }
  return states;
}

export function transitionName(transition: AnyTransitionDefinition): string {
  const { source, guard, delay } = transition as AnyTransitionDefinition & { delay?: string };
  return `${source.id} ${delay ?? String(guard)}`;
}

/** Those that matter most, in their order: the volume, then findings, moves, waits and the newest. */
export function shownOf(placed: Placed[], taken: Judged['taken']): Placed[] {
  if (placed.length <= MAX_INSTANCES) return placed;
  const weight = ({ name, instance }: Placed): number =>
    name === 'volume' ? 4 : instance.findings ? 3 : taken.has(instance) ? 2 : +!!instance.timers;
  const shown = new Set(placed.toSorted((a, b) => weight(a) - weight(b)).slice(-MAX_INSTANCES));
  return placed.filter((each) => shown.has(each));
}

export function pictureOf({ key, name, chart, instance, node, pod, facts }: Placed): Pictured {
  const timeouts = instance.timers?.flatMap((timer) => {
    const wait = chart.waits[delayOf(timer)];
    if (!wait) return [];
    const { since, deadline, isRunning } = countdown(wait, timer, facts());
    return { event: timer.event, since, deadline: deadline < ALWAYS ? deadline : null, isRunning };
  });
  const findings = instance.findings && Object.values(instance.findings);
  return { key, node, pod, states: movedStatesOf(name, instance.value), timeouts, findings };
}
