import { expect, test } from '@jest/globals';
import { configSchema } from '../../schemas/config.js';
import { toCloudEvent } from '../../services/server/alerts/cloud-events.js';
import { poster } from '../../services/server/alerts/endpoint.js';
import { sinksOf } from '../../services/server/alerts/outputs.js';
import { until } from '../pipeline/program.js';
import { finding, outbox, receiver, resolved } from './outbox.js';

test('the webhook gets each change in order, as the CloudEvent that Kafka gets', async () => {
  const failures = [200, 503, 302];
  const hook = await receiver(() => failures.shift() ?? 200);
  const box = await outbox({ webhook: { url: `${hook.url}/in?key=1`, token: 'sesame' } });
  const versions = [finding('a'), finding('a', { cause: 'new' }), resolved('a')];
  await box.commit(...versions);
  const onKafka = (await box.store.undelivered('webhook', 9)).map(toCloudEvent);
  box.start();
  await box.drained();

  expect(hook.accepted()).toEqual(
    ['raised', 'updated', 'resolved'].map((change, index) => ({
      specversion: '1.0',
      id: onKafka[index].headers.ce_id,
      source: '/volstate',
      type: `volstate.finding.${change}`,
      subject: 'a',
      time: onKafka[index].headers.ce_time,
      datacontenttype: 'application/json',
      data: versions[index],
    })),
  );
  expect(box.counts.map((count) => count.split(' ')[1]).join()).toBe('ok,failed,failed,ok,ok');
  for (const request of hook.requests) {
    expect(request).toMatchObject({
      url: '/in?key=1',
      headers: { authorization: 'Bearer sesame', 'content-type': 'application/cloudevents+json' },
    });
  }
});

test('an event that the webhook refuses holds up no other', async () => {
  const hook = await receiver(({ subject }) => (subject === 'bad' ? 400 : 200));
  const box = await outbox({ webhook: { url: hook.url } });
  await box.commit(finding('bad'), finding('a'));
  box.start();
  await box.drained();
  expect(hook.requests.map(({ body }) => body.subject)).toEqual(['bad', 'a']);
  expect(box.logs.join('')).toContain('"finding":"bad"');
});

test('an event that was unanswered at a stop is sent again with the same id', async () => {
  let status: number | undefined;
  const hook = await receiver(() => status);
  const box = await outbox({ webhook: { url: hook.url } });
  await box.commit(finding('a'));
  const stop = box.start();
  await until(
    () => 'the request',
    () => hook.requests.length,
  );
  await stop();
  status = 200;
  box.start();
  await box.drained();
  expect(hook.accepted()).toEqual([hook.requests[0].body]);
});

test('no secret reaches a log or the name of a sink', async () => {
  const server = await receiver(() => 401);
  const url = `${server.url.replace('//', '//me:hush%40@')}/hush?key=hush`;
  const box = await outbox({
    alertmanager: { urls: [url] },
    webhook: { url, token: 'hush\nhush' },
  });
  await box.commit(finding('a'));
  box.start();
  await until(
    () => `both warnings: ${box.logs}`,
    () => ['HTTP 401', 'cannot be sent'].every((text) => box.logs.join('').includes(text)),
  );
  expect([...box.logs, ...box.sinks, ...box.counts].join('')).not.toContain('hush');
  expect(server.requests[0]).toMatchObject({
    url: '/hush/api/v2/alerts?key=hush',
    headers: { authorization: `Basic ${btoa('me:hush@')}` },
  });
});

test('a replica is one sink however its URL is written', () => {
  const namesOf = (...urls) => sinksOf(configSchema.parse({ alertmanager: { urls } }));
  const spellings = ['http://a:9093', 'http://u:p@A:9093/', 'http://a:9093/api/v2/alerts'];
  expect(namesOf(...spellings)).toEqual(['alertmanager:a:9093']);
  expect(namesOf('http://proxy/am-0', 'http://proxy/am-1')).toHaveLength(2);
  expect(namesOf()).toEqual([]);
});

test('a request without an answer times out', async () => {
  const { url } = await receiver(() => undefined);
  const endpoint = { url: new URL(url), contentType: 'application/json', timeoutMs: 50 };
  await expect(poster(endpoint, new AbortController().signal)({})).rejects.toThrow('in time');
});
