import type { VNode } from 'preact';
import { useAnswer } from '../backend/use-answer.js';
import { plural } from '../format.js';
import { BlindSpots } from '../overview/blind-spots.js';
import { pageOf } from '../overview/pager.js';
import type { HistoryAddress } from '../route.js';
import { useScope } from '../scope.js';
import { Progress, useTitle } from '../states.js';
import { HistoryFilters } from './filters.js';
import './history.css';
import { IncidentChartCard } from './incident-chart.js';
import { IncidentList } from './incident-list.js';
import { OffenderCards } from './offenders.js';
import { RecoveryCard } from './recovery.js';

export function HistoryPage({ address }: { address: HistoryAddress }): VNode {
  const { status } = useScope();
  const loaded = useAnswer(address, (backend, { page, ...filter }, signal) =>
    backend.history({ ...filter, ...pageOf(page) }, signal),
  );
  const { page: _, ...filter } = loaded.last?.question ?? address;
  const history = loaded.last?.answer;
  const isFiltered = Object.keys(filter).length > 0;
  useTitle('History');

  return (
    <div class="page-stack">
      <div class="history-head">
        <h1>History</h1>
        <p role="status">
          {history && plural(history.total, isFiltered ? 'matching incident' : 'incident')}
        </p>
        <p class="muted">
          {status.clusters.some(({ isLive }) => isLive)
            ? 'Resolved ones are kept for store.retention.'
            : 'As far as the input shows.'}
        </p>
      </div>
      <HistoryFilters address={address} />
      <Progress what="the history" loaded={loaded} />
      {history?.total === 0 && (
        <>
          <BlindSpots chosen={filter.cluster} />
          <p class="card overview-empty">
            {isFiltered ? 'No incident matches.' : 'No incident is known.'}
          </p>
        </>
      )}
      {history && history.total > 0 && (
        <>
          <div class="history-figures">
            <IncidentChartCard history={history} filter={filter} />
            <RecoveryCard history={history} />
          </div>
          <OffenderCards offenders={history.offenders} filter={filter} />
          <IncidentList history={history} address={loaded.last?.question ?? address} />
        </>
      )}
    </div>
  );
}
