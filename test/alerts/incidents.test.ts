import { expect, test } from '@jest/globals';
import { finding, outbox, receiver, resolved } from './outbox.js';
import { stepped } from './stepped.js';

const alerts = { perIncident: true };

const about = (id: string, { team = 'shop', ...more } = {}) => ({
  incident: 'a',
  culprit: { kind: 'Driver', name: 'ebs' },
  claim: `shop/${id}`,
  workload: `Deployment/${id}`,
  labels: { cluster: 'east', rule: 'attached-elsewhere', volume: id, node: 'n', team },
  ...more,
});
const open = (id: string, more?) => finding(id, about(id, more));
const ended = (id: string, more?) => resolved(id, about(id, more));
const states = (sent) => sent.map(({ labels, minutesLeft }) => `${labels.severity} ${minutesLeft}`);

/** An incident of one finding, which Alertmanager has been told of. */
async function firing() {
  const box = await stepped(1, { alerts });
  await box.commitIncidents({ a: 'raised' }, open('a'));
  const [{ labels }] = await box.round();
  return { ...box, labels };
}

test('an incident is one small alert, which stays the same as findings join', async () => {
  const { commitIncidents, round, labels } = await firing();
  expect(labels).toEqual({
    alertname: 'VolstateIncident',
    cluster: 'east',
    incident: 'a',
    severity: 'warning',
    team: 'shop',
  });
  await commitIncidents({}, ...Array.from({ length: 999 }, (_, index) => open(`f${index}`)));
  for (const sent of [await round(), await round(1)]) {
    expect(sent).toMatchObject([{ labels, minutesLeft: 5, annotations: { findings: '1000' } }]);
    expect(sent[0].generatorURL).toBe('https://volstate.example/fleet/#/?incident=a');
    expect(JSON.stringify(sent).length).toBeLessThan(2000);
  }
});

test("it loses a label that its findings no longer share, and ends the team's alert", async () => {
  const { commitIncidents, round, labels } = await firing();
  await commitIncidents({}, open('b', { team: 'bank' }));
  const { team: _, ...shared } = labels;
  expect((await round()).map((alert) => [alert.labels, alert.minutesLeft])).toEqual([
    [labels, 0],
    [shared, 5],
  ]);
});

test('a worse severity is a new alert', async () => {
  const { commitIncidents, round } = await firing();
  await commitIncidents({ a: 'raised' }, open('b', { severity: 'critical' }));
  expect(states(await round())).toEqual(['warning 0', 'critical 5']);
});

test('a critical finding that is over in its own second still fires for a while', async () => {
  const { commitIncidents, round } = await firing();
  const severity = 'critical';
  await commitIncidents({ a: 'raised' }, open('b', { severity }), ended('b', { severity }));
  expect(states(await round())).toEqual(['warning 5', 'critical 5']);
  expect(states(await round(6))).toEqual(['warning 5', 'critical -1']);
});

test('its end is sent under the labels that it had, also after a restart', async () => {
  const { commitIncidents, round, restarted } = await firing();
  await commitIncidents({}, open('b', { team: 'bank' }));
  const { labels } = (await round()).at(-1);
  await commitIncidents({ a: 'resolved' }, ended('a'), ended('b', { team: 'bank' }));
  const [end] = await restarted()();
  expect([end.labels, end.minutesLeft]).toEqual([labels, 0]);
});

test('one that no replica saw open fires for a while, unless it was merged', async () => {
  const { commitIncidents, round } = await stepped(1, { alerts });
  await commitIncidents({ a: 'raised', b: 'raised' }, open('a'), open('b', { incident: 'b' }));
  await commitIncidents({ b: 'resolved' }, open('b'));
  await commitIncidents({ a: 'resolved' }, ended('a'), ended('b'));
  expect(await round()).toMatchObject([
    { labels: { incident: 'a' }, minutesLeft: 5 },
    { labels: { incident: 'b' }, minutesLeft: 0, annotations: { merged_into: 'a' } },
  ]);
});

test('one that opens again is no longer told as ended', async () => {
  const { commitIncidents, round } = await firing();
  await commitIncidents({ a: 'resolved' }, ended('a'));
  await round();
  await commitIncidents({ a: 'raised' }, open('b'));
  expect(states([...(await round()), ...(await round(1))])).toEqual(['warning 5', 'warning 5']);
});

test('the webhook hears of its rise and its end, with a sample of its findings', async () => {
  const hook = await receiver();
  const box = await outbox({ alerts, webhook: { url: hook.url } });
  const ids = Array.from({ length: 99 }, (_, index) => `f${index}`);
  await box.commitIncidents({ a: 'raised' }, open('a'));
  await box.commitIncidents({}, ...ids.map((id) => open(id)));
  await box.commitIncidents({ a: 'resolved' }, ...['a', ...ids].map((id) => ended(id)));
  box.start();
  await box.drained();
  expect(hook.accepted()).toMatchObject([
    { type: 'volstate.incident.raised', subject: 'a', data: { status: 'open' } },
    {
      type: 'volstate.incident.resolved',
      time: '2020-01-01T00:05:00.000Z',
      data: { findings: { length: 20 }, workloads: { length: 20 }, counts: { findings: 100 } },
    },
  ]);
});
