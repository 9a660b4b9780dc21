// One incident as Markdown. It runs in the server and, for a report, in the page.
import { formatDuration, SECOND_MS } from '../../schemas/duration.js';
import { type Finding, type NextStep, workloadOf, worstFirst } from '../../schemas/finding.js';
import type { Incident } from '../../schemas/incident.js';
import type { Outcome } from '../../schemas/incident-history.js';
import type { ClusterStatus } from '../../schemas/inspector.js';
import { latestClock } from './incident-history.js';
import { codeBlock, inlineText, table } from './markdown.js';
import { outcomeOf } from './outlines.js';

const MAX_FINDINGS = 25;
const MAX_EVIDENCE_PER_FINDING = 10;
const MAX_NAMES = 20;

const OUTCOMES: Record<Outcome, string> = {
  open: 'Still open',
  recovered: 'Recovered',
  gone: 'Ended when its subject was deleted',
  merged: 'Merged into another finding',
  expired: 'Expired with no sign of recovery',
};

const timeText = (iso: string): string => iso.slice(0, 19).replace('T', ' ');
const utc = (iso: string | null | undefined): string => (iso ? `${timeText(iso)} UTC` : '');

function listed(names: (string | null)[]): string {
  const all = [...new Set(names)].filter((name) => name !== null).sort();
  const shown = all.slice(0, MAX_NAMES).map(inlineText).join(', ');
  return all.length > MAX_NAMES ? `${shown} and ${all.length - MAX_NAMES} more` : shown;
}

/** Leaves out what is not known. The values hold Markdown. */
const facts = (all: Record<string, string>): string =>
  Object.entries(all)
    .flatMap(([label, value]) => (value ? `- **${label}:** ${value}` : []))
    .join('\n');

function durationOf(incident: Incident, findings: Finding[], clock: string | undefined): string {
  const until = incident.status === 'open' ? clock : incident.resolvedAt;
  if (incident.since && until) {
    const duration = formatDuration(Date.parse(until) - Date.parse(incident.since));
    return incident.status === 'open' ? `${duration}, as of ${utc(until)}` : duration;
  }
  const seconds = findings.reduce((most, each) => Math.max(most, each.lastedSeconds ?? 0), 0);
  return seconds > 0 ? `at least ${formatDuration(seconds * SECOND_MS)}` : '';
}

function overview(incident: Incident, findings: Finding[], clock: string | undefined): string {
  const [firstRaisedAt] = findings.flatMap(({ raisedAt }) => raisedAt ?? []).sort();
  return facts({
    Incident: inlineText(incident.id),
    Cluster: inlineText(incident.cluster),
    Severity: incident.severity,
    Outcome: OUTCOMES[outcomeOf(findings)],
    Began: utc(incident.since),
    Detected: utc(firstRaisedAt),
    Ended: utc(incident.resolvedAt),
    Duration: durationOf(incident, findings, clock),
  });
}

const impact = (findings: Finding[]): string =>
  facts({
    Findings: String(findings.length),
    Workloads: listed(findings.map(workloadOf)),
    Claims: listed(findings.map(({ claim }) => claim)),
    Volumes: listed(findings.map(({ volume }) => volume.name)),
    Pods: listed(findings.flatMap(({ pods }) => pods)),
    Nodes: listed(findings.flatMap(({ nodes }) => nodes)),
    Drivers: listed(findings.map(({ driver }) => driver)),
  });

/** The root first, then by age. A sample keeps those that began and ended the incident. */
function findingsToTell(incident: Incident, findings: Finding[]): Finding[] {
  const ranked = findings.toSorted(worstFirst);
  const root = ranked.find(({ id }) => id === incident.findings[0]);
  const first = ranked.find(({ since }) => since === incident.since);
  const last = ranked.find(({ resolvedAt }) => resolvedAt === incident.resolvedAt);
  const placeOf = (finding: Finding): number =>
    finding === root ? -1 : Date.parse(finding.since ?? '') || 0;
  return [...new Set([root, first, last, ...ranked])]
    .filter((finding) => finding !== undefined)
    .slice(0, MAX_FINDINGS)
    .sort((a, b) => placeOf(a) - placeOf(b));
}

/** What happened to a finding, in Markdown. */
function eventsOf(finding: Finding): [at: string | null, what: string][] {
  const { since, raisedAt, resolvedAt, resolution, evidence, rule, severity } = finding;
  const verdicts: [string | null, string][] = [
    [since, `**Began:** ${inlineText(finding.summary)}`],
    [raisedAt, `**Raised** as ${rule} (${severity})`],
    [resolvedAt, `**${OUTCOMES[resolution ?? 'open']}**`],
  ];
  return [
    ...evidence
      .slice(0, MAX_EVIDENCE_PER_FINDING)
      .map(({ at, text }): [string | null, string] => [at, inlineText(text)]),
    ...verdicts.filter(([at]) => at !== null),
  ];
}

/** What several findings have in common is one row. What has no time comes last. */
function timeline(findings: Finding[]): string {
  const rows = new Map<string, { at: string | null; what: string; numbers: Set<number> }>();
  for (const [index, finding] of findings.entries()) {
    for (const [at, what] of eventsOf(finding)) {
      const row = rows.get(`${at} ${what}`) ?? { at, what, numbers: new Set() };
      rows.set(`${at} ${what}`, row);
      row.numbers.add(index + 1);
    }
  }
  const atMs = (at: string | null): number => (at ? Date.parse(at) : Number.MAX_SAFE_INTEGER);
  return table(
    ['Time (UTC)', 'Finding', 'What happened'],
    [...rows.values()]
      .sort((a, b) => atMs(a.at) - atMs(b.at))
      .map(({ at, what, numbers }) => [
        at ? timeText(at) : 'Unknown',
        [...numbers].join(', '),
        what,
      ]),
  );
}

const findingTable = (findings: Finding[]): string =>
  table(
    ['Finding', 'Rule', 'Outcome', 'Summary', 'Cause'],
    findings.map((finding, index) => [
      `${index + 1} (${inlineText(finding.id)})`,
      finding.certainty === 'suspected' ? `${finding.rule}, suspected` : finding.rule,
      OUTCOMES[finding.resolution ?? 'open'],
      inlineText(finding.summary),
      inlineText(finding.cause ?? 'Not known.'),
    ]),
  );

function step({ text, command, risk }: NextStep, index: number): string {
  const marker = `${index + 1}. `;
  const details = [
    ...(risk ? ['', `**Risk:** ${inlineText(risk)}`] : []),
    ...(command ? ['', ...codeBlock(command)] : []),
  ];
  const indented = details.map((line) => line && ' '.repeat(marker.length) + line);
  return [marker + inlineText(text), ...indented].join('\n');
}

/** `findings` are all of the incident's. */
export function postmortemOf(
  incident: Incident,
  findings: Finding[],
  clusters: ClusterStatus[],
): string {
  const { summary, cause, culprit, nextSteps, runbookUrl } = incident;
  const told = findingsToTell(incident, findings);
  const blocks = [
    `# ${inlineText(summary)}`,
    overview(incident, findings, latestClock(clusters, incident.cluster)),
    '## Cause',
    cause !== null &&
      incident.status === 'resolved' &&
      'As volstate put it while the incident was open:',
    inlineText(cause ?? 'The input does not show the cause.'),
    facts({
      'Blamed on': inlineText(`${culprit.kind} ${culprit.name}`),
      Runbook: inlineText(runbookUrl ?? ''),
    }),
    '## Impact',
    impact(findings),
    '## Timeline',
    told.length < findings.length &&
      `This timeline and the table after it cover ${told.length} of the ${findings.length} findings.`,
    timeline(told),
    '## Findings',
    findingTable(told),
    nextSteps.length > 0 && '## Steps that volstate advised',
    ...nextSteps.map(step),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
