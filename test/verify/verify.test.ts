import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { RUNNERS } from '../../machines/runtime/runner.js';
import { configSchema } from '../../schemas/config.js';
import { timedRuleSchema } from '../../schemas/rules.js';
import { formatVerification } from '../../services/cli/verify-report.js';
import { tryMutant, withMutant } from '../../services/verify/mutants.js';
import { ObserverGraph } from '../../services/verify/observer-graph.js';
import { BOUNDS, scenarioName, scenariosOf } from '../../services/verify/scenarios.js';
import { shortTimeouts } from '../../services/verify/short-timeouts.js';
import { checkScenarios, sumUp } from '../../services/verify/verify.js';
import { factsOf, findingsOf, recording } from '../monitor/support.js';
import { scratch, volstate } from '../pipeline/program.js';

const config = configSchema.parse({});
const { maxStates: MAX_STATES } = BOUNDS.default;

const scenariosNamed = (name) =>
  scenariosOf(BOUNDS.default, config).filter((each) => scenarioName(each) === name);

function check(name, { charts = RUNNERS, maxStates = MAX_STATES, ...changes } = {}) {
  const scenario = { ...scenariosNamed(name).at(-1), ...changes };
  return sumUp(
    [...checkScenarios([scenario], config, charts, maxStates)],
    charts,
    BOUNDS.default,
    false,
  );
}

const checkMutant = (name, mutant) => withMutant(mutant, (charts) => check(name, { charts }));

test('a search that hits its cap says incomplete, and fails', () => {
  const result = check('rwo, attach-fails, in-order', { maxStates: 50 });
  expect(result.passed).toBe(false);
  expect(result.properties.map(({ holds }) => holds)).not.toContain(true);
  expect(formatVerification(result)).toContain('incomplete: rwo, attach-fails, in-order');
});

describe('a check that never reaches its fault fails', () => {
  const name = 'rwo, held-after-early-delete, in-order';

  test('the EBS incident is reached by a user who deletes the pod during its attach', () => {
    const [{ raised }] = checkScenarios(scenariosNamed(name), config, RUNNERS, MAX_STATES);
    expect(raised.toSorted()).toEqual(['attached-elsewhere', 'detach-stalled']);
  });

  test('and not by one who waits', () => {
    const result = check(name, { disturbances: 0 });
    expect(result.passed).toBe(false);
    expect(formatVerification(result)).toContain(`no run of "${name}" reaches its fault`);
  });

  test('so does one in which a rule is never raised', () => {
    const results = [...checkScenarios(scenariosNamed(name), config, RUNNERS, MAX_STATES)];
    const { detail } = sumUp(results, RUNNERS, BOUNDS.default).properties.at(-1);
    expect(detail).toContain('never-detaches never raises detach-stalled');
    expect(detail).toContain('double-attach is never raised');
    expect(detail).not.toContain('detach-stalled is never raised');
  });
});

test('a missed stall is told as the shortest story', () => {
  const mutant = { chart: 'volume', name: 'provisionTimeout', change: 'endless' };
  const [found] = checkMutant('rwo, provision-fails, duplicated', mutant).counterexamples;
  expect(found).toMatchObject({ property: 'complete', isReproduced: true });
  expect(found.story.map((line) => line.slice(8))).toEqual([
    'fault: CreateVolume fails',
    'user: the claim is created',
    'volume controllers: provisioning fails',
    'time: the cluster rests (9m50s)  <- violation',
  ]);
});

test.each([
  ['volume', 'mountRunTimeout', 'endless', 'rwo, stage-fails-across-pods', 'complete'],
  ['volume', 'cyclesComeQuickly', 'false', 'rwo, pod-recreated-in-loop', 'complete'],
  ['volume', 'cyclesHaveStopped', 'false', 'rwo, pod-recreated-in-loop', 'clears'],
  ['volume', 'resizeTimeout', 'halved', 'no-attach, resize-fails', 'exact'],
  ['attachment', 'nothingNeedsIt', 'true', 'rwo, attach-fails', 'complete'],
  ['snapshot', 'readyTimeout', 'endless', 'offline, snapshot-never-ready', 'complete'],
  ['snapshot', 'snapshotIsCut', 'false', 'offline, no fault', 'sound'],
])('with %s.%s %s, a run of "%s" breaks `%s`', (chart, name, change, scenario, property) => {
  const { counterexamples } = checkMutant(`${scenario}, in-order`, { chart, name, change });
  expect(counterexamples).toMatchObject([{ property, isReproduced: true }]);
});

test('a mutant is caught only by a run that breaks, and leaves the charts as they were', () => {
  const mutant = { chart: 'volume', name: 'provisionTimeout', change: 'halved' };
  const caughtIn = (scenarios) => tryMutant(mutant, scenarios, config, MAX_STATES).caughtBy;
  expect(caughtIn([])).toBe(null);
  expect(caughtIn(scenariosNamed('offline, modify-fails, in-order'))).toBe(null);
  expect(caughtIn(scenariosNamed('rwo, provision-fails, in-order'))).toBe('exact');
  expect(check('rwo, provision-fails, in-order').passed).toBe(true);
});

test('states that differ only in how long ago something happened are kept apart', () => {
  const [scenario] = scenariosNamed('rwo, no fault, in-order');
  const graph = new ObserverGraph(scenario, config, RUNNERS);
  const node = (listed) => ({ Node0: { kind: 'Node', index: 0, ready: true, listed } });
  const after = (...inputs) =>
    graph.canonical(
      inputs.reduce(
        (state, input, place) =>
          graph.step(state, input, `${inputs.length} ${place} ${JSON.stringify(input)}`).next,
        graph.first,
      ),
    );
  const [listed, unlisted] = [{ objects: node(true) }, { objects: node(false) }];
  const wait = (input) => ({ ...input, passMs: 5000 });
  expect(after(listed, unlisted, wait(unlisted))).toBe(
    after(listed, listed, unlisted, wait(unlisted)),
  );
  expect(after(listed, unlisted, wait(unlisted))).not.toBe(after(listed, wait(listed), unlisted));
});

describe("a timeout that is shorter than Kubernetes' own periods", () => {
  const short = ['--timeout', 'unmount-stalled=3s'];

  test('is named, and its false alarm is saved as a stream and as a page', async () => {
    const [stream, page] = [scratch('counterexample.jsonl'), scratch('counterexample.html')];
    const files = ['--save', stream, '--html', page];
    const { code, stdout } = await volstate(
      'verify',
      ...short,
      '--scenario',
      'rwx, no fault, in-order',
      ...files,
    );
    expect(code).toBe(1);
    expect(stdout).toContain('unmount-stalled is 3s, and needs at least 15s');
    const checked = await volstate('check', '--json', ...short, stream);
    expect(JSON.parse(checked.stdout).findings.map(({ rule }) => rule)).toEqual([
      'unmount-stalled',
    ]);
    expect((await volstate('check', stream)).code).toBe(0);
    expect(readFileSync(page, 'utf8')).toContain('unmount-stalled was raised with no fault');
  });

  test('raises the same false alarm on a real healthy move', async () => {
    const { stdout } = await volstate(
      'check',
      '--json',
      ...short,
      'test/fixtures/recordings/healthy-move.jsonl',
    );
    expect(JSON.parse(stdout).findings.map(({ rule }) => rule)).toContain('unmount-stalled');
  });
});

test('the shortest timeouts that verify allows raise nothing on the healthy recordings', () => {
  const timeouts = Object.fromEntries(
    timedRuleSchema.options
      .filter((rule) => rule !== 'attach-flapping')
      .map((rule) => [rule, 1000]),
  );
  const short = { ...config, timeouts };
  const paced = scenariosOf(BOUNDS.default, short).filter(
    (each) => each.paced && !each.fault && each.profile.name === 'rwo',
  );
  for (const { rule, neededMs } of shortTimeouts(paced, short, MAX_STATES))
    timeouts[rule] = neededMs;
  expect(timeouts).toMatchObject({ 'attach-stalled': 15_000, 'mount-stalled': 20_000 });
  const inSeconds = Object.entries(timeouts).map(([rule, timeoutMs]) => [
    rule,
    `${timeoutMs / 1000}s`,
  ]);
  for (const name of ['healthy-move', 'healthy-create-use-delete', 'healthy-five-rollouts'])
    expect(
      findingsOf(factsOf(recording(name)), { timeouts: Object.fromEntries(inSeconds) }),
    ).toEqual([]);
});

test("the model follows the user's timeouts", async () => {
  const path = scratch('volstate.yaml');
  writeFileSync(path, 'timeouts:\n  attach-stalled: 20m\n');
  const { code, stdout } = await volstate(
    'verify',
    '--config',
    path,
    '--fault',
    'attach-fails',
    '--json',
  );
  const { passed, properties, selected } = JSON.parse(stdout);
  expect(passed).toBe(true);
  // No healthy run was tried, so `sound` is not said to hold.
  expect(properties.map(({ name }) => name)).toEqual(['complete', 'clears', 'exact']);
  expect(selected).toContain('rwo, attach-fails, in-order');
  expect(code).toBe(0);
});

test.each([
  [['--fault', 'attach-fail'], 'there is no fault "attach-fail"; choose from attach-fails,'],
  [['--scenario', 'rwo, nonsense'], 'there is no profile, fault or delivery "nonsense"'],
  [
    ['--scenario', 'offline, attach-fails'],
    'no scenario within these bounds has offline and attach-fails',
  ],
  [['--race', '27836x'], 'there is no race "27836x"'],
  [['--races', '--html', 'races.html'], 'name it with --race'],
  [['--save', 'run.html', '--html', 'run.html'], '--save and --html name the same file'],
  [['--races', '--fault', 'attach-fails'], 'cannot be used with'],
])('verify %j is refused', async (args, message) => {
  expect(await volstate('verify', ...args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
