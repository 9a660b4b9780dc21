import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { expect, test } from '@jest/globals';
import type { Finding } from '../../schemas/finding.js';
import { recordingPath, scratch, serve, volstate } from './program.js';

const STUCK = recordingPath('stage-fails');
const HEALTHY = recordingPath('healthy-move');

const refusal = (message: RegExp) => ({
  code: 2,
  stdout: '',
  stderr: expect.stringMatching(new RegExp(`^[^\\n]*${message.source}[^\\n]*\\n$`)),
});

/** Runs serve until it answers, and gives that answer. */
async function serveOnce(...args: string[]) {
  const served = await serve(...args);
  const body = await served.body();
  expect((await served.stop()).code).toBe(0);
  return body;
}

test('the examples are printed and served as check finds them, with filters', async () => {
  const served = await serve('examples');
  const { findings } = JSON.parse((await volstate('check', '--json', 'examples')).stdout);
  expect(await served.findings()).toEqual(findings);
  expect(served.output.stdout).toMatch(/CRITICAL double-attach/);

  const rules = async (query: string) => (await served.findings(query)).map((f: Finding) => f.rule);
  expect(await rules('?cluster=stage-fails&status=open')).toEqual(['mount-stalled']);
  expect(await rules('?rule=double-attach')).toEqual(['double-attach']);
  expect(await rules('?cluster=healthy-move')).toEqual([]);
  for (const query of ['?status=closed', '?state=open', '?rule=a&rule=b']) {
    expect((await fetch(served.url + query)).status).toBe(400);
  }
});

test('the API answers only under a loopback name, and its port is not taken twice', async () => {
  const { url } = await serve(HEALTHY);
  const { port } = new URL(url);
  const statusAs = (host: string) =>
    new Promise((resolve) =>
      get(url, { headers: { host } }, (response) => resolve(response.resume().statusCode)),
    );
  const hosts = [`localhost:${port}`, `[::1]:${port}`, 'example.test', '127.0.0.1.example.test'];
  expect(await Promise.all(hosts.map(statusAs))).toEqual([200, 200, 403, 403]);
  expect(await volstate('serve', HEALTHY, '--port', port)).toEqual(
    refusal(/port \d+ .* is in use/),
  );
});

test('a store takes the same files again, and refuses others without loss', async () => {
  const store = scratch('s.db');
  const body = await serveOnce(STUCK, '--store', store);
  expect(JSON.parse(body).findings).toHaveLength(1);
  expect(await serveOnce(STUCK, '--store', store)).toBe(body);
  expect(await volstate('serve', HEALTHY, '--store', store, '--port', '0')).toEqual(
    refusal(/holds the log of other input/),
  );
  expect(await volstate('replay', '--store', store, '--json')).toEqual({
    code: 1,
    stdout: body,
    stderr: '',
  });
});

test('replay uses the timeouts that serve had, or others, and changes nothing', async () => {
  const store = scratch('s.db');
  const byDefault = await serveOnce(STUCK, '--store', store);
  const impatient = await serveOnce(STUCK, '--store', store, '--timeout', 'mount-stalled=30s');
  const raisedAt = (body: string) => Date.parse(JSON.parse(body).findings[0].raisedAt);
  expect(raisedAt(byDefault) - raisedAt(impatient)).toBe(90_000);

  const bytes = readFileSync(store);
  const replay = (...flags: string[]) => volstate('replay', '--store', store, '--json', ...flags);
  expect((await replay()).stdout).toBe(impatient);
  expect((await replay('--timeout', 'delete-stalled=1h')).stdout).toBe(impatient);
  expect((await replay('--timeout', 'mount-stalled=2m')).stdout).toBe(byDefault);
  const config = scratch('volstate.yaml');
  writeFileSync(config, 'ignore: {rules: [mount-stalled]}\n');
  const ignoring = await replay('--config', config);
  expect([ignoring.code, JSON.parse(ignoring.stdout)]).toEqual([0, { findings: [] }]);
  expect(readFileSync(store).equals(bytes)).toBe(true);
});

test('input in which nothing is recognised is no clean bill, for serve or replay', async () => {
  const [input, store] = [scratch('other.jsonl'), scratch('s.db')];
  writeFileSync(input, '');
  const run = await volstate('serve', input, '--store', store, '--port', '0');
  expect(run).toEqual(refusal(/nothing/));
  expect(await volstate('replay', '--store', store)).toEqual(refusal(/holds no facts/));
});

test('replay does not create a store that is missing', async () => {
  const store = scratch('s.db');
  expect(await volstate('replay', '--store', store)).toEqual(refusal(/no such file/));
  expect(existsSync(store)).toBe(false);
});

test.each([
  [[], /needs paths, --kube, or --kafka/],
  [['missing.jsonl', '--port', '0'], /missing\.jsonl/],
  [[HEALTHY, '--port', 'http'], /--port: expected a number/],
  [[HEALTHY, '--host', 'not a host'], /--host: .*loopback/],
  [[HEALTHY, '--topic', 'events'], /--topic needs --kafka/],
  [['--kafka', 'not a broker'], /--kafka: expected HOST:PORT/],
])('serve %j is refused in one line', async (args, message) => {
  expect(await volstate('serve', ...args)).toEqual(refusal(message));
});
