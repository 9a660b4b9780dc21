import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import type { Config } from '../../schemas/config.js';
import { createUnreadableWarner } from '../cli/terminal.js';
import { createApi, listen } from '../http/api.js';
import type { TimeFlags } from '../ingest/calendar.js';
import type { KafkaSettings } from '../kafka/context.js';
import { IN_MEMORY, openStore } from '../store/sqlite.js';
import type { Store } from '../store/store.js';
import { loadFiles } from './load-files.js';
import { formatReport } from './report.js';

export interface ServeOptions {
  input: { paths: string[] } | { kafka: KafkaSettings };
  /** For klog lines in files. */
  time?: TimeFlags;
  config: Config;
  /** In memory when missing. */
  storePath: string | undefined;
  host: string;
  port: number;
}

interface Service {
  config: Config;
  store: Store;
  log: Logger;
  announce(): void;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Inside the 30 s that Kubernetes allows. Leaving early loses nothing: commits are atomic. */
const STOP_DEADLINE_MS = 15_000;

/** Time for output to drain before retries that kafkajs cannot cancel are cut off. */
const EXIT_DELAY_MS = 500;

/** Resolves at the first stop signal. Later ones are ignored: npm passes Ctrl-C on a second time. */
function stopSignal(log: Logger): Promise<NodeJS.Signals> {
  const giveUp = (): void => {
    log.warn('stopped without an answer from the brokers');
    process.exit();
  };
  return new Promise((resolve) => {
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => {
        setTimeout(giveUp, STOP_DEADLINE_MS).unref();
        resolve(signal);
      });
    }
  });
}

async function serveFiles(
  paths: string[],
  time: TimeFlags | undefined,
  { store, config, log, announce }: Service,
): Promise<void> {
  const { onUnreadable, finish } = createUnreadableWarner();
  await loadFiles(store, paths, config, onUnreadable, time).finally(finish);
  const stopped = stopSignal(log);
  process.stdout.write(`${formatReport(await store.findings())}\n`);
  announce();
  await stopped;
}

async function serveKafka(
  settings: KafkaSettings,
  { announce, ...service }: Service,
): Promise<void> {
  const { KafkaPipeline } = await import('../kafka/pipeline.js');
  const pipeline = new KafkaPipeline({ settings, ...service });
  await pipeline.connect();
  void stopSignal(service.log).then((signal) => pipeline.stop(signal));
  announce();
  await pipeline.run();
}

/** Runs the monitor and the API until a signal stops them. */
export async function serve({
  input,
  time,
  config,
  storePath,
  host,
  port,
}: ServeOptions): Promise<void> {
  const log = pino(
    {
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    destination({ dest: process.stderr.fd, sync: true }),
  );
  const store = await openStore(storePath ?? IN_MEMORY);
  const api = createApi(store, log);
  try {
    const address = await listen(api, host, port);
    const announce = (): void => {
      process.stdout.write(`Serving findings at ${address}/api/findings\n`);
    };
    const service = { config, store, log, announce };
    await ('kafka' in input
      ? serveKafka(input.kafka, service)
      : serveFiles(input.paths, time, service));
  } finally {
    await api.close();
    await store.close();
    if ('kafka' in input) setTimeout(() => process.exit(), EXIT_DELAY_MS).unref();
  }
}
