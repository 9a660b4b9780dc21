// The inspector's questions about findings.
import { findingSchema, type Ranked, worstFirst } from '../../schemas/finding.js';
import {
  type FindingDetail,
  type FindingPage,
  type FindingQuery,
  findingBriefSchema,
  volumeSummarySchema,
} from '../../schemas/inspector.js';
import { type Groupable, groupFindings } from '../inspector/finding-groups.js';
import { inChunks } from './chunks.js';
import { shownText, storedText } from './columns.js';
import { matching } from './filters.js';
import { volumeByKey } from './read-volumes.js';
import type { Database } from './tables.js';

export async function readFindingPage(db: Database, query: FindingQuery): Promise<FindingPage> {
  const { status, rule } = query;
  const rows = await db
    .selectFrom('findings')
    .select(['id', 'cluster', 'status', 'severity', 'certainty', 'since', 'node', 'driver'])
    .select('volume_key as volumeKey')
    .where((where) => where.and(rule ? { status, rule } : { status }))
    .where(matching(query))
    .$castTo<Ranked & Groupable>()
    .execute();
  const page = groupFindings(rows.sort(worstFirst), query);
  const ids = page.groups.flatMap(({ findings }) => findings.map(({ id }) => id));
  const bodies = await inChunks(ids, (chunk) =>
    db.selectFrom('findings').select(['id', 'body']).where('id', 'in', chunk),
  );
  const byId = new Map(
    bodies.map(({ id, body }) => [id, findingBriefSchema.parse(JSON.parse(body))]),
  );
  const groups = page.groups.map(({ shared, count, findings }) => ({
    shared: shared && { ...shared, name: shownText(shared.name) },
    count,
    findings: findings.flatMap(({ id }) => byId.get(id) ?? []),
  }));
  return { ...page, groups };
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
    finding: findingSchema.parse(JSON.parse(row.body)),
    volumeId: volume ? volumeSummarySchema.parse(JSON.parse(volume.body)).id : null,
  };
}
