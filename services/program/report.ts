import { formatDuration } from '../../schemas/duration.js';
import {
  type Evidence,
  type Finding,
  findingSchema,
  type Severity,
  worstFirst,
} from '../../schemas/finding.js';
import { counted, printable, printableJson, wantsColor } from './terminal.js';

const MAX_NAMES = 5;
const MAX_EVIDENCE = 3;
const MAX_EVIDENCE_CHARS = 300;
const LABEL_WIDTH = 10;

const BOLD = 1;
const SEVERITY_COLOR: Record<Severity, number> = { critical: 31, warning: 33, info: 36 };

export interface ReportOptions {
  /** Defaults to what stdout supports. */
  color?: boolean;
  /** Where the input ends for each cluster, to say how long each open finding has lasted. */
  endAt?: ReadonlyMap<string, number>;
}

/** Findings for a person, worst first. Ends with a newline, unless there are none. */
export function formatFindings(findings: Finding[], options: ReportOptions = {}): string {
  const color = options.color ?? wantsColor();
  const paint = (code: number, text: string): string =>
    color ? `\u001b[${code}m${text}\u001b[0m` : text;
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  const manyClusters = new Set(findings.map((finding) => finding.cluster)).size > 1;
  const sorted = findings.toSorted(worstFirst);

  const blocks = sorted
    .filter((finding) => finding.status === 'open')
    .map((finding) => {
      const severity = paint(SEVERITY_COLOR[finding.severity], finding.severity.toUpperCase());
      const doubt = finding.certainty === 'suspected' ? ' (suspected)' : '';
      return [
        `${severity} ${paint(BOLD, finding.rule)}${doubt}: ${printable(finding.summary)}`,
        ...row('Cluster', manyClusters ? finding.cluster : null),
        ...details(finding, byId.get(finding.causedBy ?? ''), options.endAt?.get(finding.cluster)),
      ].join('\n');
    });
  const resolved = sorted
    .filter((finding) => finding.status === 'resolved')
    .map((finding) => printable(resolvedLine(finding, manyClusters)));
  if (resolved.length > 0) blocks.push([paint(BOLD, 'Resolved'), ...resolved].join('\n'));
  return blocks.map((block) => `${block}\n`).join('\n');
}

function details(finding: Finding, causedBy: Finding | undefined, nowAt?: number): string[] {
  const { volume, driver, workload, since } = finding;
  const lastedMs = since && nowAt !== undefined ? nowAt - Date.parse(since) : 0;
  return [
    ...row('Volume', noted(volume.name, driver)),
    ...row('Or', names(finding.otherVolumes)),
    ...row('Claim', finding.claim),
    ...row('Pods', noted(names(finding.pods), workload)),
    ...row('Nodes', names(finding.nodes)),
    ...row('Held by', holder(finding.heldBy)),
    ...row('Since', noted(wholeSeconds(since), lastedMs > 0 ? formatDuration(lastedMs) : null)),
    ...row('Lasted', finding.lastedSeconds ? formatDuration(finding.lastedSeconds * 1000) : null),
    ...row('Cause', finding.cause),
    ...row('Caused by', causedBy && `${causedBy.rule}: ${causedBy.summary}`),
    ...row('Evidence', ...evidenceLines(finding.evidence)),
    ...row(
      'Next',
      ...finding.nextSteps.flatMap(({ text, command, risk }, index) => [
        `${index + 1}. ${text}`,
        command && `   $ ${command}`,
        risk && `   Risk: ${risk}`,
      ]),
    ),
  ];
}

/** Labelled lines; a label with nothing to say is left out. */
function row(label: string, ...values: (string | null | undefined)[]): string[] {
  return values
    .filter((value): value is string => Boolean(value))
    .map((value, index) => `  ${(index ? '' : label).padEnd(LABEL_WIDTH)} ${printable(value)}`);
}

/** Kubelet puts the real error last, so the middle goes. */
function shortened(text: string): string {
  if (text.length <= MAX_EVIDENCE_CHARS) return text;
  return `${text.slice(0, MAX_EVIDENCE_CHARS / 3)} ... ${text.slice((-MAX_EVIDENCE_CHARS * 2) / 3)}`;
}

/** Messages come before the states of objects, and say more. */
function evidenceLines(evidence: Evidence[]): string[] {
  const hidden = evidence.length - MAX_EVIDENCE;
  const shown = evidence.slice(0, MAX_EVIDENCE);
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
    `  ${finding.rule} ${noted(subject, withCluster ? finding.cluster : null)}:`,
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

/** Findings for a person, closed by a count so that having none is said too. */
export function formatReport(findings: Finding[]): string {
  const open = findings.filter((finding) => finding.status === 'open').length;
  const count = `${counted(open, 'open finding')}, ${findings.length - open} resolved.\n`;
  return findings.length === 0 ? count : `${formatFindings(findings)}\n${count}`;
}

/** The document that the API answers and `replay --json` prints. */
export function encodeFindings(findings: Finding[]): string {
  // Parsing puts the keys in the schema's order.
  const ordered = findings.map((finding) => findingSchema.parse(finding)).sort(worstFirst);
  return `${printableJson({ findings: ordered })}\n`;
}
