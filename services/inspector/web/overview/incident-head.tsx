import type { VNode } from 'preact';
import type { IncidentBrief } from '../../../../schemas/incident.js';
import { SeverityBadge } from '../badges.js';
import { Steps } from '../finding-card.js';
import { withWholeNames } from '../finding-text.js';
import { formatCount } from '../format.js';
import { ExportButton } from '../history/export-button.js';
import { useLinks } from '../scope.js';
import { Fact } from './rows.js';

const WORKLOADS_SHOWN = 3;

/** What stands above an incident's findings: who is to blame, why, and what to do. */
export function IncidentHead({
  incident,
  isChosen,
}: {
  incident: IncidentBrief;
  isChosen: boolean;
}): VNode {
  const { severity, summary, cause, workloads, counts, nextSteps, status, culprit, cluster } =
    incident;
  const links = useLinks();
  const more = counts.workloads - WORKLOADS_SHOWN;
  const shown = workloads.slice(0, WORKLOADS_SHOWN).join(', ');
  return (
    <div class="list-incident">
      <div class="list-line list-title">
        <SeverityBadge severity={severity} />
        <h2>{withWholeNames(summary)}</h2>
      </div>
      {cause && <p>{cause}</p>}
      {culprit.kind === 'Node' && (
        <p>
          <a href={links.node({ cluster, name: culprit.name })}>Open node {culprit.name}</a>
        </p>
      )}
      <p class="list-facts">
        <Fact
          label="Workloads"
          name={more > 0 ? `${shown} and ${formatCount(more)} more` : shown}
        />
      </p>
      {status === 'open' && nextSteps.length > 0 && (
        <details open={isChosen}>
          <summary>Next steps</summary>
          <Steps steps={nextSteps} />
        </details>
      )}
      <ExportButton incident={incident.id} />
    </div>
  );
}
