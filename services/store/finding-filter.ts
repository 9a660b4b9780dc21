// Selects findings by their columns, without reading their bodies.
import { type RawBuilder, type SqlBool, sql } from 'kysely';
import type { ListQuery, Paging } from '../../schemas/incident-history.js';
import type { FindingOutline } from '../inspector/outlines.js';
import { shownText, storedText } from './columns.js';
import type { Database } from './tables.js';

export type FindingFilter = Omit<ListQuery, keyof Paging> & { incident?: string };

type Condition = RawBuilder<SqlBool>;

/** A finding with no dates is in no range. */
export function passing({ from, to, ...equal }: FindingFilter): Condition {
  const conditions = [
    sql`true`,
    ...Object.entries(equal).map(
      ([column, text]) => text !== undefined && sql`${sql.ref(column)} = ${storedText(text)}`,
    ),
    from && sql`since is not null and (status = 'open' or resolved_at >= ${from})`,
    to && sql`since <= ${to}`,
  ];
  return sql`${sql.join(conditions.filter(Boolean), sql` and `)}`;
}

/** All the findings of each incident that has this status, and a finding that passes the rest. */
export function inIncidentsPassing({ status, ...filter }: FindingFilter): Condition {
  const has = (wanted: FindingFilter): Condition =>
    sql`incident in (select incident from findings where ${passing(wanted)})`;
  const isFiltered = Object.values(filter).some((value) => value !== undefined);
  const passes: Condition = isFiltered ? has(filter) : sql`true`;
  if (!status) return passes;
  const isOpen = has({ status: 'open' });
  return status === 'open' ? sql`${passes} and ${isOpen}` : sql`${passes} and not (${isOpen})`;
}

export async function readOutlines(db: Database, condition: Condition): Promise<FindingOutline[]> {
  const rows = await db
    .selectFrom('findings')
    .select(['id', 'incident', 'cluster', 'status', 'severity', 'certainty', 'since', 'resolution'])
    .select(['resolved_at as resolvedAt', 'namespace', 'driver'])
    .select(['volume_name as volume', 'node_at_fault as node'])
    .where(condition)
    .$castTo<FindingOutline>()
    .execute();
  for (const row of rows) {
    row.cluster = shownText(row.cluster);
    for (const column of ['namespace', 'volume', 'node', 'driver'] as const)
      row[column] &&= shownText(row[column]);
  }
  return rows;
}
