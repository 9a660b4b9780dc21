// What mount.nfs and the kernel's NFS client say, whichever driver asked for the mount.
import { advice, destructive, disruptive } from '../../../machines/rules/steps.js';
import { type System, UNMOUNT, type Wording } from './entry.js';

/** A driver's controller mounts the share too, to make, copy and remove a volume's directory. */
export const MOUNTS_SHARE: Wording['during'] = [
  'mount',
  'provision',
  'delete',
  'snapshot',
  'snapshotDelete',
];

const STALE = /stale (?:NFS )?file handle/i;

// With -v, a mount that succeeds also prints "mount(2): Protocol not supported" as it negotiates.
const VERSION_IS_REFUSED =
  /mount\.nfs4?: Protocol (?:family )?not supported|requested NFS version or transport protocol is not supported|mounting [\w.-]{1,253}:\/\S{0,500} on \S{1,500} failed: (?:Protocol )?not supported/i;

export const NFS: System = {
  name: 'NFS',
  errors: [
    {
      pattern:
        /(?:-t nfs4? |kubernetes\.io~nfs\/).{0,1500}helper program|bad superblock on [\w.-]{1,253}:\/.{0,500}helper program|unknown filesystem type '?nfs|mount\.nfs4?: No such device|NFS: mount program didn't pass remote address/i,
      during: MOUNTS_SHARE,
      cause: 'The node has no NFS client, which kubelet needs on the host to mount the share.',
      blames: 'Node',
      steps: [
        'Install nfs-common (Debian, Ubuntu) or nfs-utils (RHEL, SUSE) on every node, or use a node image that has it. Kubelet retries by itself.',
        'Where the node image cannot take packages, mount through csi-driver-nfs, which brings its own mount.nfs and needs only the nfs kernel module.',
      ],
      source: 'https://github.com/docker/for-mac/issues/2515',
      example:
        'Mounting arguments: -t nfs 10.0.0.1:/data /mnt Output: mount: /mnt: bad option; for several filesystems (e.g. nfs, cifs) you might need a /sbin/mount.<type> helper program.',
    },
    {
      pattern: /access denied by server/i,
      during: MOUNTS_SHARE,
      cause:
        "The NFS server most likely does not export this path to the node's address. Behind NAT the server may instead refuse the source port, which is then above 1023.",
      check:
        "Compare exportfs -v on the server with the PV's path and the address that the node connects from. The server's log names the refused address, or an illegal port.",
      steps: [
        "Export that path to the nodes' addresses, not the pods', in /etc/exports or the NAS's client list, and run exportfs -ra. Some servers also answer so for a directory that does not exist.",
        advice(
          'For an illegal port, add the option insecure to the export.',
          'Weakens security: any user on an allowed host can then act as an NFS client. Only when the export is limited to the nodes.',
        ),
      ],
      source: 'https://github.com/kubernetes-sigs/nfs-subdir-external-provisioner/issues/283',
      example: 'mount.nfs: access denied by server while mounting 10.0.0.1:/data',
    },
    {
      // mount.nfs follows this with an "incorrect mount option", so it stands before that entry.
      pattern: /rpc\.statd is not running/i,
      during: MOUNTS_SHARE,
      cause: 'The mount uses NFSv3, whose locks need rpc.statd, and the node cannot start it.',
      blames: 'Node',
      steps: [
        'Start it on every node with systemctl enable --now rpcbind rpc-statd.',
        "Or add nfsvers=4.1 to the mountOptions of the PV and its class: NFSv4 needs no statd. Use nolock only if no two nodes lock the volume's files.",
      ],
      source: 'https://github.com/poseidon/typhoon/pull/26',
      example:
        "mount.nfs: rpc.statd is not running but is required for remote locking. mount.nfs: Either use '-o nolock' to keep locks local, or start statd. mount.nfs: an incorrect mount option was specified",
    },
    {
      pattern: STALE,
      problem: 'corruptedMount',
      during: ['mount', 'health'],
      cause:
        'The directory that the node has mounted was deleted, replaced or exported anew on the file server, so the handle that the node holds names nothing.',
      steps: [
        'Make sure that the directory exists and is exported as before. If handles go stale at each restart of an NFS server, plan a fixed fsid= for the export: every client must mount again after that change.',
        disruptive(
          'Then delete the pods that use the volume on that node, so that it is mounted afresh.',
          'those pods are down until their replacements have mounted it',
        ),
      ],
      source: 'https://github.com/kubernetes/kubernetes/issues/71584',
      example: 'stale NFS file handle',
    },
    {
      pattern: STALE,
      during: UNMOUNT,
      cause:
        "The volume's directory was deleted or exported anew on the NFS server while it was mounted, and the clean-up fails on the stale mount.",
      steps: [
        "Find the pod's stale mounts on the node with findmnt -t nfs,nfs4, including those under volume-subpaths.",
        destructive(
          'Unmount each with umount -f. Kubelet then finishes by itself.',
          'writes that have not reached the server are dropped',
          "the pod's containers have stopped",
        ),
      ],
      source: 'https://github.com/kubernetes/kubernetes/issues/71584',
      example:
        'error cleaning subPath mounts for volume "data": lstat /var/lib/kubelet/pods/1/volume-subpaths/data/web/0: stale NFS file handle',
    },
    {
      pattern:
        /mount\.nfs4?: .{0,300}No such file or directory|reason given by server: No such file/i,
      during: MOUNTS_SHARE,
      cause:
        'The path most likely does not exist on the NFS server. If it does, the server has an NFSv4 root (fsid=0), and paths count from there.',
      check:
        "Compare the PV's path with exportfs -v on the server, and see that the directory exists there.",
      steps: [
        'Create the directory and export it with exportfs -ra: mounting does not create it. If the volume has held data, put its directory back instead, or the pod starts on an empty one.',
        'Or give the volume the right path. Under an export with fsid=0 that is the part below the export, so / for the export itself.',
      ],
      source: 'https://github.com/openebs-archive/dynamic-nfs-provisioner/issues/140',
      example:
        'mount.nfs: mounting 10.0.0.1:/x failed, reason given by server: No such file or directory',
    },
    {
      pattern: /Failed to resolve server (?<name>[\w.-]{1,253}\.svc(?:\.[\w.-]{0,100}\w)?)\b/i,
      during: MOUNTS_SHARE,
      cause:
        "The NFS server is given by its Service name, {name}, but the mount runs with the node's resolver, which does not know the cluster's DNS.",
      blames: 'Driver',
      steps: [
        "Give the volume the Service's ClusterIP as its server. A PV's server cannot be edited, so this takes a new PV.",
        'Or mount through csi-driver-nfs with dnsPolicy: ClusterFirstWithHostNet on its controller and node pods, which resolves Service names.',
      ],
      source: 'https://github.com/kubernetes/examples/issues/390',
      example:
        'mount.nfs: Failed to resolve server nfs.shop.svc.cluster.local: Name or service not known',
    },
    {
      pattern: /mount\.nfs4?: .{0,100}Failed to resolve/i,
      during: MOUNTS_SHARE,
      cause:
        "The node cannot resolve the NFS server's name. Kubelet mounts with the node's DNS, not the pod's, so a Service name does not work.",
      blames: 'Driver',
      steps: [
        "Give the volume the server's IP address, or a fully qualified name that getent hosts resolves on the node.",
        "Or add the name to the nodes' DNS.",
      ],
      source: 'https://github.com/kubernetes/examples/issues/418',
      example: 'mount.nfs: Failed to resolve server nas-1: Name or service not known',
    },
    {
      pattern: VERSION_IS_REFUSED,
      during: ['mount', 'provision', 'snapshot'],
      cause:
        "The server most likely does not offer the NFS version or transport that the mount asks for. Otherwise the node's NFS client lacks that version.",
      check: 'List the versions that the server offers with rpcinfo -p SERVER from the node.',
      steps: [
        'Set one of them, such as nfsvers=4.1 or nfsvers=3, in the mountOptions of the PV and its class, or enable the wanted version on the server.',
        'If the server does offer it, install nfs-common or nfs-utils on the node.',
      ],
      source: 'https://github.com/helm/charts/issues/22250',
      example: 'mount.nfs: Protocol not supported',
    },
    {
      pattern: VERSION_IS_REFUSED,
      during: ['delete', 'snapshotDelete'],
      cause:
        'The driver mounts the share to clean up, but a delete call carries no mountOptions, so it asks for an NFS version that the server does not offer.',
      steps: [
        'For csi-driver-nfs, put the options in the key mountOptions of a Secret, and create the class again with that as csi.storage.k8s.io/provisioner-secret-name and -namespace.',
        "For the volumes that exist, enable the client's default NFS version on the server.",
      ],
      source:
        'https://github.com/kubernetes-csi/csi-driver-nfs/blob/HEAD/docs/driver-parameters.md',
      example: 'failed to mount nfs server: mount.nfs: Protocol not supported',
    },
    {
      pattern: /mount\.nfs4?: .{0,100}refused/i,
      during: MOUNTS_SHARE,
      cause:
        'The NFS server is most likely not listening at that address: it is stopped, or its Service has no ready pod. Otherwise a firewall rejects the node.',
      check: 'Run nc -vz SERVER 2049 on the node, and ss -ltn on the server.',
      blames: 'Driver',
      steps: [
        'Start the server with systemctl enable --now nfs-server, or get its pod ready, or correct the address in the volume.',
        'If it listens, allow TCP 2049 from the nodes, and for NFSv3 also 111 and the port of mountd.',
      ],
      source: 'https://github.com/rook/rook/issues/2623',
      example: 'mount.nfs: Connection refused',
    },
    {
      pattern: /mount\.nfs4?: .{0,100}(?:timed out|No route|Network is unreachable)/i,
      during: MOUNTS_SHARE,
      cause:
        "A firewall or security group is likely to drop the node's traffic to the NFS server. Otherwise the server is down, or the volume has its old address.",
      check: 'Run nc -vz SERVER 2049 on the node, and on a host beside the server.',
      blames: 'Driver',
      steps: [
        "Allow TCP 2049 from the nodes' addresses to the server, and for NFSv3 also 111 and the port of mountd.",
        "If it answers nowhere, bring the server back at the address in the PV. For a server in the cluster, that is its Service's ClusterIP.",
      ],
      source: 'https://github.com/NetApp/trident/issues/251',
      example: 'mount.nfs: Connection timed out',
    },
    {
      pattern: /mount\.nfs4?: (?:mount\(2\): )?Operation not permitted/i,
      during: MOUNTS_SHARE,
      cause:
        "The export is likely to refuse the node's source port, which NAT (minikube, kind, a VM) or noresvport puts above 1023. Otherwise it does not list the node's address.",
      check:
        "Look for the node's request in the NFS server's log: it reports an insecure port, or an unmatched host.",
      steps: [
        'For an unmatched host, add that address to the export and run exportfs -ra.',
        advice(
          'For the port, add the option insecure to the export ("allow non-privileged ports" on a NAS).',
          'Weakens security: any user on an allowed host can then act as an NFS client. Only when the export is limited to the nodes.',
        ),
      ],
      source: 'https://github.com/geerlingguy/kubernetes-101/issues/15',
      example: 'mount.nfs: Operation not permitted',
    },
    {
      pattern: /mount\.nfs4?: an incorrect mount option/i,
      during: MOUNTS_SHARE,
      cause:
        "One of the mountOptions is likely to be misspelt, or unknown to the node's NFS client. With sec=krb5, the node may instead lack rpc.gssd or a keytab.",
      check:
        'Repeat the mount on the node with mount -v and the same options: dmesg names the one that is refused.',
      steps: [
        "Correct the PV's mountOptions, one option to a list item, such as nfsvers=4.1, and its class's for later volumes.",
      ],
      source: 'https://github.com/GluuFederation/cloud-native-edition/issues/265',
      example: 'mount.nfs: an incorrect mount option was specified',
    },
    {
      pattern: /\bnfs: server (?<name>\S{1,253}) not responding/i,
      problem: 'corruptedMount',
      during: ['mount', 'health', ...UNMOUNT],
      cause:
        'NFS server {name} has stopped answering. A hard mount waits for it without end, which blocks the pods that use it and their unmount.',
      blames: 'Driver',
      steps: [
        "Bring the server back at the same address, or restore the node's path to its port 2049: the mounts then resume. A server in the cluster must outlive its clients' pods.",
        destructive(
          'If the server is gone for good, unmount its mounts on the node with umount -f -l.',
          'writes that have not reached the server are dropped',
          'the server will not return',
        ),
      ],
      source: 'https://github.com/kubernetes/kubernetes/issues/90593',
      example: 'nfs: server 10.0.0.1 not responding, still trying',
    },
    {
      pattern: /kubernetes\.io~nfs\/\S{1,500}: (?:permission denied|operation not permitted)/i,
      during: ['mount', ...UNMOUNT],
      cause:
        "The export is likely to squash root, so kubelet acts as nobody, whom the directory's mode keeps out.",
      check: 'Look for root_squash or all_squash in exportfs -v on the server.',
      steps: [
        "Set the export's anonuid and anongid to the directory's owner, or create the pod's subPath directories on the server and let others enter them (chmod o+x).",
      ],
      source: 'https://github.com/kubernetes/kubernetes/issues/57095',
      example: 'lstat /var/lib/kubelet/pods/1/volumes/kubernetes.io~nfs/data/..: permission denied',
    },
    {
      pattern: /Mounting arguments: .{0,600}-t nfs4? |mount\.nfs4?: mount system call failed/i,
      during: MOUNTS_SHARE,
      isLoose: true,
      isSymptom: true,
      cause:
        'The node is likely to lack the NFS client, or to be unable to reach the export. The message does not say which.',
      check: 'Run mount -v -t nfs SERVER:/PATH /mnt on that node, which prints the reason.',
      steps: [
        'If mount.nfs is missing, install nfs-common or nfs-utils on every node.',
        "Otherwise allow the nodes' addresses in the export, and to the server's TCP port 2049.",
      ],
      source: 'https://github.com/NetApp/trident/issues/251',
      example:
        'mount failed: exit status 32 Mounting command: mount Mounting arguments: -t nfs 10.0.0.1:/data /mnt',
    },
  ],
};
