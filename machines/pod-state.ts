// Where a pod is in its life. Its object decides while it is watched; otherwise reports do.
import { SECOND_MS } from '../schemas/duration.js';
import { isSnapshot, latest, NEVER } from './evidence.js';
import type { Failure, KnownPod, MountView, TrailName } from './knowledge.js';

/** Assumed when only Events tell of a pod that is stopping. */
const DEFAULT_GRACE_MS = 30 * SECOND_MS;

/** Without UIDs a name can stand for several pods in turn; the newest was scheduled last. */
const incarnationAt = (pod: KnownPod): number => pod.trails.schedule?.succeededAt ?? NEVER;

/** When a report said that `step` ended, unless the object or a later pod says otherwise. */
function reportedEnd(pod: KnownPod, at: number | undefined): number | undefined {
  if (at === undefined || pod.object?.via === 'watch') return undefined;
  const isCurrent = pod.uid !== undefined || at > incarnationAt(pod);
  return isCurrent && at > (pod.object?.at ?? NEVER) ? at : undefined;
}

function succeededAt(pod: KnownPod, step: TrailName): number | undefined {
  const at = pod.trails[step]?.succeededAt;
  return at !== undefined && at >= incarnationAt(pod) ? at : undefined;
}

export function removedAt(pod: KnownPod): number | undefined {
  return pod.object?.deleted ? pod.object.at : reportedEnd(pod, pod.trails.remove?.succeededAt);
}

export const isGone = ({ pod, podAbsent }: MountView): boolean =>
  podAbsent || removedAt(pod) !== undefined;

export const isTerminating = (pod: KnownPod): boolean =>
  pod.object?.deletingAt !== undefined ||
  reportedEnd(pod, pod.trails.remove?.started?.lastAt) !== undefined;

/** Its containers have ended and will not restart. */
export const isFinished = (pod: KnownPod): boolean =>
  pod.object?.phase === 'Succeeded' ||
  pod.object?.phase === 'Failed' ||
  reportedEnd(pod, pod.trails.stop?.succeededAt) !== undefined;

/** When a container last started, if that is known. */
export const startedAt = (pod: KnownPod): number | undefined =>
  latest(pod.object?.startedAt, succeededAt(pod, 'run'));

export function isRunning(pod: KnownPod): boolean {
  if (isFinished(pod)) return false;
  if (pod.object?.running) return true;
  const runAt = succeededAt(pod, 'run');
  return runAt !== undefined && (!pod.object || (isSnapshot(pod.object) && runAt > pod.object.at));
}

/** Kubelet mounts before it makes the sandbox, so anything later proves every mount. */
export const mountsProvenAt = (pod: KnownPod): number | undefined =>
  latest(startedAt(pod), succeededAt(pod, 'sandbox'), pod.sandboxedAt);

export const isPastMounts = (pod: KnownPod): boolean => mountsProvenAt(pod) !== undefined;

/** The attach/detach controller's test: Terminating is not enough, the containers must be down. */
export function needsVolume(mount: MountView): boolean {
  const { pod } = mount;
  if (isGone(mount) || isFinished(pod)) return false;
  if (pod.object?.via !== 'watch' && isUnmounting(mount)) return false;
  return !(pod.object?.deletingAt !== undefined && !pod.object.running);
}

/** Kubelet has begun, failed or finished TearDown since it last mounted. */
export function isUnmounting({ known: { trails } }: MountView): boolean {
  const { started, failure, succeededAt: doneAt } = trails.unmount ?? {};
  const unmountAt = latest(started?.lastAt, failure?.lastAt, doneAt);
  const mountAt = latest(trails.mount?.succeededAt, trails.mount?.failure?.lastAt);
  return unmountAt !== undefined && unmountAt >= (mountAt ?? NEVER);
}

/** The end of the grace period, while the pod's containers are being stopped. */
export function graceEndsAt(mount: MountView): number | undefined {
  if (!needsVolume(mount)) return undefined;
  const { pod } = mount;
  if (pod.object) return pod.object.deletingAt;
  const killingAt = reportedEnd(pod, pod.trails.stop?.started?.lastAt);
  return killingAt === undefined ? undefined : killingAt + DEFAULT_GRACE_MS;
}

export const scheduledAt = (pod: KnownPod): number | undefined =>
  pod.object?.scheduledAt ?? pod.trails.schedule?.succeededAt ?? pod.object?.createdAt;

/** A mount failure that names its error, on a pod that is still waiting to start. */
export function blockingMountFailure(mount: MountView): Failure | undefined {
  if (isPastMounts(mount.pod) || !needsVolume(mount)) return undefined;
  return mount.known.trails.mount?.failure;
}

export const isOnDeadNode = ({ node }: Pick<MountView, 'node'>): boolean =>
  node !== undefined && (node.ready === false || node.deleted === true);
