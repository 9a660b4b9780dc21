import { z } from 'zod';
import {
  flag,
  instant,
  type Observation,
  objectBase,
  objectFactBase,
  objectRef,
  text,
  withKnown,
} from '../fact-base.js';
import {
  type Metadata,
  message,
  metadata,
  part,
  type Timestamp,
  time,
  word,
} from '../kubernetes.js';
import type { SnapshotRef } from '../report.js';
import type { StatefulKind, StatusError } from './descriptor.js';

// A VolumeSnapshotContent has the same API and the same status, and uses these too.
export const SNAPSHOT_API = {
  group: 'snapshot.storage.k8s.io',
  version: 'v1',
  olderVersions: ['v1beta1'],
  isOptional: true,
  listOrder: 6,
} as const;

export const snapshotError = part({ time, message });
type SnapshotError = z.infer<typeof snapshotError>;

export function snapshotErrors(
  error: SnapshotError,
  snapshot: SnapshotRef | undefined,
): StatusError[] {
  if (!error) return [];
  const text = error.message || 'The snapshot has an error';
  return [{ step: 'snapshot', text, lastAt: error.time, snapshot, driverCall: { nodeNames: [] } }];
}

export const snapshotTimes = ({
  metadata,
  status,
}: {
  metadata: Metadata;
  status?: { error?: SnapshotError } | null;
}): Timestamp[] => [metadata.creationTimestamp, metadata.deletionTimestamp, status?.error?.time];

export const snapshotText = ({
  isReady,
  isCut,
  deletingAt,
}: Pick<SnapshotFact, 'isReady' | 'isCut' | 'deletingAt'>): (string | false)[] => [
  isReady ? 'ready' : isCut ? 'cut, but not ready' : 'not cut',
  deletingAt !== undefined && 'being deleted',
];

const schema = z.object({
  kind: z.literal('VolumeSnapshot'),
  metadata,
  spec: part({
    source: part({ persistentVolumeClaimName: word, volumeSnapshotContentName: word }),
  }),
  status: part({
    boundVolumeSnapshotContentName: word,
    creationTime: time,
    readyToUse: z.boolean().nullish(),
    error: snapshotError,
  }),
});
type Snapshot = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('VolumeSnapshot'),
  namespace: text.optional(),
  /** The name of its source claim. An imported snapshot has none. */
  sourceClaim: text.optional(),
  /** The name of its VolumeSnapshotContent. */
  content: text.optional(),
  /** The storage system has taken it, and may still be processing it. */
  isCut: flag,
  cutAt: instant.optional(),
  isReady: flag,
  finalizers: z.array(text).optional(),
});
export type SnapshotFact = z.infer<typeof factSchema>;

export const volumeSnapshot = {
  resource: {
    ...SNAPSHOT_API,
    plural: 'volumesnapshots',
    shortNames: ['vs'],
    namespaced: true,
  },
  schema,
  distinctiveFields: ['spec.source.persistentVolumeClaimName'],
  factSchema,
  toFact,
  statusErrors: ({ metadata, status }) => snapshotErrors(status?.error, objectRef(metadata)),
  pastTimes: snapshotTimes,
  text: snapshotText,
} satisfies StatefulKind<Snapshot, SnapshotFact>;

function toFact({ metadata, spec, status }: Snapshot, observation: Observation): SnapshotFact {
  return withKnown<SnapshotFact>(objectBase('VolumeSnapshot', metadata, observation), {
    namespace: metadata.namespace,
    sourceClaim: spec?.source?.persistentVolumeClaimName,
    content: status?.boundVolumeSnapshotContentName ?? spec?.source?.volumeSnapshotContentName,
    isCut: Boolean(status?.creationTime),
    cutAt: status?.creationTime,
    isReady: status?.readyToUse,
    finalizers: metadata.finalizers,
  });
}
