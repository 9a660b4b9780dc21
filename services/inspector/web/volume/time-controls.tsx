import type { JSX } from 'preact';
import { formatDuration } from '../format.js';
import type { TimeLabels } from './time-scale.js';
import type { TimeTravel } from './use-time-travel.js';
import './time-controls.css';

const ICONS = {
  first: 'M3 3h2v10H3zM13 3v10L6 8z',
  previous: 'M10.5 2.5 12 4 8 8l4 4-1.5 1.5L5 8z',
  next: 'M5.5 2.5 4 4l4 4-4 4 1.5 1.5L11 8z',
  play: 'M4 2.5v11L13 8z',
  pause: 'M4 3h3v10H4zM9 3h3v10H9z',
};

interface ButtonProps {
  icon: keyof typeof ICONS;
  label: string;
  shortcut?: string;
  isSpent?: boolean;
  onClick(): void;
}

// A button that became `disabled` would drop the keyboard's focus.
function IconButton({ icon, label, shortcut, isSpent, onClick }: ButtonProps): JSX.Element {
  const title = shortcut ? `${label} (${shortcut})` : label;
  return (
    <button
      type="button"
      aria-label={label}
      title={title}
      aria-disabled={isSpent}
      onClick={onClick}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[icon]} />
      </svg>
    </button>
  );
}

interface Props {
  travel: TimeTravel;
  clock: string;
  labels: TimeLabels;
}

export function TimeControls({ travel, clock, labels }: Props): JSX.Element {
  const { index, lastIndex, now, isPast, isPlaying, goTo } = travel;
  const nowMs = Date.parse(now);
  const tense = isPast ? `Past: ${formatDuration(Date.parse(clock) - nowMs)} earlier` : 'Present';
  const step = `step ${index + 1} of ${lastIndex + 1}`;
  return (
    <section class="time-controls" data-past={isPast} aria-label="Time travel">
      <div class="time-buttons">
        <IconButton
          icon="first"
          label="First step"
          shortcut="Home"
          isSpent={index === 0}
          onClick={() => goTo(0)}
        />
        <IconButton
          icon="previous"
          label="Previous step"
          shortcut="←"
          isSpent={index === 0}
          onClick={() => goTo(index - 1)}
        />
        <IconButton
          icon={isPlaying ? 'pause' : 'play'}
          label={isPlaying ? 'Pause' : 'Play'}
          onClick={travel.togglePlay}
        />
        <IconButton
          icon="next"
          label="Next step"
          shortcut="→"
          isSpent={!isPast}
          onClick={() => goTo(index + 1)}
        />
        <button
          type="button"
          title="Back to the present (End)"
          aria-disabled={!isPast}
          onClick={() => goTo(lastIndex)}
        >
          Present
        </button>
      </div>
      <input
        type="range"
        min={0}
        max={lastIndex}
        value={index}
        aria-label="Step shown"
        aria-valuetext={`${tense}, ${labels.full(nowMs)}, ${step}`}
        onInput={(event) => goTo(event.currentTarget.valueAsNumber)}
      />
      <p class="time-shown">
        <strong>{tense}</strong> <span>{labels.full(nowMs)}</span>{' '}
        <span class="time-step">{step}</span>
      </p>
    </section>
  );
}
