import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { checkResultSchema } from '../../schemas/finding.js';

const MAIN = 'dist/services/cli/main.js';
const HEALTHY = 'test/fixtures/recordings/healthy-move.jsonl';
const STUCK = 'test/fixtures/recordings/stage-fails.jsonl';
const STEERING = /(?!\n)\p{Cc}/u;

const volstate = (args, input = '') =>
  spawnSync(process.execPath, [MAIN, ...args], { input, encoding: 'utf8' });

test('a healthy recording exits 0 and says what was read', () => {
  const { status, stdout, stderr } = volstate(['check', HEALTHY]);
  const records = readFileSync(HEALTHY, 'utf8').trimEnd().split('\n').length;
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toContain(`No open findings. Read ${records} records.`);
});

test('a stall exits 1, for a person and as JSON from standard input', () => {
  const report = volstate(['check', STUCK]);
  expect(report.status).toBe(1);
  expect(report.stdout).toMatch(/^WARNING mount-stalled: /);
  const json = volstate(['check', '--json', '-'], readFileSync(STUCK, 'utf8'));
  expect(json.status).toBe(1);
  expect(checkResultSchema.parse(JSON.parse(json.stdout)).findings).toMatchObject([
    { rule: 'mount-stalled', status: 'open', certainty: 'confirmed' },
  ]);
});

test('--timeout and --cluster reach the monitor', () => {
  const flags = ['--timeout', 'mount-stalled=1h', '--cluster', 'east'];
  expect(JSON.parse(volstate(['check', '--json', ...flags, STUCK]).stdout).findings).toMatchObject([
    { cluster: 'east', certainty: 'suspected' },
  ]);
});

test.each([
  [['check', 'no-such-file'], /cannot read no-such-file: no such file/],
  [['check', 'no\u001b[2Jfile'], /cannot read no\\u001b/],
  [['check', '--jsno', HEALTHY], /unknown option '--jsno'/],
  [['check'], /missing required argument/],
  [['chekc'], /unknown command/],
  [['check', '--timeout', 'soon', HEALTHY], /--timeout soon: /],
  [['check', '--config', 'package.json', HEALTHY], /package\.json: name: unknown key/],
  [['check', '-'], /no watch record recognised in standard input/],
])('%j gives one line and exit 2', (args, message) => {
  const { status, stdout, stderr } = volstate(args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^volstate: .*\n$/);
});

test('--help is no error', () => {
  expect(volstate(['--help'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/check/) });
});

test('a healthy input does not vouch for an unreadable one', () => {
  expect(volstate(['check', HEALTHY, '-'], 'junk\n')).toMatchObject({ status: 2, stdout: '' });
});

test('unreadable records are named up to a cap, and the run goes on', () => {
  const input = '{"password": hunter2\n'.repeat(25) + readFileSync(STUCK, 'utf8');
  const { status, stdout, stderr } = volstate(['check', '--json', '-'], input);
  const lines = stderr.trimEnd().split('\n');
  expect([status, JSON.parse(stdout).read.unreadable, lines.length]).toEqual([1, 25, 21]);
  expect(lines[19]).toMatch(/^volstate: stdin:20: /);
  expect(lines[20]).toMatch(/5 more/);
  expect(stdout + stderr).not.toContain('hunter2');
});

test.each([[[]], [['--json']]])('escapes in a message never reach the terminal %j', (flags) => {
  const input = readFileSync(STUCK, 'utf8').replaceAll('wrong fs', '\\u001b[2J\\u009b\\rwrong fs');
  const { stdout } = volstate(['check', ...flags, '-'], input);
  expect(stdout).toContain('\\u001b[2J\\u009b');
  expect(stdout).not.toMatch(STEERING);
});

test('a closed pipe changes nothing', async () => {
  const child = spawn(process.execPath, [MAIN, 'check', HEALTHY]);
  child.stdout.destroy();
  const stderr = child.stderr.toArray();
  const [status] = await once(child, 'close');
  expect([status, await stderr]).toEqual([0, []]);
});
