// Why a verdict came about, and what to do, safest first.

import type { Attachment, Failure, Mount } from '../../machines/actual-state.js';
import { exists } from '../../machines/evidence.js';
import { isOnDeadNode, needsVolume } from '../../machines/pod-state.js';
import { PLAIN_QUOTING } from '../../machines/rules/common.js';
import { RULES } from '../../machines/rules/index.js';
import type { Explanation, Names, Origin, Parties, Verdict } from '../../machines/rules/rule.js';
import {
  advice,
  aimedAt,
  KEEP_PODS_RUNNING,
  podsOnNode,
  retainVolume,
} from '../../machines/rules/steps.js';
import {
  claimHolders,
  diskGoesWithClaim,
  endangeredBy,
  isDeletedInUse,
  terminatingClaim,
} from '../../machines/volume-state.js';
import type { NextStep } from '../../schemas/finding.js';
import { recognise } from './causes/index.js';

export interface Advice {
  cause: string;
  nextSteps: NextStep[];
  /** The cause names no fault: a volume that is recovering would be given it too. */
  isOrdinary: boolean;
}

const MAX_QUOTED_CHARS = 300;

const WRAPPER_END =
  /(?:["')] :|\) with:|with StorageClass "[^"]{0,253}":|: failed to (?:at|de)tach:) (.+)/s;

/** The driver's own words: what follows the last wrapper. */
export function ownWords({ message }: Failure): string {
  const rpcAt = message.lastIndexOf('desc = ');
  const words =
    rpcAt >= 0
      ? message.slice(rpcAt + 'desc = '.length)
      : (WRAPPER_END.exec(message)?.[1] ?? message);
  // A wrapper may have put the error in quotes.
  const isQuoted = rpcAt >= 0 && message.includes('"rpc error') && words.endsWith('"');
  const line = (isQuoted ? words.slice(0, -1) : words).replace(/\s+/g, ' ').trim();
  return line.length > MAX_QUOTED_CHARS ? `${line.slice(0, MAX_QUOTED_CHARS)}…` : line;
}

function explainError(
  verdict: Verdict,
  parties: Parties,
  sequence: Explanation | undefined,
): Explanation | undefined {
  const { rule, mount, namespace } = verdict;
  const { quoting } = RULES[rule];
  const { failure, node } = sequence?.quotes ?? {
    failure: parties.failure,
    node: parties.nodes[0],
  };
  const isOrdinary = quoting.isOrdinary && !sequence?.quotes;
  const said = failure && failure.problem !== 'timeout' ? [failure.message] : [];
  const match = [...said, ...quoting.hints(verdict)].map(recognise).find(Boolean);
  if (match) {
    const { error, name } = match;
    return {
      cause: error.cause.replace('$1', () => name ?? ''),
      steps: error.steps({ node, namespace, name }),
      isOrdinary,
    };
  }
  if (failure?.problem === 'volumeMissing')
    return { cause: `The volume does not exist: ${ownWords(failure)}`, steps: [] };
  const isPlain =
    failure?.problem === 'timeout' ||
    failure?.problem === 'multiAttach' ||
    failure === mount?.pod.operations.teardown?.failure;
  if (!failure || isPlain) return undefined;
  const { intro } = sequence && !sequence.quotes ? quoting : PLAIN_QUOTING;
  return { cause: `${intro}: ${ownWords(failure)}`, steps: [], isOrdinary };
}

function namesOf(verdict: Verdict, { pods, nodes, heldBy, mounts }: Parties): Names {
  const { volume, claim, driver, names, attachment } = verdict;
  return {
    pod: mounts.some(({ pod }) => pod.name !== undefined) ? pods[0] : undefined,
    claim,
    pv: volume.perPod ? undefined : (volume.persistentVolumes[0]?.name ?? names[0]),
    node: nodes[0],
    attachment: exists(attachment?.object) ? attachment.object.name : undefined,
    holder: heldBy?.node ?? heldBy?.instance ?? undefined,
    driver,
    snapshot: verdict.snapshot?.name === undefined ? undefined : verdict.labels.snapshot,
  };
}

/** The node whose CSINode explains a wait on its plugin that has no error. */
export function nodeWithoutPlugin(
  verdict: Verdict,
  { layer, place, failure }: Origin,
): string | undefined {
  if (layer !== 'node' || !place || isOnDeadNode(place)) return undefined;
  const node = nodeNameOf(place);
  return (!failure || failure.problem === 'timeout') && verdict.lacksPlugin(node)
    ? node
    : undefined;
}

export const nodeNameOf = (place: Attachment | Mount): string | undefined =>
  'pod' in place ? place.pod.node : place.nodeName;

function missingPlugin(verdict: Verdict, parties: Parties): Explanation | undefined {
  const node = nodeWithoutPlugin(verdict, RULES[verdict.rule].origin(verdict, parties));
  if (node === undefined) return undefined;
  return {
    cause: `The node plugin of ${verdict.driver} is not registered on ${node}: its CSINode does not list the driver.`,
    steps: [podsOnNode(node)],
  };
}

const CLAIM_FIRST = advice(
  'Follow the claim-deleted-in-use finding first: the claim is Terminating, so a pod that stops now cannot get its data back.',
);

/**
 * Stopping a pod whose claim is Terminating lets the claim go, and the disk too unless it is
 * retained. So the other steps are cut down to those that only look.
 */
function guardingDisks(
  { rule, volume }: Verdict,
  { mounts, holders }: Parties,
  steps: NextStep[],
): NextStep[] {
  const pods = [...mounts, ...holders.flatMap(({ activeMounts }) => activeMounts)].map(
    ({ pod }) => pod,
  );
  const isHeld = diskGoesWithClaim(volume) && claimHolders(volume).some(needsVolume);
  const endangered = new Set([...(isHeld ? [volume] : []), ...pods.flatMap(endangeredBy)]);
  if (rule === 'claim-deleted-in-use' || (endangered.size === 0 && !isDeletedInUse(volume)))
    return steps;
  return [
    ...[...endangered].map((each) => retainVolume(terminatingClaim(each)?.volumeName)),
    endangered.size > 0 ? KEEP_PODS_RUNNING : CLAIM_FIRST,
    ...steps.filter(
      ({ command, risk }) => risk === null && command !== null && !command.includes('Retain'),
    ),
  ];
}

export function advise(verdict: Verdict, parties: Parties): Advice {
  const { explain, fetch, runbook } = RULES[verdict.rule];
  const sequence = explain?.(verdict, parties);
  const error = explainError(verdict, parties, sequence) ?? missingPlugin(verdict, parties);
  const causes = [sequence?.cause, error?.cause].filter(Boolean);
  // Nothing can be fetched from a dead node, and its death is explanation enough.
  const source = parties.holders[0] ?? verdict.mount;
  const toFetch = source && isOnDeadNode(source) ? [] : (fetch?.(verdict, parties) ?? []);
  // Where the sequence has its own way out, the rule's general steps would only mislead.
  const general = sequence?.steps.length ? [] : runbook.steps(namesOf(verdict, parties), verdict);
  const steps = [...(sequence?.steps ?? []), ...(error?.steps ?? []), ...toFetch, ...general];
  const distinct = steps.filter(
    (step, index) =>
      steps.findIndex(({ text, command }) => text === step.text && command === step.command) ===
      index,
  );
  const { access } = verdict;
  const safe = guardingDisks(verdict, parties, distinct);
  const aimed = access ? safe.map((step) => aimedAt(access, step)) : safe;
  return {
    cause: causes.join(' ') || runbook.usualCause,
    nextSteps: aimed.toSorted((a, b) => Number(a.risk !== null) - Number(b.risk !== null)),
    isOrdinary: [sequence, error].every((each) => !each || each.isOrdinary),
  };
}
