import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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
  function render(values = {}, ...flags: string[]) {
    const text = run('helm', ['template', 'volstate', CHART, '-f', '-', ...flags], dump(values));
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

  test('in mode kube has one pod, no Kafka, and a store apart from that of mode kafka', () => {
    const { all, pod, kinds } = render({ mode: 'kube', collector: { enabled: false } });
    expect(kinds.join()).toBe(
      'ClusterRole,ClusterRoleBinding,ConfigMap,Deployment,PersistentVolumeClaim,Secret,Service,ServiceAccount',
    );
    expect(render({ mode: 'kube' }).kinds).toEqual(kinds);
    expect(all('ConfigMap')[0].data['volstate.yaml']).not.toContain('kafka');
    const storeOf = ({ containers }) => containers[0].env[0].value;
    expect(storeOf(pod('monitor'))).toBe('/var/lib/volstate/kube.db');
    expect(storeOf(render().pod('monitor'))).toBe('/var/lib/volstate/volstate.db');
  });

  test('leaves the user to the image, and on OpenShift the group of the volumes too', () => {
    const contexts = (...args) =>
      ['collector', 'monitor'].map((component) => render(...args).pod(component).securityContext);
    const openShift = '--api-versions=security.openshift.io/v1';
    const always = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
    const podSecurityContext = { runAsUser: 1000680000, fsGroup: 0 };
    expect(contexts()).toEqual(Array(2).fill({ ...always, fsGroup: 1000 }));
    expect(contexts({}, openShift)).toEqual(Array(2).fill(always));
    expect(contexts({ podSecurityContext })).toEqual(
      Array(2).fill({ ...always, ...podSecurityContext }),
    );
    // A kubelet can hold runAsNonRoot only against a number. Existing stores belong to this one.
    expect(read('infra/Dockerfile').match(/^USER .*/gm)).toEqual(['USER 1000:1000']);
  });

  const withVolume = (name: string) => ({
    extraVolumes: [{ name, secret: { secretName: name } }],
    extraVolumeMounts: [{ name, mountPath: `/etc/${name}` }],
  });

  test('gives an extra volume to every pod, or to one', () => {
    const { pod } = render({ ...withVolume('shared'), monitor: withVolume('own') });
    const expected = { collector: 'config,tmp,shared', monitor: 'config,tmp,shared,own,store' };
    for (const [component, names] of Object.entries(expected)) {
      const { volumes, containers } = pod(component);
      for (const list of [volumes, containers[0].volumeMounts])
        expect(list.map(({ name }) => name).join()).toBe(names);
    }
  });

  test("mounts each of Kafka's files that an example in the manual names", () => {
    const pages = read('docs/deploying.md') + read('docs/guides/fleet.md');
    const examples = [...pages.matchAll(/^ *```yaml\n(.*?)^ *```/gms)];
    const checked = examples.flatMap(([, values]) => {
      const { all } = render(load(values));
      const { kafka } = configSchema.parse(load(all('ConfigMap')[0].data['volstate.yaml']));
      const files = [kafka.tls.caFile, kafka.tls.certFile, kafka.tls.keyFile].filter(Boolean);
      for (const { spec } of all('Deployment')) {
        const folders = spec.template.spec.containers[0].volumeMounts.map((it) => it.mountPath);
        expect(folders).toEqual(expect.arrayContaining(files.map(dirname)));
      }
      return files;
    });
    expect(checked).toContainEqual(expect.stringMatching(/user\.key$/));
  });

  const kube = { mode: 'kube' };
  const { extraVolumes, extraVolumeMounts } = withVolume('ca');
  test.each([
    ['needs PostgreSQL', { monitor: { replicas: 2 } }],
    ['config.http.token', { config: { http: { token: 'x' } } }],
    ['it must be kafka or kube', { mode: 'standalone' }],
    ['needs monitor.enabled', { ...kube, monitor: { enabled: false } }],
    ['needs mode kafka', { ...kube, monitor: { replicas: 2 } }],
    ['config.kafka.brokers is set', { ...kube, config: { kafka: { brokers: ['mine:9092'] } } }],
    ['secrets.kafkaTls is set', { ...kube, secrets: { kafkaTls: { name: 'mine' } } }],
    ['move it to monitor.env', { ...kube, collector: { env: [{ name: 'A', value: 'b' }] } }],
    ['the name "store" is taken', withVolume('store')],
    ['the name "ca" is taken', { ...withVolume('ca'), monitor: withVolume('ca') }],
    ['not among the extraVolumeMounts', { extraVolumes }],
    [
      'not among the extraVolumes of the collector',
      { extraVolumeMounts, monitor: { extraVolumes } },
    ],
  ])('refuses values with the words: %s', (message, values) => {
    expect(() => render(values)).toThrow(message);
  });
});

test('Compose gives the monitor only settings that exist', () => {
  const { environment } = load(read('infra/compose.yaml')).services.monitor;
  expect(unknownSettings([...Object.keys(environment), 'VOLSTATE_NO_SUCH'])).toEqual([
    'VOLSTATE_NO_SUCH',
  ]);
});
