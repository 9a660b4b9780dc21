// The parts of the timeline that stay the same while it is scrubbed.
import type { JSX } from 'preact';
import { formatDuration } from '../format.js';
import { type Bar, type Lane, type Mark, rowsOf } from './lanes.js';
import type { Tone } from './phases.js';
import type { TimeLabels } from './time-scale.js';
import { type Stretch, spaced, type TimeScale } from './time-scale.js';
import './timeline-parts.css';

interface Drawing {
  scale: TimeScale;
  labels: TimeLabels;
  widthPx: number;
  endMs: number;
}

const CHARACTER_PX = 7;
const MARK_PX = 10;
const MIN_LABEL_PX = 34;
/** Narrower squeezed stretches are shaded on the axis only, or they would stripe the lanes. */
const MIN_SHADE_PX = 12;

const GLYPHS: Record<Mark['kind'], string> = { failure: '✕', raised: '▲', resolved: '✓' };

export const percent = (share: number): string => `${(share * 100).toFixed(3)}%`;
const between = (left: number, right: number): { left: string; width: string } => ({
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

export function Track({
  lane,
  scale,
  labels,
  widthPx,
  endMs,
}: Drawing & { lane: Lane }): JSX.Element {
  const drawBar = ({ label, tone, fromMs, toMs }: Bar): JSX.Element => {
    const lasted = `${formatDuration((toMs ?? endMs) - fromMs)}${toMs === null ? ' so far' : ''}`;
    const description = `${label}, from ${labels.short(fromMs)}, for ${lasted}`;
    const left = scale.positionOf(fromMs);
    const right = toMs === null ? 1 : scale.positionOf(toMs);
    const style = between(left, right);
    const roomPx = (right - left) * widthPx;
    const fits = label.length * CHARACTER_PX < roomPx;
    return (
      <div
        key={fromMs}
        class="timeline-bar"
        data-tone={tone}
        role="img"
        aria-label={description}
        title={description}
        style={style}
      >
        {roomPx >= MIN_LABEL_PX && <span>{fits ? label : label.split(':')[0]}</span>}
      </div>
    );
  };
  const drawMark = ({ kind, atMs, subject }: Mark): JSX.Element => {
    const what = kind === 'failure' ? subject : `${subject} ${kind}`;
    const description = `${labels.short(atMs)} ${what}`;
    return (
      <span
        key={atMs}
        class="timeline-mark"
        data-kind={kind}
        role="img"
        aria-label={description}
        title={description}
        style={{ left: percent(scale.positionOf(atMs)) }}
      >
        {GLYPHS[kind]}
      </span>
    );
  };
  // Where marks would overlap, a raised finding wins, then a resolved one, then the first failure.
  const byWeight = ['raised', 'resolved', 'failure'].flatMap((wanted) =>
    lane.marks.filter(({ kind }) => kind === wanted),
  );
  const marks = spaced(byWeight, ({ atMs }) => scale.positionOf(atMs), MARK_PX / widthPx);
  return (
    <>
      {rowsOf(lane).map(({ region, bars }) => (
        <div key={region} class="timeline-row">
          {bars.map(drawBar)}
        </div>
      ))}
      {marks.length > 0 && <div class="timeline-marks">{marks.map(drawMark)}</div>}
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
const MARK_NAMES: Record<Mark['kind'], string> = {
  failure: 'failure',
  raised: 'finding',
  resolved: 'resolved',
};

/** Explains the tones and marks that these lanes use. */
export function Legend({ lanes }: { lanes: Lane[] }): JSX.Element {
  const used = new Set<string>(
    lanes.flatMap(({ bars, marks }) => [
      ...bars.map(({ tone }) => tone),
      ...marks.map(({ kind }) => kind),
    ]),
  );
  const isUsed = ([key]: [string, string]): boolean => used.has(key);
  return (
    <ul class="timeline-legend" aria-hidden="true">
      {Object.entries(TONE_NAMES)
        .filter(isUsed)
        .map(([tone, name]) => (
          <li key={tone}>
            <span class="timeline-bar" data-tone={tone} /> {name}
          </li>
        ))}
      {Object.entries(MARK_NAMES)
        .filter(isUsed)
        .map(([kind, name]) => (
          <li key={kind}>
            <span class="timeline-mark" data-kind={kind}>
              {GLYPHS[kind as Mark['kind']]}
            </span>{' '}
            {name}
          </li>
        ))}
    </ul>
  );
}
