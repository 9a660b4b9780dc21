import type { Fact, PodFact, PodVolume } from '../../schemas/fact.js';
import type { Pod } from '../../schemas/kubernetes.js';
import { newest } from './known.js';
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
  const fact = objectBase('Pod', metadata, sighting) as PodFact;
  fact.volumes = podVolumes(pod);
  if (metadata.namespace) fact.namespace = metadata.namespace;
  if (spec?.nodeName) fact.node = spec.nodeName;
  const controller = workload(pod);
  if (controller) fact.workload = controller;
  if (status?.phase) fact.phase = status.phase;
  if (scheduled?.status === 'True' && scheduled.lastTransitionTime) {
    fact.scheduledAt = scheduled.lastTransitionTime;
  }
  const graceSeconds = metadata.deletionGracePeriodSeconds ?? spec?.terminationGracePeriodSeconds;
  if (typeof graceSeconds === 'number') fact.gracePeriodSeconds = graceSeconds;
  if (metadata.finalizers?.length) fact.finalizers = metadata.finalizers;
  addContainerProgress(fact, pod);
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
  if (!status?.initContainerStatuses && !status?.ephemeralContainerStatuses) {
    return status?.containerStatuses ?? [];
  }
  return [
    ...(status.initContainerStatuses ?? []),
    ...(status.containerStatuses ?? []),
    ...(status.ephemeralContainerStatuses ?? []),
  ];
}

function addContainerProgress(fact: PodFact, pod: Pod): void {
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
  const sandboxed =
    running ||
    statuses.some(({ state }) => PAST_THE_MOUNTS.has(state?.waiting?.reason ?? '')) ||
    pod.status?.conditions?.some(
      ({ type, status }) => status === 'True' && SANDBOX_CONDITIONS.has(type ?? ''),
    );
  if (running) fact.running = true;
  if (sandboxed) fact.sandboxed = true;
  if (startedAt) fact.startedAt = startedAt;
  if (!terminated) return;
  fact.terminated = true;
  const finishedAt = newest(statuses.map(({ state }) => state?.terminated?.finishedAt));
  if (finishedAt) fact.finishedAt = finishedAt;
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
