// `check` on wrong arguments and damaged input, and with its rarer flags.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { HEALTHY, MAIN, STUCK, volstate } from './check-support.js';

const STEERING = /(?!\n)\p{Cc}/u;

test.each([
  [['check', 'no-such-file'], /cannot read no-such-file: no such file/],
  [['check', 'no\u001b[2Jfile'], /cannot read no\\u001b/],
  [['check', '--jsno', HEALTHY], /unknown option '--jsno'/],
  [['check'], /either paths, or the current cluster/],
  [['chekc'], /unknown command/],
  [['check', '--timeout', 'soon', HEALTHY], /--timeout soon: /],
  [['check', '--config', 'package.json', HEALTHY], /package\.json: name: unknown key/],
  [['check', '-'], /nothing was recognised in standard input/],
  [['check', '--year', '24', HEALTHY], /--year .* such as 2024/],
  [['check', '--utc-offset', 'CET', HEALTHY], /--utc-offset .* such as \+02:00/],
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

test('gzip is read from standard input, and half of it is no clean bill', () => {
  const packed = gzipSync(readFileSync(HEALTHY));
  expect(volstate(['check', '-'], packed)).toMatchObject({ status: 0, stderr: '' });
  const { status, stderr } = volstate(['check', '-'], packed.subarray(0, -4));
  expect(status).toBe(2);
  expect(stderr).toMatch(/gzip data is cut short/);
});

test('a log that is silent on volumes says that nothing was judged', () => {
  const log = 'I0301 12:00:00.000000       1 server.go:1] "Started kubelet"\n';
  expect(volstate(['check', '-'], log).stdout).toMatch(/^Nothing could be judged/);
  expect(JSON.parse(volstate(['check', '--json', '-'], log).stdout).notJudged).toContainEqual(
    expect.objectContaining({ rule: 'mount-stalled' }),
  );
});

test('--year and --utc-offset date klog lines', () => {
  const log = `E0301 12:00:00.000000 1 a.go:1] MountVolume.SetUp failed for volume "pv" (UniqueName: "kubernetes.io/csi/d^h") pod "web" (UID: "u1") : exit status 32`;
  const { stdout } = volstate(
    ['check', '--json', '--year', '2019', '--utc-offset', '-05:30', '-'],
    log,
  );
  expect(JSON.parse(stdout).findings).toMatchObject([{ since: '2019-03-01T17:30:00.000Z' }]);
});

const recorded = (name) => `test/fixtures/recordings/${name}.jsonl`;

test('a table has one line a finding, and leaves the verdict and what is not judged to stderr', () => {
  const { status, stdout, stderr } = volstate([
    'check',
    '-o',
    'table',
    recorded('live-check-skipped'),
  ]);
  const rows = stdout.trimEnd().split('\n');
  expect(rows.map((row) => row.split(/ +/, 3).join(' '))).toEqual([
    'SEVERITY STATUS RULE',
    'critical open detach-while-in-use',
    expect.stringMatching(/^info resolved /),
  ]);
  expect(rows[1].indexOf('detach-while-in-use')).toBe(rows[0].indexOf('RULE'));
  expect(stderr).toMatch(/^1 open finding, 1 resolved\. .*\nNot judged: /);
  expect(status).toBe(1);
});

test.each([
  [recorded('delete-fails'), { critical: 0, warning: 0, confirmed: 1 }],
  [STUCK, { critical: 0, warning: 1, confirmed: 1 }],
  [recorded('detach-fails-double-attach'), { critical: 1, warning: 1, confirmed: 1 }],
  [
    'test/fixtures/captures/healthy-move/snapshot/describe-pod.txt',
    { critical: 0, warning: 1, confirmed: 0 },
  ],
])('--fail-on sets the exit code of %s, and hides no finding', (path, codes) => {
  const whole = volstate(['check', path]);
  expect(whole.status).toBe(1);
  for (const [level, status] of Object.entries(codes))
    expect(volstate(['check', '--fail-on', level, path])).toMatchObject({
      status,
      stdout: whole.stdout,
    });
});

test('--fail-on does not pass an input of which a part is lost', () => {
  const cut = gzipSync(readFileSync(STUCK)).subarray(0, -4);
  const { status, stdout } = volstate(['check', '--fail-on', 'critical', '-'], cut);
  expect([status, stdout]).toEqual([2, expect.stringContaining('mount-stalled')]);
});
