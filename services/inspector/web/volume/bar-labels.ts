// Finds room for the whole name of each bar in a row of the timeline: in it, beside it or under it.

export interface Span {
  leftPx: number;
  rightPx: number;
}

export interface LabelledSpan extends Span {
  label: string;
  isBold?: boolean;
}

/** Names, in order, some adjacent bars that are too short for their labels. */
export interface Callout extends LabelledSpan {
  /** 0 is the row itself, and the others are lines under it. */
  line: number;
  /** The end at which it points to its bars. */
  anchor: 'left' | 'right';
}

interface Room {
  widthPx: number;
  /** What is already on the first line under the row. */
  marks: Span[];
  textWidthPx(text: string, isBold?: boolean): number;
}

/** A bar's borders and padding, or a callout's pointer and its distance from the next. */
const BAR_INSET_PX = 7;
const CALLOUT_INSET_PX = 12;
const THEN = ' › ';

const overlap = (a: Span, b: Span): boolean => a.leftPx < b.rightPx && b.leftPx < a.rightPx;

/** The lower of two callouts must not lead its hook through the text of the upper. */
function collide(a: Callout, b: Callout): boolean {
  if (a.line === b.line) return overlap(a, b);
  const [upper, lower] = a.line < b.line ? [a, b] : [b, a];
  const hookPx = lower.anchor === 'left' ? lower.leftPx : lower.rightPx;
  return upper.line > 0 && upper.leftPx <= hookPx && hookPx <= upper.rightPx;
}

/** Groups the bars that touch. */
function runsOf(bars: LabelledSpan[]): LabelledSpan[][] {
  const runs: LabelledSpan[][] = [];
  for (const bar of bars) {
    const run = runs.at(-1);
    if (run?.at(-1)?.rightPx === bar.leftPx) run.push(bar);
    else runs.push([bar]);
  }
  return runs;
}

/** `inside` has the text for each bar, which may be the part of its label before a colon. */
export function placeLabels(
  bars: LabelledSpan[],
  { widthPx, marks, textWidthPx }: Room,
): { inside: (string | undefined)[]; callouts: Callout[] } {
  const inside = bars.map(({ label, isBold, leftPx, rightPx }) =>
    [label, label.replace(/:.*/, '')].find(
      (text) => textWidthPx(text, isBold) + BAR_INSET_PX <= rightPx - leftPx,
    ),
  );
  const callouts: Callout[] = [];
  const isFree = (wanted: Callout): boolean =>
    wanted.leftPx >= 0 &&
    wanted.rightPx <= widthPx &&
    ![bars, marks][wanted.line]?.some((other) => overlap(wanted, other)) &&
    !callouts.some((other) => collide(wanted, other));

  /** A run that finds no room is tried in halves. */
  function callOut(run: LabelledSpan[]): void {
    const [leftPx, rightPx] = [run[0]?.leftPx ?? 0, run.at(-1)?.rightPx ?? 0];
    const label = run.map((bar) => bar.label).join(THEN);
    const lengthPx = textWidthPx(label) + CALLOUT_INSET_PX;
    const pointingAt = (atPx: number, line: number, anchor: Callout['anchor']): Callout =>
      anchor === 'left'
        ? { label, line, anchor, leftPx: atPx, rightPx: atPx + lengthPx }
        : { label, line, anchor, leftPx: atPx - lengthPx, rightPx: atPx };
    // A repeat gets no second line, or a long history would be all callouts. Its bars have tooltips.
    const named = [...inside, ...callouts.flatMap((callout) => callout.label.split(THEN))];
    const lines = run.every((bar) => named.includes(bar.label)) ? [1] : [1, 2];
    const under = lines.flatMap((line) => [
      pointingAt(leftPx, line, 'left'),
      pointingAt(rightPx, line, 'right'),
    ]);
    const beside = [pointingAt(rightPx, 0, 'left'), pointingAt(leftPx, 0, 'right')];
    const callout = [...beside, ...under].find(isFree);
    if (callout) callouts.push(callout);
    else if (run.length > 1) {
      const half = Math.ceil(run.length / 2);
      callOut(run.slice(0, half));
      callOut(run.slice(half));
    }
  }
  for (const run of runsOf(bars.filter((_, index) => inside[index] === undefined))) callOut(run);
  return { inside, callouts };
}
