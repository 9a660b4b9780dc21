// `check -o table`: one line a finding, in kubectl's manner.
import { formatDuration, SECOND_MS } from '../../schemas/duration.js';
import type { Finding } from '../../schemas/finding.js';
import { printable } from '../program/terminal.js';

const COLUMN_GAP = '   ';

function ageOf({ since, resolvedAt, lastedSeconds }: Finding, endAt?: number): string | null {
  const untilAt = resolvedAt ? Date.parse(resolvedAt) : endAt;
  if (since && untilAt !== undefined) return formatDuration(untilAt - Date.parse(since));
  return lastedSeconds ? formatDuration(lastedSeconds * SECOND_MS) : null;
}

const statusOf = ({ status, certainty }: Finding): string =>
  status === 'open' && certainty === 'suspected' ? certainty : status;

/** Only the last column has spaces, so that `awk` and `cut` can take the others. */
export function formatTable(findings: Finding[], endAt: ReadonlyMap<string, number>): string {
  if (findings.length === 0) return '';
  const columns: Record<string, (finding: Finding) => string | null | undefined> = {
    ...(new Set(findings.map(({ cluster }) => cluster)).size > 1 && {
      CLUSTER: ({ cluster }: Finding): string => cluster,
    }),
    SEVERITY: ({ severity }) => severity,
    STATUS: statusOf,
    RULE: ({ rule }) => rule,
    NAMESPACE: ({ labels }) => labels.namespace,
    CLAIM: ({ claim }) => claim?.slice(claim.indexOf('/') + 1),
    VOLUME: ({ volume }) => volume.name,
    NODE: ({ labels }) => labels.node,
    AGE: (finding) => ageOf(finding, endAt.get(finding.cluster)),
  };
  const cells = Object.entries(columns).map(([title, read]) => {
    const values = findings.map((each) => printable(read(each) || '<none>').replace(/\s/g, '_'));
    const width = values.reduce((most, { length }) => Math.max(most, length), title.length);
    return [title, ...values].map((value) => value.padEnd(width));
  });
  return ['SUMMARY', ...findings.map(({ summary }) => printable(summary))]
    .map((last, row) => `${[...cells.map((column) => column[row]), last].join(COLUMN_GAP)}\n`)
    .join('');
}
