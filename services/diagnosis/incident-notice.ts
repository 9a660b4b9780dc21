// An incident as Alertmanager and the webhook are told of it.
import { type Finding, isWorse } from '../../schemas/finding.js';
import { briefOf, type IncidentNotice } from '../../schemas/incident.js';
import { incidentOf } from './incidents.js';

/** These say which finding it is. An alert that had them would be a new one when another joins. */
const OWN_LABELS = new Set([
  'rule',
  'volume',
  'namespace',
  'node',
  'pod',
  'snapshot',
  'source',
  'culprit_node',
]);

/** The labels that an incident's open findings share, with its id and its present severity. */
export function incidentLabels(open: Finding[]): IncidentNotice['labels'] {
  const [{ labels, cluster, incident }] = open as [Finding];
  const shared = Object.entries(labels).filter(
    ([name, value]) => !OWN_LABELS.has(name) && open.every((each) => each.labels[name] === value),
  );
  const { severity } = open.reduce((worst, each) =>
    isWorse(each.severity, worst.severity) ? each : worst,
  );
  return { ...Object.fromEntries(shared), cluster, incident, severity };
}

export function noticeOf(findings: Finding[]): IncidentNotice {
  const isConfirmed = findings.some(({ certainty }) => certainty === 'confirmed');
  const raised = findings.flatMap(({ raisedAt }) => raisedAt ?? []);
  return {
    ...briefOf(incidentOf(findings)),
    certainty: isConfirmed ? 'confirmed' : 'suspected',
    raisedAt: raised.sort().at(-1) ?? null,
    mergedInto: null,
    labels: incidentLabels(findings),
  };
}
