// csi-driver-nfs, nfs-subdir-external-provisioner (once nfs-client) and the Ganesha provisioner.
import { advice, podsOnNode } from '../../../machines/rules/steps.js';
import {
  CALL_TIMES_OUT,
  PLUGIN_IS_NOT_REGISTERED,
  PROVISIONER_IS_SILENT,
  type System,
} from './entry.js';
import { MOUNTS_SHARE } from './nfs.js';

const CSI = 'https://github.com/kubernetes-csi/csi-driver-nfs';
const SUBDIR = 'https://github.com/kubernetes-sigs/nfs-subdir-external-provisioner';
const GANESHA = 'https://github.com/kubernetes-sigs/nfs-ganesha-server-and-external-provisioner';

const NO_ROOT_SQUASH = advice(
  'Or set no_root_squash on the export ("maproot" on a NAS), and run exportfs -ra.',
  'Weakens security: root on any allowed host is root on the share. Only when the export is limited to the nodes.',
);

export const NFS_PROVISIONERS: System = {
  name: 'NFS provisioners',
  drivers: [
    'nfs.csi.k8s.io',
    'nfs-subdir-external-provisioner',
    'nfs-client-provisioner',
    'nfs-server-provisioner',
    'fuseim.pri/ifs',
    'example.com/nfs',
  ],
  signs: /\b(?:nfs-(?:client|csi|subdir|provisioner)|managed-nfs-storage|csi-nfs)\b/i,
  errors: [
    {
      pattern: /failed to mount nfs server.{0,1200}access denied/i,
      during: ['delete'],
      cause:
        "DeleteVolume carries no mount options, so the controller mounts the share without the class's, and the server refuses that.",
      blames: 'Driver',
      steps: [
        "Put mountOptions in a Secret, and name it in the class's csi.storage.k8s.io/provisioner-secret-name and -namespace.",
      ],
      source: 'https://github.com/kubernetes-csi/csi-driver-nfs/issues/260',
      example:
        'failed to mount nfs server: mount failed: Output: mount.nfs: access denied by server',
    },
    {
      pattern: /selfLink was empty/i,
      during: ['provision'],
      cause:
        'The provisioner is too old for this cluster: it needs selfLink, which Kubernetes stopped filling in with 1.20.',
      blames: 'Driver',
      steps: [
        'Upgrade the provisioner. For nfs-client-provisioner, use the image registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2 or later. The feature gate RemoveSelfLink=false no longer works from 1.24.',
      ],
      source: `${SUBDIR}/issues/25`,
      example: "unexpected error getting claim reference: selfLink was empty, can't make reference",
    },
    {
      pattern:
        /(?:unable to create directory to provision new pv|failed to make subdirectory): .{0,500}read-only file system/i,
      during: ['provision'],
      cause:
        'The share is exported or mounted read-only, so no directory can be made for a volume.',
      blames: 'Driver',
      steps: [
        "Export the share rw to the provisioner's node and run exportfs -ra, and take ro out of the mount options.",
      ],
      source: `${CSI}/blob/HEAD/pkg/nfs/controllerserver.go`,
      example: 'failed to make subdirectory: mkdir /tmp/pvc-1/pvc-1: read-only file system',
    },
    {
      pattern:
        /(?:unable to create directory to provision new pv|failed to make subdirectory|mkdir \/persistentvolumes\/).{0,500}(?:permission denied|operation not permitted)/i,
      during: ['provision'],
      cause:
        "The provisioner may not write to the share's directory. It runs as root, which an export maps to nobody by default (root_squash).",
      blames: 'Driver',
      steps: [
        'On the NFS server, make the exported directory writable for that user: chown it to nobody, or to the anonuid of the export.',
        NO_ROOT_SQUASH,
      ],
      source: `${SUBDIR}/issues/158`,
      example:
        'unable to create directory to provision new pv: mkdir /persistentvolumes/shop-data-pvc-1: permission denied',
    },
    {
      pattern: /applyFSGroup failed.{0,900}(?:permission denied|operation not permitted)/i,
      during: ['mount'],
      isLoose: true,
      cause:
        "Kubelet changes the files' group for the pod's fsGroup, and the export does not let it, because it squashes root.",
      steps: [
        "Leave fsGroup out of the pod, and set the owner on the server instead. For all of the driver's volumes, set fsGroupPolicy: None on the CSIDriver, which cannot be edited before 1.29.",
        NO_ROOT_SQUASH,
      ],
      source: `${CSI}/issues/894`,
      example:
        'applyFSGroup failed for vol 10.0.0.1#data#pvc-1##: open /var/lib/kubelet/pods/1/volumes/kubernetes.io~csi/pvc-1/mount/db: permission denied',
    },
    {
      pattern: /\bchmod \S{1,500}: (?:operation not permitted|permission denied|read-only file)/i,
      during: ['provision', 'mount'],
      isLoose: true,
      cause:
        "The driver changes the mode of the volume's directory (mountPermissions), and the export does not let it.",
      steps: [
        'Create the class again with mountPermissions: "0", and set the chart\'s driver.mountPermissions to 0, so that the driver leaves the mode alone.',
        NO_ROOT_SQUASH,
      ],
      source: `${CSI}/issues/327`,
      example: 'rpc error: code = Internal desc = chmod /tmp/pvc-1/pvc-1: operation not permitted',
    },
    {
      pattern:
        /(?:delete subdirectory|archive subdirectory|unlinkat \/persistentvolumes\/).{0,700}(?:permission denied|operation not permitted)/i,
      during: ['delete'],
      isLoose: true,
      cause:
        "The provisioner may not remove the volume's files: they belong to the pod's user, and the export squashes root.",
      steps: [
        "On the server, give the volume's directory to the squashed user with chown -R. The provisioner retries by itself.",
        NO_ROOT_SQUASH,
      ],
      source: `${CSI}/blob/HEAD/pkg/nfs/controllerserver.go`,
      example: 'failed to delete subdirectory: unlinkat /tmp/pvc-1/pvc-1/db: permission denied',
    },
    {
      pattern:
        /error retrieving resource lock .{0,500}is forbidden|(?:endpoints|leases\.coordination\.k8s\.io) "[^"]{1,253}" is forbidden/i,
      during: ['provision'],
      isLoose: true,
      cause:
        "The provisioner's service account may not use its leader election lock, so it never starts to provision.",
      blames: 'Driver',
      steps: [
        "Apply the provisioner's rbac.yaml, with the namespace of every subject set to the one that it runs in. Its leader-locking Role grants get, create and update on the lock.",
        "Set that account as the Deployment's serviceAccountName.",
      ],
      source: 'https://github.com/kubernetes-retired/external-storage/issues/754',
      example:
        'error retrieving resource lock storage/nfs: endpoints "nfs" is forbidden: User "system:serviceaccount:storage:default" cannot get endpoints',
    },
    {
      pattern:
        /\b(?:server|share) is a required parameter|invalid parameter "[^"]{1,100}" in storage class/i,
      during: ['provision', 'mount'],
      isLoose: true,
      cause:
        "The volume's parameters are not those of csi-driver-nfs, which needs server and share and refuses a key that it does not know.",
      steps: [
        'Create the class again with server and share, and with no other keys than subDir, mountPermissions, onDelete and those under csi.storage.k8s.io. A static PV needs the first two in volumeAttributes.',
      ],
      source: `${CSI}/blob/HEAD/docs/driver-parameters.md`,
      example: 'rpc error: code = InvalidArgument desc = invalid parameter "path" in storage class',
    },
    {
      pattern:
        /chown: (?:changing ownership of )?\S{1,500} (?:Operation not permitted|Permission denied)/i,
      during: ['mount'],
      isLoose: true,
      cause:
        'The container changes the owner of its files as root, and the export maps root to nobody (root_squash).',
      steps: [
        "Give the directory to the application's user on the server, and run the pod as that user with runAsUser, without an init container that runs chown.",
        NO_ROOT_SQUASH,
      ],
      source: 'https://github.com/kubernetes/kubernetes/issues/54601',
      example: "chown: changing ownership of '/var/lib/db': Operation not permitted",
    },
    {
      pattern: /invalid parameter "[^"]{1,100}" in snapshot storage class/i,
      during: ['snapshot'],
      cause: 'The VolumeSnapshotClass has a parameter that csi-driver-nfs does not know.',
      steps: [
        "Keep only server, share and mountOptions in the parameters of the VolumeSnapshotClass. It needs none to use the source volume's share.",
      ],
      source: `${CSI}/blob/HEAD/pkg/nfs/controllerserver.go`,
      example: 'invalid parameter "subDir" in snapshot storage class',
    },
    {
      pattern: /could not split \S{1,500} into server, baseDir and subDir/i,
      during: ['snapshot', 'provision'],
      cause:
        'The source is a static PV whose volumeHandle does not say where its files are, and the driver has nothing else to go by for a snapshot or clone.',
      steps: [
        'Create a second PV and claim for the directory, with reclaim policy Retain and the volumeHandle SERVER#SHARE#SUBDIR, and use that claim as the source.',
      ],
      source: `${CSI}/blob/HEAD/pkg/nfs/controllerserver.go`,
      example:
        'failed to create source volume: could not split pv-1 into server, baseDir and subDir with separator(/)',
    },
    {
      pattern:
        /failed to (?:create archive for snapshot|copy volume)\b.{0,900}(?:permission denied|operation not permitted)/i,
      during: ['snapshot', 'provision'],
      isLoose: true,
      cause:
        "The controller copies the volume's files as root, and the export squashes root, so it cannot read them or keep their owners.",
      steps: [
        "Set the export's anonuid and anongid to the files' owner, and run exportfs -ra.",
        NO_ROOT_SQUASH,
      ],
      source: `${CSI}/blob/HEAD/pkg/nfs/controllerserver.go`,
      example: 'failed to create archive for snapshot: open /tmp/pvc-1/db: permission denied',
    },
    {
      pattern: /invalid value \S{1,100} for OnDelete|invalid mountPermissions \S/i,
      during: ['provision', 'mount'],
      isLoose: true,
      cause: 'A parameter of the class has a value that the driver cannot read.',
      steps: [
        'Create the class again with onDelete as delete, retain or archive, and mountPermissions as a quoted octal mode such as "0770".',
      ],
      source: `${CSI}/blob/HEAD/docs/driver-parameters.md`,
      example: 'invalid value keep for OnDelete, supported values are [ delete retain archive]',
    },
    {
      pattern: /claim Selector is not supported/i,
      during: ['provision'],
      isLoose: true,
      cause: 'The claim has a selector, and the provisioner makes no volume for such a claim.',
      steps: [
        'Create the Pending claim again without spec.selector, or with storageClassName: "" if it is meant to bind to a PV that exists.',
      ],
      source: `${SUBDIR}/blob/HEAD/cmd/nfs-subdir-external-provisioner/provisioner.go`,
      example:
        'failed to provision volume with StorageClass "nfs": claim Selector is not supported',
    },
    {
      pattern: /insufficient available space \d{1,20} bytes to satisfy claim/i,
      during: ['provision'],
      cause:
        "The claim asks for more than is free in the Ganesha server's /export, which holds all of its volumes.",
      blames: 'Driver',
      steps: [
        "Expand the claim or disk behind /export, or create the Pending claim again with a smaller size. Do not just turn on the chart's persistence: that replaces /export, and the volumes in it, with an empty one.",
      ],
      source: `${GANESHA}/blob/HEAD/pkg/volume/provision.go`,
      example:
        'error validating options for volume: insufficient available space 1020054732 bytes to satisfy claim for 5368709120 bytes',
    },
    {
      pattern: /is not valid; check that it has for ports/i,
      during: ['provision'],
      cause:
        "The Ganesha provisioner's Service does not lead to its pod alone, on exactly the ports that this version expects.",
      blames: 'Driver',
      steps: [
        'Apply the Service from the same release as the image, with all its TCP and UDP ports, and run one replica.',
      ],
      source: `${GANESHA}/blob/HEAD/pkg/volume/provision.go`,
      example:
        "service SERVICE_NAME=nfs is not valid; check that it has for ports map[{111 TCP}:true] exactly one endpoint, this pod's IP POD_IP=10.1.0.4",
    },
    {
      ...PROVISIONER_IS_SILENT,
      pattern: /waiting for a volume to be created.{0,60}nfs\.csi\.k8s\.io/i,
      cause:
        'The controller of csi-driver-nfs is most likely not installed or running: a class alone does not bring it.',
      check: 'Look for a ready csi-nfs-controller pod, usually in kube-system.',
      blames: 'Driver',
      steps: [
        'Install the csi-driver-nfs chart, or fix what keeps that pod from starting, such as an image that cannot be pulled.',
        "If it runs, test that its node can mount the class's server and share: the controller mounts the share to make each volume.",
      ],
      source: `${CSI}/blob/HEAD/docs/csi-debug.md`,
      example:
        "Waiting for a volume to be created either by the external provisioner 'nfs.csi.k8s.io' or manually",
    },
    {
      ...PROVISIONER_IS_SILENT,
      cause:
        "The NFS provisioner's pod is most likely not running, as when its node cannot mount the share. If it runs, it is too old (selfLink), lacks its RBAC, or has another name than the class asks for.",
      check:
        "Look at that pod: ContainerCreating means that its own NFS mount fails, and a running pod's log says selfLink was empty, or forbidden.",
      blames: 'Driver',
      steps: [
        'For the mount, install nfs-common or nfs-utils on the nodes and export the share to them.',
        "For a running pod, deploy nfs-subdir-external-provisioner v4.0.2 or later with its rbac.yaml, and with PROVISIONER_NAME equal to the class's provisioner.",
      ],
      source: `${SUBDIR}/issues/25`,
      example:
        'waiting for a volume to be created, either by external provisioner "cluster.local/nfs-subdir-external-provisioner" or manually created by system administrator',
    },
    {
      ...PLUGIN_IS_NOT_REGISTERED,
      cause:
        "The csi-nfs-node pod is likely to be missing from the node. If it runs, it registers in another directory than kubelet's, as on MicroK8s and k0s.",
      check: 'Look for a ready csi-nfs-node pod on that node.',
      steps: [
        "Install the csi-driver-nfs chart, with kubeletDir set to kubelet's root directory: /var/snap/microk8s/common/var/lib/kubelet on MicroK8s, /var/lib/k0s/kubelet on k0s.",
        ({ node }) => podsOnNode(node),
      ],
      source: `${CSI}/blob/HEAD/charts/README.md`,
      example: 'driver name nfs.csi.k8s.io not found in the list of registered CSI drivers',
    },
    {
      ...CALL_TIMES_OUT,
      pattern:
        /code = DeadlineExceeded|context deadline exceeded|mount volume .{1,900} timeout after/i,
      during: MOUNTS_SHARE,
      cause:
        "The driver's mount of the share is likely to hang because the node cannot reach the NFS server. On a large volume, kubelet may instead be applying fsGroup to every file.",
      check:
        'Run mount -v -t nfs SERVER:/SHARE /mnt on the node of the pod, or of csi-nfs-controller for a Pending claim.',
      blames: 'unanswered',
      steps: [
        "If it hangs, correct the server's address or allow TCP 2049 from the nodes, and for NFSv3 also 111 and the port of mountd.",
        'If it works, set the version that it used as nfsvers in mountOptions, and fsGroupChangePolicy: OnRootMismatch in the pod.',
      ],
      source: `${CSI}/blob/HEAD/docs/csi-debug.md`,
      example: 'rpc error: code = DeadlineExceeded desc = context deadline exceeded',
    },
  ],
};
