// What the sinks make of each answer of a receiver.
import { describe, expect, test } from '@jest/globals';
import { retryAfterMs } from '../../services/server/alerts/endpoint.js';
import { until } from '../pipeline/program.js';
import { finding, outbox, receiver } from './outbox.js';

const SETTINGS = {
  webhook: (url, token?) => ({ webhook: { url, token } }),
  alertmanager: (url, token?) => ({ alertmanager: { urls: [url], token } }),
};

async function sending(sink, answer, path = '', token?) {
  const server = await receiver(answer);
  const box = await outbox(SETTINGS[sink](server.url + path, token));
  await box.commit(finding('a'));
  const stop = box.start();
  const logged = async (key) => {
    const line = await until(
      () => `${key} in ${box.logs}`,
      () => box.logs.find((each) => each.includes(key)),
    );
    return JSON.parse(line);
  };
  return { ...box, ...server, stop, logged };
}

test.each([
  ['120', 120_000],
  ['0', 0],
  ['Sun, 06 Nov 1994 08:50:07 GMT', 30_000],
  ['Sunday, 06-Nov-94 08:50:07 GMT', 30_000],
  ['Sun Nov  6 08:50:07 1994', 30_000],
  ['Sun, 06 Nov 1994 08:00:00 GMT', 0],
  ['-5', undefined],
  ['1.5', undefined],
  ['Soon', undefined],
  ['', undefined],
])("Retry-After: %s is %s ms, by the receiver's clock", (value, expected) => {
  const headers = new Headers({ 'retry-after': value, date: 'Sun, 06 Nov 1994 08:49:37 GMT' });
  expect(retryAfterMs(headers)).toBe(expected);
});

describe.each(['webhook', 'alertmanager'])('the %s sink', (sink) => {
  test.each([429, 413])('waits as a %i asks, and then delivers', async (status) => {
    const answers = [{ status, headers: { 'retry-after': '2' } }];
    const { drained, requests, paused } = await sending(sink, () => answers.shift() ?? 200);
    await drained();
    expect(requests[1].status).toBe(200);
    expect(requests[1].at - requests[0].at).toBeGreaterThan(1900);
    expect([...paused.values()]).toEqual([false]);
  });

  test('bounds the wait, and can be stopped in it', async () => {
    const answer = { status: 503, headers: { 'retry-after': '9'.repeat(400) } };
    const { logged, stop } = await sending(sink, () => answer);
    expect((await logged('will retry')).retryAfterMs).toBe(sink === 'webhook' ? 3_600_000 : 60_000);
    await stop();
  });

  test('logs why a 400 came, short, on one line and without what it quotes of the request', async () => {
    const quote = (_body, { url, headers }) => ({
      status: 400,
      text: `bad label\n\u001b[2J ${url} ${headers.authorization} hush-in-path ${'x'.repeat(1e6)}`,
    });
    const { logged, logs } = await sending(sink, quote, '/hush-in-path?key=hush', 'hush-token');
    const { status, reason } = await logged('refused');
    expect(status).toBe(400);
    expect(reason).toMatch(/^bad label \\u001b\[2J \*+\?\*+ Bearer \*+ \*+ x{300,500}$/);
    expect(logs.join('')).not.toContain('hush');
  });
});

describe.each([410, 415])('after a %i', (status) => {
  test('the webhook gets nothing more, and loses nothing that a restart can deliver', async () => {
    let answer = { status, text: 'not here' };
    const hook = await sending('webhook', () => answer);
    expect((await hook.logged('stopped delivering')).error).toContain(`${status}: not here`);
    expect(hook.paused.get('webhook')).toBe(true);
    await hook.commit(finding('b'));
    await hook.stop();
    expect(hook.requests).toHaveLength(1);
    answer = 200;
    hook.start();
    await hook.drained();
    expect(hook.accepted().map(({ subject }) => subject)).toEqual(['a', 'b']);
  });

  test('Alertmanager is tried again within the lease, and keeps its alerts', async () => {
    const { logged, store, sinks } = await sending('alertmanager', () => status);
    expect((await logged('will retry')).retryAfterMs).toBe(60_000);
    expect(await store.undelivered(sinks[0], 9)).toHaveLength(1);
  });
});
