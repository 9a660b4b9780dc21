import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { SORT_WINDOW_RECORDS } from '../../services/ingest/file-input.js';
import { readInputs } from '../../services/ingest/files.js';
import { MAX_RECORD_LENGTH } from '../../services/ingest/record.js';
import { UserError } from '../../services/program/user-error.js';
import { file, folder, node, read, seen } from './files-support.js';
import { iso } from './support.js';

const created = (name, seconds, type = 'ADDED') =>
  node(name, { type }, { creationTimestamp: iso(seconds) });

test('inputs merge by time, and each ends at its last record, relevant or not', async () => {
  const bookmark = JSON.stringify({ observedAt: iso(4), type: 'BOOKMARK', object: {} });
  const a = file('a', [seen('a2', 2), seen('a1', 1), seen('a2b', 2), bookmark]);
  const b = file('b', [seen('b2', 2), seen('b9', 9)]);
  expect((await read(a, b)).story).toBe(
    'a1@1 a2@2 a2b@2 b2@2 SourceEnd@4 b9@9 SourceEnd@9 InputEnd@9',
  );
});

test("one cluster's records do not move another's end", async () => {
  const path = file('clusters', [seen('e', 1, { cluster: 'east' }), seen('d', 500)]);
  const { facts, story } = await read(path);
  expect(story).toBe('e@1 SourceEnd@1 d@500 SourceEnd@500 InputEnd@1 InputEnd@500');
  expect(facts.slice(-2).map(({ cluster }) => cluster)).toEqual(['east', 'default']);
});

test('without observedAt the opening list is one moment, and time never goes back', async () => {
  const list = [node('a'), created('b', 5), created('c', 2)];
  const path = file('plain', [...list, created('d', 8, 'MODIFIED'), created('e', 3)]);
  expect((await read(path)).story).toBe('a@5 b@5 c@5 d@8 e@8 SourceEnd@8 InputEnd@8');
});

test('a record with no time borrows the next, or is undated', async () => {
  expect((await read(file('late', [node('a'), seen('b', 7)]))).story).toMatch(/^a@7 b@7 /);
  const { facts } = await read(file('never', [node('a')]));
  expect(facts.map(({ undated }) => undated)).toEqual([true, true, true]);
});

test('a BOM, CRLF, blank lines, a title and a cut last line lose nothing else', async () => {
  const text = `\ufeff${seen('a', 1)}\r\nMy export\r\n\r\n${seen('é', 2)}\r\n{"type":"ADD`;
  const { facts, story, counts, warnings } = await read(file('messy', text));
  expect(story).toBe('a@1 é@2 SourceEnd@2 InputEnd@2');
  expect(facts[1].line).toBe(4);
  expect(counts).toEqual({ records: 4, recognised: 2, unreadable: 1 });
  expect(warnings).toEqual([expect.stringMatching(/^messy:5 .*cut/)]);
});

const TWO_LINES = `\ufeff${seen('a', 1)}\r\n${seen('é', 2)}\r\n`;
test.each([
  ['UTF-16', Buffer.from(TWO_LINES, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(TWO_LINES, 'utf16le').swap16()],
  ['CR alone', TWO_LINES.replaceAll('\n', '')],
  ['a CRLF across two reads', `${seen('a', 1).padEnd(65_535)}\r\n${seen('é', 2)}`],
])('%s reads as a clean file does', async (name, content) => {
  const { facts, story, warnings } = await read(file(name, content));
  expect([story, facts[1].line, warnings]).toEqual(['a@1 é@2 SourceEnd@2 InputEnd@2', 2, []]);
});

test('a README, a binary or a dead link in a folder is no error, but a named binary is', async () => {
  file('stray/README', 'Collected on Monday.');
  file('stray/watch', [seen('a', 1)]);
  const binary = file('stray/core', Buffer.from([127, 69, 76, 70, 0, 0, 10, 1]));
  symlinkSync('nowhere', join(folder, 'stray/link'));
  expect(await read(join(folder, 'stray'))).toMatchObject({
    counts: { records: 2, recognised: 1, unreadable: 0 },
    shortfall: undefined,
  });
  expect(await read(binary)).toMatchObject({
    warnings: [expect.stringMatching(/^core binary/)],
    shortfall: expect.stringMatching(/^nothing was recognised in .*core$/),
  });
});

test('a line over the limit is skipped alone', async () => {
  const { story, warnings } = await read(
    file('long', ['x'.repeat(MAX_RECORD_LENGTH * 2), seen('a', 1)]),
  );
  expect(warnings).toEqual([expect.stringMatching(/^long:1 .*4 MiB/)]);
  expect(story).toMatch(/^a@1 /);
});

test('folders are walked in order, once, without hidden files', async () => {
  file('tree/b/inner', [seen('b', 1)]);
  file('tree/.hidden', [seen('hidden', 1)]);
  const first = file('tree/a', [seen('a', 1)]);
  symlinkSync(join(folder, 'tree'), join(folder, 'tree/loop'));
  expect((await read(join(folder, 'tree'), first)).story).toBe(
    'a@1 SourceEnd@1 b@1 SourceEnd@1 InputEnd@1',
  );
});

test('a missing path is refused before anything is read', async () => {
  await expect(read(file('fine', [seen('a', 1)]), join(folder, 'no'))).rejects.toThrow(UserError);
});

test('facts flow before a long input has been read', async () => {
  const total = SORT_WINDOW_RECORDS * 3;
  const path = file(
    'big',
    Array.from({ length: total }, (_, index) => seen('n', index)),
  );
  const { batches, counts } = readInputs([path], { cluster: 'default', onUnreadable: () => {} });
  const readSoFar = [];
  for await (const _ of batches) readSoFar.push(counts.records);
  expect(readSoFar[0]).toBeLessThan(total / 2);
  expect(readSoFar.at(-1)).toBe(total);
});
