// What the monitor must do on every run of the model.
import { formatDuration, SECOND_MS } from '../../schemas/duration.js';
import { exact } from './exact.js';
import { FAULTS } from './faults.js';
import { dueInLoop } from './loop.js';
import { MAX_BACK_OFF_MS } from './periods.js';
import { operationKey, type Scenario, situationOf, type World, waitKey } from './scenario.js';
import {
  endsUnseen,
  identityIn,
  isAbout,
  isEventsOnly,
  type Memory,
  shortestWaitMs,
  type Transition,
  titleOf,
  type Verdict,
} from './transition.js';
import { type Due, due } from './truth.js';

export const PROPERTIES = {
  sound: 'With no fault, no run raises a finding.',
  complete:
    'A fault that lasts raises its rule within timeout, grace and settling, when its evidence is delivered.',
  clears: 'Once a wait has ended and that is delivered, its finding does not stay open.',
  exact:
    'Each finding is true, comes once and no sooner than its timeout, blames the right node, and joins the one incident.',
  live: 'No chart state or transition is dead, and every state has a timeout or a stated reason to rest.',
  covered:
    'Every fault takes effect in each of its scenarios and raises its rules, and every rule is raised.',
} as const;
export type Property = keyof typeof PROPERTIES;

export interface Violation {
  property: Property;
  detail: string;
}

function sound({ move, reaction }: Transition): string | undefined {
  const [first] = reaction.raised;
  return first && move.next.fault === 'dormant'
    ? `${first.rule} was raised with no fault`
    : undefined;
}

/** With Events alone, a new pod is tied to an attach that is already failing only by its next retry. */
const NEXT_RETRY_MS = 4 * SECOND_MS;
/** A pod that never started may have left a NodeStage call running. It stands in for its grace. */
const IN_FLIGHT_MS = 20 * SECOND_MS;

function deadlineMs(transition: Transition, wait: Due): number {
  const { scenario, world, move } = transition;
  const { rule, afterGrace } = wait;
  const { settleMs, graceMs } = scenario;
  const { pods } = world.cluster;
  const timeoutMs = shortestWaitMs(transition, wait);
  const neverStarted =
    rule === 'unmount-stalled' && pods.some((pod) => pod.deleting && !pod.hasRun);
  const waitMs = timeoutMs + (afterGrace ? graceMs : neverStarted ? IN_FLIGHT_MS : 0) + settleMs;
  // A failure that only its repeats can prove is known at the first repeat after its timeout.
  const repeatsProve =
    rule === 'phantom-mount-failure' ||
    rule === 'volume-unhealthy' ||
    (rule === 'mount-stalled' && pods.some(({ phase }) => phase === 'restarting')) ||
    (rule === 'unmount-stalled' && pods.some(({ published }) => published)) ||
    (isEventsOnly(scenario) &&
      (rule === 'delete-stalled' ||
        move.retries?.some(({ name }) => /^(cacheNotSynced|snapshotDeleteFailed)$/.test(name))));
  if (!move.retries?.length) return waitMs;
  return waitMs + (repeatsProve ? MAX_BACK_OFF_MS : isEventsOnly(scenario) ? NEXT_RETRY_MS : 0);
}

function leavesEvidence(scenario: Scenario, { cluster }: World, { rule }: Due): boolean {
  const { fault, profile } = scenario;
  if (isEventsOnly(scenario)) return fault !== undefined && FAULTS[fault].inEvents.includes(rule);
  // Only the start of an in-tree detach shows.
  return profile.attach !== 'inTree' || !cluster.nodes.some(({ isDetaching }) => isDetaching);
}

function complete(transition: Transition): string | undefined {
  const { scenario, world, move, reaction, memory } = transition;
  if (scenario.fault === undefined || !move.passMs || world.held !== undefined) return undefined;
  // What came and went while the watches were down left no evidence.
  const hasGap = scenario.delivery === 'relisted' && world.heardMs !== undefined;
  const isInLoop = move.is === 'life' && !hasGap;
  for (const wait of (isInLoop ? dueInLoop : due)(situationOf(scenario, world))) {
    const { rule, subject } = wait;
    if (wait.isOptional || !leavesEvidence(scenario, world, wait)) continue;
    if (rule === 'detach-while-in-use' && (memory.toldOfDetach || hasGap)) continue;
    const waitedMs = Math.min(world.waitedMs[waitKey(wait)] ?? 0, world.heardMs ?? Infinity);
    const leftMs = Math.max(0, deadlineMs(transition, wait) - waitedMs);
    const raised = reaction.raised.find((each) => isAbout(each, wait));
    if (raised && raised.afterMs > leftMs)
      return `${rule} ${subject} took ${formatDuration(waitedMs + raised.afterMs)}`;
    const isTold =
      reaction.open.some((each) => isAbout(each, wait)) ||
      (raised && rule === 'detach-while-in-use');
    if (!isTold && (isInLoop || move.passMs > leftMs)) return `${rule} ${subject} was missed`;
  }
  return undefined;
}

function clears({ scenario, world, move, reaction }: Transition): string | undefined {
  if (move.is !== 'rest' || world.held !== undefined) return undefined;
  // Events show that an operation has succeeded, and seldom that nobody wants it any more.
  if (isEventsOnly(scenario) && world.fault !== 'lifted') return undefined;
  const waits = due(situationOf(scenario, world));
  // A mount that has lost its disk stays so when the fault is lifted.
  const lasting = waits.filter(({ rule, isOptional }) =>
    rule === 'detach-while-in-use' ? !isOptional : world.fault === 'active',
  );
  const isDue = (verdict: Verdict): boolean =>
    lasting.some(
      (wait) =>
        operationKey(wait) === operationKey(verdict) &&
        isAbout(verdict, { ...wait, rule: verdict.rule }),
    );
  // Nothing says that phantom failures have stopped, so only a live monitor lets them expire.
  const stuck = reaction.open.find(
    (each) =>
      each.rule !== 'phantom-mount-failure' && !isDue(each) && !endsUnseen(scenario, world, each),
  );
  return stuck && `${titleOf(stuck)} stays open`;
}

const ON_RUNS = Object.entries({ sound, exact, complete, clears });

export function violationIn(transition: Transition): Violation | undefined {
  for (const [property, check] of ON_RUNS) {
    const detail = check(transition);
    if (detail) return { property: property as Property, detail };
  }
  return undefined;
}

export function remember({ move, reaction, memory }: Transition): Memory {
  const { raised, resolved, open } = reaction;
  if (raised.length + resolved.length === 0 && move.is !== 'user') return memory;
  const identityOf = (verdict: Verdict): string => identityIn(move.next, verdict);
  const mayComeAgain = (identity: string): boolean =>
    !open.some((each) => identityOf(each) === identity) &&
    (move.is === 'user' ||
      resolved.some((each) => each.identity === identity && each.resolution === 'gone'));
  const all = [...memory.raised, ...raised.map(identityOf)];
  return {
    raised: all.filter((identity) => !mayComeAgain(identity)).sort(),
    toldOfDetach: memory.toldOfDetach || raised.some(({ rule }) => rule === 'detach-while-in-use'),
  };
}

/** What `live` needs to know of one state or transition of a chart. */
export interface ChartPart {
  name: string;
  wasReached: boolean;
  /** A leaf state with no timeout, no verdict and no tag that lets it rest. */
  waitsUnbounded?: boolean;
}

export function live(parts: ChartPart[]): Violation | undefined {
  const faults = parts.flatMap(({ name, wasReached, waitsUnbounded }) => [
    ...(wasReached ? [] : [`${name} is dead`]),
    ...(waitsUnbounded ? [`${name} waits with no timeout`] : []),
  ]);
  return faults.length > 0 ? { property: 'live', detail: faults.join('; ') } : undefined;
}
