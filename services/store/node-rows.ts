// Reads the part of a cluster's stored state that is about one node, so that any instance can answer for it.
import { type RawBuilder, type SqlBool, sql } from 'kysely';
import {
  type NodeAddress,
  type VolumeSummary,
  volumeSummarySchema,
} from '../../schemas/inspector.js';
import { searchTerm } from '../inspector/search.js';
import type { Cache, StateRow } from '../monitor/index.js';
import { inChunks } from './chunks.js';
import { clusterKey, fromStateColumns, storedText, toStateColumns } from './columns.js';
import type { Database } from './tables.js';
import { GONE } from './write-history.js';

type TableName = keyof Cache['tables'];

/** These are read whole. None grows with the number of volumes or pods. */
const CLUSTER_TABLES: TableName[] = [
  'cluster',
  'sources',
  'namespaces',
  'nodes',
  'csiNodes',
  'drivers',
  'storageClasses',
];

const escaped = (text: string): string => text.replace(/[!%_]/g, '!$&');
const like = (value: RawBuilder<unknown>, pattern: string): RawBuilder<SqlBool> =>
  sql`${value} like ${pattern} escape '!'`;

/** `rows` are enough for `nodeStateOf`. `volumes` are all that have been seen on the node. */
export async function readNodeRows(
  db: Database,
  { cluster, name }: NodeAddress,
): Promise<{ rows: StateRow[]; volumes: VolumeSummary[] }> {
  const place = await db
    .selectFrom('clusters')
    .select('log_partition')
    .where('cluster_key', '=', clusterKey(cluster))
    .executeTakeFirst();
  if (!place) return { rows: [], volumes: [] };
  const summaries = await db
    .selectFrom('volumes')
    .select('body')
    .where('cluster', '=', storedText(cluster))
    .where('stage', '<>', GONE)
    .where(like(sql`names`, `% ${escaped(searchTerm(name))} %`))
    .execute();
  const volumes = summaries.map(({ body }) => volumeSummarySchema.parse(JSON.parse(body)));

  const state = db
    .selectFrom('state_rows')
    .select(['row_key', 'long_name', 'body'])
    .where('log_partition', '=', place.log_partition);
  const isIn = (table: TableName): RawBuilder<SqlBool> =>
    like(
      sql`coalesce(long_name, row_key)`,
      `${escaped(JSON.stringify([cluster, table]).slice(0, -1))},%`,
    );
  const isOnNode = like(sql`body`, `%"node":${escaped(JSON.stringify(name))}%`);
  const volumeKeys = volumes.map(
    ({ id }) => toStateColumns({ cluster, table: 'volumes', key: `${id}`, value: null }).row_key,
  );
  const rows = fromStateColumns([
    ...(await state
      .where(({ or, and }) => or([...CLUSTER_TABLES.map(isIn), and([isIn('pods'), isOnNode])]))
      .execute()),
    ...(await inChunks(volumeKeys, (keys) => state.where('row_key', 'in', keys))),
  ]);
  // SQLite's LIKE pays no heed to case.
  return { rows: rows.filter((row) => row.cluster === cluster), volumes };
}
