// Reads large inputs on a thread of their own, so that reading and reconciling overlap.
import { availableParallelism } from 'node:os';
import type { Fact } from '../../schemas/fact.js';
import type { Inputs, ReadOptions } from './files.js';
import { type Expanded, expandPaths, totalBytes } from './paths.js';
import type { Reader, ReaderJob, ReadListener } from './thread-worker.js';

/** Less than this is read sooner than a thread starts and warms up. */
export const MIN_THREAD_BYTES = 16 * 1024 * 1024;
/** The thread reads at most so many batches ahead of the one in use. */
export const MAX_BATCHES_AHEAD = 32;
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
  { onUnreadable, onProgress = () => undefined, ...options }: ReadOptions,
): Inputs {
  const counts = { records: 0, recognised: 0, unreadable: 0 };
  let shortfall: string | undefined;

  async function* batches(): AsyncGenerator<Fact[]> {
    const { startThread } = await import('../program/threads.js');
    const { worker, remote } = startThread<Reader>(
      new URL('./thread-worker.js', import.meta.url),
      { workerData: { expanded, options } satisfies ReaderJob, resourceLimits },
      { onUnreadable, onProgress } satisfies ReadListener,
    );
    const request = (): ReturnType<Reader['nextBatch']> => {
      const batch = remote.nextBatch();
      // A failure is thrown when its turn comes, which it may never do.
      batch.catch(() => undefined);
      return batch;
    };
    const requested = Array.from({ length: MAX_BATCHES_AHEAD }, request);
    try {
      for (let next = requested.shift(); next; next = requested.shift()) {
        const batch = await next;
        Object.assign(counts, batch.counts);
        shortfall = batch.shortfall;
        if (batch.json === undefined) return;
        requested.push(request());
        yield JSON.parse(batch.json);
      }
    } finally {
      await worker.terminate();
    }
  }

  return { batches: batches(), counts, shortfall: () => shortfall };
}
