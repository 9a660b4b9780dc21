import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from '../pipeline/program.js';
import { tool } from './tools.js';

const NOTIFY_NOBODY = 'route: {receiver: nobody}\nreceivers: [{name: nobody}]\n';

interface ActiveAlert {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  startsAt: string;
  endsAt: string;
  generatorURL?: string;
}

async function launch(config: string, address: string) {
  const program = tool('prometheus-alertmanager');
  const folder = mkdtempSync(join(tmpdir(), 'volstate-alertmanager-'));
  writeFileSync(join(folder, 'config.yaml'), config);
  const child = spawn(
    program,
    [
      `--config.file=${join(folder, 'config.yaml')}`,
      `--storage.path=${folder}`,
      `--web.listen-address=${address}`,
      '--cluster.listen-address=',
    ],
    { stdio: ['ignore', 'ignore', 'pipe'] },
  );
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const exited = once(child, 'close');
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
  const listening = () => {
    if (child.exitCode !== null) throw new Error(`Alertmanager exited: ${log}`);
    return /msg="Listening on" address=(\S+)\s/.exec(log)?.[1];
  };
  try {
    return { address: await until(() => `Alertmanager to listen: ${log}`, listening), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** The real Alertmanager on a free port of loopback, with clustering off. */
export async function startAlertmanager(config = NOTIFY_NOBODY) {
  let running = await launch(config, '127.0.0.1:0');
  const url = `http://${running.address}`;
  return {
    url,
    /** The alerts that are firing. Alertmanager does not list resolved ones. */
    alerts: async () => (await (await fetch(`${url}/api/v2/alerts`)).json()) as ActiveAlert[],
    stop: () => running.stop(),
    /** Starts it again on the same port, with no memory of its alerts. */
    async restart() {
      await running.stop();
      running = await launch(config, running.address);
    },
  };
}
export type Alertmanager = Awaited<ReturnType<typeof startAlertmanager>>;
