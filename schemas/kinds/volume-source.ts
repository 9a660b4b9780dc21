// Where a volume's data lies, as PVs, pods and VolumeAttachments all state it.
import { z } from 'zod';
import {
  count,
  list,
  matchExpressions,
  objectReference,
  part,
  present,
  storage,
  word,
  words,
} from '../kubernetes.js';

/** The in-tree disks, which a pod can name inline as well as through a PV. */
export const disks = z.object({
  awsElasticBlockStore: part({ volumeID: word }),
  gcePersistentDisk: part({ pdName: word }),
  azureDisk: part({ diskURI: word }),
  cinder: part({ volumeID: word }),
  vsphereVolume: part({ volumePath: word }),
  rbd: part({ pool: word, image: word }),
  iscsi: part({ targetPortal: word, iqn: word, lun: count }),
  fc: present,
});
type Disks = z.infer<typeof disks>;

export const volumeSpec = part({
  claimRef: objectReference,
  storageClassName: word,
  accessModes: words,
  capacity: storage,
  volumeMode: word,
  nodeAffinity: part({
    required: part({
      nodeSelectorTerms: list({ matchExpressions, matchFields: matchExpressions }),
    }),
  }),
  persistentVolumeReclaimPolicy: word,
  csi: part({ driver: word, volumeHandle: word }),
  flexVolume: part({ driver: word }),
  ...disks.shape,
  nfs: present,
  cephfs: present,
  glusterfs: present,
  azureFile: present,
  local: present,
  hostPath: present,
  portworxVolume: present,
});
type VolumeSpec = NonNullable<z.infer<typeof volumeSpec>>;

interface VolumeSource {
  driver?: string;
  uniqueName?: string;
  attachable?: boolean;
}

const NEVER_ATTACHED = [
  ['nfs', 'nfs'],
  ['cephfs', 'cephfs'],
  ['glusterfs', 'glusterfs'],
  ['azureFile', 'azure-file'],
  ['local', 'local-volume'],
  ['hostPath', 'host-path'],
  ['portworxVolume', 'portworx-volume'],
] as const;

/** The CSI drivers that take over in-tree plugins, where they are installed. */
export const MIGRATED_TO: ReadonlyMap<string, string> = new Map([
  ['kubernetes.io/aws-ebs', 'ebs.csi.aws.com'],
  ['kubernetes.io/gce-pd', 'pd.csi.storage.gke.io'],
  ['kubernetes.io/azure-disk', 'disk.csi.azure.com'],
  ['kubernetes.io/azure-file', 'file.csi.azure.com'],
  ['kubernetes.io/cinder', 'cinder.csi.openstack.org'],
  ['kubernetes.io/vsphere-volume', 'csi.vsphere.vmware.com'],
  ['kubernetes.io/portworx-volume', 'pxd.portworx.com'],
]);

function disk(plugin: string, id?: string | null): VolumeSource {
  const driver = `kubernetes.io/${plugin}`;
  return { driver, uniqueName: id ? `${driver}/${id}` : undefined, attachable: true };
}

/** The in-tree disk that a PV or a pod volume names, if any. */
export function diskSource(spec: Disks): VolumeSource | undefined {
  if (spec.awsElasticBlockStore) return disk('aws-ebs', spec.awsElasticBlockStore.volumeID);
  if (spec.gcePersistentDisk) return disk('gce-pd', spec.gcePersistentDisk.pdName);
  if (spec.azureDisk) return disk('azure-disk', spec.azureDisk.diskURI);
  if (spec.cinder) return disk('cinder', spec.cinder.volumeID);
  if (spec.vsphereVolume) return disk('vsphere-volume', spec.vsphereVolume.volumePath);
  if (spec.rbd) return disk('rbd', spec.rbd.image && `${spec.rbd.pool || 'rbd'}:${spec.rbd.image}`);
  if (spec.iscsi) {
    const { targetPortal, iqn, lun } = spec.iscsi;
    return disk('iscsi', targetPortal && iqn && `${targetPortal}:${iqn}:${lun ?? 0}`);
  }
  return spec.fc ? disk('fc') : undefined;
}

/** Which plugin serves a PV, and what a Node's volume lists call it. */
export function volumeSource(spec: VolumeSpec | null | undefined): VolumeSource {
  if (!spec) return {};
  if (spec.csi?.driver) {
    const { driver, volumeHandle } = spec.csi;
    return {
      driver,
      uniqueName: volumeHandle ? `kubernetes.io/csi/${driver}^${volumeHandle}` : undefined,
    };
  }
  if (spec.flexVolume?.driver) return { driver: `flexvolume-${spec.flexVolume.driver}` };
  const plugin = NEVER_ATTACHED.find(([field]) => spec[field])?.[1];
  if (plugin) return { driver: `kubernetes.io/${plugin}`, attachable: false };
  return diskSource(spec) ?? {};
}
