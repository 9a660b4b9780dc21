// Spreads the checker's jobs over the cores.
import { availableParallelism } from 'node:os';
import { startThread, type Thread } from '../program/threads.js';
import type { Checker } from './worker.js';

const MAX_WORKERS = 4;
const resourceLimits = { maxOldGenerationSizeMb: 4096, maxYoungGenerationSizeMb: 96 };

export type OnProgress = (done: number, total: number) => void;
export type Job<Result> = (checker: Thread<Checker>['remote']) => Promise<Result>;

export async function runJobs<Result>(
  jobs: Job<Result>[],
  onProgress: OnProgress,
): Promise<Result[]> {
  const waiting = [...jobs.entries()];
  const results: Result[] = [];
  let done = 0;
  const work = async (): Promise<void> => {
    const url = new URL('./worker.js', import.meta.url);
    const { worker, remote } = startThread<Checker>(url, { resourceLimits });
    try {
      for (let next = waiting.shift(); next; next = waiting.shift()) {
        const [index, job] = next;
        results[index] = await job(remote);
        onProgress(++done, jobs.length);
      }
    } finally {
      await worker.terminate();
    }
  };
  await Promise.all(
    Array.from({ length: Math.min(MAX_WORKERS, availableParallelism(), jobs.length) }, work),
  );
  return results;
}
