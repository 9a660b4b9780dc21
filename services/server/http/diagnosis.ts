// Diagnoses a paste on a thread of its own, so that it can neither stall nor exhaust the monitor.
import type { Worker } from 'node:worker_threads';
import type { Config, MonitorConfig } from '../../../schemas/config.js';
import { SECOND_MS } from '../../../schemas/duration.js';
import { startThread, ThreadExitError } from '../../program/threads.js';
import { UserError } from '../../program/user-error.js';
import { encodeConfig } from '../../store/fact-log.js';
import type { DiagnosisWorker } from './diagnosis-worker.js';

const MAX_AT_ONCE = 2;
const TIME_LIMIT_MS = 30 * SECOND_MS;
const HEAP_LIMIT_MB = 256;

export interface PasteAnswer {
  status: 200 | 413 | 422 | 429 | 500;
  /** A report as JSON, or an error. */
  body: string | { error: string };
}

const refusal = (status: PasteAnswer['status'], error: string): PasteAnswer => ({
  status,
  body: { error },
});

function refusalFor(error: NodeJS.ErrnoException): PasteAnswer {
  if (error instanceof UserError) return refusal(422, error.message);
  if (error instanceof ThreadExitError || error.code === 'ERR_WORKER_OUT_OF_MEMORY')
    return refusal(413, 'this input is too much for the server: run volstate check --html on it');
  return refusal(500, `internal error: ${error.message}`);
}

export class Diagnoser {
  private readonly workers = new Set<Worker>();

  constructor(private readonly config: MonitorConfig & Pick<Config, 'cluster'>) {}

  async diagnose(input: Buffer, name: string | undefined): Promise<PasteAnswer> {
    if (this.workers.size >= MAX_AT_ONCE)
      return refusal(429, 'other pastes are being diagnosed: try again in a moment');
    const { worker, remote } = startThread<DiagnosisWorker>(
      new URL('./diagnosis-worker.js', import.meta.url),
      { stdin: true, resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB } },
    );
    this.workers.add(worker);
    const timer = setTimeout(() => worker.terminate(), TIME_LIMIT_MS);
    try {
      worker.stdin?.end(input);
      // The encoded config holds no secret.
      const body = await remote.diagnose(encodeConfig(this.config), this.config.cluster, name);
      return { status: 200, body };
    } catch (error) {
      return refusalFor(error as Error);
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
