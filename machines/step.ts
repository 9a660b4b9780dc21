// Runs a chart as a pure transition: facts and the time go in; state, deadlines and verdicts come out.
import type {
  AnyActorScope,
  AnyMachineSnapshot,
  AnyStateMachine,
  AnyStateNode,
  AnyTransitionDefinition,
  StateValue,
} from 'xstate';
import { SECOND_MS } from '../schemas/duration.js';
import type { VolumeRule } from '../schemas/rules.js';
import type { Chart, StateGuard, Wait } from './chart.js';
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
  settleMs: number;
}

export type Effect =
  | { type: 'raise'; rule: VolumeRule; since: number; deadline: number | undefined }
  | { type: 'resolve'; rule: VolumeRule };

export interface StepResult {
  effects: Effect[];
  /** The earliest deadline that can pass with no new fact. */
  wakeAt: number;
}

export type TransitionListener = (transition: AnyTransitionDefinition) => void;

/** No chart has a chain of timers this long; a cycle of guards ends in an error. */
const MAX_FIRINGS = 16;
const MAX_MICROSTEPS = 64;

export const floorToSecond = (at: number): number => Math.floor(at / SECOND_MS) * SECOND_MS;
export const ceilToSecond = (at: number): number => Math.ceil(at / SECOND_MS) * SECOND_MS;

type AnyGuard = StateGuard | ((args: { context: unknown }) => boolean);

/** One state value of one machine, shared by all instances that are in it. */
interface Configuration {
  value: string;
  snapshot: AnyMachineSnapshot;
  /** The guards of the transitions that could leave it. */
  exits: AnyGuard[];
}

const configurations = new WeakMap<AnyStateMachine, Map<string | undefined, Configuration>>();

function configurationOf(machine: AnyStateMachine, value: string | undefined): Configuration {
  let known = configurations.get(machine);
  if (!known) {
    known = new Map();
    configurations.set(machine, known);
  }
  let configuration = known.get(value);
  if (!configuration) {
    const stateValue: StateValue = value === undefined ? {} : JSON.parse(value);
    const snapshot = machine.resolveState({ value: stateValue, context: {} }) as AnyMachineSnapshot;
    const exits = (snapshot._nodes as AnyStateNode[])
      .flatMap((node) => node.always ?? [])
      .map(({ guard }) => machine.implementations.guards[guard as string] as unknown as AnyGuard);
    configuration = { value: JSON.stringify(snapshot.value), snapshot, exits };
    known.set(value, configuration);
  }
  return configuration;
}

/** The state value of a chart instance, with the initial states filled in. */
export const stateValueOf = (machine: AnyStateMachine, state: ChartState): StateValue =>
  configurationOf(machine, state.value).snapshot.value;

export const delayOf = (timer: Timer): string => timer.event.split('.', 3)[2] ?? '';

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

/** What sets off a transition: new facts, or a timer. */
interface Trigger {
  type: string;
  enteredAt: number;
  backdated: boolean;
  since: number;
  deadline: number | undefined;
}

class Step<Facts> {
  readonly effects: Effect[] = [];

  constructor(
    private readonly chart: Chart<Facts>,
    private readonly state: ChartState,
    private readonly facts: Facts,
    private readonly onTransition: TransitionListener | undefined,
  ) {}

  /** Most facts change no state, and asking the guards is far cheaper than a transition. */
  canMove(): boolean {
    const { snapshot, exits } = configurationOf(this.chart.machine, this.state.value);
    const args = { context: this.facts };
    return exits.some((guard) =>
      'check' in guard ? guard.check(snapshot, args, guard) : guard(args),
    );
  }

  /** XState's own `transition()` builds an actor on every call; this scope only collects actions. */
  send(trigger: Trigger): void {
    const { machine } = this.chart;
    let microsteps = 0;
    const scope = {
      actionExecutor: ({ type, params }: { type: string; params: never }): void =>
        this.execute(type, params, trigger),
      system: {
        _sendInspectionEvent: (event: { _transitions?: AnyTransitionDefinition[] }): void => {
          if (++microsteps > MAX_MICROSTEPS) throw new Error(`${machine.id} does not come to rest`);
          if (this.onTransition) event._transitions?.forEach(this.onTransition);
        },
      },
    } as unknown as AnyActorScope;
    const snapshot = {
      ...configurationOf(machine, this.state.value).snapshot,
      context: this.facts,
    };
    const next = machine.transition(snapshot, { type: trigger.type }, scope);
    this.state.value = configurationOf(machine, JSON.stringify(next.value)).value;
  }

  private execute(
    type: string,
    params: { rule: VolumeRule; id: string; sendId: string },
    { enteredAt, backdated, since, deadline }: Trigger,
  ): void {
    const { state } = this;
    if (type === 'raise') this.effects.push({ type, rule: params.rule, since, deadline });
    if (type === 'resolve') this.effects.push({ type, rule: params.rule });
    if (type === 'xstate.raise') {
      const timer: Timer = { event: params.id, enteredAt };
      if (backdated) timer.backdated = true;
      state.timers = [...(state.timers ?? []), timer];
    }
    if (type === 'xstate.cancel') {
      const left = state.timers?.filter(({ event }) => event !== params.sendId);
      state.timers = left?.length ? left : undefined;
    }
  }

  /** Fires the first timer that is due, or else says when to look again. */
  fireNext({ now, holdUntil, isEnd }: StepTime): 'fired' | number {
    let wakeAt = ALWAYS;
    for (const timer of this.state.timers ?? []) {
      const wait = this.chart.waits[delayOf(timer)];
      if (!wait) continue;
      const { since, deadline, isRunning } = countdown(wait, timer, this.facts);
      const dueAt = isRunning ? Math.max(deadline, holdUntil) : ALWAYS;
      const isDue = dueAt <= now;
      if (isDue || (isEnd && wait.isSuspect?.(this.facts))) {
        const enteredAt = Math.min(now, Math.max(deadline, timer.enteredAt));
        const backdated = timer.backdated === true;
        this.send({
          type: timer.event,
          enteredAt,
          backdated,
          since,
          deadline: isDue ? deadline : undefined,
        });
        return 'fired';
      }
      wakeAt = Math.min(wakeAt, dueAt);
    }
    return wakeAt;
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
  const step = new Step(chart, state, facts, onTransition);
  if (time.isHistory) {
    // The objects of one list may arrive some seconds apart.
    for (const timer of state.timers ?? []) {
      if (time.changedAt - timer.enteredAt <= time.settleMs) timer.backdated = true;
    }
  }
  if (step.canMove()) {
    const { changedAt: enteredAt, isHistory: backdated } = time;
    step.send({ type: 'facts', enteredAt, backdated, since: enteredAt, deadline: enteredAt });
  }
  for (let firings = 0; firings < MAX_FIRINGS; firings++) {
    const wakeAt = step.fireNext(time);
    if (wakeAt !== 'fired') return { effects: step.effects, wakeAt };
  }
  throw new Error(`${chart.machine.id} does not come to rest`);
}
