// Writes the model's objects out as Kubernetes would.
import { SECOND_MS } from '../../schemas/duration.js';
import { type Index, other, type Profile } from './cluster.js';
import { MESSAGES, type Words } from './messages.js';
import type { ApiObject } from './objects.js';
import { nodeName, podName } from './step.js';

export type Json = Record<string, unknown>;

const DRIVER = 'disk.csi.example.com';

/** One volume's place in a stream that may hold many. */
export interface Setting {
  profile: Profile;
  graceMs: number;
  /** Tells its names apart from the others'. */
  serial: number;
}

/** An object, with what the API server has added to it. */
export interface Stored {
  object: ApiObject;
  /** The object as JSON, for comparing. */
  text: string;
  uid: string;
  version: number;
  /** When it was created, last changed, and first reached each milestone. */
  stamps: Readonly<
    Partial<
      Record<'created' | 'changed' | 'deleting' | 'scheduled' | 'started' | 'stopped', number>
    >
  >;
}

const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
export const uidOf = (serial: number, ordinal: number): string =>
  `${hex(serial, 8)}-0000-4000-8000-${hex(ordinal, 12)}`;

/** The claim and the pods are made once, so their UIDs are fixed. */
export const FIXED_ORDINALS: Readonly<Record<string, number>> = {
  PersistentVolumeClaim: 1,
  Pod0: 2,
  Pod1: 3,
};

export const secondsText = (at: number): string => `${new Date(at).toISOString().slice(0, 19)}Z`;
const timeOf = (at: number | undefined): string | undefined =>
  at === undefined ? undefined : secondsText(at);

const namespaceOf = (serial: number): string => `app-${serial}`;

export function wordsOf({ serial, profile }: Setting, pod: Index = 0, node: Index = 0): Words {
  const disk = `vol-${hex(serial, 17)}`;
  const isInTree = profile.attach === 'inTree';
  const driver = profile.attach === 'none' ? 'file.csi.example.com' : DRIVER;
  return {
    namespace: namespaceOf(serial),
    pv: `pvc-${uidOf(serial, 1)}`,
    disk,
    uniqueName: isInTree
      ? `kubernetes.io/aws-ebs/aws://zone-a/${disk}`
      : `kubernetes.io/csi/${driver}^${disk}`,
    pod: podName(pod),
    podUid: uidOf(serial, pod + 2),
    otherPod: podName(other(pod)),
    node: `${nodeName(node)}-${serial}`,
    otherNode: `${nodeName(other(node))}-${serial}`,
  };
}

/** The StorageClass and CSIDriver of a profile. */
export function configurationOf(
  { name, attach, waitsForConsumer }: Profile,
  createdAt: number,
): Json[] {
  const driver = attach === 'none' ? 'file.csi.example.com' : DRIVER;
  const base = (kind: string, own: string): Json => ({
    kind,
    apiVersion: 'storage.k8s.io/v1',
    metadata: {
      name: own,
      uid: `${kind}-${own}`,
      resourceVersion: '1',
      creationTimestamp: secondsText(createdAt),
    },
  });
  const provisioner = attach === 'inTree' ? 'kubernetes.io/aws-ebs' : driver;
  return [
    {
      ...base('StorageClass', name),
      provisioner,
      volumeBindingMode: waitsForConsumer ? 'WaitForFirstConsumer' : 'Immediate',
    },
    { ...base('CSIDriver', driver), spec: { attachRequired: attach !== 'none' } },
  ];
}

type Of<Kind> = Extract<ApiObject, { kind: Kind }>;
type Parts = [metadata: Json, spec: Json, status: Json];

function claimParts(
  claim: Of<'PersistentVolumeClaim'>,
  { stamps }: Stored,
  setting: Setting,
): Parts {
  const { namespace, pv, node } = wordsOf(setting);
  const { access, name } = setting.profile;
  const isBound = claim.phase !== 'pending';
  const pending = {
    type: 'FileSystemResizePending',
    status: 'True',
    lastTransitionTime: timeOf(stamps.changed),
  };
  return [
    {
      name: 'data',
      namespace,
      annotations: claim.nodeSelected ? { 'volume.kubernetes.io/selected-node': node } : undefined,
      finalizers: ['kubernetes.io/pvc-protection'],
    },
    {
      accessModes: [access],
      resources: { requests: { storage: claim.resize === 'none' ? '1Gi' : '2Gi' } },
      storageClassName: name,
      volumeName: isBound ? pv : undefined,
    },
    {
      phase: isBound ? (claim.phase === 'lost' ? 'Lost' : 'Bound') : 'Pending',
      capacity: isBound ? { storage: claim.resize === 'done' ? '2Gi' : '1Gi' } : undefined,
      conditions: claim.resize === 'node' ? [pending] : undefined,
    },
  ];
}

function persistentVolumeParts(
  { phase }: Of<'PersistentVolume'>,
  { stamps }: Stored,
  setting: Setting,
): Parts {
  const { namespace, pv, disk, uniqueName } = wordsOf(setting);
  const { access, attach, name } = setting.profile;
  const source =
    attach === 'inTree'
      ? { awsElasticBlockStore: { volumeID: `aws://zone-a/${disk}` } }
      : { csi: { driver: uniqueName.split(/[/^]/)[2], volumeHandle: disk } };
  const claimRef = { namespace, name: 'data', uid: uidOf(setting.serial, 1) };
  return [
    { name: pv, finalizers: ['kubernetes.io/pv-protection'] },
    {
      ...source,
      accessModes: [access],
      claimRef,
      persistentVolumeReclaimPolicy: 'Delete',
      storageClassName: name,
    },
    {
      phase: phase === 'bound' ? 'Bound' : 'Released',
      lastPhaseTransitionTime: timeOf(stamps.changed),
    },
  ];
}

function containerState({ phase, hasRun }: Of<'Pod'>, { stamps }: Stored): Json {
  const startedAt = timeOf(stamps.started);
  if (phase === 'running') return { running: { startedAt } };
  if (phase === 'restarting')
    return {
      terminated: {
        exitCode: 255,
        reason: 'Unknown',
        startedAt,
        finishedAt: timeOf(stamps.changed),
      },
    };
  if (phase !== 'stopped')
    return { waiting: { reason: phase === 'pulling' ? 'ImagePullBackOff' : 'ContainerCreating' } };
  return {
    terminated: hasRun
      ? { exitCode: 0, startedAt, finishedAt: timeOf(stamps.stopped) }
      : { exitCode: 137, reason: 'ContainerStatusUnknown' },
  };
}

const POD_PHASES: Partial<Record<Of<'Pod'>['phase'], string>> = {
  running: 'Running',
  restarting: 'Running',
  stopped: 'Succeeded',
};

function podParts(pod: Of<'Pod'>, stored: Stored, setting: Setting): Parts {
  const { stamps } = stored;
  const words = wordsOf(setting, pod.index, pod.node ?? 0);
  const deletion = stamps.deleting !== undefined && {
    deletionTimestamp: secondsText(stamps.deleting + setting.graceMs),
    deletionGracePeriodSeconds: setting.graceMs / SECOND_MS,
  };
  const placement =
    pod.node === null
      ? pod.unschedulable && {
          status: 'False',
          reason: 'Unschedulable',
          message: MESSAGES[pod.unschedulable].text(words),
          lastTransitionTime: timeOf(stamps.created),
        }
      : { status: 'True', lastTransitionTime: timeOf(stamps.scheduled) };
  const mounts = [
    { name: 'data', mountPath: '/data' },
    { name: 'certs', mountPath: '/certs' },
  ];
  return [
    {
      name: words.pod,
      namespace: words.namespace,
      ownerReferences: [{ kind: 'ReplicaSet', name: 'web', controller: true }],
      ...deletion,
    },
    {
      nodeName: pod.node === null ? undefined : words.node,
      containers: [{ name: 'app', image: 'example.com/app:1', volumeMounts: mounts }],
      volumes: [
        { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
        { name: 'certs', secret: { secretName: 'tls' } },
      ],
    },
    {
      phase:
        pod.phase === 'stopped' && !pod.hasRun ? 'Failed' : (POD_PHASES[pod.phase] ?? 'Pending'),
      conditions: placement ? [{ type: 'PodScheduled', ...placement }] : undefined,
      containerStatuses:
        pod.node === null ? undefined : [{ name: 'app', state: containerState(pod, stored) }],
    },
  ];
}

function nodeParts(node: Of<'Node'>, { stamps }: Stored, setting: Setting): Parts {
  const { node: name, uniqueName } = wordsOf(setting, 0, node.index);
  return [
    { name },
    {
      taints: node.outOfService
        ? [{ key: 'node.kubernetes.io/out-of-service', effect: 'NoExecute' }]
        : undefined,
    },
    {
      conditions: [
        {
          type: 'Ready',
          status: node.ready ? 'True' : 'Unknown',
          lastTransitionTime: timeOf(node.ready ? stamps.started : stamps.stopped),
        },
      ],
      volumesInUse: node.inUse ? [uniqueName] : undefined,
      volumesAttached: node.listed ? [{ name: uniqueName, devicePath: '' }] : undefined,
    },
  ];
}

function attachmentParts(
  { index, attached, error }: Of<'VolumeAttachment'>,
  { stamps }: Stored,
  setting: Setting,
): Parts {
  const words = wordsOf(setting, 0, index);
  const failure = error && {
    [error === 'detachFailed' ? 'detachError' : 'attachError']: {
      time: timeOf(stamps.changed),
      message: MESSAGES[error].error?.(words),
    },
  };
  return [
    { name: `csi-${hex(setting.serial * 2 + index, 64)}` },
    { attacher: DRIVER, nodeName: words.node, source: { persistentVolumeName: words.pv } },
    { attached, ...failure },
  ];
}

function partsOf(stored: Stored, setting: Setting): Parts {
  const { object } = stored;
  if (object.kind === 'PersistentVolumeClaim') return claimParts(object, stored, setting);
  if (object.kind === 'PersistentVolume') return persistentVolumeParts(object, stored, setting);
  if (object.kind === 'Pod') return podParts(object, stored, setting);
  return object.kind === 'Node'
    ? nodeParts(object, stored, setting)
    : attachmentParts(object, stored, setting);
}

export function manifestOf(stored: Stored, setting: Setting): Json {
  const { object, uid, version, stamps } = stored;
  const [metadata, spec, status] = partsOf(stored, setting);
  return {
    kind: object.kind,
    apiVersion: object.kind === 'VolumeAttachment' ? 'storage.k8s.io/v1' : 'v1',
    metadata: {
      uid,
      resourceVersion: String(version),
      creationTimestamp: timeOf(stamps.created),
      deletionTimestamp: timeOf(stamps.deleting),
      ...metadata,
    },
    spec,
    status,
  };
}
