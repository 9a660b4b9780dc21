import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { UserError } from '../../services/cli/user-error.js';
import { SORT_WINDOW_RECORDS } from '../../services/ingest/file-input.js';
import { readInputs } from '../../services/ingest/files.js';
import { MAX_RECORD_LENGTH } from '../../services/ingest/record.js';
import { at, iso } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'volstate-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Array.isArray(content) ? content.join('\n') : content);
  return path;
}

const node = (name, more, metadata = {}) =>
  JSON.stringify({
    type: 'ADDED',
    object: { kind: 'Node', metadata: { name, ...metadata } },
    ...more,
  });
const seen = (name, seconds, more = {}) => node(name, { observedAt: iso(seconds), ...more });
const created = (name, seconds, type = 'ADDED') =>
  node(name, { type }, { creationTimestamp: iso(seconds) });

async function read(...paths) {
  const warnings = [];
  const onUnreadable = (place, reason) => warnings.push(`${basename(place)} ${reason}`);
  const { batches, counts } = readInputs(paths, { cluster: 'default', onUnreadable });
  const facts = [];
  for await (const batch of batches) facts.push(...batch);
  const story = facts.map((fact) => `${fact.name ?? fact.kind}@${(fact.at - at(0)) / 1000}`);
  return { facts, story: story.join(' '), counts, warnings };
}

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
  expect(counts).toEqual({ records: 4, recognised: 2, unreadable: 2 });
  expect(warnings).toEqual([expect.stringMatching(/^messy:2 /), expect.stringMatching(/:5 .*cut/)]);
});

test('UTF-16 is named once', async () => {
  const path = file('wide', Buffer.from(`\ufeff${seen('a', 1)}\r\n${seen('b', 2)}\r\n`, 'utf16le'));
  expect((await read(path)).warnings).toEqual(['wide the file is UTF-16; save it as UTF-8']);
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
