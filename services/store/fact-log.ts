// How the log is written: facts, removals of clusters, what was set aside at them, and configs.
import { z } from 'zod';
import { type MonitorConfig, monitorConfigSchema } from '../../schemas/config.js';
import { SECOND_MS } from '../../schemas/duration.js';
import {
  type ClusterRemoval,
  clusterRemovalSchema,
  type Fact,
  factSchema,
} from '../../schemas/fact.js';
import { type SetAside, setAsideSchema } from '../monitor/index.js';
import { isMapping, parseJson } from '../program/json.js';
import type { Store } from './store.js';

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

/**
 * Checks with zod's compiled form, which is made at first use. That saves 5% to 9% of the CPU
 * time of `replay`. It makes no copy, so unknown fields stay.
 */
function compiledValidator(schema: z.ZodType): (value: unknown) => value is Fact {
  let compiled: z.ZodType | undefined;
  return (value): value is Fact => {
    compiled ??= z.compile(schema);
    return compiled.validate(value);
  };
}

/** One for each kind: V8 optimises a compiled union slowly. */
const VALIDATORS = new Map<unknown, (value: unknown) => value is Fact>(
  factSchema.options.map((schema) => [schema.shape.kind.value, compiledValidator(schema)]),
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

export interface LoggedFact {
  offset: number;
  fact: Fact | ClusterRemoval;
  setAside?: SetAside[];
}

/** It says only how far a source has got, and keeps coming while nothing happens. */
export const isProgressMark = ({ kind }: LoggedFact['fact']): boolean =>
  kind === 'CaughtUp' || kind === 'Heartbeat';

/** Reads an entry as it comes from the input, or says why it is none. */
export function decodeEntry(body: string): Pick<LoggedFact, 'fact'> | { unreadable: string } {
  const decoded = decodeFact(body);
  if ('fact' in decoded) return decoded;
  const { data: removal } = clusterRemovalSchema.safeParse(parseJson(body));
  return removal ? { fact: removal } : decoded;
}

/** Only the store has these, so that a replay leaves out the same even once the bug is mended. */
const amendedSchema = z.object({ setAside: z.array(setAsideSchema), entry: z.string() });

export const encodeAmended = ({ fact, setAside }: LoggedFact): string =>
  JSON.stringify({ setAside, entry: JSON.stringify(fact) });

function decodeStored(body: string): Omit<LoggedFact, 'offset'> | { unreadable: string } {
  const decoded = decodeEntry(body);
  if ('fact' in decoded) return decoded;
  const { data: amended } = amendedSchema.safeParse(parseJson(body));
  return amended ? { ...decodeEntry(amended.entry), setAside: amended.setAside } : decoded;
}

/** The facts from `fromOffset` up to but not including `toOffset`. */
export async function* storedFacts(
  store: Store,
  partition: number,
  fromOffset: number,
  toOffset: number,
): AsyncGenerator<LoggedFact> {
  for await (const { offset, body } of store.facts(partition, fromOffset, toOffset)) {
    const decoded = decodeStored(body);
    if ('unreadable' in decoded) {
      const place = `partition ${partition}, offset ${offset}`;
      throw store.damage.note(`the entry at ${place} is ${decoded.unreadable}`);
    }
    yield { offset, ...decoded };
  }
}
