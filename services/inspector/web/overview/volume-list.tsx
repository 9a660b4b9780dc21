import type { VNode } from 'preact';
import type { VolumePage, VolumeSummary } from '../../../../schemas/inspector.js';
import { words } from '../../diagram/layout-text.js';
import { useAnswer } from '../backend/use-answer.js';
import { StageBadge } from '../badges.js';
import { formatCount, someNames } from '../format.js';
import type { OverviewQuery } from '../route.js';
import { useLinks, useScope } from '../scope.js';
import { Progress } from '../states.js';
import { FoundNodes } from './found-nodes.js';
import { Pager, pageOf } from './pager.js';
import { Fact, useRowFocus } from './rows.js';
import { isFiltered } from './verdict.js';

export function VolumeRow({ volume }: { volume: VolumeSummary }): VNode {
  const { cluster, id, name, claim, nodes, pods } = volume;
  const { clusters } = useScope().status;
  const href = useLinks().volume({ cluster, name: name ?? undefined, id });
  return (
    <li>
      <a class="list-row" data-row href={href}>
        <span class="list-line list-title">
          <strong>{claim ?? name ?? 'Unnamed volume'}</strong>
          <span class="list-end">
            <StageBadge stage={volume.stage} />
          </span>
        </span>
        <span class="list-facts muted">{claim ? name : someNames(pods, 1)}</span>
        <span class="list-line list-facts">
          {/* Nodes that it has left are among them, so "on" would read as a double attach. */}
          <Fact label="Seen on" name={someNames(nodes, 2)} />
          <Fact label="Cluster" name={clusters.length > 1 && cluster} />
        </span>
      </a>
    </li>
  );
}

function Volumes({ page, query }: { page: VolumePage; query: OverviewQuery }): VNode {
  const links = useLinks();
  const linkTo = (stage: OverviewQuery['stage']): string =>
    links.overview({ ...query, stage, volumePage: undefined });
  const all = page.stages.reduce((sum, { count }) => sum + count, 0);
  const none = isFiltered(query) ? 'No volume matches.' : 'No volume has been seen.';
  return (
    <>
      {all > 0 && (
        <nav class="overview-stages" aria-label="Volumes by state">
          <a href={linkTo(undefined)} aria-current={query.stage === undefined}>
            <span>all</span> <strong>{formatCount(all)}</strong>
          </a>
          {page.stages.map(({ stage, count }) => (
            <a key={stage} href={linkTo(stage)} aria-current={query.stage === stage}>
              <StageBadge stage={stage} /> <strong>{formatCount(count)}</strong>
            </a>
          ))}
        </nav>
      )}
      {page.total === 0 && (
        <p class="list-note muted">
          {all > 0 && query.stage ? `None of them is ${words(query.stage)}.` : none}
        </p>
      )}
      <ul ref={useRowFocus()}>
        {page.volumes.map((volume) => (
          <VolumeRow key={`${volume.id} ${volume.cluster}`} volume={volume} />
        ))}
      </ul>
      <Pager
        label="Pages of volumes"
        page={query.volumePage}
        total={page.total}
        linkTo={(volumePage) => links.overview({ ...query, volumePage })}
      />
    </>
  );
}

export function VolumeList({ query }: { query: OverviewQuery }): VNode {
  const { cluster, namespace, rule, search, stage, volumePage } = query;
  const loaded = useAnswer(
    { cluster, namespace, rule, search, stage, volumePage },
    (backend, { volumePage: page, ...filter }, signal) =>
      backend.volumes({ ...filter, ...pageOf(page) }, signal),
  );
  const { last } = loaded;
  return (
    <>
      {last && <FoundNodes volumes={last.answer.volumes} query={last.question} />}
      <section class="card list-card" aria-labelledby="volumes-title">
        <h2 class="list-head" id="volumes-title">
          Volumes
        </h2>
        <Progress what="the volumes" loaded={loaded} />
        {last && <Volumes page={last.answer} query={{ ...query, ...last.question }} />}
      </section>
    </>
  );
}
