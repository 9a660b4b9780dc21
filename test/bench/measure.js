// Runs processes, and reduces their runs to figures.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const benchFile = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Runs Node to its end. The time includes its start. */
export async function runNode(args, exitCodes = [0]) {
  const startAt = performance.now();
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  const ms = performance.now() - startAt;
  if (!exitCodes.includes(code)) throw new Error(`${args.join(' ')} exited ${code}: ${stderr}`);
  return { ms, stdout };
}

/** The JSON that a script prints. Its own `ms`, if it has one, beats the time of the process. */
export async function runForJson(args, exitCodes) {
  const { ms, stdout } = await runNode(args, exitCodes);
  return { ms, ...JSON.parse(stdout) };
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

/** Calls `run` so many times, and gives the median of each number that it names. */
export async function medians(runs, run) {
  const samples = [];
  while (samples.length < runs) samples.push(await run());
  const medianOf = (name) =>
    percentile(
      samples.map((sample) => sample[name]),
      0.5,
    );
  return Object.fromEntries(Object.keys(samples[0]).map((name) => [name, medianOf(name)]));
}

export const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(bytes < 1e8 ? 1 : 0)} MB`;
export const grouped = (count) => Math.round(count).toLocaleString('en-US');
