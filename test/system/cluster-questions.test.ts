// Asks a real API server about named objects: as its admin, with rights in one namespace, and through kubectl.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { manifest } from '../cli/package.js';
import { ROOT, scratch, until, volstate } from '../pipeline/program.js';
import { type Cluster, playCluster, podSpec } from './cluster-roles.js';
import { type ControlPlane, startControlPlane } from './control-plane.js';
import { tool } from './tools.js';

const PODS = '/api/v1/namespaces/default/pods';

let plane: ControlPlane;
let cluster: Cluster;
let admin: string;
let developer: string;

/** A kubeconfig whose context has this namespace. */
function kubeconfigIn(namespace: string, token: string) {
  const config = JSON.parse(readFileSync(plane.kubeconfigFor(token), 'utf8'));
  config.contexts[0].context.namespace = namespace;
  return plane.file(`${namespace}-${token.length}`, JSON.stringify(config));
}

beforeAll(async () => {
  plane = await startControlPlane({ moreControllers: ['statefulset-controller'] });
  cluster = await playCluster(plane);
  await cluster.startWorkload('web');
  await cluster.createVolume('db');
  const labels = { app: 'db' };
  await plane.call('POST', '/apis/apps/v1/namespaces/default/statefulsets', {
    metadata: { name: 'db' },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: podSpec('db', 'node-a') },
    },
  });
  const isRunning = ({ status }) => status.phase === 'Running';
  await until(
    () => 'db-0 to run',
    async () => (await plane.call('GET', PODS)).items.filter(isRunning).length === 2,
  );
  await plane.call('PATCH', '/api/v1/persistentvolumes/db', {
    spec: { persistentVolumeReclaimPolicy: 'Delete' },
  });
  await plane.kubectl('delete', 'pvc/db', '--wait=false');
  await plane.kubectl('create', 'namespace', 'empty');
  await plane.kubectl('create', 'serviceaccount', 'developer');
  await plane.kubectl('create', 'role', 'read', '--verb=list', '--resource=pods,pvc,events');
  await plane.kubectl(
    'create',
    'rolebinding',
    'read',
    '--role=read',
    '--serviceaccount=default:developer',
  );
  admin = plane.kubeconfigFor(plane.adminToken);
  developer = kubeconfigIn('default', (await plane.kubectl('create', 'token', 'developer')).trim());
  await until(
    () => 'the deleted claim to be reported',
    async () => (await check(admin)).code === 1,
  );
}, 900_000);

afterAll(async () => {
  await cluster?.stop();
  await plane?.stop();
});

const check = (kubeconfig: string, ...args: string[]) =>
  volstate('check', '--kubeconfig', kubeconfig, '--kube', ...args);

function summary({ code, stdout }) {
  const { volumes, findings } = JSON.parse(stdout);
  const claims = volumes?.flatMap(({ claim }) => claim ?? []).sort();
  return { code, claims, rules: findings.map(({ rule }) => rule) };
}

const DB = { code: 1, claims: ['default/db'], rules: ['claim-deleted-in-use'] };
const BOTH = { ...DB, claims: ['default/db', 'default/web'] };

test.each([
  [['statefulset/db'], DB],
  [['pv/db'], DB],
  [['pv/web'], { code: 0, claims: ['default/web'], rules: [] }],
  [['node/node-a'], BOTH],
  [['-n', 'default'], BOTH],
  [['-n', 'empty'], { code: 0, claims: [], rules: [] }],
])('check --kube %j', async (args, expected) => {
  expect(summary(await check(admin, ...args, '--json'))).toEqual(expected);
});

test('a namespace that does not exist is no all-clear', async () => {
  expect(await check(admin, '-n', 'defualt')).toMatchObject({ code: 2, stdout: '' });
});

test('with rights in one namespace, it finds what shows there and says what is missing', async () => {
  const { code, stdout, stderr } = await check(developer);
  expect(stdout).toMatch(/^CRITICAL claim-deleted-in-use/);
  expect(stdout).toMatch(/You may list only namespace default, and not .*nodes.*persistentvolumes/);
  expect(stdout).toMatch(/Not judged: .*detach-stalled/);
  expect(stdout).not.toMatch(/Not judged: .*\b(?:mount|provision)-stalled/);
  expect([code, stderr]).toEqual([1, '']);
  expect(summary(await check(developer, 'sts/db', '--json'))).toEqual(DB);
  expect(await check(developer, 'pod/web')).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining('detached'),
  });
  expect((await check(developer, '-n', 'empty')).stderr).toMatch(/not even in namespace empty/);
});

test('preflight warns of the deleted claim, also with rights in one namespace', async () => {
  const preflight = async (kubeconfig: string) => {
    const args = ['preflight', 'node/node-a', '--kube', '--json', '--kubeconfig', kubeconfig];
    const { code, stdout } = await volstate(...args);
    return { code, ...JSON.parse(stdout) };
  };
  const atRisk = { code: 1, volumes: [{ claim: 'default/db', outcome: 'destroyed' }, {}] };
  expect(await preflight(admin)).toMatchObject(atRisk);
  const limited = await preflight(developer);
  expect(limited).toMatchObject(atRisk);
  expect(limited.notChecked.map(({ what }) => what)).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/outside default/),
      expect.stringMatching(/zone/),
    ]),
  );
});

test('kubectl finds the plugin, which asks the current context', async () => {
  const bin = scratch('bin');
  mkdirSync(bin);
  symlinkSync(join(ROOT, manifest.bin['kubectl-volstate']), join(bin, 'kubectl-volstate'));
  const kubectl = (KUBECONFIG: string, ...args: string[]) =>
    new Promise((resolve) => {
      const env = { PATH: [bin, process.env.PATH].join(delimiter), KUBECONFIG };
      execFile(tool('kubectl'), ['volstate', ...args], { env }, (error, stdout) =>
        resolve({ code: error?.code ?? 0, stdout }),
      );
    });
  expect(summary(await kubectl(admin, 'pod/db-0', '--json'))).toEqual(DB);
  expect(summary(await kubectl(admin, 'sts', 'db', '-o', 'json'))).toEqual(DB);
  expect(await kubectl(admin, 'preflight', 'node', 'node-a')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^DESTROYED default\/db /),
  });

  // Of two pods with one name, it takes that of the context's namespace, as kubectl does.
  await plane.kubectl('create', 'namespace', 'staging');
  await until(
    () => 'a pod in staging',
    () =>
      plane.kubectl('run', 'db-0', '-n', 'staging', '--image=example.com/app').catch(() => false),
  );
  const staging = kubeconfigIn('staging', plane.adminToken);
  expect(summary(await kubectl(staging, 'pod/db-0', '--json')).code).toBe(0);
  expect(summary(await kubectl(staging, 'pod/db-0', '-A', '--json'))).toEqual(DB);
  expect(summary(await kubectl(staging, 'sts/db', '--json'))).toEqual(DB);
});
