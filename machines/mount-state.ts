// What the actual state says about one volume in one pod.
import type { Failure, Mount } from './actual-state.js';
import { latest, matters, NEVER, recurs } from './evidence.js';
import { isGone, isPastMounts, removedAt } from './pod-state.js';

/** The mounts that keep the pod waiting together: all of its own, until it is past them. */
export const podMounts = (mount: Mount): readonly Mount[] =>
  isPastMounts(mount.pod) || isGone(mount) ? [mount] : mount.pod.mounts;

export const siblingsOf = (mount: Mount): Mount[] =>
  podMounts(mount).filter((each) => each !== mount);

export const namedFailure = ({ operations }: Mount): Failure | undefined =>
  operations.mount?.failure;

/** When the last of the pod's volumes was attached. */
export const attachedAt = (mount: Mount): number | undefined =>
  latest(...podMounts(mount).map(({ attachment }) => attachment?.attachedAt));

/** Kubelet's bare timeout, unless an attach that ended later explains it. */
export function bareTimeout(mount: Mount): Failure | undefined {
  const failure = mount.operations.wait?.failure;
  return failure && failure.lastAt > (attachedAt(mount) ?? NEVER) ? failure : undefined;
}

export const isSetUp = ({ operations: { mount, wait } }: Mount): boolean =>
  mount?.succeededAt !== undefined && !mount.failure && !wait?.failure;

/** How strongly the facts point at this volume as the one that keeps the pod waiting. */
export function suspicion(mount: Mount): number {
  const failure = namedFailure(mount);
  if (mount.unused || isSetUp(mount)) return 0;
  if (failure && recurs(failure)) return 5;
  if (matters(failure)) return 4;
  if (bareTimeout(mount)) return 3;
  if (!mount.volume.perPod) return 2;
  return failure ? 1 : 0;
}

/** Kubelet says that volumes keep the pod or its directory, and has not since let it go. */
export function teardownFailure({ pod }: Mount): Failure | undefined {
  const failure = pod.operations.teardown?.failure;
  return failure && failure.lastAt > (removedAt(pod) ?? NEVER) ? failure : undefined;
}
