// The flags that several commands share, and the config that they make.
import { readFileSync, statSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { loadAll, YAMLException } from 'js-yaml';
import type { z } from 'zod';
import { type Config, configSchema } from '../../schemas/config.js';
import { durationSchema } from '../../schemas/duration.js';
import { timedRuleSchema } from '../../schemas/rules.js';
import type { TimeFlags } from '../ingest/calendar.js';
import { cannotRead, UserError } from '../program/user-error.js';
import {
  envOverrides,
  type Override,
  readSecretFiles,
  splitList,
  withOverride,
} from './config-sources.js';

const MAX_CONFIG_BYTES = 1024 * 1024;

/** Each flag, by commander's name for it, and the key that it sets. */
const FLAG_KEYS = {
  cluster: 'cluster',
  kafka: 'kafka.brokers',
  topic: 'kafka.topics',
  factsTopic: 'kafka.factsTopic',
  findingsTopic: 'kafka.findingsTopic',
  group: 'kafka.group',
  kubeconfig: 'kube.kubeconfig',
  context: 'kube.context',
  store: 'store.url',
  host: 'http.host',
  port: 'http.port',
  allowAnonymous: 'http.allowAnonymous',
  alertmanager: 'alertmanager.urls',
  webhook: 'webhook.url',
} as const;

export type ConfigOptions = { config?: string; timeout?: string[] } & Partial<
  Record<keyof typeof FLAG_KEYS, unknown>
>;

export const flagName = (option: string): string =>
  `--${option.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

/** For a flag that may be repeated, or hold a list with commas. */
export const addToList = (value: string, earlier: string[] = []): string[] => [
  ...new Set([...earlier, ...splitList(value)]),
];

export function addKafkaOptions(command: Command): Command {
  return command
    .option('--kafka <brokers>', 'HOST:PORT of one or more brokers, with commas', addToList)
    .option('--topic <topics>', 'topic of cluster records; repeatable, or with commas', addToList);
}

export function addKubeOptions(command: Command): Command {
  return command
    .option(
      '--kubeconfig <file>',
      "kubeconfig (default: as kubectl finds it, else the pod's service account)",
    )
    .option('--context <name>', 'context in the kubeconfig (default: its current one)');
}

/** Adds the flags that `loadConfig` reads. */
export function addConfigOptions(command: Command): Command {
  return command
    .option('--config <file>', 'YAML file of settings')
    .option('--cluster <name>', 'the cluster of records that name none (default: "default")')
    .option(
      '--timeout <rule=duration>',
      "set a rule's timeout, as in attach-stalled=5m; repeatable",
      (value: string, earlier: string[] = []): string[] => [...earlier, value],
    );
}

function flagOverrides(options: ConfigOptions): Override[] {
  return Object.entries(FLAG_KEYS).flatMap(([option, key]) => {
    const given = options[option as keyof typeof FLAG_KEYS];
    const value = option === 'port' && /^\d+$/.test(String(given)) ? Number(given) : given;
    return value === undefined ? [] : [{ path: key.split('.'), value, place: flagName(option) }];
  });
}

/** An error in an overridden key is told by the name that the user gave it. */
function parseConfig(file: string | undefined, overrides: Override[]): Config {
  const base = file === undefined ? {} : readYaml(file);
  const document = overrides.reduce(
    (each, { path, value }) => withOverride(each, path, value),
    base,
  );
  const [issue] = configSchema.safeParse(document).error?.issues ?? [];
  const override = overrides.findLast(({ path }) =>
    path.every((key, depth) => issue?.path[depth] === key),
  );
  if (issue && override)
    throw new UserError(`${override.place}: ${describe({ ...issue, path: [] })}`);
  return parse(configSchema, document, file ?? 'config');
}

/** The sections whose secrets are read unless a command asks for fewer. */
const WITH_SECRETS = ['kafka', 'store', 'http', 'alertmanager', 'webhook'] as const;

/** The defaults, overridden by the config file, then the environment, then the flags. */
export function loadConfig(
  options: ConfigOptions,
  secrets: readonly (typeof WITH_SECRETS)[number][] = WITH_SECRETS,
): Config {
  const config = parseConfig(options.config, [
    ...envOverrides(process.env),
    ...flagOverrides(options),
  ]);
  readSecretFiles(config, secrets);
  for (const setting of options.timeout ?? []) {
    const place = `--timeout ${setting}`;
    const [name, duration, ...rest] = setting.split('=');
    if (duration === undefined || rest.length > 0) {
      throw new UserError(`${place}: expected RULE=DURATION, such as attach-stalled=5m`);
    }
    config.timeouts[parse(timedRuleSchema, name, place)] = parse(durationSchema, duration, place);
  }
  return config;
}

function readYaml(path: string): unknown {
  let documents: unknown[];
  try {
    if (statSync(path).size > MAX_CONFIG_BYTES) throw new Error('a config file is at most 1 MiB');
    const text = new TextDecoder().decode(readFileSync(path));
    if (text.includes('\0')) throw new Error('it is UTF-16 or binary; save it as UTF-8');
    documents = loadAll(text).filter((document) => document !== null);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw cannotRead(path, error);
    const line = error.mark ? `:${error.mark.line + 1}` : '';
    throw new UserError(`${path}${line}: not valid YAML: ${error.reason}`);
  }
  if (documents.length > 1) throw new UserError(`${path}: expected one YAML document`);
  return documents[0] ?? {};
}

function parse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  place: string,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new UserError(`${place}: ${result.error.issues.slice(0, 3).map(describe).join('; ')}`);
}

function describe(issue: z.core.$ZodIssue): string {
  const key = issue.path.join('.');
  if (issue.code === 'unrecognized_keys') {
    return `${[...issue.path, issue.keys[0]].join('.')}: unknown key`;
  }
  const message = issue.message.replace(/^Invalid (?:input|option): /, '');
  return key ? `${key}: ${message}` : message;
}

export interface TimeOptions {
  year?: number;
  utcOffset?: number;
}

function parseYear(text: string): number {
  if (/^2\d{3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a year such as 2024.');
}

function parseOffsetMinutes(text: string): number {
  if (text === 'Z') return 0;
  const [, sign, hours, minutes = 0] = /^([+-])(0?\d|1[0-4])(?::?([0-5]\d))?$/.exec(text) ?? [];
  if (!sign) throw new InvalidArgumentError('Expected an offset such as +02:00 or -05:30.');
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

/** Adds the flags that `timeFlags` reads. */
export function addTimeOptions(command: Command): Command {
  return command
    .option('--year <year>', "the year of each file's first klog line", parseYear)
    .option('--utc-offset <offset>', 'the zone of klog lines, as in +02:00', parseOffsetMinutes);
}

export function timeFlags({ year, utcOffset }: TimeOptions): TimeFlags {
  return { year, utcOffsetMinutes: utcOffset };
}
