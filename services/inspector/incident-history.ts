// Counts past incidents. It runs in the server and, for a report, in the page.
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import { byText } from '../../schemas/finding.js';
import type { Incident } from '../../schemas/incident.js';
import type {
  HistoryFilter,
  HistoryQuery,
  IncidentChart,
  IncidentHistory,
  OffenderKind,
  Offenders,
  TimeRange,
} from '../../schemas/incident-history.js';
import type { ClusterStatus } from '../../schemas/inspector.js';
import { type FindingOutline, type IncidentOutline, incidentOutlines } from './outlines.js';

const MAX_OFFENDERS = 10;
const MAX_BUCKETS = 48;
const BUCKET_WIDTHS_MS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
];

const timeText = (atMs: number): string => new Date(atMs).toISOString();

function wasOpen({ status, since, resolvedAt }: FindingOutline, { from, to }: TimeRange): boolean {
  if (since === null) return from === undefined && to === undefined;
  const lastsUntilFrom = from === undefined || status === 'open' || (resolvedAt ?? '') >= from;
  return lastsUntilFrom && (to === undefined || since <= to);
}

const NAME_FILTERS = ['cluster', 'namespace', 'volume', 'node', 'driver'] as const;

const passes = (finding: FindingOutline, filter: HistoryFilter): boolean =>
  wasOpen(finding, filter) &&
  NAME_FILTERS.every((field) => filter[field] === undefined || filter[field] === finding[field]);

/** The newest event time of the chosen cluster, or of any. */
export function latestClock(clusters: ClusterStatus[], chosen?: string): string | undefined {
  return clusters
    .flatMap(({ cluster, isDated, clock }) =>
      isDated && clock && (chosen ?? cluster) === cluster ? clock : [],
    )
    .sort()
    .at(-1);
}

function recoveryOf(incidents: IncidentOutline[]): IncidentHistory['recovery'] {
  const seconds = incidents
    .flatMap(({ outcome, since, resolvedAt }) =>
      outcome === 'recovered' && since && resolvedAt
        ? Math.max(0, Math.floor((Date.parse(resolvedAt) - Date.parse(since)) / SECOND_MS))
        : [],
    )
    .sort((a, b) => a - b);
  if (seconds.length === 0) return null;
  // By nearest rank, so each figure is the time of a real incident.
  const percentile = (percent: number): number =>
    seconds[Math.ceil((percent * seconds.length) / 100) - 1] ?? 0;
  return {
    count: seconds.length,
    medianSeconds: percentile(50),
    p90Seconds: percentile(90),
    longestSeconds: percentile(100),
  };
}

/** `incidents` come newest first. */
function chartOf(incidents: IncidentOutline[], range: TimeRange, clock = ''): IncidentChart | null {
  const starts = incidents.flatMap(({ since }) => since ?? []);
  const [newest, oldest] = [starts[0], starts.at(-1)];
  if (!newest || !oldest) return null;
  const from = range.from ?? oldest;
  const to = range.to ?? [from, newest, clock].reduce((a, b) => (a > b ? a : b));
  const [fromMs, toMs] = [Date.parse(from), Date.parse(to)];
  // Buckets begin at round times, which can take one more.
  const leastMs = (toMs - fromMs) / (MAX_BUCKETS - 1);
  const widthMs =
    BUCKET_WIDTHS_MS.find((ms) => ms >= leastMs) ?? Math.ceil(leastMs / DAY_MS) * DAY_MS;
  const first = Math.floor(fromMs / widthMs);
  const indexOf = (atMs: number): number => Math.floor(atMs / widthMs) - first;
  const buckets = Array.from({ length: indexOf(toMs) + 1 }, (_, index) => ({
    start: timeText((first + index) * widthMs),
    severities: { critical: 0, warning: 0, info: 0 },
  }));
  for (const { since, severity } of incidents) {
    const bucket = since !== null && since >= from && buckets[indexOf(Date.parse(since))];
    if (bucket) bucket.severities[severity]++;
  }
  const begunEarlier = starts.filter((since) => since < from).length;
  return { from, to, bucketSeconds: widthMs / SECOND_MS, buckets, begunEarlier };
}

function offendersOf(kind: OffenderKind, findings: FindingOutline[]): Offenders {
  type Offender = Omit<Offenders['worst'][number], 'incidents'>;
  const all = new Map<string, { offender: Offender; ids: Set<string> }>();
  for (const finding of findings) {
    const name = finding[kind];
    if (!name) continue;
    const offender: Offender = { name };
    if (kind !== 'driver') offender.cluster = finding.cluster;
    // The name of a volume that has no claim, such as a pod's Secret, recurs in other namespaces.
    if (kind === 'volume' && finding.namespace) offender.namespace = finding.namespace;
    const key = JSON.stringify(offender);
    const known = all.get(key) ?? { offender, ids: new Set() };
    all.set(key, known);
    known.ids.add(finding.incident);
  }
  const repeated = [...all]
    .filter(([, { ids }]) => ids.size > 1)
    .sort(([keyA, a], [keyB, b]) => b.ids.size - a.ids.size || byText(keyA, keyB));
  const worst = repeated
    .slice(0, MAX_OFFENDERS)
    .map(([, { offender, ids }]) => ({ ...offender, incidents: ids.size }));
  return { total: repeated.length, worst };
}

/** The history, less the words of the incidents on its page. */
export type HistoryFigures = Omit<IncidentHistory, 'incidents'> & { page: IncidentOutline[] };

/** `findings` must hold all the findings of each incident that passes the filter. */
export function historyOf(
  findings: FindingOutline[],
  clusters: ClusterStatus[],
  query: HistoryQuery,
): HistoryFigures {
  const passing = findings.filter((finding) => passes(finding, query));
  const ids = new Set(passing.map(({ incident }) => incident));
  const incidents = incidentOutlines(findings.filter(({ incident }) => ids.has(incident))).sort(
    (a, b) => byText(b.since ?? '', a.since ?? '') || byText(a.id, b.id),
  );
  const outcomes = { open: 0, recovered: 0, gone: 0, merged: 0, expired: 0 };
  for (const { outcome } of incidents) outcomes[outcome]++;
  return {
    total: incidents.length,
    undated: incidents.filter(({ since }) => since === null).length,
    outcomes,
    recovery: recoveryOf(incidents),
    chart: chartOf(incidents, query, latestClock(clusters, query.cluster)),
    offenders: {
      volume: offendersOf('volume', passing),
      node: offendersOf('node', passing),
      driver: offendersOf('driver', passing),
    },
    page: incidents.slice(query.offset, query.offset + query.limit),
  };
}

/** `worded` holds at least the incidents of the page. */
export function withSummaries(
  { page, ...figures }: HistoryFigures,
  worded: Incident[],
): IncidentHistory {
  const incidents = page.map(({ members, status: _, ...incident }) => ({
    ...incident,
    summary: worded.find(({ id }) => id === incident.id)?.summary ?? '',
    findings: members.length,
  }));
  return { ...figures, incidents };
}
