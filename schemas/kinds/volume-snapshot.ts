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
import { message, metadata, part, time, word } from '../kubernetes.js';
import type { StatefulKind } from './descriptor.js';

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
    error: part({ time, message }),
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
    group: 'snapshot.storage.k8s.io',
    version: 'v1',
    olderVersions: ['v1beta1'],
    isOptional: true,
    plural: 'volumesnapshots',
    shortNames: ['vs'],
    namespaced: true,
    listOrder: 6,
  },
  schema,
  distinctiveFields: ['spec.source.persistentVolumeClaimName'],
  factSchema,
  toFact,
  statusErrors: ({ metadata, status }) =>
    status?.error
      ? [
          {
            step: 'snapshot',
            text: status.error.message || 'The snapshot has an error',
            lastAt: status.error.time,
            snapshot: objectRef(metadata),
            driverCall: { nodeNames: [] },
          },
        ]
      : [],
  pastTimes: ({ metadata, status }) => [
    metadata.creationTimestamp,
    metadata.deletionTimestamp,
    status?.error?.time,
  ],
  text: ({ isReady, isCut, deletingAt }) => [
    isReady ? 'ready' : isCut ? 'cut, but not ready' : 'not cut',
    deletingAt !== undefined && 'being deleted',
  ],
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
