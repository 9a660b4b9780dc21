import type {
  AttachmentFact,
  ClaimFact,
  Fact,
  PersistentVolumeFact,
  VolumeRef,
} from '../../schemas/fact.js';
import type { Attachment, Claim, PersistentVolume } from '../../schemas/kubernetes.js';
import { classifyDriverError } from './catalogue/driver-errors.js';
import { known, withKnown } from './known.js';
import { objectBase, type Sighting } from './object-base.js';
import { quantityBytes } from './quantity.js';
import { objectRef, report } from './reports.js';
import { volumeSource } from './volume-source.js';

const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

export function claimFacts(claim: Claim, sighting: Sighting): Fact[] {
  const { metadata, spec, status } = claim;
  const { annotations } = metadata;
  const fact = withKnown<ClaimFact>(objectBase('PersistentVolumeClaim', metadata, sighting), {
    namespace: metadata.namespace,
    phase: status?.phase,
    volumeName: spec?.volumeName,
    accessModes: spec?.accessModes,
    provisioner:
      annotations?.['volume.kubernetes.io/storage-provisioner'] ??
      annotations?.['volume.beta.kubernetes.io/storage-provisioner'],
    selectedNode: annotations?.['volume.kubernetes.io/selected-node'],
    requestedBytes: quantityBytes(spec?.resources?.requests?.storage),
    capacityBytes: quantityBytes(status?.capacity?.storage),
    finalizers: metadata.finalizers,
  });
  if (spec) fact.storageClass = annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName ?? '';

  const holding = status?.conditions?.filter((condition) => condition.status === 'True') ?? [];
  const resizeStatus = status?.allocatedResourceStatuses?.storage ?? status?.resizeStatus ?? '';
  const onNode = holding.find(({ type }) => type === 'FileSystemResizePending');
  const onController = holding.find(({ type }) => type === 'Resizing');
  if (resizeStatus.startsWith('Controller')) fact.resizing = 'controller';
  else if (onNode || resizeStatus.startsWith('Node')) fact.resizing = 'node';
  else if (onController) fact.resizing = 'controller';
  const current = fact.resizing === 'node' ? (onNode ?? onController) : onController;
  withKnown(fact, { resizingAt: current?.lastTransitionTime });

  const error = holding.find(({ type }) => /^(?:Controller|Node)ResizeError$/.test(type ?? ''));
  if (sighting.deleted || !(error || /(?:Infeasible|Failed)$/.test(resizeStatus))) return [fact];
  const failure = report(
    { envelope: sighting.envelope, via: 'status', firstAt: error?.lastTransitionTime },
    { step: 'resize', outcome: 'failed', text: error?.message || error?.type || resizeStatus },
    { volume: known<VolumeRef>({ claim: objectRef(metadata), persistentVolume: fact.volumeName }) },
  );
  return [fact, failure];
}

export function persistentVolumeFacts(volume: PersistentVolume, sighting: Sighting): Fact[] {
  const { metadata, spec, status } = volume;
  const { driver, uniqueName, attachable } = volumeSource(spec);
  const fact = withKnown<PersistentVolumeFact>(objectBase('PersistentVolume', metadata, sighting), {
    phase: status?.phase,
    phaseAt: status?.lastPhaseTransitionTime,
    claim: spec?.claimRef && objectRef(spec.claimRef),
    storageClass: metadata.annotations?.[CLASS_ANNOTATION] ?? spec?.storageClassName,
    accessModes: spec?.accessModes,
    reclaimPolicy: spec?.persistentVolumeReclaimPolicy,
    driver,
    uniqueName,
    finalizers: metadata.finalizers,
  });
  if (attachable !== undefined) fact.attachable = attachable;
  if (sighting.deleted || status?.phase !== 'Failed') return [fact];
  const text = status.message || 'The PersistentVolume is in phase Failed';
  const failure = report(
    { envelope: sighting.envelope, via: 'status', firstAt: status.lastPhaseTransitionTime },
    { step: 'delete', outcome: 'failed', text },
    { volume: { persistentVolume: metadata.name }, ...classifyDriverError('delete', text) },
  );
  return [fact, failure];
}

export function attachmentFacts(attachment: Attachment, sighting: Sighting): Fact[] {
  const { metadata, spec, status } = attachment;
  const fact = withKnown<AttachmentFact>(
    Object.assign(objectBase('VolumeAttachment', metadata, sighting), {
      node: spec.nodeName,
      attached: status?.attached === true,
    }),
    {
      driver: spec.attacher,
      volumeName: spec.source?.persistentVolumeName,
      uniqueName: volumeSource(spec.source?.inlineVolumeSpec).uniqueName,
    },
  );
  const facts: Fact[] = [fact];
  if (sighting.deleted) return facts;
  for (const step of ['attach', 'detach'] as const) {
    const error = status?.[`${step}Error`];
    if (!error) continue;
    const text = error.message || `The ${step} failed`;
    const target = [fact.node, metadata.annotations?.['csi.alpha.kubernetes.io/node-id']];
    const volume = known<VolumeRef>({
      attachment: fact.name,
      persistentVolume: fact.volumeName,
      uniqueName: fact.uniqueName,
    });
    facts.push(
      report(
        { envelope: sighting.envelope, via: 'status', lastAt: error.time },
        { step, outcome: 'failed', text },
        { node: fact.node, volume, ...classifyDriverError(step, text, target) },
      ),
    );
  }
  return facts;
}
