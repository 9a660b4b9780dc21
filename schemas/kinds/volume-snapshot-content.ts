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
import { metadata, objectReference, part, word } from '../kubernetes.js';
import type { StatefulKind } from './descriptor.js';
import {
  SNAPSHOT_API,
  snapshotError,
  snapshotErrors,
  snapshotText,
  snapshotTimes,
} from './volume-snapshot.js';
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
    error: snapshotError,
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
    ...SNAPSHOT_API,
    plural: 'volumesnapshotcontents',
    shortNames: ['vsc'],
    namespaced: false,
  },
  schema,
  distinctiveFields: ['spec.volumeSnapshotRef'],
  factSchema,
  toFact,
  statusErrors: ({ metadata, status }) => snapshotErrors(status?.error, { content: metadata.name }),
  pastTimes: snapshotTimes,
  text: snapshotText,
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
