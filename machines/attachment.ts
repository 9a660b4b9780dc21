import type { Attachment } from './actual-state.js';
import {
  attachmentGuards,
  attachmentTimeouts,
  detachActions,
  detachGuards,
} from './attachment-guards.js';
import { retryEndsAt } from './attachment-state.js';
import { evidenceRegion, setupChart, verdict, waits } from './chart.js';

const { createMachine, firstThatHolds, chartOf } = setupChart({
  conditions: attachmentGuards,
  timeouts: attachmentTimeouts,
  clockOf: ({ volume }: Attachment) => volume.clock,
  recheckAt: (attachment) => [retryEndsAt(attachment)],
  guards: detachGuards,
  reducers: detachActions,
});

/** One volume on one node: what the controller does, what kubelet does, and their order. */
export const attachmentMachine = createMachine({
  id: 'attachment',
  description: 'One volume on one node.',
  context: { now: 0, timers: [] },
  on: {
    'volumeAttachment.detachBegan': { actions: 'noteDetachBegan' },
    'volumeAttachment.restored': { actions: 'clearDetachBegan' },
    'volumesAttached.removed': { actions: 'noteDetachBegan' },
    'volumesAttached.added': [
      { guard: 'cameStraightBack', actions: 'noteRetry' },
      { actions: 'clearRetry' },
    ],
    'volumesInUse.added': { actions: 'clearRetry' },
    'detach.forced': { guard: 'detachBeganByForce', actions: 'noteForced' },
    'attach.succeeded': { guard: 'followsForcedDetach', actions: 'clearForced' },
    'attachment.merged': { actions: 'mergeDetach' },
  },
  type: 'parallel',
  states: {
    controller: {
      description: 'The attach/detach controller and the storage system.',
      initial: 'detached',
      on: firstThatHolds('attachment.controller', [
        { guard: 'detachHasBegun', target: '.detaching' },
        { guard: 'nothingNeedsIt', target: '.detaching' },
        { guard: 'anotherNodeHoldsIt', target: '.waitingForDetach' },
        { guard: 'attachIsDone', target: '.attached' },
        { guard: 'attachIsWanted', target: '.attaching' },
        { guard: 'notAttached', target: '.detached' },
      ]),
      states: {
        detached: {
          description: 'Not attached and not awaited, as far as is known.',
          tags: ['resting', 'idle', 'detached'],
        },
        attaching: {
          description:
            'A pod here needs the volume. Until the attach ends, its result is uncertain.',
          tags: 'attaching',
          initial: 'requested',
          states: {
            requested: {
              description: 'The attach is under way, or being retried.',
              ...waits('attachTimeout', 'stalled'),
            },
            stalled: {
              description: 'The attach fails or hangs.',
              ...verdict('attach-stalled'),
              // The wait is already too long; only its reason is new.
              on: {
                'cluster.*': {
                  guard: 'anotherNodeHoldsIt',
                  target: '#attachment.controller.waitingForDetach.stalled',
                },
              },
            },
          },
        },
        waitingForDetach: {
          description: 'Multi-Attach: another node has the volume and must let go first.',
          tags: ['attaching', 'readsOtherPods', 'waiting'],
          initial: 'blocked',
          states: {
            blocked: {
              description: 'The holder should unmount and detach now.',
              always: { guard: 'holderIsStopping', target: 'holderStopping' },
              ...waits('handoverTimeout', 'stalled'),
            },
            holderStopping: {
              description: 'The pod that has it is within its grace period, which is not counted.',
              always: { guard: 'holderIsNotStopping', target: 'blocked' },
              ...waits('holderGracePeriod', 'blocked'),
            },
            stalled: {
              description: 'The other node has not let go.',
              ...verdict('attached-elsewhere'),
            },
          },
        },
        attached: {
          description: 'Attached. It stays so while a pod needs it or kubelet has it mounted.',
          tags: ['resting', 'attached'],
        },
        detaching: {
          description: 'Nothing here needs the volume, or its detach has begun.',
          tags: 'detaching',
          initial: 'requested',
          states: {
            requested: {
              description: 'The detach is due, under way or being retried.',
              ...waits('detachTimeout', 'stalled'),
            },
            stalled: {
              description: 'It stays attached.',
              tags: 'readsOtherPods',
              ...verdict('detach-stalled'),
            },
          },
        },
      },
    },

    kubelet: {
      description: "The node's side, as `volumesInUse` shows it.",
      initial: 'released',
      on: firstThatHolds('attachment.kubelet', [
        { guard: 'kubeletReleasedIt', target: '.released' },
        { guard: 'unmountIsDue', target: '.unmounting' },
        { guard: 'kubeletHoldsIt', target: '.inUse' },
      ]),
      states: {
        released: {
          description: 'Nothing shows that kubelet wants the volume or has it staged.',
          tags: ['resting', 'idle'],
        },
        inUse: {
          description: 'Wanted or mounted. Kubelet lists it even before the attach.',
          tags: ['resting', 'inUse'],
        },
        unmounting: {
          description: 'The last pod has left; UnmountDevice comes next.',
          tags: 'unmounting',
          initial: 'requested',
          states: {
            requested: {
              description: 'The unmount is due, under way or being retried.',
              ...waits('unmountTimeout', 'stalled'),
            },
            stalled: {
              description: 'Kubelet does not let go.',
              tags: 'readsOtherPods',
              ...verdict('unmount-stalled'),
            },
          },
        },
      },
    },

    order: {
      description: 'Unmount must come before detach.',
      initial: 'kept',
      states: {
        kept: {
          description: 'Nothing shows a detach overtaking an unmount.',
          tags: ['resting', 'idle'],
          always: [
            { guard: 'detachedUnderMount', target: 'settling' },
            { guard: 'storageLacksAttachment', target: 'outOfBand' },
          ],
        },
        outOfBand: {
          description: 'The VolumeAttachment says attached, and the storage system says not.',
          tags: 'suspect',
          initial: 'settling',
          always: { guard: 'oldMountIsGone', target: 'kept' },
          states: {
            settling: {
              description: 'Word of a detach that Kubernetes asked for may still be on its way.',
              ...waits('outOfBandSettling', 'confirmed'),
            },
            confirmed: {
              description: 'The mount has lost its device, even if the disk is attached again.',
              ...verdict('detach-while-in-use'),
            },
          },
        },
        settling: {
          description: 'A detach was seen first. Word of the unmount may still be on its way.',
          tags: 'suspect',
          always: { guard: 'wasUnmountedFirst', target: 'kept' },
          ...waits('detachSettling', 'broken'),
        },
        broken: {
          description: 'Detached, by force or out of band, while the node had it mounted.',
          ...verdict('detach-while-in-use'),
          always: [
            { guard: 'unmountedOrReattached', target: 'kept' },
            { guard: 'attachedElsewhereSince', target: 'abandoned' },
          ],
        },
        abandoned: {
          description: 'The volume has moved on, while this node still claims to have it mounted.',
          tags: ['resting', 'suspect'],
          always: { guard: 'unmountedOrReattached', target: 'kept' },
        },
      },
    },

    evidence: evidenceRegion,
  },
});

export const attachmentChart = chartOf(attachmentMachine);
