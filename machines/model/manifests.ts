// Writes the model's objects out as Kubernetes would.
import { SECOND_MS } from '../../schemas/duration.js';
import { type Index, other, type Profile } from './cluster.js';
import { MESSAGES, type MessageName, type Words } from './messages.js';
import type { ApiObject } from './objects.js';
import { apiNameOf, nodeName, podName } from './step.js';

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
      Record<
        'created' | 'changed' | 'deleting' | 'scheduled' | 'started' | 'stopped' | 'failed',
        number
      >
    >
  >;
}

const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
export const uidOf = (serial: number, ordinal: number): string =>
  `${hex(serial, 8)}-0000-4000-8000-${hex(ordinal, 12)}`;

const SNAPSHOT_ORDINAL = 14;
const claimOrdinal = (isSecond = false): number => (isSecond ? 15 : 1);
const podOrdinal = (pod: Index, generation = 0): number => 2 + pod + 2 * generation;

/** An object that others name has a fixed UID. These are the ordinals below 16. */
export function fixedOrdinal(object: ApiObject): number | undefined {
  if (object.kind === 'Pod') return podOrdinal(object.index, object.generation);
  if (object.kind === 'PersistentVolumeClaim') return claimOrdinal(object.isSecond);
  return object.kind === 'VolumeSnapshot' ? SNAPSHOT_ORDINAL : undefined;
}

export const snapshotRef = (serial: number): Json => ({
  namespace: namespaceOf(serial),
  name: 'backup',
  uid: uidOf(serial, SNAPSHOT_ORDINAL),
});

export const secondsText = (at: number): string => `${new Date(at).toISOString().slice(0, 19)}Z`;
const timeOf = (at: number | undefined): string | undefined =>
  at === undefined ? undefined : secondsText(at);

export const ownerKindOf = ({ profile }: Setting): string =>
  profile.stateful ? 'StatefulSet' : 'ReplicaSet';

const namespaceOf = (serial: number): string => `app-${serial}`;

export function wordsOf(
  { serial, profile }: Setting,
  pod: Index = 0,
  node: Index = 0,
  generation = 0,
): Words {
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
    pod: generation > 0 ? `${podName(pod)}-${generation}` : apiNameOf(profile, pod),
    podUid: uidOf(serial, podOrdinal(pod, generation)),
    otherPod: podName(other(pod)),
    node: `${nodeName(node)}-${serial}`,
    otherNode: `${nodeName(other(node))}-${serial}`,
    content: `snapcontent-${uidOf(serial, SNAPSHOT_ORDINAL)}`,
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

function modifyStatus(
  { modify, modifyError }: Of<'PersistentVolumeClaim'>,
  { stamps }: Stored,
  words: Words,
): Json {
  if (modifyError === 'classMissing') return { modifyVolumeStatus: { status: 'Pending' } };
  if (modify === 'done') return { currentVolumeAttributesClassName: 'gold' };
  if (modify !== 'inProgress') return {};
  const failure = modifyError && {
    type: 'ModifyVolumeError',
    status: 'True',
    message: MESSAGES[modifyError].error?.(words),
    lastTransitionTime: timeOf(stamps.failed),
  };
  return {
    modifyVolumeStatus: { status: 'InProgress', targetVolumeAttributesClassName: 'gold' },
    conditions: [
      { type: 'ModifyingVolume', status: 'True', lastTransitionTime: timeOf(stamps.started) },
      ...(failure ? [failure] : []),
    ],
  };
}

function claimParts(claim: Of<'PersistentVolumeClaim'>, stored: Stored, setting: Setting): Parts {
  const { stamps } = stored;
  const words = wordsOf(setting);
  const { namespace, pv, node } = words;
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
      finalizers: [
        'kubernetes.io/pvc-protection',
        ...(claim.isSnapshotSource
          ? ['snapshot.storage.kubernetes.io/pvc-as-source-protection']
          : []),
      ],
    },
    {
      accessModes: [access],
      resources: { requests: { storage: claim.resize === 'none' ? '1Gi' : '2Gi' } },
      storageClassName: name,
      volumeAttributesClassName: claim.modify && 'gold',
      volumeName: isBound ? pv : undefined,
    },
    {
      phase: isBound ? (claim.phase === 'lost' ? 'Lost' : 'Bound') : 'Pending',
      capacity: isBound ? { storage: claim.resize === 'done' ? '2Gi' : '1Gi' } : undefined,
      conditions: claim.resize === 'node' ? [pending] : undefined,
      ...modifyStatus(claim, stored, words),
    },
  ];
}

function persistentVolumeParts(
  { phase, hasGrown, rescue }: Of<'PersistentVolume'>,
  { stamps }: Stored,
  setting: Setting,
): Parts {
  const { namespace, pv, disk, uniqueName } = wordsOf(setting);
  const { access, attach, name, stateful } = setting.profile;
  const source =
    attach === 'inTree'
      ? { awsElasticBlockStore: { volumeID: `aws://zone-a/${disk}` } }
      : { csi: { driver: uniqueName.split(/[/^]/)[2], volumeHandle: disk } };
  const claimRef = {
    namespace,
    name: 'data',
    uid: uidOf(setting.serial, claimOrdinal(rescue === 'rebound')),
  };
  return [
    { name: pv, finalizers: ['kubernetes.io/pv-protection'] },
    {
      ...source,
      accessModes: [access],
      capacity: { storage: hasGrown ? '2Gi' : '1Gi' },
      claimRef,
      persistentVolumeReclaimPolicy: rescue || stateful ? 'Retain' : 'Delete',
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
  const words = wordsOf(setting, pod.index, pod.node ?? 0, pod.generation);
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
      ownerReferences: [{ kind: ownerKindOf(setting), name: 'web', controller: true }],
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
  { index, attached, error, detachError }: Of<'VolumeAttachment'>,
  { stamps }: Stored,
  setting: Setting,
): Parts {
  const words = wordsOf(setting, 0, index);
  const failure = (name: MessageName | undefined): Json | undefined =>
    name && { time: timeOf(stamps.changed), message: MESSAGES[name].error?.(words) };
  return [
    { name: `csi-${hex(setting.serial * 2 + index, 64)}` },
    { attacher: DRIVER, nodeName: words.node, source: { persistentVolumeName: words.pv } },
    { attached, attachError: failure(error), detachError: failure(detachError) },
  ];
}

function snapshotParts(
  { kind, phase, error }: Of<'VolumeSnapshot' | 'VolumeSnapshotContent'>,
  { stamps }: Stored,
  setting: Setting,
): Parts {
  const words = wordsOf(setting);
  const volumeSnapshotRef = snapshotRef(setting.serial);
  const status = {
    readyToUse: phase === 'ready',
    error: error && { time: timeOf(stamps.failed), message: MESSAGES[error].text(words) },
  };
  if (kind === 'VolumeSnapshotContent') {
    return [
      { name: words.content },
      { driver: DRIVER, source: { volumeHandle: words.disk }, volumeSnapshotRef },
      { ...status, creationTime: stamps.started && stamps.started * 1e6 },
    ];
  }
  const bound = {
    boundVolumeSnapshotContentName: words.content,
    creationTime: timeOf(stamps.started),
  };
  return [
    volumeSnapshotRef,
    { source: { persistentVolumeClaimName: 'data' } },
    phase === 'requested' ? {} : { ...status, ...bound },
  ];
}

function partsOf(stored: Stored, setting: Setting): Parts {
  const { object } = stored;
  if (object.kind === 'PersistentVolumeClaim') return claimParts(object, stored, setting);
  if (object.kind === 'PersistentVolume') return persistentVolumeParts(object, stored, setting);
  if (object.kind === 'Pod') return podParts(object, stored, setting);
  if (object.kind === 'Node') return nodeParts(object, stored, setting);
  return object.kind === 'VolumeAttachment'
    ? attachmentParts(object, stored, setting)
    : snapshotParts(object, stored, setting);
}

const API_VERSIONS: Partial<Record<ApiObject['kind'], string>> = {
  VolumeAttachment: 'storage.k8s.io/v1',
  VolumeSnapshot: 'snapshot.storage.k8s.io/v1',
  VolumeSnapshotContent: 'snapshot.storage.k8s.io/v1',
};

export function manifestOf(stored: Stored, setting: Setting): Json {
  const { object, uid, version, stamps } = stored;
  const [metadata, spec, status] = partsOf(stored, setting);
  return {
    kind: object.kind,
    apiVersion: API_VERSIONS[object.kind] ?? 'v1',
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
