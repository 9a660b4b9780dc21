import { afterEach } from '@jest/globals';
import type { Finding } from '../../schemas/finding.js';
import type { Commit } from '../../services/store/commit.js';
import { openStore } from '../../services/store/open.js';
import type { Store } from '../../services/store/store.js';

/** Gives the location of a store that does not exist yet. */
export type NewLocation = () => string | Promise<string>;

const opened: Store[] = [];
afterEach(() => Promise.all(opened.splice(0).map((store) => store.close())));

/** Opens a store that is closed after the test. */
export async function open(location: string, opener = openStore) {
  const store = await opener(location);
  opened.push(store);
  return store;
}

export const finding = (fields: Partial<Finding>): Finding => ({
  id: 'f1',
  rule: 'attach-stalled',
  severity: 'warning',
  cluster: 'east',
  summary: 'stuck',
  cause: null,
  causedBy: null,
  incident: fields.id ?? 'f1',
  culprit: null,
  status: 'open',
  resolution: null,
  certainty: 'confirmed',
  volume: { name: 'pv-1', aliases: [] },
  otherVolumes: [],
  lastedSeconds: null,
  driver: null,
  claim: null,
  workload: null,
  pods: [],
  nodes: [],
  heldBy: null,
  since: null,
  raisedAt: null,
  resolvedAt: null,
  labels: {},
  nextSteps: [],
  evidence: [],
  ...fields,
});

export const atMinute = (minute: number) => new Date(Date.UTC(2026, 2, 1, 8, minute)).toISOString();

/** A finding that recovers at minute `to`, or is still open. */
export const during = (from: number, to: number | null, fields: Partial<Finding>): Finding =>
  finding({
    since: atMinute(from),
    ...(to !== null && { status: 'resolved', resolution: 'recovered', resolvedAt: atMinute(to) }),
    ...fields,
  });

export const row = (key: string, value: string | null) => ({
  cluster: 'east',
  table: 't',
  key,
  value,
});

/** One fact at `offset`, with a state row, a finding and a delivery named after `writer`. */
export const commitAt = (offset: number, writer: string, fields: Partial<Commit> = {}): Commit => ({
  partition: 0,
  fromOffset: offset,
  nextOffset: offset + 1,
  facts: [{ offset, body: writer }],
  state: [row(writer, '1')],
  findings: [finding({ id: writer })],
  deliveries: [
    { sink: 'kafka', offset, ordinal: 0, change: 'raised', finding: finding({ id: writer }) },
  ],
  ...fields,
});

/** Takes from a store's tables what format 4 added. */
export const TO_FORMAT_THREE = [
  'drop index findings_by_incident',
  ...['incident', 'resolved_at', 'resolution', 'volume_name', 'node_at_fault'].map(
    (column) => `alter table findings drop column ${column}`,
  ),
  'update volstate_format set version = 3',
];

export async function contents(store: Store) {
  const facts = [];
  for await (const fact of store.facts(0)) facts.push(fact);
  return {
    facts,
    offsets: await store.offsets(),
    configs: await store.configs(0),
    state: await stateOf(store),
    findings: await store.findings(),
    outbox: await store.undelivered('kafka', 10),
  };
}

export async function stateOf(store) {
  const rows = [];
  for await (const page of store.stateRows(0)) rows.push(...page);
  return rows;
}
