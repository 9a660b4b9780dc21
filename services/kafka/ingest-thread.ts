// Runs ingest on a thread of its own, so that reading and judging overlap.
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { limitInlining } from '../program/engine.js';
import { UserError } from '../program/user-error.js';
import type { KafkaContext } from './context.js';
import type { FromIngest, IngestPart, ToIngest } from './ingest-messages.js';

export class IngestThread {
  private worker: Worker | undefined;

  constructor(private readonly onHealth: (part: IngestPart, isUp: boolean) => void) {}

  noteBacklog(facts: number): void {
    this.post({ type: 'backlog', facts });
  }

  /** Returns once the pipeline has stopped and ingest has left its group. */
  async run({ config, service: { metrics }, signal, skip, fail }: KafkaContext): Promise<void> {
    if (signal.aborted) return;
    limitInlining();
    const worker = new Worker(new URL('./ingest-worker.js', import.meta.url), {
      workerData: config,
    });
    this.worker = worker;
    signal.addEventListener('abort', () => this.post({ type: 'stop' }));
    const messages = on(worker, 'message', { close: ['exit'] }) as AsyncIterable<[FromIngest]>;
    for await (const [message] of messages) {
      if (message.type === 'health') this.onHealth(message.part, message.isUp);
      else if (message.type === 'skip') skip(...message.args);
      else if (message.type === 'countRecord') metrics.countRecord(...message.args);
      else if (message.type === 'countGap') metrics.countGap(...message.args);
      else if (message.type === 'setLag') metrics.setLag(...message.args);
      else fail(new UserError(message.message));
    }
    if (!signal.aborted) throw new Error('the ingest thread ended by itself');
  }

  private post(message: ToIngest): void {
    this.worker?.postMessage(message);
  }
}
