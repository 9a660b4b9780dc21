// What the API shows of the true state. This is the model's vocabulary.
import { BOTH, type Cluster, type Index, type Pod, podExists } from './cluster.js';
import type { MessageName } from './messages.js';
import type { Situation } from './step.js';

export type ApiObject =
  | {
      kind: 'PersistentVolumeClaim';
      phase: Cluster['claim'];
      deleting: boolean;
      nodeSelected: boolean;
      resize: Cluster['resize'];
    }
  | { kind: 'PersistentVolume'; phase: Cluster['persistentVolume'] }
  | {
      kind: 'Pod';
      index: Index;
      phase: Pod['phase'];
      node: Index | null;
      deleting: boolean;
      hasRun: boolean;
      unschedulable?: MessageName;
    }
  | {
      kind: 'Node';
      index: Index;
      ready: boolean;
      outOfService: boolean;
      inUse: boolean;
      listed: boolean;
    }
  | {
      kind: 'VolumeAttachment';
      index: Index;
      attached: boolean;
      deleting: boolean;
      error?: MessageName;
    };

/** The objects that exist, by a key that is the same for as long as each does. */
export type ApiObjects = Readonly<Record<string, ApiObject>>;

export const keyOf = (object: ApiObject): string =>
  `${object.kind}${'index' in object ? object.index : ''}`;

function attachmentError({ cluster, fault }: Situation, index: Index): MessageName | undefined {
  if (cluster.failing.includes(`detach:${index}`)) return 'detachFailed';
  if (!cluster.failing.includes(`attach:${index}`)) return undefined;
  if (fault === 'attach-fails') return 'attachFailed';
  if (fault === 'disk-deleted') return 'diskNotFound';
  if (fault === 'held-outside') return 'heldOutside';
  return cluster.nodes.some(({ hasDisk }) => hasDisk) && fault ? 'attachRefused' : undefined;
}

export function objectsOf(situation: Situation): ApiObjects {
  const { cluster, profile } = situation;
  const { claim, claimDeleting: deleting, nodeSelected, resize, persistentVolume } = cluster;
  const objects: ApiObject[] = [];
  if (claim !== 'none' && claim !== 'gone') {
    objects.push({ kind: 'PersistentVolumeClaim', phase: claim, deleting, nodeSelected, resize });
  }
  if (persistentVolume === 'bound' || persistentVolume === 'released') {
    objects.push({ kind: 'PersistentVolume', phase: persistentVolume });
  }
  for (const index of BOTH) {
    const pod = cluster.pods[index];
    const complaint = cluster.failing.find((key) => key.startsWith(`schedule:${index}:`));
    const unschedulable = complaint?.split(':')[2] as MessageName | undefined;
    const { phase, node, hasRun } = pod;
    if (podExists(pod))
      objects.push({
        kind: 'Pod',
        index,
        phase,
        node,
        deleting: pod.deleting,
        hasRun,
        unschedulable,
      });
    const { ready, outOfService, inUse, listed, attachment } = cluster.nodes[index];
    objects.push({ kind: 'Node', index, ready, outOfService, inUse, listed });
    if (attachment === 'none' || profile.attach !== 'csi') continue;
    objects.push({
      kind: 'VolumeAttachment',
      index,
      attached: attachment === 'attached' || attachment === 'deleting',
      deleting: attachment === 'deleting' || attachment === 'cancelling',
      error: attachmentError(situation, index),
    });
  }
  return Object.fromEntries(objects.map((object) => [keyOf(object), object]));
}
