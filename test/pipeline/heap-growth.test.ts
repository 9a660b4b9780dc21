import { expect, test } from '@jest/globals';
import { growthPercent } from '../../services/server/run/heap-growth.js';

const MIB = 1024 * 1024;

test.each([
  [20, 300],
  [96, 100],
  [384, 25],
  [4096, 20],
])('a heap of %i MiB may grow by %i%%', (heapMib, percent) => {
  expect(growthPercent(heapMib * MIB)).toBe(percent);
});
