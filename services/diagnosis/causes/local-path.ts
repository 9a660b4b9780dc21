// Rancher's local-path-provisioner, the default class of K3s and kind.
import { advice, destructive } from '../../../machines/rules/steps.js';
import { PROVISIONER_IS_SILENT, type System } from './entry.js';

const REPO = 'https://github.com/rancher/local-path-provisioner';
const PROVISIONER = `${REPO}/blob/HEAD/provisioner.go` as const;

export const LOCAL_PATH: System = {
  name: 'local-path',
  drivers: ['rancher.io/local-path', 'local-path-provisioner'],
  signs: /\blocal-path\b|\bhelper-pod-(?:create|delete)-pvc-/i,
  errors: [
    {
      pattern: /create process timeout after \d{1,5} seconds/i,
      during: ['provision', 'delete'],
      isLoose: true,
      cause:
        "The helper pod that makes or removes the volume's directory on the node does not finish. It is likely to be unable to pull its busybox image, or to write to the path.",
      check:
        "While the provisioner retries, describe the helper-pod in its namespace and read that pod's log.",
      blames: 'Driver',
      steps: [
        'For the image, set one that the node can pull in helperPod.yaml of the ConfigMap local-path-config.',
        "For the path, set a writable one in that ConfigMap's nodePathMap. Under SELinux, label it container_file_t, or install k3s-selinux on K3s.",
      ],
      source: `${REPO}/issues/192`,
      example: 'failed to create volume pvc-1: create process timeout after 120 seconds',
    },
    {
      pattern: /only supports? ReadWriteOnce/i,
      during: ['provision'],
      isLoose: true,
      cause:
        "The claim asks for ReadWriteMany or ReadOnlyMany, which a directory on one node's disk cannot give.",
      steps: [
        'Create the Pending claim again with ReadWriteOnce, which pods on the same node can still share.',
        "For several nodes, use an NFS class. The provisioner's sharedFileSystemPath also serves, with a file system that every node mounts, but it takes the place of nodePathMap.",
      ],
      source: PROVISIONER,
      example: 'NodePath only supports ReadWriteOnce and ReadWriteOncePod (1.22+) access modes',
    },
    {
      pattern: /configuration error, no node was specified/i,
      during: ['provision'],
      cause:
        'The class binds at once (Immediate), so the provisioner is asked for a volume before the scheduler has chosen a node.',
      steps: [
        'Create the class again with volumeBindingMode: WaitForFirstConsumer, and start a pod that uses the claim, without spec.nodeName.',
        'Or annotate the claim with volume.kubernetes.io/selected-node and the name of a node.',
      ],
      source: `${REPO}/issues/338`,
      example:
        'failed to provision volume with StorageClass "local-path": configuration error, no node was specified',
    },
    {
      pattern:
        /pods "helper-pod-(?:create|delete)-\S{1,253}" is forbidden: (?!User |exceeded quota|failed quota|error looking up)/i,
      during: ['provision', 'delete'],
      cause: "An admission policy refuses the provisioner's helper pod, which needs a hostPath.",
      blames: 'Driver',
      steps: [
        'Make sure that only the provisioner runs in its namespace, usually local-path-storage.',
        advice(
          'Label that namespace pod-security.kubernetes.io/enforce=privileged, or exempt it from the policy that the error names.',
          'Weakens security: any pod in that namespace may then mount the host. Only when no one else can create pods there.',
        ),
      ],
      source: `${REPO}/issues/283`,
      example:
        'failed to create volume pvc-1: pods "helper-pod-create-pvc-1" is forbidden: violates PodSecurity "baseline:latest": hostPath volumes',
    },
    {
      // A healthy run logs "config doesn't contain node X, use DEFAULT_PATH_FOR_NON_LISTED_NODES".
      pattern:
        /config doesn't contain (?:node \S{1,253} and no|path \S{1,500} on node)|no local path available on node/i,
      during: ['provision'],
      cause:
        "The provisioner's nodePathMap has no path, or not the class's nodePath, for the node.",
      steps: [
        'Add the path for that node, or for DEFAULT_PATH_FOR_NON_LISTED_NODES, to config.json in the ConfigMap local-path-config.',
        'If the node is meant to hold no volumes, keep the pod off it with a node affinity.',
      ],
      source: PROVISIONER,
      example:
        "config doesn't contain node node-a, and no DEFAULT_PATH_FOR_NON_LISTED_NODES available",
    },
    {
      pattern: /claim\.Spec\.Selector is not supported/i,
      during: ['provision'],
      isLoose: true,
      cause: 'The claim has a selector, and the provisioner makes no volume for such a claim.',
      steps: [
        'Create the Pending claim again without spec.selector, or with the storageClassName of the PV that it is meant to bind to.',
      ],
      source: PROVISIONER,
      example: 'claim.Spec.Selector is not supported',
    },
    {
      pattern: /pathPattern must start with/i,
      during: ['provision'],
      cause:
        "Later releases demand that a class's pathPattern begins with the claim's namespace and name.",
      steps: [
        'Create the class again with a pathPattern that starts with {{ .PVC.Namespace }}/{{ .PVC.Name }}/ and has no .. in it.',
        advice(
          'Or keep the pattern, and annotate the class with allowUnsafePathPattern: "true".',
          "Weakens security: a claim's names may then lead to another volume's directory. Only when all who create claims are trusted.",
        ),
      ],
      source: `${REPO}/blob/HEAD/README.md`,
      example: 'pathPattern must start with {{ .PVC.Namespace }}/{{ .PVC.Name }}/: data',
    },
    {
      pattern: /both nodePathMap and sharedFileSystemPath are (?:defined|unconfigured)/i,
      during: ['provision', 'delete'],
      cause:
        "The provisioner's config.json must have exactly one of nodePathMap and sharedFileSystemPath.",
      blames: 'Driver',
      steps: [
        'Set one of them in the ConfigMap local-path-config, with nodePathMap as [] beside sharedFileSystemPath. To have both, give each class its own under storageClassConfigs.',
      ],
      source: PROVISIONER,
      example:
        'both nodePathMap and sharedFileSystemPath are defined. Please make sure only one is in use',
    },
    {
      pattern: /Got request for unexpected storage class (?<name>[\w.-]{0,252}\w)/i,
      during: ['provision', 'delete'],
      cause: "The provisioner's storageClassConfigs has no entry for the class {name}.",
      steps: [
        'Add {name}, with its nodePathMap, to storageClassConfigs in the ConfigMap local-path-config.',
      ],
      source: PROVISIONER,
      example: 'BUG: Got request for unexpected storage class fast',
    },
    {
      pattern: /cannot find affinited node|no NodeAffinity(?:\.Required)? set/i,
      during: ['delete'],
      isLoose: true,
      cause:
        'The PV has no node affinity that the provisioner can read, as when it was made by hand or for a shared file system, so it cannot tell where to remove the directory.',
      steps: [
        "Set the PV's persistentVolumeReclaimPolicy to Retain, which ends the retries.",
        destructive(
          'Then delete the PV, and its directory on the node.',
          'the directory holds the only copy of the files',
          'they are no longer wanted',
        ),
      ],
      source: PROVISIONER,
      example: 'failed to delete volume pv-1: no NodeAffinity set',
    },
    {
      pattern: /is not exist in local-path-config ConfigMap|invalid empty flag helper-pod-file/i,
      during: ['provision'],
      cause:
        'The ConfigMap local-path-config lacks a key that this release needs, as after an upgrade of the image alone.',
      blames: 'Driver',
      steps: [
        "Add config.json, setup, teardown and helperPod.yaml to it from the same release's local-path-storage.yaml, and keep your own paths.",
      ],
      source: `${REPO}/blob/HEAD/main.go`,
      example:
        'invalid empty flag helper-pod-file and it also does not exist at ConfigMap local-path-storage/local-path-config',
    },
    {
      ...PROVISIONER_IS_SILENT,
      cause:
        'The local-path-provisioner pod is most likely not running, or is cut off from the API server. Otherwise its helper pod cannot start on the node.',
      check:
        'Look at the local-path-provisioner and helper-pod pods, in kube-system on K3s and in local-path-storage elsewhere.',
      blames: 'Driver',
      steps: [
        "If there is none, apply the project's local-path-storage.yaml, or run K3s without --disable local-storage.",
        "If one is stuck, let the node pull its image. If the provisioner times out on the API server, allow the pod and Service networks in the node's firewall.",
      ],
      source: `${REPO}/blob/HEAD/README.md`,
      example:
        'waiting for a volume to be created, either by external provisioner "rancher.io/local-path" or manually',
    },
  ],
};
