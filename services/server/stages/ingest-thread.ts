// Runs ingest on a thread of its own, so that reading and reconciling overlap.
import type { Config } from '../../../schemas/config.js';
import { startThread, type Thread } from '../../program/threads.js';
import type { Ingest, IngestReport } from './ingest-stage.js';
import type { IngestWorker } from './ingest-worker.js';

export class IngestThread implements Ingest {
  private remote: Thread<IngestWorker>['remote'] | undefined;

  constructor(private readonly config: Config) {}

  noteBacklog(facts: number): void {
    this.remote?.noteBacklog.asEvent(facts);
  }

  async run(report: (report: IngestReport) => void, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const url = new URL('./ingest-worker.js', import.meta.url);
    const thread = startThread<IngestWorker>(url, { workerData: this.config }, { report });
    this.remote = thread.remote;
    signal.addEventListener('abort', () => this.remote?.stop.asEvent());
    try {
      await thread.remote.run();
    } finally {
      this.remote = undefined;
      // This also ends the retries that kafkajs cannot cancel.
      await thread.worker.terminate();
    }
  }
}
