// Single races. test/model has the whole of `verify --races`.
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { FIXES } from '../../machines/model/fixes.js';
import { PROTOCOL_PROPERTIES } from '../../machines/model/protocol.js';
import { RACES, withoutFix } from '../../machines/model/races.js';
import { searchProtocol } from '../../services/verify/protocol-search.js';
import { scratch, volstate } from '../pipeline/program.js';

const raceNamed = (name) => RACES.find((race) => race.name === name);

/** The steps of the shortest run that breaks the race's property. */
function storyOf(name, changes = {}) {
  const race = raceNamed(name);
  const { run } = searchProtocol({ ...withoutFix(race), ...changes }, [race.breaks], 100_000);
  return run?.steps.map(({ action }) => action.story);
}

test('every fix has a race, and every property is broken by one', () => {
  expect(new Set(RACES.flatMap(({ fix }) => fix ?? []))).toEqual(new Set(Object.keys(FIXES)));
  expect(new Set(RACES.map(({ breaks }) => breaks))).toEqual(
    new Set(Object.keys(PROTOCOL_PROPERTIES)),
  );
});

test('a pod that is deleted before kubelet reports its volume leaves the disk attached', () => {
  const story = storyOf('attached-after-pod-deleted');
  expect(story).toEqual(
    expect.arrayContaining(['web-1 is deleted', 'the disk is attached to node-a']),
  );
  expect(story).not.toContain('reports the volume in use');
});

test('a kubelet that restarts with no pod directory left never unstages', () => {
  const story = storyOf('kubelet-restart-before-unstage');
  const telling = story.filter((step) =>
    /is (un)?(staged|published)|restarts|detached|NodeUnstage/.test(step),
  );
  expect(telling).toEqual([
    'the volume is staged on node-a',
    'the volume is published to web-1',
    'the volume is unpublished from web-1',
    'restarts',
    'the disk is detached from node-a',
  ]);
});

test('the race needs its mishap', () => {
  expect(storyOf('kubelet-restart-before-unstage', { mishaps: [] })).toBeUndefined();
});

test('a controller that retries for ever on a stale cache is not fair, so it breaks nothing', () => {
  const conditions = { lacks: ['uncertain-detach'], mishaps: [], nodes: 1, deletesClaim: false };
  const result = searchProtocol(
    conditions,
    ['wanted-ends-mounted', 'unwanted-ends-detached'],
    100_000,
  );
  expect(result).toMatchObject({ isComplete: true });
  expect(result.run).toBeUndefined();
});

test('a search that hits its cap is not complete', () => {
  const race = raceNamed('stale-node-cache');
  expect(searchProtocol(withoutFix(race), [race.breaks], 100)).toEqual({
    states: 100,
    isComplete: false,
  });
});

test('one race is told, saved as a stream that `check` reports, and written as a page', async () => {
  const [stream, page] = [scratch('race.jsonl'), scratch('race.html')];
  const { code, stdout } = await volstate(
    'verify',
    '--race',
    'stale-node-cache',
    '--save',
    stream,
    '--html',
    page,
  );
  expect(stdout).toContain('volstate reports detach-while-in-use.');
  expect(stdout).toContain('With the fix it is gone');
  expect(stdout).toContain('attach/detach controller: decides on a detach from node-a');
  expect(code).toBe(0);
  const checked = JSON.parse((await volstate('check', '--json', stream)).stdout);
  expect(checked.findings.map(({ rule }) => rule)).toEqual(['detach-while-in-use']);
  expect(readFileSync(page, 'utf8')).toContain('"isViolation":true');
});
