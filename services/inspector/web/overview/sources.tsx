import type { VNode } from 'preact';
import { type ClusterStatus, FAR_BEHIND_MS } from '../../../../schemas/inspector.js';
import { Badge, type Tone } from '../badges.js';
import { formatDateTime, formatDuration } from '../format.js';
import { useScope } from '../scope.js';

/** Worst first. */
const HEALTH_ORDER = ['silent', 'empty', 'listing', 'behind', 'reporting', 'ended'] as const;
type Health = (typeof HEALTH_ORDER)[number];

const behindMs = (now: string, until: string): number => Date.parse(now) - Date.parse(until);

function healthOf({ sources, clock, isLive }: ClusterStatus, now: string): Health {
  if (sources.some(({ state }) => state === 'silent')) return 'silent';
  if (sources.some(({ state }) => state === 'listing')) return 'listing';
  if (clock === null) return 'empty';
  if (!isLive) return 'ended';
  return behindMs(now, clock) > FAR_BEHIND_MS ? 'behind' : 'reporting';
}

const LOOKS: Record<Health, [Tone, string]> = {
  silent: ['warning', 'silent'],
  empty: ['absent', 'no data'],
  listing: ['busy', 'listing'],
  behind: ['warning', 'behind'],
  reporting: ['good', 'reporting'],
  ended: ['idle', 'read'],
};

function Line({ name, health, reach }: { name: string; health: Health; reach: string }): VNode {
  const [tone, word] = LOOKS[health];
  const isStale = useScope().isDisconnected && health === 'reporting';
  return (
    <span class="list-line list-title">
      <span class="list-line overview-source">
        <span>{name}</span> <span class="muted">{reach}</span>
      </span>
      <Badge tone={isStale ? 'idle' : tone}>{isStale ? 'was reporting' : word}</Badge>
    </span>
  );
}

function Cluster({ cluster, isAlone }: { cluster: ClusterStatus; isAlone: boolean }): VNode {
  const { status, isDisconnected } = useScope();
  const health = healthOf(cluster, status.now);
  function reachOf(until: string | null): string {
    if (until === null) return '';
    if (!cluster.isDated) return 'undated';
    if (cluster.isLive && !isDisconnected) {
      return `${formatDuration(behindMs(status.now, until))} behind`;
    }
    return `to ${formatDateTime(until)}`;
  }
  return (
    <details class="overview-cluster" open={isAlone || health === 'silent'}>
      <summary>
        <Line name={cluster.cluster} health={health} reach={reachOf(cluster.clock)} />
      </summary>
      <ul>
        {cluster.sources.map(({ name, state, heardUntil }) => (
          <li key={name}>
            <Line
              name={name}
              health={state === 'heard' ? 'reporting' : state}
              reach={state === 'ended' ? '' : reachOf(heardUntil)}
            />
          </li>
        ))}
      </ul>
    </details>
  );
}

/** Each cluster and its sources, the least healthy first. */
export function Sources({ chosen }: { chosen: string | undefined }): VNode {
  const { clusters, now } = useScope().status;
  const rank = (cluster: ClusterStatus): number => HEALTH_ORDER.indexOf(healthOf(cluster, now));
  const shown = clusters
    .filter(({ cluster }) => (chosen ?? cluster) === cluster)
    .sort((a, b) => rank(a) - rank(b));
  return (
    <section class="card list-card" aria-labelledby="sources-title">
      <h2 class="list-head" id="sources-title">
        Sources
      </h2>
      {shown.length === 0 && <p class="list-note muted">No source has reported.</p>}
      <div class="overview-clusters">
        {shown.map((cluster) => (
          <Cluster key={cluster.cluster} cluster={cluster} isAlone={shown.length === 1} />
        ))}
      </div>
    </section>
  );
}
