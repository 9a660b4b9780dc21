// The timeline's axis, shading and legend, which stay the same while it is scrubbed.
import type { JSX } from 'preact';
import { formatDuration } from '../format.js';
import type { Lane, Mark } from './lanes.js';
import type { Tone } from './phases.js';
import type { TimeLabels } from './time-scale.js';
import { type Stretch, spaced, type TimeScale } from './time-scale.js';
import './timeline-parts.css';

export interface Drawing {
  scale: TimeScale;
  labels: TimeLabels;
  widthPx: number;
  endMs: number;
}

const CHARACTER_PX = 7;
/** Narrower squeezed stretches are shaded on the axis only, or they would stripe the lanes. */
const MIN_SHADE_PX = 12;

/** Where marks would overlap, the earlier kind wins. */
export const MARKS: Record<Mark['kind'], { glyph: string; name: string }> = {
  raised: { glyph: '▲', name: 'finding' },
  resolved: { glyph: '✓', name: 'resolved' },
  failure: { glyph: '✕', name: 'failure' },
  retry: { glyph: '↻', name: 'retry' },
};

export const percent = (share: number): string => `${(share * 100).toFixed(3)}%`;
export const between = (left: number, right: number): { left: string; width: string } => ({
  left: percent(left),
  width: percent(right - left),
});
const lengthMs = ({ fromMs, toMs }: Stretch): number => toMs - fromMs;
const middleOf = ({ left, right }: Stretch): number => (left + right) / 2;
const squeezedOf = ({ stretches }: TimeScale): Stretch[] =>
  stretches.filter(({ isSqueezed }) => isSqueezed);

export function Axis({
  scale,
  labels,
  startMs,
  widthPx,
  endMs,
}: Drawing & { startMs: number }): JSX.Element {
  const labelWidth = ((labels.short(endMs).length + 1) * CHARACTER_PX) / widthPx;
  const labelLeft = (atMs: number): number => Math.min(scale.positionOf(atMs), 1 - labelWidth);
  const inner = scale.stretches
    .map(({ toMs }) => toMs)
    .filter((ms) => scale.positionOf(ms) < 1 - labelWidth);
  const ticksMs = spaced([startMs, endMs, ...inner], labelLeft, labelWidth);
  const longestFirst = squeezedOf(scale).toSorted((a, b) => lengthMs(b) - lengthMs(a));
  const labelled = spaced(longestFirst, middleOf, (6 * CHARACTER_PX) / widthPx);
  return (
    <div class="timeline-axis">
      {ticksMs.map((atMs) => {
        const position = scale.positionOf(atMs);
        const isFlipped = position > 1 - labelWidth;
        const style = isFlipped ? { right: percent(1 - position) } : { left: percent(position) };
        return (
          <span key={atMs} class="timeline-tick" data-flipped={isFlipped} style={style}>
            {labels.short(atMs)}
          </span>
        );
      })}
      {longestFirst.map((stretch) => (
        <span
          key={stretch.fromMs}
          class="timeline-break"
          style={between(stretch.left, stretch.right)}
        >
          {labelled.includes(stretch) && <span>{formatDuration(lengthMs(stretch))}</span>}
        </span>
      ))}
    </div>
  );
}

export function Squeezes({ scale, widthPx }: Drawing): JSX.Element {
  return (
    <>
      {squeezedOf(scale)
        .filter(({ left, right }) => (right - left) * widthPx >= MIN_SHADE_PX)
        .map(({ fromMs, left, right }) => (
          <div key={fromMs} class="timeline-squeeze" style={between(left, right)} />
        ))}
    </>
  );
}

const TONE_NAMES: Record<Tone, string> = {
  settled: 'settled',
  working: 'busy',
  waiting: 'waiting',
  suspect: 'amiss',
  stuck: 'stuck',
};

/** Explains the tones and marks that these lanes use. */
export function Legend({ lanes }: { lanes: Lane[] }): JSX.Element {
  const used = new Set<string>(
    lanes.flatMap(({ bars, marks }) => [
      ...bars.map(({ tone }) => tone),
      ...marks.map(({ kind }) => kind),
    ]),
  );
  const isUsed = ([key]: [string, unknown]): boolean => used.has(key);
  return (
    <ul class="timeline-legend" aria-hidden="true">
      {Object.entries(TONE_NAMES)
        .filter(isUsed)
        .map(([tone, name]) => (
          <li key={tone}>
            <span class="timeline-bar" data-tone={tone} /> {name}
          </li>
        ))}
      {Object.entries(MARKS)
        .filter(isUsed)
        .map(([kind, { glyph, name }]) => (
          <li key={kind}>
            <span class="timeline-mark" data-kind={kind}>
              {glyph}
            </span>{' '}
            {name}
          </li>
        ))}
    </ul>
  );
}
