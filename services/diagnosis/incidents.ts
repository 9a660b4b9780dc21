// Puts incidents into words. Which findings belong together is the monitor's decision.
import { runbookOf } from '../../machines/rules/index.js';
import {
  type Culprit,
  type Finding,
  rankOf,
  volumeOf,
  workloadOf,
  worstFirst,
} from '../../schemas/finding.js';
import type { Incident } from '../../schemas/incident.js';
import { counted } from '../program/terminal.js';
import { incidentSteps } from './incident-steps.js';

const distinct = (names: (string | null | undefined)[]): string[] => [
  ...new Set(names.filter((name) => typeof name === 'string')),
];

/** These say least of a driver that fails at everything. */
const SIDECAR_RULES = new Set(['resize-stalled', 'modify-stalled', 'snapshot-stalled']);

/** Orders findings by how well they explain their incident. */
function rootFirst(a: Finding, b: Finding): number {
  const lastIf = (holds: (finding: Finding) => boolean): number =>
    Number(holds(a)) - Number(holds(b));
  return (
    // A finding that ended before its incident was blamed on more still has the narrower culprit.
    rankOf(b.culprit) - rankOf(a.culprit) ||
    lastIf(({ resolution }) => resolution === 'merged') ||
    lastIf(({ causedBy }) => causedBy !== null) ||
    lastIf(({ cause, rule }) => cause === null || cause === runbookOf(rule).usualCause) ||
    lastIf(({ culprit, cause }) => culprit?.kind === 'Node' && !cause?.includes(culprit.name)) ||
    lastIf(({ rule }) => SIDECAR_RULES.has(rule)) ||
    worstFirst(a, b)
  );
}

function culpritOf(root: Finding): Culprit {
  if (root.culprit) return root.culprit;
  if (root.rule === 'source-silent') return { kind: 'Source', name: root.labels.source ?? '' };
  const name = root.volume.name ?? root.claim;
  const [pod] = root.pods;
  return name === null && pod ? { kind: 'Pod', name: pod } : { kind: 'Volume', name: name ?? '' };
}

/** What is wrong with the culprit. Nothing where the root finding's summary says it better. */
function faultOf({ kind, name }: Culprit, findings: Finding[]): string | undefined {
  /** The first of these that a finding's cause says of the culprit. */
  const said = (subject: string, ...faults: string[]): string | undefined =>
    faults.find((fault) => findings.some(({ cause }) => cause?.includes(`${subject} ${fault}`)));
  switch (kind) {
    case 'Source':
    case 'Volume':
      return undefined;
    case 'Node':
      return `Node ${name} ${said(name, 'is deleted', 'is not Ready') ?? 'cannot serve its volumes'}`;
    case 'NodePlugin':
      return `The node plugin of ${name} is failing`;
    case 'Driver':
      return `Driver ${name} or its storage system is failing`;
    case 'Controller':
      return `The ${name} is not running`;
    case 'Workload': {
      const isLosingClaims = findings.some(({ rule }) => rule === 'claim-deleted-in-use');
      const fault = isLosingClaims ? 'still uses claims that were deleted' : 'is stuck';
      return `${name.replace(/^(.*)\/(.*)\/(.*)$/, '$2 $1/$3')} ${fault}`;
    }
    case 'Pod':
      return `Pod ${name} is stuck`;
    default:
      return `${kind} ${name} ${said(name.replace(/.*\//, ''), 'does not exist') ?? 'cannot be used'}`;
  }
}

function summaryOf(culprit: Culprit, root: Finding, findings: Finding[]): string {
  if (findings.length === 1) return root.summary;
  const fault = faultOf(culprit, findings);
  if (!fault) return root.summary;
  const count = (noun: string, names: (string | null)[]): string[] => {
    const { length } = distinct(names);
    return length === 0 ? [] : [counted(length, noun)];
  };
  // The pods of a volume whose snapshot fails run on.
  const onNodes = findings.filter(({ rule }) => rule !== 'snapshot-stalled');
  const pods = onNodes.flatMap(({ pods }) => pods);
  const nodes = onNodes.flatMap(({ nodes }) => nodes);
  const affected = [...count('volume', findings.map(volumeOf)), ...count('pod', pods)];
  const [node, other] = culprit.kind === 'Driver' ? distinct(nodes) : [];
  const spread = other ? count('node', nodes) : node ? [node] : [];
  if (affected.length === 0) return fault;
  return `${fault}, which affects ${[affected.join(' and '), ...spread].join(' on ')}`;
}

/** Whoever is paged for a critical incident must read what makes it so. `findings` come worst first. */
function dangerIn(root: Finding, findings: Finding[]): string {
  const [worst, ...others] = findings.filter(({ severity }) => severity === 'critical');
  if (!worst || root.severity === 'critical') return '';
  return `. Critical: ${worst.summary}${others.length > 0 ? ` (and ${others.length} more)` : ''}`;
}

/** The incident of these findings, of which there is at least one. */
export function incidentOf(members: Finding[]): Incident {
  const all = members.toSorted(worstFirst);
  const open = all.filter(({ status }) => status === 'open');
  const current = open.length > 0 ? open : all;
  const root = current.reduce((best, each) => (rootFirst(each, best) < 0 ? each : best));
  const culprit = culpritOf(root);
  const times = (field: 'since' | 'resolvedAt'): string[] =>
    distinct(all.map((finding) => finding[field])).sort();
  return {
    id: root.incident,
    cluster: root.cluster,
    severity: (current[0] ?? root).severity,
    status: root.status,
    summary: summaryOf(culprit, root, current) + dangerIn(root, current),
    cause: root.cause,
    culprit,
    since: times('since')[0] ?? null,
    resolvedAt: open.length > 0 ? null : (times('resolvedAt').at(-1) ?? null),
    workloads: distinct(current.map(workloadOf)).sort(),
    findings: distinct([root.id, ...all.map(({ id }) => id)]),
    nextSteps: incidentSteps(root, current),
    ...(root.runbookUrl && { runbookUrl: root.runbookUrl }),
  };
}

/** The findings of each incident, by its id. */
export function byIncident(findings: Iterable<Finding>): Map<string, Finding[]> {
  const members = new Map<string, Finding[]>();
  for (const finding of findings) {
    const others = members.get(finding.incident);
    if (others) others.push(finding);
    else members.set(finding.incident, [finding]);
  }
  return members;
}

/** Worst first: open, then severe, then old. */
export function incidentsOf(findings: Finding[]): Incident[] {
  return [...byIncident(findings).values()]
    .map(incidentOf)
    .sort((a, b) => worstFirst({ ...a, certainty: 'confirmed' }, { ...b, certainty: 'confirmed' }));
}
