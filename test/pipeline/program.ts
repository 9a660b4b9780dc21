import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { afterEach } from '@jest/globals';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const RECORDINGS = join(ROOT, 'test/fixtures/recordings');

export const recordingPath = (name: string) => join(RECORDINGS, `${name}.jsonl`);
/** In each of these, one cause raises several findings. */
export const INCIDENTS = [
  'attacher-down',
  'node-dies-three-volumes',
  'node-plugin-unregistered',
  'rollout-two-volumes-then-recreate',
];
export const incidentPath = (name: string) => join(ROOT, `test/fixtures/incidents/${name}.jsonl`);
export const recordingNames = () =>
  readdirSync(RECORDINGS)
    .filter((file) => file.endsWith('.jsonl'))
    .map((file) => file.replace('.jsonl', ''));
export const readRecording = (name: string) =>
  readFileSync(recordingPath(name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A path in a folder that is removed after the test. */
export function scratch(name: string) {
  const folder = mkdtempSync(join(tmpdir(), 'volstate-'));
  cleanups.push(() => rmSync(folder, { recursive: true }));
  return join(folder, name);
}

export const PATIENCE_MS = 120_000;

/** Polls until `probe` gives something truthy. */
export async function until<Result>(
  what: () => string,
  probe: () => Result | Promise<Result>,
  limitMs = PATIENCE_MS,
) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await sleep(100)) {
    const result = await probe();
    if (result) return result as NonNullable<Result>;
  }
  throw new Error(`gave up waiting for ${what()}`);
}

export function start(args: string[]) {
  const child = spawn(process.execPath, [join(ROOT, 'dist/bundle/command/volstate.js'), ...args], {
    cwd: ROOT,
    // kafkajs retries differently under NODE_ENV=test.
    env: { ...process.env, NODE_ENV: undefined },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const exited = new Promise<typeof output & { code: number | null }>((resolve) =>
    child.on('close', (code) => resolve({ code, ...output })),
  );
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  cleanups.push(() => stop('SIGKILL'));
  return { child, output, exited, stop };
}

/** Runs the built command to its end. */
export const volstate = (...args: string[]) => start(args).exited;

/** Starts the built `serve` on a free port, and waits for its address. */
export async function serve(...args: string[]) {
  const { child, output, stop } = start(['serve', '--port', '0', ...args]);
  const assertRunning = () => {
    if (child.exitCode !== null)
      throw new Error(`serve exited ${child.exitCode}: ${output.stderr}`);
  };
  const url = await until(
    () => `the address: ${output.stderr}`,
    () => {
      assertRunning();
      return /^Serving findings at (\S+)\n/m.exec(output.stdout)?.[1];
    },
  );
  const body = async (query = '') => (await fetch(url + query)).text();
  const findings = async (query = '') => JSON.parse(await body(query)).findings;
  return { url, output, stop, assertRunning, body, findings };
}
export type Served = Awaited<ReturnType<typeof serve>>;
