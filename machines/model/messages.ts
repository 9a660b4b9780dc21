// The Events and log lines that the model's actors send, in Kubernetes' wording.

/** The names that a message may use. */
export interface Words {
  namespace: string;
  pv: string;
  disk: string;
  uniqueName: string;
  pod: string;
  podUid: string;
  otherPod: string;
  node: string;
  otherNode: string;
  content: string;
}

export interface Wording {
  about:
    | 'Pod'
    | 'PersistentVolumeClaim'
    | 'PersistentVolume'
    | 'VolumeSnapshot'
    | 'VolumeSnapshotContent'
    | 'ReplicaSet'
    | 'log';
  type: 'Normal' | 'Warning';
  reason: string;
  component: string;
  text(words: Words): string;
  /** The driver's own part, as an object's status carries it. */
  error?(words: Words): string;
}

type Emitter = (type: Wording['type'], reason: string, text: Wording['text']) => Wording;

const wording =
  (about: Wording['about'], component: string): Emitter =>
  (type, reason, text) => ({
    about,
    component,
    type,
    reason,
    text,
  });

const claim = wording('PersistentVolumeClaim', 'persistentvolume-controller');
const pv = wording('PersistentVolume', 'provisioner');
const snapshot = wording('VolumeSnapshot', 'snapshot-controller');
const content = wording('VolumeSnapshotContent', 'csi-snapshotter');
const scheduler = wording('Pod', 'default-scheduler');
const controller = wording('Pod', 'attachdetach-controller');
const kubelet = wording('Pod', 'kubelet');
const log = wording('log', 'kubelet');

const rpc = (code: string, text: string): string => `rpc error: code = ${code} desc = ${text}`;

const DEADLINE_EXCEEDED = rpc('DeadlineExceeded', 'context deadline exceeded');
const TARGET_BUSY = rpc('Internal', 'target is busy');

/** A driver's error that leaves no Event. */
const unsaid = (error: string): Wording => ({
  ...log('Warning', '', () => ''),
  error: () => error,
});

const unschedulable = (why: string): Wording =>
  scheduler('Warning', 'FailedScheduling', () => `0/2 nodes are available: ${why}.`);

const attachError = (error: Wording['text']): Wording => ({
  ...controller(
    'Warning',
    'FailedAttachVolume',
    (w) => `AttachVolume.Attach failed for volume "${w.pv}" : ${error(w)}`,
  ),
  error,
});

const multiAttach = (why: Wording['text']): Wording =>
  controller(
    'Warning',
    'FailedAttachVolume',
    (w) => `Multi-Attach error for volume "${w.pv}" Volume is already ${why(w)}`,
  );

const stageError = (error: string): Wording =>
  kubelet(
    'Warning',
    'FailedMount',
    (w) => `MountVolume.MountDevice failed for volume "${w.pv}" : ${error}`,
  );

const secretError = (error: string): Wording =>
  kubelet('Warning', 'FailedMount', () => `MountVolume.SetUp failed for volume "certs" : ${error}`);

const snapshotError = (reason: string, what: string): Wording =>
  content(
    'Warning',
    reason,
    (w) =>
      `Failed to ${what}: failed to take snapshot of the volume ${w.disk}: "${rpc('Unavailable', 'the snapshot service is busy')}"`,
  );

const messages = {
  waitForConsumer: claim(
    'Normal',
    'WaitForFirstConsumer',
    () => 'waiting for first consumer to be created before binding',
  ),
  provisioning: claim(
    'Normal',
    'Provisioning',
    (w) => `External provisioner is provisioning volume for claim "${w.namespace}/data"`,
  ),
  provisioned: claim(
    'Normal',
    'ProvisioningSucceeded',
    (w) => `Successfully provisioned volume ${w.pv}`,
  ),
  provisionFailed: claim(
    'Warning',
    'ProvisioningFailed',
    () =>
      `failed to provision volume with StorageClass "standard": ${rpc('ResourceExhausted', 'quota exceeded')}`,
  ),
  claimLost: claim(
    'Warning',
    'ClaimLost',
    () => 'Bound claim has lost its PersistentVolume. Data on the volume is lost!',
  ),
  expanding: claim(
    'Normal',
    'ExternalExpanding',
    () => 'waiting for an external controller to expand this PVC',
  ),
  resizeFailed: claim(
    'Warning',
    'VolumeResizeFailed',
    (w) =>
      `resize volume "${w.pv}" by resizer "disk.csi.example.com" failed: ${rpc('OutOfRange', 'too large')}`,
  ),
  fileSystemResizeRequired: claim(
    'Normal',
    'FileSystemResizeRequired',
    () => 'Require file system resize of volume on node',
  ),
  fileSystemResized: claim(
    'Normal',
    'FileSystemResizeSuccessful',
    (w) => `MountVolume.NodeExpandVolume succeeded for volume "${w.pv}" `,
  ),
  modifying: claim(
    'Normal',
    'VolumeModify',
    () => 'external resizer is modifying volume data with vac gold',
  ),
  modified: claim(
    'Normal',
    'VolumeModifySuccessful',
    () => 'external resizer modified volume data with vac gold successfully',
  ),
  modifyFailed: {
    ...claim('Warning', 'VolumeModifyFailed', () =>
      rpc('Internal', 'the storage API is unavailable'),
    ),
    error: () => 'the storage API is unavailable',
  },
  classMissing: claim('Warning', 'VolumeModifyFailed', () => 'VAC "gold" does not exist.'),
  stillAttached: pv(
    'Warning',
    'VolumeFailedDelete',
    (w) => `persistentvolume ${w.pv} is still attached to node ${w.node}`,
  ),
  deleteFailed: pv('Warning', 'VolumeFailedDelete', () =>
    rpc('FailedPrecondition', 'the disk has snapshots'),
  ),

  creatingSnapshot: snapshot(
    'Normal',
    'CreatingSnapshot',
    (w) => `Waiting for a snapshot ${w.namespace}/backup to be created by the CSI driver.`,
  ),
  snapshotCreated: snapshot(
    'Normal',
    'SnapshotCreated',
    (w) => `Snapshot ${w.namespace}/backup was successfully created by the CSI driver.`,
  ),
  snapshotReady: snapshot(
    'Normal',
    'SnapshotReady',
    (w) => `Snapshot ${w.namespace}/backup is ready to use.`,
  ),
  snapshotFailed: snapshotError('SnapshotCreationFailed', 'create snapshot'),
  uploadFailed: snapshotError(
    'SnapshotContentCheckandUpdateFailed',
    'check and update snapshot content',
  ),
  snapshotDeleteFailed: content(
    'Warning',
    'SnapshotDeleteError',
    () => 'Failed to delete snapshot',
  ),

  scheduled: scheduler(
    'Normal',
    'Scheduled',
    (w) => `Successfully assigned ${w.namespace}/${w.pod} to ${w.node}`,
  ),
  unboundClaim: unschedulable('pod has unbound immediate PersistentVolumeClaims'),
  claimDeleting: unschedulable('persistentvolumeclaim "data" is being deleted'),
  claimNotFound: unschedulable('persistentvolumeclaim "data" not found'),
  claimInUse: unschedulable(
    '2 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod',
  ),
  zoneConflict: unschedulable("2 node(s) didn't match PersistentVolume's node affinity"),
  podDeleted: wording('ReplicaSet', 'replicaset-controller')(
    'Normal',
    'SuccessfulDelete',
    (w) => `Deleted pod: ${w.pod}`,
  ),

  attached: controller(
    'Normal',
    'SuccessfulAttachVolume',
    (w) => `AttachVolume.Attach succeeded for volume "${w.pv}" `,
  ),
  usedByPod: multiAttach((w) => `used by pod(s) ${w.otherPod}`),
  exclusivelyAttached: multiAttach(
    () => "exclusively attached to one node and can't be attached to another",
  ),
  attachFailed: attachError(() => rpc('Internal', 'the storage API is unavailable')),
  attachRefused: attachError((w) =>
    rpc('FailedPrecondition', `volume ${w.disk} is already attached to node ${w.otherNode}`),
  ),
  heldOutside: attachError((w) =>
    rpc('Internal', `VolumeInUse: ${w.disk} is already attached to an instance`),
  ),
  diskNotFound: attachError((w) =>
    rpc('NotFound', `InvalidVolume.NotFound: The volume '${w.disk}' does not exist.`),
  ),
  attacherSilent: attachError(
    (w) =>
      `timed out waiting for external-attacher of disk.csi.example.com CSI driver to attach volume ${w.disk}`,
  ),
  attachmentBeingDeleted: attachError(() => 'volume attachment is being deleted'),
  deadlineExceeded: attachError(() => DEADLINE_EXCEEDED),
  detachFailed: unsaid(rpc('Internal', 'the disk is stuck detaching')),
  unmountFailed: unsaid(TARGET_BUSY),

  stageTimedOut: stageError(DEADLINE_EXCEEDED),
  stageFailed: stageError(rpc('Internal', 'wrong fs type, bad option, bad superblock')),
  deviceMissing: stageError(rpc('NotFound', 'Failed to find device path /dev/xvdaa')),
  driverMissing: stageError(
    'driver name disk.csi.example.com not found in the list of registered CSI drivers',
  ),
  publishFailed: kubelet(
    'Warning',
    'FailedMount',
    (w) =>
      `MountVolume.SetUp failed for volume "${w.pv}" : ${rpc('Internal', 'could not check mount point: input/output error')}`,
  ),
  nodeExpandFailed: kubelet(
    'Warning',
    'VolumeResizeFailed',
    (w) =>
      `NodeExpandVolume.NodeExpandVolume failed for volume "${w.pv}" : Expander.NodeExpand failed to expand the volume : ${rpc('Internal', 'could not resize the file system')}`,
  ),
  secretMissing: secretError('secret "tls" not found'),
  cacheNotSynced: secretError('failed to sync secret cache: timed out waiting for the condition'),
  mountTimeout: kubelet(
    'Warning',
    'FailedMount',
    () =>
      'Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[data]: timed out waiting for the condition',
  ),
  claimRefused: kubelet(
    'Warning',
    'FailedMount',
    (w) =>
      `Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[], failed to process volumes=[data]: error processing PVC ${w.namespace}/data: PVC is being deleted`,
  ),
  claimForbidden: kubelet(
    'Warning',
    'FailedMount',
    (w) =>
      `Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[], failed to process volumes=[data]: error processing PVC ${w.namespace}/data: failed to fetch PVC from API server: persistentvolumeclaims "data" is forbidden: no relationship found between node '${w.node}' and this object`,
  ),
  abnormal: kubelet(
    'Warning',
    'VolumeConditionAbnormal',
    () => 'Volume data: filesystem was remounted read-only after I/O errors',
  ),
  pulling: kubelet('Normal', 'Pulling', () => 'Pulling image "example.com/app:1"'),
  started: kubelet('Normal', 'Started', () => 'Started container app'),
  killing: kubelet('Normal', 'Killing', () => 'Stopping container app'),

  logSetUp: log(
    'Normal',
    '',
    (w) =>
      `MountVolume.SetUp succeeded for volume "${w.pv}" (UniqueName: "${w.uniqueName}") pod "${w.pod}" (UID: "${w.podUid}") `,
  ),
  logTearDown: log(
    'Normal',
    '',
    (w) =>
      `UnmountVolume.TearDown succeeded for volume "${w.uniqueName}" (OuterVolumeSpecName: "data") pod "${w.podUid}" (UID: "${w.podUid}"). InnerVolumeSpecName "${w.pv}". PluginName "kubernetes.io/csi", VolumeGIDValue ""`,
  ),
  logTearDownFailed: log(
    'Warning',
    '',
    (w) =>
      `UnmountVolume.TearDown failed for volume "data" (UniqueName: "${w.uniqueName}") pod "${w.podUid}" (UID: "${w.podUid}") : ${TARGET_BUSY}`,
  ),
} satisfies Record<string, Wording>;

export type MessageName = keyof typeof messages;
export const MESSAGES: Readonly<Record<MessageName, Wording>> = messages;

/** A driver's error as kubelet's Event. A timeout is worded for an attach, and has a twin here. */
export const asMountFailure = (error: MessageName): MessageName =>
  error === 'deadlineExceeded' ? 'stageTimedOut' : error;
