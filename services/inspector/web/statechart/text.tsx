import type { JSX } from 'preact';
import { textWidth } from '../../diagram/layout-text.js';

interface LineProps {
  text: string;
  /** Its centre, or its left end if `isFlushLeft`. */
  x: number;
  /** Its middle. */
  y: number;
  fontPx: number;
  isBold: boolean;
  isFlushLeft?: boolean;
  maxWidth?: number;
}

/** From the middle of lower-case text down to its baseline. */
const BASELINE_EM = 0.33;

/** One line of a chart, pinned to the width that the layout allowed for it. */
export function Line(props: LineProps): JSX.Element {
  const { text, x, y, fontPx, isBold, isFlushLeft, maxWidth = Number.POSITIVE_INFINITY } = props;
  const width = Math.min(textWidth(text, fontPx, isBold), maxWidth);
  return (
    <text
      x={isFlushLeft ? x : x - width / 2}
      y={Math.round(y + fontPx * BASELINE_EM)}
      font-size={fontPx}
      font-weight={isBold ? 700 : 400}
      textLength={width}
      lengthAdjust="spacingAndGlyphs"
    >
      {text}
    </text>
  );
}

interface LinesProps extends Omit<LineProps, 'text' | 'y'> {
  lines: string[];
  top: number;
  linePx: number;
}

export function Lines({ lines, top, linePx, ...line }: LinesProps): JSX.Element {
  return (
    <>
      {lines.map((text, index) => (
        <Line key={text} text={text} y={top + (index + 0.5) * linePx} {...line} />
      ))}
    </>
  );
}
