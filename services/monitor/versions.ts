// Compares two facts about one object.
import type { ObjectFact } from '../../schemas/fact.js';
import { isSameJson } from './same-json.js';

export const isSameObject = (a: ObjectFact, b: ObjectFact): boolean =>
  a.uid === undefined || b.uid === undefined || a.uid === b.uid;

export const isRevival = (next: ObjectFact, known: ObjectFact | undefined): boolean =>
  known?.deleted === true && !next.deleted && isSameObject(next, known);

/** Whether `next` is later than `known`, which has its name. By themselves, no facts revive a deleted UID. */
export function supersedes(next: ObjectFact, known: ObjectFact | undefined): boolean {
  if (!known) return true;
  const same = isSameObject(next, known);
  if (same && known.deleted) return known.uid === undefined && !next.deleted && next.at > known.at;
  if (same && next.deleted) return true;
  if (!same && next.createdAt !== undefined && known.createdAt !== undefined) {
    if (next.createdAt !== known.createdAt) return next.createdAt > known.createdAt;
  }
  if (next.version !== undefined && known.version !== undefined && next.version !== known.version) {
    return next.version > known.version;
  }
  // A table row says less than the object that it stands for.
  const detail = (fact: ObjectFact): number =>
    Object.values(fact).filter((value) => value !== undefined).length +
    (fact.uid ? 100 : 0) +
    ('volumes' in fact && fact.volumes.length > 0 ? 50 : 0);
  if (next.at !== known.at) return next.at > known.at;
  return next.via === 'watch' || detail(next) >= detail(known);
}

const isProvenance = (field: string): boolean =>
  field === 'at' ||
  field === 'line' ||
  field === 'version' ||
  field === 'receivedAt' ||
  field === 'versionAt';

/** Most updates of an object touch no field that is read. */
export const saysTheSame = (next: ObjectFact, known: ObjectFact): boolean =>
  isSameJson(next, known, isProvenance);
