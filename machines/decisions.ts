// What a machine does in each state, on each event, for each set of answers from its guards.
//
// XState works every outcome out, once. Guards are pure and a step's facts do not change, so the
// same answers always lead to the same outcome, and later steps only ask the guards.
import type {
  AnyActorScope,
  AnyMachineSnapshot,
  AnyStateMachine,
  AnyTransitionDefinition,
  StateValue,
} from 'xstate';
import type { VolumeRule } from '../schemas/rules.js';
import {
  type Action,
  type ChartGuard,
  conditionOf,
  type Guard,
  inAnyState,
  type Outcome,
} from './chart.js';

/** A cycle of guards ends in an error. */
const MAX_MICROSTEPS = 64;

type Condition = Guard<unknown>;

/** A node of a decision tree: a question, or a leaf. A missing branch has not been met yet. */
interface Decision {
  condition: Condition | undefined;
  ifTrue: Decision | undefined;
  ifFalse: Decision | undefined;
  outcome: Outcome | undefined;
}

const undecided = (): Decision => ({
  condition: undefined,
  ifTrue: undefined,
  ifFalse: undefined,
  outcome: undefined,
});

/** One state value, shared by all instances that are in it. */
interface Configuration {
  value: string;
  snapshot: AnyMachineSnapshot;
  onFacts: Decision;
  onTimer: Map<string, Decision>;
}

interface ExecutedAction {
  type: string;
  params: { rule: VolumeRule; id: string; sendId: string };
}

function actionOf({ type, params }: ExecutedAction): Action | undefined {
  if (type === 'raise' || type === 'resolve') return { type, rule: params.rule };
  if (type === 'xstate.raise') return { type: 'startTimer', event: params.id };
  return type === 'xstate.cancel' ? { type: 'cancelTimer', event: params.sendId } : undefined;
}

export class Decisions {
  private static readonly byMachine = new WeakMap<AnyStateMachine, Decisions>();

  static of(machine: AnyStateMachine): Decisions {
    let decisions = Decisions.byMachine.get(machine);
    if (!decisions) {
      decisions = new Decisions(machine);
      Decisions.byMachine.set(machine, decisions);
    }
    return decisions;
  }

  private readonly configurations = new Map<string | undefined, Configuration>();
  /** The answers of the transition under way, in the order in which XState asked. */
  private readonly answers = new Map<Condition, boolean>();
  /** The machine, with guards that note their answers. */
  private readonly machine: AnyStateMachine;

  private constructor(machine: AnyStateMachine) {
    const noted =
      (condition: Condition): Condition =>
      (facts) => {
        const answer = this.answers.get(condition) ?? Boolean(condition(facts));
        this.answers.set(condition, answer);
        return answer;
      };
    const guards = Object.entries(machine.implementations.guards).map(([name, each]) => {
      const guard = each as ChartGuard;
      if ('conditions' in guard)
        return [name, inAnyState([...guard.conditions].map(([id, own]) => [id, noted(own)]))];
      const condition = noted(conditionOf(guard));
      return [name, ({ context }: { context: unknown }): boolean => condition(context)];
    });
    this.machine = machine.provide({ guards: Object.fromEntries(guards) });
  }

  /** The state value, with the initial states filled in. */
  stateValueOf(value: string | undefined): StateValue {
    return this.configurationOf(value).snapshot.value;
  }

  /** What happens in the state `value` on these facts, and on the timer's event if there is one. */
  decide(value: string | undefined, facts: unknown, timerEvent?: string): Outcome {
    const configuration = this.configurationOf(value);
    let root =
      timerEvent === undefined ? configuration.onFacts : configuration.onTimer.get(timerEvent);
    if (!root) {
      root = undecided();
      configuration.onTimer.set(timerEvent as string, root);
    }
    let node: Decision | undefined = root;
    while (node?.condition) node = node.condition(facts) ? node.ifTrue : node.ifFalse;
    if (node?.outcome) return node.outcome;
    const outcome = this.transition(configuration, facts, timerEvent ?? 'facts');
    this.remember(root, outcome);
    return outcome;
  }

  private configurationOf(value: string | undefined): Configuration {
    let configuration = this.configurations.get(value);
    if (!configuration) {
      const stateValue: StateValue = value === undefined ? {} : JSON.parse(value);
      const snapshot: AnyMachineSnapshot = this.machine.resolveState({
        value: stateValue,
        context: {},
      });
      const text = JSON.stringify(snapshot.value);
      configuration = { value: text, snapshot, onFacts: undecided(), onTimer: new Map() };
      this.configurations.set(value, configuration);
    }
    return configuration;
  }

  /** XState's own `transition()` builds an actor on every call; this scope only collects. */
  private transition({ snapshot }: Configuration, facts: unknown, type: string): Outcome {
    const { machine } = this;
    const actions: Action[] = [];
    const transitions: AnyTransitionDefinition[] = [];
    let microsteps = 0;
    const scope = {
      actionExecutor: (executed: ExecutedAction): void => {
        const action = actionOf(executed);
        if (action) actions.push(action);
      },
      system: {
        _sendInspectionEvent: (event: { _transitions?: AnyTransitionDefinition[] }): void => {
          if (++microsteps > MAX_MICROSTEPS) throw new Error(`${machine.id} does not come to rest`);
          transitions.push(...(event._transitions ?? []));
        },
      },
    } as unknown as AnyActorScope;
    this.answers.clear();
    const next = machine.transition({ ...snapshot, context: facts }, { type }, scope);
    return { value: this.configurationOf(JSON.stringify(next.value)).value, actions, transitions };
  }

  private remember(root: Decision, outcome: Outcome): void {
    let node = root;
    for (const [condition, answer] of this.answers) {
      node.condition = condition;
      const branch = answer ? 'ifTrue' : 'ifFalse';
      node[branch] ??= undecided();
      node = node[branch];
    }
    node.outcome = outcome;
  }
}
