import type { VNode } from 'preact';
import type { IncidentHistory, PastIncident } from '../../../../schemas/incident-history.js';
import { SeverityBadge } from '../badges.js';
import { withWholeNames } from '../finding-text.js';
import { formatCount, formatDateTime, formatDuration } from '../format.js';
import { Pager } from '../overview/pager.js';
import { Fact, useRowFocus } from '../overview/rows.js';
import type { HistoryAddress } from '../route.js';
import { clockOf, useLinks, useScope } from '../scope.js';
import { OUTCOMES } from './recovery.js';

function IncidentRow({ incident }: { incident: PastIncident }): VNode {
  const { status } = useScope();
  const { id, cluster, outcome, since } = incident;
  const isOpen = outcome === 'open';
  const until = isOpen ? clockOf(status, cluster) : incident.resolvedAt;
  const duration = since && until && formatDuration(Date.parse(until) - Date.parse(since));
  const link = useLinks().overview({ incident: id, status: isOpen ? undefined : 'resolved' });
  return (
    <li class="card list-card">
      <a class="list-row" data-row href={link}>
        <span class="list-line">
          <SeverityBadge severity={incident.severity} />
          <strong>{OUTCOMES[outcome]}</strong>
          {duration && <span class="list-end">{`${isOpen ? 'for' : 'lasted'} ${duration}`}</span>}
        </span>
        <span>{withWholeNames(incident.summary)}</span>
        <span class="list-line list-facts">
          <Fact label="Began" name={since && formatDateTime(since)} />
          <Fact label="Findings" name={formatCount(incident.findings)} />
          <Fact label="Cluster" name={status.clusters.length > 1 && cluster} />
        </span>
      </a>
    </li>
  );
}

interface IncidentListProps {
  history: IncidentHistory;
  address: HistoryAddress;
}

export function IncidentList({ history, address }: IncidentListProps): VNode {
  const links = useLinks();
  return (
    <section class="page-stack" aria-labelledby="history-incidents">
      <h2 id="history-incidents">Incidents, newest first</h2>
      <ul class="list-groups" ref={useRowFocus()}>
        {history.incidents.map((incident) => (
          <IncidentRow key={incident.id} incident={incident} />
        ))}
      </ul>
      <Pager
        label="Pages of incidents"
        page={address.page}
        total={history.total}
        linkTo={(page) => links.history({ ...address, page })}
      />
    </section>
  );
}
