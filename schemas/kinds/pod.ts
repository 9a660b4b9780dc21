import { z } from 'zod';
import { SECOND_MS } from '../duration.js';
import {
  flag,
  instant,
  type Maybe,
  newest,
  type Observation,
  objectBase,
  objectFactBase,
  text,
  withKnown,
} from '../fact-base.js';
import {
  conditions,
  conditionTimes,
  list,
  metadata,
  name,
  part,
  present,
  type Timestamp,
  time,
  word,
} from '../kubernetes.js';
import type { StatefulKind, StatusError } from './descriptor.js';
import { READINESS_TAINT } from './node.js';
import { diskSource, disks } from './volume-source.js';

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

const schema = z.object({
  kind: z.literal('Pod'),
  metadata: metadata.extend({
    labels: part({ 'pod-template-hash': word, 'controller-revision-hash': word }),
    ownerReferences: list({ kind: word, name: word, controller: z.boolean().nullish() }),
  }),
  spec: part({
    nodeName: word,
    terminationGracePeriodSeconds: z.number().nullish(),
    tolerations: list({ key: word, operator: word, value: word, effect: word }),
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
export type Pod = z.infer<typeof schema>;

const podVolumeSchema = z.object({
  name: text,
  /** The claim that it names, or that a generic ephemeral volume will be given. */
  claim: text.optional(),
  /** For an inline disk: its name as `volumesInUse` would list it, without CSI migration. */
  uniqueName: text.optional(),
  /** A generic ephemeral volume: its claim is deleted with the pod. */
  ephemeral: flag,
  /** No container mounts it, so the pod can start without it. */
  unused: flag,
});
export type PodVolume = z.infer<typeof podVolumeSchema>;

/** An empty key or effect stands for any. */
const tolerationSchema = z.object({ key: text, effect: text, value: text, anyValue: z.boolean() });
type Toleration = z.infer<typeof tolerationSchema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('Pod'),
  namespace: text.optional(),
  node: text.optional(),
  /** `Kind/name` of the controller; a Deployment's ReplicaSet is given as the Deployment. */
  workload: text.optional(),
  /** The hash of the template that its workload made it from. */
  revision: text.optional(),
  /** It is being stopped through the eviction API, as in a drain. */
  evicted: flag,
  phase: text.optional(),
  volumes: z.array(podVolumeSchema),
  /** Kept only where a volume depends on where the pod can go. */
  tolerations: z.array(tolerationSchema).optional(),
  scheduledAt: instant.optional(),
  /** A container is running. */
  running: flag,
  /** Kubelet is past the mounts now: a sandbox, an image pull or a container shows it. */
  sandboxed: flag,
  /** The newest start of any container, past or present. */
  startedAt: instant.optional(),
  /** No container runs and at least one is reported terminated. */
  terminated: flag,
  /** The newest end of any container, when `terminated`. */
  finishedAt: instant.optional(),
  gracePeriodSeconds: z.number().optional(),
  finalizers: z.array(text).optional(),
});
export type PodFact = z.infer<typeof factSchema>;

export const pod = {
  resource: {
    group: '',
    version: 'v1',
    plural: 'pods',
    shortNames: ['po'],
    namespaced: true,
    listOrder: 7,
  },
  schema,
  distinctiveFields: ['spec.containers'],
  factSchema,
  toFact,
  statusErrors,
  pastTimes,
  text: ({ phase, deletingAt, node, volumes }) => [
    phase,
    deletingAt !== undefined && 'Terminating',
    node ? `on ${node}` : volumes.length > 0 && 'not scheduled',
  ],
} satisfies StatefulKind<Pod, PodFact>;

/** Reasons to wait that kubelet reaches only once the volumes are mounted. */
const PAST_THE_MOUNTS = new Set([
  'ErrImagePull',
  'ImagePullBackOff',
  'ErrImageNeverPull',
  'ImageInspectError',
  'InvalidImageName',
  'RegistryUnavailable',
  'SignatureValidationFailed',
  'CreateContainerConfigError',
  'CreateContainerError',
  'PreCreateHookError',
  'PreStartHookError',
  'PostStartHookError',
  'RunContainerError',
  'CrashLoopBackOff',
]);
const SANDBOX_CONDITIONS = new Set(['PodReadyToStartContainers', 'PodHasNetwork']);

type ContainerStatuses = NonNullable<NonNullable<Pod['status']>['containerStatuses']>;

function toFact(pod: Pod, observation: Observation): PodFact {
  const { metadata, spec, status } = pod;
  const scheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  const fact = withKnown<PodFact>(
    Object.assign(objectBase('Pod', metadata, observation), { volumes: podVolumes(pod) }),
    {
      namespace: metadata.namespace,
      node: spec?.nodeName,
      workload: workload(pod),
      revision:
        metadata.labels?.['pod-template-hash'] ?? metadata.labels?.['controller-revision-hash'],
      evicted: status?.conditions?.some(({ reason }) => reason === 'EvictionByEvictionAPI'),
      phase: status?.phase,
      scheduledAt: scheduled?.status === 'True' && scheduled.lastTransitionTime,
      gracePeriodSeconds: gracePeriodSeconds(pod),
      finalizers: metadata.finalizers,
    },
  );
  if (fact.volumes.some(({ claim, uniqueName }) => claim ?? uniqueName))
    withKnown(fact, { tolerations: ownTolerations(pod) });
  return withKnown(fact, containerProgress(pod));
}

const ownTolerations = ({ spec }: Pod): Toleration[] | undefined =>
  spec?.tolerations
    ?.filter(({ key }) => !READINESS_TAINT.test(key ?? ''))
    .map(({ key, operator, value, effect }) => ({
      key: key ?? '',
      effect: effect ?? '',
      value: value ?? '',
      // An operator that compares numbers is taken as met.
      anyValue: !!operator && operator !== 'Equal',
    }));

function statusErrors({ status }: Pod, { node }: PodFact): StatusError[] {
  const scheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (node || scheduled?.status !== 'False' || !scheduled.message) return [];
  return [
    { reason: 'FailedScheduling', text: scheduled.message, firstAt: scheduled.lastTransitionTime },
  ];
}

function pastTimes(pod: Pod): Timestamp[] {
  const { creationTimestamp, deletionTimestamp } = pod.metadata;
  const times = [
    creationTimestamp,
    pod.status?.startTime,
    ...conditionTimes(pod.status?.conditions),
  ];
  // A pod's deletionTimestamp is the end of its grace period, which may lie ahead.
  const graceSeconds = gracePeriodSeconds(pod);
  if (deletionTimestamp && typeof graceSeconds === 'number' && graceSeconds >= 0) {
    times.push(Math.max(0, deletionTimestamp - graceSeconds * SECOND_MS));
  }
  for (const { state, lastState } of statusesOf(pod)) {
    times.push(
      state?.running?.startedAt,
      state?.terminated?.finishedAt,
      lastState?.terminated?.finishedAt,
    );
  }
  return times;
}

function gracePeriodSeconds({ metadata, spec }: Pod): number | null | undefined {
  return metadata.deletionGracePeriodSeconds ?? spec?.terminationGracePeriodSeconds;
}

function statusesOf({ status }: Pod): ContainerStatuses {
  return [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
    ...(status?.ephemeralContainerStatuses ?? []),
  ];
}

function containerProgress(pod: Pod): Maybe<PodFact> {
  const statuses = statusesOf(pod);
  const running =
    statuses.length > 0
      ? statuses.some(({ state }) => state?.running)
      : pod.status?.phase === 'Running';
  const terminated = !running && statuses.some(({ state }) => state?.terminated);
  let startedAt: number | undefined;
  for (const { state, lastState } of statuses) {
    startedAt = newest([
      startedAt,
      state?.running?.startedAt,
      state?.terminated?.startedAt,
      lastState?.terminated?.startedAt,
    ]);
  }
  const sandboxed =
    running ||
    statuses.some(({ state }) => PAST_THE_MOUNTS.has(state?.waiting?.reason ?? '')) ||
    pod.status?.conditions?.some(
      ({ type, status }) => status === 'True' && SANDBOX_CONDITIONS.has(type ?? ''),
    );
  const finishedAt =
    terminated && newest(statuses.map(({ state }) => state?.terminated?.finishedAt));
  return { running, sandboxed, startedAt, terminated, finishedAt };
}

function podVolumes({ metadata, spec }: Pod): PodVolume[] {
  if (!spec?.volumes) return [];
  const used = new Set<unknown>();
  for (const containers of [spec.containers, spec.initContainers, spec.ephemeralContainers]) {
    for (const { volumeMounts, volumeDevices } of containers ?? []) {
      for (const { name } of volumeMounts ?? []) used.add(name);
      for (const { name } of volumeDevices ?? []) used.add(name);
    }
  }
  // Every real pod has a container; without one the record was cut down, and use is not known.
  const useIsKnown = Boolean(spec.containers?.length);
  return spec.volumes.map((volume) => {
    const { name, ephemeral, persistentVolumeClaim } = volume;
    const result: PodVolume = { name };
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    if (claim) result.claim = claim;
    if (ephemeral) result.ephemeral = true;
    const uniqueName = diskSource(volume)?.uniqueName;
    if (uniqueName) result.uniqueName = uniqueName;
    if (useIsKnown && !used.has(name)) result.unused = true;
    return result;
  });
}

function workload({ metadata }: Pod): string | undefined {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  if (!owner?.kind || !owner.name) return undefined;
  const hash = metadata.labels?.['pod-template-hash'];
  if (owner.kind === 'ReplicaSet' && hash && owner.name.endsWith(`-${hash}`)) {
    return `Deployment/${owner.name.slice(0, -hash.length - 1)}`;
  }
  return `${owner.kind}/${owner.name}`;
}
