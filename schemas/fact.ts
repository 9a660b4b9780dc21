import { z } from 'zod';

export const FACT_VERSION = 1;

/** Milliseconds since 1970. Every field that ends in `At` is one. */
const time = z.number().min(0).max(253_402_300_799_000);
const text = z.string();
const flag = z.literal(true).optional();

export const objectKindSchema = z.enum([
  'Pod',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'Node',
  'VolumeAttachment',
  'StorageClass',
  'CSIDriver',
  'Event',
]);
export type ObjectKind = z.infer<typeof objectKindSchema>;

const envelope = z.object({
  v: z.literal(FACT_VERSION),
  cluster: text,
  /** When it was observed, in event time. */
  at: time,
  /** A file, a Kafka `topic/partition`, or a collector. */
  source: text,
  /** The line in that file, or the offset in that partition. */
  line: z.number().optional(),
  /** The wall time at which ingest read it. Only facts from a live input have one. */
  receivedAt: time.optional(),
  /** `at` is a stand-in: the input gave no time, or only ages. */
  undated: flag,
});
export type Envelope = z.infer<typeof envelope>;

const object = envelope.extend({
  /** A watch would show every later change; a snapshot speaks for its own moment only. */
  via: z.enum(['watch', 'snapshot']),
  name: text,
  uid: text.optional(),
  /** `metadata.resourceVersion`: comparable within one object, never across kinds. */
  version: z.number().optional(),
  createdAt: time.optional(),
  /** `metadata.deletionTimestamp`. For a pod, that is the end of its grace period. */
  deletingAt: time.optional(),
  deleted: flag,
});

const podVolumeSchema = z.object({
  name: text,
  /** The claim that it names, or that a generic ephemeral volume will be given. */
  claim: text.optional(),
  /** For an inline disk: its name as `volumesInUse` would list it, without CSI migration. */
  uniqueName: text.optional(),
  /** No container mounts it, so the pod can start without it. */
  unused: flag,
});
export type PodVolume = z.infer<typeof podVolumeSchema>;

const podFactSchema = object.extend({
  kind: z.literal('Pod'),
  namespace: text.optional(),
  node: text.optional(),
  /** `Kind/name` of the controller; a Deployment's ReplicaSet is given as the Deployment. */
  workload: text.optional(),
  phase: text.optional(),
  volumes: z.array(podVolumeSchema),
  scheduledAt: time.optional(),
  /** A container is running. */
  running: flag,
  /** Kubelet is past the mounts now: a sandbox, an image pull or a container shows it. */
  sandboxed: flag,
  /** The newest start of any container, past or present. */
  startedAt: time.optional(),
  /** No container runs and at least one is reported terminated. */
  terminated: flag,
  /** The newest end of any container, when `terminated`. */
  finishedAt: time.optional(),
  gracePeriodSeconds: z.number().optional(),
  finalizers: z.array(text).optional(),
});
export type PodFact = z.infer<typeof podFactSchema>;

const claimFactSchema = object.extend({
  kind: z.literal('PersistentVolumeClaim'),
  namespace: text.optional(),
  phase: text.optional(),
  volumeName: text.optional(),
  /** Empty when the claim has no class; missing when that is not known. */
  storageClass: text.optional(),
  accessModes: z.array(text).optional(),
  /** From the `storage-provisioner` annotation: the claim was handed to this driver. */
  provisioner: text.optional(),
  selectedNode: text.optional(),
  requestedBytes: z.number().optional(),
  capacityBytes: z.number().optional(),
  /** Which side has work to do in an expansion, from the conditions and resource statuses. */
  resizing: z.enum(['controller', 'node']).optional(),
  resizingAt: time.optional(),
  finalizers: z.array(text).optional(),
  /** Every pod that names the claim, where the input states it (`Used By:`). */
  usedBy: z.array(text).optional(),
});
export type ClaimFact = z.infer<typeof claimFactSchema>;

const claimRefSchema = z.object({
  namespace: text.optional(),
  name: text.optional(),
  uid: text.optional(),
});
export type ClaimRef = z.infer<typeof claimRefSchema>;

const persistentVolumeFactSchema = object.extend({
  kind: z.literal('PersistentVolume'),
  phase: text.optional(),
  phaseAt: time.optional(),
  claim: claimRefSchema.optional(),
  storageClass: text.optional(),
  accessModes: z.array(text).optional(),
  reclaimPolicy: text.optional(),
  /** The CSI driver, or the in-tree plugin (`kubernetes.io/aws-ebs`). */
  driver: text.optional(),
  /** Its name as `volumesInUse` would list it, without CSI migration. */
  uniqueName: text.optional(),
  /** For an in-tree plugin, whether it attaches. CSI leaves that to the CSIDriver. */
  attachable: z.boolean().optional(),
  finalizers: z.array(text).optional(),
});
export type PersistentVolumeFact = z.infer<typeof persistentVolumeFactSchema>;

const attachmentFactSchema = object.extend({
  kind: z.literal('VolumeAttachment'),
  node: text,
  driver: text.optional(),
  volumeName: text.optional(),
  /** For a migrated inline disk, which has no PV. */
  uniqueName: text.optional(),
  attached: z.boolean(),
});
export type AttachmentFact = z.infer<typeof attachmentFactSchema>;

const nodeFactSchema = object.extend({
  kind: z.literal('Node'),
  /** Whether the Ready condition is True; missing when there is none. */
  ready: z.boolean().optional(),
  readyChangedAt: time.optional(),
  outOfService: flag,
  /** What the cloud and the drivers call it: `providerID` and the CSI node ids. */
  instanceIds: z.array(text).optional(),
  kubeletVersion: text.optional(),
  volumesInUse: z.array(text),
  volumesAttached: z.array(text),
});
export type NodeFact = z.infer<typeof nodeFactSchema>;

const storageClassFactSchema = object.extend({
  kind: z.literal('StorageClass'),
  provisioner: text.optional(),
  waitsForConsumer: z.boolean(),
});
export type StorageClassFact = z.infer<typeof storageClassFactSchema>;

const driverFactSchema = object.extend({
  kind: z.literal('CSIDriver'),
  attachRequired: z.boolean(),
});
export type DriverFact = z.infer<typeof driverFactSchema>;

const stepSchema = z.enum([
  /** `idle`: the claim waits for its first consumer. */
  'provision',
  /** `failed`: the claim has lost its PV. */
  'bind',
  /** `failed`: because of a volume. `idle`: unschedulable, but for no volume's sake. */
  'schedule',
  'attach',
  /** Device wait, stage and SetUp. Only SetUp counts as `succeeded`. */
  'mount',
  /** `succeeded`: kubelet went on to the sandbox or an image, however that ended. */
  'sandbox',
  /** `succeeded`: a container started. */
  'run',
  /** Containers: `started` is Killing; `failed` is a runtime or network that will not stop. */
  'stop',
  /** The pod object: `started` is Terminating; `succeeded` is gone. */
  'remove',
  /** TearDown, for one pod. */
  'unmount',
  /** The pod's directory: `failed` is orphaned, or kept by volumes that are not cleaned up. */
  'teardown',
  /** UnmountDevice, for the node. */
  'unstage',
  'detach',
  /** `idle`: only the file system is left, which takes a pod. */
  'resize',
  'delete',
]);
export type Step = z.infer<typeof stepSchema>;

/** The kinds of trouble that change which rule applies. */
const problemSchema = z.enum([
  /** The controller holds back an attach because another node has the volume. */
  'multiAttach',
  /** The storage system refuses an attach or mount because another host has the volume. */
  'inUseElsewhere',
  /** The PV or the disk does not exist. */
  'volumeMissing',
  /** The node finds no device, or no attachment, for a volume recorded as attached. */
  'deviceMissing',
  /** Kubelet's wait for a pod's volumes ran out, with no error named. */
  'timeout',
  /** The scheduler waits for a claim to be bound. */
  'unboundClaim',
  /** Common in healthy runs; it counts only if it recurs. */
  'transient',
  /** A detach that began because the wait for an unmount expired. */
  'forced',
  /** A detach that began because the node is tainted out-of-service. */
  'outOfService',
  /** A detach that Kubernetes did not ask for. */
  'outOfBand',
]);
export type Problem = z.infer<typeof problemSchema>;

const podRefSchema = claimRefSchema.extend({
  /** Ties together the reports of one pod that the input never names. */
  anonymous: text.optional(),
});
export type PodRef = z.infer<typeof podRefSchema>;

/** Every name that one message gives to one volume. */
const volumeRefSchema = z.object({
  persistentVolume: text.optional(),
  /** `for volume "X"`: the PV name for a claim, else the pod volume name. */
  specName: text.optional(),
  /** `pod.spec.volumes[].name`. */
  podVolume: text.optional(),
  claim: claimRefSchema.optional(),
  uniqueName: text.optional(),
  /** The storage system's id, or a CSI handle whose driver is not named. */
  diskId: text.optional(),
  /** The name of a VolumeAttachment. */
  attachment: text.optional(),
});
export type VolumeRef = z.infer<typeof volumeRefSchema>;

const holderSchema = z.object({
  node: text.optional(),
  instance: text.optional(),
  /** `namespace/name`, or a bare name in the namespace of the waiting pod. */
  pods: z.array(text).optional(),
});
export type Holder = z.infer<typeof holderSchema>;

/** What an Event, a log line or an error in an object's status says about one step. */
const reportFactSchema = envelope.extend({
  kind: z.literal('Report'),
  via: z.enum(['event', 'log', 'status']),
  step: stepSchema,
  /** `noted` proves nothing about the step: it links names and adds evidence. */
  outcome: z.enum(['started', 'failed', 'succeeded', 'idle', 'noted']),
  problem: problemSchema.optional(),
  /** The first and newest occurrence. Neither is after `at`. */
  firstAt: time,
  lastAt: time,
  count: z.number().optional(),
  volume: volumeRefSchema.optional(),
  pod: podRefSchema.optional(),
  /** The node on which, or to which, the step happens. */
  node: text.optional(),
  holder: holderSchema.optional(),
  /** The pod volumes that a `timeout` lists as unmounted. */
  unmounted: z.array(text).optional(),
  text,
});
export type ReportFact = z.infer<typeof reportFactSchema>;

/** A collector has delivered everything up to `at`, for every kind but the forbidden ones. */
const heartbeatSchema = envelope.extend({
  kind: z.literal('Heartbeat'),
  forbidden: z.array(objectKindSchema).optional(),
  /** The Kafka `topic/partition` that it came on. */
  input: text.optional(),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

/**
 * A collector marks the `start` and `end` of each list; what the list lacks was deleted.
 * `snapshot` says that a file holds every object of the kind in `namespace`.
 */
const listMarkSchema = envelope.extend({
  kind: z.literal('List'),
  of: objectKindSchema,
  phase: z.enum(['start', 'end', 'snapshot']),
  namespace: text.optional(),
});
export type ListMark = z.infer<typeof listMarkSchema>;

/** The `cluster` of a mark that holds for every cluster. */
export const EVERY_CLUSTER = '*';

/** Ingest had read the `caughtUp` sources to their end at wall time `at`. */
const caughtUpSchema = envelope.extend({
  kind: z.literal('CaughtUp'),
  /** Every input partition, including those that other instances read. */
  inputs: z.array(text),
  caughtUp: z.array(text),
  /** From when that instance had been reading without a break, on a clock that did not jump. */
  since: time.optional(),
});
export type CaughtUp = z.infer<typeof caughtUpSchema>;

/**
 * A record of `source` could not be read, so a list that was under way may lack an item. The other
 * fields are what could be made out of it. On a live input, `cluster` may be `*`.
 */
const unreadableSchema = envelope.extend({
  kind: z.literal('Unreadable'),
  reason: text,
  of: objectKindSchema.optional(),
  version: z.number().optional(),
});
export type UnreadableMark = z.infer<typeof unreadableSchema>;

/** The `source` of a gap in the facts themselves, which any source may have had records in. */
export const EVERY_SOURCE = '*';

/** Records of the input partition `source` were dropped before ingest read them. For every cluster. */
const gapSchema = envelope.extend({ kind: z.literal('Gap') });
export type Gap = z.infer<typeof gapSchema>;

/** A finite source's last record, relevant or not, was at `at`. */
const sourceEndSchema = envelope.extend({ kind: z.literal('SourceEnd') });

/** Every finite source has ended: what is still wrong is now suspected. */
const inputEndSchema = envelope.extend({ kind: z.literal('InputEnd') });

/** An operator has removed the cluster. It is in the fact log, but no cluster's monitor sees it. */
export const clusterRemovalSchema = envelope.extend({ kind: z.literal('ClusterRemoval') });
export type ClusterRemoval = z.infer<typeof clusterRemovalSchema>;

export const factSchema = z.discriminatedUnion('kind', [
  podFactSchema,
  claimFactSchema,
  persistentVolumeFactSchema,
  attachmentFactSchema,
  nodeFactSchema,
  storageClassFactSchema,
  driverFactSchema,
  reportFactSchema,
  heartbeatSchema,
  listMarkSchema,
  caughtUpSchema,
  unreadableSchema,
  gapSchema,
  sourceEndSchema,
  inputEndSchema,
]);
export type Fact = z.infer<typeof factSchema>;
export type ObjectFact = Extract<Fact, { name: string }>;
