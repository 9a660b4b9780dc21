// Reads the inputs of one run, a batch for each call.
import { workerData } from 'node:worker_threads';
import { serveParent } from '../program/threads.js';
import { type Inputs, type ReadOptions, readExpanded } from './files.js';
import type { Expanded } from './paths.js';

export type ReadListener = Required<Pick<ReadOptions, 'onUnreadable' | 'onProgress'>>;

export interface ReaderJob {
  expanded: Expanded[];
  options: Omit<ReadOptions, keyof ReadListener>;
}

export interface Reader {
  /** One JSON text is cheaper to receive than a structured clone. There is none at the end. */
  nextBatch(): Promise<{ json?: string; counts: Inputs['counts']; shortfall?: string }>;
}

const PROGRESS_STEP_BYTES = 1024 * 1024;

const { expanded, options }: ReaderJob = workerData;
let reportedBytes = 0;
const { batches, counts, shortfall } = readExpanded(expanded, {
  ...options,
  onUnreadable: (place, reason) => parent.onUnreadable.asEvent(place, reason),
  onProgress: (readBytes, totalBytes): void => {
    if (readBytes - reportedBytes < PROGRESS_STEP_BYTES && readBytes !== totalBytes) return;
    reportedBytes = readBytes;
    parent.onProgress.asEvent(readBytes, totalBytes);
  },
});
const iterator = batches[Symbol.asyncIterator]();

const parent = serveParent<ReadListener>({
  async nextBatch() {
    const { done, value } = await iterator.next();
    return done ? { counts, shortfall: shortfall() } : { json: JSON.stringify(value), counts };
  },
} satisfies Reader);
