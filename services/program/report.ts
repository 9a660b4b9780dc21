import { formatDuration } from '../../schemas/duration.js';
import {
  type Evidence,
  type Finding,
  findingSchema,
  type NextStep,
  type Severity,
  worstFirst,
} from '../../schemas/finding.js';
import type { Incident } from '../../schemas/incident.js';
import { counted, printable, printableJson, wantsColor } from './terminal.js';

const MAX_NAMES = 5;
const MAX_EVIDENCE = 3;
const MAX_EVIDENCE_CHARS = 300;
const MAX_FINDINGS = 8;
const MAX_RESOLVED = 20;
const LABEL_WIDTH = 10;

const BOLD = 1;
const SEVERITY_COLOR: Record<Severity, number> = { critical: 31, warning: 33, info: 36 };

export interface ReportOptions {
  /** Defaults to what stdout supports. */
  color?: boolean;
  /** Where the input ends for each cluster, to say how long each open finding has lasted. */
  endAt?: ReadonlyMap<string, number>;
  /** Prints every finding in full. */
  all?: boolean;
  /** Where to find those that a sample leaves out. */
  rest?: string;
  /** The times' year is only a guess. */
  hidesYear?: boolean;
}

/** Incidents for a person, in the order given. Ends with a newline, unless there are none. */
export function formatIncidents(
  findings: Finding[],
  incidents: Incident[],
  { color = wantsColor(), endAt, all, rest = 'with --all', hidesYear }: ReportOptions = {},
): string {
  const paint = (code: number, text: string): string =>
    color ? `\u001b[${code}m${text}\u001b[0m` : text;
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  const manyClusters = new Set(findings.map((finding) => finding.cluster)).size > 1;

  const heading = (about: Finding | Incident, title: string, isInDoubt: boolean): string[] => {
    const severity = paint(SEVERITY_COLOR[about.severity], about.severity.toUpperCase());
    const doubt = isInDoubt ? ' (suspected)' : '';
    return [
      `${severity} ${paint(BOLD, title)}${doubt}: ${printable(about.summary)}`,
      ...row('Cluster', manyClusters ? about.cluster : null),
    ];
  };
  const findingBlock = (finding: Finding): string[] => [
    ...heading(finding, finding.rule, isSuspected(finding)),
    ...details(finding, byId.get(finding.causedBy ?? ''), endAt?.get(finding.cluster)),
  ];
  const listed = (some: Finding[], most: number, line: (finding: Finding) => string): string[] => {
    const shown = all ? some : sampleOf(some, most);
    const hidden = some.length - shown.length;
    return [...shown.map(line), ...(hidden > 0 ? [`and ${hidden} more ${rest}`] : [])];
  };

  const blocks = incidents.flatMap((incident) => {
    const open = incident.findings
      .flatMap((id) => byId.get(id) ?? [])
      .filter(({ status }) => status === 'open');
    const [root] = open;
    if (!root || open.length === 1) return open.map(findingBlock);
    const isOneVolume = incident.culprit.kind === 'Volume';
    const overview = [
      ...(isOneVolume && root.severity === incident.severity
        ? heading(incident, root.rule, isSuspected(root))
        : heading(incident, 'incident', open.every(isSuspected))),
      ...row('Cause', incident.cause),
      ...row('Held by', isOneVolume ? holder(root.heldBy) : null),
      ...row('Since', sinceText(incident.since, endAt?.get(incident.cluster))),
      ...row('Workloads', names(incident.workloads)),
      ...row('Findings', all ? [`${open.length}, below`] : listed(open, MAX_FINDINGS, openLine)),
      ...row('Evidence', evidenceLines(root.evidence)),
      ...row('Next', stepLines(incident.nextSteps)),
      ...row('Runbook', incident.runbookUrl),
    ];
    // Data is at risk there, and the root finding's cause and steps do not speak of that.
    const grave = firstOfEachRule(open).filter((each) => each !== root && isCritical(each));
    return [overview, ...(all ? open : grave).map(findingBlock)];
  });
  const resolved = findings.filter(({ status }) => status === 'resolved').sort(worstFirst);
  if (resolved.length > 0) {
    const lines = listed(resolved, MAX_RESOLVED, (each) => resolvedLine(each, manyClusters));
    blocks.push([paint(BOLD, 'Resolved'), ...lines.map((line) => `  ${printable(line)}`)]);
  }
  return withYear(blocks.map((block) => `${block.join('\n')}\n`).join('\n'), hidesYear);
}

/** A time in this report's own words, and not in a message that it quotes. */
const OWN_TIME =
  /(^ {2}Since {6}|^ {15}at .* \(|: \w+ at |at about )\d{4}-(\d\d-\d\d)T([\d:]{8})Z/gm;

const withYear = (text: string, hidesYear: boolean | undefined): string =>
  hidesYear ? text.replace(OWN_TIME, '$1$2 $3') : text;

/** Empty if there are none. */
export function formatNotUnderstood(
  warnings: Evidence[],
  { all, hidesYear }: ReportOptions,
): string {
  if (warnings.length === 0) return '';
  const lines = row('Warning', evidenceLines(warnings, all ? warnings.length : MAX_FINDINGS));
  return withYear(`Not understood\n${lines.join('\n')}\n`, hidesYear);
}

const isSuspected = ({ certainty }: Finding): boolean => certainty === 'suspected';
const isCritical = ({ severity }: Finding): boolean => severity === 'critical';

/** One for each severity that the rule has among them. */
function firstOfEachRule(findings: Finding[]): Finding[] {
  const seen = new Set<string>();
  return findings.filter(
    ({ rule, severity }) => !seen.has(rule + severity) && seen.add(rule + severity),
  );
}

/** Every critical finding, and up to `most` others: first one of each rule. */
function sampleOf(findings: Finding[], most: number): Finding[] {
  const varied = [...new Set([...firstOfEachRule(findings), ...findings])];
  const sample = new Set([...findings.filter(isCritical), ...varied.slice(0, most)]);
  return findings.filter((finding) => sample.has(finding));
}

function openLine(finding: Finding): string {
  const { rule, summary, claim } = finding;
  const title = `${isCritical(finding) ? 'CRITICAL ' : ''}${rule}${isSuspected(finding) ? ' (suspected)' : ''}`;
  return `${title}: ${noted(summary, claim && !summary.includes(claim) ? `claim ${claim}` : null)}`;
}

function sinceText(since: string | null, nowAt: number | undefined): string | null {
  const lastedMs = since && nowAt !== undefined ? nowAt - Date.parse(since) : 0;
  return noted(wholeSeconds(since), lastedMs > 0 ? formatDuration(lastedMs) : null);
}

export const stepLines = (steps: NextStep[]): (string | null)[] =>
  steps.flatMap(({ text, command, risk }, index) => [
    `${index + 1}. ${text}`,
    command && `   $ ${command}`,
    risk && `   Risk: ${risk}`,
  ]);

function details(finding: Finding, causedBy: Finding | undefined, nowAt?: number): string[] {
  const { volume, driver, workload, since } = finding;
  return [
    ...row('Volume', noted(volume.name, driver)),
    ...row('Or', names(finding.otherVolumes)),
    ...row('Claim', finding.claim),
    ...row('Pods', noted(names(finding.pods), workload)),
    ...row('Nodes', names(finding.nodes)),
    ...row('Held by', holder(finding.heldBy)),
    ...row('Since', sinceText(since, nowAt)),
    ...row('Lasted', finding.lastedSeconds ? formatDuration(finding.lastedSeconds * 1000) : null),
    ...row('Cause', finding.cause),
    ...row('Caused by', causedBy && `${causedBy.rule}: ${causedBy.summary}`),
    ...row('Evidence', evidenceLines(finding.evidence)),
    ...row('Next', stepLines(finding.nextSteps)),
    ...row('Runbook', finding.runbookUrl),
  ];
}

/** Labelled lines; a label with nothing to say is left out. */
export function row(
  label: string,
  values: (string | null)[] | string | null | undefined,
): string[] {
  return [values]
    .flat()
    .filter((value): value is string => Boolean(value))
    .map((value, index) => `  ${(index ? '' : label).padEnd(LABEL_WIDTH)} ${printable(value)}`);
}

/** Kubelet puts the real error last, so the middle goes. */
function shortened(text: string): string {
  if (text.length <= MAX_EVIDENCE_CHARS) return text;
  return `${text.slice(0, MAX_EVIDENCE_CHARS / 3)} ... ${text.slice((-MAX_EVIDENCE_CHARS * 2) / 3)}`;
}

/** Messages come before the states of objects, and say more. */
function evidenceLines(evidence: Evidence[], most = MAX_EVIDENCE): string[] {
  const hidden = evidence.length - most;
  const shown = evidence.slice(0, most);
  const lines = shown.flatMap(({ source, line, at, text }) => [
    shortened(text),
    `  at ${noted(line === null ? source : `${source}:${line}`, wholeSeconds(at))}`,
  ]);
  return hidden > 0 ? [...lines, `and ${hidden} more in the JSON form`] : lines;
}

function holder(heldBy: Finding['heldBy']): string {
  if (!heldBy) return '';
  const { node, instance, pods } = heldBy;
  return [
    node && `node ${node}`,
    instance && instance !== node && `instance ${instance}`,
    pods.length > 0 && `${pods.length > 1 ? 'pods' : 'pod'} ${names(pods)}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function resolvedLine(finding: Finding, withCluster: boolean): string {
  const { since, resolvedAt } = finding;
  const subject = finding.claim ?? finding.volume.name ?? finding.pods[0] ?? finding.summary;
  const lasted = since && resolvedAt && formatDuration(Date.parse(resolvedAt) - Date.parse(since));
  return [
    `${finding.rule} ${noted(subject, withCluster ? finding.cluster : null)}:`,
    finding.resolution ?? 'resolved',
    resolvedAt && `at ${wholeSeconds(resolvedAt)}`,
    lasted && `after ${lasted}`,
  ]
    .filter(Boolean)
    .join(' ');
}

function names(all: string[]): string {
  const shown = all.slice(0, MAX_NAMES).join(', ');
  return all.length > MAX_NAMES ? `${shown} and ${all.length - MAX_NAMES} more` : shown;
}

function noted(text: string | null, note: string | null): string | null {
  return text && note ? `${text} (${note})` : text;
}

function wholeSeconds(time: string | null): string | null {
  return time?.replace(/\.\d+Z$/, 'Z') ?? null;
}

/** Incidents for a person, closed by a count so that having none is said too. */
export function formatReport(
  findings: Finding[],
  incidents: Incident[],
  options?: ReportOptions,
): string {
  const open = findings.filter((finding) => finding.status === 'open').length;
  const count = `${counted(open, 'open finding')}, ${findings.length - open} resolved.\n`;
  return findings.length === 0
    ? count
    : `${formatIncidents(findings, incidents, options)}\n${count}`;
}

/** The document that the API answers and `replay --json` prints. */
export function encodeFindings(findings: Finding[]): string {
  // Parsing puts the keys in the schema's order.
  const ordered = findings.map((finding) => findingSchema.parse(finding)).sort(worstFirst);
  return `${printableJson({ findings: ordered })}\n`;
}
