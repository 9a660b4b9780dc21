import type { ColumnDefinitionBuilder, CreateIndexBuilder, CreateTableBuilder } from 'kysely';
import { findingSchema } from '../../schemas/finding.js';
import { parseJson } from '../program/json.js';
import { UserError } from '../program/user-error.js';
import { chunksByKey, ROWS_PER_CHUNK } from './chunks.js';
import type { Backend, Database } from './tables.js';
import { outlineColumnsOf } from './write-history.js';

type Migration = (db: Database) => Promise<void>;

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

type Builder = CreateTableBuilder<string, string>;

const place = ['log_partition', 'log_offset'];

function buildersOf(
  db: Database,
): Record<'table' | 'placed', (name: string, ...textColumns: string[]) => Builder> {
  const table = (name: string, ...textColumns: string[]): Builder =>
    textColumns.reduce(
      (builder, column) => builder.addColumn(column, 'text', required),
      db.schema.createTable(name) as Builder,
    );
  const placed = (name: string, ...textColumns: string[]): Builder =>
    table(name, ...textColumns)
      .addColumn('log_partition', 'integer', required)
      .addColumn('log_offset', 'bigint', required);
  return { table, placed };
}

async function createTables(db: Database): Promise<void> {
  const { table, placed } = buildersOf(db);
  const statements = [
    table('volstate_format').addColumn('version', 'integer', required),
    table('log_origin', 'kind', 'name')
      .addColumn('only_row', 'integer', required)
      .addPrimaryKeyConstraint('origin_key', ['only_row']),
    placed('offsets').addPrimaryKeyConstraint('offsets_key', ['log_partition']),
    placed('facts', 'body').addPrimaryKeyConstraint('facts_key', place),
    placed('configs', 'body').addPrimaryKeyConstraint('configs_key', place),
    table('state_rows', 'row_key', 'body')
      .addColumn('long_name', 'text')
      .addColumn('log_partition', 'integer', required)
      .addPrimaryKeyConstraint('state_key', ['log_partition', 'row_key']),
    placed('findings', 'id', 'cluster', 'rule', 'status', 'severity', 'body') //
      .addPrimaryKeyConstraint('findings_key', ['id']),
    db.schema
      .createIndex('findings_by_status')
      .on('findings')
      .columns(['status', ...place]),
    placed('checkpoints')
      .addColumn('taken_at_ms', 'bigint', required)
      .addColumn('is_base', 'integer', required)
      .addPrimaryKeyConstraint('checkpoints_key', place),
    placed('checkpoint_rows', 'row_key', 'body')
      .addColumn('long_name', 'text')
      .addPrimaryKeyConstraint('checkpoint_rows_key', [...place, 'row_key']),
    placed('checkpoint_findings', 'id', 'body') //
      .addPrimaryKeyConstraint('checkpoint_findings_key', [...place, 'id']),
    placed('outbox', 'sink', 'change', 'body')
      .addColumn('ordinal', 'integer', required)
      .addPrimaryKeyConstraint('outbox_key', ['sink', ...place, 'ordinal']),
  ];
  for (const statement of statements) await statement.execute();
  await db.insertInto('volstate_format').values({ version: 0 }).execute();
}

/** The tables start empty. Whoever next monitors a partition fills them from its log. */
async function addHistory(db: Database): Promise<void> {
  const { table, placed } = buildersOf(db);
  const index = (name: string, on: string, columns: string[]): CreateIndexBuilder<string> =>
    db.schema.createIndex(name).on(on).columns(columns);
  const statements = [
    ...['certainty', 'since', 'namespace', 'node', 'driver', 'names', 'volume_key'].map((column) =>
      db.schema.alterTable('findings').addColumn(column, 'text'),
    ),
    index('findings_by_volume', 'findings', ['volume_key']),
    table('clusters', 'cluster_key', 'body')
      .addColumn('log_partition', 'integer', required)
      .addColumn('revision', 'bigint', required)
      .addPrimaryKeyConstraint('clusters_key', ['log_partition', 'cluster_key']),
    // The long columns come last, since SQLite reads a row from its start.
    placed('volumes', 'volume_key', 'cluster', 'rules')
      .addColumn('first_offset', 'bigint', required)
      .addColumn('stage', 'integer', required)
      .addColumn('namespace', 'text')
      .addColumn('names', 'text', required)
      .addColumn('body', 'text', required)
      .addColumn('picture', 'text', required)
      .addPrimaryKeyConstraint('volumes_key', ['volume_key']),
    index('volumes_by_stage', 'volumes', ['stage', 'volume_key']),
    placed('volume_history', 'volume_key', 'body') //
      .addPrimaryKeyConstraint('history_key', ['volume_key', ...place]),
    index('history_by_place', 'volume_history', place),
    placed('volume_merges', 'volume_key', 'into_key') //
      .addPrimaryKeyConstraint('merges_key', ['volume_key']),
  ];
  for (const statement of statements) await statement.execute();
}

async function addStateOffset(db: Database): Promise<void> {
  await db.schema
    .alterTable('offsets')
    .addColumn('state_offset', 'bigint', (column) => column.notNull().defaultTo(0))
    .execute();
  await db
    .updateTable('offsets')
    .set(({ ref }) => ({ state_offset: ref('log_offset') }))
    .execute();
}

/**
 * Each stored finding becomes an incident by itself. In this format, attachments and mounts also get
 * state rows of their own: the monitor upgrades older rows as it loads them, since checkpoints hold
 * such rows too.
 */
async function addIncidents(db: Database): Promise<void> {
  for (const column of ['incident', 'resolved_at', 'resolution', 'volume_name', 'node_at_fault'])
    await db.schema.alterTable('findings').addColumn(column, 'text').execute();
  const chunks = chunksByKey('id', (after) =>
    db
      .selectFrom('findings')
      .select(['id', 'body'])
      .where('id', '>', after)
      .orderBy('id')
      .limit(ROWS_PER_CHUNK),
  );
  for await (const rows of chunks) {
    for (const { id, body } of rows) {
      // A damaged finding is reported when it is read, and must not keep the store from opening.
      const finding = findingSchema.safeParse(parseJson(body)).data;
      const columns = { incident: id, ...(finding && outlineColumnsOf(finding)) };
      await db.updateTable('findings').set(columns).where('id', '=', id).execute();
    }
  }
  await db.schema.createIndex('findings_by_incident').on('findings').column('incident').execute();
}

/** Entry N takes a store from format N to N + 1. Append; never edit one that has shipped. */
const MIGRATIONS: readonly Migration[] = [createTables, addHistory, addStateOffset, addIncidents];

export const STORE_FORMAT = MIGRATIONS.length;

/** From this format on, the tables have all that a reader asks for. */
const OLDEST_READABLE_FORMAT = 3;

/** The format of a store, 0 for an empty database. Refuses any other database, and only reads. */
export async function readFormat({ db, name, damage, tableNames }: Backend): Promise<number> {
  const tables = await tableNames(db);
  if (tables.length === 0) return 0;
  if (!tables.includes('volstate_format')) {
    throw new UserError(`${name} is not a volstate store: it is another program's database`);
  }
  const { version } = (await db.selectFrom('volstate_format').selectAll().executeTakeFirst()) ?? {};
  if (typeof version !== 'number' || version < 1) throw damage.note('it does not give its format');
  if (version > STORE_FORMAT) {
    throw new UserError(
      `${name} has store format ${version}, but this volstate reads up to ${STORE_FORMAT}: upgrade volstate`,
    );
  }
  return version;
}

/** For a reader, which cannot migrate. */
export async function requireReadableFormat(backend: Backend): Promise<void> {
  const { name } = backend;
  const format = await readFormat(backend);
  if (format === 0) throw new UserError(`${name} is not a volstate store: it is empty`);
  if (format < OLDEST_READABLE_FORMAT) {
    throw new UserError(`${name} has an older format: run volstate serve on it to migrate it`);
  }
}

/** A read-only store opens without complaint, and would fail only at its first commit. */
export async function requireWritable({ db }: Backend): Promise<void> {
  await db.deleteFrom('offsets').where('log_partition', '<', 0).execute();
}

/** Brings a store to the current format. Through a transaction, it does so wholly or not at all. */
export async function migrate(backend: Backend, transaction: Database): Promise<void> {
  const format = await readFormat({ ...backend, db: transaction });
  if (format === STORE_FORMAT) return;
  for (const migration of MIGRATIONS.slice(format)) await migration(transaction);
  await transaction.updateTable('volstate_format').set({ version: STORE_FORMAT }).execute();
}
