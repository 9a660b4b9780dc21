// Which rules a cluster's input cannot show, and why.
import { RULES } from '../../machines/rules/index.js';
import type { Needs } from '../../machines/rules/rule.js';
import { stateValueOf } from '../../machines/step.js';
import { volumeMachine } from '../../machines/volume.js';
import {
  type ObjectFact,
  objectKindSchema,
  type ReportFact,
  type Step,
} from '../../schemas/fact.js';
import type { NotJudged } from '../../schemas/finding.js';
import type { BlindSpot } from '../../schemas/inspector.js';
import { VOLUME_RULES, type VolumeRule } from '../../schemas/rules.js';
import {
  describeFaults,
  describeMissingInput,
  kindsIn,
  ONLY_UNREADABLE,
  type SourceFault,
} from '../diagnosis/blind-spots.js';
import { inputOfKind, surveySources } from './source-faults.js';
import type { ClusterState } from './state.js';

type UncheckedRule = NotJudged & { rule: VolumeRule };

interface Unchecked {
  notJudged: NotJudged[];
  blindSpots: BlindSpot[];
}

function needsOf(rule: VolumeRule, isLive: boolean): Needs {
  const { needs } = RULES[rule];
  return isLive ? (needs.live ?? needs) : needs;
}

const KUBELET_STEPS: Step[] = [
  'mount',
  'sandbox',
  'run',
  'stop',
  'remove',
  'unmount',
  'teardown',
  'unstage',
];

/** The sort of input that a fact shows to be there. */
export function inputOf(fact: ObjectFact | ReportFact): string {
  if (fact.kind !== 'Report') return fact.kind;
  if (fact.via !== 'log') return fact.via;
  return KUBELET_STEPS.includes(fact.step) ? 'kubeletLog' : 'controllerLog';
}

const isMet = ({ anyOf }: Needs, has: (input: string) => boolean): boolean =>
  anyOf.some((inputs) => inputs.every(has));

const inputsOf = (faults: SourceFault[]): Set<string> =>
  new Set(faults.flatMap(({ kinds }) => kinds.map(inputOfKind)));

/** The rules that a finite input could not have shown. This reads every volume. */
function neverShown(state: ClusterState, has: (input: string) => boolean): UncheckedRule[] {
  const raised = new Set([...state.tables.findings.values()].map(({ finding }) => finding.rule));
  return VOLUME_RULES.flatMap((rule): UncheckedRule[] => {
    const { needs } = RULES[rule];
    const { undecided } = needs;
    const isUndecided =
      undecided &&
      [...state.tables.volumes.values()].some((volume) =>
        undecided.matches(volume.claims, stateValueOf(volumeMachine, volume)),
      );
    if (isUndecided) return [{ rule, needs: undecided.text }];
    return isMet(needs, has) || raised.has(rule) ? [] : [{ rule, needs: needs.text }];
  });
}

const onceEach = (all: NotJudged[]): NotJudged[] =>
  VOLUME_RULES.flatMap((rule) => all.find((each) => each.rule === rule) ?? []);

const withNoInput = (): NotJudged[] =>
  VOLUME_RULES.map((rule) => ({ rule, needs: RULES[rule].needs.text }));

/** The rules that would be out of reach even if no source had a fault. */
function missingFrom(state: ClusterState, has: (input: string) => boolean): Unchecked {
  const { isLive, tables } = state;
  const isUnmet = (rule: VolumeRule): boolean => !isMet(needsOf(rule, isLive), has);
  // Volumes are read only at the end of a finite input, since this is asked at every commit.
  const hasEnded =
    !isLive && [...tables.sources.values()].every(({ heardUntil }) => heardUntil !== undefined);
  const notJudged = hasEnded
    ? neverShown(state, has)
    : VOLUME_RULES.filter(isUnmet).map((rule) => ({ rule, needs: needsOf(rule, isLive).text }));
  if (notJudged.length === 0) return { notJudged, blindSpots: [] };

  const rules = notJudged.map(({ rule }) => rule);
  const wanted: string[] = rules
    .filter(isUnmet)
    .flatMap((rule) => needsOf(rule, isLive).anyOf.flat());
  const kinds = objectKindSchema.options.filter(
    (kind) => wanted.includes(inputOfKind(kind)) && !has(inputOfKind(kind)),
  );
  const others = notJudged.flatMap(({ rule, needs }) => (isUnmet(rule) ? [] : needs));
  const words = describeMissingInput(kinds, others, isLive);
  return { notJudged, blindSpots: [{ reason: 'missing-input', rules, ...words }] };
}

const FAULTS = ['silent', 'listing', 'forbidden', 'incomplete-list'] as const;

function needFor(reason: SourceFault['reason'], faults: SourceFault[]): string {
  if (reason === 'silent') return 'a collector that is heard';
  if (reason === 'listing') return 'the list to end';
  const need = reason === 'forbidden' ? 'access to' : 'a complete list of';
  return `${need} ${kindsIn(faults)}`;
}

/** The rules that the sources' faults put out of reach, and the inputs that those faults touch. */
function lostToFaults(state: ClusterState): Unchecked & { lost: Set<string> } {
  const { meta, isLive } = state;
  const { followed, faults } = surveySources(state);
  const lost = inputsOf(faults);
  const has = (input: string): boolean =>
    followed.some((kind) => inputOfKind(kind) === input) ||
    (meta.seen.includes(input) && !lost.has(input));

  const notJudged: NotJudged[] = [];
  const blindSpots = FAULTS.flatMap((reason): BlindSpot[] => {
    const own = faults.filter((fault) => fault.reason === reason);
    if (own.length === 0) return [];
    const inputs = inputsOf(own);
    const isToBlame = (needs: Needs): boolean =>
      !isMet(needs, has) && needs.anyOf.flat().some((input) => inputs.has(input) && !has(input));
    // A list holds up the whole cluster, whatever its other sources show.
    const rules = VOLUME_RULES.filter(
      (rule) => reason === 'listing' || isToBlame(needsOf(rule, isLive)),
    );
    const needs = needFor(reason, own);
    notJudged.push(...rules.map((rule) => ({ rule, needs })));
    return [{ reason, rules, ...describeFaults(reason, own, isLive) }];
  });
  return { notJudged, blindSpots, lost };
}

/** What is not being judged in a cluster as it stands, and why. */
export function blindSpotsOf(state: ClusterState): Unchecked {
  const { meta, isLive } = state;
  // A damaged record can name a cluster, but neither makes it live nor starts its clock.
  if (!isLive && meta.clock === 0 && meta.seen.length === 0) {
    const spot: BlindSpot = { reason: 'unreadable', rules: [...VOLUME_RULES], ...ONLY_UNREADABLE };
    return { notJudged: withNoInput(), blindSpots: [spot] };
  }
  const { lost, notJudged, blindSpots } = lostToFaults(state);
  const missing = missingFrom(state, (input) => meta.seen.includes(input) || lost.has(input));
  return {
    notJudged: onceEach([...notJudged, ...missing.notJudged]),
    blindSpots: [...blindSpots, ...missing.blindSpots],
  };
}

/** The rules that the facts so far could not have shown in some cluster. */
export function notJudged(clusters: ClusterState[]): NotJudged[] {
  if (clusters.length === 0) return withNoInput();
  return onceEach(
    clusters.flatMap((state) => [
      ...lostToFaults(state).notJudged,
      ...neverShown(state, (input) => state.meta.seen.includes(input)),
    ]),
  );
}
