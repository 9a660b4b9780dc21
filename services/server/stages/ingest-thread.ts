// Runs ingest on a thread of its own, so that reading and judging overlap.
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Config } from '../../../schemas/config.js';
import { limitInlining } from '../../program/engine.js';
import { UserError } from '../../program/user-error.js';
import type { Ingest, IngestReport } from './ingest-stage.js';

export type ToIngest = { type: 'stop' } | { type: 'backlog'; facts: number };

/** `refused` is a `UserError`. Any other failure is thrown, and ends the thread. */
export type FromIngest = IngestReport | { type: 'refused'; message: string };

export class IngestThread implements Ingest {
  private worker: Worker | undefined;

  constructor(private readonly config: Config) {}

  noteBacklog(facts: number): void {
    this.post({ type: 'backlog', facts });
  }

  async run(report: (report: IngestReport) => void, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    limitInlining();
    const worker = new Worker(new URL('./ingest-worker.js', import.meta.url), {
      workerData: this.config,
    });
    this.worker = worker;
    signal.addEventListener('abort', () => this.post({ type: 'stop' }));
    const messages = on(worker, 'message', { close: ['exit'] }) as AsyncIterable<[FromIngest]>;
    for await (const [message] of messages) {
      if (message.type === 'refused') throw new UserError(message.message);
      report(message);
    }
    if (!signal.aborted) throw new Error('the ingest thread ended by itself');
  }

  private post(message: ToIngest): void {
    this.worker?.postMessage(message);
  }
}
