import { z } from 'zod';
import { rfc3339Ms } from './time.js';

// Only the fields that volstate reads. Parsing drops the rest, so a pod's env and args go no further.

const MAX_NAME_CHARS = 4096;
export const LAST_TIME_MS = Date.UTC(9999, 11, 31);

/** A time in milliseconds. Kubernetes writes "never" as null, as year 1 or as 1970. */
export const timestampSchema = z
  .string()
  .transform((value, context): number | undefined => {
    const timeMs = rfc3339Ms(value);
    if (timeMs <= LAST_TIME_MS) return timeMs > 0 ? timeMs : undefined;
    context.addIssue({
      code: 'custom',
      message: 'expected an RFC 3339 time with its zone, such as 2026-01-31T12:00:00Z',
    });
    return z.NEVER;
  })
  .nullish();

const time = timestampSchema;
const name = z.string().min(1).max(MAX_NAME_CHARS);
const word = z.string().max(MAX_NAME_CHARS).nullish();
const words = z.array(z.string().max(MAX_NAME_CHARS)).nullish();
const message = z.string().nullish();
const count = z.number().min(0).max(Number.MAX_SAFE_INTEGER).nullish();
const present = z.object({}).nullish();

type Optional<Schema extends z.ZodType> = z.ZodOptional<z.ZodNullable<Schema>>;

function part<Shape extends z.ZodRawShape>(shape: Shape): Optional<z.ZodObject<Shape>> {
  return z.object(shape).nullish();
}

function list<Shape extends z.ZodRawShape>(shape: Shape): Optional<z.ZodArray<z.ZodObject<Shape>>> {
  return z.array(z.object(shape)).nullish();
}

const metadata = z.object({
  name,
  namespace: word,
  uid: word,
  resourceVersion: z.union([z.string(), z.number()]).nullish(),
  creationTimestamp: time,
  deletionTimestamp: time,
  deletionGracePeriodSeconds: count,
  finalizers: words,
});
export type Metadata = z.infer<typeof metadata>;

const conditions = list({
  type: word,
  status: word,
  reason: word,
  message,
  lastTransitionTime: time,
  lastHeartbeatTime: time,
  lastProbeTime: time,
});

const objectReference = part({ kind: word, namespace: word, name: word, uid: word });

/** The in-tree disks, which a pod can name inline as well as through a PV. */
const disks = z.object({
  awsElasticBlockStore: part({ volumeID: word }),
  gcePersistentDisk: part({ pdName: word }),
  azureDisk: part({ diskURI: word }),
  cinder: part({ volumeID: word }),
  vsphereVolume: part({ volumePath: word }),
  rbd: part({ pool: word, image: word }),
  iscsi: part({ targetPortal: word, iqn: word, lun: count }),
  fc: present,
});
export type Disks = z.infer<typeof disks>;

const containers = list({
  volumeMounts: list({ name: word }),
  volumeDevices: list({ name: word }),
});
const containerState = part({
  waiting: part({ reason: word }),
  running: part({ startedAt: time }),
  terminated: part({ startedAt: time, finishedAt: time }),
});
const containerStatuses = list({ state: containerState, lastState: containerState });

const podSchema = z.object({
  kind: z.literal('Pod'),
  metadata: metadata.extend({
    labels: part({ 'pod-template-hash': word }),
    ownerReferences: list({ kind: word, name: word, controller: z.boolean().nullish() }),
  }),
  spec: part({
    nodeName: word,
    terminationGracePeriodSeconds: z.number().nullish(),
    volumes: list({
      name,
      persistentVolumeClaim: part({ claimName: word }),
      ephemeral: present,
      ...disks.shape,
    }),
    containers,
    initContainers: containers,
    ephemeralContainers: containers,
  }),
  status: part({
    phase: word,
    startTime: time,
    conditions,
    containerStatuses,
    initContainerStatuses: containerStatuses,
    ephemeralContainerStatuses: containerStatuses,
  }),
});
export type Pod = z.infer<typeof podSchema>;

const storage = part({ storage: z.union([z.string().max(64), z.number()]).nullish() });

const claimSchema = z.object({
  kind: z.literal('PersistentVolumeClaim'),
  metadata: metadata.extend({
    annotations: part({
      'volume.kubernetes.io/storage-provisioner': word,
      'volume.beta.kubernetes.io/storage-provisioner': word,
      'volume.kubernetes.io/selected-node': word,
      'volume.beta.kubernetes.io/storage-class': word,
    }),
  }),
  spec: part({
    volumeName: word,
    storageClassName: word,
    accessModes: words,
    resources: part({ requests: storage }),
  }),
  status: part({
    phase: word,
    capacity: storage,
    conditions,
    allocatedResourceStatuses: part({ storage: word }),
    resizeStatus: word,
  }),
});
export type Claim = z.infer<typeof claimSchema>;

const volumeSpec = part({
  claimRef: objectReference,
  storageClassName: word,
  accessModes: words,
  persistentVolumeReclaimPolicy: word,
  csi: part({ driver: word, volumeHandle: word }),
  flexVolume: part({ driver: word }),
  ...disks.shape,
  nfs: present,
  cephfs: present,
  glusterfs: present,
  azureFile: present,
  local: present,
  hostPath: present,
  portworxVolume: present,
});
export type VolumeSpec = NonNullable<z.infer<typeof volumeSpec>>;

const persistentVolumeSchema = z.object({
  kind: z.literal('PersistentVolume'),
  metadata: metadata.extend({
    annotations: part({ 'volume.beta.kubernetes.io/storage-class': word }),
  }),
  spec: volumeSpec,
  status: part({ phase: word, message, lastPhaseTransitionTime: time }),
});
export type PersistentVolume = z.infer<typeof persistentVolumeSchema>;

const volumeError = part({ time, message });

const attachmentSchema = z.object({
  kind: z.literal('VolumeAttachment'),
  metadata: metadata.extend({ annotations: part({ 'csi.alpha.kubernetes.io/node-id': word }) }),
  spec: z.object({
    attacher: word,
    nodeName: name,
    source: part({ persistentVolumeName: word, inlineVolumeSpec: volumeSpec }),
  }),
  status: part({
    attached: z.boolean().nullish(),
    attachError: volumeError,
    detachError: volumeError,
  }),
});
export type Attachment = z.infer<typeof attachmentSchema>;

const nodeSchema = z.object({
  kind: z.literal('Node'),
  metadata: metadata.extend({ annotations: part({ 'csi.volume.kubernetes.io/nodeid': message }) }),
  spec: part({ providerID: word, taints: list({ key: word, timeAdded: time }) }),
  status: part({
    conditions,
    nodeInfo: part({ kubeletVersion: word }),
    volumesInUse: words,
    volumesAttached: list({ name }),
  }),
});
export type Node = z.infer<typeof nodeSchema>;

/** The JSON in a Node's `nodeid` annotation: each CSI driver's name for the node. */
export const nodeIdsSchema = z.record(z.string(), name);

const storageClassSchema = z.object({
  kind: z.literal('StorageClass'),
  metadata,
  provisioner: word,
  volumeBindingMode: word,
});

const driverSchema = z.object({
  kind: z.literal('CSIDriver'),
  metadata,
  spec: part({ attachRequired: z.boolean().nullish() }),
});

const eventSource = part({ component: word, host: word });

/** core/v1 and events.k8s.io are one object under two sets of field names. */
const eventSchema = z
  .object({
    kind: z.literal('Event'),
    metadata: part({ namespace: word, creationTimestamp: time }),
    reason: word,
    eventTime: time,
    series: part({ count, lastObservedTime: time }),
    reportingInstance: word,

    involvedObject: objectReference,
    message,
    source: eventSource,
    reportingComponent: word,
    firstTimestamp: time,
    lastTimestamp: time,
    count,

    regarding: objectReference,
    note: message,
    deprecatedSource: eventSource,
    reportingController: word,
    deprecatedFirstTimestamp: time,
    deprecatedLastTimestamp: time,
    deprecatedCount: count,
  })
  .refine((event) => event.involvedObject ?? event.regarding, {
    path: ['involvedObject'],
    message: 'expected the object that the Event is about',
  });
export type Event = z.infer<typeof eventSchema>;

export const kubernetesObjectSchema = z.discriminatedUnion(
  'kind',
  [
    podSchema,
    claimSchema,
    persistentVolumeSchema,
    attachmentSchema,
    nodeSchema,
    storageClassSchema,
    driverSchema,
    eventSchema,
  ],
  {
    error:
      'expected a Pod, PersistentVolumeClaim, PersistentVolume, VolumeAttachment, Node, StorageClass, CSIDriver or Event',
  },
);
export type KubernetesObject = z.infer<typeof kubernetesObjectSchema>;
