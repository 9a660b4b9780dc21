// Groups and pages findings. It runs in the server and, for a report, in the page.
import type { Finding, Severity } from '../../schemas/finding.js';
import type { FindingGroup, FindingPage, FindingQuery } from '../../schemas/inspector.js';

const FINDINGS_PER_GROUP = 5;

/** As much of a finding as grouping needs. */
export interface Groupable {
  cluster: string;
  severity: Severity;
  incident: string;
  /** The node to look at: the holder, or else the one on which the step fails. */
  node: string | null;
  driver: string | null;
  /** The same for the findings of one volume. */
  volumeKey: string | number | null;
}

export const culpritOf = ({ labels }: Pick<Finding, 'labels'>): string | null =>
  labels.culprit_node ?? null;

type Shared = NonNullable<FindingGroup['shared']>;

export interface Grouped<Row> extends Omit<FindingPage, 'groups'> {
  groups: (Omit<FindingGroup, 'findings'> & { findings: Row[] })[];
}

/** What each finding shares with another: a node if it can, else a driver. */
function sharing<Row extends Groupable>(rows: Row[]): Map<Row, Shared> {
  const shared = new Map<Row, Shared>();
  for (const by of ['node', 'driver'] as const) {
    const candidates = new Map<string, { group: Shared; members: Row[] }>();
    for (const row of rows) {
      const name = row[by];
      if (name === null || shared.has(row)) continue;
      const key = JSON.stringify([row.cluster, by, name]);
      const candidate = candidates.get(key);
      if (candidate) candidate.members.push(row);
      else candidates.set(key, { group: { key, by, name }, members: [row] });
    }
    for (const { group, members } of candidates.values()) {
      // One volume's troubles say nothing against its driver.
      const distinct = by === 'node' ? members : members.map((row) => row.volumeKey ?? row);
      if (new Set<unknown>(distinct).size > 1) for (const row of members) shared.set(row, group);
    }
  }
  return shared;
}

/** A finding that is alone in its incident stands on its own, unless that incident is asked for. */
function sharingIncident<Row extends Groupable>(rows: Row[], asked?: string): Map<Row, Shared> {
  const firsts = new Map<string, { first: Row; group: Shared }>();
  const shared = new Map<Row, Shared>();
  for (const row of rows) {
    const key = row.incident;
    const known = firsts.get(key) ?? { first: row, group: { key, by: 'incident', name: key } };
    firsts.set(key, known);
    if (known.first !== row || key === asked)
      shared.set(known.first, known.group).set(row, known.group);
  }
  return shared;
}

/** The ids of the incidents that a page is about. */
export function incidentsOn({ groups }: Grouped<unknown>, { group }: FindingQuery): string[] {
  return group === undefined ? groups.flatMap(({ shared }) => shared?.key ?? []) : [group];
}

/** `rows` come in the order to show, and each group stands where its first finding would. */
export function groupFindings<Row extends Groupable>(
  rows: Row[],
  { by, group: key, offset, limit }: Pick<FindingQuery, 'by' | 'group' | 'offset' | 'limit'>,
): Grouped<Row> {
  const sharedBy = by ? sharingIncident(rows, key) : sharing(rows);
  const groups = new Map<Shared | Row, Grouped<Row>['groups'][number]>();
  const severities = { critical: 0, warning: 0, info: 0 };
  for (const row of rows) {
    if (key !== undefined && sharedBy.get(row)?.key !== key) continue;
    severities[row.severity]++;
    const shared = (key === undefined && sharedBy.get(row)) || null;
    const group = groups.get(shared ?? row) ?? { shared, count: 0, findings: [] };
    groups.set(shared ?? row, group);
    if (++group.count <= FINDINGS_PER_GROUP) group.findings.push(row);
  }
  const page = [...groups.values()].slice(offset, offset + limit);
  return { total: groups.size, severities, groups: page };
}
