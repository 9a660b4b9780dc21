import { Kysely, PostgresDialect, type PostgresPoolClient, type RawBuilder, sql } from 'kysely';
import pg from 'pg';
import { SECOND_MS } from '../../schemas/duration.js';
import { UserError } from '../program/user-error.js';
import { inChunks } from './chunks.js';
import { Damage } from './damage.js';
import { migrate, requireReadableFormat, requireWritable } from './migrations.js';
import { Store } from './store.js';
import type { Backend, Database, Tables } from './tables.js';

const CONNECTIONS_PER_POOL = 10;
const CONNECT_TIMEOUT_MS = 5 * SECOND_MS;
const QUERY_TIMEOUT_MS = 120 * SECOND_MS;
const KEEP_ALIVE_MS = 10 * SECOND_MS;

/** After a failover the name leads elsewhere, and a connection that only reads would never notice. */
const CONNECTION_LIFETIME_SECONDS = 60;

const READ_ONLY = '25006';
/** data_corrupted, index_corrupted and undefined_table. */
const DAMAGE_CODES = ['XX001', 'XX002', '42P01'];

/** The server ends a writer or a lock holder that says nothing for this long. */
const MAX_IDLE_MS = 30 * SECOND_MS;

/** The URL without its password and parameters. */
function nameOf(location: string): string {
  const url = URL.canParse(location) ? new URL(location) : undefined;
  // A bare / ? or # in a password ends the host early, and the rest would pass for a name.
  if (!url || `${url.pathname}${url.search}${url.hash}`.includes('@')) {
    throw new UserError(
      'the store URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any @ / ? or # in a value',
    );
  }
  return `${url.protocol}//${url.username && `${url.username}@`}${url.host}${url.pathname}`;
}

/**
 * A connection on which a query has failed is not used again. The pool would keep one that leads
 * to a standby, or that still waits for a server which has gone without a word.
 */
function untilFailure(client: pg.PoolClient, damage: Damage): PostgresPoolClient {
  let failure: Error | undefined;
  const query = async (text: string, parameters: unknown[]): Promise<unknown> => {
    // Closing the connection has rolled its transaction back.
    if (failure) throw failure;
    return client.query(text, parameters).catch((error: pg.DatabaseError) => {
      if (!failure) client.release(true);
      failure ??= DAMAGE_CODES.includes(error.code ?? '') ? damage.note(error.message) : error;
      throw failure;
    });
  };
  return {
    query: query as PostgresPoolClient['query'],
    release: () => failure ?? client.release(),
  };
}

function connect(connectionString: string, damage: Damage): Database {
  const types = new pg.TypeOverrides();
  // Offsets, times and counts all lie far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    fallback_application_name: 'volstate',
    max: CONNECTIONS_PER_POOL,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    maxLifetimeSeconds: CONNECTION_LIFETIME_SECONDS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
  });
  // A lost connection fails its next query. With no listener, its event would end the process too.
  pool.on('error', () => undefined);
  pool.on('connect', (client) => client.on('error', () => undefined));
  const dialect = new PostgresDialect({
    pool: {
      connect: async () => untilFailure(await pool.connect(), damage),
      end: () => pool.end(),
    },
  });
  return new Kysely<Tables>({ dialect });
}

/** Advisory locks span a database, in which each schema may hold a store. */
const lockKey = (lock: string): RawBuilder<unknown> =>
  sql`hashtextextended(concat('volstate ', current_schema(), ' ', ${lock}::text), 0)`;

async function limitIdleTime(transaction: Database): Promise<void> {
  await sql`set local idle_in_transaction_session_timeout = ${sql.lit(MAX_IDLE_MS)}`.execute(
    transaction,
  );
}

/** The lock goes with its transaction, so an instance that dies leaves none behind. */
function withLock(locks: Database, lock: string, work: () => Promise<unknown>): Promise<boolean> {
  // A standby would grant the lock too, but it refuses such a transaction.
  const transaction = locks.transaction().setAccessMode('read write');
  return transaction.execute(async (holder) => {
    await limitIdleTime(holder);
    const { rows } = await sql<{
      held: boolean;
    }>`select pg_try_advisory_xact_lock(${lockKey(lock)}) as held`.execute(holder);
    if (!rows[0]?.held) return false;
    const showLife = (): unknown => sql`select 1`.execute(holder).catch(() => undefined);
    const timer = setInterval(showLife, MAX_IDLE_MS / 6);
    await work().finally(() => clearInterval(timer));
    return true;
  });
}

async function tableNames(db: Database): Promise<string[]> {
  const { rows } = await sql<{
    tablename: string;
  }>`select tablename from pg_tables where schemaname = current_schema()`.execute(db);
  return rows.map((row) => row.tablename);
}

async function open(url: string, prepare: (backend: Backend) => Promise<void>): Promise<Store> {
  const name = nameOf(url);
  const damage = new Damage(name);
  // Locks have a pool of their own, so that their holders cannot starve the work they guard.
  const [db, locks] = [connect(url, damage), connect(url, damage)];
  const backend: Backend = {
    db,
    name,
    damage,
    isShared: true,
    tableNames,
    insertAll: inChunks,
    limitIdleTime,
    withLock: (lock, work) => withLock(locks, lock, work),
    close: async () => {
      await Promise.all([db.destroy(), locks.destroy()]);
    },
  };
  try {
    await prepare(backend);
    return new Store(backend);
  } catch (error) {
    await backend.close();
    if (error instanceof UserError) throw error;
    // A name with several addresses fails with an empty message and only a code.
    const { message, code } = error as NodeJS.ErrnoException;
    if (code === READ_ONLY)
      throw new UserError(`the store ${name} is read-only, as a standby is: name the primary`);
    throw new UserError(`cannot open the store ${name}: ${message || code}`);
  }
}

async function requireUnicode({ db, name }: Backend): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.server_encoding;
  // SQL_ASCII keeps whatever bytes it is given.
  if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return;
  throw new UserError(`${name} has the encoding ${encoding}: create the database with UTF8`);
}

/** Opens a store for writing. Of instances that start together, one migrates while the rest wait. */
export function openStore(url: string): Promise<Store> {
  return open(url, async (backend) => {
    await requireUnicode(backend);
    await backend.db
      .transaction()
      .setIsolationLevel('read committed')
      .execute(async (transaction) => {
        await limitIdleTime(transaction);
        await sql`select pg_advisory_xact_lock(${lockKey('migration')})`.execute(transaction);
        await migrate(backend, transaction);
      });
    await requireWritable(backend);
  });
}

/** Opens a store that must exist. It needs no privilege but SELECT. */
export const openStoreReadOnly = (url: string): Promise<Store> => open(url, requireReadableFormat);
