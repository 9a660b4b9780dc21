import { z } from 'zod';
import {
  claimRefSchema,
  flag,
  instant,
  type Observation,
  objectBase,
  objectFactBase,
  objectRef,
  text,
  withKnown,
} from '../fact-base.js';
import { message, metadata, objectReference, part, time, word } from '../kubernetes.js';
import type { StatefulKind } from './descriptor.js';
import { volumeSource } from './volume-source.js';

const schema = z.object({
  kind: z.literal('VolumeSnapshotContent'),
  metadata,
  spec: part({
    driver: word,
    source: part({ volumeHandle: word }),
    volumeSnapshotRef: objectReference,
  }),
  status: part({
    /** In nanoseconds since 1970. */
    creationTime: z.number().nullish(),
    readyToUse: z.boolean().nullish(),
    error: part({ time, message }),
  }),
});
type SnapshotContent = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('VolumeSnapshotContent'),
  snapshot: claimRefSchema.optional(),
  driver: text.optional(),
  /** That of the volume which it is taken of. */
  uniqueName: text.optional(),
  isCut: flag,
  cutAt: instant.optional(),
  isReady: flag,
});
export type SnapshotContentFact = z.infer<typeof factSchema>;

export const volumeSnapshotContent = {
  resource: {
    group: 'snapshot.storage.k8s.io',
    version: 'v1',
    olderVersions: ['v1beta1'],
    isOptional: true,
    plural: 'volumesnapshotcontents',
    shortNames: ['vsc'],
    namespaced: false,
    listOrder: 6,
  },
  schema,
  distinctiveFields: ['spec.volumeSnapshotRef'],
  factSchema,
  toFact,
  statusErrors: ({ metadata, status }) =>
    status?.error
      ? [
          {
            step: 'snapshot',
            text: status.error.message || 'The snapshot has an error',
            lastAt: status.error.time,
            snapshot: { content: metadata.name },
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
} satisfies StatefulKind<SnapshotContent, SnapshotContentFact>;

function toFact(
  { metadata, spec, status }: SnapshotContent,
  observation: Observation,
): SnapshotContentFact {
  const csi = { driver: spec?.driver, volumeHandle: spec?.source?.volumeHandle };
  const base = objectBase('VolumeSnapshotContent', metadata, observation);
  const cutAt = Math.floor((status?.creationTime ?? 0) / 1e6);
  return withKnown<SnapshotContentFact>(base, {
    ...volumeSource({ csi }),
    snapshot: spec?.volumeSnapshotRef && objectRef(spec.volumeSnapshotRef),
    isCut: Boolean(status?.creationTime),
    cutAt: cutAt > 0 && cutAt <= base.at ? cutAt : undefined,
    isReady: status?.readyToUse,
  });
}
