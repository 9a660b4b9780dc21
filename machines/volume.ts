import type { Volume } from './actual-state.js';
import { evidenceRegion, setupChart, verdict, waits } from './chart.js';
import { volumeGuards, volumeTimeouts } from './volume-guards.js';

const { createMachine, firstThatHolds, chartOf } = setupChart({
  conditions: volumeGuards,
  timeouts: volumeTimeouts,
  clockOf: (volume: Volume) => volume.clock,
});

/** The volume itself: its claim and PV, from provisioning to deletion. */
export const volumeMachine = createMachine({
  id: 'volume',
  description: 'A claim and its PersistentVolume.',
  context: { now: 0, timers: [] },
  type: 'parallel',
  states: {
    lifecycle: {
      description: 'Provision, bind, release, delete. A relist may skip steps, or start over.',
      initial: 'unknown',
      on: firstThatHolds('volume.lifecycle', [
        { guard: 'claimDeletionIsDue', target: '.deleting' },
        { guard: 'deletionWaitsForDetach', target: '.released' },
        { guard: 'volumeDeletionIsDue', target: '.deleting' },
        { guard: 'claimWaitsForConsumer', target: '.waitingForConsumer' },
        { guard: 'claimWantsVolume', target: '.provisioning' },
        { guard: 'claimIsPending', target: '.unknown' },
        { guard: 'claimWasBound', target: '.bound' },
        { guard: 'volumeIsUnclaimed', target: '.released' },
        // From here on neither object exists, as far as is known.
        { guard: 'volumeIsGone', target: '.deleted' },
        { guard: 'deletionFails', target: '.deleting' },
        { guard: 'claimIsGone', target: '.deleted' },
        { guard: 'provisioningIsReported', target: '.provisioning' },
        { guard: 'provisioningSucceeded', target: '.bound' },
        { guard: 'waitForConsumerIsReported', target: '.waitingForConsumer' },
        { guard: 'nothingIsKnown', target: '.unknown' },
      ]),
      states: {
        unknown: {
          description: 'Nothing shows where the claim or the PV stands.',
          tags: ['resting', 'unknown', 'idle'],
        },
        waitingForConsumer: {
          description: 'WaitForFirstConsumer: Pending by design until a pod is placed.',
          tags: ['resting', 'waitingForConsumer', 'waiting'],
        },
        provisioning: {
          description: 'The claim is Pending and should get a PV now.',
          tags: 'provisioning',
          initial: 'pending',
          states: {
            pending: {
              description: 'A PV is being made or matched.',
              ...waits('provisionTimeout', 'stalled'),
            },
            stalled: { description: 'The claim stays Pending.', ...verdict('provision-stalled') },
          },
        },
        bound: {
          description: 'Bound. A claim or PV that is Terminating stays here while it is protected.',
          tags: ['resting', 'bound'],
        },
        released: {
          description: 'No claim has the PV: it is Available, retained, or waits for a detach.',
          tags: ['resting', 'released'],
        },
        deleting: {
          description: 'Nothing holds the claim or the PV any more, and it should go.',
          tags: 'deleting',
          initial: 'pending',
          states: {
            pending: {
              description: 'The delete is under way, or being retried.',
              ...waits('deleteTimeout', 'stalled'),
            },
            stalled: { description: 'It does not go.', ...verdict('delete-stalled') },
          },
        },
        deleted: {
          description: 'The claim and the PV are gone.',
          tags: ['resting', 'gone', 'idle'],
        },
      },
    },

    size: {
      description: 'Expansion. The claim stays Bound throughout.',
      initial: 'steady',
      on: firstThatHolds('volume.size', [
        { guard: 'onlyFileSystemIsLeft', target: '.fileSystemResizePending' },
        { guard: 'moreSpaceIsRequested', target: '.resizing' },
        { guard: 'resizeIsOver', target: '.steady' },
      ]),
      states: {
        steady: {
          description: 'Nothing shows an expansion under way.',
          tags: ['resting', 'idle'],
        },
        resizing: {
          description: 'The request exceeds the capacity.',
          tags: 'resizing',
          initial: 'expanding',
          states: {
            expanding: {
              description: 'The resizer or kubelet is at work.',
              ...waits('resizeTimeout', 'stalled'),
            },
            stalled: { description: 'Expansion fails or hangs.', ...verdict('resize-stalled') },
          },
        },
        fileSystemResizePending: {
          description: 'The disk has grown; the file system follows when a pod mounts it.',
          tags: ['resting', 'waiting'],
        },
      },
    },

    access: {
      description: 'A single-node volume belongs on one node at a time.',
      initial: 'respected',
      states: {
        respected: {
          description: 'Nothing shows it on more nodes than its access modes allow.',
          tags: ['resting', 'idle'],
          always: { guard: 'attachedToTwoNodes', target: 'overlapping' },
        },
        overlapping: {
          description: 'Two nodes are recorded as having it.',
          tags: 'suspect',
          initial: 'settling',
          always: { guard: 'attachedToOneNode', target: 'respected' },
          states: {
            settling: {
              description: 'Word of the detach may still be on its way.',
              ...waits('overlapSettling', 'confirmed'),
            },
            confirmed: { description: 'Both can write to it.', ...verdict('double-attach') },
          },
        },
      },
    },

    backing: {
      description: 'What a claim or pod refers to must exist.',
      initial: 'present',
      states: {
        present: {
          description: 'Nothing says that the PV or the disk is missing.',
          tags: ['resting', 'idle'],
          always: { guard: 'volumeIsMissing', target: 'missing' },
        },
        missing: {
          description: 'The PV is deleted, or the storage system does not know the disk.',
          tags: ['missing', 'suspect'],
          initial: 'settling',
          always: { guard: 'volumeIsBackOrUnneeded', target: 'present' },
          states: {
            settling: {
              description:
                "Word of the claim's deletion, or a retry that works, may be on its way.",
              ...waits('lossSettling', 'lost'),
            },
            lost: { description: 'It is gone while still referred to.', ...verdict('volume-lost') },
          },
        },
      },
    },

    evidence: evidenceRegion,
  },
});

export const volumeChart = chartOf(volumeMachine);
