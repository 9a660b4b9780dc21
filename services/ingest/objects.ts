import { SECOND_MS } from '../../schemas/duration.js';
import type { Fact, StorageClassFact } from '../../schemas/fact.js';
import type { KubernetesObject } from '../../schemas/kubernetes.js';
import { eventFacts, lastOccurrenceAt } from './event.js';
import { newest, withKnown } from './known.js';
import { nodeFact } from './node.js';
import { objectBase, type Sighting } from './object-base.js';
import { containerStatuses, podFacts } from './pod.js';
import { attachmentFacts, claimFacts, persistentVolumeFacts } from './storage.js';

/** The object's own fact, then a Report for each error in its status. */
export function objectFacts(object: KubernetesObject, sighting: Sighting): Fact[] {
  switch (object.kind) {
    case 'Event':
      // A DELETED Event has only expired.
      return sighting.deleted ? [] : eventFacts(object, sighting.envelope);
    case 'Pod':
      return podFacts(object, sighting);
    case 'PersistentVolumeClaim':
      return claimFacts(object, sighting);
    case 'PersistentVolume':
      return persistentVolumeFacts(object, sighting);
    case 'VolumeAttachment':
      return attachmentFacts(object, sighting);
    case 'Node':
      return [nodeFact(object, sighting)];
    case 'StorageClass': {
      const waitsForConsumer = object.volumeBindingMode === 'WaitForFirstConsumer';
      const fact = { ...objectBase(object.kind, object.metadata, sighting), waitsForConsumer };
      return [withKnown<StorageClassFact>(fact, { provisioner: object.provisioner })];
    }
    case 'CSIDriver': {
      const attachRequired = object.spec?.attachRequired ?? true;
      return [{ ...objectBase(object.kind, object.metadata, sighting), attachRequired }];
    }
  }
}

/** The newest timestamp in the object that had passed when it was written. */
export function newestPastAt(object: KubernetesObject): number | undefined {
  if (object.kind === 'Event') return lastOccurrenceAt(object);
  const { creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds } = object.metadata;
  const times = [creationTimestamp];
  if (object.kind !== 'Pod') times.push(deletionTimestamp);
  if ('status' in object && object.status && 'conditions' in object.status) {
    for (const condition of object.status.conditions ?? []) {
      times.push(
        condition.lastTransitionTime,
        condition.lastHeartbeatTime,
        condition.lastProbeTime,
      );
    }
  }
  if (object.kind === 'Pod') {
    // A pod's deletionTimestamp is the end of its grace period, which may lie ahead.
    const graceSeconds = deletionGracePeriodSeconds ?? object.spec?.terminationGracePeriodSeconds;
    if (deletionTimestamp && typeof graceSeconds === 'number' && graceSeconds >= 0) {
      times.push(Math.max(0, deletionTimestamp - graceSeconds * SECOND_MS));
    }
    times.push(object.status?.startTime);
    for (const { state, lastState } of containerStatuses(object)) {
      times.push(
        state?.running?.startedAt,
        state?.terminated?.finishedAt,
        lastState?.terminated?.finishedAt,
      );
    }
  } else if (object.kind === 'PersistentVolume') {
    times.push(object.status?.lastPhaseTransitionTime);
  } else if (object.kind === 'VolumeAttachment') {
    times.push(object.status?.attachError?.time, object.status?.detachError?.time);
  } else if (object.kind === 'Node') {
    for (const taint of object.spec?.taints ?? []) times.push(taint.timeAdded);
  }
  return newest(times);
}
