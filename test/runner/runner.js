// A Jest runner whose workers are plain Node processes that outlive a file.
// Jest's own loads every module again for each file, into a context where it runs slowly.
import { Worker } from 'jest-worker';

const startWorker = () =>
  new Worker(new URL('worker.js', import.meta.url), {
    exposedMethods: ['runFile'],
    numWorkers: 1,
    maxRetries: 0,
    forkOptions: { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] },
  });

export default class Runner {
  constructor(globalConfig) {
    this.globalConfig = globalConfig;
  }

  async runTests(files, watcher, onStart, onResult, onFailure) {
    const { maxWorkers, testNamePattern, testTimeout } = this.globalConfig;
    const waiting = [...files];

    async function runInOneWorker() {
      let worker = startWorker();
      while (waiting.length > 0 && !watcher.isInterrupted()) {
        const file = waiting.shift();
        const { path, context } = file;
        await onStart(file);
        await worker.runFile({ path, config: context.config, testNamePattern, testTimeout }).then(
          (result) => onResult(file, result),
          async (error) => {
            await onFailure(file, error);
            // It may have died, or have loaded half a file.
            await worker.end();
            worker = startWorker();
          },
        );
      }
      await worker.end();
    }

    await Promise.all(Array.from({ length: Math.min(maxWorkers, files.length) }, runInOneWorker));
  }
}
