// Fires when the scheduler has named a volume as the reason not to place a pod for the timeout.
// Ends when the pod is placed or deleted, or the scheduler gives another reason. Mount chart:
// `lifecycle.unscheduled.unschedulable.stalled`.
import { MINUTE_MS } from '../../schemas/duration.js';
import { isSinglePod } from '../attachment-state.js';
import { needsVolume } from '../pod-state.js';
import { openFinding, PLAIN_QUOTING, podLabels, podResolution } from './common.js';
import type { Holders, Verdict, VolumeRuleDefinition } from './rule.js';
import { describeObject } from './steps.js';

/** The pods that have a ReadWriteOncePod claim. */
function holders({ volume, mount }: Verdict): Holders {
  const mounts = isSinglePod(volume) ? volume.mounts : [];
  const users = mounts.filter((each) => each !== mount && each.pod.node && needsVolume(each));
  const node = users[0]?.pod.node;
  return { holders: [], heldBy: node ? { node, instance: null, pods: podLabels(users) } : null };
}

export const scheduleBlocked: VolumeRuleDefinition<'schedule-blocked'> = {
  timeoutMs: 2 * MINUTE_MS,
  needs: { anyOf: [['Pod'], ['event'], ['controllerLog']], text: 'Pods or Events' },
  scope: 'pod',
  claimPhase: null,
  isStuck: true,
  severity: () => 'warning',
  isSeverityFixed: false,
  causedBy: ({ volume }) =>
    openFinding([volume], 'claim-deleted-in-use') ??
    (isSinglePod(volume) ? openFinding(volume.mounts, 'teardown-stalled') : undefined),
  origin: (_, { failure }) => ({ layer: 'workload', failure }),
  resolution: podResolution,
  failure: ({ mount }) => mount?.pod.operations.schedule?.failure,
  quoting: PLAIN_QUOTING,
  holders,
  evidence: ({ volume }) => ({ objects: volume.claims }),
  summary: ({ pod, claim = 'a volume' }) => `${pod} cannot be scheduled because of ${claim}`,
  explain: null,
  fetch: null,
  runbook: {
    meaning:
      'A pod cannot be placed because of its volume: zone, attach limit, ReadWriteOncePod or a missing claim.',
    severity: 'warning',
    healthy:
      'A pod that only waits for its claim to be provisioned, or for its predecessor to stop within its grace period.',
    usualCause: 'No node can take both the pod and its volume.',
    steps: ({ pod }) => [describeObject("Read the scheduler's reason for each node.", 'pod', pod)],
  },
};
