// Judges a drain of one node: what it does to each volume, and what could not be checked.
import { podLabel, someOf } from '../../../machines/rules/common.js';
import { RULES } from '../../../machines/rules/index.js';
import { aimedAt } from '../../../machines/rules/steps.js';
import { type Finding, worstFirst } from '../../../schemas/finding.js';
import type { Incident } from '../../../schemas/incident.js';
import { type BlindSpot, isOptionalLack } from '../../../schemas/inspector.js';
import {
  type DrainedVolume,
  isAtRisk,
  PREFLIGHT_SCOPE,
  type Preflight,
  preflightSchema,
  type Risk,
  volumeLabel,
} from '../../../schemas/preflight.js';
import { counted } from '../../program/terminal.js';
import { incidentsOf } from '../incidents.js';
import { type Destinations, destinationsOf } from './destinations.js';
import { movingPods, type NodeState, type NodeVolume, staysInDrain } from './node-state.js';
import {
  driverIncidents,
  isAbout,
  isForOneNode,
  losesDisk,
  nodeNotReady,
  obstaclesOf,
  openFinding,
  pluginMissing,
} from './risks.js';

const MAX_DESTINATIONS = 10;
const OUTCOMES = preflightSchema.shape.volumes.element.shape.outcome.options;

/** Under these, what is known of the cluster may be long past. */
const OUT_OF_DATE: BlindSpot['reason'][] = ['silent', 'behind', 'listing', 'monitor-failing'];

type Effect = Pick<DrainedVolume, 'outcome' | 'summary'>;

function effectOn(
  state: NodeState,
  volume: NodeVolume,
  isBlocked: boolean,
  destinations: string[],
): Effect {
  const { pods, isEphemeral, claimLabel, claim, persistentVolume } = volume;
  if (losesDisk(volume)) {
    const unless = persistentVolume ? '' : ', unless its PV says Retain';
    return { outcome: 'destroyed', summary: `The drain destroys its disk${unless}.` };
  }
  if (isBlocked) return { outcome: 'blocked', summary: 'Its pods may not come back on it.' };
  if (pods.length === 0) {
    return state.objects.showsAll('Pod')
      ? { outcome: 'stays', summary: 'No pod here uses it, so the drain leaves it as it is.' }
      : { outcome: 'unknown', summary: 'It is on the node, but its pods are not in the input.' };
  }
  if (pods.every(staysInDrain))
    return { outcome: 'stays', summary: 'It stays, since the drain leaves its pods running.' };
  if (isEphemeral)
    return { outcome: 'deleted', summary: 'It is ephemeral, and is deleted with its pod.' };
  if (movingPods(volume).length === 0)
    return { outcome: 'released', summary: 'Its pods here have finished, and are only deleted.' };
  return destinations.length > 0 && ((claim && persistentVolume) || !claimLabel)
    ? { outcome: 'moves', summary: `It can follow its pods, for example to ${destinations[0]}.` }
    : {
        outcome: 'unknown',
        summary: 'Its pods are evicted, and the input does not show what follows.',
      };
}

function gapsOfVolume(state: NodeState, volume: NodeVolume, destinations: string[]): string[] {
  const { pods, claimLabel, claim, persistentVolume, isEphemeral } = volume;
  const isEvicted = !pods.every(staysInDrain);
  const needsObjects = isEvicted && claimLabel !== undefined && !isEphemeral;
  return [
    pods.length === 0 && !state.objects.showsAll('Pod') && 'Which pods use it.',
    needsObjects && !claim && 'Whether its claim is Terminating: the claim is not in the input.',
    needsObjects &&
      !persistentVolume &&
      'Whether it is local or tied to a zone: its PV is not in the input.',
    movingPods(volume).length > 1 &&
      isForOneNode(volume) &&
      destinations.length > 1 &&
      'Whether its pods land on one node, as ReadWriteOnce needs: only pod affinity sees to that.',
  ].filter((gap) => gap !== false);
}

/** A row of a table of pods has neither a UID nor volumes. */
const podsWithoutSpec = ({ pods }: NodeState): string[] =>
  pods.flatMap((pod) => (!pod.uid && pod.volumes.length === 0 && podLabel(pod)) || []);

function gapsOfNode(state: NodeState, blindSpots: BlindSpot[]): string[] {
  const { node, objects, listedNamespaces } = state;
  // A file does not say that it was made with --all-namespaces, but this is what that looks like.
  const spansNamespaces = listedNamespaces.length > 1 && listedNamespaces.includes('kube-system');
  const vague = podsWithoutSpec(state);
  const covered = listedNamespaces.length > 0 ? `outside ${someOf(listedNamespaces)}, or ` : '';
  return [
    !objects.showsAll('Pod') &&
      !spansNamespaces &&
      `Pods on the node that are ${covered}not in the input.`,
    vague.length > 0 && `The volumes of ${someOf(vague)}, which a table of pods does not show.`,
    !node && 'Whether the node is Ready: its Node object is not in the input.',
    ...blindSpots
      .filter(({ reason }) => !isOptionalLack(reason))
      .map(({ rules, message }) =>
        rules.length > 0 ? `Findings of ${someOf(rules)}. ${message}` : message,
      ),
  ].filter((gap) => gap !== false);
}

/** Why nothing can be said, if nothing can. */
function blindness(state: NodeState, blindSpots: BlindSpot[]): string | undefined {
  const { pods, volumes, objects, listedNamespaces } = state;
  const outOfDate = blindSpots.find(({ reason }) => OUT_OF_DATE.includes(reason));
  if (outOfDate) return outOfDate.message;
  const used = volumes.filter((volume) => volume.pods.length > 0);
  if (used.length > 0) {
    const isKnown = used.some((each) => each.persistentVolume ?? !each.claimLabel);
    return isKnown ? undefined : 'The input has none of their PVs.';
  }
  if (objects.showsAll('Pod')) return undefined;
  const showsPods = listedNamespaces.length > 0 || pods.length > podsWithoutSpec(state).length;
  return showsPods && volumes.length === 0
    ? undefined
    : "The input does not show the node's pods with their volumes.";
}

function verdictOn(
  { name }: NodeState,
  { risks, volumes, notChecked }: Pick<Preflight, 'risks' | 'volumes' | 'notChecked'>,
  blind: string | undefined,
): Pick<Preflight, 'verdict' | 'summary'> {
  const atRisk = volumes.filter(isAtRisk).length;
  const all = counted(volumes.length, 'volume');
  if (atRisk > 0 || risks.length > 0) {
    const what = atRisk > 0 ? ` (${atRisk} of ${all} at risk)` : '';
    return { verdict: 'at-risk', summary: `Draining node ${name} is not safe${what}.` };
  }
  if (blind) {
    const summary = `Cannot tell what draining node ${name} does to its volumes. ${blind}`;
    return { verdict: 'unknown', summary };
  }
  const unknown = volumes.filter(({ outcome }) => outcome === 'unknown').length;
  const gap = unknown > 0 ? `${unknown} of them could not be judged` : 'not all could be checked';
  const but = notChecked.length > 0 ? `, but ${gap}` : '';
  return {
    verdict: 'no-known-risk',
    summary: `Nothing is known against draining node ${name} (${all})${but}.`,
  };
}

/** What is open in one cluster, and what is not being judged there. */
export interface ClusterHealth {
  /** Worst first. */
  findings: Finding[];
  incidents: Incident[];
  blindSpots: BlindSpot[];
}

export function healthOf(
  cluster: string,
  all: Finding[],
  blindSpots: BlindSpot[] = [],
): ClusterHealth {
  const findings = all
    .filter((each) => each.status === 'open' && each.cluster === cluster)
    .sort(worstFirst);
  return { findings, incidents: incidentsOf(findings), blindSpots };
}

export function preflightOf(
  state: NodeState,
  { findings, incidents, blindSpots }: ClusterHealth,
): Preflight {
  const { name, cluster, access } = state;
  const aimed = (risk: Risk): Risk => ({
    ...risk,
    nextSteps: risk.nextSteps.map((step) => (access ? aimedAt(access, step) : step)),
  });
  const obstacles = new Map(state.volumes.map((volume) => [volume, obstaclesOf(volume)]));
  const heldBack = new Set(
    [...obstacles].flatMap(([{ pods }, own]) => (own.length > 0 ? pods : [])),
  );
  const placed = destinationsOf(
    state,
    state.volumes.filter(
      (volume) => movingPods(volume).length > 0 && obstacles.get(volume)?.length === 0,
    ),
  );
  for (const [{ pods }, { risk }] of placed) if (risk) for (const pod of pods) heldBack.add(pod);
  const ofNode = nodeNotReady(state);
  const gaps = new Map(gapsOfNode(state, blindSpots).map((what) => [what, [] as string[]]));

  function judge(volume: NodeVolume): DrainedVolume {
    const found: Destinations = placed.get(volume) ?? { nodes: [], notChecked: [] };
    const blocking = [
      ...(obstacles.get(volume) ?? []),
      ...(found.risk ? [found.risk] : []),
      ...pluginMissing(state, volume),
    ];
    const isHeldBack = placed.has(volume) && movingPods(volume).every((pod) => heldBack.has(pod));
    const nodes = isHeldBack ? [] : found.nodes;
    const own = findings.filter((finding) => isAbout(finding, volume));
    const others = incidents.filter(({ id }) => own.every(({ incident }) => incident !== id));
    const isMoving = movingPods(volume).length > 0;
    const ofDriver = isMoving ? driverIncidents(volume, [name, ...nodes], others) : [];
    const isStuck = own.some(({ rule }) => rule !== 'source-silent' && RULES[rule].isStuck);
    const isBlocked =
      blocking.length > 0 || (isMoving && (isStuck || ofDriver.length > 0 || ofNode.length > 0));
    const effect: Effect =
      isHeldBack && !isBlocked
        ? { outcome: 'blocked', summary: "It waits for its pod's other volumes." }
        : effectOn(state, volume, isBlocked, nodes);
    const judged: DrainedVolume = {
      name: volume.names[0] ?? null,
      claim: volume.claimLabel ?? null,
      driver: volume.driver ?? null,
      pods: volume.pods.flatMap((pod) => podLabel(pod) ?? []).sort(),
      ...effect,
      destinations: nodes.slice(0, MAX_DESTINATIONS),
      risks: [...blocking, ...own.map(openFinding), ...ofDriver].map(aimed),
    };
    for (const what of [...gapsOfVolume(state, volume, nodes), ...found.notChecked])
      gaps.set(what, [...(gaps.get(what) ?? []), volumeLabel(judged)]);
    return judged;
  }

  const rank = (volume: DrainedVolume): number =>
    OUTCOMES.indexOf(volume.outcome) + (isAtRisk(volume) ? 0 : OUTCOMES.length);
  const volumes = state.volumes
    .map(judge)
    .sort((a, b) => rank(a) - rank(b) || (volumeLabel(a) < volumeLabel(b) ? -1 : 1));
  // Such as a pod that cannot be torn down, for which the drain would wait.
  const ofOtherVolumes = findings.filter(
    (finding) =>
      finding.nodes.includes(name) && !state.volumes.some((volume) => isAbout(finding, volume)),
  );
  const parts = {
    risks: [...ofNode, ...ofOtherVolumes.map(openFinding)],
    volumes,
    notChecked: [...gaps].map(([what, labels]) => ({ what, volumes: labels.sort() })),
  };
  const verdict = verdictOn(state, parts, blindness(state, blindSpots));
  return { cluster, node: name, ...verdict, scope: PREFLIGHT_SCOPE, ...parts };
}
