// Fires when a claim or PV that nothing holds any more is not deleted within the timeout. Ends when
// the object is gone, or something holds it again. Volume chart: `lifecycle.deleting.stalled`.
import { MINUTE_MS } from '../../schemas/duration.js';
import { exists } from '../evidence.js';
import { inController, PLAIN_QUOTING, volumeObjects } from './common.js';
import type { Explanation, Verdict, VolumeRuleDefinition } from './rule.js';
import { advice, describeObject, driverLog } from './steps.js';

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
  causedBy: null,
  origin: inController,
  resolution: ({ volume }) => (volume.persistentVolumes.some(exists) ? 'recovered' : 'gone'),
  failure: ({ volume }) => volume.operations.delete?.failure,
  quoting: PLAIN_QUOTING,
  holders: null,
  evidence: volumeObjects,
  summary: ({ volume }) => `${volume} should be deleted but is not`,
  explain: (verdict, { failure }) => (failure ? undefined : unreclaimed(verdict)),
  fetch: null,
  runbook: {
    meaning: 'A PV or claim that should go does not.',
    severity: 'info',
    healthy:
      'A claim that a pod still names, a Bound PV, a retained PV, or one that waits for its detach.',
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
