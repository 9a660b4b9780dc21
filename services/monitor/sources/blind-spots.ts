// Which rules a cluster's input cannot show, and why.
import { RULES } from '../../../machines/rules/index.js';
import type { Needs } from '../../../machines/rules/rule.js';
import { type Absence, type ObjectKind, objectKindSchema } from '../../../schemas/fact.js';
import type { NotJudged } from '../../../schemas/finding.js';
import type { BlindSpot } from '../../../schemas/inspector.js';
import { isOptional } from '../../../schemas/kinds/index.js';
import { VOLUME_RULES, type VolumeRule } from '../../../schemas/rules.js';
import {
  describeFaults,
  describeMissingInput,
  kindsIn,
  ONLY_UNREADABLE,
  type SourceFault,
} from '../../diagnosis/blind-spots.js';
import type { Cache } from '../cache/cache.js';
import { isListing } from '../cache/coverage.js';
import type { SourceRecord } from '../cache/records.js';

type UncheckedRule = NotJudged & { rule: VolumeRule };

interface Unchecked {
  notJudged: NotJudged[];
  blindSpots: BlindSpot[];
}

function needsOf(rule: VolumeRule, isLive: boolean): Needs {
  const { needs } = RULES[rule];
  return isLive ? (needs.live ?? needs) : needs;
}

/** A collector is listing until the heartbeat after its first list. */
export const isStartingOrListing = (source: SourceRecord): boolean =>
  isListing(source) || source.heartbeat?.at === 0;

const inputOfKind = (kind: ObjectKind): string => (kind === 'Event' ? 'event' : kind);

const isNeededBy = (rule: VolumeRule, kind: ObjectKind): boolean =>
  needsOf(rule, true)
    .anyOf.flat()
    .some((input) => input === kind);

/** An optional kind that no rule needs only adds detail, so it is never missed. */
const MISSED_KINDS = objectKindSchema.options.filter(
  (kind) => !isOptional(kind) || VOLUME_RULES.some((rule) => isNeededBy(rule, kind)),
);

/** What the source has said of an optional kind that it does not follow. */
function absenceOf(
  { forbidden, unavailable }: SourceRecord,
  kind: ObjectKind,
): Absence | undefined {
  if (!isOptional(kind)) return undefined;
  return forbidden?.includes(kind) ? 'forbidden' : unavailable?.[kind];
}

/** Why the source's objects of this kind are not all known, if they are not. */
function problemWith(source: SourceRecord, kind: ObjectKind, seen: string[]): string | undefined {
  const { listed, lists, watches, gapAt } = source;
  if (!listed) {
    const hasLost = gapAt !== undefined && kind !== 'Event' && watches.includes(kind);
    return hasLost
      ? 'records were dropped before they were read, and it sends no lists'
      : undefined;
  }
  const { open, problem } = lists?.[kind] ?? {};
  if (open && !open.isAbandoned) return 'its last list never ended';
  if (listed.includes(kind)) return undefined;
  return problem ?? (seen.includes(inputOfKind(kind)) ? 'it has sent no whole list' : undefined);
}

/** The kinds of which it is showing every change. */
function kindsFollowedBy(source: SourceRecord, seen: string[]): ObjectKind[] {
  if (source.silence !== undefined) return [];
  return (source.listed ?? source.watches).filter((kind) => !problemWith(source, kind, seen));
}

/** The kinds that some source follows, and what is wrong with each source. */
function surveySources({ meta, tables, isLive }: Cache): {
  followed: ObjectKind[];
  faults: SourceFault[];
} {
  const sources = [...tables.sources.values()];
  const followed = [...new Set(sources.flatMap((source) => kindsFollowedBy(source, meta.seen)))];
  const faults = sources.flatMap((source): SourceFault[] => {
    const { name, forbidden = [] } = source;
    const fault = (
      reason: SourceFault['reason'],
      kinds: ObjectKind[],
      problem?: string,
    ): SourceFault[] => (kinds.length > 0 ? [{ reason, source: name, kinds, problem }] : []);
    const refused = MISSED_KINDS.filter((kind) => !isOptional(kind) && forbidden.includes(kind));
    const allowed = MISSED_KINDS.filter(
      (kind) => !refused.includes(kind) && !absenceOf(source, kind),
    );
    const isMissed = (kind: ObjectKind): boolean => !followed.includes(kind);
    const absent = (absence: Absence): ObjectKind[] =>
      MISSED_KINDS.filter((kind) => isMissed(kind) && absenceOf(source, kind) === absence);
    const stated = [
      ...fault('forbidden', refused),
      ...fault('ungranted', absent('forbidden')),
      ...fault('not-served', absent('not-served')),
      ...fault(
        'incomplete-list',
        absent('failing'),
        "their list or watch fails, and the collector's log says why",
      ),
    ];
    if (source.silence !== undefined) return [...fault('silent', allowed), ...stated];
    if (isStartingOrListing(source)) return [...fault('listing', allowed), ...stated];
    const unstated = allowed.filter(isMissed).flatMap((kind) => {
      // Another file of a finite input may hold the kind.
      const isUnsent =
        source.listed && !source.lists?.[kind] && (isLive || !meta.seen.includes(kind));
      if (isUnsent && isOptional(kind)) return fault('unsent', [kind]);
      const problem = problemWith(source, kind, meta.seen);
      return problem ? fault('incomplete-list', [kind], problem) : [];
    });
    return [...stated, ...unstated];
  });
  return { followed, faults };
}

const isMet = ({ anyOf }: Needs, has: (input: string) => boolean): boolean =>
  anyOf.some((inputs) => inputs.every(has));

const inputsOf = (faults: SourceFault[]): Set<string> =>
  new Set(faults.flatMap(({ kinds }) => kinds.map(inputOfKind)));

/** The rules that a finite input could not have shown. This reads every volume and pod. */
function neverShown(cache: Cache, has: (input: string) => boolean): UncheckedRule[] {
  const raised = new Set([...cache.tables.findings.values()].map(({ finding }) => finding.rule));
  return VOLUME_RULES.flatMap((rule): UncheckedRule[] => {
    const { needs } = RULES[rule];
    const { undecided } = needs;
    const isUndecided =
      undecided &&
      ([...cache.tables.volumes.values()].some((volume) => undecided.matches?.(volume)) ||
        [...cache.tables.pods.values()].some((pod) => undecided.matchesPod?.(pod)));
    if (isUndecided) return [{ rule, needs: undecided.text }];
    return isMet(needs, has) || raised.has(rule) ? [] : [{ rule, needs: needs.text }];
  });
}

const onceEach = (all: NotJudged[]): NotJudged[] =>
  VOLUME_RULES.flatMap((rule) => all.find((each) => each.rule === rule) ?? []);

const withNoInput = (): NotJudged[] =>
  VOLUME_RULES.map((rule) => ({ rule, needs: RULES[rule].needs.text }));

/** The rules that would be out of reach even if no source had a fault. */
function missingFrom(cache: Cache, has: (input: string) => boolean): Unchecked {
  const { isLive, tables } = cache;
  const isUnmet = (rule: VolumeRule): boolean => !isMet(needsOf(rule, isLive), has);
  // Volumes are read only at the end of a finite input, since this is asked at every commit.
  const hasEnded =
    !isLive &&
    [...tables.sources.values()].every(({ reportedUntil }) => reportedUntil !== undefined);
  const notJudged = hasEnded
    ? neverShown(cache, has)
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
  const reason = others.length === 0 && kinds.every(isOptional) ? 'not-collected' : 'missing-input';
  return { notJudged, blindSpots: [{ reason, rules, ...words }] };
}

/** The lack of an optional kind has reasons of its own, on which no alert fires. */
const SHOWN_AS: Record<SourceFault['reason'], BlindSpot['reason']> = {
  silent: 'silent',
  listing: 'listing',
  forbidden: 'forbidden',
  'incomplete-list': 'incomplete-list',
  ungranted: 'not-collected',
  unsent: 'not-collected',
  'not-served': 'not-served',
};
const FAULTS = Object.keys(SHOWN_AS) as SourceFault['reason'][];

function needFor(reason: SourceFault['reason'], kinds: string): string {
  switch (reason) {
    case 'silent':
      return 'a collector that is reporting';
    case 'listing':
      return 'the list to end';
    case 'forbidden':
    case 'ungranted':
      return `access to ${kinds}`;
    case 'incomplete-list':
      return `a complete list of ${kinds}`;
    case 'unsent':
      return `a collector that lists ${kinds}`;
    case 'not-served':
      return `${kinds}, which the cluster does not serve`;
  }
}

/** The rules that the sources' faults put out of reach, and the inputs that those faults touch. */
function lostToFaults(cache: Cache): Unchecked & { lost: Set<string> } {
  const { meta, isLive } = cache;
  const { followed, faults } = surveySources(cache);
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
    const needs = needFor(reason, kindsIn(own));
    notJudged.push(...rules.map((rule) => ({ rule, needs })));
    return [{ reason: SHOWN_AS[reason], rules, ...describeFaults(reason, own, isLive) }];
  });
  return { notJudged, blindSpots, lost };
}

/** What is not being checked in a cluster as it stands, and why. */
export function blindSpotsOf(cache: Cache): Unchecked {
  const { meta, isLive } = cache;
  // A damaged record can name a cluster, but neither makes it live nor starts its clock.
  if (!isLive && meta.clock === 0 && meta.seen.length === 0) {
    const spot: BlindSpot = { reason: 'unreadable', rules: [...VOLUME_RULES], ...ONLY_UNREADABLE };
    return { notJudged: withNoInput(), blindSpots: [spot] };
  }
  const { lost, notJudged, blindSpots } = lostToFaults(cache);
  const missing = missingFrom(cache, (input) => meta.seen.includes(input) || lost.has(input));
  return {
    notJudged: onceEach([...notJudged, ...missing.notJudged]),
    blindSpots: [...blindSpots, ...missing.blindSpots],
  };
}

/** The rules that the facts so far could not have shown in some cluster. */
export function notJudged(clusters: Cache[]): NotJudged[] {
  if (clusters.length === 0) return withNoInput();
  return onceEach(
    clusters.flatMap((cache) => [
      ...lostToFaults(cache).notJudged,
      ...neverShown(cache, (input) => cache.meta.seen.includes(input)),
    ]),
  );
}
