// Runs a chart with no actor and no clock: an instance's state and timers are data.
import type { AnyEventObject, AnyTransitionDefinition } from 'xstate';
import type { Attachment, Detach, Mount, Snapshot, Volume } from '../actual-state.js';
import { attachmentChart } from '../attachment.js';
import type { Chart, Context, Effect, Reducer } from '../chart.js';
import type { ClusterEvent, DetachEvent } from '../events.js';
import { ALWAYS } from '../evidence.js';
import { mountChart } from '../mount.js';
import { snapshotChart } from '../snapshot.js';
import type { Timer } from '../timeout.js';
import { volumeChart } from '../volume.js';
import { Decisions, type State } from './decisions.js';

/** All that is kept of a chart instance between steps. */
export interface ChartState {
  /** The XState state value as JSON; missing until the first step that leaves the initial state. */
  value?: string;
  timers?: readonly Timer[];
  detach?: Detach;
}

export interface StepResult {
  transitions: readonly AnyTransitionDefinition[];
  effects: readonly Effect[];
  /** When the next timer is due, or a guard's answer changes. */
  wakeAt: number;
  /** The state value or a timer has changed. */
  hasChanged: boolean;
}

const NONE = [] as const;

/** No chart has a chain of timers this long. */
const MAX_FIRINGS = 16;

function withEffect<Subject>(context: Context<Subject>, effect: Effect): Context<Subject> {
  return { ...context, effects: [...(context.effects ?? NONE), effect] };
}

export class Runner<Subject> {
  private readonly decisions: Decisions<Subject>;

  constructor(readonly chart: Chart<Subject>) {
    const raise: Reducer<Subject> = (context, _event, { rule }) => {
      const changedAt = context.change?.changedAt ?? context.now;
      const { since, deadline } = context.expired ?? { since: changedAt, deadline: changedAt };
      return withEffect(context, { type: 'raise', rule, since, deadline });
    };
    const resolve: Reducer<Subject> = (context, _event, { rule }) =>
      withEffect(context, { type: 'resolve', rule });
    // Timers are read from the context here, so there are none to schedule.
    const machine = chart.machine.provide({ actions: { rescheduleTimers: () => undefined } });
    this.decisions = new Decisions({
      ...chart,
      machine,
      reducers: { ...chart.reducers, raise, resolve },
    });
  }

  stateOf({ value }: ChartState): State {
    return this.decisions.stateOf(value);
  }

  /** Such an event sets the context, and moves no state. */
  note(instance: ChartState, event: DetachEvent): void {
    const context = { now: 0, timers: NONE, detach: instance.detach };
    instance.detach = this.decisions.decide(instance.value, context, event)[1].detach;
  }

  /** Sends the event, and then fires the timers that are due. */
  step(instance: ChartState, change: ClusterEvent<Subject>): StepResult {
    const { chart, decisions } = this;
    const { timers: before = NONE, detach } = instance;
    let transitions: StepResult['transitions'] = NONE;
    let context: Context<Subject> = {
      change: undefined,
      now: change.now,
      timers: before,
      expired: undefined,
      detach,
      effects: undefined,
    };
    const send = (event: AnyEventObject): void => {
      const [outcome, next] = decisions.decide(instance.value, context, event);
      context = next;
      if (outcome.transitions.length === 0) return;
      instance.value = outcome.state.json;
      transitions =
        transitions === NONE ? outcome.transitions : [...transitions, ...outcome.transitions];
    };
    send(change);
    let wakeAt = ALWAYS;
    for (const at of chart.recheckAt?.(change.subject) ?? NONE)
      if (at !== undefined && at > change.now) wakeAt = Math.min(wakeAt, at);
    const seen: Timer[] = [];
    for (
      let timer = context.timers[0];
      timer;
      timer = context.timers.find((t) => !seen.includes(t))
    ) {
      if (seen.push(timer) > MAX_FIRINGS)
        throw new Error(`${chart.machine.id} does not come to rest`);
      const dueAt = chart.dueAt(context, timer);
      if (dueAt > change.now) wakeAt = Math.min(wakeAt, dueAt);
      else send({ type: chart.delays.get(timer.delay)?.eventType ?? timer.delay });
    }
    const { timers, effects = NONE } = context;
    const hasChanged = transitions.length > 0 || timers.some((t, index) => t !== before[index]);
    if (hasChanged) instance.timers = timers.length > 0 ? timers : undefined;
    return { transitions, effects, wakeAt, hasChanged };
  }
}

export interface Runners {
  volume: Runner<Volume>;
  attachment: Runner<Attachment>;
  mount: Runner<Mount>;
  snapshot: Runner<Snapshot>;
}

export const RUNNERS: Runners = {
  volume: new Runner(volumeChart),
  attachment: new Runner(attachmentChart),
  mount: new Runner(mountChart),
  snapshot: new Runner(snapshotChart),
};
