// The ingest thread, with a connection of its own.
import { workerData } from 'node:worker_threads';
import type { Config } from '../../../schemas/config.js';
import { KafkajsBroker } from '../../kafka/kafkajs/broker.js';
import { systemClock } from '../../program/clock.js';
import { retry } from '../../program/jobs.js';
import { createLog } from '../../program/log.js';
import { serveParent } from '../../program/threads.js';
import { type IngestReport, IngestStage } from './ingest-stage.js';

const config: Config = workerData;
const stopping = new AbortController();
const log = createLog(config);
const broker = new KafkajsBroker(config.kafka, log);
const context = { config, log, broker, clock: systemClock };
const stage = new IngestStage(context);

const functions = {
  async run(): Promise<void> {
    try {
      // The pipeline has just reached these brokers, so a failure here is an outage.
      await retry('reach the brokers', context, stopping.signal, () => broker.open());
      await stage.run(parent.report.asEvent, stopping.signal);
    } finally {
      await broker.close();
    }
  },
  stop: (): void => stopping.abort(),
  noteBacklog: (facts: number): void => stage.noteBacklog(facts),
};
export type IngestWorker = typeof functions;

const parent = serveParent<{ report(report: IngestReport): void }>(functions);
