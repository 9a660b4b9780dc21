import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { STORE_FORMAT } from '../../services/store/migrations.js';
import { openStore, openStoreReadOnly } from '../../services/store/open.js';
import { recordingPath, serve, until, volstate } from '../pipeline/program.js';
import { commitAt, contents, open } from '../store/commits.js';
import { damageSuite } from '../store/damage-suite.js';
import { historySuite } from '../store/history-suite.js';
import { incidentSuite } from '../store/incident-suite.js';
import { liveSuite } from '../store/live-suite.js';
import { nodeSuite } from '../store/node-suite.js';
import { retentionSuite } from '../store/retention-suite.js';
import { storeSuite } from '../store/store-suite.js';
import { type Postgres, query, startPostgres, startRouter } from './postgres.js';

let postgres: Postgres;
beforeAll(async () => {
  postgres = await startPostgres();
}, 600_000);
afterAll(() => postgres?.stop());

describe('PostgreSQL', () => {
  storeSuite(() => postgres.newDatabase());
  retentionSuite(() => postgres.newDatabase());
  historySuite(() => postgres.newDatabase());
  incidentSuite(() => postgres.newDatabase());
  nodeSuite(() => postgres.newDatabase());
  liveSuite(() => postgres.newDatabase());
  damageSuite(() => postgres.newDatabase());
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

describe('a failover', () => {
  let url: string;
  let standby: Awaited<ReturnType<Postgres['startStandby']>>;
  let router: Awaited<ReturnType<typeof startRouter>>;
  beforeAll(async () => {
    ({ url } = await instances(1));
    standby = await postgres.startStandby();
    router = await startRouter(postgres.port);
  }, 120_000);
  afterAll(async () => {
    router?.stop();
    await standby?.stop();
  });

  /** Tries without a pause, as a busy serve does, so that no connection is dropped for being idle. */
  async function failuresBefore(work: () => Promise<unknown>) {
    const failures: string[] = [];
    while (failures.length < 20) {
      const error = await work().then(
        () => undefined,
        (thrown) => thrown,
      );
      if (!error) break;
      failures.push(error.message);
    }
    return failures;
  }

  test('a standby is refused at the start, though it can be replayed from', async () => {
    router.pointAt(standby.port);
    await expect(openStore(router.through(url))).rejects.toMatchObject({
      name: 'UserError',
      message: expect.stringContaining('is read-only'),
    });
    await open(router.through(url), openStoreReadOnly);
  });

  test('connections that led to a standby are given up', async () => {
    router.pointAt(postgres.port);
    const store = await open(router.through(url));
    const commit = () => store.commit(commitAt(0, 'a'));
    const lock = () => store.withSinkLock('kafka', async () => {});
    router.pointAt(standby.port);
    router.cutConnections();
    expect((await failuresBefore(commit)).at(-1)).toContain('read-only transaction');
    await expect(lock()).rejects.toThrow('during recovery');
    await store.offsets();
    router.pointAt(postgres.port);
    expect(await failuresBefore(commit)).toEqual([expect.stringContaining('read-only')]);
    expect(await lock()).toBe(true);
  });

  test('a connection that hangs without a word is given up at the query timeout', async () => {
    router.pointAt(postgres.port);
    const location = router.through(await postgres.newDatabase());
    await open(location);
    const store = await open(`${location}?query_timeout=3000`);
    router.hangConnections();
    const failures = await failuresBefore(() => store.commit(commitAt(0, 'a')));
    expect(failures).toEqual(['Query read timeout']);
    router.cutConnections();
  });
});
