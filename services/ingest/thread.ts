// Reads large inputs on a thread of their own, so that reading and judging overlap.
import { on } from 'node:events';
import { availableParallelism } from 'node:os';
import type { Fact } from '../../schemas/fact.js';
import { limitInlining } from '../program/engine.js';
import { UserError } from '../program/user-error.js';
import type { Inputs, ReadOptions } from './files.js';
import { type Expanded, expandPaths, totalBytes } from './paths.js';
import type { ReaderJob, ReaderMessage } from './thread-messages.js';

/** Less than this is read sooner than a thread starts and warms up. */
export const MIN_THREAD_BYTES = 16 * 1024 * 1024;
/** Room for a sort window's facts to die young. */
const resourceLimits = { maxYoungGenerationSizeMb: 96 };

/** As `readInputs`, on a thread where that pays. A pipe has no size, and is read here. */
export async function openInputs(paths: string[], options: ReadOptions): Promise<Inputs> {
  const expanded = expandPaths(paths);
  const pays = (totalBytes(expanded) ?? 0) >= MIN_THREAD_BYTES && availableParallelism() > 1;
  if (pays) return readOnThread(expanded, options);
  return (await import('./files.js')).readExpanded(expanded, options);
}

export function readOnThread(
  expanded: Expanded[],
  { onUnreadable, onProgress, ...options }: ReadOptions,
): Inputs {
  const counts = { records: 0, recognised: 0, unreadable: 0 };
  let shortfall: string | undefined;

  async function* batches(): AsyncGenerator<Fact[]> {
    const { Worker } = await import('node:worker_threads');
    limitInlining();
    const ahead = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const workerData: ReaderJob = { expanded, options, ahead };
    const url = new URL('./thread-worker.js', import.meta.url);
    const worker = new Worker(url, { workerData, resourceLimits });
    const messages = on(worker, 'message', { close: ['exit'] }) as AsyncIterable<[ReaderMessage]>;
    try {
      for await (const [message] of messages) {
        Atomics.sub(ahead, 0, 1);
        Atomics.notify(ahead, 0);
        switch (message.type) {
          case 'facts':
            Object.assign(counts, message.counts);
            yield JSON.parse(message.json);
            break;
          case 'unreadable':
            onUnreadable(message.place, message.reason);
            break;
          case 'progress':
            onProgress?.(message.readBytes, message.totalBytes);
            break;
          case 'refused':
            throw new UserError(message.message);
          case 'end':
            Object.assign(counts, message.counts);
            shortfall = message.shortfall;
            return;
        }
      }
      throw new Error('the reading thread stopped before the end of the input');
    } finally {
      await worker.terminate();
    }
  }

  return { batches: batches(), counts, shortfall: () => shortfall };
}
