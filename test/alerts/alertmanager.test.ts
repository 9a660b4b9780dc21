import { expect, jest, test } from '@jest/globals';
import { until } from '../pipeline/program.js';
import { finding, outbox, receiver, resolved } from './outbox.js';
import { stepped } from './stepped.js';

const idOf = (alert) => alert.labels.finding_id;

test('an alert has the frozen labels, the diagnosis, and a lease from the wall clock', async () => {
  const { commit, round } = await stepped();
  await commit(finding('a'));
  expect(await round()).toEqual([
    {
      labels: {
        alertname: 'VolstateAttachedElsewhere',
        finding_id: 'a',
        incident: 'a',
        cluster: 'east',
        rule: 'attached-elsewhere',
        volume: 'pv-1',
      },
      annotations: {
        finding_url: 'https://volstate.example/fleet/#/findings/a',
        volume_url: 'https://volstate.example/fleet/#/volume?cluster=east&name=pv-1',
        summary: 'pv-1 is held by node-a',
        cause: 'node-a is not ready',
        held_by: 'node node-a, pod shop/db-0',
        next_steps: '1. Taint it.\n   Risk: It must be off.\n   $ kubectl taint',
        claim: 'shop/data',
        pods: 'shop/db-1',
        since: '2020-01-01T00:00:00.000Z',
        raised_at: '2020-01-01T00:02:00.000Z',
      },
      startsAt: '2030-01-01T00:00:00.000Z',
      endsAt: '2030-01-01T00:05:00.000Z',
      minutesLeft: 5,
      generatorURL: 'https://volstate.example/fleet/#/findings/a',
    },
  ]);
});

test('an open finding is renewed each interval, and its end repeated for five minutes', async () => {
  const { commit, round } = await stepped();
  await commit(finding('a'));
  const [{ labels }] = await round();
  expect(await round(0.5)).toEqual([]);
  expect(await round(0.5)).toMatchObject([{ labels, minutesLeft: 5 }]);
  await commit(resolved('a', { severity: 'info', heldBy: null }));
  expect(await round()).toMatchObject([{ labels, minutesLeft: 0 }]);
  for (const minute of [1, 2, 3, 4, 5]) {
    expect(await round(1)).toMatchObject([{ labels, minutesLeft: -minute }]);
  }
  expect(await round(1)).toEqual([]);
});

test('a suspected finding is not sent, and does not stay in the outbox', async () => {
  const { commit, round, store, sinks } = await stepped();
  await commit(finding('a', { certainty: 'suspected', raisedAt: null }));
  expect([...(await round()), ...(await round(1))]).toEqual([]);
  expect(await store.undelivered(sinks[0], 1)).toEqual([]);
});

test.each([0, 150])(
  'a finding that no replica saw open fires for a while, with %i changes before its end',
  async (between) => {
    const { commit, round } = await stepped();
    const others = Array.from({ length: between }, (_, index) => finding(`other-${index}`));
    await commit(finding('a'), ...others, resolved('a'));
    const last = [...(await round()), ...(await round())].findLast((each) => idOf(each) === 'a');
    expect(last).toMatchObject({ minutesLeft: 5, annotations: { resolution: 'recovered' } });
    expect((await round(6)).find((each) => idOf(each) === 'a').minutesLeft).toBe(-1);
  },
);

test('a replica that returns does not page again for what another has told', async () => {
  const { commit, rounds } = await stepped(2);
  await commit(finding('a'));
  await rounds[0]();
  await commit(resolved('a'));
  expect(await rounds[1]()).toMatchObject([{ labels: { finding_id: 'a' }, minutesLeft: 0 }]);
});

test('a brief critical finding fires long enough to be told', async () => {
  const { commit, round } = await stepped();
  await commit(finding('a', { severity: 'critical' }));
  await round();
  await commit(resolved('a', { severity: 'critical' }));
  expect(await round(0.5)).toMatchObject([{ minutesLeft: 4.5 }]);
});

test('a finding that joins another incident ends its old alert', async () => {
  const { commit, round } = await stepped();
  await commit(finding('b'));
  await round();
  await commit(finding('b', { incident: 'a' }));
  expect(await round()).toMatchObject([
    { labels: { finding_id: 'b', incident: 'b' }, minutesLeft: 0 },
    { labels: { finding_id: 'b', incident: 'a' }, minutesLeft: 5 },
  ]);
});

test('it does so too when another instance has delivered that change', async () => {
  const { commit, round, restarted } = await stepped();
  await commit(finding('b'));
  await round();
  await commit(finding('b', { incident: 'a' }));
  await restarted()();
  expect(await round(1)).toMatchObject([
    { labels: { incident: 'a' }, minutesLeft: 5 },
    { labels: { incident: 'b' }, minutesLeft: 0 },
  ]);
});

test('a finding that was raised as info gets a new alert when it becomes worse', async () => {
  const { commit, round } = await stepped();
  const labels = { severity: 'info' };
  await commit(finding('a', { labels, severity: 'info' }));
  await round();
  await commit(finding('a', { labels, severity: 'warning' }));
  expect(await round()).toMatchObject([
    { labels: { severity: 'info' }, minutesLeft: 0 },
    { labels: { severity: 'warning' }, minutesLeft: 5 },
  ]);
});

test('a 400 gives up only the alert at fault', async () => {
  const replica = await receiver((alerts) => (alerts.map(idOf).includes('bad') ? 400 : 200));
  const box = await outbox({ alertmanager: { urls: [replica.url] } });
  await box.commit(...['a', 'b', 'bad', 'c', 'd'].map((id) => finding(id)));
  box.start();
  await box.drained();
  expect(new Set(replica.accepted().map(idOf))).toEqual(new Set(['a', 'b', 'c', 'd']));
  expect(box.logs.join('')).toContain('"finding":"bad"');
  expect(box.counts).toContain(`${box.sinks[0]} failed`);
});

test('a replica that hangs holds up neither the other nor a stop', async () => {
  const [hung, well] = [await receiver(() => undefined), await receiver()];
  const box = await outbox({ alertmanager: { urls: [hung.url, well.url] } });
  await box.commit(finding('a'));
  const stop = box.start();
  await box.drained(box.sinks[1]);
  await stop();
  expect(well.requests[0].url).toBe('/api/v2/alerts');
  expect(await box.store.undelivered(box.sinks[0], 9)).toHaveLength(1);
});

test('leases are renewed while the store is down, and delivery goes on after', async () => {
  const replica = await receiver();
  const box = await outbox({ alertmanager: { urls: [replica.url] } });
  await box.commit(finding('a'));
  box.start();
  await box.drained();

  const outage = jest
    .spyOn(box.store, 'withSinkLock')
    .mockRejectedValue(new Error('store is down'));
  await until(
    () => 'the warning',
    () => box.logs.join('').includes('store is down'),
  );
  const before = replica.requests.length;
  await until(
    () => 'two renewals',
    () => replica.requests.length >= before + 2,
  );
  expect(replica.accepted().at(-1).endsAt > replica.accepted()[0].endsAt).toBe(true);

  outage.mockRestore();
  await box.commit(finding('b'));
  await box.drained();
  expect(replica.accepted().map(idOf)).toContain('b');
});
