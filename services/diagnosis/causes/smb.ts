// What mount.cifs, the kernel and Windows say of an SMB share, and the errors of csi-driver-smb.
// Windows nodes without csi-proxy are here too, whichever driver needs it.
// The protocol's entries serve every driver, so those for csi-driver-smb name it in their patterns.
import { disruptive } from '../../../machines/rules/steps.js';
import {
  type Explanation,
  PLUGIN_IS_NOT_REGISTERED,
  PROVISIONER_IS_SILENT,
  type System,
  UNMOUNT,
} from './entry.js';
import { MOUNTS_SHARE } from './nfs.js';

const CSI = 'https://github.com/kubernetes-csi/csi-driver-smb';

const RUN_CSI_PROXY =
  'Install csi-proxy on every Windows node and start it as a service, or deploy the driver as HostProcess containers, which need no proxy (windows.useHostProcessContainers=true for csi-driver-smb).';

const WINDOWS_PLUGIN_IS_DOWN = {
  cause:
    "The driver's Windows node plugin is likely to be crashing because csi-proxy does not run on the node. Otherwise its Windows DaemonSet is not installed.",
  check: "Run Get-Service csi*proxy on the node, and look for the driver's Windows pod there.",
  blames: 'NodePlugin',
  steps: [RUN_CSI_PROXY, "If there is no such pod, enable Windows nodes in the driver's chart."],
} as const satisfies Explanation;

export const SMB: System = {
  name: 'SMB',
  errors: [
    {
      pattern:
        /mount error\(13\)|CIFS\b.{0,200}STATUS_(?:LOGON_FAILURE|ACCOUNT_LOCKED_OUT|PASSWORD_EXPIRED)|cifs_mount failed w\/return code = -13\b|New-SmbGlobalMapping ?: (?:Access is denied|The (?:user name or|specified network) password)/i,
      during: MOUNTS_SHARE,
      cause:
        "The SMB server is likely to reject the Secret's user name, password or domain. Otherwise that account has no rights to the share.",
      check:
        "Log in with the Secret's values by smbclient //SERVER/SHARE -U USER -W DOMAIN: LOGON_FAILURE means the credentials, ACCESS_DENIED the rights.",
      steps: [
        "Correct the Secret's username and password, with no trailing newline, and give the domain in the key domain. The PV must name it in nodeStageSecretRef, a class in csi.storage.k8s.io/node-stage-secret-name.",
        "For the rights, grant the account access in both the share's permissions and the folder's.",
      ],
      source: `${CSI}/issues/250`,
      example: 'mount error(13): Permission denied Refer to the mount.cifs(8) manual page',
    },
    {
      pattern:
        /-t cifs .{0,1500}(?:helper program|cannot mount \/\/\S{1,500} read-only)|bad superblock on \/\/.{0,500}helper program|unknown filesystem type '?cifs|cifs filesystem not supported by the system/i,
      during: MOUNTS_SHARE,
      cause: 'The node lacks the SMB client: mount.cifs, or the cifs kernel module.',
      blames: 'Node',
      steps: [
        'Install cifs-utils on every node.',
        'Load the module with modprobe cifs. On Ubuntu cloud kernels it may take linux-modules-extra.',
      ],
      source: `${CSI}/issues/915`,
      example:
        'Mounting arguments: -t cifs //nas-1/data /mnt Output: mount: /mnt: bad option; you might need a /sbin/mount.<type> helper program.',
    },
    {
      pattern:
        /mount error\([26]\)|CIFS\b.{0,100}BAD_NETWORK_NAME|New-SmbGlobalMapping ?: The network name cannot be found/i,
      during: MOUNTS_SHARE,
      cause:
        'The share, or the folder in it, most likely does not exist on the SMB server. If it does, the path is a DFS link that the node cannot follow.',
      check: "Compare the volume's source with the shares that smbclient -L //SERVER lists.",
      steps: [
        'Create the share or folder, or correct the source to //SERVER/SHARE.',
        "For DFS, use the link's target server as the source, or install keyutils and cifs-utils on the node.",
      ],
      source: `${CSI}/issues/548`,
      example: 'mount error(2): No such file or directory Refer to the mount.cifs(8) manual page',
    },
    {
      pattern: /mount error: could not resolve address for (?<name>[\w.-]{0,252}\w)/i,
      during: MOUNTS_SHARE,
      cause: "The SMB server's name, {name}, does not resolve where the mount runs.",
      blames: 'Driver',
      steps: [
        "Use the server's fully qualified name or its IP address in the source.",
        "For a Service name, set dnsPolicy: ClusterFirstWithHostNet on the driver's controller and node pods.",
      ],
      source: `${CSI}/blob/HEAD/charts/README.md`,
      example: 'mount error: could not resolve address for nas-1: Unknown error',
    },
    {
      pattern:
        /mount error\((?:101|110|111|113|115)\)|CIFS\b.{0,20}Error connecting to socket|cifs_mount failed w\/return code = -(?:101|110|111|113|115)\b/i,
      during: MOUNTS_SHARE,
      cause:
        "A firewall is likely to block TCP 445 between the node and the SMB server. Otherwise the server is down, or the source's address is wrong.",
      check: 'Run nc -vz SERVER 445 on the node, and on a host beside the server.',
      blames: 'Driver',
      steps: [
        "Allow TCP 445 from the nodes' addresses to the server, in its own firewall too.",
        'If it answers nowhere, start its SMB service or correct the source.',
      ],
      source: `${CSI}/issues/369`,
      example: 'mount error(115): Operation now in progress',
    },
    {
      pattern: /mount error\((?:95|112)\)|CIFS\b.{0,100}Dialect not supported by server/i,
      during: MOUNTS_SHARE,
      cause:
        'The node and the server are likely to have no SMB version in common, even where the error says that the host is down.',
      check: 'Mount the share by hand on the node with vers=3.1.1, then 3.0, then 2.1.',
      steps: [
        'Put the version that works, such as vers=3.0, in the mountOptions of the PV and its class.',
        'If none does, enable SMB 3 on the server. SMB 1 is not safe to use.',
      ],
      source: 'https://github.com/vmware/photon/issues/837',
      example: 'mount error(95): Operation not supported',
    },
    {
      pattern: /mount error\(22\)/i,
      during: MOUNTS_SHARE,
      cause:
        'One of the mount options is likely to be invalid for cifs. A comma or a newline in the credentials has the same effect, as they are passed among the options.',
      check: 'Read the CIFS line in dmesg on the node, which names what was refused.',
      steps: [
        'Correct the mountOptions of the PV and its class, one option to a list item, and write the source as //SERVER/SHARE.',
        'Or create the Secret again with --from-literal, which adds no newline.',
      ],
      source: `${CSI}/issues/248`,
      example: 'mount error(22): Invalid argument',
    },
    {
      pattern: /mount error\(79\)|CIFS mount error: iocharset \S{1,30} not found/i,
      during: MOUNTS_SHARE,
      cause: "The mount's iocharset needs a kernel module that the node lacks.",
      steps: [
        'Take iocharset out of the mountOptions of the PV and its class, or install the module, nls_utf8, which on Ubuntu is in linux-modules-extra.',
      ],
      source: 'https://github.com/sonn-audio/core/issues/321',
      example: 'mount error(79): Can not access a needed shared library',
    },
    {
      pattern: /mount error\(5\)/i,
      during: MOUNTS_SHARE,
      isSymptom: true,
      cause:
        'The server ends the login with a status that the client cannot map, likely because it demands another kind of authentication or its domain controller fails.',
      check: 'Read the STATUS_ code in the CIFS lines of dmesg on the node.',
      steps: [
        "Match the server's demands with sec= and vers= in mountOptions, and with the key domain in the Secret. Where NTLM is off, that takes sec=krb5.",
      ],
      source: `${CSI}/issues/911`,
      example: 'mount error(5): Input/output error',
    },
    {
      pattern:
        /mount error\(126\)|error in SessSetup = -126|Directory for kerberos caches must exist|Can't find credUid in mount flags/i,
      during: MOUNTS_SHARE,
      cause:
        'The kernel is likely to find no valid Kerberos ticket for the mount. Without sec=krb5, it cannot resolve a DFS referral.',
      check: "Look for sec=krb5 in the volume's mountOptions.",
      steps: [
        'Install cifs-utils and keyutils on the node, which answer both requests.',
        'For Kerberos, set cruid=UID, keep an unexpired ticket in the Secret as krb5cc_UID, create /var/lib/kubelet/kerberos on the node, and point default_ccache_name in its krb5.conf at the caches there.',
      ],
      source: `${CSI}/blob/HEAD/docs/driver-parameters.md`,
      example: 'mount error(126): Required key not available',
    },
    {
      pattern:
        /(?:smb\.csi\.k8s\.io|kubernetes\.io~csi|globalmount)\S{0,500}: host is down|CIFS\b.{0,300}has not responded in \d{1,4} seconds/i,
      problem: 'corruptedMount',
      during: ['mount', 'health', ...UNMOUNT],
      cause:
        'The mount is likely to have lost its SMB server, after a restart or a change of address. After a change of password it cannot log in again either.',
      check: 'Read the CIFS lines in dmesg on the node: LOGON_FAILURE means the password.',
      steps: [
        'Make the server reachable on TCP 445 again, or put the new password in the Secret.',
        disruptive(
          'Then stop every pod that uses the volume on that node, so that it is staged afresh.',
          'those pods are down until the share is mounted again',
        ),
      ],
      source: `${CSI}/issues/164`,
      example: 'stat /var/lib/kubelet/plugins/kubernetes.io/csi/pv/pv-1/globalmount: host is down',
    },
    {
      pattern: /Multiple connections to a server or shared resource/i,
      during: ['mount'],
      cause:
        'The Windows node already has a global mapping to this SMB server, made for another volume or left from before a reboot, and Windows allows one account for each server.',
      steps: [
        'Use one account for all volumes on that server, and upgrade csi-driver-smb and csi-proxy, whose later releases share one mapping for each share.',
        disruptive(
          'Find the old mapping with Get-SmbGlobalMapping, and remove it with Remove-SmbGlobalMapping.',
          'every pod on the node that uses that mapping loses its files',
        ),
      ],
      source: `${CSI}/issues/219`,
      example:
        'New-SmbGlobalMapping : Multiple connections to a server or shared resource by the same user, using more than one user name, are not allowed.',
    },
    {
      pattern: /SmbGlobalMapping.{0,600}(?:network path was not found|System Error 53\b)/i,
      during: ['mount'],
      cause:
        "The Windows host is likely to be unable to resolve or reach the SMB server. It maps the share itself, outside the cluster's DNS and Services.",
      check: 'Run Test-NetConnection SERVER -Port 445 on the node.',
      steps: [
        'Use a name or address in the source that the host reaches on TCP 445. For a server in the cluster, that takes a LoadBalancer Service.',
      ],
      source: `${CSI}/issues/294`,
      example:
        'NewSmbGlobalMapping failed. output: "New-SmbGlobalMapping : The network path was not found.',
    },
    {
      pattern: /New-SmbGlobalMapping ?: The parameter is incorrect/i,
      during: ['mount'],
      cause: 'The source is likely to be malformed for Windows, as by a trailing slash.',
      check: "Compare the volume's source with the form //SERVER/SHARE.",
      steps: ['Create the class, or a new PV, with the source in that form.'],
      source: `${CSI}/issues/453`,
      example: 'New-SmbGlobalMapping : The parameter is incorrect.',
    },
    {
      // A plugin that finds only an older proxy logs the failure for v1, and carries on.
      pattern:
        /could not cast to csi proxy class|(?:failed to connect to csi-proxy|pipe\\{1,8}csi-proxy-\S{1,40}: The system cannot find)(?!.{0,300}will try with)/i,
      during: ['mount'],
      cause: 'The Windows node plugin mounts through csi-proxy, which does not run on the node.',
      blames: 'NodePlugin',
      steps: [RUN_CSI_PROXY],
      source: `${CSI}/blob/HEAD/charts/README.md`,
      example: 'failed to connect to csi-proxy v1beta with error: open pipe: file does not exist',
    },
    {
      pattern:
        /dial unix \\{0,2}[a-z]:[\\/].{0,300}\.sock: connect: |Still connecting to unix:\/\/\/?[a-z]:\\/i,
      during: ['mount', ...UNMOUNT, 'resize'],
      isLoose: true,
      ...WINDOWS_PLUGIN_IS_DOWN,
      source: `${CSI}/issues/427`,
      example:
        'dial unix C:\\var\\lib\\kubelet\\plugins\\csi.example.com\\csi.sock: connect: No connection could be made because the target machine actively refused it.',
    },
    {
      // The message shows Windows only by a path, or by the node's name.
      ...PLUGIN_IS_NOT_REGISTERED,
      pattern:
        /(?:\bc:\\|\b(?:aks)?win(?:dows)?(?:\d|-|node|pool)).{0,900}(?:driver name (?<name>\S{1,253}) not found in the list of registered|does not contain driver \S)/i,
      ...WINDOWS_PLUGIN_IS_DOWN,
      source: `${CSI}/issues/427`,
      example: 'CSINode win-node-1 does not contain driver csi.example.com',
    },
    {
      pattern: /source field is missing, current context|\bsource is a required parameter/i,
      during: ['mount', 'provision'],
      isLoose: true,
      cause: 'The volume does not say which share to mount.',
      steps: [
        "Create the class again with the parameter source: //SERVER/SHARE, or put that in a new PV's volumeAttributes.",
      ],
      source: `${CSI}/blob/HEAD/docs/driver-parameters.md`,
      example: 'rpc error: code = InvalidArgument desc = source field is missing, current context',
    },
    {
      ...PROVISIONER_IS_SILENT,
      pattern: /waiting for a volume to be created.{0,60}smb\.csi\.k8s\.io/i,
      cause:
        'The controller of csi-driver-smb is most likely not installed or running: a class alone does not bring it.',
      check: 'Look for a ready csi-smb-controller pod, usually in kube-system.',
      blames: 'Driver',
      steps: [
        'Install the csi-driver-smb chart, or fix what keeps that pod from starting.',
        "If it runs, test that its node reaches the class's source on TCP 445: the controller mounts the share to make each volume.",
      ],
      source: `${CSI}/blob/HEAD/docs/csi-debug.md`,
      example:
        'waiting for a volume to be created, either by external provisioner "smb.csi.k8s.io" or manually',
    },
    {
      ...PLUGIN_IS_NOT_REGISTERED,
      pattern: /driver name (?<name>smb\.csi\.k8s\.io) not found in the list of registered/i,
      cause:
        "The csi-smb-node pod is likely to be missing from the node. If it is there, it registers in another directory than kubelet's, as on MicroK8s and k0s, or on Windows it crashes for want of csi-proxy.",
      check:
        "Look for a ready csi-smb-node pod on that node, or csi-smb-node-win on Windows. It must tolerate the node's taints.",
      steps: [
        "Install the csi-driver-smb chart, with linux.kubelet set to kubelet's root directory (/var/snap/microk8s/common/var/lib/kubelet on MicroK8s), and windows.enabled=true for Windows nodes.",
        RUN_CSI_PROXY,
      ],
      source: `${CSI}/blob/HEAD/charts/README.md`,
      example: 'driver name smb.csi.k8s.io not found in the list of registered CSI drivers',
    },
    {
      pattern: /volume\(\S{1,500}\) mount "(?:\/\/|\\)\S{1,500}" on "\S{1,500}" timeout after/i,
      during: MOUNTS_SHARE,
      cause: 'The mount is likely to hang because the node cannot reach the SMB server.',
      check: 'Run nc -vz SERVER 445 on the node.',
      blames: 'Driver',
      steps: ["Allow TCP 445 from the nodes to the server, or correct the source's address."],
      source: `${CSI}/blob/HEAD/pkg/smb/nodeserver.go`,
      example: 'volume(pv-1) mount "//nas-1/data" on "/mnt/globalmount" timeout after 1m50s',
    },
  ],
};
