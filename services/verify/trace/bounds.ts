// Whether the model can hold a recording, and which of its places the recording's objects take.
import { BOTH, type Index, type Profile } from '../../../machines/model/cluster.js';
import type { KubernetesObject } from '../../../schemas/kinds/index.js';

/** The recording has more of something than the model has. */
export class OutsideBounds extends Error {}

export interface Observation {
  /** Its place in the recording, from 1. */
  record: number;
  /** The time since the first record. */
  atMs: number;
  isDeleted: boolean;
  object: KubernetesObject;
}

export type Of<Kind> = Extract<KubernetesObject, { kind: Kind }>;

export const allOf = <Kind extends KubernetesObject['kind']>(
  observations: readonly Observation[],
  kind: Kind,
): Of<Kind>[] =>
  observations
    .map(({ object }) => object)
    .filter((object): object is Of<Kind> => object.kind === kind);

export function requireOneVolume(observations: readonly Observation[]): void {
  const count = (kind: 'PersistentVolumeClaim' | 'PersistentVolume' | 'VolumeSnapshot'): number =>
    new Set(allOf(observations, kind).map(({ metadata }) => metadata.uid)).size;
  if (allOf(observations, 'PersistentVolumeClaim').some(({ spec }) => spec?.dataSource))
    throw new OutsideBounds('a restore or a clone');
  if (count('PersistentVolume') > 1) throw new OutsideBounds('more than one volume');
  if (count('PersistentVolumeClaim') > 1) throw new OutsideBounds('more than one claim');
  if (count('PersistentVolumeClaim') === 0) throw new OutsideBounds('no claim');
  if (count('VolumeSnapshot') > 1) throw new OutsideBounds('more than one snapshot');
}

export function profileOf(observations: readonly Observation[]): Profile {
  const claim = allOf(observations, 'PersistentVolumeClaim')[0]?.spec;
  const source = allOf(observations, 'PersistentVolume')[0]?.spec;
  const driver = allOf(observations, 'CSIDriver').find(
    ({ metadata }) => metadata.name === source?.csi?.driver,
  );
  const storageClass = allOf(observations, 'StorageClass').find(
    ({ metadata }) => metadata.name === claim?.storageClassName,
  );
  const sharing = (['ReadWriteMany', 'ReadWriteOncePod'] as const).find((mode) =>
    claim?.accessModes?.includes(mode),
  );
  const attach = source && !source.csi ? 'inTree' : 'csi';
  return {
    name: 'recorded',
    access: sharing ?? 'ReadWriteOnce',
    attach: driver?.spec?.attachRequired === false ? 'none' : attach,
    waitsForConsumer: storageClass?.volumeBindingMode === 'WaitForFirstConsumer',
    stateful: source?.persistentVolumeReclaimPolicy === 'Retain',
  };
}

/** The model's index for each of a recording's pods, by UID, and for each of its nodes, by name. */
export interface Places {
  pods: ReadonlyMap<unknown, Index>;
  nodes: ReadonlyMap<unknown, Index>;
}

export function placesOf(observations: readonly Observation[]): Places {
  const [pods, nodes] = [new Map<unknown, Index>(), new Map<unknown, Index>()];
  // A new pod takes the place that has been free for longest, which kubelet has had time to clear.
  const free = [...BOTH];
  const gone = new Set<unknown>();
  for (const { object, isDeleted } of observations) {
    if (object.kind === 'Pod') {
      const { metadata, spec } = object;
      if (!spec?.volumes?.some((volume) => volume.persistentVolumeClaim)) continue;
      const index = pods.get(metadata.uid) ?? free.shift();
      if (index === undefined) throw new OutsideBounds('more than two pods at once');
      pods.set(metadata.uid, index);
      if (isDeleted && !gone.has(metadata.uid)) free.push(index);
      if (isDeleted) gone.add(metadata.uid);
    } else if (object.kind !== 'VolumeAttachment') continue;
    const name = object.spec?.nodeName;
    if (!name || nodes.has(name)) continue;
    const index = BOTH[nodes.size];
    if (index === undefined) throw new OutsideBounds('more than two nodes');
    nodes.set(name, index);
  }
  return { pods, nodes };
}
