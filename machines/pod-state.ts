// Where a pod is in its life. Its object decides while it is watched; otherwise reports do.
import { SECOND_MS } from '../schemas/duration.js';
import type { Failure, Mount, OperationName, Pod } from './actual-state.js';
import { isSnapshot, latest, NEVER } from './evidence.js';

/** Assumed when only Events tell of a pod that is stopping. */
const DEFAULT_GRACE_MS = 30 * SECOND_MS;

/** Without UIDs a name can stand for several pods in turn; the newest was scheduled last. */
const incarnationAt = (pod: Pod): number => pod.operations.schedule?.succeededAt ?? NEVER;

/** When a report said that `step` ended, unless the object or a later pod says otherwise. */
function reportedEnd(pod: Pod, at: number | undefined): number | undefined {
  if (at === undefined || pod.object?.via === 'watch') return undefined;
  const isCurrent = pod.uid !== undefined || at > incarnationAt(pod);
  return isCurrent && at > (pod.object?.at ?? NEVER) ? at : undefined;
}

function succeededAt(pod: Pod, step: OperationName): number | undefined {
  const at = pod.operations[step]?.succeededAt;
  return at !== undefined && at >= incarnationAt(pod) ? at : undefined;
}

export function removedAt(pod: Pod): number | undefined {
  return pod.object?.deleted ? pod.object.at : reportedEnd(pod, pod.operations.remove?.succeededAt);
}

export const isGone = ({ pod, podAbsent }: Mount): boolean =>
  podAbsent || removedAt(pod) !== undefined;

export const isTerminating = (pod: Pod): boolean =>
  pod.object?.deletingAt !== undefined ||
  reportedEnd(pod, pod.operations.remove?.started?.lastAt) !== undefined;

/** Its containers have ended and will not restart. */
export const isFinished = (pod: Pod): boolean =>
  pod.object?.phase === 'Succeeded' ||
  pod.object?.phase === 'Failed' ||
  reportedEnd(pod, pod.operations.stop?.succeededAt) !== undefined;

/** When a container last started, if that is known. */
export const startedAt = (pod: Pod): number | undefined =>
  latest(pod.object?.startedAt, succeededAt(pod, 'run'));

export function isRunning(pod: Pod): boolean {
  if (isFinished(pod)) return false;
  if (pod.object?.running) return true;
  const runAt = succeededAt(pod, 'run');
  return runAt !== undefined && (!pod.object || (isSnapshot(pod.object) && runAt > pod.object.at));
}

/** Kubelet mounts before it makes the sandbox, so anything later proves every mount. */
export const mountsProvenAt = (pod: Pod): number | undefined =>
  latest(startedAt(pod), succeededAt(pod, 'sandbox'), pod.sandboxedAt);

export const isPastMounts = (pod: Pod): boolean => mountsProvenAt(pod) !== undefined;

/** The attach/detach controller's test: Terminating is not enough, the containers must be down. */
export function needsVolume(mount: Mount): boolean {
  const { pod } = mount;
  if (isGone(mount) || isFinished(pod)) return false;
  if (pod.object?.via !== 'watch' && isUnmounting(mount)) return false;
  return !(pod.object?.deletingAt !== undefined && !pod.object.running);
}

/** Kubelet has begun, failed or finished TearDown since it last mounted. */
export function isUnmounting({ operations }: Mount): boolean {
  const { started, failure, succeededAt: doneAt } = operations.unmount ?? {};
  const unmountAt = latest(started?.lastAt, failure?.lastAt, doneAt);
  const mountAt = latest(operations.mount?.succeededAt, operations.mount?.failure?.lastAt);
  return unmountAt !== undefined && unmountAt >= (mountAt ?? NEVER);
}

/** The end of the grace period, while the pod's containers are being stopped. */
export function graceEndsAt(mount: Mount): number | undefined {
  if (!needsVolume(mount)) return undefined;
  const { pod } = mount;
  if (pod.object) return pod.object.deletingAt;
  const killingAt = reportedEnd(pod, pod.operations.stop?.started?.lastAt);
  return killingAt === undefined ? undefined : killingAt + DEFAULT_GRACE_MS;
}

export const scheduledAt = (pod: Pod): number | undefined =>
  pod.object?.scheduledAt ?? pod.operations.schedule?.succeededAt ?? pod.object?.createdAt;

/** The pod has the volume mounted, and was already on its node at `at`. */
export const isMountedSince = (mount: Mount, at: number): boolean =>
  needsVolume(mount) && isPastMounts(mount.pod) && (scheduledAt(mount.pod) ?? NEVER) <= at;

/** A mount failure that names its error, on a pod that is still waiting to start. */
export function blockingMountFailure(mount: Mount): Failure | undefined {
  if (isPastMounts(mount.pod) || !needsVolume(mount)) return undefined;
  return mount.operations.mount?.failure;
}

export const isOnDeadNode = ({ node }: Pick<Mount, 'node'>): boolean =>
  node !== undefined && (node.ready === false || node.deleted === true);
