// Why an incident happened, and what to do, safest first.
import { hasLostPersistentVolume } from '../../machines/attachment-state.js';
import { exists } from '../../machines/evidence.js';
import type { Failure } from '../../machines/knowledge.js';
import { aimedAt } from '../../machines/rules/steps.js';
import type { NextStep } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { whatToFetch } from './gaps.js';
import type { Incident } from './incident.js';
import type { Parties } from './parties.js';
import { recognise } from './recognise.js';
import { type Names, RUNBOOK } from './runbook.js';
import { type Explanation, explainSequence } from './sequences.js';

export interface Advice {
  cause: string;
  nextSteps: NextStep[];
  /** The cause names no fault: a volume that is recovering would be given it too. */
  isOrdinary: boolean;
}

const MAX_QUOTED_CHARS = 300;

export const isOrphaned = ({ mount }: Incident): boolean =>
  /orphaned pod/i.test(mount?.mount.pod.trails.teardown?.failure?.message ?? '');

const WRAPPER_END =
  /(?:["')] :|\) with:|with StorageClass "[^"]{0,253}":|: failed to (?:at|de)tach:) (.+)/s;

/** The driver's own words: what follows the last wrapper. */
function ownWords({ message }: Failure): string {
  const rpcAt = message.lastIndexOf('desc = ');
  const words =
    rpcAt >= 0
      ? message.slice(rpcAt + 'desc = '.length)
      : (WRAPPER_END.exec(message)?.[1] ?? message);
  const line = words.replace(/\s+/g, ' ').trim();
  return line.length > MAX_QUOTED_CHARS ? `${line.slice(0, MAX_QUOTED_CHARS)}…` : line;
}

/** Whose error it is, for the rules whose cause may first speak of another step or node. */
const ERROR_OF: Partial<Record<VolumeRule, string>> = {
  'attached-elsewhere': 'The waiting node is refused with',
  'detach-stalled': 'The detach fails with',
  'detach-while-in-use': 'The detach fails with',
  'double-attach': 'A detach fails with',
  'teardown-stalled': 'The unmount fails with',
  'unmount-stalled': 'The unmount fails with',
};

function explainError(
  incident: Incident,
  parties: Parties,
  sequence: Explanation | undefined,
): Explanation | undefined {
  const { rule, mount, notes, namespace } = incident;
  const { failure, node } = sequence?.detach ?? {
    failure: parties.failure,
    node: parties.nodes[0],
  };
  // Any move is refused for a while, so a refusal only says again that the volume is held.
  const isOrdinary = rule === 'attached-elsewhere' && !sequence?.detach;
  const neverMounted =
    rule === 'teardown-stalled' ? mount?.mount.known.trails.mount?.failure : undefined;
  const said = [failure, neverMounted].flatMap((each) =>
    each && each.problem !== 'timeout' ? [each.message] : [],
  );
  const hints = rule === 'mount-stalled' ? notes.map(({ text }) => text) : [];
  const match = [...said, ...hints].map(recognise).find(Boolean);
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
    failure === mount?.mount.pod.trails.teardown?.failure;
  if (!failure || isPlain) return undefined;
  const whose = sequence && !sequence.detach ? ERROR_OF[rule] : undefined;
  return { cause: `${whose ?? 'The error is'}: ${ownWords(failure)}`, steps: [], isOrdinary };
}

function namesOf(incident: Incident, { pods, nodes, heldBy, mounts }: Parties): Names {
  const { volume, claim, driver, names, here } = incident;
  const attachment = here?.known.object;
  return {
    pod: mounts.some(({ pod }) => pod.name !== undefined) ? pods[0] : undefined,
    claim,
    pv: volume.perPod ? undefined : (volume.persistentVolumes[0]?.name ?? names[0]),
    node: nodes[0],
    attachment: exists(attachment) ? attachment.name : undefined,
    holder: heldBy?.node ?? heldBy?.instance ?? undefined,
    driver,
    isOrphan: isOrphaned(incident),
    isPvGone: hasLostPersistentVolume(volume) || volume.trails.bind?.failure !== undefined,
    isClaimTerminating: volume.claims.some((each) => exists(each) && each.deletingAt !== undefined),
  };
}

export function advise(incident: Incident, parties: Parties): Advice {
  const page = RUNBOOK[incident.rule];
  const sequence = explainSequence(incident, parties);
  const error = explainError(incident, parties, sequence);
  const isPhantom = incident.rule === 'phantom-mount-failure';
  const causes = [isPhantom ? page.usualCause : sequence?.cause, error?.cause].filter(Boolean);
  // Where the sequence has its own way out, the rule's general steps would only mislead.
  const general = sequence?.steps.length ? [] : page.steps(namesOf(incident, parties));
  const steps = [
    ...(sequence?.steps ?? []),
    ...(error?.steps ?? []),
    ...whatToFetch(incident, parties),
    ...general,
  ];
  const distinct = steps.filter(
    (step, index) => steps.findIndex(({ text }) => text === step.text) === index,
  );
  const { access } = incident;
  const aimed = access ? distinct.map((step) => aimedAt(access, step)) : distinct;
  return {
    cause: causes.join(' ') || page.usualCause,
    nextSteps: aimed.toSorted((a, b) => Number(a.risk !== null) - Number(b.risk !== null)),
    isOrdinary: [sequence, error].every((each) => !each || each.isOrdinary),
  };
}
