// The `exact` property: each finding is held against what is due in the physical state.
import { BOTH } from './cluster.js';
import { FAULTS } from './faults.js';
import {
  ATTACH_RULES,
  operationKey,
  type Scenario,
  situationOf,
  type World,
  waitKey,
} from './scenario.js';
import { nodeName, podName } from './step.js';
import {
  endsUnseen,
  identityIn,
  isAbout,
  isEventsOnly,
  type Reaction,
  shortestWaitMs,
  type Transition,
  titleOf,
  type Verdict,
} from './transition.js';
import { type Due, due } from './truth.js';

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
    const wasUnhealthy =
      verdict.rule === 'volume-unhealthy' &&
      world.fault === 'lifted' &&
      scenario.delivery === 'relisted';
    const isExcused =
      wasUnhealthy || mayStandIn(scenario, verdict) || endsUnseen(scenario, world, verdict);
    return isExcused ? undefined : 'is not true';
  }
  if (isTooEarly(transition, wait, verdict.afterMs)) return 'came before its timeout';
  if (verdict.severity !== (wait.severity ?? verdict.severity)) return `is ${verdict.severity}`;
  const { incidentCulprit } = verdict;
  if (incidentCulprit && !waits.some(({ culprit }) => culprit === incidentCulprit))
    return `is in an incident that is blamed on ${incidentCulprit}`;
  return wrongPod(transition, verdict) ?? wrongNode(transition, verdict, wait);
}

export function exact(transition: Transition): string | undefined {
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
