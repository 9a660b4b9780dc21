import type { ObjectKind } from '../../schemas/fact.js';

interface Resource {
  apiVersion: string;
  /** As RBAC names it. */
  plural: string;
}

const STORAGE = 'storage.k8s.io/v1';

/** All that volstate ever asks an API server for, with the smallest collections first. */
export const RESOURCES: Readonly<Record<ObjectKind, Resource>> = {
  CSIDriver: { apiVersion: STORAGE, plural: 'csidrivers' },
  StorageClass: { apiVersion: STORAGE, plural: 'storageclasses' },
  Node: { apiVersion: 'v1', plural: 'nodes' },
  PersistentVolume: { apiVersion: 'v1', plural: 'persistentvolumes' },
  PersistentVolumeClaim: { apiVersion: 'v1', plural: 'persistentvolumeclaims' },
  VolumeAttachment: { apiVersion: STORAGE, plural: 'volumeattachments' },
  Pod: { apiVersion: 'v1', plural: 'pods' },
  Event: { apiVersion: 'v1', plural: 'events' },
};

export const KINDS = Object.keys(RESOURCES) as readonly ObjectKind[];

/** The collection of a kind, across all namespaces. */
export function pathOf(kind: ObjectKind): string {
  const { apiVersion, plural } = RESOURCES[kind];
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${plural}`;
}
