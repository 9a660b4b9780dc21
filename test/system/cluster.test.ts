import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { DEFAULT_TIMEOUTS_MS } from '../../machines/rules/index.js';
import { collect } from '../collector/collect.js';
import { ROOT, type Served, scratch, serve, until, volstate } from '../pipeline/program.js';
import { type Alertmanager, startAlertmanager } from './alertmanager.js';
import { sharedBroker } from './broker.js';
import { type Cluster, PASSWORD, playCluster } from './cluster-roles.js';
import { type ControlPlane, startControlPlane } from './control-plane.js';
import { createSnapshot, installSnapshotApi } from './snapshot-api.js';
import { tool } from './tools.js';

const TIMEOUT_MS = 10_000;
const SETTLE_MS = 2000;
const ACCOUNT = 'system:serviceaccount:volstate:volstate-collector';

let plane: ControlPlane;
let cluster: Cluster;
const broker = sharedBroker();
let alertmanager: Alertmanager;
let chart: string;
/** The flags of every command: short timeouts, and the chart's service account. */
let settings: string[];
let asCollector: string[];

beforeAll(async () => {
  plane = await startControlPlane();
  cluster = await playCluster(plane);
  alertmanager = await startAlertmanager();
  const template = ['template', 'volstate', join(ROOT, 'infra/helm/volstate')];
  const values = ['--namespace', 'volstate'];
  chart = plane.file('chart.yaml', execFileSync(tool('helm'), [...template, ...values]));
  await plane.kubectl('create', 'namespace', 'volstate');
  // No workload controller runs here, so the chart's pods are never made.
  await plane.kubectl('apply', '--namespace', 'volstate', '--validate=strict', '-f', chart);
  // With no StorageClass here, the monitor's own claim would rightly be found stalled.
  await plane.kubectl('delete', 'pvc', '--namespace', 'volstate', '--all');
  const token = await plane.kubectl('create', 'token', '-n', 'volstate', 'volstate-collector');
  const config = {
    cluster: 'east',
    timeouts: Object.fromEntries(
      Object.keys(DEFAULT_TIMEOUTS_MS).map((rule) => [rule, `${TIMEOUT_MS}ms`]),
    ),
    time: { settle: `${SETTLE_MS}ms`, lateness: '2s', silence: '8s' },
    kube: { heartbeatInterval: '1s' },
  };
  settings = ['--config', plane.file('volstate.yaml', JSON.stringify(config))];
  asCollector = [...settings, '--kubeconfig', plane.kubeconfigFor(token.trim())];
}, 900_000);

afterEach(() => cluster?.finishDetaches());

afterAll(async () => {
  await cluster?.stop();
  await Promise.all([plane?.stop(), alertmanager?.stop()]);
});

/** `serve` on topics of its own, and the way to start a collector for it. */
async function pipeline(...more: string[]) {
  const { group, inputs, facts, findings } = await broker.names();
  const kafka = ['--kafka', broker.address, '--topic', inputs[0]];
  const served = await serve(
    ...[...settings, ...kafka, '--group', group, '--store', scratch('volstate.db')],
    ...['--facts-topic', facts, '--findings-topic', findings, ...more],
  );
  return {
    served,
    startCollector: () => collect(...asCollector, ...kafka),
    messages: () => broker.consume(inputs[0]),
  };
}

/** Waits until every timeout that began before `at` has had its turn. */
function reconciledPast(served: Served, at: number) {
  return until(
    () => `the clock: ${served.output.stderr}`,
    async () => {
      const metrics = await (await fetch(new URL('/metrics', served.url))).text();
      const seconds = /^volstate_clock_timestamp_seconds\{cluster="east"\} (\S+)/m.exec(metrics);
      return Number(seconds?.[1]) * 1000 > at + TIMEOUT_MS + 2 * SETTLE_MS;
    },
  );
}

function finding(served: Served, rule: string, status: string) {
  return until(
    () => `${rule} to be ${status}: ${served.output.stderr}`,
    async () => (await served.findings()).find((it) => it.rule === rule && it.status === status),
  );
}

const stuckDetach = (name: string) => ({
  rule: 'detach-stalled',
  cluster: 'east',
  status: 'open',
  volume: { name },
  nodes: ['node-a'],
});

test("the chart's collector may list and watch its kinds, and nothing else", async () => {
  const rows = async (account: string) =>
    (await plane.kubectl('auth', 'can-i', '--list', '--as', account))
      .split('\n')
      .map((row) => row.replace(/\s+/g, ' '));
  const everybody = await rows('system:serviceaccount:volstate:unbound');
  expect((await rows(ACCOUNT)).filter((row) => !everybody.includes(row)).sort()).toEqual(
    [
      'csidrivers.storage.k8s.io',
      'csinodes.storage.k8s.io',
      'events',
      'namespaces',
      'nodes',
      'persistentvolumeclaims',
      'persistentvolumes',
      'pods',
      'storageclasses.storage.k8s.io',
      'volumeattachments.storage.k8s.io',
      'volumeattributesclasses.storage.k8s.io',
      'volumesnapshotcontents.snapshot.storage.k8s.io',
      'volumesnapshots.snapshot.storage.k8s.io',
    ].map((resource) => `${resource} [] [] [list watch]`),
  );
});

test('a cold start on a cluster whose volumes keep moving finds no stall', async () => {
  const resting = Array.from({ length: 10 }, (_, index) => `resting-${index}`);
  const moving = ['moving-0', 'moving-1', 'moving-2'];
  await Promise.all([...resting, ...moving].map((name) => cluster.startWorkload(name)));
  const { served, startCollector, messages } = await pipeline();
  let isBusy = true;
  const moves = moving.map(async (name) => {
    for (let move = 0; isBusy; move++) {
      await cluster.deletePod(name);
      await cluster.runPod(name, move % 2 === 0 ? 'node-b' : 'node-a');
    }
  });
  try {
    await startCollector();
    await reconciledPast(served, Date.now());
  } finally {
    isBusy = false;
    await Promise.all(moves);
  }
  // A pod that is moved without a pause does flap, if the collector sees enough of its moves.
  const isLoop = ({ rule, volume }) => rule === 'attach-flapping' && moving.includes(volume.name);
  expect((await served.findings()).filter((each) => !isLoop(each))).toEqual([]);
  const sent = messages();
  const values = sent.map(({ value }) => value).join('\n');
  expect(values).toMatch(/"DELETED".*"VolumeAttachment"/);
  expect(values).toContain('resting-9');
  expect(values).not.toMatch(new RegExp(`${PASSWORD}|managedFields|forbidden`));
  expect(new Set(sent.map(({ key }) => key))).toEqual(new Set(['east']));
});

test('a stuck detach reaches Alertmanager, outlasts an API server restart, and resolves', async () => {
  await cluster.startWorkload('orders');
  const { served, startCollector } = await pipeline('--alertmanager', alertmanager.url);
  const collector = await startCollector();
  const firing = async () =>
    (await alertmanager.alerts()).filter(({ labels }) => labels.rule === 'detach-stalled');

  await cluster.hangDetach('orders');
  const raised = await finding(served, 'detach-stalled', 'open');
  expect(raised).toMatchObject({ ...stuckDetach('orders'), certainty: 'confirmed' });
  const alert = await until(
    () => `the alert: ${served.output.stderr}`,
    async () => (await firing())[0],
  );
  expect(alert.labels).toMatchObject(raised.labels);

  await plane.stopApiServer();
  await finding(served, 'source-silent', 'open').finally(() => plane.startApiServer());
  await finding(served, 'source-silent', 'resolved');
  expect(await finding(served, 'detach-stalled', 'open')).toMatchObject({ id: raised.id });

  await cluster.finishDetaches();
  expect(await finding(served, 'detach-stalled', 'resolved')).toMatchObject({
    id: raised.id,
    resolution: 'recovered',
  });
  await until(
    () => 'the alert to resolve',
    async () => (await firing()).length === 0,
  );
  const stalls = (await served.findings()).filter(({ rule }) => rule !== 'source-silent');
  expect(stalls).toHaveLength(1);
  expect(await collector.stop()).toBe(0);
});

test('a stopped collector raises source-silent and no stall, then or when it returns', async () => {
  await cluster.startWorkload('ledger');
  const { served, startCollector, messages } = await pipeline();
  const collector = await startCollector();
  await cluster.hangDetach('ledger');
  await until(
    () => 'a heartbeat after the detach began',
    () =>
      /"VolumeAttachment".*"deletionTimestamp".*"ledger".*"HEARTBEAT"/s.test(
        messages()
          .map(({ value }) => value)
          .filter((value) => /"ledger"|HEARTBEAT/.test(value))
          .join('\n'),
      ),
  );
  expect(await collector.stop()).toBe(0);
  await cluster.finishDetaches();

  await finding(served, 'source-silent', 'open');
  await reconciledPast(served, Date.now());
  await startCollector();
  await finding(served, 'source-silent', 'resolved');
  await reconciledPast(served, Date.now());
  expect((await served.findings()).map(({ rule }) => rule)).toEqual(['source-silent']);
});

test('a volume that was already stuck is found by every way in', async () => {
  await cluster.startWorkload('archive');
  const stuckAt = await cluster.hangDetach('archive');
  await until(
    () => 'the timeout to pass',
    () => Date.now() > stuckAt + TIMEOUT_MS,
  );
  const expectFound = (findings) => {
    expect(findings).toMatchObject([stuckDetach('archive')]);
    expect(Date.parse(findings[0].since)).toBeLessThanOrEqual(stuckAt);
  };

  const checked = await volstate('check', '--kube', '--json', ...asCollector);
  expect(checked).toMatchObject({ code: 1, stderr: '' });
  expectFound(JSON.parse(checked.stdout).findings);

  const recording = scratch('watch.jsonl');
  const recorder = await collect(...asCollector, '--out', recording);
  const { served, startCollector } = await pipeline();
  await startCollector();
  await finding(served, 'detach-stalled', 'open');
  expectFound(await served.findings());

  const embeddedFlags = ['--kube', ...asCollector, '--store', scratch('volstate.db')];
  const embedded = await serve(...embeddedFlags);
  const { id } = await finding(embedded, 'detach-stalled', 'open');
  expectFound(await embedded.findings());
  expect((await fetch(new URL('/readyz', embedded.url))).status).toBe(200);
  expect((await embedded.stop()).code).toBe(0);

  expect(await recorder.stop()).toBe(0);
  const replayed = await volstate('check', recording, '--json', ...settings);
  expect(replayed.code).toBe(1);
  expectFound(JSON.parse(replayed.stdout).findings);
  expect(JSON.parse(replayed.stdout).read.unreadable).toBe(0);

  // It clears while `serve --kube` is down, so only the next list can show that.
  await cluster.finishDetaches();
  const resumed = await serve(...embeddedFlags);
  expect(await finding(resumed, 'detach-stalled', 'resolved')).toMatchObject({ id });
  expect(await resumed.findings()).toHaveLength(1);
});

test('check --kube calls a detach that has just begun in progress', async () => {
  await cluster.startWorkload('fresh');
  await cluster.hangDetach('fresh');
  const { code, stdout } = await volstate(
    'check',
    '--kube',
    '--json',
    ...asCollector,
    '--timeout',
    'detach-stalled=10m',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    findings: [],
    inProgress: [{ operation: 'detach', volume: 'fresh', node: 'node-a' }],
  });
  expect(code).toBe(0);
});

test('check --kube passes a healthy cluster, and says so when its token is refused', async () => {
  expect(await volstate('check', '--kube', ...asCollector)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(
      '\nNot judged: snapshot-stalled (needs VolumeSnapshots, which the cluster does not serve)\n',
    ),
    stderr: '',
  });
  const refused = await volstate('check', '--kube', '--kubeconfig', plane.kubeconfigFor('stale'));
  expect(refused.code).toBe(2);
  expect(refused.stderr).toMatch(
    /^volstate: the cluster at \S+ does not accept your credentials.*\n$/,
  );
});

const blindSpotsBecome = (served: Served, ...reasons: string[]) =>
  until(
    () => `the blind spots [${reasons}]: ${served.output.stderr}`,
    async () => {
      const { clusters } = await (await fetch(new URL('/api/status', served.url))).json();
      return clusters[0]?.blindSpots.map(({ reason }) => reason).join() === reasons.join();
    },
  );

test('the role of volstate 0.1 costs only snapshot-stalled', async () => {
  const kinds = 'pods,pvc,pv,nodes,events,volumeattachments,storageclasses,csidrivers';
  await plane.kubectl('create', 'clusterrole', 'older', '--verb=list,watch', `--resource=${kinds}`);
  await plane.kubectl(
    'create',
    'clusterrolebinding',
    'older',
    '--clusterrole=older',
    '--serviceaccount=default:default',
  );
  const token = await plane.kubectl('create', 'token', 'default');
  const flags = ['--kube', ...settings, '--kubeconfig', plane.kubeconfigFor(token.trim())];
  const checked = await volstate('check', '--json', ...flags);
  expect(checked).toMatchObject({ code: 0, stderr: '' });
  expect(JSON.parse(checked.stdout).notJudged).toEqual([
    { rule: 'snapshot-stalled', needs: 'access to VolumeSnapshots' },
  ]);

  const served = await serve(...flags, '--store', scratch('volstate.db'));
  await blindSpotsBecome(served, 'not-collected');
  expect((await fetch(new URL('/readyz', served.url))).status).toBe(200);
  expect(served.output.stderr).not.toContain('"level":"warn"');
});

test('snapshot CRDs are taken up and let go while it collects', async () => {
  await cluster.createVolume('nightly');
  const served = await serve('--kube', ...asCollector, '--store', scratch('volstate.db'));
  await blindSpotsBecome(served, 'not-served');
  const remove = await installSnapshotApi(plane);
  await createSnapshot(plane, 'nightly');
  expect(await finding(served, 'snapshot-stalled', 'open')).toMatchObject({
    claim: 'default/nightly',
    certainty: 'confirmed',
  });
  await blindSpotsBecome(served);
  // The API server deletes a CRD's objects before the CRD.
  await remove();
  await blindSpotsBecome(served, 'not-served');
  await finding(served, 'snapshot-stalled', 'resolved');
  expect(await served.findings()).toMatchObject([{ resolution: 'gone' }]);
  expect(served.output.stderr).not.toContain('lost track');
});
