// One lane of the timeline: its rows of bars, their labels, and its marks.
import type { JSX } from 'preact';
import { formatDuration } from '../format.js';
import { type Callout, placeLabels } from './bar-labels.js';
import { type Bar, type Lane, type Mark, rowsOf } from './lanes.js';
import { spaced } from './time-scale.js';
import { between, type Drawing, MARKS, percent } from './timeline-parts.js';

const MARK_PX = 10;
const LINE_PX = 12;

// A long history has the same few labels thousands of times.
const widthsPx = new Map<string, number>();
const ruler = document.createElement('canvas').getContext('2d');

/** In the font of `.timeline-track`. */
function textWidthPx(text: string, isBold = false): number {
  const key = `${isBold} ${text}`;
  if (ruler && !widthsPx.has(key)) {
    ruler.font = `${isBold ? 600 : 400} 11px ${getComputedStyle(document.body).fontFamily}`;
    widthsPx.set(key, ruler.measureText(text).width);
  }
  return widthsPx.get(key) ?? Number.POSITIVE_INFINITY;
}

function CalloutText({ label, line, anchor, leftPx, rightPx }: Callout): JSX.Element {
  const rise = `${Math.max(0, line - 1) * LINE_PX}px`;
  return (
    <span
      class="timeline-callout"
      data-anchor={anchor}
      aria-hidden="true"
      style={{ left: `${leftPx}px`, width: `${rightPx - leftPx}px`, '--rise': rise }}
    >
      {label}
    </span>
  );
}

function MarkGlyph({ mark, scale, labels }: Drawing & { mark: Mark }): JSX.Element {
  const { kind, atMs, subject } = mark;
  const what =
    kind === 'raised' || kind === 'resolved' ? `${subject} ${kind}` : `${kind}, ${subject}`;
  const description = `${labels.short(atMs)} ${what}`;
  return (
    <span
      class="timeline-mark"
      data-kind={kind}
      role="img"
      aria-label={description}
      title={description}
      style={{ left: percent(scale.positionOf(atMs)) }}
    >
      {MARKS[kind].glyph}
    </span>
  );
}

/** The marks share the first line under the bars with their callouts. */
function Row({ bars, marks, ...drawing }: Drawing & { bars: Bar[]; marks: Mark[] }): JSX.Element {
  const { scale, labels, widthPx, endMs } = drawing;
  const pxOf = (atMs: number | null): number =>
    (atMs === null ? 1 : scale.positionOf(atMs)) * widthPx;
  const spans = bars.map((bar) => ({
    ...bar,
    isBold: bar.tone === 'stuck',
    leftPx: pxOf(bar.fromMs),
    rightPx: pxOf(bar.toMs),
  }));
  const { inside, callouts } = placeLabels(spans, {
    widthPx,
    marks: marks.map(({ atMs }) => ({
      leftPx: pxOf(atMs) - MARK_PX / 2,
      rightPx: pxOf(atMs) + MARK_PX / 2,
    })),
    textWidthPx,
  });
  const calloutsOn = (wanted: number): JSX.Element[] =>
    callouts
      .filter(({ line }) => line === wanted)
      .map((callout) => <CalloutText key={callout.leftPx} {...callout} />);
  const lineCount = Math.max(Math.min(1, marks.length), ...callouts.map(({ line }) => line));
  return (
    <>
      <div class="timeline-row">
        {spans.map(({ label, tone, fromMs, toMs, leftPx, rightPx }, index) => {
          const lasted = `${formatDuration((toMs ?? endMs) - fromMs)}${toMs === null ? ' so far' : ''}`;
          const description = `${label}, from ${labels.short(fromMs)}, for ${lasted}`;
          return (
            <div
              key={fromMs}
              class="timeline-bar"
              data-tone={tone}
              role="img"
              aria-label={description}
              title={description}
              style={between(leftPx / widthPx, rightPx / widthPx)}
            >
              {inside[index] && <span>{inside[index]}</span>}
            </div>
          );
        })}
        {calloutsOn(0)}
      </div>
      {Array.from({ length: lineCount }, (_, index) => (
        <div key={index} class="timeline-line">
          {calloutsOn(index + 1)}
          {index === 0 &&
            marks.map((mark) => <MarkGlyph key={mark.atMs} {...drawing} mark={mark} />)}
        </div>
      ))}
    </>
  );
}

export function Track({ lane, ...drawing }: Drawing & { lane: Lane }): JSX.Element {
  const { scale, widthPx } = drawing;
  const byWeight = Object.keys(MARKS).flatMap((wanted) =>
    lane.marks.filter(({ kind }) => kind === wanted),
  );
  const marks = spaced(byWeight, ({ atMs }) => scale.positionOf(atMs), MARK_PX / widthPx);
  const rows = rowsOf(lane);
  return (
    <div class="timeline-track">
      {rows.map(({ region, bars }, index) => (
        <Row key={region} {...drawing} bars={bars} marks={index === rows.length - 1 ? marks : []} />
      ))}
    </div>
  );
}
