// A worker runs only built code, so both sides of each comparison come from dist/.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { readInputs } from '../../dist/services/ingest/files.js';
import { expandPaths } from '../../dist/services/ingest/paths.js';
import {
  MAX_BATCHES_AHEAD,
  MIN_THREAD_BYTES,
  readOnThread,
} from '../../dist/services/ingest/thread.js';
import { file, seen } from './files-support.js';

const STUCK = 'test/fixtures/recordings/stage-fails.jsonl';
const onThread = (paths, options) => readOnThread(expandPaths(paths), options);

async function outcome(read, paths, flags = {}) {
  const story = [];
  let progress: unknown;
  const { batches, counts, shortfall } = read(paths, {
    ...flags,
    cluster: 'east',
    onUnreadable: (place, reason) => story.push(`${place} ${reason}`),
    onProgress: (...bytes) => (progress = bytes),
  });
  try {
    for await (const batch of batches) story.push(...batch);
  } catch ({ name, message }) {
    return { story, name, message };
  }
  return { story, counts, progress, shortfall: shortfall() };
}

const nodes = (count) => Array.from({ length: count }, (_, index) => seen(`n${index}`, index));
const packed = (layers) => (layers ? gzipSync(packed(layers - 1)) : seen('a', 1));

test.each([
  ['every fixture', () => ['test/fixtures'], { counts: { recognised: expect.any(Number) } }],
  [
    'many damaged records',
    () => [file('damaged.jsonl', [...nodes(6000), ...Array(900).fill('{"type":"ADDED",')])],
    { shortfall: expect.stringContaining('900 of 6900 records') },
  ],
  [
    'an archive cut short',
    () => [file('cut.gz', gzipSync(readFileSync(STUCK)).subarray(0, 3000))],
    { shortfall: expect.stringContaining('only a part') },
  ],
  [
    'a refusal',
    () => [file('bad.jsonl', '{"type":"ADDED",'), file('deep.gz', packed(8))],
    { name: 'UserError', message: expect.stringContaining('layers of tar and gzip') },
  ],
])('a thread reads %s as the process does', async (_name, pathsOf, expected) => {
  const paths = pathsOf();
  const flags = { year: 2024, utcOffsetMinutes: 120 };
  const here = await outcome(readInputs, paths, flags);
  expect(here).toMatchObject(expected);
  expect(here.story.length).toBeGreaterThan(0);
  expect(await outcome(onThread, paths, flags)).toEqual(here);
});

test('the reader waits for a slow consumer, and ends when the consumer gives up', async () => {
  const damaged = '{"type":"ADDED",';
  const lines = [damaged, ...nodes(MAX_BATCHES_AHEAD * 4000), damaged];
  const warnings = [];
  const { batches } = onThread([file('long.jsonl', lines)], {
    cluster: 'east',
    onUnreadable: (place) => warnings.push(place),
  });
  await batches.next();
  // Left to itself, it would read to the last line in this time.
  await setTimeout(5000);
  await batches.return();
  expect(warnings).toEqual([expect.stringMatching(/:1$/)]);
});

test('check gives the same result for a file that is large enough for a thread', () => {
  const check = (padding) => {
    const path = file('padded.jsonl', `${readFileSync(STUCK, 'utf8')}${padding}`);
    const args = ['dist/bundle/command/volstate.js', 'check', '--json', path];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    return { status, stdout, stderr };
  };
  const small = check('');
  expect(small).toMatchObject({ status: 1, stderr: '' });
  expect(check(`${' '.repeat(1023)}\n`.repeat(MIN_THREAD_BYTES / 1024))).toEqual(small);
});
