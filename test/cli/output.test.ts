// What holds for every command: examples in its help, NO_COLOR, and a reader that leaves.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import { startFakeApiServer } from '../collector/fake-api-server.js';
import { recordingPath, scratch, serve, until } from '../pipeline/program.js';
import { commandNames, examplesOf } from './help.js';
import { BIN } from './package.js';

const STUCK = recordingPath('stage-fails');
const COLOR = new RegExp(`${'\u001b'}\\[[\\d;]*m`);

const ON_A_TERMINAL = `data:text/javascript,${encodeURIComponent(`
  import { WriteStream } from 'node:tty';
  const { hasColors, getColorDepth } = WriteStream.prototype;
  for (const stream of [process.stdout, process.stderr])
    Object.assign(stream, { isTTY: true, columns: 100, hasColors, getColorDepth });
`)}`;

const children = [];
afterEach(() => {
  for (const child of children.splice(0)) child.kill('SIGKILL');
});

function start(nodeArgs: string[], env = {}) {
  const child = spawn(process.execPath, nodeArgs, { env: { PATH: process.env.PATH, ...env } });
  children.push(child);
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].on('data', (text) => {
      output[stream] += text;
    });
  }
  const exited = once(child, 'close').then(([code]) => ({ code, ...output }));
  return { child, output, exited };
}

async function storeWithFinding() {
  const store = scratch('volstate.db');
  await (await serve(STUCK, '--store', store)).stop();
  return store;
}

test('the help of the program and of every command has examples', () => {
  const names = commandNames();
  expect(names).toEqual(expect.arrayContaining(['check', 'serve', 'verify']));
  expect(examplesOf().length).toBeGreaterThan(0);
  for (const name of names) {
    expect(examplesOf(name)).toContainEqual(expect.stringContaining(`volstate ${name}`));
  }
});

async function onTerminal(args: string[], env: object) {
  const { child, output, exited } = start(['--import', ON_A_TERMINAL, BIN, ...args], {
    TERM: 'xterm-256color',
    ...env,
  });
  child.stdout.on('data', () => output.stdout.includes('Open the inspector') && child.kill());
  const { stdout, stderr } = await exited;
  return stdout + stderr;
}

test('a terminal gets colour, a pipe gets none', async () => {
  expect(await onTerminal(['check', STUCK], {})).toMatch(COLOR);
  expect(await onTerminal(['check', STUCK], { NO_COLOR: '' })).toMatch(COLOR);
  const piped = await start([BIN, 'check', STUCK], { TERM: 'xterm-256color' }).exited;
  expect(piped.stdout).not.toMatch(COLOR);
});

test.each([
  [['check', STUCK], 'mount-stalled'],
  [['serve', STUCK, '--port', '0'], 'mount-stalled'],
  [['replay', '--store'], 'mount-stalled'],
  [['explain', 'mount-stalled'], 'mount-stalled'],
  [['machines'], 'mount-stalled'],
  [['simulate', '--volumes', '1'], 'HEARTBEAT'],
  [['--help'], 'Examples:'],
  [['chekc'], 'unknown command'],
])('NO_COLOR leaves a terminal without colour: %j', async (args, said) => {
  const store = args[0] === 'replay' ? [await storeWithFinding()] : [];
  const text = await onTerminal([...args, ...store], { NO_COLOR: '1' });
  expect(text).toContain(said);
  expect(text).not.toMatch(COLOR);
});

test.each([
  [['check', STUCK], 1],
  [['check', '--json', STUCK], 1],
  [['replay', '--store'], 1],
  [['explain'], 0],
  [['machines'], 0],
  [['simulate', '--volumes', '1000000'], 0],
  [['--help'], 0],
  [['--version'], 0],
])('a closed pipe leaves the exit code of %j at %d, in silence', async (args, code) => {
  const store = args[0] === 'replay' ? [await storeWithFinding()] : [];
  const { child, exited } = start([BIN, ...args, ...store]);
  child.stdout.destroy();
  expect(await exited).toMatchObject({ code, stderr: '' });
});

test.each([[['stdout']], [['stdout', 'stderr']]])('collect ends when %j closes', async (closed) => {
  const { kubeconfig } = await startFakeApiServer();
  const { child, exited } = start([BIN, 'collect', '--kubeconfig', kubeconfig, '--out', '-']);
  for (const stream of closed) child[stream].destroy();
  expect(await exited).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/error/i) });
});

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

test.each(['a file', 'a cluster'])('serve goes on with %s when nobody reads it', async (input) => {
  const args =
    input === 'a file'
      ? [STUCK]
      : ['--kube', '--kubeconfig', (await startFakeApiServer()).kubeconfig];
  const port = await freePort();
  const flags = ['--port', `${port}`, '--store', scratch('volstate.db')];
  const { child, exited } = start([BIN, 'serve', ...args, ...flags]);
  child.stdout.destroy();
  child.stderr.destroy();
  const isReady = () =>
    fetch(`http://127.0.0.1:${port}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  await until(
    () => 'serve to be ready',
    async () => child.exitCode !== null || (await isReady()),
  );
  expect(await isReady()).toBe(true);
  child.kill();
  expect((await exited).code).toBe(0);
});
