import type { JSX } from 'preact';
import type { Frame } from '../../../../schemas/inspector.js';
import { absenceOf, instanceIn, LANE_KINDS, type Lane, laneName } from './lanes.js';
import { stateInWords } from './phases.js';
import { useReveal } from './use-reveal.js';
import type { TimeTravel } from './use-time-travel.js';
import './instance-picker.css';

export interface PickerProps {
  lanes: Lane[];
  pickedKey: string | undefined;
  onPick(key: string): void;
}

interface Props extends PickerProps {
  frame: Frame;
  travel: TimeTravel;
}

/** Every chart instance with its state in the frame shown. */
export function InstancePicker(props: Props): JSX.Element {
  const { lanes, pickedKey, onPick, frame, travel } = props;
  const list = useReveal<HTMLUListElement>('[aria-pressed="true"]', pickedKey);
  return (
    <section aria-label="Charts of this volume">
      <ul class="instance-picker" ref={list}>
        {lanes.map((lane) => {
          const instance = instanceIn(frame, lane.key);
          const isStuck = (instance?.findings.length ?? 0) > 0;
          const hasMoved = travel.hasTravelled && (instance?.taken.length ?? 0) > 0;
          const state = instance ? stateInWords(instance) : absenceOf(lane, travel.index, frame);
          return (
            <li key={lane.key}>
              <button
                type="button"
                aria-pressed={lane.key === pickedKey}
                data-chart={lane.chart}
                data-stuck={isStuck}
                data-absent={!instance}
                title={`${laneName(lane)}: ${state}`}
                onClick={() => onPick(lane.key)}
              >
                <span class="instance-name">
                  <span class="muted">{LANE_KINDS[lane.chart]}</span> <LaneName lane={lane} />
                </span>
                <span class="instance-state">
                  {isStuck && (
                    <span role="img" aria-label="Has a finding:">
                      ▲{' '}
                    </span>
                  )}
                  {state}
                </span>
                {hasMoved && <span class="instance-moved">moved</span>}
              </button>
            </li>
          );
        })}
      </ul>
      {frame.omittedInstances > 0 && (
        <p class="volume-note">Nodes and pods left out of this step: {frame.omittedInstances}.</p>
      )}
    </section>
  );
}

/** Too long a name loses its start, since pods and nodes differ at the end. */
export function LaneName({ lane }: { lane: Lane }): JSX.Element {
  return (
    <span class="lane-name">
      <bdi>{laneName(lane)}</bdi>
    </span>
  );
}
