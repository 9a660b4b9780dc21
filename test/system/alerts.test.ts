import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { dump, load } from 'js-yaml';
import { finding, outbox, receiver, resolved } from '../alerts/outbox.js';
import { ROOT, readRecording, scratch, serve, until } from '../pipeline/program.js';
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

/** The recording of a node's death up to before the forced detach, with several volumes on it. */
function deadNodeWithVolumes(count: number) {
  const isVolumeName = /5fa11f91|app-14|(?<="uid":")(?=\w)|(?<="csi-)(?=\w{64})/g;
  const copy = (value, index) =>
    JSON.parse(JSON.stringify(value).replace(isVolumeName, (name) => `${name}${index}`));
  const copies = (value) => Array.from({ length: count }, (_, index) => copy(value, index));
  return readRecording('node-dies-force-detach')
    .filter(({ observedAt }) => observedAt < '2026-12-25T07:55:04')
    .flatMap((record) => {
      if (record.object.kind !== 'Node') return copies(record);
      const { status } = record.object;
      for (const key of ['volumesInUse', 'volumesAttached']) {
        status[key] &&= status[key].flatMap(copies);
      }
      return [record];
    });
}

test("serve pages once for all of a dead node's volumes", async () => {
  const replica = await pager('5s');
  const recording = scratch('dead-node.jsonl');
  const lines = deadNodeWithVolumes(3).map((record) => JSON.stringify(record));
  writeFileSync(recording, lines.join('\n'));
  const served = await serve(recording, '--alertmanager', replica.url);
  const open = (await served.findings('?status=open')).filter(
    ({ certainty }) => certainty === 'confirmed',
  );
  const waits = open.filter(({ rule }) => rule === 'attached-elsewhere');
  expect(new Set(waits.map(({ volume }) => volume.name)).size).toBe(3);

  await replica.told('firing', open[0].id);
  const [page, ...others] = replica.notices();
  expect(others).toEqual([]);
  expect(page.groupLabels).toEqual({ cluster: 'default', culprit_node: 'node-a-14' });
  expect(page.alerts.map(({ labels }) => labels.finding_id).sort()).toEqual(
    open.map(({ id }) => id).sort(),
  );
  expect(new Set(page.alerts.map(({ labels }) => labels.node))).toEqual(
    new Set(['node-a-14', 'node-b-14']),
  );
});
