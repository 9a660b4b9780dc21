// Ties the steps of a run to a volume's frames, each of which stands for one second.
import { SECOND_MS } from '../../../../schemas/duration.js';
import type { Frame, Run, RunStep, VolumeDetail } from '../../../../schemas/inspector.js';
import { type Moment, momentOf } from './history.js';

type Timed = Pick<RunStep, 'at'>;

const secondOf = ({ at }: Timed): number => Math.floor(Date.parse(at) / SECOND_MS);

/** The frame that holds once the step's second is over; -1 if all are later. */
export const frameIndexOf = (frames: Frame[], step: Timed): number =>
  frames.findLastIndex((frame) => secondOf(frame) <= secondOf(step));

const stillFrame = (at: string, before: Frame | undefined): Frame => ({
  at,
  facts: [],
  omittedFacts: 0,
  instances: before?.instances.map((instance) => ({ ...instance, taken: [] })) ?? [],
  omittedInstances: before?.omittedInstances ?? 0,
});

/** Time travel stops only at frames, so a step that left no record gets one in which nothing moves. */
export function withStepFrames(detail: VolumeDetail, { steps }: Run): VolumeDetail {
  const frames = [...detail.frames];
  // The last frame is shown as of the clock, so it must not be that of an earlier step.
  for (const stop of [...steps, { at: detail.clock }]) {
    const index = frameIndexOf(frames, stop);
    const before = frames[index];
    if (!before || secondOf(before) < secondOf(stop))
      frames.splice(index + 1, 0, stillFrame(stop.at, before));
  }
  return { ...detail, frames, clock: frames.at(-1)?.at ?? detail.clock };
}

/** When a run opens: at its first violation, or at the present (null) if it has none. */
export function violationMoment(frames: Frame[], { steps }: Run): Moment | null {
  const violation = steps.find(({ isViolation }) => isViolation);
  return violation ? momentOf(frames, frameIndexOf(frames, violation)) : null;
}
