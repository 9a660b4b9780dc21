import type { Fact, PodFact, PodVolume } from '../../schemas/fact.js';
import type { Pod } from '../../schemas/kubernetes.js';
import { type Maybe, newest, withKnown } from './known.js';
import { objectBase, type Sighting } from './object-base.js';
import { messageReports } from './reports.js';
import { diskSource } from './volume-source.js';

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

export function podFacts(pod: Pod, sighting: Sighting): Fact[] {
  const { metadata, spec, status } = pod;
  const scheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  const fact = withKnown<PodFact>(
    Object.assign(objectBase('Pod', metadata, sighting), { volumes: podVolumes(pod) }),
    {
      namespace: metadata.namespace,
      node: spec?.nodeName,
      workload: workload(pod),
      phase: status?.phase,
      scheduledAt: scheduled?.status === 'True' && scheduled.lastTransitionTime,
      gracePeriodSeconds:
        metadata.deletionGracePeriodSeconds ?? spec?.terminationGracePeriodSeconds,
      finalizers: metadata.finalizers,
    },
  );
  withKnown(fact, containerProgress(pod));
  if (sighting.deleted || fact.node || scheduled?.status !== 'False' || !scheduled.message) {
    return [fact];
  }
  const reports = messageReports(
    { about: 'Pod', reason: 'FailedScheduling', text: scheduled.message },
    metadata,
    { envelope: sighting.envelope, via: 'status', firstAt: scheduled.lastTransitionTime },
  );
  return [fact, ...reports];
}

export function containerStatuses({ status }: Pod): ContainerStatuses {
  return [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
    ...(status?.ephemeralContainerStatuses ?? []),
  ];
}

function containerProgress(pod: Pod): Maybe<PodFact> {
  const statuses = containerStatuses(pod);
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
  return {
    running,
    sandboxed:
      running ||
      statuses.some(({ state }) => PAST_THE_MOUNTS.has(state?.waiting?.reason ?? '')) ||
      pod.status?.conditions?.some(
        ({ type, status }) => status === 'True' && SANDBOX_CONDITIONS.has(type ?? ''),
      ),
    startedAt,
    terminated,
    finishedAt: terminated && newest(statuses.map(({ state }) => state?.terminated?.finishedAt)),
  };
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
  return spec.volumes.map((volume) =>
    withKnown<PodVolume>(
      { name: volume.name },
      {
        claim: volume.ephemeral
          ? `${metadata.name}-${volume.name}`
          : volume.persistentVolumeClaim?.claimName,
        uniqueName: diskSource(volume)?.uniqueName,
        unused: useIsKnown && !used.has(volume.name),
      },
    ),
  );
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
