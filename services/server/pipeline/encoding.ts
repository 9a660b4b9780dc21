import { type MonitorConfig, monitorConfigSchema } from '../../../schemas/config.js';
import { SECOND_MS } from '../../../schemas/duration.js';
import { type Fact, factSchema } from '../../../schemas/fact.js';
import { type Finding, findingSchema, worstFirst } from '../../../schemas/finding.js';
import { busyValidator } from '../../ingest/compiled.js';
import { isMapping, parseJson } from '../../ingest/json.js';
import { printableJson } from '../../program/terminal.js';

/** Writes the part of a config that decides verdicts, in the form of a config file. */
export function encodeConfig(config: MonitorConfig): string {
  const decisive = Object.entries(config).filter(([key]) => key in monitorConfigSchema.shape);
  // Every number in a monitor config is a duration.
  return JSON.stringify(Object.fromEntries(decisive), (_key, value: unknown) =>
    typeof value === 'number' ? `${value / SECOND_MS}s` : value,
  );
}

export function decodeConfig(body: string): MonitorConfig {
  return monitorConfigSchema.parse(JSON.parse(body));
}

/** One for each kind: V8 optimises a compiled union slowly. */
const VALIDATORS = new Map<unknown, (value: unknown) => value is Fact>(
  factSchema.options.map((schema) => [schema.shape.kind.value, busyValidator(schema)]),
);

/** Reads one entry of the fact log, or says why it is no fact. */
export function decodeFact(body: string): { fact: Fact } | { unreadable: string } {
  const json = parseJson(body);
  if (json === undefined) return { unreadable: 'not JSON' };
  if (isMapping(json) && VALIDATORS.get(json.kind)?.(json)) return { fact: json };
  const { data: fact, error } = factSchema.safeParse(json);
  if (fact) return { fact };
  const [issue] = error.issues;
  return { unreadable: `not a fact (${issue?.path.join('.')}: ${issue?.message})` };
}

/** The document that the API answers and `replay --json` prints. */
export function encodeFindings(findings: Finding[]): string {
  // Parsing puts the keys in the schema's order.
  const ordered = findings.map((finding) => findingSchema.parse(finding)).sort(worstFirst);
  return `${printableJson({ findings: ordered })}\n`;
}
