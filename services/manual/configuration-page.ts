// The text of docs/configuration.md: the config's keys, from their schema.
import { z } from 'zod';
import { configSchema } from '../../schemas/config.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const INTRO = `# Configuration

<!-- Generated from schemas/config.ts and schemas/deployment.ts by \`npm run docs\`. Do not edit. -->

Every setting is optional. \`--config FILE\` names a YAML file, in UTF-8 and of at most 1 MiB. Environment variables override
the file, and flags override both. An unknown key or a bad value stops the command with a line that names the key.

\`\`\`yaml
cluster: east
timeouts:
  attach-stalled: 3m
drivers:
  disk.csi.azure.com:
    timeouts: { detach-stalled: 10m }
storageClasses:
  archive:
    timeouts: { provision-stalled: 1h }
ignore:
  namespaces: [ci]
\`\`\`

A duration has a unit, as in \`90s\`, \`1h30m\` or \`2d\`, and lies between 1s and 1y. [Rules](rules.md) gives the default timeouts.

## Environment and secrets

A key's variable is \`VOLSTATE_\` and then its path in capitals, so \`http.externalUrl\` is \`VOLSTATE_HTTP_EXTERNAL_URL\`. Lists take
commas, and an empty variable counts as unset. \`causes\` and the keys that hold a map, such as \`timeouts\`, have no variable.

Each secret can be given in a file instead, by the key that ends in \`File\`. The file is read once, at the start, and white space
around its content is dropped.`;

const code = (value: unknown): string => `\`${value}\``;

const keysOf = ({ properties = {} }: JsonSchema): [string, JsonSchema][] =>
  Object.entries(properties) as [string, JsonSchema][];

function rowsOf(path: string, schema: JsonSchema): string[] {
  if (schema.properties)
    return keysOf(schema).flatMap(([key, inner]) => rowsOf(`${path}.${key}`, inner));
  if (!schema.description) throw new Error(`the config key ${path} needs a .describe()`);
  const hasDefault = ['string', 'number', 'boolean'].includes(typeof schema.default);
  const choices = schema.enum ? ` One of ${schema.enum.map(code).join(', ')}.` : '';
  return [
    `| ${code(path)} | ${hasDefault ? code(schema.default) : ''} | ${schema.description}${choices} |`,
  ];
}

function table(title: string, keys: [string, JsonSchema][]): string {
  const rows = keys.flatMap(([key, schema]) => rowsOf(key, schema));
  return [`## ${title}`, '', '| Key | Default | Meaning |', '|---|---|---|', ...rows].join('\n');
}

export function configurationPage(): string {
  const keys = keysOf(z.toJSONSchema(configSchema, { io: 'input' }));
  const topLevel = keys.filter(([, { properties }]) => !properties);
  const sections = keys.filter(([, { properties }]) => properties);
  const tables = sections.map((section) => table(section[0], [section]));
  return `${[INTRO, table('Top-level keys', topLevel), ...tables].join('\n\n')}\n`;
}
