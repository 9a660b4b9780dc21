import type { JSX } from 'preact';
import type { Finding } from '../../../../schemas/finding.js';
import type { Frame, Instance } from '../../../../schemas/inspector.js';
import { isHolder } from './history.js';
import { absenceOf, instanceIn, LANE_KINDS, type Lane, laneName } from './lanes.js';
import { phasesOf, stateInWords } from './phases.js';
import type { TimeTravel } from './use-time-travel.js';
import { useReveal } from './viewport.js';
import './instance-picker.css';

export interface PickerProps {
  lanes: Lane[];
  pickedKey: string | undefined;
  onPick(key: string): void;
}

interface Props extends PickerProps {
  frame: Frame;
  travel: TimeTravel;
  finding: Finding | undefined;
}

/** Every chart instance with its state in the frame shown. */
export function InstancePicker(props: Props): JSX.Element {
  const { lanes, pickedKey, onPick, frame, travel, finding } = props;
  const list = useReveal<HTMLUListElement>('[aria-pressed="true"]', pickedKey);
  const isFindingOpen = frame.instances.some(({ findings }) =>
    findings.some((id) => id === finding?.id),
  );
  return (
    <section aria-label="Charts of this volume">
      <ul class="instance-picker" ref={list} style={{ '--count': lanes.length }}>
        {lanes.map((lane) => {
          const instance = instanceIn(frame, lane.key);
          const hasFinding = (instance?.findings.length ?? 0) > 0;
          const isStuck = instance && phasesOf(instance).some(({ tone }) => tone === 'stuck');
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
                  {hasFinding && (
                    <span role="img" aria-label="Has a finding:">
                      ▲{' '}
                    </span>
                  )}
                  {state}
                </span>
                <span class="instance-tags">
                  {finding && isFindingOpen && isHolder(lane, finding) && (
                    <span class="tag instance-tag" data-kind="holder">
                      holds it
                    </span>
                  )}
                  <Moved instance={instance} travel={travel} />
                </span>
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

/** Marks an instance that took a transition in the frame shown, once the user steps through them. */
export function Moved({
  instance,
  travel,
}: {
  instance: Instance | undefined;
  travel: TimeTravel;
}): JSX.Element | null {
  const hasMoved = travel.hasTravelled && instance !== undefined && instance.taken.length > 0;
  return hasMoved ? <span class="tag instance-tag">moved</span> : null;
}

/** Too long a name loses its start, since most differ at the end. A host name loses its domain. */
export function LaneName({ lane }: { lane: Lane }): JSX.Element {
  return (
    <span
      class="lane-name"
      dir={lane.chart === 'attachment' && lane.node?.includes('.') ? 'ltr' : 'rtl'}
    >
      <bdi>{laneName(lane)}</bdi>
    </span>
  );
}
