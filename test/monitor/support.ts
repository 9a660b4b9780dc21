import { readdirSync, readFileSync } from 'node:fs';
import { configSchema } from '../../schemas/config.js';
import { ingestValue } from '../../services/ingest/record.js';
import { Fleet } from '../../services/monitor/index.js';

const FOLDER = new URL('../fixtures/recordings/', import.meta.url);
const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/g;
export const config = configSchema.parse({});

export const RECORDINGS = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.jsonl'))
  .map((file) => file.replace('.jsonl', ''));

export function recording(name) {
  const text = readFileSync(new URL(`${name}.jsonl`, FOLDER), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** A recording with all its times moved, so that it begins at `startAt`. */
export function recordingFrom(name, startAt) {
  const records = recording(name);
  const shiftMs = startAt - Math.floor(Date.parse(records[0].observedAt) / 1000) * 1000;
  const shift = (time) => new Date(Date.parse(`${time}Z`) + shiftMs).toISOString().slice(0, 19);
  return JSON.parse(JSON.stringify(records).replace(TIME, shift));
}

/** The facts of a finite input, in the order given, with no line numbers. */
export function factsOf(records) {
  const origin = { source: 'watch', cluster: 'default' };
  const at = Math.max(...records.map((record) => Date.parse(record.observedAt)));
  const end = { v: 1, ...origin, at };
  const facts = records.flatMap((record) => ingestValue(record, origin).facts);
  return [...facts, { ...end, kind: 'SourceEnd' }, { ...end, kind: 'InputEnd' }];
}

export function newest(changes) {
  const byId = new Map(changes.map(({ finding }) => [finding.id, finding]));
  return [...byId.values()].sort((a, b) => a.id.localeCompare(b.id));
}

export function findingsOf(facts, settings = {}) {
  const fleet = new Fleet(configSchema.parse(settings));
  return newest(facts.flatMap((fact) => fleet.apply(fact)));
}

/** A fleet that is thrown away and rebuilt from its stored rows on demand. */
export class StoredFleet {
  rows = new Map();
  fleet = new Fleet(config, []);

  apply(fact) {
    return this.fleet.apply(fact);
  }

  save() {
    for (const row of this.fleet.takeChanges()) {
      const key = `${row.cluster}/${row.table}/${row.key}`;
      if (row.value === null) this.rows.delete(key);
      else this.rows.set(key, row);
    }
  }

  restart() {
    this.save();
    this.fleet = new Fleet(config, [...this.rows.values()].reverse());
  }

  count(table) {
    this.save();
    return [...this.rows.values()].filter((row) => row.table === table).length;
  }
}

/** No object shows it as it stands: only what came before does, and that counts for a time. */
export const restsOnHistory = ({ rule, cause }) =>
  rule === 'attach-flapping' ||
  /A new claim has taken its name|^The detach began just as/.test(cause);
