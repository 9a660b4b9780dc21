import { readFileSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import { loadAll, YAMLException } from 'js-yaml';
import type { z } from 'zod';
import { type Config, configSchema } from '../../schemas/config.js';
import { durationSchema } from '../../schemas/duration.js';
import { timedRuleSchema } from '../../schemas/rules.js';
import { clusterNameSchema } from '../../schemas/watch-record.js';
import { cannotRead, UserError } from './user-error.js';

const MAX_CONFIG_BYTES = 1024 * 1024;

export interface ConfigOptions {
  config?: string;
  cluster?: string;
  timeout?: string[];
}

/** Adds the flags that `loadConfig` reads. */
export function addConfigOptions(command: Command): Command {
  return command
    .option('--config <file>', 'YAML file of timeouts and of what to ignore')
    .option('--cluster <name>', 'the cluster of records that name none (default: "default")')
    .option(
      '--timeout <rule=duration>',
      "set a rule's timeout, as in attach-stalled=5m; repeatable",
      (value: string, earlier: string[] = []): string[] => [...earlier, value],
    );
}

/** The defaults, overridden by the config file, overridden by the flags. */
export function loadConfig(options: ConfigOptions): Config {
  const path = options.config;
  const config = parse(configSchema, path === undefined ? {} : readYaml(path), path ?? 'config');
  config.cluster =
    options.cluster === undefined
      ? parse(clusterNameSchema, config.cluster, `${path}: cluster`)
      : parse(clusterNameSchema, options.cluster, '--cluster');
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
