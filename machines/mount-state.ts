// What the facts say about one volume in one pod.
import { controllerStage } from './attachment-guards.js';
import { isAttached, isLost } from './attachment-state.js';
import { exists, latest, matters, NEVER, recurs } from './evidence.js';
import type { Failure, MountFacts, MountView, PodVolumeFacts } from './knowledge.js';
import {
  isFinished,
  isGone,
  isPastMounts,
  isTerminating,
  isUnmounting,
  removedAt,
} from './pod-state.js';
import { remembered } from './remembered.js';

export const MOUNT_STAGES = [
  'unscheduled',
  'waitingForVolume',
  'mounting',
  'mounted',
  'stopping',
  'tearingDown',
  'done',
] as const;
export type MountStage = (typeof MOUNT_STAGES)[number];

export const podVolumes = (facts: MountFacts): PodVolumeFacts[] => [facts, ...facts.siblings];

export const namedFailure = ({ mount }: PodVolumeFacts): Failure | undefined =>
  mount.known.trails.mount?.failure;

/** When the last of the pod's volumes was attached. */
export const attachedAt = (facts: MountFacts): number | undefined =>
  latest(...podVolumes(facts).map(({ mount }) => mount.attachment?.known.attachedAt));

/** Kubelet's bare timeout, unless an attach that ended later explains it. */
export function bareTimeout(one: PodVolumeFacts, pod: MountFacts): Failure | undefined {
  const failure = one.mount.known.trails.wait?.failure;
  return failure && failure.lastAt > (attachedAt(pod) ?? NEVER) ? failure : undefined;
}

/** The volume cannot be mounted yet, for a reason that has its own rule. */
export function isHeldUp({ volume, mount }: PodVolumeFacts): boolean {
  if (mount.known.unused) return false;
  if (isLost(volume)) return true;
  if (!mount.attachment) return false;
  const stage = controllerStage({ volume, here: mount.attachment });
  return stage !== 'attached' && stage !== 'detached';
}

function isSetUp({ known: { trails } }: MountView): boolean {
  const doneAt = trails.mount?.succeededAt;
  return doneAt !== undefined && !trails.mount?.failure && !trails.wait?.failure;
}

/** How strongly the facts point at this volume as the one that keeps the pod waiting. */
export function suspicion(one: PodVolumeFacts, pod: MountFacts): number {
  const failure = namedFailure(one);
  if (one.mount.known.unused || isSetUp(one.mount)) return 0;
  if (failure && recurs(failure)) return 5;
  if (matters(failure)) return 4;
  if (bareTimeout(one, pod)) return 3;
  if (!one.volume.perPod) return 2;
  return failure ? 1 : 0;
}

function isScheduled({ pod, known, attachment }: MountView): boolean {
  if (pod.object?.via === 'watch') return pod.object.node !== undefined;
  const { failure, succeededAt } = pod.trails.schedule ?? {};
  const reachedNodeAt = latest(
    succeededAt,
    known.trails.mount?.failure?.lastAt,
    known.trails.wait?.failure?.lastAt,
    attachment?.known.trails.attach?.failure?.lastAt,
    attachment?.known.attachedAt,
  );
  if (failure) return pod.object?.node !== undefined || (reachedNodeAt ?? NEVER) >= failure.lastAt;
  return pod.node !== undefined || reachedNodeAt !== undefined;
}

/** Kubelet says that volumes keep the pod or its directory, and has not since let it go. */
export function teardownFailure({ pod }: MountView): Failure | undefined {
  const failure = pod.trails.teardown?.failure;
  return failure && failure.lastAt > (removedAt(pod) ?? NEVER) ? failure : undefined;
}

/** A pod that is only pulling an image has nothing running, yet kubelet has not stopped it. */
function hasStopped({ pod }: MountView): boolean {
  const { object } = pod;
  if (!object || object.running) return false;
  return isFinished(pod) || object.terminated === true || !isPastMounts(pod);
}

/** The node is known to have let go of this volume. */
function isReleased({ known, node, attachment }: MountView): boolean {
  if (known.trails.unmount?.succeededAt !== undefined && !known.trails.unmount.failure) return true;
  if (!attachment || !exists(node) || attachment.known.inUseSince !== undefined) return false;
  return attachment.known.attachedAt !== undefined || isAttached(attachment);
}

function terminatingStage({ volume, mount }: MountFacts): MountStage {
  const { pod, known } = mount;
  if (pod.node === undefined && pod.object?.via === 'watch') return 'done';
  const heldByOtherThings = pod.object?.finalizers?.length || pod.trails.stop?.failure;
  if (!hasStopped(mount) || heldByOtherThings) return 'stopping';
  const { mount: setUp, wait, unmount } = known.trails;
  const canHoldPod = !volume.perPod || setUp?.failure || wait?.failure || unmount?.failure;
  return canHoldPod && !known.unused && !isReleased(mount) ? 'tearingDown' : 'done';
}

export const mountStage = remembered((facts: MountFacts): MountStage => {
  const { mount } = facts;
  if (teardownFailure(mount)) return 'tearingDown';
  if (isGone(mount)) return 'done';
  if (isTerminating(mount.pod)) return terminatingStage(facts);
  if (isFinished(mount.pod) || (!mount.pod.object && isUnmounting(mount))) return 'done';
  if (isPastMounts(mount.pod) || isSetUp(mount)) return 'mounted';
  if (!isScheduled(mount)) return 'unscheduled';
  const failure = namedFailure(facts);
  if (failure?.problem === 'deviceMissing') return 'mounting';
  if (isHeldUp(facts)) return 'waitingForVolume';
  const failsByItself = failure !== undefined && recurs(failure);
  return !failsByItself && facts.siblings.some(isHeldUp) ? 'waitingForVolume' : 'mounting';
});
