// As much of findings and incidents as it takes to filter, order and count them.
import { type Finding, isWorse, type Ranked, volumeOf } from '../../schemas/finding.js';
import type { Outcome, PastIncident } from '../../schemas/incident-history.js';
import type { Rule } from '../../schemas/rules.js';

export interface FindingOutline
  extends Ranked,
    Pick<Finding, 'incident' | 'cluster' | 'driver' | 'resolution' | 'resolvedAt'> {
  namespace: string | null;
  volume: string | null;
  /** The node at fault. */
  node: string | null;
}

/** Under these rules, it is the finding's own node that fails at its part. */
const KUBELET_RULES = new Set<Rule>([
  'mount-stalled',
  'unmount-stalled',
  'teardown-stalled',
  'volume-unhealthy',
]);

/** Never a node that waits for the volume, nor one whose trouble is blamed on something else. */
function nodeAtFault({ culprit, rule, heldBy, labels }: Finding): string | null {
  if (culprit?.kind === 'Node') return culprit.name;
  if (culprit?.kind === 'NodePlugin') return culprit.name.split(' on ').at(-1) ?? null;
  if (culprit && culprit.kind !== 'Volume') return null;
  return (KUBELET_RULES.has(rule) ? labels.node : heldBy?.node) ?? null;
}

export const outlineOf = (finding: Finding): FindingOutline => ({
  id: finding.id,
  incident: finding.incident,
  cluster: finding.cluster,
  status: finding.status,
  severity: finding.severity,
  certainty: finding.certainty,
  since: finding.since,
  resolvedAt: finding.resolvedAt,
  resolution: finding.resolution,
  namespace: finding.labels.namespace ?? null,
  volume: volumeOf(finding),
  node: nodeAtFault(finding),
  driver: finding.driver,
});

type Ending = Pick<Finding, 'status' | 'resolution' | 'resolvedAt'>;

const lastEndOf = (findings: Ending[]): string | null =>
  findings.reduce<string | null>(
    (last, { resolvedAt }) => ((resolvedAt ?? '') > (last ?? '') ? resolvedAt : last),
    null,
  );

/** An incident has recovered if what ended it was a recovery, and no finding was lost sight of. */
export function outcomeOf(findings: Ending[]): Outcome {
  if (findings.some(({ status }) => status === 'open')) return 'open';
  if (findings.some(({ resolution }) => resolution === 'expired')) return 'expired';
  const end = lastEndOf(findings);
  const last = findings.filter(({ resolvedAt }) => resolvedAt === end);
  const endsAs = (wanted: Outcome): boolean => last.some(({ resolution }) => resolution === wanted);
  return (['recovered', 'gone'] as const).find(endsAs) ?? 'merged';
}

export interface IncidentOutline extends Omit<PastIncident, 'summary' | 'findings'> {
  status: Finding['status'];
  members: FindingOutline[];
}

function incidentOutline(members: [FindingOutline, ...FindingOutline[]]): IncidentOutline {
  const [{ incident: id, cluster }] = members;
  const outcome = outcomeOf(members);
  const status = outcome === 'open' ? 'open' : 'resolved';
  let severity: Finding['severity'] = 'info';
  let since: string | null = null;
  for (const member of members) {
    if (member.status === status && isWorse(member.severity, severity)) severity = member.severity;
    if (member.since !== null && (since === null || member.since < since)) since = member.since;
  }
  const resolvedAt = status === 'open' ? null : lastEndOf(members);
  return { id, cluster, status, severity, since, resolvedAt, outcome, members };
}

/** They agree with the incidents that `incidentsOf` makes of the whole findings. */
export function incidentOutlines(findings: FindingOutline[]): IncidentOutline[] {
  const members = new Map<string, [FindingOutline, ...FindingOutline[]]>();
  for (const finding of findings) {
    const others = members.get(finding.incident);
    if (others) others.push(finding);
    else members.set(finding.incident, [finding]);
  }
  return [...members.values()].map(incidentOutline);
}
