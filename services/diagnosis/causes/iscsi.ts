// What iscsiadm, iscsid, the kernel's initiator and kubelet's iSCSI plugin say.
import { disruptive } from '../../../machines/rules/steps.js';
import { type System, UNMOUNT, type Wording } from './entry.js';

const ERROR_CODES = 'https://github.com/open-iscsi/open-iscsi/blob/HEAD/usr/iscsi_err.c';

/** Some drivers log in when they attach, others when they stage. */
const LOGS_IN: Wording['during'] = ['mount', 'attach'];

export const ISCSI: System = {
  name: 'iSCSI',
  errors: [
    {
      pattern:
        /chroot: (?:can't execute|failed to run command) ['‘]\/usr\/bin\/env['’]: No such file/i,
      during: LOGS_IN,
      isLoose: true,
      cause:
        'The driver runs iscsiadm by a chroot into the host, and this host has no /usr/bin/env, as on Talos.',
      blames: 'NodePlugin',
      steps: [
        "Add the iscsi-tools extension to the node's Talos image.",
        "Have the driver enter iscsid's namespaces: for democratic-csi, set node.hostPID, ISCSIADM_HOST_STRATEGY=nsenter and ISCSIADM_HOST_PATH=/usr/local/sbin/iscsiadm. For Synology's, use a build for Talos, or its --iscsiadm-path flag.",
      ],
      source: 'https://github.com/siderolabs/extensions/issues/38',
      example:
        "Failed to login with target iqn [iqn.2000-01.com.example:pvc-1], err: chroot: can't execute '/usr/bin/env': No such file or directory",
    },
    {
      pattern:
        /iscsiadm['"]?:? (?:command not found|not found|executable file not found|No such file or directory)|open-iscsi tools not found|kubernetes\.io\/iscsi\/.{0,600}executable file not found/i,
      during: LOGS_IN,
      cause:
        'The node has no iSCSI initiator: iscsiadm is not where kubelet or the driver runs it.',
      blames: 'Node',
      steps: [
        'Install open-iscsi (Debian, Ubuntu, SUSE) or iscsi-initiator-utils (RHEL) on every node, or the iscsi-tools extension on Talos.',
        'Start its daemon with systemctl enable --now iscsid.',
        'If kubelet runs in a container, as on RKE, bind /sbin/iscsiadm, /etc/iscsi and /var/lib/iscsi into it.',
      ],
      source: 'https://github.com/rancher-archives/rke/issues/144',
      example: 'exec: "iscsiadm": executable file not found in $PATH',
    },
    {
      pattern:
        /Unknown parameter name (?:node|iface|discovery)\.|config file \S{0,100}\/iscsi\/nodes\/\S{1,500} invalid|iscsiadm: Error while adding record: invalid parameter/i,
      during: [...LOGS_IN, ...UNMOUNT],
      cause:
        "The node's iSCSI records were written by another version of open-iscsi, and this iscsiadm cannot read them.",
      blames: 'Node',
      steps: [
        'Find the records with that parameter under /var/lib/iscsi/nodes or /etc/iscsi/nodes, and keep a copy of the directory.',
        disruptive(
          'Move those records out of the directory. The driver writes new ones at its next login.',
          'a target that the host itself logs in to at boot stays away until it is discovered again',
        ),
      ],
      source: 'https://github.com/siderolabs/extensions/issues/1182',
      example: 'iSCSI ERROR: Unknown parameter name node.session.conn_reopen_log_freq',
    },
    {
      pattern: /iscsiadm: read error \(-?\d{1,3}\/\d{1,3}\), daemon died/i,
      during: [...LOGS_IN, ...UNMOUNT],
      cause:
        "The iscsiadm that kubelet or the driver runs is likely to be of another version than the host's iscsid. Otherwise iscsid crashes during the login.",
      check:
        'Compare iscsiadm --version on the host and in that container, and read journalctl -u iscsid.',
      blames: 'Node',
      steps: [
        "If they differ, have the container use the host's iscsiadm, by extra_binds on RKE or the driver's chroot or nsenter setting.",
        'If iscsid crashes, upgrade open-iscsi on the node.',
      ],
      source: 'https://github.com/rancher/rancher/issues/14161',
      example: 'iscsiadm: read error (0/2), daemon died?',
    },
    {
      pattern:
        /can ?not connect to iSCSI daemon|could not (?:connect|communicate) to iscsid|iscsid is not running|Cannot perform discovery\. (?:Invalid )?Initiatorname/i,
      during: [...LOGS_IN, ...UNMOUNT],
      cause: 'iscsid does not run on the node, or has no initiator name to run with.',
      blames: 'Node',
      steps: [
        'Install open-iscsi on every node, and start it with systemctl enable --now iscsid.',
        'If it does not start, put a unique InitiatorName= from iscsi-iname in /etc/iscsi/initiatorname.iscsi.',
      ],
      source: ERROR_CODES,
      example: 'iscsiadm: can not connect to iSCSI daemon (111)!',
    },
    {
      pattern:
        /iSCSI driver (?:\w{1,20} )?(?:not found|is not loaded)|iscsiadm: (?:Could not load transport|Failed to load module)|Module iscsi_tcp not found/i,
      during: LOGS_IN,
      cause: "The node's kernel has not loaded the iscsi_tcp module.",
      blames: 'Node',
      steps: [
        "Run modprobe iscsi_tcp on the node, and list it in /etc/modules-load.d. If it is not found, install the kernel's extra modules package.",
      ],
      source: 'https://github.com/coreos/bugs/issues/1415',
      example: 'iscsiadm: Could not load transport tcp.Dropping interface default.',
    },
    {
      pattern: /iSCSI login failed due to authorization failure|CHAP authorization failure/i,
      during: LOGS_IN,
      cause:
        "The target most likely does not list this node's initiator name. Otherwise the CHAP credentials differ.",
      check:
        "Compare /etc/iscsi/initiatorname.iscsi on the node with the target's ACL or initiator group.",
      steps: [
        "Add every node's IQN to that ACL or group.",
        "If it is there, make the CHAP user and password in the volume's Secret match the target's, for discovery and for the session.",
      ],
      source: ERROR_CODES,
      example:
        'iscsiadm: initiator reported error (24 - iSCSI login failed due to authorization failure)',
    },
    {
      pattern: /non-retryable iSCSI login failure|iSCSI login.{0,40}exit status 19\b/i,
      during: LOGS_IN,
      cause:
        'The portal answers, but most likely does not serve this target to this node. It may instead allow one session only, which another node still has.',
      check:
        'Run iscsiadm -m discovery -t sendtargets -p PORTAL on the node, and look for the IQN.',
      steps: [
        "If it is missing, correct the IQN, or enable the target on that portal for the node's initiator and reload the target service.",
        "If it is listed, look on the storage system for another node's session, and find out why that node has not logged out.",
      ],
      source: 'https://github.com/jparklab/synology-csi/issues/52',
      example:
        'iscsiadm: initiator reported error (19 - encountered non-retryable iSCSI login failure)',
    },
    {
      pattern:
        /iscsiadm: (?:cannot make connection to|connect to \S{1,253} timed out|connection login retries)|initiator reported error \((?:4|8|11) -|SendTargets discovery: (?:iSCSI PDU timed out|connection timed out|encountered connection failure)/i,
      during: LOGS_IN,
      cause:
        "The node is likely to have no route to the iSCSI portal, or a firewall blocks it. Otherwise the target's service is down.",
      check: 'Run nc -vz PORTAL 3260 on the node, for each address that discovery returns.',
      blames: 'Driver',
      steps: [
        "Connect the node to the storage network and allow TCP 3260, or correct the portal's address.",
        'If it answers from nowhere, start the iSCSI service on the storage system.',
      ],
      source: 'https://github.com/Seagate/seagate-exos-x-csi/issues/115',
      example: 'iscsiadm: initiator reported error (8 - connection timed out)',
    },
    {
      pattern: /iscsiadm: No portals found|iSCSI discovery found no targets/i,
      during: LOGS_IN,
      cause: 'The portal answers, but shows this initiator no target.',
      steps: [
        "Add the node's IQN from /etc/iscsi/initiatorname.iscsi, and its network, to the target's allowed initiators, and bind the target to that portal.",
      ],
      source: 'https://github.com/NetApp/trident/blob/HEAD/utils/iscsi/iscsi.go',
      example: 'iSCSI discovery found no targets with portal 10.0.0.1',
    },
    {
      pattern: /Could not attach disk: Timeout/i,
      during: LOGS_IN,
      cause:
        'The node has logged in, but no device appears under the expected name. The lun in the volume is likely to be wrong, or not mapped to this initiator.',
      check:
        "Compare ls /dev/disk/by-path on the node with the volume's targetPortal, iqn and lun.",
      steps: [
        "Map the LUN to the node's initiator, or give the volume the values that the link shows, with the portal as an IP address.",
      ],
      source: 'https://github.com/kubernetes/cloud-provider-openstack/issues/501',
      example:
        'failed to get any path for iscsi disk, last err seen: Could not attach disk: Timeout after 10s',
    },
    {
      // Multipath gives up on one path within seconds, and carries on with the others.
      pattern: /session\d{1,9}: session recovery timed out(?! after \d secs)/i,
      problem: 'corruptedMount',
      during: ['mount', 'health'],
      cause:
        'The node lost its iSCSI target for longer than replacement_timeout. Unless another path is up, writes fail, and the file system stays read-only until it is mounted afresh.',
      steps: [
        'Restore the target or the network to it. To ride out such an outage, raise node.session.timeo.replacement_timeout in /etc/iscsi/iscsid.conf, or use multipath.',
        disruptive(
          'Then scale the workload to zero and back, so that the volume is staged again.',
          'nothing serves until the volume is mounted again',
        ),
      ],
      source: 'https://github.com/longhorn/longhorn/issues/8382',
      example: 'session4: session recovery timed out after 120 secs',
    },
    {
      // A node also logs these when a session recovers at once, and when one is closed.
      pattern:
        /connection\d{1,9}:\d: (?:detected conn error|ping timeout)|Kernel reported iSCSI connection \S{1,20} error/i,
      during: ['mount'],
      isLoose: true,
      cause:
        "The iSCSI connection drops, likely from an overloaded target or a faulty network. Two nodes with one initiator name also keep ending each other's sessions.",
      check: 'Compare /etc/iscsi/initiatorname.iscsi across the nodes.',
      steps: [
        "If they differ, look at the target's load, and make the MTU the same along the storage network.",
        disruptive(
          'If two are equal, drain one node, give it a new name from iscsi-iname, allow that name on the target, and restart iscsid.',
          "the node's pods move, and its iSCSI sessions end",
        ),
      ],
      source: 'https://github.com/open-iscsi/open-iscsi/issues/97',
      example: 'connection2:0: detected conn error (1020)',
    },
    {
      pattern:
        /failed to get any path for iscsi|iscsiadm: Could not login to(?!.{0,500}session exists)|iscsi: failed to sendtargets/i,
      during: LOGS_IN,
      isSymptom: true,
      cause:
        "The node cannot log in to the iSCSI target, likely because iscsid is not running or the portal is out of reach. Otherwise the target does not allow the node's initiator.",
      check:
        'Run iscsiadm -m discovery -t sendtargets -p PORTAL on the node, which prints the reason.',
      steps: [
        'Install open-iscsi, start it with systemctl enable --now iscsid, and allow TCP 3260 to the portal.',
        "If the portal answers, add the node's IQN to the target's ACL, and match its CHAP settings.",
      ],
      source: 'https://github.com/kubernetes/kubernetes/issues/62327',
      example: 'failed to get any path for iscsi disk, last err seen:',
    },
    {
      // Healthy runs log iscsiadm's commands, and its "No session found" before a first login.
      pattern: /iscsiadm/i,
      during: [...LOGS_IN, ...UNMOUNT, 'detach', 'resize'],
      isLoose: true,
      isSymptom: true,
      cause: "The node's iSCSI initiator is most likely not running, or has lost its target.",
      check: 'Run systemctl status iscsid and iscsiadm -m session -P 1 on the node.',
      steps: [
        'Start it with systemctl enable --now iscsid, or restore the path to the portal on TCP 3260.',
      ],
      source: ERROR_CODES,
      example: 'failed to execute iscsiadm -m node --rescan: exit status 21',
    },
  ],
};
