import type { Snapshot } from './actual-state.js';
import { evidenceRegion, setupChart, verdict, waits } from './chart.js';
import { snapshotGuards, snapshotTimeouts } from './snapshot-guards.js';

const { createMachine, firstThatHolds, chartOf } = setupChart({
  conditions: snapshotGuards,
  timeouts: snapshotTimeouts,
  clockOf: ({ volume }: Snapshot) => volume.clock,
});

/** One snapshot of a volume, from its request to its deletion. */
export const snapshotMachine = createMachine({
  id: 'snapshot',
  description: 'A VolumeSnapshot and its content.',
  context: { now: 0, timers: [] },
  type: 'parallel',
  states: {
    lifecycle: {
      description: 'Cut, process, keep, delete. A relist may skip steps.',
      initial: 'absent',
      on: firstThatHolds('snapshot.lifecycle', [
        { guard: 'snapshotIsBeingDeleted', target: '.deleting' },
        { guard: 'snapshotIsGone', target: '.absent' },
        { guard: 'snapshotIsReady', target: '.ready' },
        { guard: 'snapshotIsCut', target: '.processing' },
        { guard: 'snapshotIsRequested', target: '.cutting' },
        { guard: 'noSnapshotIsKnown', target: '.absent' },
      ]),
      states: {
        absent: {
          description: 'No VolumeSnapshot is known to exist. Its content may be retained.',
          tags: ['resting', 'idle'],
        },
        cutting: {
          description: 'It is asked for, and the storage system has not taken it yet.',
          tags: 'snapshotting',
          initial: 'requested',
          states: {
            requested: {
              description: 'CreateSnapshot is due, under way or being retried.',
              ...waits('cutTimeout', 'stalled'),
            },
            stalled: { description: 'It is not taken.', ...verdict('snapshot-stalled') },
          },
        },
        processing: {
          description: 'It is taken, but cannot be restored from yet.',
          tags: 'snapshotting',
          initial: 'uploading',
          states: {
            uploading: {
              description: 'A large one takes long, so only a new error shortens the wait.',
              ...waits('readyTimeout', 'stalled'),
            },
            stalled: { description: 'It does not become ready.', ...verdict('snapshot-stalled') },
          },
        },
        ready: { description: 'It can be restored from.', tags: ['resting', 'readyToUse'] },
        deleting: {
          description: 'The snapshot or its content is Terminating.',
          initial: 'requested',
          states: {
            requested: {
              description: 'DeleteSnapshot is due, under way or being retried.',
              ...waits('snapshotDeleteTimeout', 'stalled'),
            },
            stalled: { description: 'It does not go.', ...verdict('snapshot-stalled') },
          },
        },
      },
    },

    evidence: evidenceRegion,
  },
});

export const snapshotChart = chartOf(snapshotMachine);
