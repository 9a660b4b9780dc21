import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Frame, LoggedFact, VolumeDetail } from '../../../../schemas/inspector.js';
import { timeoutsRunOut } from './history.js';
import type { TimeLabels } from './time-labels.js';
import { useReveal } from './use-reveal.js';
import type { TimeTravel } from './use-time-travel.js';
import './fact-list.css';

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
        {isRawShown && <pre>{JSON.stringify(fact, null, 2)}</pre>}
      </details>
    </div>
  );
}

function FrameFacts({ frame }: { frame: Frame }): JSX.Element {
  const timeouts = timeoutsRunOut(frame);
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

export function FactList({ detail: { frames }, travel, labels }: Props): JSX.Element {
  const list = useReveal<HTMLOListElement>('[aria-current]', frames[travel.index]?.at);
  // Made once for each history, so that scrubbing redraws only the marker.
  const steps = useMemo(
    () =>
      frames.map((frame) => ({
        at: frame.at,
        time: labels.short(Date.parse(frame.at)),
        facts: <FrameFacts frame={frame} />,
      })),
    [frames, labels],
  );
  return (
    <section class="card volume-panel" aria-label="Facts">
      <header>
        <h2>Facts</h2>
        <span class="muted">Click one, or step with ← and →</span>
      </header>
      <ol class="fact-list" ref={list}>
        {steps.map(({ at, time, facts }, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the button's click bubbles up to here
          <li
            key={at}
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
