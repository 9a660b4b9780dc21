import { expect, test } from '@jest/globals';
import { placeLabels } from '../../services/inspector/web/volume/bar-labels.js';

const bar = (label, leftPx, rightPx) => ({ label, leftPx, rightPx });
const place = (bars, marks = []) =>
  placeLabels(bars, { widthPx: 300, marks, textWidthPx: (text) => text.length * 6 });

test('a label is whole, or is the part before its colon', () => {
  expect(place([bar('attached', 0, 60), bar('stalled: detaching', 60, 120)])).toEqual({
    inside: ['attached', 'stalled'],
    callouts: [],
  });
});

test('short bars are named in the gap beside them, else under them and clear of the marks', () => {
  const bars = [
    bar('attaching', 0, 10),
    bar('attached', 10, 100),
    bar('a', 100, 105),
    bar('b', 105, 110),
  ];
  expect(place(bars).callouts).toMatchObject([
    { label: 'attaching', line: 1, leftPx: 0 },
    { label: 'a › b', line: 0, leftPx: 110 },
  ]);
  expect(place(bars, [{ leftPx: 30, rightPx: 40 }]).callouts[0].line).toBe(2);
});

test('in a crowded row, no callout leaves the plot or crosses another', () => {
  const { callouts } = place(
    Array.from({ length: 60 }, (_, n) => bar(`state ${n}`, n * 5, n * 5 + 5)),
  );
  expect(callouts.length).toBeGreaterThan(1);
  const spans = callouts.toSorted((a, b) => a.leftPx - b.leftPx);
  for (const [index, { leftPx, rightPx }] of spans.entries()) {
    expect(leftPx).toBeGreaterThanOrEqual(0);
    expect(rightPx).toBeLessThanOrEqual(300);
    const before = spans.slice(0, index).findLast(({ line }) => line === spans[index].line);
    expect(leftPx).toBeGreaterThanOrEqual(before?.rightPx ?? 0);
  }
});
