import type {
  AttachmentFact,
  ClaimFact,
  Fact,
  PersistentVolumeFact,
  VolumeRef,
} from '../../schemas/fact.js';
import type { Attachment, Claim, PersistentVolume } from '../../schemas/kubernetes.js';
import { classifyDriverError } from './catalogue/driver-errors.js';
import { known, objectRef } from './known.js';
import { objectBase, type Sighting } from './object-base.js';
import { quantityBytes } from './quantity.js';
import { report } from './reports.js';
import { volumeSource } from './volume-source.js';

const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

export function claimFacts(claim: Claim, sighting: Sighting): Fact[] {
  const { metadata, spec, status } = claim;
  const { annotations } = metadata;
  const provisioner =
    annotations?.['volume.kubernetes.io/storage-provisioner'] ??
    annotations?.['volume.beta.kubernetes.io/storage-provisioner'];
  const selectedNode = annotations?.['volume.kubernetes.io/selected-node'];
  const requestedBytes = quantityBytes(spec?.resources?.requests?.storage);
  const capacityBytes = quantityBytes(status?.capacity?.storage);
  const fact: ClaimFact = objectBase('PersistentVolumeClaim', metadata, sighting);
  if (metadata.namespace) fact.namespace = metadata.namespace;
  if (status?.phase) fact.phase = status.phase;
  if (spec?.volumeName) fact.volumeName = spec.volumeName;
  if (spec?.accessModes?.length) fact.accessModes = spec.accessModes;
  if (provisioner) fact.provisioner = provisioner;
  if (selectedNode) fact.selectedNode = selectedNode;
  if (requestedBytes !== undefined) fact.requestedBytes = requestedBytes;
  if (capacityBytes !== undefined) fact.capacityBytes = capacityBytes;
  if (metadata.finalizers?.length) fact.finalizers = metadata.finalizers;
  if (spec) fact.storageClass = annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName ?? '';

  const holding = status?.conditions?.filter((condition) => condition.status === 'True') ?? [];
  const resizeStatus = status?.allocatedResourceStatuses?.storage ?? status?.resizeStatus ?? '';
  const onNode = holding.find(({ type }) => type === 'FileSystemResizePending');
  const onController = holding.find(({ type }) => type === 'Resizing');
  if (resizeStatus.startsWith('Controller')) fact.resizing = 'controller';
  else if (onNode || resizeStatus.startsWith('Node')) fact.resizing = 'node';
  else if (onController) fact.resizing = 'controller';
  const current = fact.resizing === 'node' ? (onNode ?? onController) : onController;
  if (current?.lastTransitionTime) fact.resizingAt = current.lastTransitionTime;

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
  const claim = spec?.claimRef && objectRef(spec.claimRef);
  const storageClass = metadata.annotations?.[CLASS_ANNOTATION] ?? spec?.storageClassName;
  const fact: PersistentVolumeFact = objectBase('PersistentVolume', metadata, sighting);
  if (status?.phase) fact.phase = status.phase;
  if (status?.lastPhaseTransitionTime) fact.phaseAt = status.lastPhaseTransitionTime;
  if (claim) fact.claim = claim;
  if (storageClass) fact.storageClass = storageClass;
  if (spec?.accessModes?.length) fact.accessModes = spec.accessModes;
  if (spec?.persistentVolumeReclaimPolicy) fact.reclaimPolicy = spec.persistentVolumeReclaimPolicy;
  if (driver) fact.driver = driver;
  if (uniqueName) fact.uniqueName = uniqueName;
  if (metadata.finalizers?.length) fact.finalizers = metadata.finalizers;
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
  const { uniqueName } = volumeSource(spec.source?.inlineVolumeSpec);
  const fact = objectBase('VolumeAttachment', metadata, sighting) as AttachmentFact;
  fact.node = spec.nodeName;
  fact.attached = status?.attached === true;
  if (spec.attacher) fact.driver = spec.attacher;
  if (spec.source?.persistentVolumeName) fact.volumeName = spec.source.persistentVolumeName;
  if (uniqueName) fact.uniqueName = uniqueName;
  const facts: Fact[] = [fact];
  if (sighting.deleted) return facts;
  for (const step of ['attach', 'detach'] as const) {
    const error = step === 'attach' ? status?.attachError : status?.detachError;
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
