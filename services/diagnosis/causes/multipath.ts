// Device-mapper multipath, and the Fibre Channel paths beneath it.
import { destructive } from '../../../machines/rules/steps.js';
import { type System, UNMOUNT } from './entry.js';

export const MULTIPATH: System = {
  name: 'Multipath',
  errors: [
    {
      pattern:
        /\/dev\/(?!mapper\/|dm-)\S{1,253} (?:already mounted or (?:mount point|\S{1,500}) busy|is apparently in use by the system)|unknown filesystem type '?mpath_member|already contains mpath_member/i,
      during: ['mount'],
      isLoose: true,
      cause:
        "multipathd is likely to have claimed the volume's disk, so the disk itself cannot be mounted or formatted. Otherwise the disk is still mounted elsewhere on the node.",
      check: 'Run lsblk for the disk on the node: an mpath device beneath it means multipathd.',
      steps: [
        'Add such disks to the blacklist in /etc/multipath.conf, by vendor and product so that real multipath LUNs stay out of it, and run multipathd reconfigure.',
        destructive(
          'If the map stays, flush it with multipath -f NAME.',
          'writes that are still queued are dropped',
          'nothing has the map mounted or open',
        ),
      ],
      source: 'https://github.com/kubernetes-sigs/aws-ebs-csi-driver/issues/1417',
      example: 'mount: /mnt/globalmount: /dev/sdg already mounted or mount point busy.',
    },
    {
      // Drivers that can do without multipath log this and carry on.
      pattern: /multipathd is not running/i,
      during: ['mount', 'attach'],
      isLoose: true,
      cause: 'The driver needs multipathd, which does not run on the node.',
      blames: 'Node',
      steps: [
        'Install multipath-tools (Debian, Ubuntu) or device-mapper-multipath (RHEL) on every node.',
        "Write the /etc/multipath.conf that the driver documents, with the node's other disks in its blacklist, and run systemctl enable --now multipathd.",
      ],
      source: 'https://github.com/NetApp/trident/blob/HEAD/utils/iscsi/iscsi.go',
      example: 'failed to stage volume: multipathd is not running',
    },
    {
      pattern:
        /multipath device not found|(?:failed|unable) to (?:find|discover) multipath device|device is not mapped to exactly one multipath/i,
      during: ['mount'],
      isLoose: true,
      cause:
        'multipathd is likely to have made no map for the LUN, because find_multipaths or a blacklist excludes it. Otherwise too few of its paths are up.',
      check: "Run multipath -v3 -d on the node, which says why it skips each of the LUN's disks.",
      blames: 'Node',
      steps: [
        'Set find_multipaths no in /etc/multipath.conf, with the array outside the blacklist and the other disks in it, and run multipathd reconfigure.',
        "If paths are missing, restore the node's logins to each of the array's ports.",
      ],
      source: 'https://github.com/dell/csm/issues/1379',
      example: 'rpc error: code = Internal desc = failed to discover multipath device',
    },
    {
      pattern: /\bmap in use\b|(?:failed to|can't|could not) flush multipath/i,
      during: [...UNMOUNT, 'detach'],
      isLoose: true,
      cause:
        'Something on the node is likely to hold the multipath device open, such as an LVM group that the host has activated from the volume. Otherwise the map is queueing writes for paths that are gone.',
      check: 'Run lsblk and multipath -ll for that device on the node.',
      steps: [
        'Keep the host from activating what is on such volumes, with global_filter in /etc/lvm/lvm.conf, or restore the failed paths.',
        destructive(
          'Release the holder, or fail the queued writes with multipathd disablequeueing map NAME. The driver then flushes the map.',
          'writes that are still queued are dropped',
          'no pod uses the volume and its paths will not return',
        ),
      ],
      source: 'https://github.com/dell/csm/issues/2010',
      example:
        "failed to flush multipath device: can't flush multipath device, timed out after multiple attempts",
    },
    {
      // A map also loses its last path in every ordinary detach.
      pattern: /remaining active paths: 0\b|checker reports path is down/i,
      during: ['mount', ...UNMOUNT],
      isLoose: true,
      cause:
        'The paths are likely to be left from a LUN that the array unmapped before the node had removed it. If the volume should be on this node, its link to the array is down.',
      check:
        'Find the WWID in multipath -ll, and see whether the array still maps that LUN to the node.',
      steps: [
        "If it does, restore the node's iSCSI sessions or Fibre Channel links.",
        destructive(
          'If it does not, flush the map with multipath -f, and delete its SCSI devices.',
          'writes that are still queued are dropped',
          'nothing has the map mounted or open',
        ),
      ],
      source: 'https://github.com/dell/csm/issues/296',
      example: 'mpatha: sdc - tur checker reports path is down',
    },
    {
      pattern: /no fc disk found/i,
      during: ['mount', 'attach'],
      cause:
        "The LUN is most likely not zoned and mapped to this node's Fibre Channel ports. Otherwise the volume's targetWWNs or lun are wrong.",
      check: "Look for fc-0xWWN-lun-N in /dev/disk/by-path on the node, with the volume's values.",
      steps: [
        "Zone the node's WWPNs to the array, and map the LUN to every node that may run the pod.",
        'If the disk is there under another name, identify it by wwids in a new PV.',
      ],
      source: 'https://github.com/kubernetes/kubernetes/issues/33602',
      example: 'MountVolume.WaitForAttach failed for volume "pv-1" : no fc disk found',
    },
  ],
};
