import { z } from 'zod';
import { type Observation, objectBase, objectFactBase, text, withKnown } from '../fact-base.js';
import { metadata, word } from '../kubernetes.js';
import type { StatefulKind } from './descriptor.js';

const schema = z.object({
  kind: z.literal('StorageClass'),
  metadata,
  provisioner: word,
  volumeBindingMode: word,
});
type StorageClass = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('StorageClass'),
  provisioner: text.optional(),
  waitsForConsumer: z.boolean(),
});
export type StorageClassFact = z.infer<typeof factSchema>;

export const storageClass = {
  resource: {
    group: 'storage.k8s.io',
    version: 'v1',
    plural: 'storageclasses',
    shortNames: ['sc'],
    namespaced: false,
    listOrder: 2,
  },
  schema,
  distinctiveFields: ['provisioner'],
  factSchema,
  toFact,
  statusErrors: () => [],
  pastTimes: ({ metadata }) => [metadata.creationTimestamp, metadata.deletionTimestamp],
  text: ({ waitsForConsumer, provisioner }) => [
    waitsForConsumer ? 'WaitForFirstConsumer' : 'Immediate',
    provisioner,
  ],
} satisfies StatefulKind<StorageClass, StorageClassFact>;

function toFact(
  { metadata, provisioner, volumeBindingMode }: StorageClass,
  observation: Observation,
): StorageClassFact {
  const waitsForConsumer = volumeBindingMode === 'WaitForFirstConsumer';
  const fact = { ...objectBase('StorageClass', metadata, observation), waitsForConsumer };
  return withKnown<StorageClassFact>(fact, { provisioner });
}
