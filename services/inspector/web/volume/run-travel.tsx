import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Frame, RunStep } from '../../../../schemas/inspector.js';
import { frameIndexOf } from './run-frames.js';
import { RunSteps } from './run-steps.js';
import type { TimeTravel } from './use-time-travel.js';

interface Props {
  steps: RunStep[];
  frames: Frame[];
  travel: TimeTravel;
}

/** The steps of a run, which move the time and follow it. */
export function TravellingSteps({ steps, frames, travel }: Props): JSX.Element {
  const frameOf = useMemo(() => steps.map((step) => frameIndexOf(frames, step)), [steps, frames]);
  // Many steps share a frame, so the time alone does not say which one was chosen.
  const [chosen, setChosen] = useState(() => steps.findIndex(({ isViolation }) => isViolation));
  const latest = frameOf.findLastIndex((index) => index <= travel.index);
  function choose(index: number): void {
    setChosen(index);
    travel.goTo(frameOf[index] ?? 0);
  }
  return (
    <RunSteps
      steps={steps}
      current={frameOf[chosen] === travel.index ? chosen : latest}
      firstAhead={latest + 1}
      onChoose={choose}
    />
  );
}
