import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Finding } from '../../../../schemas/finding.js';
import type { Frame, LoggedFact, VolumeDetail } from '../../../../schemas/inspector.js';
import type { Failure } from './failures.js';
import { momentOf, timeoutsEnded } from './history.js';
import type { TimeLabels } from './time-scale.js';
import { MARKS } from './timeline-parts.js';
import type { TimeTravel } from './use-time-travel.js';
import { useStepList } from './viewport.js';
import './fact-list.css';

const reveal = (element: HTMLElement | null): void => element?.scrollIntoView({ block: 'nearest' });

interface FactLineProps {
  logged: LoggedFact;
  failure: Failure | undefined;
  isTabStop: boolean;
}

function FactLine({ logged: { text, fact }, failure, isTabStop }: FactLineProps): JSX.Element {
  const [isRawShown, setRawShown] = useState(false);
  const place = fact.line === undefined ? fact.source : `${fact.source}:${fact.line}`;
  return (
    <div class="fact" data-kind={failure?.kind}>
      <p>
        {failure && (
          <>
            <span role="img" aria-label={`${MARKS[failure.kind].name}:`}>
              {MARKS[failure.kind].glyph}
            </span>{' '}
            <strong>{failure.operation}:</strong>{' '}
          </>
        )}
        {text}
      </p>
      <details onToggle={(event) => setRawShown(event.currentTarget.open)}>
        <summary tabIndex={isTabStop ? 0 : -1} title={`Show the raw fact from ${place}`}>
          {place.split('/').slice(-2).join('/')}
        </summary>
        {isRawShown && <pre ref={reveal}>{JSON.stringify(fact, null, 2)}</pre>}
      </details>
    </div>
  );
}

interface FrameFactsProps {
  frame: Frame;
  findings: Finding[];
  failures: Map<LoggedFact, Failure>;
  isCurrent?: boolean;
}

function FrameFacts({
  frame,
  findings,
  failures,
  isCurrent = false,
}: FrameFactsProps): JSX.Element {
  const timeouts = timeoutsEnded(frame, findings);
  return (
    <div>
      {frame.omittedFacts > 0 && <p class="muted">Facts left out here: {frame.omittedFacts}</p>}
      {frame.facts.map((logged) => (
        <FactLine
          key={logged.offset}
          logged={logged}
          failure={failures.get(logged)}
          isTabStop={isCurrent}
        />
      ))}
      {timeouts.map((text) => (
        <p key={text} class="fact-timeout">
          {text}
        </p>
      ))}
      {frame.facts.length + timeouts.length === 0 && <p class="muted">Only time passed</p>}
    </div>
  );
}

interface Props {
  detail: VolumeDetail;
  failures: Map<LoggedFact, Failure>;
  travel: TimeTravel;
  labels: TimeLabels;
}

export function FactList({
  detail: { frames, findings },
  failures,
  travel,
  labels,
}: Props): JSX.Element {
  // Made once for each history, so that scrubbing redraws only the current step.
  const steps = useMemo(
    () =>
      frames.map((frame, index) => ({
        key: JSON.stringify(momentOf(frames, index)),
        time: labels.short(Date.parse(frame.at)),
        frame,
        facts: <FrameFacts frame={frame} findings={findings} failures={failures} />,
      })),
    [frames, findings, failures, labels],
  );
  const list = useStepList(steps[travel.index]?.key);
  function stepByKey(event: KeyboardEvent): void {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (by === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    travel.goTo(travel.index + by);
  }
  return (
    <section class="card volume-panel fact-panel" aria-label="Facts">
      <header>
        <h2>Facts</h2>
        <span class="muted">
          {frames.length > 1 ? 'Click one, or step with ← and →' : 'All evaluated at one moment'}
        </span>
      </header>
      <ol
        class="fact-list"
        ref={list}
        style={{ '--time-width': `${Math.max(...steps.map(({ time }) => time.length))}ch` }}
      >
        {steps.map(({ key, time, frame, facts }, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the button's click bubbles up to here
          <li
            key={key}
            aria-current={index === travel.index ? 'step' : undefined}
            onClick={({ target }) => {
              if (!(target as Element).closest('details')) travel.goTo(index);
            }}
          >
            <button type="button" tabIndex={index === travel.index ? 0 : -1} onKeyDown={stepByKey}>
              {time}
            </button>
            {index === travel.index ? (
              <FrameFacts frame={frame} findings={findings} failures={failures} isCurrent />
            ) : (
              facts
            )}
          </li>
        ))}
      </ol>
    </section>
  );
}
