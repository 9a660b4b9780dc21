import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import type { Finding } from '../../schemas/finding.js';
import { type Commit, FencedError } from '../../services/store/commit.js';
import { STORE_FORMAT } from '../../services/store/migrations.js';
import { IN_MEMORY, openStore, openStoreReadOnly } from '../../services/store/sqlite.js';
import type { Store } from '../../services/store/store.js';
import { scratch } from '../pipeline/program.js';

const finding = (fields: Partial<Finding>): Finding => ({
  id: 'f1',
  rule: 'attach-stalled',
  severity: 'warning',
  cluster: 'east',
  summary: 'stuck',
  cause: null,
  causedBy: null,
  status: 'open',
  resolution: null,
  certainty: 'confirmed',
  volume: { name: 'pv-1', aliases: [] },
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

const row = (key: string, value: string | null) => ({ cluster: 'east', table: 't', key, value });

/** One fact at `offset`, with a state row, a finding and a delivery named after `writer`. */
const commitAt = (offset: number, writer: string, fields: Partial<Commit> = {}): Commit => ({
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

async function contents(store: Store) {
  const facts = [];
  for await (const fact of store.facts(0)) facts.push(fact);
  return {
    facts,
    offsets: await store.offsets(),
    configs: await store.configs(0),
    state: await store.stateRows(0),
    findings: await store.findings(),
    outbox: await store.undelivered('kafka', 10),
  };
}

describe('a commit', () => {
  test('is there after the store is opened again', async () => {
    const path = scratch('s.db');
    const store = await openStore(path);
    await store.commit(commitAt(0, 'a', { config: '{}' }));
    await store.close();
    const reopened = await openStoreReadOnly(path);
    expect(await contents(reopened)).toEqual({
      facts: [{ offset: 0, body: 'a' }],
      offsets: new Map([[0, 1]]),
      configs: [{ offset: 0, body: '{}' }],
      state: [row('a', '1')],
      findings: [finding({ id: 'a' })],
      outbox: [expect.objectContaining({ sink: 'kafka', change: 'raised' })],
    });
    await reopened.close();
  });

  test('from a writer that has fallen behind is fenced out', async () => {
    const path = scratch('s.db');
    const [owner, stale] = [await openStore(path), await openStore(path)];
    await owner.commit(commitAt(0, 'owner'));
    const before = await contents(owner);
    const late = commitAt(5, 'stale', { fromOffset: 0 });
    await expect(stale.commit(late)).rejects.toThrow(FencedError);
    expect(await contents(owner)).toEqual(before);
    await stale.commit({ ...late, partition: 1 });
    expect([...(await owner.offsets())]).toEqual([
      [0, 1],
      [1, 6],
    ]);
    await Promise.all([owner.close(), stale.close()]);
  });

  test('that fails in its last table leaves nothing in the others', async () => {
    const store = await openStore(IN_MEMORY);
    const empty = await contents(store);
    const commit = commitAt(0, 'a', { config: '{}' });
    commit.deliveries.push(...commit.deliveries);
    await expect(store.commit(commit)).rejects.toMatchObject({
      code: 'SQLITE_CONSTRAINT_PRIMARYKEY',
    });
    expect(await contents(store)).toEqual(empty);
  });

  test('replaces and deletes state rows, and keeps the newest version of a finding', async () => {
    const store = await openStore(IN_MEMORY);
    await store.commit(commitAt(0, 'a', { state: [row('x', '1'), row('y', '1')] }));
    const resolved = finding({ id: 'a', status: 'resolved' });
    await store.commit(
      commitAt(1, 'a', { state: [row('x', '2'), row('y', null)], findings: [resolved] }),
    );
    expect(await store.stateRows(0)).toEqual([row('x', '2')]);
    expect(await store.findings({ status: 'resolved', cluster: 'east' })).toEqual([resolved]);
    expect(await store.findings({ status: 'open' })).toEqual([]);
  });

  test('may hold more facts than one statement or one page can', async () => {
    const store = await openStore(IN_MEMORY);
    const facts = Array.from({ length: 12_000 }, (_, index) => ({ offset: 2 * index, body: '{}' }));
    await store.commit(commitAt(0, 'a', { facts, nextOffset: 24_000 }));
    expect((await contents(store)).facts).toEqual(facts);
  });
});

test('each sink empties its own outbox, oldest first', async () => {
  const store = await openStore(IN_MEMORY);
  const deliveries = ['kafka', 'webhook'].flatMap((sink) =>
    [10, 9].map((offset) => ({
      sink,
      offset,
      ordinal: 0,
      change: 'raised' as const,
      finding: finding({}),
    })),
  );
  await store.commit(commitAt(0, 'a', { deliveries }));
  await store.markDelivered(await store.undelivered('kafka', 1));
  const waiting = async (sink: string) =>
    (await store.undelivered(sink, 10)).map((entry) => entry.log_offset);
  expect([await waiting('kafka'), await waiting('webhook')]).toEqual([[10], [9, 10]]);
});

describe.each([
  ['writing', openStore],
  ['reading', openStoreReadOnly],
])('opening for %s refuses, and leaves as it was,', (_purpose, open) => {
  async function expectRefusal(path: string, message: RegExp) {
    const before = readFileSync(path);
    await expect(open(path)).rejects.toMatchObject({
      name: 'UserError',
      message: expect.stringMatching(message),
    });
    expect(readFileSync(path).equals(before)).toBe(true);
  }

  test('a store of a newer format', async () => {
    const path = scratch('s.db');
    await (await openStore(path)).close();
    new Sqlite(path).exec('update volstate_format set version = version + 1').close();
    await expectRefusal(path, new RegExp(`format ${STORE_FORMAT + 1}.*upgrade volstate`));
  });

  test("another program's database", async () => {
    const path = scratch('notes.db');
    new Sqlite(path).exec('create table facts (note text)').close();
    await expectRefusal(path, /not a volstate store/);
  });

  test('a text file', async () => {
    const path = scratch('watch.jsonl');
    writeFileSync(path, '{"type":"ADDED"}\n');
    await expectRefusal(path, /not a volstate store/);
  });
});
