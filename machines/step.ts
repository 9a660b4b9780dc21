// Runs a chart as a pure transition: facts and the time go in; state, deadlines and verdicts come out.
import type { AnyStateMachine, AnyTransitionDefinition, StateValue } from 'xstate';
import { SECOND_MS } from '../schemas/duration.js';
import type { VolumeRule } from '../schemas/rules.js';
import type { Chart, Outcome, Wait } from './chart.js';
import { Decisions } from './decisions.js';
import { ALWAYS } from './evidence.js';

export interface Timer {
  /** XState's name for it: `xstate.after.<delay>.<state id>`. */
  event: string;
  enteredAt: number;
  /** The wait began before it was seen, so its start comes from the facts' timestamps. */
  backdated?: true;
}

/** All that is kept of a chart instance between steps. */
export interface ChartState {
  /** The XState state value as JSON; missing until the first step that leaves the initial state. */
  value?: string;
  timers?: Timer[];
}

export interface StepTime {
  now: number;
  /** When the facts changed. */
  changedAt: number;
  /** The facts that changed tell of the past. */
  isHistory: boolean;
  /** No timer fires before this, since the rest of a list or backlog may still clear it. */
  holdUntil: number;
  /** A finite input has ended, so waits that look wrong end as suspected. */
  isEnd: boolean;
  /** The input ends in the present, so waits that stand like this are in progress, not suspect. */
  inProgress?: readonly Progress[];
  settleMs: number;
}

export type Effect =
  | { type: 'raise'; rule: VolumeRule; since: number; deadline: number | undefined }
  | { type: 'resolve'; rule: VolumeRule };

export interface StepResult {
  effects: readonly Effect[];
  /** The earliest deadline that can pass with no new fact. */
  wakeAt: number;
}

export type TransitionListener = (transition: AnyTransitionDefinition) => void;

/** No chart has a chain of timers this long. */
const MAX_FIRINGS = 16;

export const floorToSecond = (at: number): number => Math.floor(at / SECOND_MS) * SECOND_MS;
export const ceilToSecond = (at: number): number => Math.ceil(at / SECOND_MS) * SECOND_MS;

/** The state value of a chart instance, with the initial states filled in. */
export const stateValueOf = (machine: AnyStateMachine, state: ChartState): StateValue =>
  Decisions.of(machine).stateValueOf(state.value);

const delays = new Map<string, string>();

export function delayOf({ event }: Timer): string {
  let delay = delays.get(event);
  if (delay === undefined) {
    delay = event.split('.', 3)[2] ?? '';
    delays.set(event, delay);
  }
  return delay;
}

export interface Countdown {
  since: number;
  deadline: number;
  /** A source shows, or is being heard and would show, that the wait lasts until the deadline. */
  isRunning: boolean;
}

export function countdown<Facts>(wait: Wait<Facts>, timer: Timer, facts: Facts): Countdown {
  const began = timer.backdated ? wait.began?.(facts) : undefined;
  const since = floorToSecond(Math.min(timer.enteredAt, began ?? ALWAYS));
  const endsAt = wait.endsAt(facts, since);
  const isRunning = endsAt < ALWAYS && endsAt <= wait.provenUntil(facts);
  return { since, deadline: ceilToSecond(endsAt), isRunning };
}

/** `undated`: no timestamp shows whether the wait is seconds or days old. */
export type Progress = 'withinTimeout' | 'undated';

/** How a wait with no fault stands. Undefined if it has a fault, or is overdue. */
export function progressOf<Facts>(
  wait: Wait<Facts>,
  facts: Facts,
  now: number,
): Progress | undefined {
  const { operation } = wait;
  if (!operation || operation.hasFault(facts)) return undefined;
  const began = wait.began?.(facts);
  const since = began ?? operation.notBefore?.(facts);
  if (since !== undefined && wait.endsAt(facts, since) > now) return 'withinTimeout';
  return began === undefined ? 'undated' : undefined;
}

function isSuspect<Facts>(wait: Wait<Facts>, facts: Facts, time: StepTime): boolean {
  if (!time.isEnd || !wait.isSuspect?.(facts)) return false;
  return !time.inProgress?.some((each) => each === progressOf(wait, facts, time.now));
}

/** What sets off a transition: new facts, or a timer. */
interface Trigger {
  enteredAt: number;
  backdated: boolean;
  since: number;
  deadline: number | undefined;
}

const decide = <Facts>(
  chart: Chart<Facts>,
  state: ChartState,
  facts: Facts,
  timerEvent?: string,
): Outcome =>
  chart.decide
    ? chart.decide(state, facts, timerEvent)
    : Decisions.of(chart.machine).decide(state.value, facts, timerEvent);

const AT_REST: StepResult = { effects: [], wakeAt: ALWAYS };

class Step<Facts> implements StepResult {
  readonly effects: Effect[] = [];
  wakeAt = ALWAYS;

  constructor(
    private readonly chart: Chart<Facts>,
    private readonly state: ChartState,
    private readonly facts: Facts,
    private readonly onTransition: TransitionListener | undefined,
  ) {}

  take(outcome: Outcome, { enteredAt, backdated, since, deadline }: Trigger): void {
    const { state, effects } = this;
    state.value = outcome.value;
    if (this.onTransition) for (const each of outcome.transitions) this.onTransition(each);
    for (const action of outcome.actions) {
      if ('rule' in action) {
        const { type, rule } = action;
        effects.push(type === 'raise' ? { type, rule, since, deadline } : { type, rule });
      } else if (action.type === 'startTimer') {
        const timer: Timer = { event: action.event, enteredAt, backdated: backdated || undefined };
        state.timers = (state.timers ?? []).concat(timer);
      } else {
        const left = state.timers?.filter(({ event }) => event !== action.event);
        state.timers = left?.length ? left : undefined;
      }
    }
  }

  /** Fires the first timer that is due. If none is, `wakeAt` says when to look again. */
  fireNext(time: StepTime): boolean {
    const { now, holdUntil } = time;
    const { state, facts } = this;
    this.wakeAt = ALWAYS;
    if (!state.timers) return false;
    for (const timer of state.timers) {
      const wait = this.chart.waits[delayOf(timer)];
      if (!wait) continue;
      const { since, deadline, isRunning } = countdown(wait, timer, facts);
      const dueAt = isRunning ? Math.max(deadline, holdUntil) : ALWAYS;
      const isDue = dueAt <= now;
      if (isDue || isSuspect(wait, facts, time)) {
        this.take(decide(this.chart, state, facts, timer.event), {
          enteredAt: Math.min(now, Math.max(deadline, timer.enteredAt)),
          backdated: timer.backdated === true,
          since,
          deadline: isDue ? deadline : undefined,
        });
        return true;
      }
      this.wakeAt = Math.min(this.wakeAt, dueAt);
    }
    return false;
  }
}

/** Brings `state` in line with the facts, then fires the timers that are due. */
export function stepChart<Facts>(
  chart: Chart<Facts>,
  state: ChartState,
  facts: Facts,
  time: StepTime,
  onTransition?: TransitionListener,
): StepResult {
  const outcome = decide(chart, state, facts);
  const moves = outcome.transitions.length > 0;
  if (!moves && !state.timers) return AT_REST;
  const step = new Step(chart, state, facts, onTransition);
  if (time.isHistory) {
    // The objects of one list may arrive some seconds apart.
    for (const timer of state.timers ?? []) {
      if (time.changedAt - timer.enteredAt <= time.settleMs) timer.backdated = true;
    }
  }
  const { changedAt: enteredAt, isHistory: backdated } = time;
  if (moves) step.take(outcome, { enteredAt, backdated, since: enteredAt, deadline: enteredAt });
  for (let firings = 0; firings < MAX_FIRINGS; firings++) {
    if (!step.fireNext(time)) return step;
  }
  throw new Error(`${chart.machine.id} does not come to rest`);
}
