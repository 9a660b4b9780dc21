import { z } from 'zod';
import {
  claimRefSchema,
  instant,
  type Observation,
  objectBase,
  objectFactBase,
  objectRef,
  type Requirement,
  requirementSchema,
  requirementsOf,
  text,
  withKnown,
} from '../fact-base.js';
import { labels, message, metadata, part, quantityBytes, time, word } from '../kubernetes.js';
import type { StatefulKind, StatusError } from './descriptor.js';
import { volumeSource, volumeSpec } from './volume-source.js';

const schema = z.object({
  kind: z.literal('PersistentVolume'),
  metadata: metadata.extend({
    labels,
    annotations: part({ 'volume.beta.kubernetes.io/storage-class': word }),
  }),
  spec: volumeSpec,
  status: part({ phase: word, message, lastPhaseTransitionTime: time }),
});
export type PersistentVolume = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('PersistentVolume'),
  phase: text.optional(),
  phaseAt: instant.optional(),
  claim: claimRefSchema.optional(),
  storageClass: text.optional(),
  accessModes: z.array(text).optional(),
  reclaimPolicy: text.optional(),
  capacityBytes: z.number().optional(),
  /** What a claim is matched against besides, while the PV is not Bound. */
  volumeMode: text.optional(),
  labels: z.record(text, text).optional(),
  /** A node must meet every requirement of one of these terms. */
  nodeAffinity: z.array(z.array(requirementSchema)).optional(),
  /** The CSI driver, or the in-tree plugin (`kubernetes.io/aws-ebs`). */
  driver: text.optional(),
  /** Its name as `volumesInUse` would list it, without CSI migration. */
  uniqueName: text.optional(),
  /** For an in-tree plugin, whether it attaches. CSI leaves that to the CSIDriver. */
  attachable: z.boolean().optional(),
  finalizers: z.array(text).optional(),
});
export type PersistentVolumeFact = z.infer<typeof factSchema>;

export const persistentVolume = {
  resource: {
    group: '',
    version: 'v1',
    plural: 'persistentvolumes',
    shortNames: ['pv'],
    namespaced: false,
    listOrder: 4,
  },
  schema,
  distinctiveFields: ['spec.accessModes', 'spec.capacity'],
  factSchema,
  toFact,
  statusErrors,
  pastTimes: ({ metadata, status }) => [
    metadata.creationTimestamp,
    metadata.deletionTimestamp,
    status?.lastPhaseTransitionTime,
  ],
  text: ({ phase, deletingAt, reclaimPolicy, finalizers }) => [
    phase,
    deletingAt !== undefined && 'Terminating',
    reclaimPolicy && `reclaim policy ${reclaimPolicy}`,
    deletingAt !== undefined && finalizers && `finalizers ${finalizers.join(' ')}`,
  ],
} satisfies StatefulKind<PersistentVolume, PersistentVolumeFact>;

/** The one field by which a node affinity can select, as a requirement's key. */
export const NODE_NAME_FIELD = 'metadata.name';

const ZONE_LABEL = /^(?:topology|failure-domain\.beta)\.kubernetes\.io\/(?:zone|region)$/;

/** The scheduler also keeps a PV to the zones in its labels, which older PVs have in place of an affinity. */
function nodeAffinityOf({
  metadata,
  spec,
}: Pick<PersistentVolume, 'metadata' | 'spec'>): Requirement[][] | undefined {
  const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms;
  if (terms?.length)
    return terms.map((term) => [term.matchExpressions, term.matchFields].flatMap(requirementsOf));
  const zones = Object.entries(metadata.labels ?? {}).flatMap(([key, value]) =>
    ZONE_LABEL.test(key) ? { key, operator: 'In', values: value.split('__') } : [],
  );
  return zones.length > 0 ? [zones] : undefined;
}

function toFact(
  { metadata, spec, status }: PersistentVolume,
  observation: Observation,
): PersistentVolumeFact {
  const { driver, uniqueName, attachable } = volumeSource(spec);
  const fact = withKnown<PersistentVolumeFact>(
    objectBase('PersistentVolume', metadata, observation),
    {
      phase: status?.phase,
      phaseAt: status?.lastPhaseTransitionTime,
      claim: spec?.claimRef && objectRef(spec.claimRef),
      storageClass:
        metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? spec?.storageClassName,
      accessModes: spec?.accessModes,
      reclaimPolicy: spec?.persistentVolumeReclaimPolicy,
      capacityBytes: quantityBytes(spec?.capacity?.storage),
      nodeAffinity: nodeAffinityOf({ metadata, spec }),
      driver,
      uniqueName,
      finalizers: metadata.finalizers,
    },
  );
  if (fact.phase !== 'Bound')
    withKnown(fact, { volumeMode: spec?.volumeMode, labels: metadata.labels });
  if (attachable !== undefined) fact.attachable = attachable;
  return fact;
}

function statusErrors({ metadata, status }: PersistentVolume): StatusError[] {
  if (status?.phase !== 'Failed') return [];
  return [
    {
      step: 'delete',
      text: status.message || 'The PersistentVolume is in phase Failed',
      firstAt: status.lastPhaseTransitionTime,
      volume: { persistentVolume: metadata.name },
      driverCall: { nodeNames: [] },
    },
  ];
}
