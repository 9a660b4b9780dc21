import type { JSX } from 'preact';
import { LABEL_FONT_PX, LABEL_LINE_PX } from '../../diagram/layout-text.js';
import type { Point, TextBox } from '../../diagram/layout-types.js';
import type { EdgeMark } from './reading.js';
import { Lines } from './text.js';
import './edge.css';

const CORNER_PX = 5;
const HEAD_PX = 6;

/** The point `distance` from `from` on the way to `to`, but no more than halfway. */
function toward(from: Point, to: Point, distance: number): string {
  const share = Math.min(0.5, distance / Math.hypot(to.x - from.x, to.y - from.y));
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}

/** A line with round corners, which stops short so that its end stays inside the arrowhead. */
function pathOf(points: Point[]): string {
  const steps = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before) return `M${point.x} ${point.y}`;
    if (!after) return `L${toward(point, before, HEAD_PX - 1)}`;
    const [start, end] = [toward(point, before, CORNER_PX), toward(point, after, CORNER_PX)];
    return `L${start}Q${point.x} ${point.y} ${end}`;
  });
  return steps.join('');
}

export function Arrow({ points }: { points: Point[] }): JSX.Element | null {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) return null;
  const degrees = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return (
    <>
      <path class="chart-line" d={pathOf(points)} />
      <path
        class="chart-head"
        d={`M0 0l${-HEAD_PX} -3.5v7z`}
        transform={`translate(${tip.x} ${tip.y}) rotate(${degrees})`}
      />
    </>
  );
}

const GLYPHS: Partial<Record<EdgeMark, string>> = {
  unmet: 'M-2.2 -2.2l4.4 4.4m0 -4.4l-4.4 4.4',
  outranked: 'M-2.6 0h5.2',
  entered: 'M-2.8 0l2 2.2l3.6 -4.2',
  tripped: 'M0 -3v3.2m0 2.6v.1',
  expired: 'M0 -3.2v3.4h2.8',
};

/** Tells apart, without colour, the marks that explain a state. */
export function Glyph({ mark, x, y }: Point & { mark: EdgeMark }): JSX.Element | null {
  const strokes = GLYPHS[mark];
  if (!strokes) return null;
  return (
    <g class="chart-glyph" transform={`translate(${x} ${y})`}>
      <circle r={6} />
      <path d={strokes} />
    </g>
  );
}

export function Label({ box, mark }: { box: TextBox; mark: EdgeMark }): JSX.Element {
  const { x, y, width, height, lines } = box;
  return (
    <>
      <rect x={x} y={y} width={width} height={height} rx={4} />
      <Lines
        lines={lines}
        x={x + width / 2}
        top={y + (height - lines.length * LABEL_LINE_PX) / 2}
        linePx={LABEL_LINE_PX}
        fontPx={LABEL_FONT_PX}
        isBold={!['idle', 'taken', 'outranked'].includes(mark)}
      />
    </>
  );
}
