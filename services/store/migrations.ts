import type { ColumnDefinitionBuilder, CreateTableBuilder } from 'kysely';
import { UserError } from '../cli/user-error.js';
import type { Database } from './tables.js';

type Migration = (db: Database) => Promise<void>;

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

async function createTables(db: Database): Promise<void> {
  const table = (name: string, ...textColumns: string[]): CreateTableBuilder<string, string> =>
    textColumns.reduce(
      (builder, column) => builder.addColumn(column, 'text', required),
      db.schema.createTable(name) as CreateTableBuilder<string, string>,
    );
  const placed = (name: string, ...textColumns: string[]): CreateTableBuilder<string, string> =>
    table(name, ...textColumns)
      .addColumn('log_partition', 'integer', required)
      .addColumn('log_offset', 'bigint', required);
  const place = ['log_partition', 'log_offset'];

  const statements = [
    table('volstate_format').addColumn('version', 'integer', required),
    table('log_origin', 'kind', 'name'),
    placed('offsets').addPrimaryKeyConstraint('offsets_key', ['log_partition']),
    placed('facts', 'body').addPrimaryKeyConstraint('facts_key', place),
    placed('configs', 'body').addPrimaryKeyConstraint('configs_key', place),
    table('state_rows', 'cluster', 'table_name', 'row_key', 'body')
      .addColumn('log_partition', 'integer', required)
      .addPrimaryKeyConstraint('state_key', ['log_partition', 'cluster', 'table_name', 'row_key']),
    table('findings', 'id', 'cluster', 'rule', 'status', 'severity', 'body') //
      .addPrimaryKeyConstraint('findings_key', ['id']),
    db.schema.createIndex('findings_filter').on('findings').columns(['status', 'cluster', 'rule']),
    placed('outbox', 'sink', 'change', 'body')
      .addColumn('ordinal', 'integer', required)
      .addPrimaryKeyConstraint('outbox_key', ['sink', ...place, 'ordinal']),
  ];
  for (const statement of statements) await statement.execute();
  await db.insertInto('volstate_format').values({ version: 0 }).execute();
}

/** Entry N takes a store from format N to N + 1. Append; never edit one that has shipped. */
const MIGRATIONS: readonly Migration[] = [createTables];

export const STORE_FORMAT = MIGRATIONS.length;

/** The format of a store, 0 for an empty database. Refuses any other database, and only reads. */
export async function readFormat(db: Database, name: string): Promise<number> {
  const tables = await db.introspection.getTables();
  if (tables.length === 0) return 0;
  if (!tables.some((table) => table.name === 'volstate_format')) {
    throw new UserError(`${name} is not a volstate store: it is another program's database`);
  }
  const { version } = await db.selectFrom('volstate_format').selectAll().executeTakeFirstOrThrow();
  if (version > STORE_FORMAT) {
    throw new UserError(
      `${name} has store format ${version}, but this volstate reads up to ${STORE_FORMAT}: upgrade volstate`,
    );
  }
  return version;
}

/** Brings a store to the current format, wholly or not at all. */
export async function migrate(db: Database, name: string): Promise<void> {
  await db.transaction().execute(async (transaction) => {
    const format = await readFormat(transaction, name);
    if (format === STORE_FORMAT) return;
    for (const migration of MIGRATIONS.slice(format)) await migration(transaction);
    await transaction.updateTable('volstate_format').set({ version: STORE_FORMAT }).execute();
  });
}
