// Stops a volume's timers where the record that would have ended them may have been lost.
import { ALWAYS, NEVER } from '../../machines/evidence.js';
import type { Hearing, Reported, VolumeFacts } from '../../machines/knowledge.js';
import type { ClaimFact, PersistentVolumeFact } from '../../schemas/fact.js';
import type { CachedObject } from './records.js';

/** A Bound claim or PV that is neither growing nor being deleted is in no wait of its own. */
function isAtRest(object: ClaimFact | PersistentVolumeFact): boolean {
  const isGrowing =
    object.kind === 'PersistentVolumeClaim' &&
    (object.resizing !== undefined ||
      (object.requestedBytes ?? 0) > (object.capacityBytes ?? ALWAYS));
  return object.phase === 'Bound' && object.deletingAt === undefined && !isGrowing;
}

function heardOnlyUntil(hearing: Hearing, source: string, until: number): Hearing {
  if ((hearing.heardUntil[source] ?? NEVER) <= until) return hearing;
  return { ...hearing, heardUntil: { ...hearing.heardUntil, [source]: until } };
}

function limitedBy(hearing: Hearing, object: CachedObject | undefined): Hearing {
  if (object?.uncertainSince === undefined || object.deleted) return hearing;
  return heardOnlyUntil(hearing, object.source, object.uncertainSince);
}

/** The reports that stand for as long as nothing answers them. */
function unanswered({ trails, attachments, mounts }: VolumeFacts): Reported[] {
  const owners = [...attachments, ...mounts].map(({ known }) => known.trails);
  const failures = [trails, ...owners, ...mounts.map(({ pod }) => pod.trails)]
    .flatMap((each) => Object.values(each))
    .flatMap((trail) => trail?.failure ?? [])
    .filter(({ via, problem }) => via === 'event' || problem === 'multiAttach');
  return [...failures, ...Object.values(trails).flatMap((trail) => trail?.started ?? [])];
}

/** For one volume, a source is heard only up to when it may have lost a record about it. */
export function hearingOf(volume: VolumeFacts, gaps: ReadonlyMap<string, number>): Hearing {
  let { hearing } = volume;
  for (const claim of volume.claims) if (!isAtRest(claim)) hearing = limitedBy(hearing, claim);
  for (const pv of volume.persistentVolumes) if (!isAtRest(pv)) hearing = limitedBy(hearing, pv);
  for (const { pod } of volume.mounts) hearing = limitedBy(hearing, pod.object);
  for (const { known, node } of volume.attachments) {
    hearing = limitedBy(hearing, known.object);
    if (!known.object || known.inUseSince !== undefined) hearing = limitedBy(hearing, node);
  }
  if (gaps.size === 0) return hearing;
  for (const { evidence, lastAt, receivedAt = lastAt } of unanswered(volume)) {
    for (const { source } of evidence)
      if (receivedAt <= (gaps.get(source) ?? NEVER))
        hearing = heardOnlyUntil(hearing, source, lastAt);
  }
  return hearing;
}
