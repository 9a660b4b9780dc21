import { describe, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { configSchema } from '../../schemas/config.js';
import { replay } from '../../services/server/pipeline/replay.js';
import { keepPruned } from '../../services/store/retention.js';
import { entriesOf } from '../history/support.js';
import { END, envelope, monitorOn, stalledCluster } from '../pipeline/live-log.js';
import { type NewLocation, open } from './commits.js';

/** An open finding that is yet to be sent, and a fact ahead of the state. */
export async function filledStore(store) {
  const ahead = { ...envelope('c', END + 60_000), kind: 'List', of: 'Pod', phase: 'start' };
  const entries = entriesOf([...stalledCluster('c'), ahead]);
  const monitor = monitorOn(store);
  await monitor.append(entries.slice(0, -1));
  await monitor.append(entries);
  return store;
}

export async function expectDamage(work: Promise<unknown>, name: string) {
  const error = await work.catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'UserError' });
  expect(error.message.startsWith(`${name} is damaged (`)).toBe(true);
  expect(error.message).toMatch(/^.*restore it from a backup.*$/);
}

const load = (store) => monitorOn(store).nextOffset();
const stateRow = (table: string, body: string) =>
  `update state_rows set body = '${body}' where row_key like '%,"${table}",%'`;

export function damageSuite(newLocation: NewLocation) {
  async function damagedBy(statement: string) {
    const store = await filledStore(await open(await newLocation()));
    await store.read((db) => sql.raw(statement).execute(db));
    return store;
  }

  describe('damage is named, with the way out:', () => {
    test.each([
      [stateRow('volumes', '{"id":'), load],
      [stateRow('volumes', '{"id":1}'), load],
      [stateRow('cluster', '{}'), load],
      [stateRow('sources', 'null'), load],
      [stateRow('findings', '{"finding":{"id":"x"},"holders":1}'), load],
      [`update state_rows set row_key = 'x' where row_key like '%,"cluster",%'`, load],
      ["update configs set body = '{'", load],
      [`update configs set body = '{"timeouts":7}'`, replay],
      ["update facts set body = '{'", load],
      [`update facts set body = '{"kind":"Pod"}' where log_offset = 3`, replay],
      ["update findings set body = '{}'", (store) => store.findings()],
      ["update outbox set body = 'x'", (store) => store.undelivered('s', 10)],
      ['drop table state_rows', load],
    ])('%s', async (statement, use) => {
      const store = await damagedBy(statement);
      await expectDamage(use(store), store.name);
    });

    test('and ends serve, even if a job that retries came upon it', async () => {
      const store = await damagedBy("update outbox set body = 'x'");
      const options = { retentionMs: configSchema.parse({}).store.retention, sinks: [] };
      const upkeep = keepPruned(store, options, new AbortController().signal);
      await store.undelivered('s', 10).catch(() => undefined);
      await expectDamage(upkeep, store.name);
    });
  });
}
