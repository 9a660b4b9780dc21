// Diagnoses a paste on a thread of its own, so that it can neither stall nor exhaust the monitor.
import { Worker } from 'node:worker_threads';
import type { Config, MonitorConfig } from '../../../schemas/config.js';
import { SECOND_MS } from '../../../schemas/duration.js';
import { encodeConfig } from '../../store/fact-log.js';

const MAX_AT_ONCE = 2;
const TIME_LIMIT_MS = 30 * SECOND_MS;
const HEAP_LIMIT_MB = 256;

export interface PasteJob {
  /** As `encodeConfig` writes it, so that no secret goes along. */
  config: string;
  cluster: string;
}

export interface PasteAnswer {
  status: 200 | 413 | 422 | 429 | 500;
  /** JSON: a report, or an error. */
  body: string;
}

export const refusal = (status: PasteAnswer['status'], error: string): PasteAnswer => ({
  status,
  body: JSON.stringify({ error }),
});

const TOO_MUCH = 'this input is too much for the server: run volstate check --html on it';

export class Diagnoser {
  private readonly workers = new Set<Worker>();

  constructor(private readonly config: MonitorConfig & Pick<Config, 'cluster'>) {}

  async diagnose(input: Buffer): Promise<PasteAnswer> {
    if (this.workers.size >= MAX_AT_ONCE)
      return refusal(429, 'other pastes are being diagnosed: try again in a moment');
    const job: PasteJob = { config: encodeConfig(this.config), cluster: this.config.cluster };
    const worker = new Worker(new URL('./diagnosis-worker.js', import.meta.url), {
      workerData: job,
      stdin: true,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB },
    });
    this.workers.add(worker);
    const timer = setTimeout(() => worker.terminate(), TIME_LIMIT_MS);
    try {
      return await new Promise<PasteAnswer>((resolve) => {
        worker.once('message', resolve);
        worker.once('exit', () => resolve(refusal(413, TOO_MUCH)));
        worker.once('error', ({ code, message }: NodeJS.ErrnoException) => {
          if (code !== 'ERR_WORKER_OUT_OF_MEMORY')
            resolve(refusal(500, `internal error: ${message}`));
        });
        worker.stdin?.end(input);
      });
    } finally {
      clearTimeout(timer);
      await worker.terminate();
      this.workers.delete(worker);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.workers].map((worker) => worker.terminate()));
  }
}
