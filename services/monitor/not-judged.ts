// Which rules a cluster's input cannot show, and why.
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

interface Needs {
  /** Each entry is a set of inputs that is enough. */
  anyOf: string[][];
  needs: string;
}

type UnjudgedRule = NotJudged & { rule: VolumeRule };

interface Unjudged {
  notJudged: NotJudged[];
  blindSpots: BlindSpot[];
}

const MOUNT_MESSAGES = [['event'], ['kubeletLog']];
const MESSAGES = [['event'], ['controllerLog']];
const ATTACHMENTS = [['VolumeAttachment'], ['Node']];

const NEEDS: Record<VolumeRule, Needs> = {
  'provision-stalled': {
    anyOf: [['PersistentVolumeClaim'], ...MESSAGES],
    needs: 'PersistentVolumeClaims or Events',
  },
  'schedule-blocked': { anyOf: [['Pod'], ...MESSAGES], needs: 'Pods or Events' },
  'attached-elsewhere': {
    anyOf: [...ATTACHMENTS, ...MESSAGES],
    needs: 'Events, VolumeAttachments or Nodes',
  },
  'attach-stalled': {
    anyOf: [...ATTACHMENTS, ...MESSAGES],
    needs: 'Events, VolumeAttachments or Nodes',
  },
  'mount-stalled': { anyOf: MOUNT_MESSAGES, needs: 'Events or the kubelet log' },
  'unmount-stalled': {
    anyOf: [['Node', 'Pod'], ['kubeletLog']],
    needs: 'Nodes and Pods, or the kubelet log',
  },
  'detach-stalled': {
    anyOf: [['VolumeAttachment'], ['Node', 'Pod'], ['controllerLog']],
    needs: 'VolumeAttachments, Nodes and Pods, or the controller manager log',
  },
  'teardown-stalled': { anyOf: [['Pod'], ['kubeletLog']], needs: 'Pods or the kubelet log' },
  'resize-stalled': {
    anyOf: [['PersistentVolumeClaim'], ...MESSAGES],
    needs: 'PersistentVolumeClaims or Events',
  },
  'delete-stalled': {
    anyOf: [['PersistentVolume'], ...MESSAGES],
    needs: 'PersistentVolumes or Events',
  },
  'double-attach': {
    anyOf: ATTACHMENTS.map((kinds) => [...kinds, 'PersistentVolume']),
    needs: 'PersistentVolumes, with VolumeAttachments or Nodes',
  },
  'detach-while-in-use': {
    anyOf: [['Node'], ['VolumeAttachment', 'Pod'], ['controllerLog']],
    needs: 'Nodes, VolumeAttachments and Pods, or the controller manager log',
  },
  'mount-without-attach': { anyOf: MOUNT_MESSAGES, needs: 'Events or the kubelet log' },
  'volume-lost': {
    anyOf: [['PersistentVolumeClaim'], ...MESSAGES],
    needs: 'PersistentVolumeClaims or Events',
  },
  'phantom-mount-failure': { anyOf: MOUNT_MESSAGES, needs: 'Events or the kubelet log' },
};

/** Only its class or its Events tell a claim that is stuck from one that waits for a consumer. */
const LIVE_NEEDS: Record<VolumeRule, Needs> = {
  ...NEEDS,
  'provision-stalled': {
    anyOf: [['PersistentVolumeClaim', 'StorageClass'], ...MESSAGES],
    needs: 'PersistentVolumeClaims and StorageClasses, or Events',
  },
};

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

/** A Pending claim may be waiting for its first consumer, and nothing seen says whether it is. */
function hasUnexplainedClaim({ tables }: ClusterState): boolean {
  for (const { claims, value } of tables.volumes.values()) {
    const isPending = claims.some((claim) => !claim.deleted && claim.phase === 'Pending');
    if (isPending && (value ?? '"unknown"').includes('"unknown"')) return true;
  }
  return false;
}

const isMet = ({ anyOf }: Needs, has: (input: string) => boolean): boolean =>
  anyOf.some((inputs) => inputs.every(has));

const inputsOf = (faults: SourceFault[]): Set<string> =>
  new Set(faults.flatMap(({ kinds }) => kinds.map(inputOfKind)));

/** The rules that a finite input could not have shown. This reads every volume. */
function neverShown(state: ClusterState, has: (input: string) => boolean): UnjudgedRule[] {
  const raised = new Set([...state.tables.findings.values()].map(({ finding }) => finding.rule));
  return VOLUME_RULES.flatMap((rule): UnjudgedRule[] => {
    if (rule === 'provision-stalled' && hasUnexplainedClaim(state)) {
      return [{ rule, needs: "the Pending claim's Events or StorageClass" }];
    }
    return isMet(NEEDS[rule], has) || raised.has(rule) ? [] : [{ rule, needs: NEEDS[rule].needs }];
  });
}

const onceEach = (all: NotJudged[]): NotJudged[] =>
  VOLUME_RULES.flatMap((rule) => all.find((each) => each.rule === rule) ?? []);

const withNoInput = (): NotJudged[] =>
  VOLUME_RULES.map((rule) => ({ rule, needs: NEEDS[rule].needs }));

/** The rules that would be out of reach even if no source had a fault. */
function missingFrom(state: ClusterState, has: (input: string) => boolean): Unjudged {
  const { isLive, tables } = state;
  const needsOf = isLive ? LIVE_NEEDS : NEEDS;
  const isUnmet = (rule: VolumeRule): boolean => !isMet(needsOf[rule], has);
  // Volumes are read only at the end of a finite input, since this is asked at every commit.
  const hasEnded =
    !isLive && [...tables.sources.values()].every(({ heardUntil }) => heardUntil !== undefined);
  const notJudged = hasEnded
    ? neverShown(state, has)
    : VOLUME_RULES.filter(isUnmet).map((rule) => ({ rule, needs: needsOf[rule].needs }));
  if (notJudged.length === 0) return { notJudged, blindSpots: [] };

  const rules = notJudged.map(({ rule }) => rule);
  const wanted = rules.filter(isUnmet).flatMap((rule) => needsOf[rule].anyOf.flat());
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
function lostToFaults(state: ClusterState): Unjudged & { lost: Set<string> } {
  const { meta, isLive } = state;
  const needsOf = isLive ? LIVE_NEEDS : NEEDS;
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
    const rules = VOLUME_RULES.filter((rule) => reason === 'listing' || isToBlame(needsOf[rule]));
    const needs = needFor(reason, own);
    notJudged.push(...rules.map((rule) => ({ rule, needs })));
    return [{ reason, rules, ...describeFaults(reason, own, isLive) }];
  });
  return { notJudged, blindSpots, lost };
}

/** What is not being judged in a cluster as it stands, and why. */
export function blindSpotsOf(state: ClusterState): Unjudged {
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
