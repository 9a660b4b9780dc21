import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import {
  CompiledQuery,
  type DatabaseConnection,
  Kysely,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  sql,
} from 'kysely';
import { startThread } from '../program/threads.js';
import { UserError } from '../program/user-error.js';
import { Damage } from './damage.js';
import { migrate, readFormat, requireReadableFormat, requireWritable } from './migrations.js';
import type { SqliteWorker } from './sqlite-worker.js';
import { Store } from './store.js';
import type { Backend, Insert, Tables } from './tables.js';

export const IN_MEMORY = ':memory:';

/** The write-ahead log shrinks back to this after a large transaction. */
const KEPT_WAL_BYTES = 64 * 1024 * 1024;

/** A volume's row is just over half of SQLite's usual 4 KiB page, and would waste the rest. */
const PAGE_BYTES = 16 * 1024;

/** Each checkpoint syncs the disk twice, and at SQLite's 1,000 pages a busy commit would cause one. */
const PAGES_PER_WAL_CHECKPOINT = 2000;

/** The log of a transaction that changes more would take too long to copy on the event loop. */
export const MAX_ROWS_COPIED_INLINE = 60_000;

const codeOf = (error: unknown): string => String((error as { code?: unknown } | null)?.code);

/** The connection, with SQLite's reports of a damaged file turned into the store's own. */
function notingDamage(connection: Sqlite.Database, damage: Damage): SqliteDatabase {
  const attempt = <Result>(work: () => Result): Result => {
    try {
      return work();
    } catch (error) {
      const { message } = error as Error;
      const isDamage = /^SQLITE_CORRUPT/.test(codeOf(error)) || /^no such table/.test(message);
      throw isDamage ? damage.note(message) : error;
    }
  };
  return {
    close: () => connection.close(),
    prepare: (text) => {
      const statement = attempt(() => connection.prepare(text));
      return {
        reader: statement.reader,
        all: (parameters) => attempt(() => statement.all(parameters)),
        run: (parameters) => attempt(() => statement.run(parameters)),
        iterate: (parameters) => statement.iterate(parameters),
      };
    },
  };
}

/** One statement run for each row costs less than building and parsing one for many rows. */
function insertEach<Row extends object>(
  connection: SqliteDatabase,
  rows: Row[],
  insert: Insert<Row>,
): void {
  if (rows.length === 0) return;
  const statement = connection.prepare(insert(rows.slice(0, 1)).compile().sql);
  for (const row of rows) statement.run(Object.values(row));
}

async function changedRows(connection: DatabaseConnection): Promise<number> {
  const query = CompiledQuery.raw('select total_changes() as count');
  return (await connection.executeQuery<{ count: number }>(query)).rows[0]?.count ?? 0;
}

async function checkpointOnThread(path: string): Promise<void> {
  const url = new URL('./sqlite-worker.js', import.meta.url);
  const { worker, remote } = startThread<SqliteWorker>(url, {});
  await remote.checkpoint(path).finally(() => worker.terminate());
}

/** SQLite copies its write-ahead log within `commit`. After a large transaction a thread does. */
class FileDriver extends SqliteDriver {
  private changedBefore = 0;

  constructor(
    database: () => Promise<SqliteDatabase>,
    private readonly path: string,
  ) {
    super({ database });
  }

  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    this.changedBefore = await changedRows(connection);
    await super.beginTransaction(connection);
  }

  override async commitTransaction(connection: DatabaseConnection): Promise<void> {
    if ((await changedRows(connection)) - this.changedBefore <= MAX_ROWS_COPIED_INLINE)
      return super.commitTransaction(connection);
    const checkpointEvery = (pages: number): Promise<unknown> =>
      connection.executeQuery(CompiledQuery.raw(`pragma wal_autocheckpoint = ${pages}`));
    await checkpointEvery(0);
    await super
      .commitTransaction(connection)
      .finally(() => checkpointEvery(PAGES_PER_WAL_CHECKPOINT));
    // The transaction stands either way, and the next commit copies what is left.
    await checkpointOnThread(this.path).catch(() => undefined);
  }
}

/** The addon was never built, because install scripts were off, or was built for another Node. */
const ADDON_FAILURE = /better_sqlite3\.node/;

/** What to do, if this message says that SQLite's native addon did not load. */
function explainMissingAddon(message: string): string | undefined {
  if (!ADDON_FAILURE.test(message)) return undefined;
  const manifest = createRequire(import.meta.url).resolve('better-sqlite3/package.json');
  const installedIn = join(manifest, '../../..');
  return (
    `the SQLite addon is not built for Node ${process.version}: in ${installedIn}, run ` +
    '"npm rebuild better-sqlite3 --ignore-scripts=false" (if npm blocks its script, ' +
    '"npm approve-scripts better-sqlite3" first)'
  );
}

function explain(error: unknown, path: string): UserError {
  if (error instanceof UserError) return error;
  if (codeOf(error) === 'SQLITE_NOTADB') {
    return new UserError(`${path} is not a volstate store: it is not an SQLite database`);
  }
  if (codeOf(error).startsWith('SQLITE_READONLY')) {
    return new UserError(
      `the store ${path} is read-only: SQLite must be able to write to the file and to its folder`,
    );
  }
  const reason = error instanceof Error ? error.message : String(error);
  return new UserError(explainMissingAddon(reason) ?? `cannot open the store ${path}: ${reason}`);
}

async function open(
  path: string,
  options: Sqlite.Options,
  prepare: (backend: Backend) => Promise<unknown>,
): Promise<Store> {
  const damage = new Damage(path);
  let connection: SqliteDatabase | undefined;
  const database = async (): Promise<SqliteDatabase> => {
    connection ??= notingDamage(new Sqlite(path, options), damage);
    return connection;
  };
  const dialect = new SqliteDialect({ database });
  if (path !== IN_MEMORY) dialect.createDriver = () => new FileDriver(database, path);
  const db = new Kysely<Tables>({ dialect });
  const backend: Backend = {
    db,
    name: path,
    damage,
    tableNames: async (from) => (await from.introspection.getTables()).map(({ name }) => name),
    insertAll: async (rows, insert) => insertEach(await database(), rows, insert),
    // A file serves one instance, so there is nobody to wait for or to keep out.
    isShared: false,
    limitIdleTime: async () => undefined,
    withLock: (_lock, work) => work().then(() => true),
    close: () => db.destroy(),
  };
  try {
    await prepare(backend);
    return new Store(backend);
  } catch (error) {
    await db.destroy();
    throw explain(error, path);
  }
}

/** Opens a store for writing, creating or migrating it. Any other file is refused unchanged. */
export function openStore(path: string): Promise<Store> {
  return open(path, {}, async (backend) => {
    const { db } = backend;
    // Switching to WAL rewrites the file's header, so first make sure that the file is ours.
    await readFormat(backend);
    await sql`pragma page_size = ${sql.lit(PAGE_BYTES)}`.execute(db);
    await sql`pragma journal_mode = wal`.execute(db);
    await sql`pragma journal_size_limit = ${sql.lit(KEPT_WAL_BYTES)}`.execute(db);
    await sql`pragma wal_autocheckpoint = ${sql.lit(PAGES_PER_WAL_CHECKPOINT)}`.execute(db);
    await db.transaction().execute((transaction) => migrate(backend, transaction));
    await requireWritable(backend);
  });
}

/** Opens a store that must exist, with a connection that cannot write. */
export function openStoreReadOnly(path: string): Promise<Store> {
  return open(path, { readonly: true }, async (backend) => {
    if (!existsSync(path)) throw new UserError(`cannot open the store ${path}: no such file`);
    await requireReadableFormat(backend);
  });
}
