// Pages of findings and incidents, and their history. Only the bodies of one page are read.
import { type Finding, worstFirst } from '../../schemas/finding.js';
import type { Incident } from '../../schemas/incident.js';
import type { HistoryQuery, IncidentHistory, Paging } from '../../schemas/incident-history.js';
import { incidentsOf } from '../diagnosis/incidents.js';
import { historyOf, withSummaries } from '../inspector/incident-history.js';
import { incidentOutlines } from '../inspector/outlines.js';
import { inChunks } from './chunks.js';
import { type FindingFilter, inIncidentsPassing, passing, readOutlines } from './finding-filter.js';
import { readClusters } from './queries.js';
import type { Store } from './store.js';

/** Rows are sorted here and not in SQL, so that the order does not depend on a collation. */
const idsOnPage = (sorted: { id: string }[], { offset = 0, limit = Infinity }: Paging): string[] =>
  sorted.slice(offset, offset + limit).map(({ id }) => id);

async function findingsBy(
  store: Store,
  column: 'id' | 'incident',
  ids: string[],
): Promise<Finding[]> {
  const rows = await store.read((db) =>
    inChunks(ids, (chunk) => db.selectFrom('findings').select('body').where(column, 'in', chunk)),
  );
  return store.damage.findingsIn(rows);
}

export function listFindings(
  store: Store,
  { offset, limit, ...filter }: FindingFilter & Paging,
): Promise<{ total: number; findings: Finding[] }> {
  return store.atomically(async (moment) => {
    const all = await moment.read((db) => readOutlines(db, passing(filter)));
    const ids = idsOnPage(all.sort(worstFirst), { offset, limit });
    return { total: all.length, findings: (await findingsBy(moment, 'id', ids)).sort(worstFirst) };
  });
}

export function listIncidents(
  store: Store,
  { offset, limit, ...filter }: FindingFilter & Paging,
): Promise<{ total: number; incidents: Incident[] }> {
  return store.atomically(async (moment) => {
    const findings = await moment.read((db) => readOutlines(db, inIncidentsPassing(filter)));
    const all = incidentOutlines(findings)
      .map((incident) => ({ ...incident, certainty: 'confirmed' as const }))
      .sort(worstFirst);
    const members = await findingsBy(moment, 'incident', idsOnPage(all, { offset, limit }));
    return { total: all.length, incidents: incidentsOf(members) };
  });
}

export function readIncidentHistory(store: Store, query: HistoryQuery): Promise<IncidentHistory> {
  const { cluster, namespace, from, to } = query;
  const candidates = inIncidentsPassing({ cluster, namespace, from, to });
  return store.atomically(async (moment) => {
    const findings = await moment.read((db) => readOutlines(db, candidates));
    const figures = historyOf(findings, await moment.read(readClusters), query);
    const ids = figures.page.map(({ id }) => id);
    return withSummaries(figures, incidentsOf(await findingsBy(moment, 'incident', ids)));
  });
}
