// What the API shows of the true state. This is the model's vocabulary.
import {
  BOTH,
  type Cluster,
  type Index,
  isSnapshotSource,
  type Pod,
  podExists,
  snapshotExists,
} from './cluster.js';
import type { MessageName } from './messages.js';
import type { Situation } from './step.js';

export type ApiObject =
  | {
      kind: 'PersistentVolumeClaim';
      phase: Cluster['claim'];
      deleting: boolean;
      nodeSelected: boolean;
      resize: Cluster['resize'];
      modify?: Exclude<Cluster['modify'], 'none'>;
      modifyError?: MessageName;
      isSnapshotSource?: true;
      isSecond?: true;
    }
  | {
      kind: 'PersistentVolume';
      phase: Cluster['persistentVolume'];
      hasGrown?: true;
      rescue?: Exclude<Cluster['rescue'], 'none'>;
    }
  | {
      kind: 'VolumeSnapshot' | 'VolumeSnapshotContent';
      phase: Cluster['snapshot'];
      deleting: boolean;
      error?: MessageName;
    }
  | {
      kind: 'Pod';
      index: Index;
      phase: Pod['phase'];
      node: Index | null;
      deleting: boolean;
      hasRun: boolean;
      unschedulable?: MessageName;
      generation?: number;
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
      /** That of the attach. */
      error?: MessageName;
      detachError?: MessageName;
    };

/** The objects that exist, by a key that is the same for as long as each does. */
export type ApiObjects = Readonly<Record<string, ApiObject>>;

export const keyOf = (object: ApiObject): string =>
  `${object.kind}${'index' in object ? object.index : ''}`;

function modifyError({ failing }: Cluster): MessageName | undefined {
  if (failing.includes('find-class')) return 'classMissing';
  return failing.includes('modify') ? 'modifyFailed' : undefined;
}

function snapshotObjects(cluster: Cluster): ApiObject[] {
  if (!snapshotExists(cluster)) return [];
  const { snapshot: phase, snapshotDeleting: deleting, snapshotError } = cluster;
  const kinds = ['VolumeSnapshotContent', 'VolumeSnapshot'] as const;
  return kinds
    .slice(phase === 'requested' ? 1 : 0)
    .map((kind) => ({ kind, phase, deleting, error: snapshotError ?? undefined }));
}

export function objectsOf({
  cluster,
  profile,
}: Pick<Situation, 'cluster' | 'profile'>): ApiObjects {
  const {
    claim,
    claimDeleting: deleting,
    nodeSelected,
    resize,
    modify,
    rescue,
    persistentVolume,
  } = cluster;
  const objects: ApiObject[] = [];
  if (claim !== 'none' && claim !== 'gone') {
    objects.push({
      kind: 'PersistentVolumeClaim',
      phase: claim,
      deleting,
      nodeSelected,
      resize,
      modify: modify === 'none' ? undefined : modify,
      modifyError: modifyError(cluster),
      isSnapshotSource: isSnapshotSource(cluster) || undefined,
      isSecond: rescue === 'rebound' || undefined,
    });
  }
  if (persistentVolume === 'bound' || persistentVolume === 'released') {
    objects.push({
      kind: 'PersistentVolume',
      phase: persistentVolume,
      hasGrown: cluster.diskHasGrown || undefined,
      rescue: rescue === 'none' ? undefined : rescue,
    });
  }
  objects.push(...snapshotObjects(cluster));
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
        generation: pod.generation || undefined,
      });
    const { ready, outOfService, inUse, listed, attachment, removed } = cluster.nodes[index];
    if (!removed) objects.push({ kind: 'Node', index, ready, outOfService, inUse, listed });
    if (!attachment || profile.attach !== 'csi') continue;
    objects.push({
      kind: 'VolumeAttachment',
      index,
      attached: attachment.attached,
      deleting: attachment.deleting,
      error: attachment.attachError ?? undefined,
      detachError: attachment.detachError ?? undefined,
    });
  }
  return Object.fromEntries(objects.map((object) => [keyOf(object), object]));
}
