// What the common errors of drivers, kubelet and the scheduler mean. The first match wins.

import {
  advice,
  describeObject,
  disruptive,
  kubeletLog,
  podsOnNode,
  REPAIR_FILE_SYSTEM,
} from '../../machines/rules/steps.js';
import type { NextStep } from '../../schemas/finding.js';

interface Where {
  node?: string;
  namespace?: string;
  /** The pattern's first group. */
  name?: string;
}

export interface KnownError {
  system: string;
  pattern: RegExp;
  /** `$1` stands for the pattern's first group. */
  cause: string;
  steps(where: Where): NextStep[];
  /** A test checks that this entry, and no earlier one, matches it. */
  example: string;
}

const say =
  (text: string, risk?: string): KnownError['steps'] =>
  () => [advice(text, risk)];

/** A look that is safe, and then a remedy that takes pods down. */
const lookThenStop =
  (look: string, remedy: string, cost: string): KnownError['steps'] =>
  () => [advice(look), disruptive(remedy, cost)];

const inNamespace = ({ namespace, name }: Where): string | undefined =>
  namespace && name ? `${namespace}/${name}` : name;

const known = (
  system: string,
  pattern: RegExp,
  cause: string,
  steps: KnownError['steps'],
  example: string,
): KnownError => ({ system, pattern, cause, steps, example });

const FIND_HOLDER = say(
  'Find out why the host that has the disk has not unmounted and detached it.',
);

export const KNOWN_ERRORS: KnownError[] = [
  known(
    'Secret',
    /secrets? "([^"]{1,253})" not found/i,
    "Secret $1 does not exist in the pod's namespace.",
    (where) => [
      describeObject(
        'Create the Secret, or correct its name in the pod. Kubelet retries by itself. To see whether it exists by now:',
        'secret',
        inNamespace(where),
      ),
    ],
    'secret "tls" not found',
  ),
  known(
    'ConfigMap',
    /configmaps? "([^"]{1,253})" not found/i,
    "ConfigMap $1 does not exist in the pod's namespace.",
    (where) => [
      describeObject(
        'Create the ConfigMap, or correct its name in the pod. Kubelet retries by itself. To see whether it exists by now:',
        'configmap',
        inNamespace(where),
      ),
    ],
    'configmap "settings" not found',
  ),
  known(
    'Secret, ConfigMap',
    /non-existent (?:secret|config) key:? ?([\w.-]{0,253})/i,
    'The pod asks for key $1, which its Secret or ConfigMap lacks.',
    say("Add the key, or correct the volume's items."),
    'references non-existent secret key: ca.crt',
  ),
  known(
    'Secret, ConfigMap',
    /failed to sync \w+ cache|failed to fetch token|object "[^"]{0,253}"\/"[^"]{0,253}" not registered/i,
    'Kubelet cannot get a Secret, ConfigMap or token from the API server.',
    say(
      "Check the node's connection to the API server, and that the pod's service account exists.",
    ),
    'failed to sync secret cache: timed out waiting for the condition',
  ),
  known(
    'Kubelet',
    /no (?:path found to object|relationship found between node)/i,
    'The node may no longer read the object, because the pod that gave it access was deleted first.',
    say(
      'Restart kubelet on the node so that it cleans up, and avoid force deletes. Later releases no longer read the PV to unmount.',
    ),
    'cannot get persistentvolumes at the cluster scope: no path found to object',
  ),
  known(
    'CSI',
    /driver name (\S{1,253}) not found in the list of registered|does not contain driver (?:\S+)/i,
    "The driver's node plugin is not registered on the node.",
    ({ node }) => [podsOnNode(node)],
    'driver name ebs.csi.aws.com not found in the list of registered CSI drivers',
  ),
  known(
    'CSI',
    /is forbidden: User "([^"]{1,253})"/,
    'RBAC denies $1 a request that it needs.',
    say("Compare the driver's ClusterRole with the one that its version ships."),
    'volumeattachments "csi-1" is forbidden: User "system:serviceaccount:kube-system:csi" cannot patch',
  ),
  known(
    'CSI',
    /timed out waiting for external-attacher|attach(?:ment|detachment)? timeout for volume/i,
    'The external attacher has written no result: it is down, slow or not allowed to.',
    say(
      "Check that the driver's controller pod runs and holds its lease, and read its csi-attacher log.",
    ),
    'timed out waiting for external-attacher of ebs.csi.aws.com CSI driver to attach volume vol-1',
  ),
  known(
    'CSI',
    /volume attachment is being deleted/i,
    'An earlier detach from this node has not finished.',
    say('Read the detach error on the VolumeAttachment.'),
    'volume attachment is being deleted',
  ),
  known(
    'CSI',
    /operation with the given Volume ID .{0,300}already exists|operation .{0,100}already (?:in progress|exists)/i,
    'An earlier call for this volume is still running, or hung, in the driver.',
    lookThenStop(
      "Find the first error in the plugin's log: it is the call to fix before any restart.",
      'Restart the plugin once its cause is fixed.',
      'mounts that the plugin itself serves, such as FUSE, break on that node',
    ),
    'an operation with the given Volume ID 0001-0009 already exists',
  ),
  known(
    'fsGroup',
    /Setting volume ownership/,
    'Kubelet is changing the owner of every file for fsGroup, which is slow on a large volume.',
    say('Wait: restarting the pod starts it over. Then set fsGroupChangePolicy: OnRootMismatch.'),
    'Setting volume ownership for /var/lib/kubelet/pods/1/volumes/kubernetes.io~csi/pv/mount and fsGroup set',
  ),
  known(
    'File system',
    /'fsck' found errors|UNEXPECTED INCONSISTENCY|structure needs cleaning|can't read superblock/i,
    'The file system is damaged, as can happen after a forced detach.',
    () => [REPAIR_FILE_SYSTEM],
    "'fsck' found errors on device /dev/vdb but could not correct them",
  ),
  known(
    'Longhorn, iSCSI',
    /already mounted or mount point busy|apparently in use by the system/i,
    'Something else on the node has claimed the device, often multipathd.',
    say('Run multipath -ll on the node, and exclude the device from multipath.'),
    'mount: /dev/longhorn/pv already mounted or mount point busy',
  ),
  known(
    'NFS',
    /helper program|unknown filesystem type '(?:nfs|cifs|ceph)/i,
    'The node lacks the client for this network file system.',
    say('Install the mount helper (nfs-common, nfs-utils or cifs-utils) on the node.'),
    'bad option; you might need a /sbin/mount.<type> helper program',
  ),
  known(
    'File system',
    /wrong fs type, bad option, bad superblock|format of disk .{0,100}failed|already contains \S+/i,
    'The disk does not hold the file system that fsType names, or it is damaged, or a mount option is wrong.',
    () => [
      advice('Compare fsType and mountOptions with what blkid shows on the node.'),
      REPAIR_FILE_SYSTEM,
    ],
    'wrong fs type, bad option, bad superblock on /dev/vdb',
  ),
  known(
    'NFS',
    /access denied by server/i,
    "The NFS server's export rules deny this node.",
    say("Add the node's address to the export."),
    'mount.nfs: access denied by server while mounting 10.0.0.1:/data',
  ),
  known(
    'NFS',
    /stale (?:NFS )?file handle/i,
    'The export was replaced or removed while it was mounted.',
    say('Restore the export on the server before you unmount.'),
    'stale NFS file handle',
  ),
  known(
    'NFS',
    /mount\.nfs4?: .{0,300}No such file or directory/i,
    'The path is not exported by the NFS server.',
    say("Compare the PV's path with showmount -e."),
    'mount.nfs: mounting 10.0.0.1:/x failed, reason given by server: No such file or directory',
  ),
  known(
    'NFS',
    /mount\.nfs4?: .{0,100}(?:timed out|refused|No route|Failed to resolve)/i,
    'The node cannot reach the NFS server.',
    say('Test the mount from that node; check DNS and port 2049.'),
    'mount.nfs: Connection timed out',
  ),
  known(
    'iSCSI',
    /failed to get any path for iscsi|iscsiadm|Could not attach disk: Timeout/i,
    'The node cannot log in to the iSCSI target.',
    say("Check iscsid, the portal, CHAP and the target's initiator list from that node."),
    'failed to get any path for iscsi disk, last err seen:',
  ),
  known(
    'Unmount',
    /target is busy|device or resource busy|still mounted by other references|device is in use when/i,
    'A process or another mount on the node still uses the volume.',
    lookThenStop(
      'Find it on the node with findmnt and fuser -m. Do not unmount lazily: a detach would then drop its writes.',
      'Stop that process.',
      'the process may belong to another pod, or to the node itself',
    ),
    'umount: /var/lib/kubelet/pods/1/mount: target is busy',
  ),
  known(
    'Kubelet',
    /hostPath type check failed/i,
    'The hostPath is missing on the node, or is of another type.',
    say('Create the path, or correct the volume.'),
    'hostPath type check failed: /data is not a directory',
  ),
  known(
    'Kubelet',
    /PVC is being deleted|persistentvolumeclaim "[^"]{1,253}" is being deleted/i,
    'The claim is Terminating, so no new pod may use it.',
    () => [
      advice('Set the PV to Retain, so that the disk outlives the claim.'),
      advice(
        'Then let the claim go by stopping the pods that use it, and create it again for that PV.',
        'Can lose data: with reclaim policy Delete, the disk goes with the claim. It also stops those pods. Only when the PV shows Retain.',
      ),
    ],
    'error processing PVC shop/data: PVC is being deleted',
  ),

  known(
    'AWS EBS',
    /VolumeInUse/,
    'EC2 has the volume attached to another instance.',
    FIND_HOLDER,
    'VolumeInUse: vol-1 is already attached to an instance',
  ),
  known(
    'AWS EBS',
    /stuck in attaching state|expected device to be attached but was/i,
    'The attach is wedged in EC2.',
    lookThenStop(
      'Cordon the node, so that the pod can move to another.',
      'Delete the pod to move it.',
      'a pod that no controller owns does not come back',
    ),
    'attachment of disk "vol-1" failed, expected device to be attached but was attaching',
  ),
  known(
    'AWS EBS',
    /InvalidVolume\.ZoneMismatch/,
    'The volume and the node are in different zones.',
    say('Give the PV a node affinity for its zone.'),
    'InvalidVolume.ZoneMismatch: not in the same availability zone',
  ),
  known(
    'AWS EBS',
    /VolumeModificationRateExceeded/,
    'EC2 limits how often a volume may be modified.',
    say('Wait; the resizer retries by itself.'),
    'VolumeModificationRateExceeded',
  ),
  known(
    'GCE PD',
    /RESOURCE_IN_USE_BY_ANOTHER_RESOURCE|is already being used by/,
    'Compute Engine has the disk attached to another instance.',
    FIND_HOLDER,
    "The disk resource 'd' is already being used by 'instances/a'",
  ),
  known(
    'GCE PD',
    /not permitted on node .{0,300}due to backoff/i,
    'The driver is backing off after an earlier error on this node.',
    say("Find the first error in the driver's log."),
    'ControllerPublish not permitted on node "n" due to backoff condition',
  ),
  known(
    'Azure Disk',
    /found dangling volume|already attached to node\(|AcquireDiskLeaseFailed|AttachDiskWhileBeingDetached/i,
    'Azure has the disk attached to, or leased by, another VM.',
    say("Wait for the driver's own detach, and check that VM's provisioning state."),
    'disk(/subscriptions/x) already attached to node(vm-1), could not be attached to node(vm-2)',
  ),
  known(
    'Cinder',
    /attached to a different (?:compute|instance)/i,
    'Cinder has the volume attached to another server.',
    FIND_HOLDER,
    'Disk "1" is attached to a different compute: "2", should be detached before proceeding',
  ),
  known(
    'Cinder',
    /failed to be attached within the allo\w+ time|can not detach volume \S+ its status is|status must be available/i,
    'Nova and Cinder disagree about the volume, or its state is stuck.',
    say('Compare both with the hypervisor before you reset any state.'),
    'can not detach volume 1, its status is detaching',
  ),
  known(
    'vSphere',
    /The resource 'volume' is in use|Failed to lock the file|Failed to add disk 'scsi/i,
    'Another VM or a snapshot holds the vmdk.',
    say(
      'Find the VM that holds it. Do not delete that VM with its disks: that destroys the volume.',
    ),
    "The resource 'volume' is in use.",
  ),
  known(
    'Ceph RBD',
    /rbd image \S+ is still being used|is locked by other nodes/i,
    'Another client still watches or locks the RBD image.',
    () => [
      advice('rbd status shows the watcher: the host that has to unmap the image.'),
      advice(
        'Unmount and unmap the image there.',
        'Can lose data: a forced unmap drops writes in flight. Only when no pod on that host uses the image.',
      ),
      advice(
        'If that host is unreachable, blocklist it.',
        'Can lose data: its unwritten data is dropped. Only when that host is off or fenced.',
      ),
    ],
    'rbd image pool/image is still being used',
  ),
  known(
    'Ceph RBD',
    /rbd: map failed/i,
    "The node cannot map the image: monitors, keys or the image's features.",
    say('Read dmesg on the node.'),
    'rbd: map failed with error exit status 110',
  ),
  known(
    'Longhorn',
    /is not ready for workloads/i,
    'The Longhorn volume is faulted, restoring, or cannot schedule its replicas.',
    say('Check the volume and its replicas in Longhorn. Never delete the last replica.'),
    'volume pv is not ready for workloads',
  ),
  known(
    'Longhorn',
    /hasn't been attached yet|invalid state \w+ for expansion/i,
    'Longhorn has the volume in another state than Kubernetes expects.',
    lookThenStop(
      "Check the volume's state and engine in Longhorn.",
      'Scale the workload to zero and back, which resets it.',
      'nothing serves until a new pod is ready',
    ),
    "volume pv hasn't been attached yet",
  ),

  known(
    'Controller',
    /Cannot detach volume because it is still mounted|is still in use by node, according to/,
    'The node still reports the volume as in use, so the controller has not asked for a detach.',
    ({ node }) => [kubeletLog(node, 'a failed unmount shows nowhere else')],
    'Cannot detach volume because it is still mounted',
  ),
  known(
    'Any cloud',
    /Attachment ?limit ?exceeded|maximum number of data disks|volume attachment limit/i,
    'The node has no free attachment slots.',
    say('Move the pod to another node, and lower the limit that the driver advertises.'),
    'Attachment limit exceeded',
  ),
  known(
    'Any cloud',
    /UnauthorizedOperation|AccessDenied|AuthorizationFailed|PermissionDenied|Unauthenticated|failed to (?:refresh cached|retrieve) credentials/i,
    "The storage system rejects the driver's credentials or rights.",
    say("Check the driver's identity and its policy, including the rights to any encryption key."),
    'api error AccessDenied: Not authorized',
  ),
  known(
    'Any cloud',
    /quota|ExceedsLimit|ResourceExhausted|(?:insufficient|not enough) (?:free )?(?:capacity|space|storage)/i,
    'The storage system is out of quota or capacity.',
    say('Raise the quota, free some space, or ask for less.'),
    'QUOTA_EXCEEDED',
  ),
  known(
    'Any cloud',
    /only supports offline expansion/i,
    'The driver can only grow a volume that no pod uses.',
    lookThenStop(
      'Plan for the volume to be offline: the resizer retries by itself once no pod uses it.',
      'Scale the workload to zero until the resize ends.',
      'nothing serves until the resize has ended',
    ),
    'CSI driver x only supports offline expansion and volume is currently in-use',
  ),
  known(
    'Any cloud',
    /has (?:\w+ )?snapshots/i,
    'The storage system keeps the disk for its snapshots.',
    say(
      'Delete or move its snapshots.',
      'Can lose data: the snapshots may be the only backup. Only when they are no longer wanted.',
    ),
    'volume has snapshots',
  ),

  known(
    'Provisioning',
    /storageclass\S* "([^"]{1,253})" not found/i,
    'StorageClass $1 does not exist.',
    say('Create the class, or create the claim again with one that exists.'),
    'storageclass.storage.k8s.io "fast" not found',
  ),
  known(
    'Provisioning',
    /no persistent volumes available for this claim/i,
    'The claim has no class, and no PV matches it.',
    say('Set a default StorageClass, or create a matching PV.'),
    'no persistent volumes available for this claim and no storage class is set',
  ),
  known(
    'Provisioning',
    /already bound to a different claim|Cannot bind to requested volume/i,
    'The PV that the claim names cannot be bound to it.',
    say("Compare the PV's claimRef, class, size and access modes with the claim's."),
    'volume "pv" already bound to a different claim.',
  ),
  known(
    'Scheduler',
    /ReadWriteOncePod/,
    'Another pod has the ReadWriteOncePod claim.',
    lookThenStop(
      'Give this pod a claim of its own, or wait until the other has ended.',
      'Or stop that pod.',
      'what it serves is down, and one that no controller owns does not come back',
    ),
    'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode',
  ),
  known(
    'Scheduler',
    /volume node affinity|PersistentVolume's node affinity|available volume zone|NoVolumeZoneConflict/i,
    "No node that the pod may use is in the volume's zone, or on its host.",
    say(
      "Add or free a node that matches the PV's nodeAffinity. WaitForFirstConsumer classes avoid this.",
    ),
    'node(s) had volume node affinity conflict',
  ),
  known(
    'Scheduler',
    /exceed max volume count|MaxVolumeCount/,
    'The nodes that could take the pod have no free attachment slots.',
    lookThenStop(
      'Add a node that the pod may use.',
      'Or move pods with volumes off those nodes.',
      'each moved pod is down until its volume has followed it',
    ),
    'node(s) exceed max volume count',
  ),
  known(
    'Scheduler',
    /persistentvolumeclaim ["']([^"']{1,320})["'] (?:not found|is not in cache)/i,
    'Claim $1 does not exist.',
    say('Create the claim, or correct its name in the pod.'),
    'persistentvolumeclaim "data" not found',
  ),
  known(
    'Scheduler',
    /unbound (?:immediate )?PersistentVolumeClaims|PersistentVolumeClaim is not bound|didn't find available persistent volumes/i,
    "The pod's claim has no volume yet.",
    say('Describe the claim: its Events say why.'),
    'pod has unbound immediate PersistentVolumeClaims',
  ),
  known(
    'Any driver',
    /connection refused|no such host|i\/o timeout|code = Unavailable/i,
    'The driver, or the storage system behind it, cannot be reached.',
    say("Check the driver's pods and their connection to the storage system."),
    'dial tcp 10.0.0.1:24007: connect: connection refused',
  ),
];
