import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { pack } from 'tar-stream';
import { SORT_WINDOW_RECORDS } from '../../services/ingest/file-input.js';
import { file, folder, read, seen } from './files-support.js';

function tar(members) {
  const archive = pack();
  for (const [name, content] of Object.entries(members)) archive.entry({ name }, content);
  archive.finalize();
  return buffer(archive);
}

const lines = (count, from = 0) =>
  Array.from({ length: count }, (_, index) => seen('n', from + index)).join('\n');

const CAPTURE = {
  'mg/a-binary': Buffer.alloc(300_000, '\0\n'),
  'mg/a-empty': '',
  'mg/event-filter.html': seen('html', 1),
  'mg/late': seen('late', 9),
  'mg/namespaces/shop/core/secrets.yaml': seen('secret', 1),
  'mg/namespaces/shop/route.openshift.io/routes.yaml': seen('route', 1),
  'mg/nodes/early.gz': gzipSync(seen('early', 2)),
  'mg/._late': seen('hidden', 1),
};
const CAPTURE_STORY = 'early@2 SourceEnd@2 late@9 SourceEnd@9 InputEnd@9';

test.each([
  ['mg.tar', (bytes) => bytes],
  ['mg.tgz', gzipSync],
])('%s merges its members and leaves out what cannot matter', async (name, compress) => {
  const { facts, story, warnings } = await read(file(name, compress(await tar(CAPTURE))));
  expect([story, warnings]).toEqual([CAPTURE_STORY, []]);
  expect(facts[0].source).toBe(`${join(folder, name)}!mg/nodes/early.gz`);
});

test('the same capture as a folder gives the same facts', async () => {
  for (const [name, content] of Object.entries(CAPTURE)) file(name, content);
  expect((await read(join(folder, 'mg'))).story).toBe(CAPTURE_STORY);
});

test('members and gzip files longer than the sort window merge by time', async () => {
  const count = SORT_WINDOW_RECORDS * 2;
  const archive = file('long.tar', await tar({ a: lines(count, 5), b: lines(count) }));
  const { facts } = await read(archive, file('long.gz', gzipSync(lines(count, 3))));
  const times = facts.map(({ at }) => at);
  expect(times).toHaveLength(count * 3 + 4);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
});

test.each([
  ['cut.tgz', (bytes) => gzipSync(bytes, { level: 0 }), 'cut.tgz the gzip data is cut short'],
  ['cut.tar', (bytes) => bytes, 'cut.tar the tar archive is cut short or damaged'],
])('%s keeps what came before the cut, and says so', async (name, compress, warning) => {
  const whole = compress(await tar({ a: seen('a', -1), b: lines(6000) }));
  const { story, warnings, shortfall } = await read(file(name, whole.subarray(0, 400_000)));
  expect(story).toMatch(/^a@-1 /);
  expect(warnings).toContain(warning);
  expect(shortfall).toMatch(/^only a part of /);
});

test.each([
  ['zip', '504b03041400'],
  ['xz', 'fd377a585a00'],
  ['zstd', '28b52ffd0000'],
])('%s is named', async (format, magic) => {
  const path = file(`a.${format}`, Buffer.from(magic, 'hex'));
  const { warnings, shortfall } = await read(path);
  expect(warnings).toEqual([expect.stringContaining(`${basename(path)} ${format} is not read`)]);
  expect(shortfall).toMatch(/^nothing was recognised/);
});

test('expansion and nesting have limits', async () => {
  const packed = gzipSync(Buffer.alloc(32 * 1024 * 1024, 'x'));
  const twice = gzipSync(Buffer.concat(Array(8).fill(packed)));
  await expect(read(file('dense.gz', twice))).rejects.toThrow(/limit of 300 times/);
  const deep = Array(7)
    .fill(0)
    .reduce((bytes) => gzipSync(bytes), seen('a', 1));
  await expect(read(file('deep.gz', deep))).rejects.toThrow(/limit of 6 layers/);
});
