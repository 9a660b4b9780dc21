// Times the steps that end well, for the metrics. No verdict reads these.
import type { StepTime } from '../../machines/step.js';
import type { Instance, VolumeRecord } from './records.js';
import type { ClusterState } from './state.js';
import { driverOf } from './views.js';

export interface Timing {
  step: 'attach' | 'mount' | 'detach';
  driver?: string;
  durationMs: number;
}

/** Timings that nobody takes are dropped, as in `check`. */
const MAX_TIMINGS = 10_000;

/** Matched against a chart's state value, which is JSON. */
const STEPS: [step: Timing['step'], during: RegExp, done: RegExp][] = [
  ['attach', /"(?:attaching|waitingForDetach)"/, /"controller":"attached"/],
  ['detach', /"detaching"/, /"controller":(?!"attached")/],
  ['mount', /"mounting"/, /"mounted"/],
];

/** Call when the instance's state has changed. A wait whose start or end went unseen is not timed. */
export function timeSteps(
  state: ClusterState,
  volume: VolumeRecord,
  instance: Instance,
  time: StepTime,
): void {
  const { value = '', timing } = instance;
  const current = STEPS.find(([, during]) => during.test(value))?.[0];
  if (timing && timing.step === current) return;
  const hasEnded =
    timing && STEPS.some(([step, , done]) => step === timing.step && done.test(value));
  if (hasEnded && !time.isHistory && state.timings.length < MAX_TIMINGS) {
    state.timings.push({
      step: timing.step,
      driver: driverOf(volume),
      durationMs: Math.max(0, time.changedAt - timing.beganAt),
    });
  }
  if (current && !time.isHistory) instance.timing = { step: current, beganAt: time.changedAt };
  else if (timing) instance.timing = undefined;
}
