// Keeps the cache small: a cluster repeats the same few drivers, classes and nodes in every object.
import type { ObjectFact } from '../../../schemas/fact.js';
import type { VolumeRecord } from './records.js';

/** These bring a fact to its monitor, and nothing reads them after that. */
const DROPPED = new Set(['v', 'cluster', 'receivedAt']);

const REPEATED = new Set(
  `kind source namespace node workload storageClass provisioner selectedNode driver accessModes
   finalizers revision nodeAffinity tolerations`.split(/\s+/),
);

/** Past this many the table starts afresh, which costs only some sharing. */
const MAX_SHARED = 8192;
const values = new Map<string, unknown>();

/** An equal value that is already in memory. A list that it gives must not be changed. */
export function shared<Value extends string | unknown[]>(value: Value): Value {
  const key = typeof value === 'string' ? value : `\0${JSON.stringify(value)}`;
  const known = values.get(key);
  if (known !== undefined) return known as Value;
  if (values.size === MAX_SHARED) values.clear();
  values.set(key, value);
  return value;
}

const sharedIfRepeated = (field: string, value: unknown): unknown =>
  REPEATED.has(field) ? shared(value as string) : value;

/** The monitor renews what it keeps in place, and the caller's fact is not its to change. */
export function compact<Fact extends ObjectFact>(fact: Fact): Fact {
  const copy: Record<string, unknown> = {};
  for (const field in fact) {
    const value = fact[field];
    if (value === undefined || DROPPED.has(field)) continue;
    copy[field] = sharedIfRepeated(field, value);
  }
  return copy as Fact;
}

/** For an object that was compact when it was stored, and so needs no copy. */
export function shareValues(object: Record<string, unknown>): void {
  for (const field in object) object[field] = sharedIfRepeated(field, object[field]);
}

/** A volume's objects name each other, and one copy of each name is enough. */
export function shareNames(volume: VolumeRecord): void {
  const [pv] = volume.persistentVolumes;
  if (!pv) return;
  if (pv.uniqueName && pv.uniqueName === volume.uniqueName) pv.uniqueName = volume.uniqueName;
  for (const claim of volume.claims) {
    if (claim.volumeName === pv.name) claim.volumeName = pv.name;
    if (claim.uid && claim.uid === pv.claim?.uid) claim.uid = pv.claim.uid;
  }
  const { object } = volume.attachments[0] ?? {};
  if (object?.volumeName === pv.name) object.volumeName = pv.name;
}
