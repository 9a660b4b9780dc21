import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  chownSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { freePort } from '../../infra/kafka/ports.js';
import { until } from '../pipeline/program.js';
import { tool } from './tools.js';

const PASSWORD = 'hunter2/@#';

export async function query(url: string, text: string) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** A PostgreSQL server of the test's own. It refuses to run as root, so root runs it as nobody. */
export async function startPostgres(tls?: { certificate: string; key: string }) {
  const folder = mkdtempSync(join(tmpdir(), 'volstate-postgres-'));
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  writeFileSync(join(folder, 'password'), PASSWORD);
  const setup =
    '-D data -U volstate -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync';
  execFileSync(tool('initdb'), setup.split(' '), options);
  if (tls) {
    for (const [name, pem] of Object.entries({ crt: tls.certificate, key: tls.key })) {
      const path = join(folder, 'data', `server.${name}`);
      writeFileSync(path, pem, { mode: 0o600 });
      if (user) chownSync(path, user.uid, user.gid);
    }
    appendFileSync(join(folder, 'data', 'postgresql.conf'), 'ssl = on\n');
  }

  const port = await freePort();
  const urlOf = (database: string) =>
    `postgres://volstate:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${database}`;
  async function run(data: string, serverPort: number) {
    const flags = `-D ${data} -h 127.0.0.1 -p ${serverPort} -c unix_socket_directories= -c fsync=off`;
    const server = spawn(tool('postgres'), flags.split(' '), options);
    const exited = once(server, 'close');
    let log = '';
    server.stderr.on('data', (text) => {
      log += text;
    });
    await until(
      () => `PostgreSQL: ${log}`,
      () => /ready to accept (read.only )?connections/.test(log),
    );
    return async () => {
      server.kill('SIGQUIT');
      await exited;
    };
  }
  let crash = async () => {};
  async function start() {
    crash = await run('data', port);
  }
  await start();

  let databases = 0;
  return {
    port,
    start,
    /** A streaming replica of the server as it is now. */
    async startStandby() {
      const standbyPort = await freePort();
      const data = `standby${standbyPort}`;
      const backup = join(dirname(realpathSync(tool('initdb'))), 'pg_basebackup');
      const flags = ['-d', urlOf('postgres'), ...`-D ${data} -R -N -c fast`.split(' ')];
      execFileSync(backup, flags, options);
      return { port: standbyPort, stop: await run(data, standbyPort) };
    },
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

/** Stands for a database's name, which a failover points elsewhere while old connections stay. */
export async function startRouter(port: number) {
  const sockets: Socket[] = [];
  let target = port;
  const server = createServer((client) => {
    const upstream = connect(target, '127.0.0.1');
    client.pipe(upstream).pipe(client);
    for (const socket of [client, upstream]) sockets.push(socket.on('error', () => {}));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    through: (url: string) => url.replace(/:\d+\//, `:${(server.address() as AddressInfo).port}/`),
    pointAt(next: number) {
      target = next;
    },
    cutConnections() {
      for (const socket of sockets.splice(0)) socket.destroy();
    },
    /** The connections that are open stay open, and carry nothing more. */
    hangConnections() {
      for (const socket of sockets) socket.unpipe();
    },
    stop() {
      this.cutConnections();
      server.close();
    },
  };
}
