// What the monitor must do on every run of the model.
import { SECOND_MS } from '../../schemas/duration.js';
import type { Resolution } from '../../schemas/finding.js';
import { STALL_RULES, type VolumeRule } from '../../schemas/rules.js';
import { FAULTS } from './faults.js';
import { type Due, due, dueInLoop } from './truth.js';
import { type Move, type Scenario, situationOf, timeoutOf, type World } from './world.js';

export const PROPERTIES = {
  sound: 'With no fault, no run raises a finding.',
  complete:
    'A fault that lasts raises its rule within timeout, grace and settling, when its evidence is delivered.',
  clears: 'Once the fault is lifted and the recovery is delivered, no stall stays open.',
  exact: 'A fault raises only the rules listed for it, each once.',
  live: 'No chart state or transition is dead, and every state has a timeout or a stated reason to rest.',
} as const;
export type Property = keyof typeof PROPERTIES;

export interface Violation {
  property: Property;
  detail: string;
}

/** A finding, as far as the properties look at it. */
export interface Verdict {
  rule: VolumeRule;
  /** The pod and the node that it is about, as the model names them. */
  subjects: string[];
  /** Its labels, which are the same for a recurrence. */
  identity: string;
}

/** What the monitor did during one move. */
export interface Reaction {
  raised: (Verdict & { afterMs: number })[];
  resolved: (Verdict & { resolution: Resolution })[];
  open: Verdict[];
}

/** What the properties remember of a run. */
export interface Memory {
  /** The findings raised so far, until a user's action gives them cause to come again. */
  raised: string[];
  /** The rules raised since the cluster last rested. */
  recent: VolumeRule[];
}

export interface Transition {
  scenario: Scenario;
  world: World;
  move: Move;
  reaction: Reaction;
  memory: Memory;
}

/** The others tell of damage that lifting their fault does not undo. */
const ENDS_WITH_FAULT: VolumeRule[] = [
  ...STALL_RULES,
  'claim-deleted-in-use',
  'volume-unhealthy',
  'attach-flapping',
];

/** In a loop, the pods and nodes of one finding come and go. */
const identityIn = ({ cluster }: World, { rule, identity }: Verdict): string =>
  cluster.loop === 'none' ? identity : rule;

const isEventsOnly = ({ delivery }: Scenario): boolean => delivery === 'events-only';

/** The cluster has just had all the time that it needs, and the monitor has received everything. */
const hasSettled = ({ world, move }: Transition): boolean =>
  move.is === 'rest' && world.held === undefined;

function sound({ move, reaction }: Transition): string | undefined {
  const [first] = reaction.raised;
  return first && move.next.fault === 'dormant'
    ? `${first.rule} was raised with no fault`
    : undefined;
}

function exact({ scenario, move, reaction, memory }: Transition): string | undefined {
  if (scenario.fault === undefined) return undefined;
  const { raises, alsoFromEvents = [] } = FAULTS[scenario.fault];
  const allowed = isEventsOnly(scenario) ? [...raises, ...alsoFromEvents] : raises;
  const seen = [...memory.raised];
  for (const verdict of reaction.raised) {
    const [{ rule }, identity] = [verdict, identityIn(move.next, verdict)];
    if (!allowed.includes(rule)) return `${rule} is not a rule of this fault`;
    if (seen.includes(identity)) return `${rule} was raised a second time`;
    seen.push(identity);
  }
  return undefined;
}

/** A failure that only its repeats can prove is known at the first repeat after its timeout. */
const RETRY_MS = 122 * SECOND_MS;
/** With Events alone, a new pod is tied to an attach that is already failing only by its next retry. */
const NEXT_RETRY_MS = 4 * SECOND_MS;
/** A pod that never started may have left a NodeStage call running. It stands in for its grace. */
const IN_FLIGHT_MS = 20 * SECOND_MS;

function deadlineMs({ scenario, world, move }: Transition, wait: Due): number {
  const { rule, afterGrace } = wait;
  const { settleMs, graceMs } = scenario;
  const isDriversWord = rule === 'mount-without-attach' || scenario.fault === 'disk-deleted';
  const timeoutMs = timeoutOf(scenario, wait) ?? (isDriversWord ? 2 * settleMs : 0);
  const neverStarted =
    rule === 'unmount-stalled' && world.cluster.pods.some((pod) => pod.deleting && !pod.hasRun);
  const waitMs = timeoutMs + (afterGrace ? graceMs : neverStarted ? IN_FLIGHT_MS : 0) + settleMs;
  const repeatsProve =
    rule === 'phantom-mount-failure' ||
    rule === 'volume-unhealthy' ||
    scenario.fault === 'remount-fails' ||
    (rule === 'unmount-stalled' && scenario.fault === 'unpublish-fails') ||
    (isEventsOnly(scenario) &&
      (rule === 'delete-stalled' ||
        scenario.fault === 'secret-never-syncs' ||
        scenario.fault === 'snapshot-delete-fails'));
  if (!move.retries?.length) return waitMs;
  return waitMs + (repeatsProve ? RETRY_MS : isEventsOnly(scenario) ? NEXT_RETRY_MS : 0);
}

function complete(transition: Transition): string | undefined {
  const { scenario, world, move, reaction, memory } = transition;
  // The pods that came and went while the watches were down left no evidence.
  const hasGap = scenario.delivery === 'relisted' && world.wasHeld;
  const isInLoop = move.is === 'life' && !hasGap;
  if (!(hasSettled(transition) || isInLoop) || scenario.fault === undefined) return undefined;
  const isShown = (rule: VolumeRule): boolean =>
    !isEventsOnly(scenario) ||
    (scenario.fault !== undefined && FAULTS[scenario.fault].inEvents.includes(rule));
  for (const wait of (isInLoop ? dueInLoop : due)(situationOf(scenario, world))) {
    const isIt = ({ rule, subjects }: Verdict): boolean =>
      rule === wait.rule && (wait.subject === '' || subjects.includes(wait.subject));
    if (!isShown(wait.rule)) continue;
    if (!reaction.open.some(isIt)) return `${wait.rule} ${wait.subject} was missed`;
    const afterMs = reaction.raised.find(isIt)?.afterMs ?? 0;
    if (afterMs > deadlineMs(transition, wait))
      return `${wait.rule} ${wait.subject} took ${afterMs / SECOND_MS}s`;
  }
  // A detach that began and was made good while the watches were down left no evidence.
  const rule = 'detach-while-in-use';
  const wasRaised =
    memory.recent.includes(rule) ||
    [...reaction.raised, ...reaction.open].some((each) => each.rule === rule);
  const wasDelivered = isShown(rule) && !hasGap;
  return world.cluster.detachedUnderMount && wasDelivered && !wasRaised
    ? `${rule} was missed`
    : undefined;
}

function clears(transition: Transition): string | undefined {
  const { scenario, world, reaction } = transition;
  if (!hasSettled(transition) || world.fault !== 'lifted') return undefined;
  // No Event tells that a claim, a PV or a snapshot is gone.
  const { claimDeleting, snapshotDeleting } = world.cluster;
  const endsUnseen = (rule: VolumeRule): boolean =>
    isEventsOnly(scenario) &&
    (rule === 'snapshot-stalled'
      ? snapshotDeleting
      : claimDeleting && /^(provision|resize|modify|delete)-/.test(rule));
  const stuck = reaction.open.find(
    ({ rule }) => ENDS_WITH_FAULT.includes(rule) && !endsUnseen(rule),
  );
  return stuck && `${stuck.rule} stays open`;
}

const ON_RUNS = { sound, exact, complete, clears };

export function violationIn(transition: Transition): Violation | undefined {
  for (const [property, check] of Object.entries(ON_RUNS)) {
    const detail = check(transition);
    if (detail) return { property: property as Property, detail };
  }
  return undefined;
}

export function remember({ move, reaction, memory }: Transition): Memory {
  const { raised, resolved, open } = reaction;
  if (raised.length + resolved.length === 0 && move.is === undefined) return memory;
  const identityOf = (verdict: Verdict): string => identityIn(move.next, verdict);
  const mayComeAgain = (identity: string): boolean =>
    !open.some((each) => identityOf(each) === identity) &&
    (move.is === 'user' ||
      resolved.some((each) => each.identity === identity && each.resolution === 'gone'));
  const all = [...memory.raised, ...raised.map(identityOf)];
  const recent = move.is === 'rest' ? [] : [...memory.recent, ...raised.map(({ rule }) => rule)];
  return {
    raised: all.filter((identity) => !mayComeAgain(identity)).sort(),
    recent: [...new Set(recent)].sort(),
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
