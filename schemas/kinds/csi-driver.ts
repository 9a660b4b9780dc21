import { z } from 'zod';
import { type Observation, objectBase, objectFactBase } from '../fact-base.js';
import { metadata, part } from '../kubernetes.js';
import type { StatefulKind } from './descriptor.js';

const schema = z.object({
  kind: z.literal('CSIDriver'),
  metadata,
  spec: part({ attachRequired: z.boolean().nullish() }),
});
type Driver = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('CSIDriver'),
  attachRequired: z.boolean(),
});
export type DriverFact = z.infer<typeof factSchema>;

export const csiDriver = {
  resource: {
    group: 'storage.k8s.io',
    version: 'v1',
    plural: 'csidrivers',
    shortNames: [],
    namespaced: false,
    listOrder: 1,
  },
  schema,
  distinctiveFields: ['spec.attachRequired'],
  factSchema,
  toFact,
  statusErrors: () => [],
  pastTimes: ({ metadata }) => [metadata.creationTimestamp, metadata.deletionTimestamp],
  text: ({ attachRequired }) => [`attachRequired=${attachRequired}`],
} satisfies StatefulKind<Driver, DriverFact>;

function toFact({ metadata, spec }: Driver, observation: Observation): DriverFact {
  return {
    ...objectBase('CSIDriver', metadata, observation),
    attachRequired: spec?.attachRequired ?? true,
  };
}
