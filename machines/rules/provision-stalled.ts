// Fires when a claim that should get a PV stays Pending for the timeout. Ends when the claim is
// bound or deleted, or no pod wants it any more. Volume chart: `lifecycle.provisioning.stalled`.

import { MINUTE_MS } from '../../schemas/duration.js';
import {
  CLAIM_NEEDS,
  claimResolution,
  inController,
  PLAIN_QUOTING,
  volumeObjects,
} from './common.js';
import type { VolumeRuleDefinition } from './rule.js';
import { describeObject, driverLog } from './steps.js';

export const provisionStalled: VolumeRuleDefinition<'provision-stalled'> = {
  timeoutMs: 5 * MINUTE_MS,
  // Only its class or its Events tell a claim that is stuck from one that waits for a consumer.
  needs: {
    ...CLAIM_NEEDS,
    live: {
      anyOf: [['PersistentVolumeClaim', 'StorageClass'], ['event'], ['controllerLog']],
      text: 'PersistentVolumeClaims and StorageClasses, or Events',
    },
    undecided: {
      text: "the Pending claim's Events or StorageClass",
      matches: ({ claims, tags }) =>
        claims.some(
          ({ deleted, phase, deletingAt }) => !deleted && !deletingAt && phase === 'Pending',
        ) && tags.includes('unknown'),
    },
  },
  scope: 'instance',
  claimPhase: 'Pending',
  isStuck: true,
  severity: () => 'warning',
  isSeverityFixed: false,
  causedBy: null,
  origin: inController,
  resolution: claimResolution,
  failure: ({ volume }) => volume.operations.provision?.failure,
  quoting: PLAIN_QUOTING,
  holders: null,
  evidence: (subject, { failure }) => ({
    ...volumeObjects(subject),
    messages: failure ? [] : subject.volume.operations.provision?.started?.evidence,
  }),
  summary: ({ claim = 'a claim' }) => `${claim} stays Pending`,
  explain: null,
  fetch: null,
  runbook: {
    meaning: 'A claim stays Pending.',
    severity: 'warning',
    healthy: 'A WaitForFirstConsumer claim that no pod wants yet.',
    usualCause: 'No provisioner has answered: it is not running, or the class names another.',
    steps: ({ claim, driver }) => [
      describeObject("Read the claim's Events.", 'pvc', claim),
      driverLog(driver, 'provisioner'),
    ],
  },
};
