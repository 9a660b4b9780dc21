// The inspector's filters as SQL, for the columns that `findings` and `volumes` share.
import { type RawBuilder, type SqlBool, sql } from 'kysely';
import type { Filter } from '../../schemas/inspector.js';
import { typedTerm } from '../inspector/search.js';
import { storedText } from './columns.js';

export function contains(column: 'names' | 'rules', text: string): RawBuilder<SqlBool> {
  const pattern = `%${text.replace(/[!%_]/g, '!$&')}%`;
  return sql`${sql.ref(column)} like ${pattern} escape '!'`;
}

export function matching({ cluster, namespace, search }: Filter): RawBuilder<SqlBool> {
  const conditions = [
    sql`true`,
    cluster && sql`cluster = ${storedText(cluster)}`,
    namespace && sql`namespace = ${storedText(namespace)}`,
    search && contains('names', typedTerm(search)),
  ];
  return sql`${sql.join(conditions.filter(Boolean), sql` and `)}`;
}
