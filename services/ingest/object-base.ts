import type { Envelope, Fact, ObjectFact } from '../../schemas/fact.js';
import type { Metadata } from '../../schemas/kubernetes.js';

/** How and when an object was seen. */
export interface Sighting {
  envelope: Envelope;
  via: ObjectFact['via'];
  deleted: boolean;
}

type ObjectBase = Envelope &
  Pick<ObjectFact, 'via' | 'name' | 'uid' | 'version' | 'createdAt' | 'deletingAt' | 'deleted'>;

/**
 * The start of any fact. The commonest facts are built on it field by field, because spreads and
 * `withKnown` cost several times as much.
 */
export function factBase<Kind extends Fact['kind']>(
  kind: Kind,
  { v, cluster, at, source, line, receivedAt, undated }: Envelope,
): Envelope & { kind: Kind } {
  const base: Envelope & { kind: Kind } = { kind, v, cluster, at, source };
  if (line !== undefined) base.line = line;
  if (receivedAt !== undefined) base.receivedAt = receivedAt;
  if (undated) base.undated = true;
  return base;
}

/** The fields that every object fact has. */
export function objectBase<Kind extends ObjectFact['kind']>(
  kind: Kind,
  metadata: Metadata,
  { envelope, via, deleted }: Sighting,
): ObjectBase & { kind: Kind } {
  const base = factBase(kind, envelope) as ObjectBase & { kind: Kind };
  base.via = via;
  base.name = metadata.name;
  if (metadata.uid) base.uid = metadata.uid;
  const version = Number(metadata.resourceVersion);
  if (Number.isSafeInteger(version) && version > 0) base.version = version;
  if (metadata.creationTimestamp) base.createdAt = metadata.creationTimestamp;
  if (metadata.deletionTimestamp) base.deletingAt = metadata.deletionTimestamp;
  if (deleted) base.deleted = true;
  return base;
}
