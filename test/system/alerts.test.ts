import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { dump, load } from 'js-yaml';
import { finding, outbox, receiver, resolved } from '../alerts/outbox.js';
import { INCIDENTS, incidentPath, ROOT, scratch, serve, until } from '../pipeline/program.js';
import { type Alertmanager, startAlertmanager } from './alertmanager.js';

const started: Alertmanager[] = [];
afterEach(async () => {
  await Promise.all(started.splice(0).map((each) => each.stop()));
});

/** An Alertmanager with the route that the project ships, hurried, and the notices that it sends. */
async function pager(groupWait = '1s') {
  const person = await receiver();
  const config = load(readFileSync(join(ROOT, 'infra/prometheus/alertmanager.yaml'), 'utf8'));
  for (const route of [config.route, ...config.route.routes]) {
    Object.assign(route, { group_wait: groupWait, group_interval: '1s' });
  }
  config.receivers[0].webhook_configs = [{ url: person.url }];
  const alertmanager = await startAlertmanager(dump(config));
  started.push(alertmanager);
  const told = (status: string, id: string) =>
    until(
      () => `a notice that ${id} is ${status}: ${JSON.stringify(person.accepted())}`,
      () =>
        person
          .accepted()
          .flatMap((notice) => notice.alerts)
          .find((alert) => alert.status === status && alert.labels.finding_id === id),
    );
  const firing = (...ids: string[]) =>
    until(
      () => `exactly these to fire: ${ids}`,
      async () => {
        const alerts = await alertmanager.alerts();
        return `${alerts.map(({ labels }) => labels.finding_id).sort()}` === `${ids}`;
      },
    );
  return { ...alertmanager, notices: person.accepted, told, firing };
}

test('a finding fires and resolves on both replicas, and a recurrence is a new alert', async () => {
  const replicas = [await pager(), await pager()];
  const box = await outbox({ alertmanager: { urls: replicas.map(({ url }) => url) } });
  box.start();
  await box.commit(finding('a'));
  for (const replica of replicas) {
    expect((await replica.told('firing', 'a')).annotations.held_by).toContain('node-a');
  }
  await box.commit(resolved('a'), finding('b'));
  for (const replica of replicas) {
    expect((await replica.told('resolved', 'a')).annotations.resolution).toBe('recovered');
    await replica.firing('b');
  }
});

test('a replica that is down holds up no other, and catches up', async () => {
  const [down, up] = [await pager(), await pager()];
  const box = await outbox({ alertmanager: { urls: [down.url, up.url] } });
  box.start();
  await box.commit(finding('a'));
  await box.drained();
  await down.stop();
  await box.commit(finding('b'));
  await up.firing('a', 'b');
  expect(await box.store.undelivered(box.sinks[0], 9)).toHaveLength(1);
  await down.restart();
  await down.firing('a', 'b');
  await box.drained();
});

test('a finding that came and went while Alertmanager was down still reaches a person', async () => {
  const replica = await pager();
  await replica.stop();
  const box = await outbox({ alertmanager: { urls: [replica.url], resendInterval: '2s' } });
  const stop = box.start();
  await box.commit(finding('a'));
  await box.commit(resolved('a'));
  await until(
    () => 'a failed delivery',
    () => box.counts.includes(`${box.sinks[0]} failed`),
  );
  await stop();
  await replica.restart();
  box.start();
  await replica.told('firing', 'a');
  await replica.told('resolved', 'a');
});

test('an alert that Alertmanager refuses holds up no other', async () => {
  const replica = await pager();
  const box = await outbox({ alertmanager: { urls: [replica.url] } });
  await box.commit(finding('bad', { labels: { '': 'no name' } }), finding('a'));
  box.start();
  await box.drained();
  await replica.firing('a');
  expect(box.logs.join('')).toContain('"finding":"bad"');
});

test.each(
  INCIDENTS.flatMap((name) => [
    [name, false],
    [name, true],
  ]),
)('%s pages once, with alerts.perIncident %s', async (name, perIncident) => {
  const replica = await pager('2s');
  const config = scratch('volstate.yaml');
  writeFileSync(config, dump({ alerts: { perIncident } }));
  const flags = ['--config', config, '--alertmanager', replica.url];
  const findings = await (await serve(incidentPath(name), ...flags)).findings();
  const page = await until(
    () => 'a page',
    () => replica.notices()[0],
  );
  expect(page.groupLabels).toEqual({ cluster: 'default', incident: findings[0].incident });
  const paged = page.alerts.filter(({ status }) => status === 'firing');
  expect(paged).toHaveLength(perIncident ? 1 : findings.length);
  // Only an alert that the page lacks could bring another.
  const prints = (alerts) => alerts.map(({ fingerprint }) => fingerprint).sort();
  expect(prints(await replica.alerts())).toEqual(prints(paged));
  expect(replica.notices()).toHaveLength(1);
});

test.each([false, true])(
  'info pages nobody until it becomes worse, with alerts.perIncident %s',
  async (perIncident) => {
    const replica = await pager();
    const box = await outbox({ alertmanager: { urls: [replica.url] }, alerts: { perIncident } });
    const commit = (severity) => {
      const leak = finding('a', { severity, labels: { severity: 'info' } });
      return perIncident ? box.commitIncidents({ a: 'raised' }, leak) : box.commit(leak);
    };
    box.start();
    await commit('info');
    await box.drained();
    expect(await replica.alerts()).toMatchObject([{ receivers: [{ name: 'nobody' }] }]);
    await commit('warning');
    const page = await until(
      () => 'a page',
      () => replica.notices()[0],
    );
    expect(page.alerts).toMatchObject([{ status: 'firing', labels: { severity: 'warning' } }]);
  },
);
