import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { ROOT, until } from '../pipeline/program.js';

const running: ((signal: NodeJS.Signals) => unknown)[] = [];
afterEach(async () => {
  for (const stop of running.splice(0)) await stop('SIGKILL');
});

/** Starts the built `collect`, and waits for its first heartbeat. */
export async function collect(...args: string[]) {
  const main = join(ROOT, 'dist/bundle/command/volstate.js');
  const env = { ...process.env, NODE_ENV: undefined };
  const child = spawn(process.execPath, [main, 'collect', ...args], { env });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve));
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  running.push(stop);
  await until(
    () => `the collector to be in step: ${output.stderr}`,
    () => {
      if (child.exitCode !== null) throw new Error(`collect exited: ${output.stderr}`);
      return output.stderr.includes('in step with the cluster');
    },
  );
  return { output, stop };
}
