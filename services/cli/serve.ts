import type { Command } from 'commander';
import { z } from 'zod';
import type { Config } from '../../schemas/config.js';
import { kafkaSchema } from '../../schemas/deployment.js';
import { UserError } from '../program/user-error.js';
import { isLoopback } from '../server/http/access.js';
import type { ServeInput, StatelyTarget } from '../server/run/serve.js';
import {
  addConfigOptions,
  addKafkaOptions,
  addKubeOptions,
  addTimeOptions,
  addToList,
  type ConfigOptions,
  flagName,
  loadConfig,
  type TimeOptions,
  timeFlags,
} from './config.js';

interface ServeOptions extends ConfigOptions, TimeOptions {
  kube?: boolean;
  stately?: string;
  statelyVolume?: string;
}

function checkTopics({
  topics,
  factsTopic,
  findingsTopic,
  deadLetterTopic,
}: Config['kafka']): void {
  if (topics.length === 0)
    throw new UserError('--kafka needs --topic, the topic of cluster records');
  const all = [...topics, factsTopic, findingsTopic, deadLetterTopic];
  if (new Set(all).size < all.length) {
    throw new UserError(
      '--topic, --facts-topic, --findings-topic and kafka.deadLetterTopic must name different topics',
    );
  }
}

/** What the command line names beats brokers that only the config or the environment names. */
function chooseInput(paths: string[], options: ServeOptions, { kafka }: Config): ServeInput {
  const time = timeFlags(options);
  const named = [
    paths.length > 0 && 'paths',
    options.kafka && '--kafka',
    options.kube && '--kube',
  ].filter(Boolean);
  if (named.length > 1)
    throw new UserError(`serve reads either ${named[0]} or ${named[1]}, not both`);
  const readsKafka = kafka.brokers.length > 0 && paths.length === 0 && !options.kube;
  const stray = (['topic', 'factsTopic', 'findingsTopic', 'group'] as const).find(
    (key) => options[key],
  );
  if (stray && !readsKafka) throw new UserError(`${flagName(stray)} needs --kafka BROKERS`);
  if (paths.length > 0) return { paths, time };
  if ((time.year ?? time.utcOffsetMinutes) !== undefined) {
    throw new UserError('--year and --utc-offset are for files; live records have their own time');
  }
  if (options.kube) return 'kube';
  if (!readsKafka)
    throw new UserError('serve needs paths, --kube, or --kafka BROKERS --topic TOPIC');
  checkTopics(kafka);
  return 'kafka';
}

function checkAccess({ host, token, allowAnonymous }: Config['http']): void {
  if (isLoopback(host) || token !== undefined || allowAnonymous) return;
  throw new UserError(
    `--host: ${host} is not loopback, so the API needs a token: set VOLSTATE_HTTP_TOKEN or http.tokenFile, or pass --allow-anonymous`,
  );
}

function statelyTarget({ stately, statelyVolume }: ServeOptions): StatelyTarget | undefined {
  if (stately === undefined && statelyVolume === undefined) return undefined;
  if (!stately || !statelyVolume) throw new UserError('--stately and --stately-volume go together');
  const { data: url } = z.url({ protocol: /^wss?$/ }).safeParse(stately);
  if (!url || url.includes('#')) throw new UserError('--stately: expected a ws:// or wss:// URL');
  return { url, volumeName: statelyVolume };
}

export function registerServe(program: Command): void {
  const { factsTopic, findingsTopic, group } = kafkaSchema.parse({});
  const command = program
    .command('serve')
    .description('run the monitor, its API and the inspector, on Kafka topics, a cluster or files')
    .argument('[paths...]', 'files to read in place of a live input');
  addKafkaOptions(command)
    .option('--facts-topic <topic>', `topic between ingest and monitor (default: "${factsTopic}")`)
    .option('--findings-topic <topic>', `topic for findings (default: "${findingsTopic}")`)
    .option('--group <name>', `prefix of the two consumer groups (default: "${group}")`)
    .option('--kube', 'watch the current cluster, with no broker');
  addKubeOptions(command)
    .option(
      '--store <file|url>',
      'SQLite file or postgres:// URL (default: "volstate.db"; in memory with files)',
    )
    .option('--port <port>', 'port of the API; 0 picks a free one (default: 8080)')
    .option('--host <host>', 'address of the API (default: "127.0.0.1")')
    .option('--allow-anonymous', 'serve off loopback without a token')
    .option('--alertmanager <urls>', 'send alerts to each of these replicas; repeatable', addToList)
    .option('--webhook <url>', 'post each change of a finding there')
    .option('--stately <url>', "stream one volume's actors and facts to this WebSocket address")
    .option('--stately-volume <name>', 'that volume: its PV, disk id, or claim as NAMESPACE/NAME');
  addTimeOptions(addConfigOptions(command)).action(
    async (paths: string[], options: ServeOptions) => {
      const config = loadConfig(options);
      const input = chooseInput(paths, options, config);
      checkAccess(config.http);
      const stately = statelyTarget(options);
      const { serve } = await import('../server/run/serve.js');
      await serve(input, config, stately);
    },
  );
}
