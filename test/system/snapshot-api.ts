// The snapshot API, cut down to what makes an API server keep its objects. No controller answers them.
import type { ControlPlane } from './control-plane.js';

const GROUP = 'snapshot.storage.k8s.io';
const SCOPES = { VolumeSnapshot: 'Namespaced', VolumeSnapshotContent: 'Cluster' };

export const SNAPSHOT_API = `/apis/${GROUP}/v1`;

/** Returns the way to remove it. */
export async function installSnapshotApi({ file, kubectl }: ControlPlane) {
  const schema = {
    openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  const items = Object.entries(SCOPES).map(([kind, scope]) => {
    const plural = `${kind.toLowerCase()}s`;
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: {
        name: `${plural}.${GROUP}`,
        // Any CRD in a group under k8s.io must have it.
        annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' },
      },
      spec: {
        group: GROUP,
        scope,
        names: { kind, plural },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    };
  });
  const path = file('snapshot-api.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  await kubectl('create', '-f', path);
  await kubectl('wait', '--for=condition=Established', '-f', path);
  return () => kubectl('delete', '-f', path);
}

export const createSnapshot = ({ call }: ControlPlane, name: string) =>
  call('POST', `${SNAPSHOT_API}/namespaces/default/volumesnapshots`, {
    apiVersion: `${GROUP}/v1`,
    kind: 'VolumeSnapshot',
    metadata: { name },
    spec: { source: { persistentVolumeClaimName: name } },
  });
