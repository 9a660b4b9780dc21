// The Helm chart, installed on a real API server in namespaces that enforce the restricted level.
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ROOT, scratch, until } from '../pipeline/program.js';
import { type ControlPlane, startControlPlane } from './control-plane.js';
import { runPod } from './kubelet.js';
import { type Postgres, query, startPostgres } from './postgres.js';
import { makeCertificates, read, removeCertificates } from './security-certificates.js';

const CHART = 'infra/helm/volstate';
const RELEASE_COMMIT = 'e6a5229';

let plane: ControlPlane;
let postgres: Postgres;
beforeAll(async () => {
  makeCertificates();
  postgres = await startPostgres({ certificate: read('server.crt'), key: read('server.key') });
  plane = await startControlPlane({
    moreControllers: ['deployment-controller', 'replicaset-controller'],
  });
}, 900_000);
afterAll(async () => {
  await Promise.all([plane?.stop(), postgres?.stop()]);
  removeCertificates();
});

/** A release, in a namespace of the same name. */
async function install(name: string, values: object, { chart = join(ROOT, CHART) } = {}) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await plane.call('POST', '/api/v1/namespaces', { metadata: { name, labels } });
  const valuesFile = plane.file(`${name}.json`, JSON.stringify(values));
  const notes = await plane.helm('install', name, chart, '-n', name, '-f', valuesFile);
  const list = async (kind: string, group = 'api') =>
    (await plane.call('GET', `/${group}/v1/namespaces/${name}/${kind}`)).items;
  const refusals = async () =>
    (await list('replicasets', 'apis/apps'))
      .flatMap(({ status }) => status.conditions ?? [])
      .map(({ message }) => message);
  let lastRefusals: string[] = [];
  return {
    notes,
    list,
    refusals,
    /** Waits until the controllers have made this many pods that `isWanted`. */
    admitted: (count: number, isWanted = (_pod) => true) =>
      until(
        () => `${count} pods in ${name}: ${lastRefusals}`,
        async () => {
          lastRefusals = await refusals();
          const pods = (await list('pods')).filter(isWanted);
          return pods.length === count && pods;
        },
      ),
  };
}

test('a pod that asks for root is refused there', async () => {
  const { refusals, list } = await install('root', {
    mode: 'kube',
    podSecurityContext: { runAsUser: 0 },
  });
  const refusal = await until(
    () => 'a refusal',
    async () => (await refusals()).find((message) => message.includes('PodSecurity')),
  );
  expect(refusal).toMatch(/violates PodSecurity "restricted:latest": runAsUser=0/);
  expect(await list('pods')).toEqual([]);
});

test('an upgrade from the release with its own values keeps the store and the token', async () => {
  const folder = dirname(scratch('chart'));
  const input = execFileSync('git', ['archive', RELEASE_COMMIT, CHART], { cwd: ROOT });
  execFileSync('tar', ['-x', '-C', folder], { input });
  const values = { secrets: { kafkaTls: { name: 'kafka-ca' } } };
  const { admitted, list } = await install('old', values, { chart: join(folder, CHART) });
  const kept = async (pods) => {
    const { spec } = pods.find(({ metadata }) => metadata.name.includes('monitor'));
    const [{ args, env, volumeMounts }] = spec.containers;
    return {
      container: { args, env, volumeMounts },
      fsGroup: spec.securityContext.fsGroup,
      store: spec.volumes.find(({ name }) => name === 'store'),
      claims: (await list('persistentvolumeclaims')).map(({ metadata }) => metadata.uid),
      token: (await list('secrets')).find(({ type }) => type === 'Opaque').data.token,
    };
  };
  const before = await kept(await admitted(2));

  await plane.helm('upgrade', 'old', join(ROOT, CHART), '-n', 'old', '--reuse-values');
  const pods = await admitted(2, ({ spec }) => spec.securityContext.runAsUser === undefined);
  expect(await kept(pods)).toEqual(before);
});

const config = {
  cluster: 'east',
  timeouts: { 'provision-stalled': '1s' },
  time: { settle: '1s' },
  kube: { heartbeatInterval: '1s' },
};

/** Runs the release's only pod until it passes its probes. */
async function runMonitor({ admitted }) {
  const [pod] = await admitted(1);
  const running = await runPod(plane, pod);
  const [{ startupProbe, readinessProbe, livenessProbe }] = pod.spec.containers;
  for (const { httpGet } of [startupProbe, readinessProbe, livenessProbe]) {
    const url = new URL(httpGet.path, running.url);
    await running.whileRunning(httpGet.path, async () => (await fetch(url)).ok);
  }
  return running;
}

test("mode kube finds a stuck claim with the chart's own account, config and token", async () => {
  const release = await install('solo', { mode: 'kube', config });
  const { url, whileRunning } = await runMonitor(release);
  const [, flags, template] = /kubectl (.* get secret .*) -o go-template='(.*)'/.exec(
    release.notes,
  );
  const token = await plane.kubectl(...flags.split(' '), '-o', `go-template=${template}`);
  const get = async (path: string) =>
    (await fetch(new URL(path, url), { headers: { authorization: `Bearer ${token}` } })).json();
  expect((await fetch(new URL('api/findings', url))).status).toBe(401);

  // With no StorageClass here, its own claim is stuck.
  const finding = await whileRunning('the finding', async () =>
    (await get('api/findings')).findings.find(
      ({ claim }) => claim === 'solo/solo-volstate-monitor',
    ),
  );
  expect(finding).toMatchObject({ cluster: 'east', rule: 'provision-stalled', status: 'open' });
  // Only the snapshot CRDs are missing, and no right.
  expect((await get('api/status')).clusters[0].blindSpots).toMatchObject([
    { reason: 'not-served' },
  ]);
});

test('the monitor trusts PostgreSQL by the CA in an extra volume, and by no other', async () => {
  const database = await postgres.newDatabase();
  const release = await install('tls', {
    mode: 'kube',
    config,
    secrets: { storeUrl: { name: 'store' } },
    monitor: {
      extraVolumes: [{ name: 'postgres-ca', secret: { secretName: 'store' } }],
      extraVolumeMounts: [{ name: 'postgres-ca', mountPath: '/etc/postgres-ca' }],
    },
  });
  const secrets = '/api/v1/namespaces/tls/secrets';
  const url = `${database}?sslmode=verify-full&sslrootcert=/etc/postgres-ca/ca.crt`;
  const stringData = { url, 'ca.crt': read('stranger.crt') };
  await plane.call('POST', secrets, { metadata: { name: 'store' }, stringData });
  await expect(runMonitor(release)).rejects.toThrow(/exited 2: .*certificate/);

  await plane.call('PATCH', `${secrets}/store`, { stringData: { 'ca.crt': read('ca.crt') } });
  await runMonitor(release);
  const sessions =
    'pg_stat_ssl join pg_stat_activity using (pid) where datname = current_database()';
  expect(await query(database, `select ssl from ${sessions}`)).toContainEqual({ ssl: true });
  expect(await release.list('persistentvolumeclaims')).toEqual([]);
});
