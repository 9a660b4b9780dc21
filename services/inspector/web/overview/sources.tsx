import type { VNode } from 'preact';
import { type ClusterStatus, FAR_BEHIND_MS } from '../../../../schemas/inspector.js';
import { Badge, type Tone } from '../badges.js';
import { formatDateTime, formatDuration } from '../format.js';
import { useScope } from '../scope.js';

/** Worst first. */
const HEARINGS = ['silent', 'unheard', 'listing', 'behind', 'heard', 'ended'] as const;
type Hearing = (typeof HEARINGS)[number];

const behindMs = (now: string, until: string): number => Date.parse(now) - Date.parse(until);

function hearingOf({ sources, clock, isLive }: ClusterStatus, now: string): Hearing {
  if (sources.some(({ state }) => state === 'silent')) return 'silent';
  if (sources.some(({ state }) => state === 'listing')) return 'listing';
  if (clock === null) return 'unheard';
  if (!isLive) return 'ended';
  return behindMs(now, clock) > FAR_BEHIND_MS ? 'behind' : 'heard';
}

const LOOKS: Record<Hearing, [Tone, string]> = {
  silent: ['warning', 'silent'],
  unheard: ['absent', 'not heard'],
  listing: ['busy', 'listing'],
  behind: ['warning', 'behind'],
  heard: ['good', 'heard'],
  ended: ['idle', 'read'],
};

function Line({ name, hearing, reach }: { name: string; hearing: Hearing; reach: string }): VNode {
  const [tone, word] = LOOKS[hearing];
  const isStale = useScope().isDisconnected && hearing === 'heard';
  return (
    <span class="list-line list-title">
      <span class="list-line overview-source">
        <span>{name}</span> <span class="muted">{reach}</span>
      </span>
      <Badge tone={isStale ? 'idle' : tone}>{isStale ? 'was heard' : word}</Badge>
    </span>
  );
}

function Cluster({ cluster, isAlone }: { cluster: ClusterStatus; isAlone: boolean }): VNode {
  const { status, isDisconnected } = useScope();
  const hearing = hearingOf(cluster, status.now);
  function reachOf(until: string | null): string {
    if (until === null) return '';
    if (!cluster.isDated) return 'undated';
    if (cluster.isLive && !isDisconnected) {
      return `${formatDuration(behindMs(status.now, until))} behind`;
    }
    return `to ${formatDateTime(until)}`;
  }
  return (
    <details class="overview-cluster" open={isAlone || hearing === 'silent'}>
      <summary>
        <Line name={cluster.cluster} hearing={hearing} reach={reachOf(cluster.clock)} />
      </summary>
      <ul>
        {cluster.sources.map(({ name, state, heardUntil }) => (
          <li key={name}>
            <Line
              name={name}
              hearing={state}
              reach={state === 'ended' ? '' : reachOf(heardUntil)}
            />
          </li>
        ))}
      </ul>
    </details>
  );
}

/** Each cluster and its sources, the worst heard first. */
export function Sources({ chosen }: { chosen: string | undefined }): VNode {
  const { clusters, now } = useScope().status;
  const rank = (cluster: ClusterStatus): number => HEARINGS.indexOf(hearingOf(cluster, now));
  const shown = clusters
    .filter(({ cluster }) => (chosen ?? cluster) === cluster)
    .sort((a, b) => rank(a) - rank(b));
  return (
    <section class="card list-card" aria-labelledby="sources-title">
      <h2 class="list-head" id="sources-title">
        Sources
      </h2>
      {shown.length === 0 && <p class="list-note muted">No source has been heard.</p>}
      <div class="overview-clusters">
        {shown.map((cluster) => (
          <Cluster key={cluster.cluster} cluster={cluster} isAlone={shown.length === 1} />
        ))}
      </div>
    </section>
  );
}
