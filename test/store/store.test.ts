import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { replay } from '../../services/server/pipeline/replay.js';
import { STORE_FORMAT } from '../../services/store/migrations.js';
import { openStore, openStoreReadOnly } from '../../services/store/open.js';
import { monitorOn } from '../pipeline/live-log.js';
import { scratch } from '../pipeline/program.js';
import { open as openForTest } from './commits.js';
import { damageSuite, expectDamage, filledStore } from './damage-suite.js';
import { historySuite } from './history-suite.js';
import { incidentSuite } from './incident-suite.js';
import { liveSuite } from './live-suite.js';
import { nodeSuite } from './node-suite.js';
import { retentionSuite } from './retention-suite.js';
import { storeSuite } from './store-suite.js';

describe('SQLite', () => {
  storeSuite(() => scratch('s.db'));
  retentionSuite(() => scratch('s.db'));
  historySuite(() => scratch('s.db'));
  incidentSuite(() => scratch('s.db'));
  nodeSuite(() => scratch('s.db'));
  liveSuite(() => scratch('s.db'));
  damageSuite(() => scratch('s.db'));
});

test.each([
  'mysql://me:hunter2@127.0.0.1/db',
  'jdbc:postgresql://127.0.0.1/db?password=hunter2',
  'postgres:/me:hunter2@127.0.0.1/db',
  'me:hunter2@127.0.0.1/db',
  'host=127.0.0.1 password=hunter2',
  'postgres://me:x/hunter2@127.0.0.1/db',
  'postgres://me:12/hunter2@127.0.0.1/db',
  'postgres://me:12#hunter2@127.0.0.1/db',
])('%s is refused without its password', async (location) => {
  const error = await openStore(location).catch((thrown) => thrown);
  expect(error).toMatchObject({
    name: 'UserError',
    message: expect.stringContaining('postgres://'),
  });
  expect(error.stack).not.toContain('hunter2');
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

describe('an SQLite file', () => {
  async function changed(change: (bytes: Buffer) => Buffer) {
    const path = scratch('s.db');
    await (await filledStore(await openStore(path))).close();
    writeFileSync(path, change(readFileSync(path)));
    return path;
  }

  test.each([
    ['cut short', (bytes) => bytes.subarray(0, bytes.length / 2)],
    ['with garbage after its first page', (bytes) => bytes.fill('garbage', 16 * 1024)],
    ['with garbage in its last pages', (bytes) => bytes.fill('garbage', bytes.length - 160 * 1024)],
  ])('%s is called damaged', async (_how, change) => {
    const path = await changed(change);
    await expectDamage(openForTest(path, openStoreReadOnly).then(replay), path);
    const load = (store) =>
      monitorOn(store)
        .nextOffset()
        .then(() => replay(store));
    await expectDamage(openForTest(path).then(load), path);
  });

  test('that cannot be written is refused when it is opened', async () => {
    // Permissions do not bind root. SQLite also only reads a file whose write version is too high.
    const path = await changed((bytes) => bytes.fill(3, 18, 19));
    await expect(openStore(path)).rejects.toMatchObject({
      name: 'UserError',
      message: expect.stringContaining(`the store ${path} is read-only`),
    });
  });
});
