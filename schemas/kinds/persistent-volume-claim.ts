import { z } from 'zod';
import {
  instant,
  known,
  type Maybe,
  type Observation,
  objectBase,
  objectFactBase,
  objectRef,
  requirementSchema,
  requirementsOf,
  text,
  withKnown,
} from '../fact-base.js';
import {
  conditions,
  conditionTimes,
  labels,
  list,
  matchExpressions,
  metadata,
  part,
  quantityBytes,
  storage,
  word,
  words,
} from '../kubernetes.js';
import type { Step, VolumeRef } from '../report.js';
import type { StatefulKind, StatusError } from './descriptor.js';

const schema = z.object({
  kind: z.literal('PersistentVolumeClaim'),
  metadata: metadata.extend({
    labels,
    ownerReferences: list({ kind: word, name: word }),
    annotations: part({
      'volume.kubernetes.io/storage-provisioner': word,
      'volume.beta.kubernetes.io/storage-provisioner': word,
      'volume.kubernetes.io/selected-node': word,
      'volume.beta.kubernetes.io/storage-class': word,
    }),
  }),
  spec: part({
    volumeName: word,
    storageClassName: word,
    volumeAttributesClassName: word,
    dataSource: part({ kind: word, name: word }),
    accessModes: words,
    volumeMode: word,
    selector: part({ matchLabels: labels, matchExpressions }),
    resources: part({ requests: storage }),
  }),
  status: part({
    phase: word,
    capacity: storage,
    conditions,
    allocatedResourceStatuses: part({ storage: word }),
    resizeStatus: word,
    currentVolumeAttributesClassName: word,
    modifyVolumeStatus: part({ status: word }),
  }),
});
export type Claim = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('PersistentVolumeClaim'),
  namespace: text.optional(),
  phase: text.optional(),
  volumeName: text.optional(),
  /** Empty when the claim has no class; missing when that is not known. */
  storageClass: text.optional(),
  accessModes: z.array(text).optional(),
  /** What a PV must have besides, while the claim is Pending. */
  volumeMode: text.optional(),
  selector: z.array(requirementSchema).optional(),
  /** From the `storage-provisioner` annotation: the claim was handed to this driver. */
  provisioner: text.optional(),
  selectedNode: text.optional(),
  requestedBytes: z.number().optional(),
  capacityBytes: z.number().optional(),
  /** Which side has work to do in an expansion, from the conditions and resource statuses. */
  resizing: z.enum(['controller', 'node']).optional(),
  resizingAt: instant.optional(),
  /** The VolumeAttributesClass that it asks for, and the one that it has. */
  attributesClass: text.optional(),
  currentAttributesClass: text.optional(),
  /** How a change of that class stands: Pending, InProgress or Infeasible. */
  modifying: text.optional(),
  modifyingAt: instant.optional(),
  /** What it is restored or cloned from, in its own namespace. */
  dataSource: z.object({ kind: text, name: text }).optional(),
  labels: z.record(text, text).optional(),
  finalizers: z.array(text).optional(),
  /** Its owners, if all are pods. The garbage collector deletes it once they have gone. */
  ownerPods: z.array(text).optional(),
  /** Every pod that names the claim, where the input states it (`Used By:`). */
  usedBy: z.array(text).optional(),
});
export type ClaimFact = z.infer<typeof factSchema>;

export const persistentVolumeClaim = {
  resource: {
    group: '',
    version: 'v1',
    plural: 'persistentvolumeclaims',
    shortNames: ['pvc'],
    namespaced: true,
    listOrder: 5,
  },
  schema,
  distinctiveFields: ['spec.accessModes', 'spec.resources'],
  factSchema,
  toFact,
  statusErrors,
  pastTimes: ({ metadata, status }) => [
    metadata.creationTimestamp,
    metadata.deletionTimestamp,
    ...conditionTimes(status?.conditions),
  ],
  text: ({ phase, deletingAt, requestedBytes = 0, capacityBytes = requestedBytes, modifying }) => [
    phase,
    deletingAt !== undefined && 'Terminating',
    requestedBytes > capacityBytes && `${capacityBytes} of ${requestedBytes} bytes requested`,
    modifying && `modification ${modifying}`,
  ],
} satisfies StatefulKind<Claim, ClaimFact>;

function toFact(claim: Claim, observation: Observation): ClaimFact {
  const { metadata, spec, status } = claim;
  const { annotations, ownerReferences } = metadata;
  const modifying = conditionOf(claim, /^ModifyingVolume$/);
  const { kind, name } = spec?.dataSource ?? {};
  const fact = withKnown<ClaimFact>(objectBase('PersistentVolumeClaim', metadata, observation), {
    namespace: metadata.namespace,
    phase: status?.phase,
    volumeName: spec?.volumeName,
    ownerPods:
      ownerReferences?.every((owner) => owner.kind === 'Pod') &&
      ownerReferences.flatMap((owner) => owner.name ?? []),
    accessModes: spec?.accessModes,
    provisioner:
      annotations?.['volume.kubernetes.io/storage-provisioner'] ??
      annotations?.['volume.beta.kubernetes.io/storage-provisioner'],
    selectedNode: annotations?.['volume.kubernetes.io/selected-node'],
    requestedBytes: quantityBytes(spec?.resources?.requests?.storage),
    capacityBytes: quantityBytes(status?.capacity?.storage),
    attributesClass: spec?.volumeAttributesClassName,
    currentAttributesClass: status?.currentVolumeAttributesClassName,
    modifying: status?.modifyVolumeStatus?.status ?? (modifying && 'InProgress'),
    modifyingAt: modifying?.lastTransitionTime,
    dataSource: kind && name ? { kind, name } : undefined,
    labels: metadata.labels,
    finalizers: metadata.finalizers,
  });
  if (spec)
    fact.storageClass =
      annotations?.['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName ?? '';
  if (fact.phase === 'Pending')
    withKnown(fact, { volumeMode: spec?.volumeMode, selector: selectorOf(claim) });
  return withKnown(fact, expansion(claim));
}

function selectorOf({ spec }: Claim): ClaimFact['selector'] {
  const equalities = Object.entries(spec?.selector?.matchLabels ?? {});
  return [
    ...equalities.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...requirementsOf(spec?.selector?.matchExpressions),
  ];
}

type Condition = NonNullable<z.infer<typeof conditions>>[number];

const conditionOf = (claim: Claim, name: RegExp): Condition | undefined =>
  claim.status?.conditions?.find(({ type, status }) => status === 'True' && name.test(type ?? ''));

function resizeStatusOf({ status }: Claim): string {
  return status?.allocatedResourceStatuses?.storage ?? status?.resizeStatus ?? '';
}

function expansion(claim: Claim): Maybe<ClaimFact> {
  const onNode = conditionOf(claim, /^FileSystemResizePending$/);
  const onController = conditionOf(claim, /^Resizing$/);
  const resizeStatus = resizeStatusOf(claim);
  const isControllers = resizeStatus.startsWith('Controller');
  if (!isControllers && (onNode || resizeStatus.startsWith('Node'))) {
    return { resizing: 'node', resizingAt: (onNode ?? onController)?.lastTransitionTime };
  }
  if (!isControllers && !onController) return {};
  return { resizing: 'controller', resizingAt: onController?.lastTransitionTime };
}

function statusErrors(claim: Claim, { volumeName }: ClaimFact): StatusError[] {
  const resizeStatus = resizeStatusOf(claim);
  const resize = conditionOf(claim, /^(?:Controller|Node)ResizeError$/);
  const modify = conditionOf(claim, /^ModifyVolumeError$/);
  const failed = (step: Step, error: Condition | undefined): StatusError => ({
    step,
    text: error?.message || error?.type || resizeStatus,
    firstAt: error?.lastTransitionTime,
    volume: known<VolumeRef>({ claim: objectRef(claim.metadata), persistentVolume: volumeName }),
  });
  return [
    ...(resize || /(?:Infeasible|Failed)$/.test(resizeStatus) ? [failed('resize', resize)] : []),
    ...(modify ? [failed('modify', modify)] : []),
  ];
}
