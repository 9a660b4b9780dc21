import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Frame, LoggedFact, VolumeDetail } from '../../../../schemas/inspector.js';
import { momentOf, timeoutsEnded } from './history.js';
import type { TimeLabels } from './time-scale.js';
import type { TimeTravel } from './use-time-travel.js';
import { useReveal } from './viewport.js';
import './fact-list.css';

const reveal = (element: HTMLElement | null): void => element?.scrollIntoView({ block: 'nearest' });

function FactLine({ logged: { text, isFailure, fact } }: { logged: LoggedFact }): JSX.Element {
  const [isRawShown, setRawShown] = useState(false);
  const place = fact.line === undefined ? fact.source : `${fact.source}:${fact.line}`;
  return (
    <div class="fact" data-failure={isFailure}>
      <p>
        {isFailure && (
          <span role="img" aria-label="Failure:">
            ✕{' '}
          </span>
        )}
        {text}
      </p>
      <details onToggle={(event) => setRawShown(event.currentTarget.open)}>
        <summary title={`Show the raw fact from ${place}`}>
          {place.split('/').slice(-2).join('/')}
        </summary>
        {isRawShown && <pre ref={reveal}>{JSON.stringify(fact, null, 2)}</pre>}
      </details>
    </div>
  );
}

function FrameFacts({ frame, timeouts }: { frame: Frame; timeouts: string[] }): JSX.Element {
  return (
    <div>
      {frame.omittedFacts > 0 && <p class="muted">Facts left out here: {frame.omittedFacts}</p>}
      {frame.facts.map((logged) => (
        <FactLine key={logged.offset} logged={logged} />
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
  travel: TimeTravel;
  labels: TimeLabels;
}

export function FactList({ detail: { frames, findings }, travel, labels }: Props): JSX.Element {
  // Made once for each history, so that scrubbing redraws only the marker.
  const steps = useMemo(
    () =>
      frames.map((frame, index) => ({
        key: JSON.stringify(momentOf(frames, index)),
        time: labels.short(Date.parse(frame.at)),
        facts: <FrameFacts frame={frame} timeouts={timeoutsEnded(frame, findings)} />,
      })),
    [frames, findings, labels],
  );
  const list = useReveal<HTMLOListElement>('[aria-current]', steps[travel.index]?.key);
  return (
    <section class="card volume-panel" aria-label="Facts">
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
        {steps.map(({ key, time, facts }, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the button's click bubbles up to here
          <li
            key={key}
            aria-current={index === travel.index ? 'step' : undefined}
            onClick={({ target }) => {
              if (!(target as Element).closest('details')) travel.goTo(index);
            }}
          >
            <button type="button" tabIndex={index === travel.index ? 0 : -1}>
              {time}
            </button>
            {facts}
          </li>
        ))}
      </ol>
    </section>
  );
}
