// The inspector's questions about clusters, volumes and findings.

import { type RawBuilder, type SqlBool, sql } from 'kysely';
import {
  type Finding,
  parseStoredFinding,
  type Ranked,
  worstFirst,
} from '../../schemas/finding.js';
import { briefOf, type IncidentBrief } from '../../schemas/incident.js';
import {
  type ClusterStatus,
  clusterStatusSchema,
  type Filter,
  type FindingDetail,
  type FindingPage,
  type FindingQuery,
  findingBriefSchema,
  MAX_NAMESPACES_OFFERED,
  stageSchema,
  type VolumeAddress,
  type VolumeDetail,
  type VolumePage,
  type VolumeQuery,
  type VolumeSummary,
  volumeSummarySchema,
} from '../../schemas/inspector.js';
import { incidentsOf } from '../diagnosis/incidents.js';
import { type Groupable, groupFindings, incidentsOn } from '../inspector/finding-groups.js';
import { type Archive, detailOf } from '../inspector/history/detail.js';
import { pictureEntrySchema } from '../inspector/history/entries.js';
import { type Holder, parseSearch, searchFindings, searchTerm } from '../inspector/search.js';
import { forEachChunk, inChunks } from './chunks.js';
import { clusterKey, contains, shownText, storedText, volumeKey } from './columns.js';
import { decodeFact } from './fact-log.js';
import type { Database, Tables } from './tables.js';
import { GONE } from './write-history.js';

/** One for each commit that changed the volume: a failure every two minutes for four weeks. */
const MAX_HISTORY_ROWS = 20_000;
const MAX_FINDINGS = 1000;
const MAX_NAMESAKES = 1000;
/** A search that matches more volumes with findings than this is for no one of them. */
const MAX_HOLDERS = 2000;
/** The `rules` of a volume that has no open finding. */
const NO_RULES = '  ';

/** The filters of the columns that `findings` and `volumes` share. */
function matching({ cluster, namespace, search }: Filter): RawBuilder<SqlBool> {
  const conditions = [
    sql`true`,
    cluster && sql`cluster = ${storedText(cluster)}`,
    namespace && sql`namespace = ${storedText(namespace)}`,
    search && contains('names', parseSearch(search).term),
  ];
  return sql`${sql.join(conditions.filter(Boolean), sql` and `)}`;
}

/** A row's rank under the search, as `rankIn` gives it. */
function rankUnder({ search }: Filter): RawBuilder<number> {
  if (!search) return sql.lit(0);
  const { exactTerms } = parseSearch(search);
  const cases = exactTerms.map(
    (exact, rank) => sql`when ${contains('names', exact)} then ${sql.lit(rank)}`,
  );
  return sql`(case ${sql.join(cases, sql` `)} else ${sql.lit(exactTerms.length)} end)`;
}

const summaryOf = ({ body, stage }: Pick<Tables['volumes'], 'body' | 'stage'>): VolumeSummary =>
  volumeSummarySchema.parse({
    ...JSON.parse(body),
    stage: stageSchema.options[stage],
    // A removed cluster's volumes go as they stood, and their findings end.
    ...(stage === GONE && { rules: [] }),
  });

const findingIn = ({ body }: { body: string }): Finding => parseStoredFinding(JSON.parse(body));

const statusOf = ({ body, revision }: Tables['clusters']): ClusterStatus =>
  clusterStatusSchema.parse({ ...JSON.parse(body), revision });

export async function readClusters(db: Database): Promise<ClusterStatus[]> {
  const rows = await db.selectFrom('clusters').selectAll().orderBy('cluster_key').execute();
  return rows.map(statusOf);
}

export async function readVolumePage(db: Database, query: VolumeQuery): Promise<VolumePage> {
  const { rule, stage, offset, limit } = query;
  const all = db.selectFrom('volumes').where(matching(query));
  const filtered = rule ? all.where(contains('rules', ` ${rule} `)) : all;
  const counts = await filtered
    .select((row) => [
      'stage',
      rankUnder(query).as('search_rank'),
      row.fn.countAll<number>().as('count'),
      row.fn.min('volume_key').as('firstKey'),
    ])
    .groupBy(query.search ? ['search_rank', 'stage'] : ['stage'])
    .execute();
  counts.sort((a, b) => a.search_rank - b.search_rank || a.stage - b.stage);
  const stages = stageSchema.options
    .map((name, index) => ({
      stage: name,
      count: counts.reduce((sum, row) => sum + (row.stage === index ? row.count : 0), 0),
    }))
    .filter(({ count }) => count > 0);
  const total = stages.reduce(
    (sum, each) => sum + (each.stage === (stage ?? each.stage) ? each.count : 0),
    0,
  );
  // A filter reads every row, so the page is sought only where the count found something.
  const rows: Pick<Tables['volumes'], 'body' | 'stage'>[] = [];
  let skipped = offset;
  for (const found of counts) {
    if (rows.length === limit || (stage && stage !== stageSchema.options[found.stage])) continue;
    if (skipped < found.count) {
      const page = filtered
        .select(['body', 'stage'])
        .where('stage', '=', found.stage)
        .where('volume_key', '>=', found.firstKey)
        .where(rankUnder(query), '=', found.search_rank)
        .orderBy('volume_key')
        .offset(skipped)
        .limit(Math.min(limit - rows.length, found.count - skipped));
      rows.push(...(await page.execute()));
    }
    skipped = Math.max(0, skipped - found.count);
  }
  const page = { total, stages, volumes: rows.map(summaryOf) };
  return query.include ? { ...page, namespaces: await readNamespaces(db, query) } : page;
}

async function readNamespaces(
  db: Database,
  { cluster, namespace = '' }: Filter,
): Promise<string[]> {
  const rows = await db
    .selectFrom('volumes')
    .select('namespace')
    .distinct()
    .where(matching({ cluster }))
    .where(contains('namespace', storedText(namespace.toLowerCase())))
    .orderBy('namespace')
    .limit(MAX_NAMESPACES_OFFERED)
    .$castTo<{ namespace: string }>()
    .execute();
  // Sorted again, so that the order does not depend on a database's collation.
  return rows.map((row) => shownText(row.namespace)).sort();
}

/** The row of the volume that had this key, through any merges since. */
async function volumeByKey(db: Database, key: string): Promise<Tables['volumes'] | undefined> {
  const row = await db
    .selectFrom('volumes')
    .selectAll()
    .where('volume_key', '=', key)
    .executeTakeFirst();
  if (row) return row;
  const merge = await db
    .selectFrom('volume_merges')
    .select('into_key')
    .where('volume_key', '=', key)
    .executeTakeFirst();
  return merge && volumeByKey(db, merge.into_key);
}

/** Of the volumes that have had the name, the one with the id; else one that is there, or the last. */
async function volumeAt(
  db: Database,
  { cluster, name, id }: VolumeAddress,
): Promise<Tables['volumes'] | undefined> {
  const hasName = (row: Tables['volumes']): boolean => {
    const volume = summaryOf(row);
    return name === undefined || [volume.name, volume.claim, ...volume.aliases].includes(name);
  };
  const byId = id === undefined ? undefined : await volumeByKey(db, volumeKey(cluster, id));
  if (byId && hasName(byId)) return byId;
  if (name === undefined) return undefined;
  const rows = await db
    .selectFrom('volumes')
    .selectAll()
    .where('cluster', '=', storedText(cluster))
    .where(contains('names', ` ${searchTerm(name)} `))
    .orderBy('log_offset', 'desc')
    .limit(MAX_NAMESAKES)
    .execute();
  const named = rows.filter(hasName);
  return named.find(({ stage }) => stage !== GONE) ?? named[0];
}

function archiveOf(db: Database, cluster: string, partition: number): Archive {
  return {
    entries: async (id) => {
      const rows = await db
        .selectFrom('volume_history')
        .select('body')
        .where('volume_key', '=', volumeKey(cluster, id))
        .where('log_partition', '=', partition)
        .orderBy('log_offset', 'desc')
        .limit(MAX_HISTORY_ROWS)
        .execute();
      const entries = rows.reverse().flatMap(({ body }) => JSON.parse(body) as unknown[]);
      return { entries, isCutShort: rows.length === MAX_HISTORY_ROWS };
    },
    facts: async (offsets) => {
      const rows = await inChunks(offsets, (chunk) =>
        db
          .selectFrom('facts')
          .select(['log_offset', 'body'])
          .where('log_partition', '=', partition)
          .where('log_offset', 'in', chunk),
      );
      return new Map(
        rows.flatMap(({ log_offset, body }) => {
          const decoded = decodeFact(body);
          return 'fact' in decoded ? [[log_offset, decoded.fact] as const] : [];
        }),
      );
    },
    findings: async (ids, volumeIds) => {
      const findings = db.selectFrom('findings').select('body');
      const keys = volumeIds.map((id) => volumeKey(cluster, id));
      const rows = [
        ...(await inChunks(ids, (chunk) => findings.where('id', 'in', chunk))),
        ...(await findings
          .where('volume_key', 'in', keys)
          .orderBy('log_offset', 'desc')
          .limit(MAX_FINDINGS)
          .execute()),
      ];
      const bodies = new Set(rows.map(({ body }) => body));
      return [...bodies].map((body) => findingIn({ body }));
    },
  };
}

export async function readVolume(
  db: Database,
  address: VolumeAddress,
): Promise<VolumeDetail | undefined> {
  const row = await volumeAt(db, address);
  if (!row) return undefined;
  const { cluster } = address;
  const partition = row.log_partition;
  const status = await db
    .selectFrom('clusters')
    .selectAll()
    .where('log_partition', '=', partition)
    .where('cluster_key', '=', clusterKey(cluster))
    .executeTakeFirst();
  const laterBase = await db
    .selectFrom('checkpoints')
    .select('log_offset')
    .where('log_partition', '=', partition)
    .where('is_base', '=', 1)
    .where('log_offset', '>', row.first_offset)
    .executeTakeFirst();
  const archive = archiveOf(db, cluster, partition);
  // The history of a cluster that has been removed stays for the retention.
  const removed = { cluster, isLive: true, isDated: true, clock: null, sources: [] };
  const standing = status ? statusOf(status) : removed;
  const detail = await detailOf(summaryOf(row), row.picture, standing, archive);
  return laterBase ? { ...detail, isCutShort: true } : detail;
}

/** The volumes with open findings that the search matches, closest first. */
async function readHolders(db: Database, { cluster, search }: Filter): Promise<Holder[]> {
  const rows = await db
    .selectFrom('volumes')
    .select(['volume_key', 'stage', 'body', 'picture'])
    .where('rules', '!=', NO_RULES)
    .where(matching({ cluster, search }))
    .orderBy(rankUnder({ search }))
    .orderBy('volume_key')
    .limit(MAX_HOLDERS)
    .execute();
  return rows.map((row) => {
    const { instances = [] } = pictureEntrySchema.parse(JSON.parse(row.picture));
    const findingIds = instances.flatMap(({ findings = [] }) => findings);
    return { volumeKey: row.volume_key, volume: summaryOf(row), findingIds };
  });
}

/** The findings that the query is for, in the order to show. */
async function readFindingRows(db: Database, query: FindingQuery): Promise<(Ranked & Groupable)[]> {
  const { status, rule, search } = query;
  const holders = search && status === 'open' ? await readHolders(db, query) : [];
  const rows = await db
    .selectFrom('findings')
    .select(['id', 'cluster', 'status', 'severity', 'certainty', 'since', 'node', 'driver'])
    .select(['incident', 'volume_key as volumeKey'])
    .$if(search !== undefined, (select) => select.select(sql`coalesce(names, '')`.as('names')))
    .where((where) => where.and(rule ? { status, rule } : { status }))
    // A finding that only its holder leads to does not match by itself.
    .where(matching(holders.length > 0 ? { ...query, search: undefined } : query))
    .$castTo<Ranked & Groupable & { names: string }>()
    .execute();
  rows.sort(worstFirst);
  return search ? searchFindings(rows, holders, parseSearch(search)) : rows;
}

async function countResolved(db: Database, filter: Filter): Promise<number> {
  const { rule } = filter;
  const { count } = await db
    .selectFrom('findings')
    .select((row) => row.fn.countAll<number>().as('count'))
    .where((where) => where.and({ status: 'resolved', ...(rule && { rule }) }))
    .where(matching(filter))
    .executeTakeFirstOrThrow();
  return count;
}

export async function readFindingPage(db: Database, query: FindingQuery): Promise<FindingPage> {
  const page = {
    ...groupFindings(await readFindingRows(db, query), query),
    resolved: await countResolved(db, query),
  };
  const ids = page.groups.flatMap(({ findings }) => findings.map(({ id }) => id));
  const bodies = await inChunks(ids, (chunk) =>
    db.selectFrom('findings').select(['id', 'body']).where('id', 'in', chunk),
  );
  const byId = new Map(
    bodies.map(({ id, body }) => [id, findingBriefSchema.parse(findingIn({ body }))]),
  );
  const groups = page.groups.map(({ shared, count, findings }) => ({
    shared: shared && { ...shared, name: shownText(shared.name) },
    count,
    findings: findings.flatMap(({ id }) => byId.get(id) ?? []),
  }));
  if (!query.by) return { ...page, groups };
  return { ...page, groups, incidents: await readIncidents(db, incidentsOn(page, query)) };
}

async function readIncidents(db: Database, ids: string[]): Promise<IncidentBrief[]> {
  const rows = await inChunks(ids.map(storedText), (chunk) =>
    db.selectFrom('findings').select('body').where('incident', 'in', chunk),
  );
  const findings: Finding[] = [];
  await forEachChunk(rows, (chunk) => findings.push(...chunk.map(findingIn)));
  return incidentsOf(findings).map(briefOf);
}

export async function readFinding(db: Database, id: string): Promise<FindingDetail | undefined> {
  const row = await db
    .selectFrom('findings')
    .select(['body', 'volume_key'])
    .where('id', '=', storedText(id))
    .executeTakeFirst();
  if (!row) return undefined;
  const volume = row.volume_key === null ? undefined : await volumeByKey(db, row.volume_key);
  return {
    finding: findingIn(row),
    volumeId: volume ? volumeSummarySchema.parse(JSON.parse(volume.body)).id : null,
  };
}
