// What the charts are built from: precedence, waits, verdicts and the evidence region.
import {
  type AnyEventObject,
  type AnyStateMachine,
  type AnyStateNode,
  and,
  assign,
  type EventObject,
  enqueueActions,
  type SetupReturn,
  setup,
  stateIn,
} from 'xstate';
import { SECOND_MS } from '../schemas/duration.js';
import type { VolumeRule } from '../schemas/rules.js';
import type { Clock, Detach, Tag } from './actual-state.js';
import { CLUSTER_EVENTS, type ClusterEvent } from './events.js';
import { NEVER } from './evidence.js';
import { type Countdown, countdown, progressOf, type Timeout, type Timer } from './timeout.js';

export interface Context<Subject> {
  /** The newest cluster event. Without one no guard holds. */
  change?: ClusterEvent<Subject>;
  now: number;
  timers: readonly Timer[];
  /** The wait that has just ended. `deadline` is missing if the end of the input cut it short. */
  expired?: Omit<Timer, 'delay'> & { since: number; deadline?: number };
  detach?: Detach;
  /** What `raise` and `resolve` have asked for, where they are provided as reducers. */
  effects?: readonly Effect[];
}

export type Effect =
  /** `deadline` is missing if the fault is only suspected. */
  | { type: 'raise'; rule: VolumeRule; since: number; deadline: number | undefined }
  | { type: 'resolve'; rule: VolumeRule };

/** A guard that reads the actual state. */
export type Condition<Subject> = (subject: Subject, now: number) => boolean;

/** The pure function behind an `assign` action. */
export type Reducer<Subject> = (
  context: Context<Subject>,
  event: AnyEventObject,
  params: { delay: string; rule: VolumeRule },
) => Context<Subject>;

/** One `after` of a chart. */
export interface Delay<Subject> {
  timeout: Timeout<Subject>;
  stateId: string;
  eventType: string;
}

export interface Chart<Subject> {
  machine: AnyStateMachine;
  delays: ReadonlyMap<string, Delay<Subject>>;
  /** The guards that read the context or the event. The others only combine them with a state. */
  factGuards: readonly string[];
  reducers: Readonly<Record<string, Reducer<Subject>>>;
  recheckAt: ChartParts<Subject, never, never, never, never>['recheckAt'];
  /** When the timer fires, unless a change moves its deadline first. */
  dueAt(context: Context<Subject>, timer: Timer): number;
}

/** Makes a state a verdict: a finding is open for as long as the chart is in it. */
export const verdict = (rule: VolumeRule) =>
  ({
    meta: { rule },
    entry: { type: 'raise', params: { rule } },
    exit: { type: 'resolve', params: { rule } },
  }) as const;

/** Makes a state a wait, which goes to `target` after `delay` if a source shows that it went on. */
export function waits<const Name extends string>(delay: Name, target: string) {
  const transitions = [
    { guard: 'waitIsProven', target },
    { guard: 'suspectedAtEndOfInput', target },
    // The wait goes on, and the evidence region shows it as uncertain.
    { actions: 'advanceClock' },
  ] as const;
  return {
    entry: { type: 'startTimer', params: { delay } },
    exit: { type: 'stopTimer', params: { delay } },
    after: { [delay]: transitions } as Record<Name, typeof transitions>,
  } as const;
}

/** A transition, or a state inside the region that no later guard may take it out of. */
type Precedence<Guard> = { guard: Guard; target: string } | { staysIn: string; while?: Guard };

/** Every chart has this region. It takes each cluster event in. */
export const evidenceRegion = {
  description:
    'Unknown is not absent: a timeout ends only if a source shows that the wait went on.',
  on: Object.fromEntries(
    CLUSTER_EVENTS.map((type) => [type, { actions: ['observe', 'rescheduleTimers'] } as const]),
  ),
  initial: 'sufficient',
  states: {
    sufficient: {
      description: 'No wait is past its deadline unproven.',
      tags: 'resting',
      always: { guard: 'overdueWaitIsUnproven', target: 'uncertain' },
    },
    uncertain: {
      description: 'A wait is overdue, but no source would have shown its end.',
      tags: 'resting',
      always: { guard: 'noOverdueWaitIsUnproven', target: 'sufficient' },
    },
  },
} as const;

export const statesIn = (node: AnyStateNode): AnyStateNode[] => [
  node,
  ...Object.values(node.states).flatMap(statesIn),
];

/** `setTimeout` takes no more. */
const MAX_DELAY_MS = 2 ** 31 - 1;

interface Args<Subject> {
  context: Context<Subject>;
  event: AnyEventObject;
}

type ChartSetup<Subject, Event, Guard extends string, Action extends string, Name> = SetupReturn<
  Context<Subject>,
  ClusterEvent<Subject> | (Event & EventObject),
  Record<never, never>,
  Record<never, never>,
  Record<Action | 'observe' | 'rescheduleTimers' | 'advanceClock', undefined> &
    Record<'startTimer' | 'stopTimer', { delay: Name }> &
    Record<'raise' | 'resolve', { rule: VolumeRule }>,
  Record<
    | Guard
    | 'waitIsProven'
    | 'suspectedAtEndOfInput'
    | 'overdueWaitIsUnproven'
    | 'noOverdueWaitIsUnproven',
    undefined
  >,
  Name & string,
  Tag,
  undefined,
  unknown,
  EventObject,
  { rule?: VolumeRule }
>;

interface ChartParts<
  Subject,
  Event,
  Guard extends string,
  Action extends string,
  Name extends string,
> {
  conditions: Partial<Record<Guard, Condition<Subject>>>;
  timeouts: Record<Name, Timeout<Subject>>;
  clockOf(subject: Subject): Clock;
  /** When guards that read the clock change their answer, with no new fact. */
  recheckAt?(subject: Subject): (number | undefined)[];
  /** For the chart's own events. */
  guards?: Partial<Record<Guard, (args: { context: Context<Subject>; event: Event }) => boolean>>;
  reducers?: Record<Action, Reducer<Subject>>;
}

const mapValues = <From, To>(
  record: Record<string, From>,
  convert: (value: From, key: string) => To,
): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value, key)]));

/** XState's `setup` for one chart. Pass the machine that `createMachine` gives to `chartOf`. */
export function setupChart<
  Subject,
  Guard extends string,
  Name extends string,
  Action extends string = never,
  Event = never,
>(
  parts: ChartParts<Subject, Event, Guard, Action, Name>,
): Pick<ChartSetup<Subject, Event, Guard, Action, Name>, 'createMachine'> & {
  /**
   * A region's precedence. At each cluster event the first guard that holds says where the region
   * belongs: it goes straight there, or stays if it is there already.
   */
  firstThatHolds(
    regionId: string,
    precedence: Precedence<Guard>[],
  ): { 'cluster.*': { guard: Guard; target?: string }[] };
  chartOf(machine: AnyStateMachine): Chart<Subject>;
} {
  const delays = new Map<string, Delay<Subject>>();
  const timeoutOf = ({ delay }: Timer): Timeout<Subject> => parts.timeouts[delay as Name];
  const hasEnded = ({ change }: Context<Subject>): boolean => change?.type === 'cluster.inputEnded';
  const countdownOf = ({ change }: Context<Subject>, timer: Timer): Countdown | undefined =>
    change && countdown(timeoutOf(timer), timer, change.subject);
  const firedTimer = ({ context, event }: Args<Subject>): Timer | undefined =>
    context.timers.find(({ delay }) => delays.get(delay)?.eventType === event.type);

  function dueAt(context: Context<Subject>, timer: Timer): number {
    const { now, change } = context;
    if (hasEnded(context)) return now;
    return Math.max(now, countdownOf(context, timer)?.deadline ?? now, change?.holdUntil ?? NEVER);
  }

  /** A timer fires at the end of its second, since a change in that second still counts. */
  function delayMs({ context, event }: Args<Subject>, delay: string): number {
    const timer = context.timers.find((each) => each.delay === delay);
    const leftMs = timer ? dueAt(context, timer) - context.now : 0;
    return Math.min(MAX_DELAY_MS, leftMs + ('subject' in event ? SECOND_MS : 0));
  }

  function isProvenOverdue(context: Context<Subject>, timer: Timer): boolean {
    const wait = countdownOf(context, timer);
    return wait?.isProven === true && (!hasEnded(context) || wait.deadline <= context.now);
  }

  const hasUnprovenWait = (context: Context<Subject>): boolean =>
    context.timers.some((timer) => {
      const wait = countdownOf(context, timer);
      return wait !== undefined && wait.deadline <= context.now && !wait.isProven;
    });

  const guards: Record<string, (args: Args<Subject>) => boolean> = {
    ...mapValues(
      parts.conditions as Record<string, Condition<Subject>>,
      (holds) =>
        ({ context, event }: Args<Subject>): boolean => {
          // A region's precedence is asked before `observe` has run.
          if ('subject' in event) return holds(event.subject, event.now);
          return context.change !== undefined && holds(context.change.subject, context.now);
        },
    ),
    ...(parts.guards as object),
    waitIsProven: (args) => {
      const timer = firedTimer(args);
      return timer !== undefined && isProvenOverdue(args.context, timer);
    },
    suspectedAtEndOfInput: (args) => {
      const [timer, { change, now }] = [firedTimer(args), args.context];
      if (!timer || !change || !hasEnded(args.context)) return false;
      const timeout = timeoutOf(timer);
      const isInProgress = change.inProgress?.some(
        (each) => each === progressOf(timeout, change.subject, now),
      );
      return !isInProgress && timeout.isSuspect?.(change.subject) === true;
    },
    overdueWaitIsUnproven: ({ context }) => hasUnprovenWait(context),
    noOverdueWaitIsUnproven: ({ context }) => !!context.change && !hasUnprovenWait(context),
  };

  const reducers: Record<string, Reducer<Subject>> = {
    ...parts.reducers,
    observe: (context, event) => {
      const { timers, detach, effects } = context;
      const change = event as ClusterEvent<Subject>;
      const { now, changedAt = now, isHistory, subject } = change;
      // The objects of one list may arrive some seconds apart.
      const backdate = (timer: Timer): Timer =>
        !timer.backdated && changedAt - timer.enteredAt <= parts.clockOf(subject).settleMs
          ? { ...timer, backdated: true }
          : timer;
      return {
        change,
        now,
        timers: isHistory ? timers.map(backdate) : timers,
        expired: undefined,
        detach,
        effects,
      };
    },
    startTimer: (context, _event, { delay }) => {
      const { change, expired, now, timers } = context;
      const enteredAt = expired?.enteredAt ?? change?.changedAt ?? now;
      const backdated = (expired ? expired.backdated : change?.isHistory) || undefined;
      return { ...context, timers: [...timers, { delay, enteredAt, backdated }] };
    },
    stopTimer: (context, event, { delay }) => {
      const timers = context.timers.filter((each) => each.delay !== delay);
      const timer = firedTimer({ context, event });
      const wait = timer?.delay === delay ? countdownOf(context, timer) : undefined;
      if (!timer || !wait) return { ...context, timers };
      const now = dueAt(context, timer);
      const expired = {
        enteredAt: Math.min(now, Math.max(wait.deadline, timer.enteredAt)),
        backdated: timer.backdated,
        since: wait.since,
        deadline: isProvenOverdue(context, timer) ? wait.deadline : undefined,
      };
      return { ...context, now, timers, expired };
    },
    advanceClock: (context, event) => {
      const timer = firedTimer({ context, event });
      const now = timer && dueAt(context, timer);
      return now !== undefined && Number.isFinite(now) ? { ...context, now } : context;
    },
  };

  /** An `after` is timed once, on entry, but any change may move a deadline. */
  const rescheduleTimers = enqueueActions(({ context, event, enqueue }) => {
    for (const { delay } of (context as Context<Subject>).timers) {
      const type = delays.get(delay)?.eventType ?? delay;
      const args = { context, event } as Args<Subject>;
      enqueue.cancel(type);
      enqueue.raise({ type }, { id: type, delay: delayMs(args, delay) });
    }
  });

  const factGuards = Object.keys(guards);

  function firstThatHolds(regionId: string, precedence: Precedence<Guard>[]) {
    const transitions = precedence.flatMap((each): { guard: string; target?: string }[] => {
      const isThere = stateIn(`#${regionId}${'staysIn' in each ? each.staysIn : each.target}`);
      const name = 'staysIn' in each ? `isIn${each.staysIn}` : `${each.guard}AndIsThere`;
      const guard: string | undefined = 'staysIn' in each ? each.while : each.guard;
      Object.assign(guards, { [name]: guard ? and([isThere, guard]) : isThere });
      return 'staysIn' in each ? [{ guard: name }] : [{ guard: name }, each];
    });
    return { 'cluster.*': transitions as { guard: Guard }[] };
  }

  const { createMachine } = setup({
    guards,
    delays: mapValues(parts.timeouts, (_, delay) => (args: Args<Subject>) => delayMs(args, delay)),
    // Whoever runs the chart may provide `raise` and `resolve`.
    actions: { ...mapValues(reducers, assignFrom), rescheduleTimers },
  } as object) as unknown as ChartSetup<Subject, Event, Guard, Action, Name>;

  function chartOf(machine: AnyStateMachine): Chart<Subject> {
    for (const { id, after } of statesIn(machine.root)) {
      for (const { delay, eventType } of after)
        delays.set(`${delay}`, { timeout: parts.timeouts[delay as Name], stateId: id, eventType });
    }
    return { machine, delays, factGuards, reducers, dueAt, recheckAt: parts.recheckAt };
  }
  return { createMachine, firstThatHolds, chartOf };
}

export const assignFrom = <Subject>(reduce: Reducer<Subject>): unknown =>
  assign(({ context, event }, params) =>
    reduce(context as Context<Subject>, event, params as Parameters<Reducer<Subject>>[2]),
  );
