import { type Chart, RESTING, setupChart, verdict } from './chart.js';
import type { VolumeFacts } from './knowledge.js';
import { volumeGuards, volumeWaits } from './volume-guards.js';

/** The volume itself: its claim and PV, from provisioning to deletion. */
export const volumeMachine = setupChart({
  guards: volumeGuards,
  waits: volumeWaits,
  hearing: (facts: VolumeFacts) => facts.hearing,
}).createMachine({
  id: 'volume',
  description: 'A claim and its PersistentVolume.',
  context: ({ input }) => input,
  on: { observed: { actions: 'observe' } },
  type: 'parallel',
  states: {
    lifecycle: {
      description: 'Provision, bind, release, delete. A relist may skip steps, or start over.',
      initial: 'unknown',
      always: { guard: 'lifeStartedOver', target: '.unknown' },
      states: {
        unknown: {
          description: 'Nothing shows where the claim or the PV stands.',
          tags: RESTING,
          always: [
            { guard: 'claimWaitsForConsumer', target: 'waitingForConsumer' },
            { guard: 'claimWantsVolume', target: 'provisioning' },
          ],
        },
        waitingForConsumer: {
          description: 'WaitForFirstConsumer: Pending by design until a pod is placed.',
          tags: RESTING,
          always: { guard: 'claimWantsVolume', target: 'provisioning' },
        },
        provisioning: {
          description: 'The claim is Pending and should get a PV now.',
          initial: 'pending',
          always: { guard: 'claimIsBound', target: 'bound' },
          states: {
            pending: {
              description: 'A PV is being made or matched.',
              after: { provisionTimeout: 'stalled' },
            },
            stalled: { description: 'The claim stays Pending.', ...verdict('provision-stalled') },
          },
        },
        bound: {
          description: 'Bound. A claim or PV that is Terminating stays here while it is protected.',
          tags: RESTING,
          always: { guard: 'claimIsGone', target: 'released' },
        },
        released: {
          description: 'No claim has the PV: it is Available, retained, or waits for a detach.',
          tags: RESTING,
          always: { guard: 'deleteIsDue', target: 'deleting' },
        },
        deleting: {
          description: 'Nothing holds the claim or the PV any more, and it should go.',
          initial: 'pending',
          always: { guard: 'volumeIsDeleted', target: 'deleted' },
          states: {
            pending: {
              description: 'The delete is under way, or being retried.',
              after: { deleteTimeout: 'stalled' },
            },
            stalled: { description: 'It does not go.', ...verdict('delete-stalled') },
          },
        },
        deleted: { description: 'The claim and the PV are gone.', tags: RESTING },
      },
    },

    size: {
      description: 'Expansion. The claim stays Bound throughout.',
      initial: 'steady',
      states: {
        steady: {
          description: 'Nothing shows an expansion under way.',
          tags: RESTING,
          always: { guard: 'moreSpaceIsRequested', target: 'resizing' },
        },
        resizing: {
          description: 'The request exceeds the capacity.',
          initial: 'expanding',
          always: [
            { guard: 'resizeIsOver', target: 'steady' },
            { guard: 'onlyFileSystemIsLeft', target: 'fileSystemResizePending' },
          ],
          states: {
            expanding: {
              description: 'The resizer or kubelet is at work.',
              after: { resizeTimeout: 'stalled' },
            },
            stalled: { description: 'Expansion fails or hangs.', ...verdict('resize-stalled') },
          },
        },
        fileSystemResizePending: {
          description: 'The disk has grown; the file system follows when a pod mounts it.',
          tags: RESTING,
          always: { guard: 'resizeGoesOn', target: 'resizing' },
        },
      },
    },

    access: {
      description: 'A single-node volume belongs on one node at a time.',
      initial: 'respected',
      states: {
        respected: {
          description: 'Nothing shows it on more nodes than its access modes allow.',
          tags: RESTING,
          always: { guard: 'attachedToTwoNodes', target: 'overlapping' },
        },
        overlapping: {
          description: 'Two nodes are recorded as having it.',
          initial: 'settling',
          always: { guard: 'attachedToOneNode', target: 'respected' },
          states: {
            settling: {
              description: 'Word of the detach may still be on its way.',
              after: { overlapSettling: 'confirmed' },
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
          tags: RESTING,
          always: { guard: 'volumeIsMissing', target: 'missing' },
        },
        missing: {
          description: 'The PV is deleted, or the storage system does not know the disk.',
          initial: 'settling',
          always: { guard: 'volumeIsBackOrUnneeded', target: 'present' },
          states: {
            settling: {
              description:
                "Word of the claim's deletion, or a retry that works, may be on its way.",
              after: { lossSettling: 'lost' },
            },
            lost: { description: 'It is gone while still referred to.', ...verdict('volume-lost') },
          },
        },
      },
    },
  },
});

export const volumeChart: Chart<VolumeFacts> = {
  machine: volumeMachine,
  waits: volumeWaits,
};
