import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { until } from '../pipeline/program.js';
import { tool } from './tools.js';

const PASSWORD = 'hunter2/@#';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function query(url: string, text: string) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** A PostgreSQL server of the test's own. It refuses to run as root, so root runs it as nobody. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'volstate-postgres-'));
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  writeFileSync(join(folder, 'password'), PASSWORD);
  const setup =
    '-D data -U volstate -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync';
  execFileSync(tool('initdb'), setup.split(' '), options);

  const port = await freePort();
  const urlOf = (database: string) =>
    `postgres://volstate:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${database}`;
  let crash = async () => {};
  async function start() {
    const flags = `-D data -h 127.0.0.1 -p ${port} -c unix_socket_directories= -c fsync=off`;
    const server = spawn(tool('postgres'), flags.split(' '), options);
    const exited = once(server, 'close');
    let log = '';
    server.stderr.on('data', (text) => {
      log += text;
    });
    crash = async () => {
      server.kill('SIGQUIT');
      await exited;
    };
    await until(
      () => `PostgreSQL: ${log}`,
      () => log.includes('ready to accept connections'),
    );
  }
  await start();

  let databases = 0;
  return {
    start,
    /** Stops at once, so that the next start has to recover. */
    crash: () => crash(),
    /** The URL of a new, empty database. */
    async newDatabase(settings = '') {
      const name = `store${++databases}`;
      await query(urlOf('postgres'), `create database ${name} ${settings}`);
      return urlOf(name);
    },
    async stop() {
      await crash();
      rmSync(folder, { recursive: true });
    },
  };
}
export type Postgres = Awaited<ReturnType<typeof startPostgres>>;
