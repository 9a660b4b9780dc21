import { z } from 'zod';
import { type Observation, objectBase, objectFactBase, text, withKnown } from '../fact-base.js';
import { metadata, word } from '../kubernetes.js';
import type { StatefulKind } from './descriptor.js';

const schema = z.object({
  kind: z.literal('VolumeAttributesClass'),
  metadata,
  driverName: word,
});
type AttributesClass = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('VolumeAttributesClass'),
  driver: text.optional(),
});
export type AttributesClassFact = z.infer<typeof factSchema>;

export const volumeAttributesClass = {
  resource: {
    group: 'storage.k8s.io',
    version: 'v1',
    olderVersions: ['v1beta1', 'v1alpha1'],
    isOptional: true,
    plural: 'volumeattributesclasses',
    shortNames: ['vac'],
    namespaced: false,
    listOrder: 2,
  },
  schema,
  distinctiveFields: ['driverName'],
  factSchema,
  toFact,
  statusErrors: () => [],
  pastTimes: ({ metadata }) => [metadata.creationTimestamp, metadata.deletionTimestamp],
  text: ({ driver }) => [driver],
} satisfies StatefulKind<AttributesClass, AttributesClassFact>;

function toFact(
  { metadata, driverName }: AttributesClass,
  observation: Observation,
): AttributesClassFact {
  const base = objectBase('VolumeAttributesClass', metadata, observation);
  return withKnown<AttributesClassFact>(base, { driver: driverName });
}
