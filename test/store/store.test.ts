import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { STORE_FORMAT } from '../../services/store/migrations.js';
import { openStore, openStoreReadOnly } from '../../services/store/open.js';
import { scratch } from '../pipeline/program.js';
import { historySuite } from './history-suite.js';
import { liveSuite } from './live-suite.js';
import { retentionSuite } from './retention-suite.js';
import { storeSuite } from './store-suite.js';

describe('SQLite', () => {
  storeSuite(() => scratch('s.db'));
  retentionSuite(() => scratch('s.db'));
  historySuite(() => scratch('s.db'));
  liveSuite(() => scratch('s.db'));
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
