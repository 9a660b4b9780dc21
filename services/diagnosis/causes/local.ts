// Local PVs, hostPath volumes, and the hostpath provisioners of minikube, MicroK8s and Docker Desktop.
// Kubernetes' own entries serve every volume, so those for a provisioner name it in their patterns.
import { destructive, disruptive } from '../../../machines/rules/steps.js';
import { PROVISIONER_IS_SILENT, type System } from './entry.js';

const HOST_PATH =
  'https://github.com/kubernetes/kubernetes/blob/HEAD/pkg/volume/hostpath/host_path.go';
const STATIC = 'https://github.com/kubernetes-sigs/sig-storage-local-static-provisioner';

export const LOCAL: System = {
  name: 'Local volumes and hostPath',
  errors: [
    {
      pattern:
        /NewMounter initialization failed.{0,900}path "[^"]{1,500}" does not exist|kubernetes\.io~local-volume\/.{0,900}special device \/(?!dev\/)\S{1,500} does not exist/i,
      during: ['mount'],
      cause:
        "The local PV's path most likely does not exist on the node: Kubernetes does not create it. If it does exist, kubelet runs in a container or VM that does not see it.",
      check:
        'Run ls -ld for the path on the node that the PV names. With minikube, kind or Docker Desktop, the node is the VM or container, not your machine.',
      steps: [
        'Mount the disk that belongs there and add it to /etc/fstab, or for a new volume create the directory with mkdir -p.',
        'If it exists, bind it into kubelet: extra_binds on RKE, extraMounts on kind and Talos, minikube mount on minikube.',
      ],
      source: `${STATIC}/issues/107`,
      example:
        'MountVolume.NewMounter initialization failed for volume "pv-1" : path "/mnt/disks/a" does not exist',
    },
    {
      pattern:
        /hostPath (?:type check failed[:,] )?(?:\S{0,300}\/docker\.sock|\/var\/lib\/docker\S{0,100}) (?:is not a (?:socket|directory)|doesn't exist)/i,
      during: ['mount'],
      cause:
        "The pod expects Docker's socket or data directory, and the node is likely to run containerd or CRI-O instead.",
      check: 'Read the CONTAINER-RUNTIME column of kubectl get nodes -o wide.',
      steps: [
        'Configure or upgrade the workload for that runtime, whose socket is /run/containerd/containerd.sock (/run/k3s/containerd/containerd.sock on K3s and RKE2) or /run/crio/crio.sock. To build images, use BuildKit or a Docker sidecar.',
        'If the node does run Docker, start it there, and correct the path.',
      ],
      source: 'https://github.com/kubernetes-sigs/kind/issues/1002',
      example: 'hostPath type check failed: /var/run/docker.sock is not a socket file',
    },
    {
      pattern:
        /hostPath (?:type check failed[:,] )?\S{0,300}\/kubelet(?:\/(?:plugins_registry|plugins|pods|device-plugins|pod-resources))?\/? (?:is not a directory|doesn't exist)/i,
      during: ['mount'],
      cause:
        "The pod expects kubelet's root directory in a place where this node does not have it.",
      steps: [
        "Set the chart's kubelet directory (kubeletDir, or a value like it) to kubelet's --root-dir: /var/lib/kubelet by default, /var/lib/k0s/kubelet on k0s, /var/snap/microk8s/common/var/lib/kubelet on MicroK8s.",
      ],
      source: 'https://github.com/openebs/rawfile-localpv/issues/233',
      example: 'hostPath type check failed: /var/lib/kubelet/plugins_registry is not a directory',
    },
    {
      pattern:
        /hostPath (?:type check failed[:,] )?\S{0,300}\/(?:iscsi|iscsiadm)\/? (?:is not a|doesn't exist)/i,
      during: ['mount'],
      cause: "The pod needs the node's iSCSI initiator, which is not installed at that path.",
      blames: 'Node',
      steps: [
        'Install open-iscsi or iscsi-initiator-utils on the node. On Talos, add the iscsi-tools extension and point the hostPath at where it keeps its files.',
      ],
      source: 'https://github.com/democratic-csi/democratic-csi/blob/HEAD/README.md',
      example: 'hostPath type check failed: /etc/iscsi is not a directory',
    },
    {
      pattern:
        /hostPath type check failed: \S{1,500} is not a [a-z ]{4,20}, it's a|hostPath type check failed: \S{1,500}\.sock is not a (?:file|directory)/i,
      during: ['mount'],
      cause:
        "The path on the node is another kind of file than the volume's hostPath.type demands.",
      steps: [
        'Set hostPath.type to what ls -ld shows there: Directory, File, Socket, CharDevice or BlockDevice.',
        'If an empty directory stands where a file belongs, an earlier mount made it: put the file in its place.',
      ],
      source: HOST_PATH,
      example: "hostPath type check failed: /etc/app.conf is not a file, it's a Directory",
    },
    {
      pattern: /hostPath type check failed|hostPath \/\S{0,500} doesn't exist/i,
      during: ['mount'],
      cause:
        "The hostPath most likely does not exist on the pod's node. If it does, it is of another type than the volume demands, or kubelet runs in a container that does not see it.",
      check:
        'Run ls -ld for the path on that node. With minikube, kind or Docker Desktop, the node is the VM or container, not your machine.',
      steps: [
        'Create the path there, or set hostPath.type to DirectoryOrCreate or FileOrCreate if it may start empty, or keep the pod to the nodes that have it with a nodeSelector.',
        'To share a path of your machine, use minikube mount or the extraMounts of kind. On RKE, add it to the extra_binds of kubelet.',
      ],
      source: 'https://github.com/kubernetes/kubernetes/issues/90263',
      example: 'hostPath type check failed: /data is not a directory',
    },
    {
      pattern:
        /(?:SetUp failed for volume "[^"]{1,253}"(?: \(UniqueName: "kubernetes\.io\/host-path\/.{1,600}\))? ?:|error while creating mount source path '[^']{1,500}':|failed to mkdir "[^"]{1,500}":) (?:mkdir|open) \/(?!\S{0,100}\/kubelet\/)\S{1,500}: (?:read-only file system|operation not permitted)/i,
      during: ['mount'],
      cause:
        'The hostPath is likely to lie on a part of the node that is read-only by design, as under /sys, or on Container-Optimized OS, Talos, Flatcar, or under Docker from a snap.',
      check:
        'Run findmnt -T for its parent directory on the node. If that file system should be writable, dmesg says why it is not.',
      steps: [
        'Change the hostPath, or the chart value that sets it, to a writable place: under /var, or /home/kubernetes on GKE.',
      ],
      source: 'https://github.com/kubernetes-sigs/blob-csi-driver/issues/2105',
      example: 'MountVolume.SetUp failed for volume "data" : mkdir /opt/app: read-only file system',
    },
    {
      pattern: /host_path deleter only supports/i,
      during: ['delete'],
      cause:
        'The hostPath PV has reclaim policy Delete, but Kubernetes deletes a hostPath only under /tmp, so the PV is Failed and its files remain.',
      steps: [
        'Set persistentVolumeReclaimPolicy: Retain on hostPath PVs. To use this one again, replace its spec.claimRef with the name and namespace of the claim that is to get its files.',
        destructive(
          'Or delete the PV, and its directory on the node.',
          'the directory holds the only copy of the files',
          'they are no longer wanted',
        ),
      ],
      source: HOST_PATH,
      example: 'host_path deleter only supports /tmp/.+ but received provided /data/pv-1',
    },
    {
      pattern: /Local volume requires node affinity/i,
      during: ['provision'],
      cause: 'A local PV must say which node has its path, and this one has no nodeAffinity.',
      steps: [
        "Add spec.nodeAffinity.required to the PV, matching kubernetes.io/hostname with that node's label.",
      ],
      source: 'https://github.com/influxdata/influxdata-operator/issues/15',
      example:
        'PersistentVolume "pv-1" is invalid: spec.nodeAffinity: Required value: Local volume requires node affinity',
    },
    {
      pattern: /path "[^"]{1,500}(?<!lost\+found)" is not an actual mountpoint/i,
      during: ['provision'],
      cause:
        'The local static provisioner makes PVs only for mount points and block devices in its discovery directory, and this is a plain directory.',
      steps: [
        'Mount a disk there, or bind-mount a directory there with mount --bind, and add it to /etc/fstab.',
      ],
      source: `${STATIC}/blob/HEAD/docs/faqs.md`,
      example: 'Path "/mnt/disks/a" is not an actual mountpoint',
    },
    {
      pattern:
        /path "[^"]{1,500}" of filesystem mode cannot be used to create block volume|incorrect Volume Mode: PV "[^"]{1,253}" requires block mode/i,
      during: ['provision'],
      cause:
        "The static provisioner's class asks for block volumes, and its discovery directory holds a directory in place of a device.",
      steps: [
        "Set volumeMode: Filesystem for that class in the provisioner's ConfigMap, or put links to block devices in the directory.",
      ],
      source: `${STATIC}/blob/HEAD/pkg/discovery/discovery.go`,
      example: 'path "/mnt/disks/a" of filesystem mode cannot be used to create block volume',
    },
    {
      pattern: /provisioning in volume plugin "kubernetes\.io\/host-path" is disabled/i,
      during: ['provision'],
      cause:
        "The class uses Kubernetes' own hostPath provisioner, which is for tests on one node and is off by default.",
      steps: [
        'Install local-path-provisioner and use its class, or create a hostPath PV with the storageClassName of the claim.',
      ],
      source: HOST_PATH,
      example: 'Provisioning in volume plugin "kubernetes.io/host-path" is disabled',
    },
    {
      ...PROVISIONER_IS_SILENT,
      pattern: /waiting for a volume to be created.{0,60}k8s\.io\/minikube-hostpath/i,
      cause:
        "minikube's storage-provisioner pod is likely to be disabled or crashing. On any other cluster, this class has no provisioner at all.",
      check: 'Look for a running storage-provisioner pod in kube-system.',
      blames: 'Driver',
      steps: [
        'Run minikube addons enable storage-provisioner, and upgrade minikube if the pod keeps failing.',
        'Outside minikube, create the Pending claim again with a class from kubectl get storageclass.',
      ],
      source: 'https://github.com/kubernetes/minikube/issues/8414',
      example:
        'waiting for a volume to be created, either by external provisioner "k8s.io/minikube-hostpath" or manually',
    },
    {
      ...PROVISIONER_IS_SILENT,
      pattern: /waiting for a volume to be created.{0,60}microk8s\.io\/hostpath/i,
      cause:
        "MicroK8s's hostpath-provisioner is most likely not running, or is too old for the cluster. Otherwise the helper pod that it starts on the node fails.",
      check: 'Look at the pods in kube-system whose names begin with hostpath-provisioner.',
      blames: 'Driver',
      steps: [
        'Run microk8s enable hostpath-storage (storage before 1.24).',
        "If its log says selfLink was empty or forbidden, apply the add-on's current manifest, for a newer image and its RBAC.",
      ],
      source: 'https://github.com/canonical/microk8s/issues/4210',
      example:
        'waiting for a volume to be created, either by external provisioner "microk8s.io/hostpath" or manually',
    },
    {
      ...PROVISIONER_IS_SILENT,
      pattern: /waiting for a volume to be created.{0,60}docker\.io\/hostpath/i,
      cause:
        "Docker Desktop's storage-provisioner pod is most likely not running. On any other cluster, this class has no provisioner at all.",
      check: 'Look for a running storage-provisioner pod in kube-system.',
      blames: 'Driver',
      steps: [
        'Outside Docker Desktop, create the Pending claim again with a class from kubectl get storageclass.',
        disruptive(
          'Otherwise update and restart Docker Desktop.',
          'every container on the machine restarts',
        ),
      ],
      source: 'https://github.com/docker/for-mac/issues/2460',
      example:
        'waiting for a volume to be created, either by external provisioner "docker.io/hostpath" or manually',
    },
  ],
};
