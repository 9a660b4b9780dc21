import { attachmentGuards, attachmentWaits } from './attachment-guards.js';
import { type Chart, RESTING, setupChart, verdict } from './chart.js';
import type { AttachmentFacts } from './knowledge.js';

/** One volume on one node: what the controller does, what kubelet does, and their order. */
export const attachmentMachine = setupChart({
  guards: attachmentGuards,
  waits: attachmentWaits,
  hearing: (facts: AttachmentFacts) => facts.volume.hearing,
}).createMachine({
  id: 'attachment',
  description: 'One volume on one node.',
  context: ({ input }) => input,
  on: { observed: { actions: 'observe' } },
  type: 'parallel',
  states: {
    controller: {
      description: 'The attach/detach controller and the storage system.',
      initial: 'detached',
      states: {
        detached: {
          description: 'Not attached and not awaited, as far as is known.',
          tags: RESTING,
          always: [
            { guard: 'attachIsWanted', target: 'attaching' },
            { guard: 'attachIsDone', target: 'attached' },
          ],
        },
        attaching: {
          description:
            'A pod here needs the volume. Until the attach ends, its result is uncertain.',
          initial: 'requested',
          always: [
            { guard: 'attachIsDone', target: 'attached' },
            { guard: 'attachIsNotWanted', target: 'detached' },
          ],
          states: {
            requested: {
              description: 'The attach is under way, or being retried.',
              always: {
                guard: 'anotherNodeHoldsIt',
                target: '#attachment.controller.waitingForDetach',
              },
              after: { attachTimeout: 'stalled' },
            },
            stalled: {
              description: 'The attach fails or hangs.',
              ...verdict('attach-stalled'),
              // The wait is already too long; only its reason is new.
              always: {
                guard: 'anotherNodeHoldsIt',
                target: '#attachment.controller.waitingForDetach.stalled',
              },
            },
          },
        },
        waitingForDetach: {
          description: 'Multi-Attach: another node has the volume and must let go first.',
          initial: 'blocked',
          always: { guard: 'noOtherNodeHoldsIt', target: 'attaching' },
          states: {
            blocked: {
              description: 'The holder should unmount and detach now.',
              always: { guard: 'holderIsStopping', target: 'holderStopping' },
              after: { handoverTimeout: 'stalled' },
            },
            holderStopping: {
              description: 'The pod that has it is within its grace period, which is not counted.',
              always: { guard: 'holderHasStopped', target: 'blocked' },
              after: { holderGracePeriod: 'blocked' },
            },
            stalled: {
              description: 'The other node has not let go.',
              ...verdict('attached-elsewhere'),
            },
          },
        },
        attached: {
          description: 'Attached. It stays so while a pod needs it or kubelet has it mounted.',
          tags: RESTING,
          always: [
            { guard: 'detachIsDue', target: 'detaching' },
            { guard: 'attachmentIsGone', target: 'detached' },
          ],
        },
        detaching: {
          description: 'Nothing here needs the volume, or its detach has begun.',
          initial: 'requested',
          always: [
            { guard: 'neededAgain', target: 'attached' },
            { guard: 'attachmentIsGone', target: 'detached' },
          ],
          states: {
            requested: {
              description: 'The detach is due, under way or being retried.',
              after: { detachTimeout: 'stalled' },
            },
            stalled: { description: 'It stays attached.', ...verdict('detach-stalled') },
          },
        },
      },
    },

    kubelet: {
      description: "The node's side, as `volumesInUse` shows it.",
      initial: 'released',
      states: {
        released: {
          description: 'Nothing shows that kubelet wants the volume or has it staged.',
          tags: RESTING,
          always: { guard: 'kubeletHoldsIt', target: 'inUse' },
        },
        inUse: {
          description: 'Wanted or mounted. Kubelet lists it even before the attach.',
          tags: RESTING,
          always: [
            { guard: 'kubeletReleasedIt', target: 'released' },
            { guard: 'unmountIsDue', target: 'unmounting' },
          ],
        },
        unmounting: {
          description: 'The last pod has left; UnmountDevice comes next.',
          initial: 'requested',
          always: [
            { guard: 'kubeletReleasedIt', target: 'released' },
            { guard: 'podIsBack', target: 'inUse' },
          ],
          states: {
            requested: {
              description: 'The unmount is due, under way or being retried.',
              after: { unmountTimeout: 'stalled' },
            },
            stalled: { description: 'Kubelet does not let go.', ...verdict('unmount-stalled') },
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
          tags: RESTING,
          always: { guard: 'detachedUnderMount', target: 'settling' },
        },
        settling: {
          description: 'A detach was seen first. Word of the unmount may still be on its way.',
          always: { guard: 'wasUnmountedFirst', target: 'kept' },
          after: { detachSettling: 'broken' },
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
          tags: RESTING,
          always: { guard: 'unmountedOrReattached', target: 'kept' },
        },
      },
    },
  },
});

export const attachmentChart: Chart<AttachmentFacts> = {
  machine: attachmentMachine,
  waits: attachmentWaits,
};
