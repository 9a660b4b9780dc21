import type { VNode } from 'preact';
import { severitySchema } from '../../../../schemas/finding.js';
import { useAnswer } from '../backend/use-answer.js';
import { Badge } from '../badges.js';
import { formatCount, plural } from '../format.js';
import { type OverviewQuery, refiltered } from '../route.js';
import { useLinks, useScope } from '../scope.js';
import { Progress, useTitle } from '../states.js';
import { BlindSpots } from './blind-spots.js';
import { Filters } from './filters.js';
import { FindingList } from './finding-list.js';
import './overview.css';
import { pageOf } from './pager.js';
import { NotUnderstood, ReportLimits } from './report-limits.js';
import { Sources } from './sources.js';
import { isFiltered, verdictOf } from './verdict.js';
import { VolumeList } from './volume-list.js';

export function Overview({ query }: { query: OverviewQuery }): VNode {
  const scope = useScope();
  const links = useLinks();
  const { stage, volumePage, ...ofFindings } = query;
  const loaded = useAnswer(ofFindings, (backend, question, signal) => {
    const { page, status = 'open', incident: group, ...filter } = question;
    return backend.findingGroups(
      { ...filter, status, by: 'incident', group, ...pageOf(page) },
      signal,
    );
  });
  const { last } = loaded;
  const severities = severitySchema.options
    .map((severity) => ({ severity, count: last?.answer.severities[severity] ?? 0 }))
    .filter(({ count }) => count > 0);
  const total = severities.reduce((sum, { count }) => sum + count, 0);
  const verdict = last ? verdictOf(total, last.question, scope) : null;
  const headline = verdict?.headline ?? 'Findings';
  const resolved = query.status === 'resolved' || query.incident ? 0 : (last?.answer.resolved ?? 0);
  useTitle(headline);

  return (
    <>
      <div class="overview-head">
        <div class="overview-verdict">
          <h1 aria-live="polite">{headline}</h1>
          {last && total > last.answer.total && (
            <span class="muted">in {plural(last.answer.total, 'incident')}</span>
          )}
          {severities.map(({ severity, count }) => (
            <Badge key={severity} tone={severity}>
              {formatCount(count)} {severity}
            </Badge>
          ))}
          {resolved > 0 && (
            <a href={links.overview(refiltered(query, { status: 'resolved' }))}>
              {formatCount(resolved)} resolved
            </a>
          )}
        </div>
        <Filters query={query} />
      </div>
      <BlindSpots chosen={query.cluster} />
      <div class="overview">
        <div class="page-stack">
          <Progress what="the findings" loaded={loaded} />
          {verdict?.meaning && (
            <p class="card overview-empty">
              {verdict.meaning}{' '}
              {query.incident && (
                <>
                  <a href={links.finding(query.incident)}>See its first finding</a>.{' '}
                </>
              )}
              {isFiltered(query) && <a href={links.overview()}>Show all open findings</a>}
            </p>
          )}
          {last && total > 0 && (
            <FindingList page={last.answer} query={{ ...last.question, stage, volumePage }} />
          )}
          <NotUnderstood status={scope.status} chosen={query.cluster} />
          {scope.report && <ReportLimits report={scope.report} />}
        </div>
        <div class="page-stack">
          <Sources chosen={query.cluster} />
          <VolumeList query={query} />
        </div>
      </div>
    </>
  );
}
