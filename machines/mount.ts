import { type Chart, DEFERRED, RESTING, setupChart, verdict } from './chart.js';
import type { MountFacts } from './knowledge.js';
import { mountGuards, mountWaits } from './mount-guards.js';

/** One volume in one pod, from scheduling to teardown. */
export const mountMachine = setupChart({
  guards: mountGuards,
  waits: mountWaits,
  hearing: (facts: MountFacts) => facts.volume.hearing,
}).createMachine({
  id: 'mount',
  description: 'One volume in one pod.',
  context: ({ input }) => input,
  on: { observed: { actions: 'observe' } },
  type: 'parallel',
  states: {
    lifecycle: {
      description: 'Schedule, mount, run, tear down. A relist may skip steps, or start over.',
      initial: 'unscheduled',
      always: { guard: 'lifeStartedOver', target: '.unscheduled' },
      states: {
        unscheduled: {
          description: 'The pod has no node yet.',
          initial: 'pending',
          always: { guard: 'podIsScheduled', target: 'waitingForVolume' },
          states: {
            pending: {
              description: 'No volume is in the way, or its claim is still being provisioned.',
              tags: RESTING,
              always: { guard: 'volumeBlocksScheduling', target: 'unschedulable' },
            },
            unschedulable: {
              description: 'The scheduler names a volume as a reason.',
              initial: 'blocked',
              always: { guard: 'volumeAllowsScheduling', target: 'pending' },
              states: {
                blocked: {
                  description: 'The scheduler retries when the cluster changes.',
                  always: { guard: 'predecessorIsStopping', target: 'predecessorStopping' },
                  after: { scheduleTimeout: 'stalled' },
                },
                predecessorStopping: {
                  description:
                    'The pod that has the ReadWriteOncePod claim is within its grace period.',
                  always: { guard: 'predecessorHasStopped', target: 'blocked' },
                  after: { predecessorGracePeriod: 'blocked' },
                },
                stalled: { description: 'No node will do.', ...verdict('schedule-blocked') },
              },
            },
          },
        },
        waitingForVolume: {
          description: 'This or another volume of the pod is not attached yet, or is lost.',
          tags: DEFERRED,
          always: { guard: 'volumesAreReady', target: 'mounting' },
        },
        mounting: {
          description: 'Kubelet waits for the device, stages it and runs SetUp.',
          initial: 'settingUp',
          always: { guard: 'mountIsProven', target: 'mounted' },
          states: {
            settingUp: {
              description: 'The mount is under way, or being retried.',
              always: [
                { guard: 'deviceIsMissing', target: 'deviceMissing' },
                { guard: 'siblingIsToBlame', target: 'behindSibling' },
              ],
              after: { mountTimeout: 'stalled' },
            },
            behindSibling: {
              description: 'The evidence points at another volume of the pod.',
              tags: DEFERRED,
              always: { guard: 'thisVolumeIsToBlame', target: 'settingUp' },
            },
            deviceMissing: {
              description: 'The node finds no device. One can take some seconds to appear.',
              always: { guard: 'deviceIsFound', target: 'settingUp' },
              after: { deviceSettling: 'notAttached' },
            },
            notAttached: {
              description: 'Recorded as attached, but it is not.',
              ...verdict('mount-without-attach'),
              always: { guard: 'deviceIsFound', target: 'settingUp' },
            },
            stalled: { description: 'The mount fails or hangs.', ...verdict('mount-stalled') },
          },
        },
        mounted: {
          description: 'Kubelet has gone on to the sandbox, which proves the mount.',
          initial: 'steady',
          always: { guard: 'podIsLeaving', target: 'stopping' },
          states: {
            steady: {
              description: 'No failure since.',
              tags: RESTING,
              always: [
                { guard: 'failsWhileRunning', target: 'failingWhileRunning' },
                { guard: 'failsToRemount', target: 'remounting' },
              ],
            },
            failingWhileRunning: {
              description: 'Kubelet reports a mount failure for a pod that runs.',
              initial: 'reported',
              always: { guard: 'noLongerFailsWhileRunning', target: 'steady' },
              states: {
                reported: {
                  description: 'One failed refresh is harmless.',
                  after: { phantomTimeout: 'phantom' },
                },
                phantom: {
                  description: 'The failures keep coming, and block nothing.',
                  ...verdict('phantom-mount-failure'),
                },
              },
            },
            remounting: {
              description: 'The sandbox is gone, as after a reboot, and mounting again fails.',
              initial: 'retrying',
              always: { guard: 'noLongerFailsToRemount', target: 'steady' },
              states: {
                retrying: {
                  description: 'The driver may not have registered yet.',
                  after: { remountTimeout: 'stalled' },
                },
                stalled: { description: 'The pod cannot restart.', ...verdict('mount-stalled') },
              },
            },
          },
        },
        stopping: {
          description: 'The pod is Terminating, and its volumes are not what it waits for.',
          initial: 'withinGrace',
          always: { guard: 'containersHaveStopped', target: 'tearingDown' },
          states: {
            withinGrace: {
              description: 'The grace period counts toward no timeout.',
              after: { gracePeriod: 'pastGrace' },
            },
            pastGrace: {
              description: 'Held by a finalizer, its runtime or its network.',
              tags: RESTING,
              always: { guard: 'keepsVolumeOnDeadNode', target: 'onDeadNode' },
            },
            onDeadNode: {
              description:
                'No kubelet will stop the pod, so the controller leaves the volume attached.',
              initial: 'waiting',
              always: { guard: 'nodeIsBackOrVolumeIsFree', target: 'pastGrace' },
              states: {
                waiting: {
                  description: 'The node may come back.',
                  after: { deadNodeTimeout: 'stalled' },
                },
                stalled: {
                  description: 'The pod keeps its volume.',
                  ...verdict('teardown-stalled'),
                },
              },
            },
          },
        },
        tearingDown: {
          description: 'The containers have stopped; the pod goes once its volumes are cleaned up.',
          initial: 'cleaningUp',
          always: { guard: 'volumeIsCleanedUp', target: 'done' },
          states: {
            cleaningUp: {
              description: 'TearDown is under way, or being retried.',
              after: { teardownTimeout: 'stalled' },
            },
            stalled: {
              description: 'The pod stays Terminating, or its directory orphaned.',
              ...verdict('teardown-stalled'),
            },
          },
        },
        done: {
          description:
            'The pod has ended or is deleted. Only its node shows whether kubelet has let go.',
          tags: RESTING,
        },
      },
    },

    tearDown: {
      description: "Kubelet's TearDown call, which only its log shows.",
      initial: 'quiet',
      states: {
        quiet: {
          description: 'No failure is reported.',
          tags: RESTING,
          always: { guard: 'tearDownFails', target: 'failing' },
        },
        failing: {
          description: 'TearDown has failed.',
          initial: 'retrying',
          always: { guard: 'tearDownSucceeded', target: 'quiet' },
          states: {
            retrying: {
              description: 'Kubelet retries with back-off.',
              after: { tearDownRetryTimeout: 'stalled' },
            },
            stalled: { description: 'It keeps failing.', ...verdict('unmount-stalled') },
          },
        },
      },
    },
  },
});

export const mountChart: Chart<MountFacts> = {
  machine: mountMachine,
  waits: mountWaits,
};
