import { writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { RUNNERS } from '../../machines/runtime/runner.js';
import { configSchema } from '../../schemas/config.js';
import { formatVerification } from '../../services/cli/verify-report.js';
import { mutate } from '../../services/verify/mutants.js';
import { BOUNDS, scenarioName, scenariosOf } from '../../services/verify/scenarios.js';
import { checkGroup, sumUp } from '../../services/verify/verify.js';
import { scratch, volstate } from '../pipeline/program.js';

const config = configSchema.parse({});

function check(
  name,
  { charts = RUNNERS, maxStates = 100_000, modelled = config, monitored = config } = {},
) {
  const scenario = scenariosOf(BOUNDS.default, modelled).findLast(
    (each) => scenarioName(each) === name,
  );
  return sumUp([...checkGroup([scenario], monitored, charts, maxStates)], charts, BOUNDS.default);
}

test('every property holds within the default bounds', async () => {
  const { code, stdout } = await volstate('verify', '--json');
  const result = JSON.parse(stdout);
  expect(result.counterexamples).toEqual([]);
  expect(result.properties.map(({ name, holds }) => `${name} ${holds}`)).toEqual([
    'sound true',
    'complete true',
    'clears true',
    'exact true',
    'live true',
  ]);
  expect(result.states).toBeGreaterThan(50_000);
  expect(code).toBe(0);
}, 600_000);

test('a search that hits its cap says incomplete, and fails', () => {
  const result = check('rwo, attach-fails, in-order', { maxStates: 50 });
  expect(result.passed).toBe(false);
  expect(result.properties.map(({ holds }) => holds)).not.toContain(true);
  expect(formatVerification(result)).toContain('incomplete: rwo, attach-fails, in-order');
});

test('a missed stall is told as the shortest story', () => {
  const charts = mutate({ chart: 'volume', name: 'provisionTimeout' });
  const [found] = check('rwo, provision-fails, in-order', { charts }).counterexamples;
  expect(found).toMatchObject({ property: 'complete', isReproduced: true });
  expect(found.story.map((line) => line.slice(8))).toEqual([
    'FAULT: CreateVolume fails',
    'the cluster rests (9m50s)',
    'the claim is created',
    'provisioning fails',
    'the cluster rests (9m50s)',
  ]);
});

test.each([
  ['volume', 'mountRunTimeout', 'rwo, stage-fails-across-pods', 'complete'],
  ['volume', 'cyclesComeQuickly', 'rwo, pod-recreated-in-loop', 'complete'],
  ['volume', 'cyclesHaveStopped', 'rwo, pod-recreated-in-loop', 'clears'],
  ['snapshot', 'readyTimeout', 'offline, snapshot-never-ready', 'complete'],
  ['snapshot', 'snapshotIsCut', 'offline, no fault', 'sound'],
])('without %s.%s, a run of "%s" breaks `%s`', (chart, name, scenario, property) => {
  const { counterexamples } = check(`${scenario}, in-order`, { charts: mutate({ chart, name }) });
  expect(counterexamples).toMatchObject([{ property, isReproduced: true }]);
});

test('a false alarm is saved as a stream on which `check` raises it', async () => {
  // The monitor is given less time than the model lets a healthy attach take.
  const monitored = configSchema.parse({ timeouts: { 'attach-stalled': '1m' } });
  const [found] = check('rwo, no fault, in-order', { monitored }).counterexamples;
  expect(found).toMatchObject({
    property: 'sound',
    detail: 'attach-stalled was raised with no fault',
  });
  const path = scratch('counterexample.jsonl');
  writeFileSync(path, found.records.map((record) => JSON.stringify(record)).join('\n'));
  const { stdout } = await volstate('check', '--json', '--timeout', 'attach-stalled=1m', path);
  expect(JSON.parse(stdout).findings.map(({ rule }) => rule)).toEqual(['attach-stalled']);
  expect((await volstate('check', path)).code).toBe(0);
});

test("the model follows the user's timeouts", () => {
  const slow = configSchema.parse({ timeouts: { 'attach-stalled': '20m' } });
  const name = 'rwo, attach-fails, in-order';
  expect(check(name, { modelled: slow, monitored: slow }).counterexamples).toEqual([]);
  expect(check(name, { monitored: slow }).counterexamples).toMatchObject([
    { property: 'complete' },
  ]);
});
