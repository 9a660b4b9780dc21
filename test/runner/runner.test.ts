// Every other test rests on the runner's reporting each way in which a file can go wrong.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ROOT } from '../pipeline/program.js';

const PASSES = "test('passes', () => {});";
const FAULTS = [
  ['assertion', "test('t', () => expect(1).toBe(2));", 'Expected: '],
  ['timeout', "test('t', () => new Promise(() => {}), 10);", 'Exceeded timeout of 10 ms'],
  ['concurrent', "test.concurrent('t', async () => expect(3).toBe(4));", 'Expected: '],
  ['before-all', `beforeAll(() => { throw new Error('early'); }); ${PASSES}`, 'early'],
  ['after-all', `afterAll(() => { throw new Error('late'); }); ${PASSES}`, 'late'],
  ['rejection', "test('t', () => { Promise.reject(new Error('unhandled')); });", 'unhandled'],
  [
    'uncaught',
    "test('t', () => new Promise((end) => setTimeout(() => { setTimeout(end); throw new Error('stray'); })));",
    'stray',
  ],
  ['load', `${PASSES} throw new Error('cannot load');`, 'cannot load'],
  ['empty', '', 'at least one test'],
  ['exit-0', "test('t', () => process.exit(0));", 'exitCode=0'],
  ['exit-1', "test('t', () => process.exit(1));", 'child process exceptions'],
  ['kill', "test('t', () => process.kill(process.pid, 'SIGKILL'));", 'SIGKILL'],
];

/** Of two such files, the second fails unless what the first did is undone. */
const LEAVES_TRACES = `test('t', () => {
  expect([process.env.TRACE, Math.abs(-1), setTimeout.clock]).toEqual([undefined, 1, undefined]);
  process.env.TRACE = 'left';
  jest.spyOn(Math, 'abs').mockReturnValue(0);
  jest.useFakeTimers();
});`;

const folder = mkdtempSync(join(tmpdir(), 'volstate-runner-'));
afterAll(() => rmSync(folder, { recursive: true }));

let exitCode: number;
let results: Record<string, { status: string; message: string }>;

beforeAll(() => {
  const files = [...FAULTS, ['traces-a', LEAVES_TRACES], ['traces-b', LEAVES_TRACES]];
  for (const [name, body] of files) {
    const imports = "import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';";
    writeFileSync(join(folder, `${name}.test.ts`), `${imports}\n${body}`);
  }
  const config = { rootDir: folder, runner: join(ROOT, 'test/runner/runner.js'), transform: {} };
  const report = join(folder, 'report.json');
  exitCode = spawnSync(process.execPath, [
    join(ROOT, 'node_modules/jest/bin/jest.js'),
    ...['--config', JSON.stringify(config), '--cacheDirectory', join(folder, 'cache')],
    ...['--maxWorkers', '1', '--json', '--outputFile', report],
  ]).status;
  const { testResults } = JSON.parse(readFileSync(report, 'utf8'));
  results = Object.fromEntries(testResults.map((each) => [basename(each.name, '.test.ts'), each]));
});

test.each(FAULTS)('a file fails on: %s', (name, _body, message) => {
  expect(results[name]).toMatchObject({
    status: 'failed',
    message: expect.stringContaining(message),
  });
  expect(exitCode).toBe(1);
});

test('spies, fake timers and the environment do not reach the next file', () => {
  expect([results['traces-a'].status, results['traces-b'].status]).toEqual(['passed', 'passed']);
});
