// An API object's state in one line.
import type { ObjectFact } from '../../schemas/fact.js';

/** Whether a node lists one volume in `volumesInUse`, and in `volumesAttached`. */
export interface Listing {
  isInUse: boolean;
  isAttached: boolean;
}

function stateOf(object: ObjectFact, listing: Listing | undefined): (string | false | undefined)[] {
  const isDeleting = object.deletingAt !== undefined;
  const terminating = isDeleting && 'Terminating';
  switch (object.kind) {
    case 'Pod':
      return [
        object.phase,
        terminating,
        object.node ? `on ${object.node}` : object.volumes.length > 0 && 'not scheduled',
      ];
    case 'PersistentVolumeClaim': {
      const { requestedBytes = 0, capacityBytes = requestedBytes } = object;
      const growth = `${capacityBytes} of ${requestedBytes} bytes requested`;
      return [object.phase, terminating, requestedBytes > capacityBytes && growth];
    }
    case 'PersistentVolume':
      return [
        object.phase,
        terminating,
        object.reclaimPolicy && `reclaim policy ${object.reclaimPolicy}`,
        isDeleting && object.finalizers && `finalizers ${object.finalizers.join(' ')}`,
      ];
    case 'VolumeAttachment':
      return [`attached=${object.attached} on ${object.node}`, isDeleting && 'being deleted'];
    case 'Node':
      return [
        object.ready === false && 'not Ready',
        object.outOfService && 'tainted out-of-service',
        `the volume is ${listing?.isInUse ? '' : 'not '}in volumesInUse`,
        `${listing?.isAttached ? '' : 'not '}in volumesAttached`,
      ];
    case 'StorageClass':
      return [object.waitsForConsumer ? 'WaitForFirstConsumer' : 'Immediate', object.provisioner];
    case 'CSIDriver':
      return [`attachRequired=${object.attachRequired}`];
  }
}

export function objectText(object: ObjectFact, listing?: Listing): string {
  const namespace = 'namespace' in object && object.namespace ? `${object.namespace}/` : '';
  const state = object.deleted ? 'deleted' : stateOf(object, listing).filter(Boolean).join(', ');
  return `${object.kind} ${namespace}${object.name}: ${state}`;
}
