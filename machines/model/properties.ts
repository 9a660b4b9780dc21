// What the monitor must do on every run of the model.
import { formatDuration, SECOND_MS } from '../../schemas/duration.js';
import type { Resolution, Severity } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { BOTH } from './cluster.js';
import { FAULTS } from './faults.js';
import { dueInLoop } from './loop.js';
import { MAX_BACK_OFF_MS } from './periods.js';
import {
  ATTACH_RULES,
  type Move,
  operationKey,
  type Scenario,
  situationOf,
  timeoutOf,
  type World,
  waitKey,
} from './scenario.js';
import { nodeName, podName } from './step.js';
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

/** A finding, as far as the properties look at it. */
export interface Verdict {
  rule: VolumeRule;
  /** The pod and the node that it is about, as the model names them. */
  subjects: string[];
  /** Its labels, which are the same for a recurrence. */
  identity: string;
  severity: Severity;
  /** The node that it says has the volume. */
  holder: string | undefined;
  /** The node that its labels send people to, and the one that its incident is blamed on. */
  culprit: string | undefined;
  incidentCulprit: string | undefined;
  incident: string;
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
  /** A detach under a mount has been reported. Its finding may end while the damage stays. */
  toldOfDetach: boolean;
}

export const NO_MEMORY: Memory = { raised: [], toldOfDetach: false };

export interface Transition {
  scenario: Scenario;
  world: World;
  move: Move;
  reaction: Reaction;
  memory: Memory;
}

/** In a loop, the pods and nodes of one finding come and go. */
const identityIn = ({ cluster }: World, { rule, identity }: Verdict): string =>
  cluster.loop === 'none' ? identity : rule;

const isEventsOnly = ({ delivery }: Scenario): boolean => delivery === 'events-only';

const isAbout = ({ rule, subjects }: Verdict, wait: Due): boolean =>
  rule === wait.rule && (wait.subject === '' || subjects.includes(wait.subject));

const titleOf = ({ rule, subjects }: Verdict): string => [rule, ...subjects].join(' ');

function sound({ move, reaction }: Transition): string | undefined {
  const [first] = reaction.raised;
  return first && move.next.fault === 'dormant'
    ? `${first.rule} was raised with no fault`
    : undefined;
}

/** A rule with no timeout waits for the watches to agree, and longer for a driver's word of a loss. */
function shortestWaitMs({ scenario, world }: Transition, wait: Due): number {
  const isDriversWord =
    wait.rule === 'mount-without-attach' ||
    (wait.rule === 'volume-lost' && world.cluster.diskFlaw === 'notFound');
  return timeoutOf(scenario, wait) ?? (isDriversWord ? 3 : 1) * scenario.settleMs;
}

/** A wait that has changed its reason or its pod may be overdue by the time of the whole operation. */
function isTooEarly(transition: Transition, wait: Due, afterMs: number): boolean {
  const { scenario, world } = transition;
  if (wait.rule === 'attach-flapping') return false;
  const waitedMs = world.waitedMs[waitKey(wait)] ?? 0;
  const awaitedMs = world.awaitedMs[operationKey(wait)] ?? 0;
  const rules =
    awaitedMs > waitedMs && ATTACH_RULES.includes(wait.rule) ? ATTACH_RULES : [wait.rule];
  const waitsMs = rules.map((rule) => shortestWaitMs(transition, { ...wait, rule }));
  // Any other wait may begin long after the grace period that holds it up.
  const graceMs = wait.rule === 'teardown-stalled' && wait.afterGrace ? scenario.graceMs : 0;
  return awaitedMs + afterMs < Math.min(...waitsMs) + graceMs;
}

function wrongPod({ scenario, move }: Transition, { subjects }: Verdict): string | undefined {
  const { pods, loop } = move.next.cluster;
  const nodes = BOTH.filter((node) => subjects.includes(nodeName(node)));
  if (nodes.length === 0 || loop !== 'none' || scenario.profile.stateful) return undefined;
  const stray = BOTH.find(
    (pod) =>
      subjects.includes(podName(pod)) && !nodes.some((node) => node === (pods[pod].node ?? node)),
  );
  return stray === undefined ? undefined : `names ${podName(stray)}, which is not there`;
}

function wrongNode({ scenario }: Transition, verdict: Verdict, wait: Due): string | undefined {
  const { holder, culprit } = verdict;
  // No Event names the node that has the volume.
  const isUnknown = holder === undefined && isEventsOnly(scenario);
  if (wait.rule === 'attached-elsewhere' && holder !== wait.holder && !isUnknown)
    return `says that ${holder ?? 'no known node'} has the volume, and ${wait.holder ?? 'none'} has it`;
  // The label falls back on the node that waits only where no holder is known.
  if (wait.rule === 'attached-elsewhere' && holder === undefined) return undefined;
  const isWrong = culprit !== undefined && wait.culprit !== undefined && culprit !== wait.culprit;
  return isWrong ? `blames ${culprit}` : undefined;
}

/** No Event tells that a claim, a PV or a snapshot is gone, or that a PV is back. */
function endsUnseen(scenario: Scenario, { cluster }: World, { rule }: Verdict): boolean {
  if (!isEventsOnly(scenario)) return false;
  if (rule === 'snapshot-stalled') return cluster.snapshotDeleting;
  if (rule === 'volume-lost') return scenario.fault === 'pv-removed';
  // Nor that a file system has no pod left to grow it.
  if (cluster.resize === 'node' && !cluster.pods.some(({ phase }) => phase === 'running'))
    return rule === 'resize-stalled';
  return cluster.claimDeleting && /^(provision|resize|modify|delete)-/.test(rule);
}

const mayStandIn = (scenario: Scenario, { rule }: Verdict): boolean =>
  isEventsOnly(scenario) &&
  !!scenario.fault &&
  !!FAULTS[scenario.fault].alsoFromEvents?.includes(rule);

/** An attach that has failed for one pod is still overdue when it is refused to the next. */
const goesOnAs = ({ waitedMs, awaitedMs }: World, verdict: Verdict, wait: Due): boolean =>
  verdict.rule === 'attach-stalled' &&
  isAbout(verdict, { ...wait, rule: verdict.rule }) &&
  wait.rule === 'attached-elsewhere' &&
  (awaitedMs[operationKey(wait)] ?? 0) > (waitedMs[waitKey(wait)] ?? 0);

function untrue(transition: Transition, verdict: Reaction['raised'][number]): string | undefined {
  const { scenario, world, move } = transition;
  const waits = [world, move.next].flatMap((each) => due(situationOf(scenario, each)));
  const wait =
    waits.find((each) => isAbout(verdict, each)) ??
    waits.find((each) => goesOnAs(world, verdict, each));
  if (!wait) {
    // Kubelet never says that a volume is well again, so a list shows only that it was not.
    if (
      verdict.rule === 'volume-unhealthy' &&
      world.fault === 'lifted' &&
      scenario.delivery === 'relisted'
    )
      return undefined;
    return mayStandIn(scenario, verdict) || endsUnseen(scenario, world, verdict)
      ? undefined
      : 'is not true';
  }
  if (isTooEarly(transition, wait, verdict.afterMs)) return 'came before its timeout';
  if (verdict.severity !== (wait.severity ?? verdict.severity)) return `is ${verdict.severity}`;
  const { incidentCulprit } = verdict;
  if (incidentCulprit && !waits.some(({ culprit }) => culprit === incidentCulprit))
    return `is in an incident that is blamed on ${incidentCulprit}`;
  return wrongPod(transition, verdict) ?? wrongNode(transition, verdict, wait);
}

function exact(transition: Transition): string | undefined {
  const { move, reaction, memory } = transition;
  const seen = [...memory.raised];
  for (const verdict of reaction.raised) {
    const identity = identityIn(move.next, verdict);
    const fault =
      seen.includes(identity) && !mayStandIn(transition.scenario, verdict)
        ? 'was raised a second time'
        : untrue(transition, verdict);
    if (fault) return `${titleOf(verdict)} ${fault}`;
    seen.push(identity);
  }
  // Events do not tie a pod that has no node to its claim.
  if (isEventsOnly(transition.scenario)) return undefined;
  const [first] = reaction.open;
  const apart = reaction.open.find(({ incident }) => incident !== first?.incident);
  return first && apart && `${titleOf(first)} and ${titleOf(apart)} are two incidents`;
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
