// The ingest thread, with a connection of its own.
import { parentPort, workerData } from 'node:worker_threads';
import type { Config } from '../../../schemas/config.js';
import { KafkajsBroker } from '../../kafka/kafkajs/broker.js';
import { systemClock } from '../../program/clock.js';
import { retry } from '../../program/jobs.js';
import { createLog } from '../../program/log.js';
import { UserError } from '../../program/user-error.js';
import { IngestStage } from './ingest-stage.js';
import type { FromIngest, ToIngest } from './ingest-thread.js';

const config: Config = workerData;
const post = (message: FromIngest): void => parentPort?.postMessage(message);
const stopping = new AbortController();
const log = createLog(config);
const broker = new KafkajsBroker(config.kafka, log);
const context = { config, log, broker, clock: systemClock };
const stage = new IngestStage(context);

parentPort?.on('message', (message: ToIngest) => {
  if (message.type === 'stop') stopping.abort();
  else stage.noteBacklog(message.facts);
});

try {
  // The pipeline has just reached these brokers, so a failure here is an outage.
  await retry('reach the brokers', context, stopping.signal, () => broker.open());
  await stage.run(post, stopping.signal);
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  post({ type: 'refused', message: error.message });
} finally {
  await broker.close();
}
// This ends the thread alone, and with it the retries that kafkajs cannot cancel.
process.exit();
