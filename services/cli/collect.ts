import type { Command } from 'commander';
import type { Config } from '../../schemas/config.js';
import { SECOND_MS } from '../../schemas/duration.js';
import { abortOnStopSignal } from '../program/jobs.js';
import { UserError } from '../program/user-error.js';
import { addKafkaOptions, addKubeOptions, type ConfigOptions, loadConfig } from './config.js';

const DEFAULT_TOPIC = 'volstate.records';

/** Leaving early loses nothing: the next start lists everything. */
const STOP_DEADLINE_MS = 10 * SECOND_MS;

interface CollectOptions extends ConfigOptions {
  out?: string;
}

function checkOptions({ out, kafka, topic, port, host }: CollectOptions, config: Config): void {
  if (host !== undefined && port === undefined) throw new UserError('--host needs --port');
  if (out !== undefined && (kafka ?? topic) !== undefined) {
    throw new UserError('collect writes either to --out or to --kafka, not both');
  }
  if (out === '') throw new UserError('--out: expected a file name, or - for standard output');
  if (out === undefined && config.kafka.brokers.length === 0) {
    throw new UserError('collect needs --kafka BROKERS, or --out FILE');
  }
  if (topic !== undefined && config.kafka.topics.length > 1) {
    throw new UserError('--topic: collect writes to one topic');
  }
}

async function runCollect(options: CollectOptions): Promise<void> {
  const { out } = options;
  const config = loadConfig(options, out === undefined ? ['kafka'] : []);
  checkOptions(options, config);
  const log = (await import('../program/log.js')).createLog(config);
  const { signal } = abortOnStopSignal(
    log,
    STOP_DEADLINE_MS,
    'stopped before the output had taken the last records',
  );
  const collector = await (await import('../collector/collector.js')).Collector.create(config, log);
  const [topic = DEFAULT_TOPIC] = config.kafka.topics;
  // A config file that is shared with `serve` has a port too, so only the flag opens one.
  const health =
    options.port === undefined
      ? undefined
      : await (await import('../collector/health.js')).serveHealth(config.http, collector, log);
  try {
    const { openFileOutput, openKafkaOutput } = await import('../collector/output.js');
    const output = await (out === undefined
      ? openKafkaOutput(config, topic, log, signal)
      : openFileOutput(out));
    await collector.run(output.sink, signal).finally(output.close);
  } finally {
    health?.close();
  }
  log.info('stopped');
}

export function registerCollect(program: Command): void {
  const command = program
    .command('collect')
    .description(`watch one cluster and publish it to Kafka (topic ${DEFAULT_TOPIC} by default)`)
    .option('--out <file>', 'append the records to a file instead; - for standard output')
    .option('--cluster <name>', 'what to call the cluster; unique in a fleet (default: "default")')
    .option('--port <port>', 'serve /healthz and /readyz there; 0 picks a free one (default: none)')
    .option('--host <host>', 'address of those two (default: "127.0.0.1")')
    .option('--config <file>', 'YAML file of settings');
  addKubeOptions(addKafkaOptions(command)).action(runCollect);
}
