// Fires when a claim that should get a PV stays Pending for the timeout. Ends when the claim is
// bound or deleted, or no pod wants it any more. Volume chart: `lifecycle.provisioning.stalled`.

import { MINUTE_MS } from '../../schemas/duration.js';
import { isCut, snapshotFailure, snapshotGuards } from '../snapshot-guards.js';
import { NO_PROVISIONER, takenByProvisioner, whyUnbound } from './binding.js';
import {
  CLAIM_NEEDS,
  claimResolution,
  hasEvents,
  inController,
  PLAIN_QUOTING,
  someOf,
  volumeObjects,
} from './common.js';
import type { Explanation, Subject, Verdict, VolumeRuleDefinition } from './rule.js';
import { advice, describeObject, driverLog } from './steps.js';

const isUnready = ({ volume, snapshot }: Subject): boolean =>
  snapshot ? !snapshotGuards.snapshotIsReady(snapshot) : volume.tags.includes('provisioning');

/** The snapshot or claim that it is to be filled from, while that cannot be read. */
const awaitedSource = ({ dataSource }: Verdict): Subject | undefined =>
  dataSource && isUnready(dataSource) ? dataSource : undefined;

function waitsForSource(verdict: Verdict): Explanation | undefined {
  const { snapshot, volume } = awaitedSource(verdict) ?? {};
  const name = verdict.volume.claims.find(({ dataSource }) => dataSource)?.dataSource?.name;
  const label = `${verdict.namespace}/${name}`;
  if (snapshot) {
    const state = isCut(snapshot) ? 'is cut but not ready yet' : 'has not been cut';
    return {
      cause: `The restore waits for its source, snapshot ${label}, which ${snapshotGuards.snapshotIsGone(snapshot) ? 'is deleted' : state}.`,
      steps: [
        describeObject(
          'See how the snapshot stands. The restore begins by itself once it is ready.',
          'volumesnapshot',
          label,
        ),
      ],
    };
  }
  return (
    volume && {
      cause: `The clone waits for its source, claim ${label}, which is still Pending.`,
      steps: [describeObject("Read the source claim's Events.", 'pvc', label)],
    }
  );
}

/** A table shows neither the claim's class nor its Events. */
function unexplained({ volume, claim, driver, cluster }: Verdict): Explanation | undefined {
  if (driver !== undefined || hasEvents(volume.operations.provision)) return undefined;
  const className = volume.claims[0]?.storageClass;
  const shown = cluster.storageClasses().map(({ name }) => name);
  if (className && shown.length > 0)
    return {
      cause: `The claim's class, ${className}, most likely does not exist: the input shows only ${someOf(shown)}.`,
      steps: [
        describeObject('See whether it exists.', 'storageclass', className),
        advice(
          'If not, create the StorageClass, or create the Pending claim again with a storageClassName that exists.',
        ),
      ],
      isGuess: true,
    };
  return {
    cause:
      "The input does not show why. The likeliest cause is that no provisioner serves the claim's class: it has none, or the class or its driver is not installed. With WaitForFirstConsumer, Pending is normal until a pod uses the claim.",
    steps: [
      describeObject("Read the claim's Events, and pass them to volstate check.", 'pvc', claim),
      advice(
        'If they name no class, set a default StorageClass, or create a PV that matches the claim.',
      ),
      advice('If they wait for a provisioner, install that driver.'),
    ],
    isGuess: true,
  };
}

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
  causedBy: ({ dataSource }) =>
    dataSource?.snapshot?.findings?.['snapshot-stalled'] ??
    dataSource?.volume.findings?.['provision-stalled'],
  origin: (verdict, parties) => {
    const { snapshot, volume } = awaitedSource(verdict) ?? {};
    if (snapshot)
      return { layer: 'sidecar', failure: snapshotFailure(snapshot), topic: 'snapshot', volume };
    return volume
      ? { layer: 'controller', failure: volume.operations.provision?.failure, volume }
      : inController(verdict, parties);
  },
  resolution: claimResolution,
  step: 'provision',
  failure: ({ volume }) => volume.operations.provision?.failure,
  quoting: {
    ...PLAIN_QUOTING,
    hints: ({ volume, notes }) => {
      const taken = takenByProvisioner(volume);
      return [
        ...notes,
        ...(taken ? [taken] : (volume.operations.provision?.started?.evidence ?? [])),
      ];
    },
  },
  holders: null,
  evidence: (subject, { failure }) => ({
    ...volumeObjects(subject),
    messages: failure ? [] : subject.volume.operations.provision?.started?.evidence,
  }),
  summary: ({ claim = 'a claim' }) => `${claim} stays Pending`,
  explain: (verdict) =>
    waitsForSource(verdict) ?? whyUnbound(verdict.volume, verdict.cluster) ?? unexplained(verdict),
  fetch: null,
  runbook: {
    meaning: 'A claim stays Pending.',
    severity: 'warning',
    healthy: 'A WaitForFirstConsumer claim that no pod wants yet.',
    usualCause: 'No provisioner has answered: it is not running, or the class names another.',
    steps: ({ claim, driver }, verdict) => [
      ...(hasEvents(verdict?.volume.operations.provision)
        ? []
        : [describeObject("Read the claim's Events.", 'pvc', claim)]),
      ...(driver === NO_PROVISIONER ? [] : [driverLog(driver, 'provisioner')]),
    ],
  },
};
