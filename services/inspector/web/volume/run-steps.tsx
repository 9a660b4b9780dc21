import type { JSX } from 'preact';
import type { RunStep } from '../../../../schemas/inspector.js';
import { Badge } from '../badges.js';
import { formatDateTime, formatDuration } from '../format.js';
import { useStepList } from './viewport.js';
import './run-lanes.css';
import './run-steps.css';

/** A lane's name is cut beyond this, so that one long name does not take the list's room. */
const MAX_NAME_LENGTH = 26;

const longest = (texts: string[]): number => Math.max(...texts.map(({ length }) => length));

/** Each row names its component too, so these are for the eye alone. */
function LaneNames({ lanes, current }: { lanes: string[]; current?: string }): JSX.Element {
  const length = Math.min(longest(lanes), MAX_NAME_LENGTH);
  return (
    <div class="run-lane-names" aria-hidden="true" style={{ '--name-length': length }}>
      {lanes.map((name, lane) => (
        <span key={name} title={name} data-current={name === current} style={{ '--lane': lane }}>
          {name}
        </span>
      ))}
    </div>
  );
}

interface Props {
  steps: RunStep[];
  /** -1 before the first step. */
  current: number;
  /** The first step that is later than the charts. */
  firstAhead?: number;
  onChoose(index: number): void;
}

/** A run as a sequence diagram: a row for each step, and a lane for each component. */
export function RunSteps({
  steps,
  current,
  firstAhead = steps.length,
  onChoose,
}: Props): JSX.Element {
  const lanes = [...new Set(steps.map(({ component }) => component))];
  const startMs = Date.parse(steps[0]?.at ?? '');
  const times = steps.map(({ at }) => `+${formatDuration(Date.parse(at) - startMs)}`);
  const list = useStepList(current);

  function jumpToAnEnd(event: KeyboardEvent): void {
    const index = { Home: 0, End: steps.length - 1 }[event.key];
    if (index === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    onChoose(index);
  }

  return (
    <section
      class="card volume-panel run-panel"
      aria-label="Steps of the run"
      style={{ '--lanes': lanes.length, '--time-length': longest(times) }}
    >
      <header>
        <h2>Steps of the run</h2>
        <span class="muted">Click one, then step with ↑ and ↓</span>
      </header>
      <LaneNames lanes={lanes} current={steps[current]?.component} />
      <ol class="run-steps" ref={list}>
        {steps.map(({ at, component, story, isViolation }, index) => (
          <li key={index} data-starts-second={times[index] !== times[index - 1]}>
            <button
              type="button"
              data-row
              data-violation={isViolation}
              data-ahead={index >= firstAhead}
              aria-current={index === current ? 'step' : undefined}
              tabIndex={index === Math.max(0, current) ? 0 : -1}
              onClick={() => onChoose(index)}
              // The page's row keys only move the focus. Tab comes to the current step, and moves nothing.
              onFocus={() => index !== current && onChoose(index)}
              onKeyDown={jumpToAnEnd}
            >
              <time dateTime={at} title={formatDateTime(at)}>
                {times[index]}
              </time>{' '}
              <span class="run-lanes" style={{ '--lane': lanes.indexOf(component) }} />
              <span class="run-story">
                {isViolation && (
                  <>
                    <Badge tone="critical">Violation</Badge>{' '}
                  </>
                )}
                <strong>{component}:</strong> {story}
              </span>
            </button>
          </li>
        ))}
      </ol>
    </section>
  );
}
