// The snapshot controller and csi-snapshotter, and what a user does with one snapshot.
import { SECOND_MS } from '../../schemas/duration.js';
import { type Cluster, snapshotExists } from './cluster.js';
import { UPLOAD_MS } from './faults.js';
import type { MessageName } from './messages.js';
import { SIDECAR_TIMEOUT_MS } from './periods.js';
import {
  type Actor,
  fails,
  HANGS,
  type Operation,
  type Situation,
  type Step,
  set,
} from './step.js';

/** The Event comes once, and the error stays in the status until the snapshot is ready. */
const errs = (story: string, name: MessageName, afterMs?: number): Operation['blocked'] => ({
  story,
  afterMs,
  says: [{ name }],
  repeats: false,
  leaves: set({ snapshotError: name }),
});

export const snapshotter: Actor = function* ({ cluster, fault }) {
  const { snapshot, snapshotDeleting } = cluster;
  if (!snapshotExists(cluster)) return;
  if (snapshotDeleting) {
    const isStuck = fault === 'snapshot-delete-fails' && snapshot !== 'requested';
    yield {
      key: 'snapshot-delete',
      withinMs: SIDECAR_TIMEOUT_MS,
      story: 'the snapshot is removed',
      apply: set({ snapshot: 'gone', snapshotError: null }),
      blocked: isStuck
        ? fails('DeleteSnapshot fails', { name: 'snapshotDeleteFailed' })
        : undefined,
    };
  } else if (snapshot === 'requested') {
    yield {
      story: 'the snapshot gets its content',
      says: [{ name: 'creatingSnapshot' }],
      apply: set({ snapshot: 'bound' }),
    };
  } else if (snapshot === 'bound') {
    yield {
      key: 'snapshot-cut',
      withinMs: SIDECAR_TIMEOUT_MS,
      story: 'the snapshot is cut',
      says: [{ name: 'snapshotCreated' }],
      apply: set({ snapshot: 'cut' }),
      blocked:
        fault === 'snapshot-fails' ? errs('CreateSnapshot fails', 'snapshotFailed') : undefined,
    };
  } else if (snapshot === 'cut') {
    // Readiness is polled, and the first poll comes a second after the cut.
    const failure =
      fault === 'snapshot-upload-fails'
        ? errs('the upload fails', 'uploadFailed', SECOND_MS)
        : undefined;
    yield {
      key: 'snapshot-upload',
      withinMs: SIDECAR_TIMEOUT_MS,
      storageMs: UPLOAD_MS,
      story: 'the snapshot is ready',
      says: [{ name: 'snapshotReady' }],
      apply: set({ snapshot: 'ready', snapshotError: null }),
      blocked: fault === 'snapshot-never-ready' ? HANGS : failure,
    };
  }
};

export function* snapshotSteps({ cluster, fault }: Situation): Iterable<Step> {
  const { claim, claimDeleting, snapshot, snapshotDeleting } = cluster;
  const isRare = !fault?.startsWith('snapshot-');
  if (snapshot === 'none' && claim === 'bound' && !claimDeleting)
    yield { story: 'a snapshot is asked for', isRare, apply: set({ snapshot: 'requested' }) };
  if (snapshotExists(cluster) && !snapshotDeleting)
    yield { story: 'the snapshot is deleted', isRare, apply: set({ snapshotDeleting: true }) };
}

export function* snapshotMishaps(cluster: Cluster): Iterable<Step> {
  if (cluster.snapshot !== 'bound' || cluster.snapshotDeleting || cluster.snapshotError) return;
  yield {
    story: 'CreateSnapshot fails once',
    says: [{ name: 'snapshotFailed' }],
    apply: set({ snapshotError: 'snapshotFailed' }),
  };
}
