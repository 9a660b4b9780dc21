import type { Command } from 'commander';
import { z } from 'zod';
import { isLoopback } from '../http/loopback.js';
import type { KafkaSettings } from '../kafka/context.js';
import { addConfigOptions, type ConfigOptions, loadConfig } from './config.js';
import { addTimeOptions, type TimeOptions, timeFlags } from './time-flags.js';
import { UserError } from './user-error.js';

const KAFKA_STORE = 'volstate.db';
const KAFKA_DEFAULTS = {
  factsTopic: 'volstate.facts',
  findingsTopic: 'volstate.findings',
  group: 'volstate',
};

const isPort = (text: string): boolean => /^\d{1,5}$/.test(text) && Number(text) <= 65_535;
const isBroker = (text: string): boolean => isPort(/^[\w.-]+:(\d+)$/.exec(text)?.[1] ?? '');

const nameSchema = z.string().regex(/^[\w.-]{1,249}$/, 'expected letters, digits, ".", "_" or "-"');

const flagsSchema = z.object({
  kafka: z
    .array(z.string().refine(isBroker, 'expected HOST:PORT, or several with commas'))
    .optional(),
  topic: z.array(nameSchema).optional(),
  factsTopic: nameSchema.optional(),
  findingsTopic: nameSchema.optional(),
  group: nameSchema.optional(),
  store: z.string().min(1, 'expected a file name').optional(),
  port: z.string().refine(isPort, 'expected a number from 0 to 65535').transform(Number),
  host: z
    .string()
    .refine(isLoopback, 'the API has no authentication, so it listens only on a loopback address')
    .transform((host) => host.replace(/[[\]]/g, '')),
});
type Flags = z.output<typeof flagsSchema>;

const flagName = (key: PropertyKey | undefined): string =>
  `--${String(key).replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;

function addToList(value: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, ...value.split(',').map((item) => item.trim())])];
}

function parseFlags(options: unknown): Flags {
  const { data, error } = flagsSchema.safeParse(options);
  if (data) return data;
  const [issue] = error.issues;
  throw new UserError(`${flagName(issue?.path[0])}: ${issue?.message}`);
}

function chooseInput(
  paths: string[],
  flags: Flags,
): { paths: string[] } | { kafka: KafkaSettings } {
  const { kafka: brokers, topic: inputTopics } = flags;
  if (!brokers) {
    const stray = (['topic', 'factsTopic', 'findingsTopic', 'group'] as const).find(
      (key) => flags[key],
    );
    if (stray) throw new UserError(`${flagName(stray)} needs --kafka BROKERS`);
    if (paths.length === 0)
      throw new UserError('serve needs paths, or --kafka BROKERS --topic TOPIC');
    return { paths };
  }
  if (paths.length > 0) throw new UserError('serve reads either paths or --kafka, not both');
  if (!inputTopics) throw new UserError('--kafka needs --topic, the topic of cluster records');
  const {
    factsTopic = KAFKA_DEFAULTS.factsTopic,
    findingsTopic = KAFKA_DEFAULTS.findingsTopic,
    group = KAFKA_DEFAULTS.group,
  } = flags;
  if (new Set([...inputTopics, factsTopic, findingsTopic]).size < inputTopics.length + 2) {
    throw new UserError('--topic, --facts-topic and --findings-topic must name different topics');
  }
  return { kafka: { brokers, inputTopics, factsTopic, findingsTopic, group } };
}

export function registerServe(program: Command): void {
  const { factsTopic, findingsTopic, group } = KAFKA_DEFAULTS;
  const command = program
    .command('serve')
    .description('run the monitor and its API, on Kafka topics or on files')
    .argument('[paths...]', 'files to read in place of Kafka')
    .option('--kafka <brokers>', 'HOST:PORT of one or more brokers, with commas', addToList)
    .option('--topic <topics>', 'topic of cluster records; repeatable, or with commas', addToList)
    .option('--facts-topic <topic>', `topic between ingest and monitor (default: "${factsTopic}")`)
    .option('--findings-topic <topic>', `topic for findings (default: "${findingsTopic}")`)
    .option('--group <name>', `prefix of the two consumer groups (default: "${group}")`)
    .option('--store <file>', `SQLite file (default: "${KAFKA_STORE}" with Kafka, else in memory)`)
    .option('--port <port>', 'port of the API; 0 picks a free one', '8080')
    .option('--host <host>', 'loopback address of the API', '127.0.0.1');
  addTimeOptions(addConfigOptions(command));
  command.action(async (paths: string[], options: ConfigOptions & TimeOptions) => {
    const flags = parseFlags(options);
    const input = chooseInput(paths, flags);
    const time = timeFlags(options);
    if ('kafka' in input && (time.year ?? time.utcOffsetMinutes) !== undefined) {
      throw new UserError(
        '--year and --utc-offset are for files; Kafka records have their own time',
      );
    }
    const config = loadConfig(options);
    const storePath = flags.store ?? ('kafka' in input ? KAFKA_STORE : undefined);
    const { serve } = await import('../pipeline/serve.js');
    await serve({ input, time, config, storePath, host: flags.host, port: flags.port });
  });
}
