import type { Volume } from './actual-state.js';
import { evidenceRegion, setupChart, verdict, waits } from './chart.js';
import { volumeGuards, volumeRechecks, volumeTimeouts } from './volume-guards.js';

const { createMachine, firstThatHolds, chartOf } = setupChart({
  conditions: volumeGuards,
  timeouts: volumeTimeouts,
  clockOf: (volume: Volume) => volume.clock,
  recheckAt: volumeRechecks,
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
          description: 'No pod that is at work holds the claim or the PV, and it should go.',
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

    attributes: {
      description: 'A change of VolumeAttributesClass.',
      initial: 'steady',
      on: firstThatHolds('volume.attributes', [
        { guard: 'otherClassIsRequested', target: '.modifying' },
        { guard: 'modificationIsOver', target: '.steady' },
      ]),
      states: {
        steady: { description: 'Nothing shows a change under way.', tags: ['resting', 'idle'] },
        modifying: {
          description: 'The claim asks for a class that the volume does not have.',
          initial: 'requested',
          states: {
            requested: {
              description: 'The resizer is at work, or waits for the class to exist.',
              ...waits('modifyTimeout', 'stalled'),
            },
            stalled: { description: 'The change fails or hangs.', ...verdict('modify-stalled') },
          },
        },
      },
    },

    retries: {
      description: 'Replacing a pod that cannot start does not restart the wait.',
      initial: 'none',
      on: firstThatHolds('volume.retries', [
        // The next pod's node has to attach first, and a failed try there is no recovery.
        { guard: 'mountFailsAcrossPods', target: '.mounting' },
        { guard: 'attachFailsAcrossPods', target: '.attaching' },
        { guard: 'handoverFailsAcrossPods', target: '.waitingForDetach' },
        { guard: 'nothingFailsAcrossPods', target: '.none' },
      ]),
      states: {
        none: { description: 'No pod has left a failure to the next.', tags: ['resting', 'idle'] },
        attaching: {
          description: 'A pod left while the attach was failing.',
          initial: 'retrying',
          states: {
            retrying: {
              description: 'The attach may work for the next pod.',
              ...waits('attachRunTimeout', 'stalled'),
            },
            stalled: { description: 'It fails for pod after pod.', ...verdict('attach-stalled') },
          },
        },
        mounting: {
          description: 'A pod left while the mount was failing.',
          initial: 'retrying',
          states: {
            retrying: {
              description: 'The mount may work for the next pod.',
              ...waits('mountRunTimeout', 'stalled'),
            },
            stalled: { description: 'It fails for pod after pod.', ...verdict('mount-stalled') },
          },
        },
        waitingForDetach: {
          description: 'A pod left while another node held the volume.',
          initial: 'retrying',
          states: {
            retrying: {
              description: 'The holder may let go for the next pod.',
              ...waits('handoverRunTimeout', 'stalled'),
            },
            stalled: { description: 'Pod after pod is refused.', ...verdict('attached-elsewhere') },
          },
        },
      },
    },

    cycling: {
      description: 'An attach should be of some use before its detach.',
      initial: 'steady',
      states: {
        steady: {
          description: 'Jobs, rollouts and drains are not counted.',
          tags: ['resting', 'idle'],
          always: { guard: 'cyclesComeQuickly', target: 'flapping' },
        },
        flapping: {
          description: 'It is attached and detached over and over.',
          tags: 'flapping',
          ...verdict('attach-flapping'),
          always: { guard: 'cyclesHaveStopped', target: 'steady' },
        },
      },
    },

    health: {
      description: 'A mounted volume should work.',
      initial: 'normal',
      states: {
        normal: {
          description: 'Nothing says that it does not.',
          tags: ['resting', 'idle'],
          always: { guard: 'volumeIsAbnormal', target: 'abnormal' },
        },
        abnormal: {
          description: 'It is said to be abnormal, stale, disconnected or read-only.',
          tags: 'suspect',
          initial: 'reported',
          always: { guard: 'volumeIsWellOrUnmounted', target: 'normal' },
          states: {
            reported: {
              description: 'One report may be a passing fault.',
              ...waits('healthTimeout', 'unhealthy'),
            },
            unhealthy: { description: 'The reports keep coming.', ...verdict('volume-unhealthy') },
          },
        },
      },
    },

    protection: {
      description: 'A claim should outlive the pods that use it.',
      initial: 'kept',
      states: {
        kept: {
          description: 'The claim is not Terminating under a pod that stays.',
          tags: ['resting', 'idle'],
          always: { guard: 'claimIsDeletedInUse', target: 'settling' },
        },
        settling: {
          description: 'The claim is Terminating. Word that its pods are too may be on its way.',
          tags: 'suspect',
          always: { guard: 'podsAreStopping', target: 'kept' },
          ...waits('claimSettling', 'deletedInUse'),
        },
        deletedInUse: {
          description: 'The claim goes when its pods next stop, and the disk may go with it.',
          tags: 'deletedInUse',
          ...verdict('claim-deleted-in-use'),
          always: { guard: 'podsHaveStopped', target: 'lapsed' },
        },
        lapsed: {
          description: 'The pods have stopped, so nothing keeps the claim.',
          tags: ['resting', 'idle', 'deletedInUse'],
          always: { guard: 'claimIsBackOrInUse', target: 'kept' },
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
