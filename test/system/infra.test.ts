import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { dump, load, loadAll } from 'js-yaml';
import { configSchema } from '../../schemas/config.js';
import { envOverrides } from '../../services/cli/config-sources.js';
import { ROOT, recordingPath, scratch, serve } from '../pipeline/program.js';
import { tool } from './tools.js';

const CHART = 'infra/helm/volstate';
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

function run(name: string, args: string[], input?: string) {
  const result = spawnSync(tool(name), args, { cwd: ROOT, input, encoding: 'utf8' });
  if (result.status !== 0) throw new Error(`${name} failed: ${result.stdout}${result.stderr}`);
  return result.stdout;
}

describe('Prometheus and Grafana', () => {
  const panels = JSON.parse(read('infra/grafana/dashboard.json')).panels;
  const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

  test('the rules pass their own tests, and each has one', () => {
    const rules = 'infra/prometheus/rules.yaml';
    const tests = 'infra/prometheus/rules.test.yaml';
    expect(run('promtool', ['check', 'rules', rules])).toContain('SUCCESS');
    expect(run('promtool', ['test', 'rules', tests])).toContain('SUCCESS');
    for (const { alert } of load(read(rules)).groups[0].rules) {
      expect(read(tests)).toContain(`alertname: ${alert}\n`);
    }
  });

  test("the dashboard's queries are PromQL", () => {
    const path = scratch('queries.yaml');
    const rules = queries.map((expr, index) => ({ record: `query:${index}`, expr }));
    writeFileSync(path, dump({ groups: [{ name: 'dashboard', rules }] }));
    expect(run('promtool', ['check', 'rules', path])).toContain(`${queries.length} rules found`);
  });

  test('promtool accepts /metrics, which has all that the rules, dashboard and docs name', async () => {
    const served = await serve(recordingPath('node-dies-force-detach'));
    const metrics = await (await fetch(new URL('/metrics', served.url))).text();
    run('promtool', ['check', 'metrics'], metrics);

    const exported = [...metrics.matchAll(/^# TYPE (volstate_\w+) (\w+)$/gm)];
    const series = exported.flatMap(([, name, type]) =>
      type === 'histogram' ? ['bucket', 'count', 'sum'].map((end) => `${name}_${end}`) : [name],
    );
    const namesIn = (text: string) => [...new Set(text.match(/\bvolstate_\w+/g))].sort();
    for (const path of ['infra/prometheus/rules.yaml', 'infra/grafana/dashboard.json']) {
      expect(namesIn(read(path)).length).toBeGreaterThan(0);
      expect(series).toEqual(expect.arrayContaining(namesIn(read(path))));
    }
    expect(namesIn(read('docs/alerts.md'))).toEqual(exported.map(([, name]) => name).sort());
  });
});

/** The variables that name no setting. */
const unknownSettings = (names: string[]) =>
  names.filter((name) => envOverrides({ [name]: '1' }).length !== 1);

describe('the Helm chart', () => {
  function render(values = {}) {
    const text = run('helm', ['template', 'volstate', CHART, '-f', '-'], dump(values));
    const objects = loadAll(text).filter(Boolean);
    const all = (kind: string) => objects.filter((object) => object.kind === kind);
    const pod = (component: string) =>
      all('Deployment').find(({ metadata }) => metadata.name === `volstate-${component}`)?.spec
        .template.spec;
    return { all, pod, kinds: objects.map(({ kind }) => kind).sort() };
  }

  test('passes lint, and its config is one that volstate takes', () => {
    expect(run('helm', ['lint', '--strict', CHART])).toContain('0 chart(s) failed');
    const config = configSchema.parse(load(render().all('ConfigMap')[0].data['volstate.yaml']));
    expect(config.kafka.topics).toEqual(['volstate.records']);
    expect(config.alerts.perIncident).toBe(true);
  });

  test('lets the collector list and watch, and the monitor do nothing', () => {
    const { all, pod } = render();
    const [{ rules }] = all('ClusterRole');
    expect(new Set(rules.flatMap(({ verbs }) => verbs))).toEqual(new Set(['list', 'watch']));
    expect(rules.flatMap(({ resources }) => resources).sort()).toEqual([
      ...['csidrivers', 'csinodes', 'events', 'namespaces', 'nodes', 'persistentvolumeclaims'],
      ...['persistentvolumes', 'pods', 'storageclasses', 'volumeattachments'],
      ...['volumeattributesclasses', 'volumesnapshotcontents', 'volumesnapshots'],
    ]);
    expect(all('ClusterRoleBinding').flatMap(({ subjects }) => subjects)).toMatchObject([
      { name: pod('collector').serviceAccountName },
    ]);
    expect(pod('monitor').automountServiceAccountToken).toBe(false);
    for (const { securityContext, containers } of [pod('collector'), pod('monitor')]) {
      expect(securityContext.runAsNonRoot).toBe(true);
      expect(containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
    }
  });

  test('probes each program on the port that it is told to open', () => {
    const { pod } = render();
    for (const component of ['collector', 'monitor']) {
      const [{ args, ports, livenessProbe, readinessProbe }] = pod(component).containers;
      expect(args.slice(-4)).toEqual(['--host', '0.0.0.0', '--port', `${ports[0].containerPort}`]);
      expect(livenessProbe.httpGet).toEqual({ path: '/healthz', port: ports[0].name });
      expect(readinessProbe.httpGet).toEqual({ path: '/readyz', port: ports[0].name });
    }
  });

  test('installs either half alone', () => {
    expect(render({ monitor: { enabled: false } }).kinds.join()).toBe(
      'ClusterRole,ClusterRoleBinding,ConfigMap,Deployment,ServiceAccount',
    );
    expect(render({ collector: { enabled: false } }).kinds.join()).toBe(
      'ConfigMap,Deployment,PersistentVolumeClaim,Secret,Service',
    );
  });

  test('runs several monitors on PostgreSQL, with every secret from an existing Secret', () => {
    const names = Object.keys(load(read(`${CHART}/values.yaml`)).secrets);
    const secrets = Object.fromEntries(names.map((name) => [name, { name: 'mine' }]));
    const monitor = { replicas: 3, serviceMonitor: { enabled: true } };
    const { all, pod, kinds } = render({ secrets, monitor });
    expect(kinds).not.toContain('PersistentVolumeClaim');
    expect(kinds).not.toContain('Secret');
    const { env } = pod('monitor').containers[0];
    expect(env.map(({ valueFrom }) => valueFrom.secretKeyRef.name)).toEqual(Array(6).fill('mine'));
    expect(unknownSettings(env.map(({ name }) => name))).toEqual([]);
    expect(all('ServiceMonitor')[0].spec.endpoints[0].authorization).toEqual({
      credentials: { name: 'mine', key: 'token' },
    });
  });

  test('refuses several monitors on SQLite, and a secret in the config', () => {
    expect(() => render({ monitor: { replicas: 2 } })).toThrow('needs PostgreSQL');
    expect(() => render({ config: { http: { token: 'x' } } })).toThrow('config.http.token');
  });
});

test('Compose gives the monitor only settings that exist', () => {
  const { environment } = load(read('infra/compose.yaml')).services.monitor;
  expect(unknownSettings([...Object.keys(environment), 'VOLSTATE_NO_SUCH'])).toEqual([
    'VOLSTATE_NO_SUCH',
  ]);
});
