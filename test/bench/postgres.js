// A throwaway PostgreSQL with its default settings, on a socket in a folder of its own.
import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { tool } from '../system/tools.js';

/** PostgreSQL refuses to run as root. */
function ownerOf(folder) {
  if (process.getuid() !== 0) return {};
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  chownSync(folder, uid, gid);
  return { uid, gid };
}

/** Gives `work` the URL of an empty database, and a client of it. */
export async function withPostgres(work) {
  const pgCtl = join(dirname(tool('postgres')), 'pg_ctl');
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
