// Names come from users' input. PostgreSQL refuses a NUL and an index entry of over 2,704 bytes,
// and neither database keeps a lone surrogate. JSON escapes both characters.
import { createHash } from 'node:crypto';
import { type RawBuilder, type SqlBool, sql } from 'kysely';
import type { StateRow } from '../monitor/index.js';
import type { StoredState } from './tables.js';

/** At up to three bytes each, well inside an index entry. */
const MAX_KEY_CHARACTERS = 512;

export const storedText = (text: string): string => JSON.stringify(text).slice(1, -1);

export const shownText = (stored: string): string =>
  stored.includes('\\') ? JSON.parse(`"${stored}"`) : stored;

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex');

export function clusterKey(cluster: string): string {
  const name = JSON.stringify(cluster);
  return name.length <= MAX_KEY_CHARACTERS ? name : digestOf(name);
}

/** Keys sort as ids do, so that new volumes go to the end of an index. */
export const volumeKey = (cluster: string, id: number): string =>
  `${clusterKey(cluster)}${String(id).padStart(16, '0')}`;

/** What tells a state row from the others of its partition. */
export const nameOf = ({ cluster, table, key }: StateRow): string =>
  JSON.stringify([cluster, table, key]);

export function toStateColumns(row: StateRow): Omit<StoredState, 'body'> {
  const name = nameOf(row);
  if (name.length <= MAX_KEY_CHARACTERS) return { row_key: name, long_name: null };
  return { row_key: digestOf(name), long_name: name };
}

/** Sorted here, so that the order does not depend on a database's collation. */
export function fromStateColumns(rows: StoredState[]): StateRow[] {
  return rows
    .sort((a, b) => (a.row_key < b.row_key ? -1 : 1))
    .map(({ row_key, long_name, body }) => {
      const [cluster, table, key] = JSON.parse(long_name ?? row_key) as [string, string, string];
      return { cluster, table, key, value: body };
    });
}

const asLiteral = (text: string): string => text.replace(/[!%_]/g, '!$&');

/** SQLite pays no heed to case in these, and PostgreSQL does. */
export const contains = (
  column: 'names' | 'rules' | 'namespace' | 'body',
  text: string,
): RawBuilder<SqlBool> => sql`${sql.ref(column)} like ${`%${asLiteral(text)}%`} escape '!'`;

/** Selects the state rows of one table. */
export function isInTable(cluster: string, table: string): RawBuilder<SqlBool> {
  const start = `${JSON.stringify([cluster, table]).slice(0, -1)},`;
  return sql`coalesce(long_name, row_key) like ${`${asLiteral(start)}%`} escape '!'`;
}
