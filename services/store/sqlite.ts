import { existsSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { Kysely, SqliteDialect, sql } from 'kysely';
import { UserError } from '../cli/user-error.js';
import { migrate, readFormat, STORE_FORMAT } from './migrations.js';
import { Store } from './store.js';
import type { Database, Tables } from './tables.js';

export const IN_MEMORY = ':memory:';

function explain(error: unknown, path: string): UserError {
  if (error instanceof UserError) return error;
  if ((error as { code?: unknown } | null)?.code === 'SQLITE_NOTADB') {
    return new UserError(`${path} is not a volstate store: it is not an SQLite database`);
  }
  const reason = error instanceof Error ? error.message : String(error);
  return new UserError(`cannot open the store ${path}: ${reason}`);
}

async function open(
  path: string,
  options: Sqlite.Options,
  prepare: (db: Database) => Promise<unknown>,
): Promise<Store> {
  if (/^\w+:\/\//.test(path)) throw new UserError('--store takes an SQLite file, not a URL');
  const database = async (): Promise<Sqlite.Database> => new Sqlite(path, options);
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
  try {
    await prepare(db);
    return new Store(db, path);
  } catch (error) {
    await db.destroy();
    throw explain(error, path);
  }
}

/** Opens a store for writing, creating or migrating it. Any other file is refused unchanged. */
export function openStore(path: string): Promise<Store> {
  return open(path, {}, async (db) => {
    // Switching to WAL rewrites the file's header, so first make sure that the file is ours.
    await readFormat(db, path);
    await sql`pragma journal_mode = wal`.execute(db);
    await migrate(db, path);
  });
}

/** Opens a store that must exist, with a connection that cannot write. */
export function openStoreReadOnly(path: string): Promise<Store> {
  return open(path, { readonly: true }, async (db) => {
    if (!existsSync(path)) throw new UserError(`cannot open the store ${path}: no such file`);
    const format = await readFormat(db, path);
    if (format === 0) throw new UserError(`${path} is not a volstate store: it is empty`);
    if (format < STORE_FORMAT) {
      throw new UserError(`${path} has an older format: run volstate serve on it to migrate it`);
    }
  });
}
