import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterEach } from '@jest/globals';
import { scratch, until } from '../pipeline/program.js';
import { tool } from './tools.js';

const stops: (() => Promise<unknown>)[] = [];
afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

/** nginx on a port of loopback, with these `location` blocks, until the test ends. */
export async function startNginx(port: number, locations: string) {
  const config = scratch('nginx.conf');
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  writeFileSync(
    config,
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off;
      ${folders.map((name) => `${name}_temp_path ${name};`).join(' ')}
      server { listen 127.0.0.1:${port}; ${locations} }
    }`,
  );
  const child = spawn(tool('nginx'), ['-p', dirname(config), '-c', config, '-e', 'stderr']);
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const exited = once(child, 'close');
  stops.push(() => {
    child.kill('SIGKILL');
    return exited;
  });
  await until(
    () => `nginx: ${log}`,
    () => {
      if (child.exitCode !== null) throw new Error(`nginx exited: ${log}`);
      return fetch(`http://127.0.0.1:${port}/`).catch(() => false);
    },
  );
}
