import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { STORE_FORMAT } from '../../services/store/migrations.js';
import { openStore, openStoreReadOnly } from '../../services/store/open.js';
import { recordingPath, serve, until, volstate } from '../pipeline/program.js';
import { commitAt, contents, open } from '../store/commits.js';
import { historySuite } from '../store/history-suite.js';
import { liveSuite } from '../store/live-suite.js';
import { retentionSuite } from '../store/retention-suite.js';
import { storeSuite } from '../store/store-suite.js';
import { type Postgres, query, startPostgres } from './postgres.js';

let postgres: Postgres;
beforeAll(async () => {
  postgres = await startPostgres();
}, 600_000);
afterAll(() => postgres?.stop());

describe('PostgreSQL', () => {
  storeSuite(() => postgres.newDatabase());
  retentionSuite(() => postgres.newDatabase());
  historySuite(() => postgres.newDatabase());
  liveSuite(() => postgres.newDatabase());
});

async function instances(count: number) {
  const url = await postgres.newDatabase();
  return { url, stores: await Promise.all(Array.from({ length: count }, () => open(url))) };
}

test('instances that start together migrate once, and one wins each offset', async () => {
  const { url, stores } = await instances(4);
  expect(await query(url, 'select version from volstate_format')).toEqual([
    { version: STORE_FORMAT },
  ]);
  for (let offset = 0; offset < 5; offset++) {
    const results = await Promise.all(
      stores.map((store, index) =>
        store.commit(commitAt(offset, `w${index}`)).then(
          () => 'ok',
          (error) => error.name,
        ),
      ),
    );
    expect(results.sort()).toEqual(['FencedError', 'FencedError', 'FencedError', 'ok']);
  }
  expect((await contents(stores[0])).outbox).toHaveLength(5);
});

test('one instance at a time drains a sink, until its connection is lost', async () => {
  const {
    url,
    stores: [holder, other],
  } = await instances(2);
  const isFree = (sink: string) => other.withSinkLock(sink, async () => {});
  const seen: boolean[] = [];
  const held = holder.withSinkLock('kafka', async () => {
    seen.push(await isFree('kafka'), await isFree('webhook'));
    await query(url, "select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'");
    seen.push(
      await until(
        () => 'the lock',
        () => isFree('kafka'),
      ),
    );
  });
  await expect(held).rejects.toThrow(/connection/i);
  expect(seen).toEqual([false, true, true]);
  expect(await holder.withSinkLock('kafka', async () => {})).toBe(true);
});

test('more sinks than connections do not block each other', async () => {
  const {
    stores: [store],
  } = await instances(1);
  const sinks = Array.from({ length: 25 }, (_, index) => `sink${index}`);
  const ran = await Promise.all(
    sinks.map((sink) => store.withSinkLock(sink, () => store.undelivered(sink, 1))),
  );
  expect(ran).toEqual(sinks.map(() => true));
});

test("a store may have a schema of its own beside another program's tables", async () => {
  const url = await postgres.newDatabase();
  await query(url, 'create table facts (note text); create schema own');
  await expect(openStore(url)).rejects.toThrow("another program's database");
  await (await open(`${url}?options=-c%20search_path%3Down`)).commit(commitAt(0, 'a'));
  expect(await query(url, 'select body from own.facts')).toEqual([{ body: 'a' }]);
});

test('a newer format, an empty database and a narrow encoding are refused', async () => {
  const { url } = await instances(1);
  await query(url, 'update volstate_format set version = version + 1');
  for (const opener of [openStore, openStoreReadOnly])
    await expect(opener(url)).rejects.toThrow('upgrade volstate');
  await expect(openStoreReadOnly(await postgres.newDatabase())).rejects.toThrow('it is empty');
  const latin = await postgres.newDatabase("template template0 encoding 'LATIN1'");
  await expect(openStore(latin)).rejects.toThrow('create the database with UTF8');
});

test('an error names the store and the cause, but no password', async () => {
  const url = await postgres.newDatabase();
  const failures = [
    [url.replace('hunter2', 'hunter2-wrong'), 'password authentication failed'],
    [`${url}_missing`, 'does not exist'],
    [`${url.replace(/:hunter2.*@/, '@')}?password=hunter2`, 'password authentication failed'],
  ];
  for (const [location, cause] of failures) {
    const { code, stderr } = await volstate('replay', '--store', location);
    expect(code).toBe(2);
    expect(stderr).toMatch(new RegExp(`postgres://volstate@127.0.0.1:\\d+/store\\w+: .*${cause}`));
    expect(stderr).not.toContain('hunter2');
  }
});

test('files served from a URL replay byte for byte', async () => {
  const url = await postgres.newDatabase();
  const served = await serve(recordingPath('detach-never-completes'), '--store', url);
  const body = await served.body();
  expect(body).toContain('detach-stalled');
  expect((await volstate('replay', '--store', url, '--json')).stdout).toBe(body);
});
