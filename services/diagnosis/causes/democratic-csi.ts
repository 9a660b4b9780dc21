// democratic-csi, mostly with TrueNAS. Each installation chooses the driver's name.
import { advice, destructive, podsOnNode } from '../../../machines/rules/steps.js';
import { ANY_CALL, PLUGIN_IS_NOT_REGISTERED, PROVISIONER_IS_SILENT, type System } from './entry.js';

const REPO = 'https://github.com/democratic-csi/democratic-csi';
const README = `${REPO}/blob/HEAD/README.md` as const;

export const DEMOCRATIC_CSI: System = {
  name: 'democratic-csi',
  drivers: [
    'org.democratic-csi.iscsi',
    'org.democratic-csi.nfs',
    'org.democratic-csi.smb',
    'org.democratic-csi.nvmeof',
  ],
  signs: /\bdemocratic-csi\b|\b(?:free|true)nas/i,
  errors: [
    {
      pattern: /"create_ancestors".{0,40}Field was not expected/,
      during: ['provision'],
      cause:
        'The freenas-api drivers need TrueNAS SCALE. The API of TrueNAS CORE lacks what they use.',
      blames: 'Driver',
      steps: ['On CORE, use the freenas-nfs or freenas-iscsi driver, which works over SSH.'],
      source: 'https://github.com/democratic-csi/democratic-csi/issues/182',
      example: 'Error: {"create_ancestors":[{"message":"Field was not expected","errno":22}]}',
    },
    {
      pattern: /hit timeout waiting for device node to appear|unable to attach any iscsi devices/i,
      during: ['mount'],
      cause:
        "The target most likely does not offer the LUN to this node, because the portal and initiator group IDs in the driver's targetGroups are not those on the server.",
      check:
        'Run iscsiadm -m discovery -t sendtargets -p PORTAL on the node, and look for the volume.',
      steps: [
        "Set targetGroupPortalGroup and targetGroupInitiatorGroup to the IDs that the TrueNAS API gives, which may differ from those on screen, and correct the existing target's groups.",
        'If it is listed, give targetPortal as an IP address, and see that iscsid runs on the node.',
      ],
      source: `${REPO}/issues/12`,
      example:
        'hit timeout waiting for device node to appear: /dev/disk/by-path/ip-10.0.0.1:3260-iscsi-iqn.2005-10.org.freenas.ctl:pvc-1-lun-0',
    },
    {
      pattern:
        /hit timeout waiting for namespace device node to appear|unable to attach any nvme devices/i,
      during: ['mount'],
      cause:
        "The node is likely to lack the NVMe transport module. Otherwise it cannot reach the subsystem at the driver's nvmeof.transports.",
      check: 'Run nvme discover on the node, with the transport and address of the volume.',
      steps: [
        'Run modprobe nvme-tcp on every node, and list it in /etc/modules-load.d.',
        'If it is loaded, correct nvmeof.transports, and allow that port, usually 4420.',
      ],
      source: README,
      example: 'rpc error: code = Unknown desc = unable to attach any nvme devices',
    },
    {
      pattern: /driver is only avail(?:able|albe) with TrueNAS SCALE/i,
      during: ANY_CALL,
      cause:
        'The driver is likely to be too old for TrueNAS 25.04 or later, whose version no longer says SCALE. Otherwise the server runs CORE, which the freenas-api drivers do not support.',
      check: 'Read the version on the TrueNAS dashboard.',
      blames: 'Driver',
      steps: [
        "For 25.04 or later, set the image tag of the controller's and the node's driver to next, or to a release that supports it.",
        'For CORE, use freenas-nfs or freenas-iscsi, with an sshConnection.',
      ],
      source: `${REPO}/issues/475`,
      example:
        'rpc error: code = FailedPrecondition desc = driver is only available with TrueNAS SCALE',
    },
    {
      pattern:
        /received error creating (?:nfs|smb|iscsi) .{0,600}(?:Extra inputs are not permitted|Field was not expected)/i,
      during: ['provision'],
      cause: "The driver sends fields that this TrueNAS release's API no longer takes.",
      blames: 'Driver',
      steps: [
        "Upgrade the driver's image. For TrueNAS 25.04, use the tag next, or a release that supports it.",
      ],
      source: `${REPO}/issues/532`,
      example:
        'received error creating nfs share - code: 422 body: {"data.paths":[{"message":"Extra inputs are not permitted"}]}',
    },
    {
      pattern: /\b(?:Portal|Initiator) not found in database/i,
      during: ['provision'],
      cause:
        "The driver's targetGroups name a portal or initiator group by an ID that TrueNAS does not have. The ID on screen may differ from the API's.",
      blames: 'Driver',
      steps: [
        'Set targetGroupPortalGroup and targetGroupInitiatorGroup to the id fields of /api/v2.0/iscsi/portal and /api/v2.0/iscsi/initiator.',
      ],
      source: `${REPO}/issues/302`,
      example:
        'received error creating iscsi target - code: 422 body: 1 Portal not found in database',
    },
    {
      pattern:
        /\/usr\/local\/sbin\/z(?:fs|pool)(?:: (?:No such file|command not found|not found))|(?:no such file or directory|command not found): \/usr\/local\/sbin\/z(?:fs|pool)/i,
      during: ANY_CALL,
      isLoose: true,
      cause:
        'The driver takes the server for TrueNAS CORE and looks for zfs where FreeBSD keeps it, as it does with TrueNAS 25.04.',
      blames: 'Driver',
      steps: [
        "Upgrade the driver's image, or set zfs.cli.paths to /usr/sbin/zfs, /usr/sbin/zpool, /usr/bin/sudo and /usr/sbin/chroot.",
      ],
      source: `${REPO}/issues/487`,
      example: 'Error: bash: line 1: /usr/local/sbin/zfs: No such file or directory',
    },
    {
      pattern: /datasetParentName and detachedSnapshotsDatasetParentName must not overlap/i,
      during: ANY_CALL,
      cause: "One of the driver's two parent datasets lies in the other.",
      blames: 'Driver',
      steps: [
        'Set detachedSnapshotsDatasetParentName to a sibling, such as tank/k8s/s beside tank/k8s/v. Leave datasetParentName alone if it holds volumes.',
      ],
      source: `${REPO}/blob/HEAD/examples/freenas-api-iscsi.yaml`,
      example: 'datasetParentName and detachedSnapshotsDatasetParentName must not overlap',
    },
    {
      pattern: /datasetPermissions(?:User|Group) must be numeric/i,
      during: ['provision'],
      cause: "The driver takes the dataset's owner as numbers, and its config has names.",
      blames: 'Driver',
      steps: [
        'Set zfs.datasetPermissionsUser and datasetPermissionsGroup to the UID and GID, such as 0 for root.',
      ],
      source: `${REPO}/blob/HEAD/src/driver/freenas/api.js`,
      example: 'datasetPermissionsUser must be numeric: root',
    },
    {
      pattern:
        /Quota size is too small|volume capacity is smaller than the minimum|refquota.{0,100}(?:greater than|at least).{0,20}(?:1073741824|1 ?GiB)/i,
      during: ['provision'],
      isLoose: true,
      cause: 'TrueNAS sets no dataset quota below 1 GiB.',
      steps: ['Create the Pending claim again with at least 1Gi.'],
      source: `${REPO}/blob/HEAD/src/driver/freenas/api.js`,
      example:
        'rpc error: code = OutOfRange desc = volume capacity is smaller than the minimum: 1073741824',
    },
    {
      pattern:
        /TrueNAS api is unavailable|unable to detect TrueNAS version|AxiosError: timeout of \d{1,9}ms exceeded/i,
      during: ANY_CALL,
      isLoose: true,
      cause:
        'The controller is likely to be unable to reach or log in to the TrueNAS API. After an upgrade of TrueNAS, the driver may be too old for it.',
      check:
        "Request /api/v2.0/system/version from the controller's node, with the address and apiKey in httpConnection.",
      blames: 'Driver',
      steps: [
        "Correct the protocol, host, port and apiKey in the driver's httpConnection.",
        'If the request works, upgrade the driver to an image that supports that TrueNAS release.',
      ],
      source: `${REPO}/issues/356`,
      example: 'CreateVolume error: AxiosError: timeout of 60000ms exceeded',
    },
    {
      pattern:
        /csh is an unsupported shell|All configured authentication methods failed|sudo: a (?:password|terminal) is required|cannot create '[^']{1,300}': permission denied/i,
      during: ANY_CALL,
      isLoose: true,
      cause: 'The driver cannot run zfs on the server as the user in its sshConnection.',
      blames: 'Driver',
      steps: [
        "Enable SSH for that user with the driver's key, and make bash, zsh or sh its shell.",
        advice(
          'For a user other than root, allow sudo without a password and set zfs.cli.sudoEnabled: true.',
          "Weakens security: whoever reads the driver's Secret is root on the server. Only when the account is the driver's own.",
        ),
      ],
      source: README,
      example: 'csh is an unsupported shell, please update the default shell of your exec user',
    },
    {
      pattern:
        /cannot create '[^']{1,300}': (?:parent is not a filesystem|parent does not exist|no such pool)/i,
      during: ['provision'],
      isLoose: true,
      cause: "The driver's datasetParentName is not a file system dataset on the server.",
      blames: 'Driver',
      steps: [
        'Set zfs.datasetParentName to a dataset, not a zvol, as zfs list names it: pool/path, without /mnt.',
      ],
      source: `${REPO}/issues/25`,
      example: "Error: cannot create 'tank/k8s/pvc-1': parent is not a filesystem",
    },
    {
      pattern: /extent (?:disk )?name cannot exceed \d{1,3} characters/i,
      during: ['provision'],
      cause: "The zvol's path or the extent's name is longer than TrueNAS allows.",
      blames: 'Driver',
      steps: [
        'Shorten namePrefix and nameSuffix, or for a disk name use a shorter datasetParentName: 17 characters at most under a limit of 63. Existing volumes need the old parent, so that takes a second installation.',
      ],
      source: `${REPO}/blob/HEAD/src/driver/freenas/api.js`,
      example: 'extent disk name cannot exceed 63 characters: zvol/tank/kubernetes/volumes/pvc-1',
    },
    {
      pattern: /(?:filesystem|snapshot|volume) has dependent clones/i,
      during: ['delete', 'snapshotDelete'],
      isLoose: true,
      cause: 'Another volume is a ZFS clone of this one, or of its snapshot, and depends on it.',
      steps: [
        'Find the clones with zfs list -o name,origin. To make later ones independent, use a class with detachedVolumesFromSnapshots and detachedVolumesFromVolumes set to "true".',
        destructive(
          'Delete the claims of those clones. The driver then finishes by itself.',
          "the clones' data goes with them",
          'they are no longer wanted, or have been copied',
        ),
      ],
      source: `${REPO}/blob/HEAD/src/driver/controller-zfs/index.js`,
      example: 'rpc error: code = FailedPrecondition desc = filesystem has dependent clones',
    },
    {
      ...PROVISIONER_IS_SILENT,
      cause:
        "The controller pod is likely to be restarting, as it does while it cannot reach the server by API or SSH. Otherwise the class's provisioner is not the chart's csiDriver.name.",
      check: 'Read the first error in the csi-driver container of the controller pod.',
      blames: 'Driver',
      steps: [
        "Correct httpConnection or sshConnection in the driver's config, or create the class again with that name.",
      ],
      source: `${REPO}/issues/356`,
      example:
        'waiting for a volume to be created, either by external provisioner "org.democratic-csi.iscsi" or manually',
    },
    {
      ...PLUGIN_IS_NOT_REGISTERED,
      cause:
        'The node plugin is likely to have been installed for another kubelet directory, or not to run on the node.',
      check: "Compare the chart's node.kubeletHostPath with kubelet's --root-dir.",
      steps: [
        'Set node.kubeletHostPath to that directory: /var/snap/microk8s/common/var/lib/kubelet on MicroK8s, /var/lib/k0s/kubelet on k0s.',
        ({ node }) => podsOnNode(node),
      ],
      source: README,
      example: 'driver name org.democratic-csi.nfs not found in the list of registered CSI drivers',
    },
  ],
};
