import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { configSchema } from '../../schemas/config.js';
import { createApi } from '../../services/server/http/api.js';
import { UPLOAD_LIMITS } from '../../services/server/http/uploads.js';
import { Metrics } from '../../services/server/metrics.js';
import { until } from '../pipeline/program.js';

const apps = [];
afterEach(() => Promise.all(apps.splice(0).map((app) => app.close())));

/** The API, with a route that answers with the size of its body in place of a diagnosis. */
async function served(limits) {
  const store = { read: async () => [], findings: async () => [] };
  const log = pino({ level: 'silent' });
  const service = { config: configSchema.parse({}), store, log, metrics: new Metrics(store) };
  const app = createApi(service, () => true, { ...UPLOAD_LIMITS, ...limits });
  apps.push(app.post('/size', async ({ body }) => `${body.length} bytes`));
  await app.listen({ host: '127.0.0.1', port: 0 });
  function open(head: string) {
    const socket = connect(app.server.address().port, '127.0.0.1').on('error', () => undefined);
    let text = '';
    socket.on('data', (chunk) => {
      text += chunk;
    });
    socket.write(`${head}\r\nHost: localhost\r\n\r\n`);
    const closed = new Promise((resolve) => socket.once('close', () => resolve(text)));
    return { socket, closed, text: () => text };
  }
  const upload = (path, bytes) =>
    open(
      `POST ${path} HTTP/1.1\r\nContent-Type: application/octet-stream\r\nContent-Length: ${bytes}`,
    );
  const post = async (bytes) => {
    const { socket } = upload('/size', bytes);
    socket.write('x'.repeat(bytes));
    return String((await once(socket, 'data'))[0]);
  };
  return { app, open, upload, post };
}

test.each([
  ['/api/diagnosis', ''],
  ['/api/diagnosis', 'half'],
  ['/unknown', 'half'],
])('an upload to %s that stalls after "%s" is dropped', async (path, sent) => {
  const { socket, closed } = (await served({ idleMs: 100 })).upload(path, 8);
  socket.write(sent);
  expect(await closed).toMatch(/^HTTP\/1.1 408 .*the upload stalled/s);
});

test('a slow upload and the event stream both outlast the longest pause', async () => {
  const { open, upload } = await served({ idleMs: 2000 });
  const stream = open('GET /api/status/stream HTTP/1.1');
  const { socket, text } = upload('/size', 60);
  for (let sent = 0; sent < 60; sent++) {
    socket.write('x');
    await sleep(50);
  }
  expect(await until(() => 'the answer', text)).toMatch(/^HTTP\/1.1 200 .*60 bytes$/s);
  const before = stream.text();
  await until(
    () => 'another event',
    () => stream.text() !== before,
  );
  expect(stream.socket.closed).toBe(false);
});

test('unfinished uploads hold no more than their share of memory, and give it back', async () => {
  const { upload, post } = await served({ heldBytes: 1000 });
  const answered = (status) =>
    until(
      () => `a ${status}`,
      async () => (await post(600)).startsWith(`HTTP/1.1 ${status}`),
    );
  for (let empty = 0; empty < 20; empty++) upload('/size', 900);
  await answered(200);
  const { socket } = upload('/size', 900);
  await new Promise((resolve) => socket.write('x'.repeat(800), resolve));
  await answered(429);
  expect(await post(100)).toMatch(/^HTTP\/1.1 200/);
  socket.destroy();
  await answered(200);
});
