// What the three charts have in common.
import {
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type AnyTransitionDefinition,
  assign,
  type EventObject,
  or,
  type SetupReturn,
  setup,
} from 'xstate';
import type { VolumeRule } from '../schemas/rules.js';
import type { Hearing } from './knowledge.js';

/** What a healthy volume is doing during a wait. */
export interface Operation<Facts> {
  name:
    | 'provision'
    | 'schedule'
    | 'attach'
    | 'mount'
    | 'terminate'
    | 'unmount'
    | 'detach'
    | 'resize'
    | 'delete';
  /** An error, or a dead node, sets this wait apart from a healthy one. */
  hasFault(facts: Facts): boolean;
  /** The wait cannot have begun before this. For when `began` does not know. */
  notBefore?(facts: Facts): number | undefined;
}

/** One named `after` delay. */
export interface Wait<Facts> {
  /** When the wait began, by the facts' own timestamps. Asked only when they are history. */
  began?(facts: Facts): number | undefined;
  endsAt(facts: Facts, since: number): number;
  /** Up to when a source shows that the wait has gone on. It cannot end later than this. */
  provenUntil(facts: Facts): number;
  /** Whether a finite input that stops during this wait has shown enough to suspect a fault. */
  isSuspect?(facts: Facts): boolean;
  operation?: Operation<Facts>;
}

export type Guard<Facts> = (facts: Facts) => boolean;

export type Action =
  | { type: 'raise' | 'resolve'; rule: VolumeRule }
  | { type: 'startTimer' | 'cancelTimer'; event: string };

/** What one event makes a machine do. */
export interface Outcome {
  /** The state value as JSON. */
  value: string;
  actions: Action[];
  transitions: AnyTransitionDefinition[];
}

/** A machine, with what its runner needs beside it. */
export interface Chart<Facts> {
  machine: AnyStateMachine;
  waits: Readonly<Record<string, Wait<Facts>>>;
  /** Another way to run the machine than `Decisions`, such as a live actor for each instance. */
  decide?(instance: { value?: string }, facts: Facts, timerEvent?: string): Outcome;
}

/** The only event that a chart is sent. Every other transition is a guard or an `after`. */
export interface Observed<Facts> {
  type: 'observed';
  facts: Facts;
}

/** Tags a state in which a volume may rightly stay for ever. */
export const RESTING = 'resting';
/** Tags a state that waits for an earlier step, which has its own timeout. */
export const DEFERRED = 'deferred';

interface Verdict {
  meta: { rule: VolumeRule };
  entry: { type: 'raise'; params: { rule: VolumeRule } };
  exit: { type: 'resolve'; params: { rule: VolumeRule } };
}

/** Makes a state a verdict: a finding is open for as long as the chart is in it. */
export function verdict(rule: VolumeRule): Verdict {
  return {
    meta: { rule },
    entry: { type: 'raise', params: { rule } },
    exit: { type: 'resolve', params: { rule } },
  };
}

/** A guard that also reads the current state. XState evaluates it through `check`. */
export interface StateGuard {
  check(snapshot: AnyMachineSnapshot, args: GuardArgs): boolean;
  /** By state id. */
  conditions: ReadonlyMap<string, Guard<unknown>>;
}
interface GuardArgs {
  context: unknown;
}

/** A guard as XState calls it, with the condition on the facts that it stands for. */
type FactGuard = ((args: GuardArgs) => boolean) & { condition?: Guard<unknown> };
export type ChartGuard = FactGuard | StateGuard;

export const conditionOf = (guard: FactGuard): Guard<unknown> =>
  guard.condition ?? ((context) => guard({ context }));

/**
 * A guard that holds when one of the states, by id, is active and its condition is true. It does
 * the work of `or(and(stateIn(id), condition), ...)`, without parsing each id at every call.
 */
export function inAnyState<Facts>(pairs: [id: string, Guard<Facts>][]): StateGuard {
  const conditions = new Map(pairs as [string, Guard<unknown>][]);
  const check: StateGuard['check'] = (snapshot, { context }) =>
    snapshot._nodes.some(({ id }) => conditions.get(id)?.(context));
  return Object.assign(or([]), { check, conditions });
}

interface ChartParts<Facts, GuardName extends string, WaitName extends string> {
  guards: Record<GuardName, Guard<Facts> | StateGuard>;
  waits: Record<WaitName, Wait<Facts>>;
  hearing(facts: Facts): Hearing;
}

function mapValues<Key extends string, From, To>(
  record: Record<Key, From>,
  convert: (value: From) => To,
): Record<Key, To> {
  const entries = Object.entries<From>(record).map(([key, value]) => [key, convert(value)]);
  return Object.fromEntries(entries) as Record<Key, To>;
}

type RuleParams = { rule: VolumeRule };

type ChartSetup<
  Facts extends object,
  GuardName extends string,
  WaitName extends string,
> = SetupReturn<
  Facts,
  Observed<Facts>,
  Record<never, never>,
  Record<never, never>,
  { observe: undefined; raise: RuleParams; resolve: RuleParams },
  Record<GuardName, undefined>,
  WaitName,
  typeof RESTING | typeof DEFERRED,
  Facts,
  unknown,
  EventObject,
  Partial<RuleParams>
>;

/** XState's `setup` for a chart whose context is the facts, so that names are type-checked. */
export function setupChart<Facts extends object, GuardName extends string, WaitName extends string>(
  parts: ChartParts<Facts, GuardName, WaitName>,
): ChartSetup<Facts, GuardName, WaitName> {
  const guards = mapValues(parts.guards, (guard) =>
    'check' in guard
      ? guard
      : Object.assign(({ context }: GuardArgs): boolean => guard(context as Facts), {
          condition: guard,
        }),
  );
  // Only a live actor uses these. The monitor keeps the deadlines itself, on event time.
  const delays = mapValues(parts.waits, (wait) => ({ context }: GuardArgs): number => {
    const { now } = parts.hearing(context as Facts);
    return Math.max(0, wait.endsAt(context as Facts, now) - now);
  });
  const observe = assign(({ event }) => event.facts);
  // Whoever runs the chart supplies `raise` and `resolve`.
  const chartSetup = setup({ actions: { observe }, guards, delays } as never);
  return chartSetup as unknown as ChartSetup<Facts, GuardName, WaitName>;
}
