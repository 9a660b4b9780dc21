// NetApp Trident, and the ONTAP errors that it passes on.
import { destructive, disruptive, podsOnNode } from '../../../machines/rules/steps.js';
import {
  ANY_CALL,
  CALL_TIMES_OUT,
  PLUGIN_IS_NOT_REGISTERED,
  PROVISIONER_IS_SILENT,
  type System,
} from './entry.js';

const ISSUES = 'https://github.com/NetApp/trident/issues';
const CODE = 'https://github.com/NetApp/trident/blob/HEAD';
const DOCS = 'https://github.com/NetAppDocs/trident/blob/HEAD';
const GUIDE = `${DOCS}/troubleshooting.adoc` as const;

export const TRIDENT: System = {
  name: 'Trident',
  drivers: ['csi.trident.netapp.io', 'netapp.io/trident'],
  signs:
    /\btrident(?:\b|_)|\bontap-?(?:nas|san)\b|\bsolidfire-san\b|\bAPI status: failed, Reason:/i,
  errors: [
    {
      // Where Trident passes on what mount.nfs said, the protocol's entries know more.
      pattern:
        /error mounting NFS volume \S{1,500} on mountpoint \S{1,500} exit status \d{1,3}\b(?!.{0,300}(?:mount\.nfs|helper program))/i,
      during: ['mount'],
      cause:
        "The SVM's export policy most likely does not allow the node. Otherwise the node lacks the NFS client, cannot reach the data LIF, or asks for an NFS version that the SVM has off.",
      check:
        'Run mount -v -t nfs with that address and path on the node, which prints the reason that Trident leaves out.',
      steps: [
        "If access is denied, add the nodes to the export policies of the volume and of the SVM's root volume, or set autoExportPolicy: true with autoExportCIDRs that cover their storage addresses.",
        'Otherwise install nfs-utils or nfs-common and start rpcbind, allow TCP 2049 to the dataLIF, and set an nfsvers that the SVM has enabled.',
      ],
      source: `${ISSUES}/1058`,
      example:
        'error mounting NFS volume 10.0.0.1:/trident_pvc_1 on mountpoint /var/lib/kubelet/pods/1/mount: exit status 32',
    },
    {
      pattern: /access denied by server/i,
      during: ['mount'],
      isLoose: true,
      cause:
        "The export policy of the volume, or of the SVM's root volume, most likely does not allow the address that the node mounts from. With autoExportPolicy, that address may lie outside autoExportCIDRs, or be hidden by NAT.",
      check:
        "Run vserver export-policy check-access in ONTAP, for the volume and the node's address.",
      steps: [
        'Add a rule for the nodes to the policy that refuses, or set autoExportPolicy: true in the backend, with autoExportCIDRs that cover their storage addresses.',
      ],
      source: `${DOCS}/trident-use/ontap-nas-prep.adoc`,
      example: 'mount.nfs: access denied by server while mounting 10.0.0.1:/trident_pvc_1',
    },
    {
      pattern: /Ruleset "?(?<name>[\w.-]{1,256})"? not found/i,
      during: ['provision'],
      isLoose: true,
      cause: 'The SVM has no export policy named {name}, which the backend gives to new volumes.',
      blames: 'Driver',
      steps: [
        "Create that export policy on the SVM, or set the backend's defaults.exportPolicy to one that exists.",
      ],
      source: `${ISSUES}/368`,
      example: 'API status: failed, Reason: Ruleset default not found.',
    },
    {
      pattern: /no available backends for storage class/i,
      during: ['provision'],
      cause:
        "No Trident backend is likely to match the class's backendType, selector or storagePools. Otherwise the one that does is not online, or cannot give the access mode.",
      check:
        'Run tridentctl get backend -o yaml in its namespace, and read the state and the storageClasses of each.',
      blames: 'Driver',
      steps: [
        'Create or repair the backend, or create the class again with parameters that its pools offer.',
        'For ReadWriteMany with a file system, use an ontap-nas backend.',
      ],
      source: `${ISSUES}/291`,
      example: 'rpc error: code = Unknown desc = no available backends for storage class gold',
    },
    {
      pattern: /unsupported find_multipaths/i,
      during: ['mount'],
      cause: "Trident refuses to use multipath with the node's find_multipaths setting.",
      blames: 'Node',
      steps: [
        "Set find_multipaths no in the defaults of /etc/multipath.conf on every node (by a MachineConfig on OpenShift, which reboots them in turn), with the disks that are not NetApp's in its blacklist, and run multipathd reconfigure.",
      ],
      source: `${CODE}/utils/iscsi/iscsi.go`,
      example:
        'multipathd: unsupported find_multipaths: yes value; please set the value to no in /etc/multipath.conf file',
    },
    {
      pattern: /multipath device not found when it is expected/i,
      during: ['mount'],
      cause:
        'Trident needs a multipath device for every LUN, and multipathd is likely to be stopped or to skip this one.',
      check: 'Run systemctl status multipathd and multipath -ll on the node.',
      blames: 'Node',
      steps: [
        'Set find_multipaths no in /etc/multipath.conf, with NETAPP LUNs out of its blacklist and the other disks in it, and run systemctl enable --now multipathd, then multipathd reconfigure.',
      ],
      source: `${CODE}/utils/iscsi/iscsi.go`,
      example: 'failed to stage volume: multipath device not found when it is expected for LUN 3',
    },
    {
      pattern:
        /desc = node \S{1,253} (?:was )?not found|could not log into the Trident CSI Controller|Could not update Trident controller with node registration/i,
      during: ['attach'],
      isLoose: true,
      cause:
        "The node's Trident pod has not registered with the controller, likely because it cannot reach or resolve the trident-csi Service.",
      check:
        "Look for the node in tridentctl get node, and for the registration error in its Trident pod's trident-main log.",
      blames: 'NodePlugin',
      steps: [
        "Let the node's host network reach the trident-csi Service on port 34571, and the controller pod on 8443, through firewalls and NetworkPolicies, and see that cluster DNS answers there.",
      ],
      source: `${ISSUES}/328`,
      example: 'rpc error: code = NotFound desc = node node-a was not found',
    },
    {
      pattern: /response code 401 \(Unauthorized\)|backend credentials not found/i,
      during: ANY_CALL,
      isLoose: true,
      cause:
        "ONTAP rejects the backend's credentials, or they are missing: the password has changed, or the account is locked.",
      blames: 'Driver',
      steps: [
        "Put the SVM's current user and password in the TridentBackendConfig's Secret, or pass them with tridentctl update backend.",
        'Unlock the account in ONTAP with security login unlock, and see that it has the ontapi and http applications.',
      ],
      source: GUIDE,
      example: 'response code 401 (Unauthorized): incorrect or missing credentials',
    },
    {
      pattern: /Insufficient privileges: user '[^']{1,100}' does not have/i,
      during: ANY_CALL,
      isLoose: true,
      cause: "The ONTAP role of the backend's user does not allow this call.",
      blames: 'Driver',
      steps: [
        "Add the command to the user's role, or use an account with the SVM's vsadmin role, which Trident expects. The backend's limitAggregateUsage takes a cluster account.",
      ],
      source: `${ISSUES}/868`,
      example:
        "API status: failed, Reason: Insufficient privileges: user 'k8s' does not have write access to this resource, Code: 13003",
    },
    {
      pattern:
        /SVM \S{1,100} has no assigned aggregates|assigned aggregates for SVM \S{1,100} do not include/i,
      during: ['provision'],
      cause: 'The SVM has not been given the aggregates that Trident would create volumes on.',
      blames: 'Driver',
      steps: [
        "Assign them with vserver add-aggregates in ONTAP, and make the backend's aggregate, if it names one, one of them.",
      ],
      source: `${CODE}/storage_drivers/ontap/ontap_common.go`,
      example: 'could not configure storage pools: SVM svm1 has no assigned aggregates',
    },
    {
      pattern:
        /no (?:NAS|iSCSI|NVMe|FC|reporting) data LIFs found|SVM \S{1,100} has no active (?:iSCSI|FCP) interfaces/i,
      during: ['provision', 'attach'],
      cause: "The SVM has no data LIF that is up for the backend's protocol.",
      blames: 'Driver',
      steps: [
        'Enable the protocol on the SVM, and create or bring up a data LIF for it. For SAN, each ONTAP node that holds LUNs needs one.',
      ],
      source: `${CODE}/storage_drivers/ontap/ontap_common.go`,
      example: 'error initializing ontap-nas driver: no NAS data LIFs found on SVM svm1',
    },
    {
      pattern: /aggregate usage of [\d.]{1,10} ?% (?:would exceed|exceeds) the limit/i,
      during: ['provision', 'resize'],
      cause: "The aggregate is, or would be, fuller than the backend's limitAggregateUsage allows.",
      blames: 'Driver',
      steps: [
        'Add space or another aggregate to the SVM, or raise limitAggregateUsage in the backend.',
      ],
      source: `${CODE}/storage_drivers/ontap/ontap_common.go`,
      example: 'aggregate usage of 83.10 % would exceed the limit of 80.00 %',
    },
    {
      pattern: /requested size: \d{1,20} > the size limit/i,
      during: ['provision', 'resize'],
      cause: "The claim asks for more than the backend's limitVolumeSize.",
      steps: ['Raise limitVolumeSize in the backend, or ask for less.'],
      source: `${CODE}/storage_drivers/common.go`,
      example: 'requested size: 107374182400 > the size limit: 53687091200',
    },
    {
      pattern: /is too small; the minimum volume size is \d{1,20} bytes/i,
      during: ['provision'],
      cause: "The claim asks for less than the backend's smallest volume.",
      steps: [
        'Create the Pending claim again with at least the size that the error gives, and with a unit such as Gi.',
      ],
      source: `${CODE}/storage_drivers/common.go`,
      example:
        'requested volume size (1048576 bytes) is too small; the minimum volume size is 20971520 bytes',
    },
    {
      pattern: /maximum (?:supported limit for LUNs|number of (?:volumes|LUNs))/i,
      during: ['provision', 'snapshot'],
      isLoose: true,
      cause:
        'ONTAP has reached its limit of volumes for the SVM or node, or of LUNs for the FlexVol.',
      blames: 'Driver',
      steps: [
        "For volumes, raise the SVM's max-volumes, or use ontap-nas-economy or ontap-san-economy, which put many in one FlexVol.",
        'For LUNs, lower lunsPerFlexvol in the backend and keep fewer snapshots, each of which is a LUN there.',
      ],
      source: `${ISSUES}/533`,
      example:
        'API status: failed, Reason: Volume contains the maximum supported limit for LUNs or NVMe namespaces.',
    },
    {
      pattern: /Only the 'snapshot-only' tiering policy is supported/i,
      during: ['provision'],
      cause: 'The SVM is in a DR relationship, in which this ONTAP allows one tiering policy only.',
      blames: 'Driver',
      steps: ["Set tieringPolicy: snapshot-only in the backend's defaults."],
      source: `${ISSUES}/318`,
      example:
        "API status: failed, Reason: Only the 'snapshot-only' tiering policy is supported when the Vserver is in a DR relationship., Code: 13001",
    },
    {
      pattern: /no (?:capacity pools|subnets) found for storage pool/i,
      during: ['provision'],
      cause:
        "Trident finds no Azure NetApp Files capacity pool or delegated subnet, likely because the backend's filters match none. Otherwise its identity may not read them.",
      check:
        "Compare the backend's location, serviceLevel, capacityPools, virtualNetwork and subnet with what exists.",
      blames: 'Driver',
      steps: [
        'Correct those fields, and delegate the subnet to Microsoft.NetApp/volumes.',
        "If they are right, give the backend's identity its role on the resource groups of the NetApp account and the network.",
      ],
      source: `${CODE}/storage_drivers/azure/azure_anf.go`,
      example: 'no capacity pools found for storage pool anf_pool',
    },
    {
      pattern: /volume state is still Creating/i,
      problem: 'transient',
      during: ['provision'],
      isLoose: true,
      cause: 'The cloud service is still creating the volume, which can take several minutes.',
      steps: [
        "Wait: Trident retries. If it lasts, read the volume's state in the service's activity log.",
      ],
      source: `${ISSUES}/707`,
      example: 'rpc error: code = Unknown desc = volume state is still Creating, not Succeeded',
    },
    {
      pattern: /with different storage classes (?:that have no common backends )?is not allowed/i,
      during: ['provision'],
      cause:
        "A clone is made on its source's backend, which the new claim's class does not select.",
      steps: ["Create the Pending claim again with the source's storageClassName."],
      source: `${CODE}/core/orchestrator_core.go`,
      example:
        'clone volume pvc-2 from source volume pvc-1 with different storage classes that have no common backends is not allowed',
    },
    {
      pattern: /snapshot \S{1,253} backing (?:volume|the storage unit) \S{1,253} is busy/i,
      during: ['snapshotDelete', 'delete'],
      cause:
        'A volume that was restored from the snapshot is a FlexClone, and still depends on it.',
      steps: [
        'Wait for Trident to split the clone, or start that with volume clone split start in ONTAP. The clone then takes its own space.',
        'Set splitOnClone: "true" in the backend\'s defaults for later clones.',
      ],
      source: `${ISSUES}/1134`,
      example: 'snapshot snapshot-1 backing volume trident_pvc_1 is busy',
    },
    {
      pattern:
        /no devices present yet|could not get iSCSI device information for LUN|no iSCSI hosts found for target/i,
      during: ['mount'],
      isLoose: true,
      cause:
        "The LUN is most likely not mapped to the initiator name that the node has now. Otherwise the node has no session with the SVM's iSCSI LIFs.",
      check:
        'Compare /etc/iscsi/initiatorname.iscsi on the node with igroup show in ONTAP, and run iscsiadm -m session.',
      steps: [
        "See that tridentctl get node -o yaml shows the node's IQN, and no other node the same one: Trident reads it when the node's pod starts.",
        'If there is no session, start iscsid and allow TCP 3260 to the LIFs.',
      ],
      source: `${CODE}/utils/iscsi/iscsi.go`,
      example: 'failed to stage volume: could not get iSCSI device information for LUN 3',
    },
    {
      pattern: /LUN serial (?:number )?mismatch|multipath device '\S{1,100}' serial check failed/i,
      during: ['mount'],
      isLoose: true,
      cause:
        'The node still has the devices of an earlier LUN with this number, and Trident will not mount what may be another volume.',
      steps: [
        'Find the old map with multipath -ll on the node, and upgrade Trident, whose later releases clear such devices.',
        destructive(
          'Flush that map with multipath -f, and delete its SCSI devices.',
          'writes that are still queued are dropped',
          'nothing has the map mounted or open',
        ),
      ],
      source: `${CODE}/utils/iscsi/iscsi.go`,
      example: 'LUN serial number mismatch, kernel has stale cached data',
    },
    {
      pattern: /device \S{1,253} is not unformatted/i,
      during: ['mount'],
      cause:
        'The LUN holds data but no file system that the node recognises, so Trident will not format it. It may be damaged, encrypted, or written as a raw block volume.',
      steps: [
        'Take a snapshot, then see what the device holds with blkid -p, and use it with the volumeMode and encryption that it was written with.',
      ],
      source: `${CODE}/utils/iscsi/iscsi.go`,
      example: 'failed to stage volume: device /dev/dm-3 is not unformatted',
    },
    {
      pattern: /no available storage for access modes/i,
      during: ['provision'],
      cause:
        "Trident has no online backend of the kind that the claim's access and volume modes need: none at all, or only SAN for a ReadWriteMany file system.",
      blames: 'Driver',
      steps: [
        'See with tridentctl get backend that one is online, and read the status of its TridentBackendConfig if not.',
        'For ReadWriteMany with a file system, add an ontap-nas backend, or create the Pending claim again with ReadWriteOnce.',
      ],
      source: `${CODE}/frontend/csi/controller_server.go`,
      example: 'no available storage for access modes: [ReadWriteMany]',
    },
    {
      pattern: /cannot check aggregate provisioning limits/i,
      during: ['provision', 'resize'],
      cause:
        'The backend sets limitAggregateUsage, and its account may not read the aggregates. That takes a cluster administrator, so neither vsadmin nor fsxadmin will do.',
      blames: 'Driver',
      steps: [
        'Take limitAggregateUsage out of the backend, and bound its volumes with limitVolumeSize.',
      ],
      source: `${CODE}/storage_drivers/ontap/ontap_common.go`,
      example: 'could not find aggregate, cannot check aggregate provisioning limits for aggr1',
    },
    {
      pattern: /cannot derive SVM to use/i,
      during: ['provision'],
      cause: 'The backend names no SVM, and its management LIF shows several, or none.',
      blames: 'Driver',
      steps: ["Set svm in the backend, or use the SVM's own management LIF."],
      source: `${CODE}/storage_drivers/ontap/api/ontap_rest.go`,
      example: 'cannot derive SVM to use; please specify SVM in config file',
    },
    {
      pattern: /does not support (?:REST|ZAPI) calls, please remove/i,
      during: ['provision'],
      cause:
        "The backend's useREST asks for an API that Trident cannot use with this ONTAP release.",
      blames: 'Driver',
      steps: ['Take useREST out of the backend, so that Trident chooses the API.'],
      source: `${CODE}/storage_drivers/ontap/ontap_common.go`,
      example:
        'ONTAP version 9.18.1 does not support ZAPI calls, please remove `useRest=false` from the backend config',
    },
    {
      pattern:
        /default initiator's auth type is|provided CHAP usernames do not match default initiator/i,
      during: ['provision', 'attach'],
      cause: "The backend's CHAP settings differ from the SVM's default iSCSI security.",
      blames: 'Driver',
      steps: [
        "Read that with vserver iscsi security show, and match useCHAP and the CHAP names and secrets in the backend. Other hosts may rely on the SVM's setting.",
      ],
      source: `${CODE}/storage_drivers/ontap/ontap_common.go`,
      example: "error initializing ontap-san driver: default initiator's auth type is not 'none'",
    },
    {
      pattern: /LUKS passphrase (?:name )?cannot be empty/i,
      during: ['mount', 'resize'],
      cause: 'The volume is encrypted with LUKS, and the node is given no passphrase for it.',
      steps: [
        'Put luks-passphrase-name and luks-passphrase in the Secret that the class names as csi.storage.k8s.io/node-stage-secret-name, and as node-expand-secret-name for a resize. A PV keeps the names that it was made with.',
      ],
      source: `${DOCS}/trident-reco/security-luks.adoc`,
      example: 'failed to stage volume: LUKS passphrase cannot be empty',
    },
    {
      pattern: /(?:device|LUN) \S{1,253} already formatted with other filesystem/i,
      during: ['mount'],
      cause:
        'The volume holds another file system than its fsType says, as after an import or a clone into a class with another fsType.',
      steps: [
        'Import or clone it again with a class whose fsType is the one that the error names. Do not format it.',
      ],
      source: `${CODE}/utils/iscsi/iscsi.go`,
      example: 'LUN pvc-1, device /dev/dm-3 already formatted with other filesystem: xfs',
    },
    {
      pattern: /requested PVC size (?:'\d{1,20}' )?is too large for the clone source/i,
      during: ['provision'],
      cause: 'Trident makes no clone that is larger than its source.',
      steps: [
        "Create the Pending claim again with the source's size, and expand it once it is bound.",
      ],
      source: `${CODE}/core/orchestrator_core.go`,
      example: "requested PVC size '2147483648' is too large for the clone source '1073741824'",
    },
    {
      pattern: /(?:cloning is|snapshots are|snapshot restore is) not supported by backend type/i,
      during: ['provision', 'snapshot'],
      cause:
        "The backend's driver cannot do this: the volumes of ontap-nas-economy are qtrees, which share a FlexVol.",
      steps: [
        'Use a class on an ontap-nas backend for volumes that need snapshots or clones, and copy the files across.',
      ],
      source: `${CODE}/storage_drivers/ontap/ontap_nas_qtree.go`,
      example: 'cloning is not supported by backend type ontap-nas-economy',
    },
    {
      pattern: /new Flexvol creation not permitted/i,
      during: ['provision'],
      cause:
        "The economy backend's FlexVols have no room for the volume, and denyNewVolumePools forbids another.",
      blames: 'Driver',
      steps: [
        'Set denyNewVolumePools to false in the backend, or raise its limitVolumePoolSize, qtreesPerFlexvol or lunsPerFlexvol.',
      ],
      source: `${CODE}/storage_drivers/ontap/ontap_nas_qtree.go`,
      example: 'new Flexvol creation not permitted',
    },
    {
      pattern: /because the backend (?<name>\S{1,253}) is suspended/i,
      during: ['provision'],
      cause: 'The backend {name} has been suspended, so it takes no new volumes.',
      blames: 'Driver',
      steps: [
        'Once its maintenance is over, run tridentctl update backend state {name} --user-state normal, or set userState: normal in its TridentBackendConfig.',
      ],
      source: `${CODE}/storage/backend.go`,
      example: 'volume is not created because the backend ontap-1 is suspended',
    },
    {
      pattern:
        /is not listed in cloneToNamespace annotation|subordinate volume source PVC is not shared with namespace/i,
      during: ['provision'],
      cause: 'The source claim has not been opened to this namespace.',
      steps: [
        'Have its owner name this namespace in its annotation trident.netapp.io/cloneToNamespace, or shareToNamespace for a shared volume.',
        "Create a TridentVolumeReference to the source in the new claim's namespace.",
      ],
      source: `${CODE}/frontend/csi/controller_helpers/kubernetes/helper.go`,
      example:
        'cloning to namespace shop is not allowed, it is not listed in cloneToNamespace annotation',
    },
    {
      pattern: /junction path is not set for volume/i,
      during: ['provision'],
      cause:
        "The volume to be imported is not mounted in the SVM's namespace, so it has no NFS path.",
      steps: ['Give it one with volume mount -junction-path in ONTAP.'],
      source: `${CODE}/storage_drivers/ontap/ontap_nas.go`,
      example: 'junction path is not set for volume shop_data',
    },
    {
      pattern: /could not determine host initiator IQN|host initiator IQN not specified/i,
      during: ['attach'],
      isLoose: true,
      cause: 'The node had no iSCSI initiator name when its Trident pod registered.',
      blames: 'Node',
      steps: [
        'Install open-iscsi or iscsi-initiator-utils on the node, with a name of its own in /etc/iscsi/initiatorname.iscsi, and start iscsid.',
        disruptive(
          "Then delete that node's Trident pod, so that it registers again.",
          'no volume is mounted or unmounted on the node until the pod is back',
        ),
      ],
      source: `${CODE}/storage_drivers/ontap/ontap_common.go`,
      example: 'rpc error: code = Internal desc = host initiator IQN not specified',
    },
    {
      pattern:
        /backend \S{1,253} is not Online|Trident initialization failed|tridenttransactions\.trident\.netapp\.io "[^"]{1,253}" already exists/i,
      during: ANY_CALL,
      isLoose: true,
      cause:
        "Trident is likely to have lost a backend: the SVM's management LIF is out of reach, or its credentials have changed.",
      check:
        "Read each backend's state in tridentctl get backend, and its first error in the controller's trident-main log.",
      blames: 'Driver',
      steps: [
        'Let the controller pod reach the managementLIF on TCP 443, and update the backend with the current credentials.',
      ],
      source: `${ISSUES}/541`,
      example: 'backend ontap-1 is not Online or Deleting',
    },
    {
      ...PLUGIN_IS_NOT_REGISTERED,
      cause:
        "The node's Trident pod is likely to be unable to reach the Trident controller, which it must before it registers. Otherwise it is not on the node, or was installed for another kubelet directory.",
      check: "Look for a node registration error in the trident-main log of that node's pod.",
      steps: [
        "For that error, let the node reach the trident-csi Service on port 34571. Otherwise set kubeletDir in the TridentOrchestrator to kubelet's root directory.",
        ({ node }) => podsOnNode(node),
      ],
      source: `${ISSUES}/752`,
      example: 'CSINode node-a does not contain driver csi.trident.netapp.io',
    },
    {
      ...PROVISIONER_IS_SILENT,
      cause:
        "Trident's controller is most likely not running, as after a failed install or an image that cannot be pulled.",
      check: 'Read the status in kubectl describe torc trident, and look at the controller pod.',
      blames: 'Driver',
      steps: [
        'Correct what the status names in the TridentOrchestrator, such as imageRegistry.',
        'If the class names netapp.io/trident, create it again with provisioner csi.trident.netapp.io.',
      ],
      source: GUIDE,
      example:
        'waiting for a volume to be created, either by external provisioner "csi.trident.netapp.io" or manually',
    },
    {
      ...CALL_TIMES_OUT,
      during: ['mount'],
      cause:
        "The node is likely to be unable to reach the SVM's data LIFs, so its mount or login hangs.",
      check:
        'Run nc -vz on the node against each data LIF, on port 2049 for NFS or 3260 for iSCSI.',
      blames: 'unanswered',
      steps: [
        "Open that path, or set the backend's dataLIF to an NFS address that the nodes reach.",
        'If they answer, see that iscsid and multipathd run on the node, or rpcbind for NFSv3.',
      ],
      source: GUIDE,
      example: 'rpc error: code = DeadlineExceeded desc = context deadline exceeded',
    },
    {
      ...CALL_TIMES_OUT,
      during: ['provision', 'attach', 'detach', 'resize', 'delete', 'snapshot', 'snapshotDelete'],
      cause:
        "Trident's controller is likely to be waiting for a management LIF that does not answer. Otherwise it is held up by retries, such as those for busy snapshots.",
      check: "See which backend and call the controller's trident-main log keeps repeating.",
      blames: 'unanswered',
      steps: [
        "Let the controller pod reach that backend's managementLIF on TCP 443, or split the clones that keep the snapshots busy, which then take their own space.",
      ],
      source: `${ISSUES}/1061`,
      example: 'rpc error: code = DeadlineExceeded desc = context deadline exceeded',
    },
  ],
};
