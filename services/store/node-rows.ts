// Reads the part of a cluster's stored state that is about one node, so that any instance can answer for it.
import type { Expression, SqlBool } from 'kysely';
import { z } from 'zod';
import {
  type NodeAddress,
  type VolumeSummary,
  volumeSummarySchema,
} from '../../schemas/inspector.js';
import type { Rule } from '../../schemas/rules.js';
import { searchTerm } from '../inspector/search.js';
import type { Cache, StateRow } from '../monitor/index.js';
import { inChunks } from './chunks.js';
import {
  clusterKey,
  contains,
  fromStateColumns,
  isInTable,
  storedText,
  toStateColumns,
} from './columns.js';
import type { Database } from './tables.js';
import { GONE } from './write-history.js';

/** These are read whole. None grows with the number of volumes or pods. */
const CLUSTER_TABLES: (keyof Cache['tables'])[] = [
  'cluster',
  'sources',
  'namespaces',
  'nodes',
  'csiNodes',
  'drivers',
  'storageClasses',
];

const DELETION_RULES: Rule[] = ['claim-deleted-in-use', 'delete-stalled'];

const attachmentSchema = z.object({ volumeId: z.number() });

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
    .where(contains('names', ` ${searchTerm(name)} `))
    .execute();
  const volumes = summaries.map(({ body }) => volumeSummarySchema.parse(JSON.parse(body)));

  const state = db
    .selectFrom('state_rows')
    .select(['row_key', 'long_name', 'body'])
    .where('log_partition', '=', place.log_partition);
  // The pods that keep a Terminating claim matter wherever they are.
  const deletedClaims = volumes.flatMap(({ claim, stage, rules }) =>
    claim && (stage === 'deleting' || rules.some((rule) => DELETION_RULES.includes(rule)))
      ? claim.slice(claim.indexOf('/') + 1)
      : [],
  );
  const hasField = (field: string, value: string): Expression<SqlBool> =>
    contains('body', `"${field}":${JSON.stringify(value)}`);
  const podFilters = [
    hasField('node', name),
    ...deletedClaims.map((claim) => hasField('claim', claim)),
  ];
  const objects = await state
    .where(({ or, and, not }) =>
      or([
        ...CLUSTER_TABLES.map((table) => isInTable(cluster, table)),
        and([isInTable(cluster, 'pods'), or(podFilters)]),
        // Nodes list the other attachments. These too take up a slot, as when a detach is stuck.
        and([isInTable(cluster, 'attachments'), not(contains('body', '"listedSince":'))]),
      ]),
    )
    .execute();
  const rows = fromStateColumns(objects).filter((row) => row.cluster === cluster);
  const ids = new Set([
    ...volumes.map(({ id }) => id),
    ...rows.flatMap(({ table, value }) =>
      table === 'attachments' ? attachmentSchema.parse(JSON.parse(value ?? '')).volumeId : [],
    ),
  ]);
  const keys = [...ids].map(
    (id) => toStateColumns({ cluster, table: 'volumes', key: `${id}`, value: null }).row_key,
  );
  const ofVolumes = await inChunks(keys, (chunk) => state.where('row_key', 'in', chunk));
  return { rows: rows.concat(fromStateColumns(ofVolumes)), volumes };
}
