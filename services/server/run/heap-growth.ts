// Keeps resident memory close to what is in use. By itself V8 lets a heap grow to four times what
// its last full collection left, which suits a small heap and wastes gigabytes on a large one.
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { type Job, type JobContext, repeat } from '../../program/jobs.js';

const CHECK_INTERVAL_MS = 250;
const GARBAGE_ALLOWED_BYTES = 96 * 1024 * 1024;

/** With less, the collector would mark a large heap all the time. */
const MIN_GROWTH_PERCENT = 20;
const MAX_GROWTH_PERCENT = 300;

/** By how much a heap of this size may grow before its next full collection. */
export function growthPercent(heapBytes: number): number {
  const percent = Math.round((100 * GARBAGE_ALLOWED_BYTES) / heapBytes);
  return Math.max(MIN_GROWTH_PERCENT, Math.min(MAX_GROWTH_PERCENT, percent));
}

/** V8 reads the flag after each full collection, in every thread. */
export const limitHeapGrowth = (context: JobContext): Job =>
  repeat("limit the heap's growth", context, CHECK_INTERVAL_MS, async () => {
    const percent = growthPercent(getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${percent}`);
  });
