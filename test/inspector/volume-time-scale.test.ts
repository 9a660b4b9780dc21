import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { DAY_MS, HOUR_MS } from '../../schemas/duration.js';
import {
  frameAtPosition,
  spaced,
  timeScale,
} from '../../services/inspector/web/volume/time-scale.js';

const widthOf = ({ left, right }) => right - left;

test('seconds stay in proportion beside days of quiet', () => {
  const { stretches } = timeScale(0, [2000, 8000, 3 * DAY_MS, 3 * DAY_MS + 2000], 4 * DAY_MS);
  expect(stretches.map(({ isSqueezed }) => isSqueezed)).toEqual([false, false, true, false, true]);
  const [two, six, , twoLater] = stretches.map(widthOf);
  expect(two).toBeGreaterThan(0.1);
  expect(six).toBeCloseTo(3 * two);
  expect(twoLater).toBeCloseTo(two);
});

test('a short history is not squeezed', () => {
  const { stretches } = timeScale(0, [1000, 15_000], 30_000);
  expect(stretches.map(({ isSqueezed }) => isSqueezed)).toEqual([false, false, false]);
});

test('long stretches stay in proportion when they crowd out nothing', () => {
  const [first, second] = timeScale(0, [3 * HOUR_MS], 4 * HOUR_MS).stretches.map(widthOf);
  expect(first).toBeCloseTo(3 * second);
});

test('a state entered at the very end still has room', () => {
  expect(timeScale(0, [1000, HOUR_MS], HOUR_MS).positionOf(HOUR_MS)).toBeLessThan(0.8);
  expect(timeScale(5000, [5000], 5000).positionOf(5000)).toBe(0);
});

test('later is always further right, and within the plot', () => {
  const gapMs = fc.oneof(fc.integer({ min: 1, max: 30_000 }), fc.integer({ min: 1, max: DAY_MS }));
  fc.assert(
    fc.property(fc.array(gapMs, { minLength: 1, maxLength: 60 }), (gapsMs) => {
      const timesMs = gapsMs.reduce((times, ms) => times.concat(times.at(-1) + ms), [0]);
      const endMs = timesMs.at(-1);
      const positions = timesMs.map(timeScale(0, timesMs.slice(0, -1), endMs).positionOf);
      expect(positions[0]).toBe(0);
      expect(positions.at(-1)).toBeLessThan(1);
      expect(positions.at(-1)).toBeGreaterThan(0.77);
      expect(positions.slice(1).every((position, index) => position > positions[index])).toBe(true);
    }),
    { seed: 1 },
  );
});

test('a pointer means the frame that holds there, or one right beside it', () => {
  const at = (position) => frameAtPosition([0, 0.2, 0.9], position);
  expect([-0.5, 0.15, 0.195, 0.8, 1.5].map(at)).toEqual([0, 0, 1, 1, 2]);
});

test('labels that would collide give way to earlier ones', () => {
  expect(spaced([0, 100, 5, 50, 95, 58], (position) => position, 10)).toEqual([0, 100, 50]);
});
