// What a machine does in each state, on each event, for each set of answers from its guards.
//
// XState works every outcome out, once. Guards and reducers are pure, so the same answers always
// lead to the same actions and the same state, and later steps only ask the guards.
import {
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type AnyTransitionDefinition,
  getMicrosteps,
  getNextTransitions,
  type StateValue,
} from 'xstate';
import type { Tag } from '../actual-state.js';
import { assignFrom, type Chart, type Context, type Reducer, statesIn } from '../chart.js';

/** One state value, shared by all instances that are in it. */
export interface State {
  /** As JSON, with the initial states filled in. */
  json: string;
  value: StateValue;
  /** `lifecycle.provisioning.pending`, and so on for each region. */
  leaves: readonly string[];
  tags: readonly Tag[];
}

export interface Outcome {
  state: State;
  /** Those that changed the state, in order. */
  transitions: readonly AnyTransitionDefinition[];
}

type Guard<Subject> = (args: { context: Context<Subject>; event: AnyEventObject }) => boolean;

/** A node of a decision tree: a guard, an action or a leaf. A missing branch has not been met yet. */
class Decision<Subject> {
  guard?: Guard<Subject>;
  reduce?: Reducer<Subject>;
  params?: Parameters<Reducer<Subject>>[2];
  outcome?: Outcome;
  next?: Decision<Subject>;
  otherwise?: Decision<Subject>;
}

interface Decided<Subject> extends State {
  byEvent: Map<string, Decision<Subject>>;
}

const leavesOf = (value: StateValue): string[] =>
  typeof value === 'string'
    ? [value]
    : Object.entries(value).flatMap(([key, inner = '']) =>
        leavesOf(inner).map((leaf) => `${key}.${leaf}`),
      );

export class Decisions<Subject> {
  private readonly states = new Map<string | undefined, Decided<Subject>>();
  /** The machine, with guards and actions that grow the tree at `tip` as XState calls them. */
  private readonly machine: AnyStateMachine;
  /** The events that some state treats apart. The others share one tree, that of `cluster.*`. */
  private readonly namedEvents: Set<string>;
  private tip = new Decision<Subject>();
  /** The event that is being decided. XState also starts a machine of its own, with another. */
  private event: AnyEventObject | undefined;
  /** What the guards have answered since the context last changed, and all that have held. */
  private readonly answers = new Map<string, boolean>();
  private readonly held = new Set<unknown>();

  constructor({ machine, factGuards, reducers }: Chart<Subject>) {
    const guards = factGuards.map((name) => [
      name,
      this.recordingGuard(name, machine.implementations.guards[name] as Guard<Subject>),
    ]);
    const actions = Object.entries(reducers).map(([name, reduce]) => [
      name,
      assignFrom(this.recordingReducer(reduce)),
    ]);
    this.namedEvents = new Set(
      statesIn(machine.root)
        .filter((state) => state !== machine.states.evidence)
        .flatMap(({ transitions }) => [...transitions.keys()]),
    );
    this.machine = machine.provide({
      guards: Object.fromEntries(guards),
      actions: Object.fromEntries(actions),
    });
  }

  /** `json` is missing for the initial state. */
  stateOf(json: string | undefined): Decided<Subject> {
    let state = this.states.get(json);
    if (!state) {
      const { value, tags } = this.snapshotOf(JSON.parse(json ?? '{}'), {});
      state = {
        json: JSON.stringify(value),
        value,
        leaves: leavesOf(value),
        tags: [...tags] as Tag[],
        byEvent: new Map(),
      };
      this.states.set(json, state);
    }
    return state;
  }

  decide(
    json: string | undefined,
    context: Context<Subject>,
    event: AnyEventObject,
  ): [Outcome, Context<Subject>] {
    const state = this.stateOf(json);
    const args = { context, event };
    const key = this.namedEvents.has(event.type) ? event.type : 'cluster.*';
    for (let node = state.byEvent.get(key); node; ) {
      if (node.outcome) return [node.outcome, args.context];
      if (node.params) args.context = node.reduce?.(args.context, event, node.params) ?? context;
      node = node.guard && !node.guard(args) ? node.otherwise : node.next;
    }
    this.tip = state.byEvent.get(key) ?? new Decision();
    state.byEvent.set(key, this.tip);
    return this.askXState(state, context, event);
  }

  private snapshotOf(value: StateValue, context: object): AnyMachineSnapshot {
    return this.machine.resolveState({ value, context });
  }

  /** Grows the tree whose root is `tip`. */
  private askXState(
    state: Decided<Subject>,
    context: Context<Subject>,
    event: AnyEventObject,
  ): [Outcome, Context<Subject>] {
    this.event = event;
    this.answers.clear();
    this.held.clear();
    let snapshot = this.snapshotOf(state.value, context);
    const transitions: AnyTransitionDefinition[] = [];
    for (const [next] of getMicrosteps(this.machine, snapshot, event)) {
      transitions.push(...this.takenBetween(snapshot, next));
      snapshot = next;
    }
    this.event = undefined;
    this.tip.outcome = { state: this.stateOf(JSON.stringify(snapshot.value)), transitions };
    return [this.tip.outcome, snapshot.context];
  }

  /** For each state that a microstep entered, the first transition to it whose guard held. */
  private takenBetween(
    before: AnyMachineSnapshot,
    after: AnyMachineSnapshot,
  ): AnyTransitionDefinition[] {
    const byRegion = new Map<string | undefined, AnyTransitionDefinition>();
    for (const transition of getNextTransitions(before)) {
      const { path } = transition.target?.[0] ?? {};
      if (!path || byRegion.has(path[0]) || !this.held.has(transition.guard)) continue;
      if (after.matches(path.join('.')) && !before.matches(path.join('.')))
        byRegion.set(path[0], transition);
    }
    return [...byRegion.values()];
  }

  private recordingGuard(name: string, guard: Guard<Subject>): Guard<Subject> {
    return (args) => {
      if (args.event !== this.event) return guard(args);
      let answer = this.answers.get(name);
      if (answer !== undefined) return answer;
      answer = Boolean(guard(args));
      this.answers.set(name, answer);
      if (answer) this.held.add(name);
      this.tip.guard = guard;
      this.grow(answer ? 'next' : 'otherwise');
      return answer;
    };
  }

  private recordingReducer(reduce: Reducer<Subject>): Reducer<Subject> {
    return (context, event, params) => {
      if (event !== this.event) return reduce(context, event, params);
      Object.assign(this.tip, { reduce, params: params ?? {} });
      this.grow('next');
      this.answers.clear();
      return reduce(context, event, params);
    };
  }

  private grow(branch: 'next' | 'otherwise'): void {
    this.tip[branch] ??= new Decision();
    this.tip = this.tip[branch];
  }
}
