// A throwaway PostgreSQL with its default settings, on a socket in a folder of its own.
import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import pg from 'pg';

/** Debian keeps the server's programs off the PATH. */
const DEBIAN_FOLDER = '/usr/lib/postgresql';

function findPgCtl() {
  const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER) : [];
  const path = process.env.PATH.split(delimiter)
    .concat(versions.map((version) => join(DEBIAN_FOLDER, version, 'bin')))
    .map((folder) => join(folder, 'pg_ctl'))
    .find(existsSync);
  if (!path) throw new Error('this row needs PostgreSQL: apt-get install postgresql');
  return path;
}

/** PostgreSQL refuses to run as root. */
function ownerOf(folder) {
  if (process.getuid() !== 0) return {};
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  chownSync(folder, uid, gid);
  return { uid, gid };
}

/** Gives `work` the URL of an empty database, and a client of it. */
export async function withPostgres(work) {
  const pgCtl = findPgCtl();
  const folder = mkdtempSync(join(tmpdir(), 'volstate-bench-'));
  const options = { ...ownerOf(folder), cwd: folder };
  const control = (...args) => execFileSync(pgCtl, ['-s', '-D', 'data', ...args], options);
  control('init', '-o', '-U volstate -A trust -E UTF8 --no-locale --no-sync');
  control('start', '-l', 'log', '-o', `-h '' -k ${folder}`);
  const url = `postgres://volstate@localhost/postgres?host=${encodeURIComponent(folder)}`;
  const client = new pg.Client(url);
  try {
    await client.connect();
    return await work({ url, client });
  } finally {
    await client.end();
    control('stop', '-m', 'immediate');
    rmSync(folder, { recursive: true });
  }
}
