import { once } from 'node:events';
import { afterEach, expect, test } from '@jest/globals';
import { WebSocketServer } from 'ws';
import { createMachine } from 'xstate';
import { chartGraphs, graphOf } from '../../services/inspector/diagram/graph.js';
import { recordingPath, serve, until, volstate } from '../pipeline/program.js';

const servers = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close();
});

async function viewer() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  servers.push(server);
  const messages = [];
  server.on('connection', (socket) =>
    socket.on('message', (data) => messages.push(JSON.parse(data))),
  );
  await once(server, 'listening');
  return { server, messages, url: `ws://127.0.0.1:${server.address().port}` };
}

const inputs = ['detach-fails-double-attach', 'stage-fails'].map(recordingPath);

test('the exported definitions make the same machines again', async () => {
  const all = JSON.parse((await volstate('machines')).stdout);
  expect(Object.values(all).map((config) => graphOf(createMachine(config)))).toEqual(chartGraphs());
  expect(JSON.parse((await volstate('machines', 'mount')).stdout)).toEqual(all.mount);
  expect(await volstate('machines', 'pod')).toMatchObject({ code: 2, stdout: '' });
});

test('the chosen volume, and no other, is streamed: definitions, events and snapshots', async () => {
  const { url, messages } = await viewer();
  const { stop } = await serve(...inputs, '--stately', url, '--stately-volume', 'app-30/data');
  const isDouble = ({ snapshot }) => snapshot?.value?.access?.overlapping === 'confirmed';
  await until(
    () => 'the double attach',
    () => messages.some(isDouble),
  );
  expect((await stop()).code).toBe(0);

  const actors = messages.filter(({ type }) => type === '@xstate.actor');
  expect(
    actors
      .map(({ definition }) => JSON.parse(definition).id)
      .sort()
      .join(),
  ).toBe('attachment,attachment,mount,mount,volume');
  const sessions = new Set(messages.map(({ sessionId }) => sessionId));
  expect([...sessions].sort()).toEqual(actors.map(({ sessionId }) => sessionId).sort());
  expect(messages.find(isDouble)).toMatchObject({
    event: { type: expect.stringContaining('xstate.after.overlapSettling') },
    snapshot: { context: { claims: [{ name: 'data' }] } },
  });
});

test('a stream that cannot work is refused, with the reason', async () => {
  const [open, closed] = [await viewer(), await viewer()];
  closed.server.close();
  for (const [flags, words] of [
    [['--stately', open.url], 'go together'],
    [['--stately', 'http://127.0.0.1:1', '--stately-volume', 'x'], 'ws://'],
    [['--stately', closed.url, '--stately-volume', 'x'], 'cannot reach 127.0.0.1'],
    [['--stately', open.url, '--stately-volume', 'x'], 'no volume is called x'],
  ]) {
    expect(await volstate('serve', '--port', '0', ...inputs, ...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(words),
    });
  }
});
