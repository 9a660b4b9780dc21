// The ingest thread: input topics to the facts topic, through a connection of its own.
import { parentPort, workerData } from 'node:worker_threads';
import type { Config } from '../../schemas/config.js';
import { createLog } from '../program/log.js';
import { UserError } from '../program/user-error.js';
import { Connection } from './connection.js';
import type { IngestContext, StageControl } from './context.js';
import type { FromIngest, ToIngest } from './ingest-messages.js';
import { runIngest } from './ingest-stage.js';
import { Pace } from './pace.js';

const config: Config = workerData;
const post = (message: FromIngest): void => parentPort?.postMessage(message);
const stopping = new AbortController();
const pace = new Pace();
let failure: Error | undefined;

parentPort?.on('message', (message: ToIngest) => {
  if (message.type === 'stop') stopping.abort();
  else pace.noteBacklog(message.facts);
});

const control: StageControl = {
  settings: config.kafka,
  log: createLog(config),
  signal: stopping.signal,
  fail: (error) => {
    if (!stopping.signal.aborted) failure = error;
    stopping.abort();
  },
};
const groupId = `${config.kafka.group}.ingest`;
const connection = new Connection(control, groupId, (joined) =>
  post({ type: 'health', part: 'ingest', isUp: joined }),
);
const context: IngestContext = {
  ...control,
  config,
  admin: connection.admin,
  producer: connection.producer,
  awaitMonitor: () => pace.wait(stopping.signal),
  onBrokers: (answer) => post({ type: 'health', part: 'brokers', isUp: answer }),
  skip: (...args) => post({ type: 'skip', args }),
  metrics: {
    countRecord: (...args) => post({ type: 'countRecord', args }),
    countGap: (...args) => post({ type: 'countGap', args }),
    setLag: (...args) => post({ type: 'setLag', args }),
  },
};

await connection
  .open(config.kafka.topics)
  .then(() => runIngest(context, connection.consumer, groupId))
  .catch(control.fail);
await connection.close();
if (failure instanceof UserError) post({ type: 'refused', message: failure.message });
else if (failure) throw failure;
// This ends the thread alone, and with it the retries that kafkajs cannot cancel.
process.exit();
