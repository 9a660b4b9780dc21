import type { Envelope, ObjectFact } from '../../schemas/fact.js';
import type { Metadata } from '../../schemas/kubernetes.js';
import { withKnown } from './known.js';

/** How and when an object was seen. */
export interface Sighting {
  envelope: Envelope;
  via: ObjectFact['via'];
  deleted: boolean;
}

type ObjectBase = Envelope &
  Pick<ObjectFact, 'via' | 'name' | 'uid' | 'version' | 'createdAt' | 'deletingAt' | 'deleted'>;

/** The fields that every object fact has. */
export function objectBase<Kind extends ObjectFact['kind']>(
  kind: Kind,
  metadata: Metadata,
  { envelope, via, deleted }: Sighting,
): ObjectBase & { kind: Kind } {
  const base = { kind, ...envelope, via, name: metadata.name };
  const version = Number(metadata.resourceVersion);
  withKnown<ObjectBase>(base, {
    uid: metadata.uid,
    version: Number.isSafeInteger(version) && version > 0 && version,
    createdAt: metadata.creationTimestamp,
    deletingAt: metadata.deletionTimestamp,
    deleted,
  });
  return base;
}
