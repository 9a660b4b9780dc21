import type { VNode } from 'preact';
import type { IncidentBrief } from '../../../../schemas/incident.js';
import type { FindingBrief, FindingGroup, FindingPage } from '../../../../schemas/inspector.js';
import { Badge, SeverityBadge } from '../badges.js';
import { holders, lasted, RESOLUTIONS, withWholeNames } from '../finding-text.js';
import { formatCount } from '../format.js';
import type { OverviewQuery } from '../route.js';
import { clockOf, useLinks, useScope } from '../scope.js';
import { IncidentHead } from './incident-head.js';
import { Pager } from './pager.js';
import { Fact } from './rows.js';
import './rows.css';
import { useRowFocus } from './rows.js';

export function FindingRow({ finding }: { finding: FindingBrief }): VNode {
  const { status } = useScope();
  const { resolution, cluster } = finding;
  const duration = lasted(finding, clockOf(status, cluster));
  const heldBy = holders(finding).map(({ kind, name }) => `${kind} ${name}`);
  return (
    <a class="list-row" data-row href={useLinks().finding(finding.id)}>
      <span class="list-line">
        <SeverityBadge severity={finding.severity} />
        <strong class="mono">{finding.rule}</strong>
        {finding.certainty === 'suspected' && <Badge tone="idle">suspected</Badge>}
        {resolution && <span class="muted">{RESOLUTIONS[resolution]}</span>}
        {duration && <span class="list-end">{`${resolution ? 'lasted' : 'for'} ${duration}`}</span>}
      </span>
      <span>{withWholeNames(finding.summary)}</span>
      <span class="list-line list-facts">
        <Fact label={resolution ? 'Was held by' : 'Held by'} name={heldBy.join(', ')} />
        <Fact label="Claim" name={finding.claim} />
        <Fact label="Cluster" name={status.clusters.length > 1 && cluster} />
      </span>
    </a>
  );
}

interface GroupProps {
  group: FindingGroup;
  incident: IncidentBrief | undefined;
  query: OverviewQuery;
}

function Group({ group, incident, query }: GroupProps): VNode {
  const links = useLinks();
  const { shared, count, findings } = group;
  return (
    <li class="card list-card">
      {incident && <IncidentHead incident={incident} isChosen={false} />}
      {findings.map((finding) => (
        <FindingRow key={finding.id} finding={finding} />
      ))}
      {shared && count > findings.length && (
        <a
          class="list-row list-more"
          data-row
          href={links.overview({ ...query, incident: shared.key, page: undefined })}
          onClick={() => scrollTo(0, 0)}
        >
          Show all {formatCount(count)}
        </a>
      )}
    </li>
  );
}

export function FindingList({ page, query }: { page: FindingPage; query: OverviewQuery }): VNode {
  const links = useLinks();
  const incidentOf = (id: string | undefined): IncidentBrief | undefined =>
    page.incidents?.find((incident) => incident.id === id);
  const chosen = incidentOf(query.incident);
  return (
    <section class="page-stack" aria-label="Findings">
      {query.incident && (
        <a href={links.overview({ ...query, incident: undefined, page: undefined })}>
          Back to all incidents
        </a>
      )}
      {chosen && (
        <div class="card list-card">
          <IncidentHead incident={chosen} isChosen />
        </div>
      )}
      <ul class="list-groups" ref={useRowFocus()}>
        {page.groups.map((group) => (
          <Group
            key={group.shared?.key ?? group.findings[0]?.id}
            group={group}
            incident={incidentOf(group.shared?.key)}
            query={query}
          />
        ))}
      </ul>
      <Pager
        label="Pages of findings"
        page={query.page}
        total={page.total}
        linkTo={(to) => links.overview({ ...query, page: to })}
      />
    </section>
  );
}
