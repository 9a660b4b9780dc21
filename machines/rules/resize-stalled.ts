// Fires when a claim's request exceeds its capacity for the timeout, unless only the file system is
// left and no pod uses it. Ends when the capacity has caught up, or the claim is deleted. Volume
// chart: `size.resizing.stalled`.
import { MINUTE_MS } from '../../schemas/duration.js';
import { CLAIM_NEEDS, claimResolution, PLAIN_QUOTING, volumeObjects } from './common.js';
import type { VolumeRuleDefinition } from './rule.js';
import { describeObject, driverLog, kubeletLog } from './steps.js';

const FILE_SYSTEM_RESIZE = /NodeExpandVolume|resizeFileSystem|while expanding volume/;

export const resizeStalled: VolumeRuleDefinition<'resize-stalled'> = {
  timeoutMs: 5 * MINUTE_MS,
  needs: CLAIM_NEEDS,
  scope: 'instance',
  claimPhase: null,
  isStuck: true,
  severity: () => 'warning',
  isSeverityFixed: false,
  causedBy: null,
  origin: (_, { failure }) => ({ layer: 'sidecar', failure, topic: 'resize' }),
  resolution: claimResolution,
  failure: ({ volume }) => volume.operations.resize?.failure,
  quoting: PLAIN_QUOTING,
  holders: null,
  evidence: (subject, { failure }) => ({
    ...volumeObjects(subject),
    messages: failure ? [] : subject.volume.operations.resize?.started?.evidence,
  }),
  summary: ({ claim = 'a volume' }) => `${claim} does not grow to its requested size`,
  explain: null,
  fetch: (_, { failure, nodes }) =>
    failure?.via === 'event' && FILE_SYSTEM_RESIZE.test(failure.message)
      ? [kubeletLog(nodes[0], 'it is the file system that does not grow, which is done there')]
      : [],
  runbook: {
    meaning: 'An expansion fails or hangs.',
    severity: 'warning',
    healthy: 'FileSystemResizePending while no pod uses the claim.',
    usualCause: 'No resizer has answered: the driver has none, or it is not running.',
    steps: ({ claim, driver }) => [
      describeObject("Read the claim's conditions and Events.", 'pvc', claim),
      driverLog(driver, 'resizer'),
    ],
  },
};
