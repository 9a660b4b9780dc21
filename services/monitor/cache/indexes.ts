// The links between records and the indexes over them. None is stored: all follow from the records.
import { isFinished, isPastMounts, needsVolume } from '../../../machines/pod-state.js';
import type { NodeFact, PersistentVolumeFact } from '../../../schemas/fact.js';
import {
  type AttachmentRecord,
  type Instance,
  isUnknownNode,
  type MountRecord,
  PodRecord,
  type SnapshotRecord,
  type VolumeRecord,
} from './records.js';
import { SetIndex, withMember } from './table.js';

const lastPart = (id: string): string => id.slice(id.lastIndexOf('/') + 1).toLowerCase();

/** The pod has ended, or is deleted, and has left nothing to clean up. */
function isOver({ pod, operations }: MountRecord): boolean {
  const { object } = pod;
  const hasEnded =
    object?.deleted || (object && isFinished(pod) && object.deletingAt === undefined);
  const isSaidToBeTerminating = object?.via !== 'watch' && pod.operations.remove !== undefined;
  const fails = operations.unmount?.failure ?? pod.operations.teardown?.failure;
  return !!hasEnded && !isSaidToBeTerminating && !fails;
}

/** One that is to be deleted is nobody's to take. */
export const isUnbound = ({ deleted, phase, reclaimPolicy }: PersistentVolumeFact): boolean =>
  !deleted && (phase === 'Available' || (phase === 'Released' && reclaimPolicy !== 'Delete'));

function link(mount: MountRecord, attachment: AttachmentRecord | undefined): void {
  for (const each of [mount.attachment, attachment]) {
    if (!each) continue;
    each.mounts = withMember(each.mounts, mount, each === attachment);
    each.activeMounts = withMember(each.activeMounts, mount, each === attachment && !isOver(mount));
  }
  mount.attachment = attachment;
}

export class Indexes {
  readonly volumeByName = new Map<string, VolumeRecord>();
  readonly podByName = new Map<string, PodRecord>();
  readonly snapshotByName = new Map<string, SnapshotRecord>();
  readonly attachmentsOnNode = new SetIndex<AttachmentRecord>();
  readonly volumesInNamespace = new SetIndex<VolumeRecord>();
  /** The volumes that have had a Pending claim, by its storage class. */
  readonly volumesPendingIn = new SetIndex<VolumeRecord>();
  /** Those with a PV that no claim has. */
  readonly unboundVolumes = new Set<VolumeRecord>();
  /** How many pods and volumes each has. */
  readonly namespacesInUse = new Map<string, number>();
  /** Whether the hosts seen so far have a domain. Only with both can two names be one host's. */
  readonly hostStyles = new Set<boolean>();
  /** By the last part of each instance id, in lower case. */
  private readonly nodesByInstance = new SetIndex<NodeFact>();

  add(record: Instance | PodRecord): void {
    if (record instanceof PodRecord) {
      for (const name of record.names) this.podByName.set(name, record);
      this.addToNamespace(record);
    } else if (record.chart === 'volume') {
      for (const name of record.names) this.volumeByName.set(name, record);
      this.addToNamespace(record);
    } else if (record.chart === 'snapshot') {
      for (const name of record.names) this.snapshotByName.set(name, record);
      record.volume.snapshots = withMember(record.volume.snapshots, record);
    } else if (record.chart === 'attachment') {
      const { volume, nodeKey } = record;
      volume.attachments = withMember(volume.attachments, record);
      this.attachmentsOnNode.add(nodeKey, record);
      this.noteHost(nodeKey);
      for (const mount of volume.mounts)
        if (!mount.attachment && mount.nodeKey === nodeKey) link(mount, record);
    } else {
      record.volume.mounts = withMember(record.volume.mounts, record);
      record.pod.mounts = withMember(record.pod.mounts, record);
    }
  }

  /** Call after any change to the instance or its pod. */
  renew(instance: Instance): void {
    if (instance.chart === 'volume') {
      for (const { storageClass, phase } of instance.claims) {
        if (phase === 'Pending') this.volumesPendingIn.add(storageClass, instance);
        else if (instance.claims.length === 1) this.volumesPendingIn.delete(storageClass, instance);
      }
      if (instance.persistentVolumes.some(isUnbound)) this.unboundVolumes.add(instance);
      else this.unboundVolumes.delete(instance);
      return;
    }
    if (instance.chart === 'snapshot') return;
    const { volume, operations, tags } = instance;
    const isNotFound =
      (operations.attach ?? operations.mount)?.failure?.problem === 'volumeMissing';
    volume.notFoundBy = withMember(volume.notFoundBy, instance, isNotFound);
    volume.readers = withMember(volume.readers, instance, tags.includes('readsOtherPods'));
    if (instance.chart === 'attachment') return;
    const { attachment, nodeKey, pod } = instance;
    const isAbandoned = !isPastMounts(pod) && !(pod.object && needsVolume(instance));
    volume.abandonedMounts = withMember(volume.abandonedMounts, instance, isAbandoned);
    if (attachment?.nodeKey !== nodeKey) this.noteHost(nodeKey);
    link(
      instance,
      attachment?.nodeKey === nodeKey ? attachment : this.attachmentOn(volume, nodeKey),
    );
  }

  delete(record: Instance | PodRecord): void {
    if (record instanceof PodRecord) {
      for (const name of record.names)
        if (this.podByName.get(name) === record) this.podByName.delete(name);
      this.countIn(record.namespace, -1);
      return;
    }
    const { volume } = record;
    if (record.chart === 'volume') {
      for (const name of record.names)
        if (this.volumeByName.get(name) === record) this.volumeByName.delete(name);
      for (const { storageClass } of record.claims)
        this.volumesPendingIn.delete(storageClass, record);
      this.unboundVolumes.delete(record);
      this.volumesInNamespace.delete(record.namespace, record);
      this.countIn(record.namespace, -1);
      return;
    }
    if (record.chart === 'snapshot') {
      for (const name of record.names) this.snapshotByName.delete(name);
      volume.snapshots = withMember(volume.snapshots, record, false);
      return;
    }
    volume.notFoundBy = withMember(volume.notFoundBy, record, false);
    volume.readers = withMember(volume.readers, record, false);
    if (record.chart === 'attachment') {
      volume.attachments = withMember(volume.attachments, record, false);
      this.attachmentsOnNode.delete(record.nodeKey, record);
      for (const mount of record.mounts) mount.attachment = undefined;
    } else {
      volume.mounts = withMember(volume.mounts, record, false);
      volume.abandonedMounts = withMember(volume.abandonedMounts, record, false);
      record.pod.mounts = withMember(record.pod.mounts, record, false);
      link(record, undefined);
    }
  }

  attachmentOn(volume: VolumeRecord, nodeKey: string): AttachmentRecord | undefined {
    const isShared = volume.attachments.length > 16;
    return (isShared ? this.attachmentsOnNode.get(nodeKey) : volume.attachments).find(
      (each) => each.volume === volume && each.nodeKey === nodeKey,
    );
  }

  /** Gives the record a namespace, unless it has one. */
  setNamespace(record: VolumeRecord | PodRecord, namespace: string | undefined): void {
    if (!namespace || record.namespace !== undefined) return;
    record.namespace = namespace;
    this.addToNamespace(record);
  }

  noteHost(name: string): void {
    if (!isUnknownNode(name)) this.hostStyles.add(name.includes('.'));
  }

  replaceNode(old: NodeFact | undefined, next: NodeFact | undefined): void {
    if (old) for (const id of old.instanceIds ?? []) this.nodesByInstance.delete(lastPart(id), old);
    if (next) for (const id of next.instanceIds ?? []) this.nodesByInstance.add(lastPart(id), next);
  }

  /** The node that a cloud or a driver calls so. */
  nodeWithInstance(id: string): NodeFact | undefined {
    const ending = `/${id.toLowerCase()}`;
    return this.nodesByInstance
      .get(lastPart(id))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .find(({ instanceIds }) =>
        instanceIds?.some((own) => `/${own.toLowerCase()}`.endsWith(ending)),
      );
  }

  private addToNamespace(record: VolumeRecord | PodRecord): void {
    if (!(record instanceof PodRecord)) this.volumesInNamespace.add(record.namespace, record);
    this.countIn(record.namespace, 1);
  }

  private countIn(namespace: string | undefined, change: number): void {
    if (namespace === undefined) return;
    const count = (this.namespacesInUse.get(namespace) ?? 0) + change;
    if (count > 0) this.namespacesInUse.set(namespace, count);
    else this.namespacesInUse.delete(namespace);
  }
}
