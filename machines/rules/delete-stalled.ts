// Fires when a claim or PV that nothing holds, or only finished or stuck pods, is not deleted within
// the timeout. Ends when the object is gone, or something holds it again.
// Volume chart: `lifecycle.deleting.stalled`.
import { MINUTE_MS } from '../../schemas/duration.js';
import type { Mount, Volume } from '../actual-state.js';
import { exists } from '../evidence.js';
import { isOnDeadNode, isTerminating } from '../pod-state.js';
import { claimHolders, podsAreKnown, terminatingClaim } from '../volume-state.js';
import {
  inController,
  openFinding,
  PLAIN_QUOTING,
  podLabel,
  podLabels,
  volumeObjects,
} from './common.js';
import type { Explanation, Verdict, VolumeRuleDefinition } from './rule.js';
import { advice, deleteFinishedPod, describeObject, destructive, driverLog } from './steps.js';

/** No finalizer holds a PV whose deletion was never asked for: its disk has to go first. */
function unreclaimed({ volume, driver }: Verdict): Explanation | undefined {
  const pv = volume.persistentVolumes.find(
    ({ phase, deletingAt }) => (phase === 'Released' || phase === 'Failed') && !deletingAt,
  );
  return (
    pv && {
      cause:
        'The claim is gone, but the provisioner has not reclaimed the disk: it fails to, or is not running.',
      steps: [
        describeObject("Read the PV's Events.", 'pv', pv.name),
        driverLog(driver, 'provisioner'),
      ],
      isOrdinary: true,
    }
  );
}

const MAX_NAMED_PODS = 5;

function whyPodStays(mount: Mount): string {
  const { pod } = mount;
  const { finalizers, workload, phase } = pod.object ?? {};
  if (!isTerminating(pod))
    return `${phase === 'Failed' ? 'has failed' : 'is Completed'}${workload ? ` and is kept by ${workload}` : ''}`;
  if (finalizers?.length)
    return `is Terminating and is held by the finalizer ${finalizers.join(', ')}`;
  if (isOnDeadNode(mount)) return `is Terminating on ${pod.node}, which is not Ready`;
  return `is Terminating, and kubelet on ${pod.node} has not cleaned it up`;
}

const holdersOf = (volume: Volume): Mount[] =>
  terminatingClaim(volume) ? claimHolders(volume) : [];

function heldByPods({ volume }: Verdict): Explanation | undefined {
  const holders = holdersOf(volume);
  if (holders.length === 0) return undefined;
  const named = holders
    .slice(0, MAX_NAMED_PODS)
    .map((each) => `${podLabel(each.pod)} ${whyPodStays(each)}`);
  const more = holders.length > named.length ? [`${holders.length - named.length} more`] : [];
  const stuck = holders.find(({ pod }) => isTerminating(pod));
  const finished = holders.find(({ pod }) => !isTerminating(pod));
  return {
    cause: `A claim stays for as long as a scheduled pod names it, even one that has finished. Pod ${[...named, ...more].join('; ')}.`,
    steps: [
      ...(stuck
        ? [describeObject('See what keeps the pod from going.', 'pod', podLabel(stuck.pod))]
        : []),
      ...(finished ? [deleteFinishedPod(podLabel(finished.pod))] : []),
    ],
  };
}

/** A table shows that the object is Terminating, but not what holds it. */
function heldUnseen({ volume, claim, names }: Verdict): Explanation | undefined {
  const terminating = terminatingClaim(volume);
  const [pv] = volume.persistentVolumes;
  if (terminating && !terminating.usedBy && !podsAreKnown(volume))
    return {
      cause:
        'The likeliest cause is that a pod still names the claim: its pvc-protection finalizer stays for as long as one does, even a Completed one.',
      steps: [
        describeObject('See which pods are under Used By.', 'pvc', claim),
        destructive(
          'Delete those pods, or the Jobs that own them. The claim then goes by itself.',
          'with reclaim policy Delete the disk goes with the claim, and a pod that runs is stopped',
          'the data is no longer wanted',
        ),
      ],
    };
  if (terminating || !pv || pv.phase !== undefined || pv.finalizers) return undefined;
  return {
    cause:
      'The likeliest cause is that its claim still exists: a PV keeps its pv-protection finalizer for as long as it is bound. Otherwise the attacher or the provisioner has not removed its own.',
    steps: [
      describeObject('See which finalizers are left, and which claim it has.', 'pv', names[0]),
      destructive(
        'If that claim still exists, delete it and the pods that use it.',
        'with reclaim policy Delete the disk goes too',
        'the data is no longer wanted',
      ),
    ],
    isGuess: true,
  };
}

export const deleteStalled: VolumeRuleDefinition<'delete-stalled'> = {
  timeoutMs: 5 * MINUTE_MS,
  needs: {
    anyOf: [['PersistentVolume'], ['event'], ['controllerLog']],
    text: 'PersistentVolumes or Events',
  },
  scope: 'instance',
  claimPhase: null,
  isStuck: true,
  severity: () => 'info',
  isSeverityFixed: false,
  // Any of a pod's volumes can keep it, and so the claim, from going.
  causedBy: ({ volume }) =>
    openFinding(
      holdersOf(volume).flatMap(({ pod }) => pod.mounts),
      'teardown-stalled',
    ),
  origin: (verdict, parties) =>
    terminatingClaim(verdict.volume)
      ? { layer: 'objects', place: holdersOf(verdict.volume).find(({ pod }) => isTerminating(pod)) }
      : inController(verdict, parties),
  resolution: ({ volume }) => (volume.persistentVolumes.some(exists) ? 'recovered' : 'gone'),
  step: 'delete',
  failure: ({ volume }) => volume.operations.delete?.failure,
  quoting: PLAIN_QUOTING,
  holders: ({ volume }) => {
    const pods = podLabels(holdersOf(volume));
    return { holders: [], heldBy: pods.length > 0 ? { node: null, instance: null, pods } : null };
  },
  evidence: volumeObjects,
  summary: ({ volume, claim = volume }, subject) =>
    `${terminatingClaim(subject.volume) ? claim : volume} should be deleted but is not`,
  explain: (verdict, { failure }) =>
    heldByPods(verdict) ?? (failure ? undefined : (unreclaimed(verdict) ?? heldUnseen(verdict))),
  fetch: null,
  runbook: {
    meaning:
      'A PV or claim that should go does not, or only finished or stuck pods still hold the claim.',
    severity: 'info',
    healthy:
      'A claim whose pod is within its grace period, a Bound PV, a retained PV, or one that waits for its detach.',
    usualCause:
      'A finalizer has not been removed: its controller is not running, or has not finished.',
    steps: ({ pv, claim, driver }, verdict) => [
      verdict?.volume.claims.some((each) => exists(each) && each.deletingAt !== undefined)
        ? describeObject('See which finalizers are left on the claim.', 'pvc', claim)
        : describeObject('See which finalizers are left.', 'pv', pv),
      driverLog(driver, 'provisioner'),
      advice(
        'As a last resort, remove the finalizer.',
        'Can lose data or leak the disk: nothing cleans up after it. Only when the disk is known to be detached, and gone or unwanted.',
      ),
    ],
  },
};
