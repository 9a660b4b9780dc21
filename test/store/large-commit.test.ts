// A worker runs only built code, so the store comes from dist/.
import { statSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { MAX_ROWS_COPIED_INLINE, openStore } from '../../dist/services/store/sqlite.js';
import { scratch } from '../pipeline/program.js';

test("a thread empties SQLite's write-ahead log after a large commit, and only then", async () => {
  const path = scratch('volstate.db');
  const store = await openStore(path);
  let nextOffset = 0;
  const walBytesAfter = async (length) => {
    const fromOffset = nextOffset;
    const facts = Array.from({ length }, () => ({ offset: nextOffset++, body: '{}' }));
    await store.append({ partition: 0, fromOffset, nextOffset, facts });
    return statSync(`${path}-wal`).size;
  };
  expect(await walBytesAfter(10)).toBeGreaterThan(0);
  expect(await walBytesAfter(MAX_ROWS_COPIED_INLINE)).toBe(0);
  expect(await walBytesAfter(10)).toBeGreaterThan(0);
  let stored = 0;
  for await (const _fact of store.facts(0)) stored++;
  expect(stored).toBe(nextOffset);
  await store.close();
});
