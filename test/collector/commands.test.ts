import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { beforeEach, expect, test } from '@jest/globals';
import { configSchema } from '../../schemas/config.js';
import { listOnce } from '../../services/collector/list-once.js';
import { scratch, serve, until, volstate } from '../pipeline/program.js';
import { collect } from './collect.js';
import { type FakeApiServer, node, startFakeApiServer, TOKEN } from './fake-api-server.js';

let api: FakeApiServer;
beforeEach(async () => {
  api = await startFakeApiServer();
  api.items.nodes = [node('node-a')];
});

function list(kube = {}, warn = (_: string) => {}) {
  return listOnce(configSchema.parse({ kube: { kubeconfig: api.kubeconfig, ...kube } }), warn);
}

test('one list is one moment, and claims nothing of a forbidden kind', async () => {
  api.refuse = (plural) => plural === 'pods' && 403;
  const warnings: string[] = [];
  const { facts, records } = await list({}, (text) => warnings.push(text));
  expect(records).toBe(1);
  expect(warnings).toEqual(['forbidden to list pods in the whole cluster']);
  expect(facts).toMatchObject([
    ...Array(12).fill({ kind: 'List', phase: 'start' }),
    { kind: 'Node', name: 'node-a', via: 'snapshot' },
    ...Array(12).fill({ kind: 'List', phase: 'end' }),
    { kind: 'Heartbeat', unavailable: {} },
    { kind: 'SourceEnd' },
    { kind: 'InputEnd' },
  ]);
  expect(facts).not.toContainEqual(expect.objectContaining({ of: 'Pod' }));
  expect(new Set(facts.map(({ at }) => at)).size).toBe(1);
});

test('a list that cannot be had is refused with its cause', async () => {
  await expect(list({ context: 'stranger' })).rejects.toThrow('does not accept your credentials');
  await expect(list({ context: 'west' })).rejects.toThrow(/no context "west".*known, stranger/);
  await expect(list({ kubeconfig: scratch('missing') })).rejects.toThrow('no such file');
  api.refuse = (plural) => plural === 'events' && 500;
  await expect(list()).rejects.toThrow('500 refused events');
  api.refuse = (plural) => plural !== 'namespaces' && 403;
  await expect(list()).rejects.toThrow('lets you list nothing');
});

test.each([
  ['', 'it is not a kubeconfig'],
  ['kind: Pod\n', 'no current context'],
  [`users:\n- token: ${TOKEN}\n broken: [`, 'cannot read'],
])('the kubeconfig %j is refused without being quoted', async (content, message) => {
  const kubeconfig = scratch('kubeconfig');
  writeFileSync(kubeconfig, content);
  const error = await list({ kubeconfig }).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'UserError', message: expect.stringContaining(message) });
  expect(error.message).not.toContain(TOKEN);
});

test('a page that the server asks to wait for is asked for again, and only that page', async () => {
  api.items.nodes = Array.from({ length: 600 }, (_, index) => node(`node-${index}`));
  api.headers['retry-after'] = '1';
  const askedAt: number[] = [];
  api.refuse = (_, query) => query.continue && [429, 503][askedAt.push(performance.now()) - 1];
  expect((await list()).records).toBe(600);
  expect(api.queries('nodes').map((query) => query.continue)).toEqual([
    undefined,
    '500',
    '500',
    '500',
  ]);
  expect(askedAt[1] - askedAt[0]).toBeGreaterThan(990);
});

test('a server that stays busy is given up after ten retries', async () => {
  api.headers['retry-after'] = '0';
  api.refuse = () => 429;
  await expect(list()).rejects.toThrow('429 refused');
  expect(api.requests).toHaveLength(11);
});

test('check --kube on an unreachable cluster prints one line and exits 2', async () => {
  api.stop();
  expect(await volstate('check', '--kube', '--kubeconfig', api.kubeconfig)).toEqual({
    code: 2,
    stdout: '',
    stderr: `volstate: cannot list the cluster at ${api.url}: connect ECONNREFUSED ${new URL(api.url).host}\n`,
  });
});

test('collect --out adds to a file, or writes only records to standard output', async () => {
  const path = scratch('watch.jsonl');
  writeFileSync(path, '{"type":"HEARTBEAT"}\n');
  const [toFile, toPipe] = await Promise.all(
    [path, '-'].map((out) => collect('--kubeconfig', api.kubeconfig, '--out', out)),
  );
  expect([await toFile.stop(), await toPipe.stop()]).toEqual([0, 0]);
  const types = (text: string) =>
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).type);
  expect(types(toPipe.output.stdout).slice(26, 28)).toEqual(['LIST_END', 'HEARTBEAT']);
  expect(types(readFileSync(path, 'utf8')).slice(0, 2)).toEqual(['HEARTBEAT', 'LIST_START']);
});

test('collect listens only when told to, and is ready only while it is in step', async () => {
  const config = scratch('volstate.yaml');
  writeFileSync(config, 'http: {port: 0}\nkube: {heartbeatInterval: 1s}\n');
  const flags = ['--kubeconfig', api.kubeconfig, '--config', config, '--out', '-'];
  const unasked = await collect(...flags);
  expect(unasked.output.stderr).not.toContain('/healthz');

  const { output, stop } = await collect(...flags, '--port', '0');
  const { address } = JSON.parse(output.stderr.split('\n')[0]);
  expect(address.address).toBe('127.0.0.1');
  const status = async (path: string) =>
    (await fetch(`http://127.0.0.1:${address.port}${path}`)).status;
  const becomes = (code: number) =>
    until(
      () => output.stderr,
      async () => (await status('/readyz')) === code,
    );
  await becomes(200);
  api.refuse = () => 503;
  await becomes(503);
  expect([await status('/healthz'), await status('/api/findings')]).toEqual([200, 404]);
  api.refuse = () => undefined;
  await becomes(200);
  expect(await volstate('collect', ...flags, '--port', String(address.port))).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^volstate: cannot listen .*already in use.*\n$/),
  });
  expect(await stop()).toBe(0);
});

test("serve --kube names the kubeconfig's current context in commands, and replay does too", async () => {
  const metadata = {
    name: 'data',
    namespace: 'shop',
    uid: 'u',
    creationTimestamp: '2020-01-01T00:00:00Z',
  };
  api.items.persistentvolumeclaims = [
    { metadata, spec: { storageClassName: 'fast' }, status: { phase: 'Pending' } },
  ];
  api.items.storageclasses = [{ metadata: { name: 'fast' }, provisioner: 'example.com/disk' }];
  const [config, store] = [scratch('volstate.yaml'), scratch('db')];
  writeFileSync(config, 'time: {settle: 1s}\nkube: {heartbeatInterval: 1s}\n');
  const served = await serve(
    '--kube',
    '--kubeconfig',
    api.kubeconfig,
    '--config',
    config,
    '--store',
    store,
  );
  const finding = await until(
    () => served.output.stderr,
    async () => (await served.findings())[0],
  );
  expect(finding.nextSteps[0].command).toBe(
    'kubectl describe pvc/data --namespace=shop --context=known',
  );
  await served.stop();
  const replayed = await volstate('replay', '--json', '--store', store);
  expect(JSON.parse(replayed.stdout).findings).toEqual([finding]);
});

test('collect refuses an output that it cannot use', async () => {
  const refusal = async (...args: string[]) => {
    const { code, stderr } = await volstate('collect', '--kubeconfig', api.kubeconfig, ...args);
    expect(code).toBe(2);
    return stderr;
  };
  expect(await refusal()).toContain('needs --kafka BROKERS, or --out FILE');
  expect(await refusal('--out', '-', '--topic', 'records')).toContain('not both');
  expect(await refusal('--out', scratch('missing/watch.jsonl'))).toMatch(
    /cannot write .*no such file/,
  );
});

test('collect says what a broker that hangs up may demand', async () => {
  const broker = createServer((socket) => socket.resume().end()).listen(0, '127.0.0.1');
  await once(broker, 'listening');
  const flags = ['--kubeconfig', api.kubeconfig, '--kafka', `127.0.0.1:${broker.address().port}`];
  const { code, stderr } = await volstate('collect', ...flags).finally(() => broker.close());
  expect(code).toBe(2);
  expect(stderr).toMatch(/^volstate: cannot use Kafka at .*may demand TLS .* or a SASL login.*\n$/);
});

test('serve --kube notices that the API server has gone, and keeps its store to one cluster', async () => {
  const config = scratch('volstate.yaml');
  writeFileSync(config, 'time: {silence: 5s}\nkube: {heartbeatInterval: 1s}\n');
  const flags = [
    '--kube',
    '--kubeconfig',
    api.kubeconfig,
    '--config',
    config,
    '--store',
    scratch('db'),
  ];
  const served = await serve(...flags);
  await until(
    () => served.output.stderr,
    () => served.output.stderr.includes('in step'),
  );
  api.refuse = () => 503;
  const silent = await until(
    () => served.output.stderr,
    async () => (await served.findings())[0],
  );
  expect(silent).toMatchObject({ rule: 'source-silent', labels: { source: 'collector/default' } });
  expect((await served.stop()).code).toBe(0);
  const other = await volstate('serve', '--port', '0', ...flags, '--cluster', 'west');
  expect(other.code).toBe(2);
  expect(other.stderr).toContain('the log of the cluster default, not west');
  // Its alerts would have gone out once it was serving.
  expect(other.stdout).toBe('');
});

test('a node that the user may not list is not said to be missing', async () => {
  api.refuse = (plural) => plural === 'nodes' && 403;
  const flags = ['--kube', '--kubeconfig', api.kubeconfig];
  const { code, stderr } = await volstate('preflight', 'node/node-a', ...flags);
  expect(code).toBe(2);
  expect(stderr).toContain('node/node-a cannot be seen: you may not list nodes');
});
