import { z } from 'zod';
import { type Observation, objectBase, objectFactBase, text, withKnown } from '../fact-base.js';
import { labels, metadata } from '../kubernetes.js';
import type { StatefulKind } from './descriptor.js';

const schema = z.object({
  kind: z.literal('Namespace'),
  metadata: metadata.extend({ labels }),
});
type Namespace = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('Namespace'),
  labels: z.record(text, text).optional(),
});
export type NamespaceFact = z.infer<typeof factSchema>;

export const namespace = {
  resource: {
    group: '',
    version: 'v1',
    isOptional: true,
    plural: 'namespaces',
    shortNames: ['ns'],
    namespaced: false,
    listOrder: 2,
  },
  schema,
  distinctiveFields: ['spec.finalizers'],
  factSchema,
  toFact,
  statusErrors: () => [],
  pastTimes: ({ metadata }) => [metadata.creationTimestamp, metadata.deletionTimestamp],
  text: () => ['exists'],
} satisfies StatefulKind<Namespace, NamespaceFact>;

function toFact({ metadata }: Namespace, observation: Observation): NamespaceFact {
  const base = objectBase('Namespace', metadata, observation);
  return withKnown<NamespaceFact>(base, { labels: metadata.labels });
}
