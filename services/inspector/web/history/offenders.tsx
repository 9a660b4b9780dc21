import type { VNode } from 'preact';
import {
  type HistoryFilter,
  type IncidentHistory,
  type OffenderKind,
  type Offenders,
  offenderKindSchema,
} from '../../../../schemas/incident-history.js';
import { formatCount } from '../format.js';
import { useLinks, useScope } from '../scope.js';

const WORDS: Record<OffenderKind, { heading: string; none: string }> = {
  volume: { heading: 'Volume', none: 'No volume was in more than one incident.' },
  node: { heading: 'Node at fault', none: 'No node was at fault in more than one incident.' },
  driver: { heading: 'Driver of the volumes', none: 'No driver was in more than one incident.' },
};

interface OffenderCardProps {
  kind: OffenderKind;
  offenders: Offenders;
  filter: HistoryFilter;
}

function OffenderCard({ kind, offenders: { total, worst }, filter }: OffenderCardProps): VNode {
  const links = useLinks();
  const hasClusters = useScope().status.clusters.length > 1 && !filter.cluster;
  if (total === 0) return <p class="card muted">{WORDS[kind].none}</p>;
  return (
    <div class="card page-stack">
      <table class="history-table">
        <thead>
          <tr>
            <th scope="col">{WORDS[kind].heading}</th>
            <th scope="col">Incidents</th>
          </tr>
        </thead>
        <tbody>
          {worst.map(({ name, incidents, ...place }) => {
            const link = links.history({ ...filter, ...place, [kind]: name });
            const namespace = !name.startsWith(`${place.namespace}/`) && place.namespace;
            const where = [namespace, hasClusters && place.cluster].filter(Boolean).join(', ');
            return (
              <tr key={link}>
                <th scope="row">
                  <a href={link}>{name}</a> {where && <span class="muted">in {where}</span>}
                </th>
                <td>{formatCount(incidents)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {total > worst.length && <p class="muted">And {formatCount(total - worst.length)} more.</p>}
    </div>
  );
}

interface OffenderCardsProps {
  offenders: IncidentHistory['offenders'];
  filter: HistoryFilter;
}

export function OffenderCards({ offenders, filter }: OffenderCardsProps): VNode {
  return (
    <section class="page-stack" aria-labelledby="history-offenders">
      <h2 id="history-offenders">Repeat offenders</h2>
      <div class="history-offenders">
        {offenderKindSchema.options.map((kind) => (
          <OffenderCard key={kind} kind={kind} offenders={offenders[kind]} filter={filter} />
        ))}
      </div>
    </section>
  );
}
