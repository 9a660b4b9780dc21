import type { ClaimRef, Envelope, ReportFact, VolumeRef } from '../../schemas/fact.js';
import { classifyDriverError } from './catalogue/driver-errors.js';
import type { Captures, Message } from './catalogue/entry.js';
import { classifyMessage } from './catalogue/index.js';
import { known, type Maybe, withKnown } from './known.js';

export const MAX_TEXT_CHARS = 2000;

/** Where and when something was said. A missing time means "now". */
export interface Occurrence {
  envelope: Envelope;
  via: ReportFact['via'];
  firstAt?: number | null;
  lastAt?: number | null;
  count?: number;
  node?: string | null;
}

export function objectRef({ namespace, name, uid }: Maybe<ClaimRef>): ClaimRef | undefined {
  return known<ClaimRef>({ namespace, name, uid });
}

export function report(
  occurrence: Occurrence,
  { step, outcome, text }: Pick<ReportFact, 'step' | 'outcome' | 'text'>,
  details: Maybe<ReportFact>,
): ReportFact {
  const { envelope, via } = occurrence;
  // The emitter's clock may run ahead of the observer's.
  const lastAt = Math.min(occurrence.lastAt ?? envelope.at, envelope.at);
  const firstAt = Math.min(occurrence.firstAt ?? lastAt, lastAt);
  return withKnown<ReportFact>(
    { kind: 'Report', ...envelope, via, step, outcome, firstAt, lastAt, text: capped(text) },
    details,
  );
}

/** What a message about `subject` proves, by the catalogue. */
export function messageReports(
  message: Message,
  subject: Maybe<ClaimRef>,
  occurrence: Occurrence,
): ReportFact[] {
  const match = classifyMessage(message);
  if (!match) return [];
  const { captures } = match;
  const { about, text } = message;
  const node = captures.node ?? occurrence.node;
  const pod =
    about === 'Pod'
      ? objectRef(subject)
      : captures.pod !== undefined &&
        objectRef({ namespace: subject.namespace, name: captures.pod });
  return match.proves.map(({ step, outcome, problem }) => {
    const cause =
      outcome === 'failed' && !problem ? classifyDriverError(step, match.text, [node]) : undefined;
    const holderPods = captures.holderPods?.split(', ');
    return report(
      occurrence,
      { step, outcome, text },
      {
        problem: problem ?? cause?.problem,
        count: occurrence.count,
        volume: volumeRef(about, subject, captures),
        pod,
        node,
        holder: holderPods ? { pods: holderPods } : cause?.holder,
        unmounted: captures.unmounted?.split(' ').filter(Boolean),
      },
    );
  });
}

function volumeRef(
  about: string,
  subject: Maybe<ClaimRef>,
  captures: Captures,
): VolumeRef | undefined {
  const { ephemeral } = captures;
  const claim = ephemeral && subject.name ? `${subject.name}-${ephemeral}` : captures.claim;
  return known<VolumeRef>({
    persistentVolume: about === 'PersistentVolume' ? subject.name : captures.persistentVolume,
    specName: captures.specName,
    podVolume: captures.podVolume ?? ephemeral,
    uniqueName: captures.uniqueName,
    claim:
      about === 'PersistentVolumeClaim'
        ? objectRef(subject)
        : claim !== undefined && objectRef({ namespace: subject.namespace, name: claim }),
  });
}

/** Cuts between characters: half a surrogate pair would not survive a trip through UTF-8. */
function capped(text: string): string {
  if (text.length <= MAX_TEXT_CHARS) return text.trim();
  return text.slice(0, MAX_TEXT_CHARS).replace(/[\ud800-\udbff]$/, '');
}
