import type { VNode } from 'preact';
import type { Filter, NodeAddress, VolumeSummary } from '../../../../schemas/inspector.js';
import { parseSearch } from '../../search.js';
import { useLinks, useScope } from '../scope.js';
import { Fact } from './rows.js';

const MAX_NODES = 5;

interface Props {
  volumes: VolumeSummary[];
  query: Filter;
}

/** The nodes that a search names. One with no volume is offered only if it is asked for as `node/NAME`. */
export function FoundNodes({ volumes, query }: Props): VNode | null {
  const links = useLinks();
  const { clusters } = useScope().status;
  if (query.search === undefined) return null;
  const { term, kind } = parseSearch(query.search);
  const seen = volumes.flatMap(({ cluster, nodes }) =>
    nodes.filter((name) => name.toLowerCase().includes(term)).map((name) => ({ cluster, name })),
  );
  const asked = clusters.flatMap(({ cluster }) =>
    kind === 'Node' && (query.cluster ?? cluster) === cluster ? { cluster, name: term } : [],
  );
  const found: NodeAddress[] = seen.length > 0 ? seen : asked;
  const byLink = new Map(found.map((node) => [links.node(node), node]));
  if (byLink.size === 0) return null;
  const closestFirst = [...byLink].sort(([, a], [, b]) => a.name.length - b.name.length);
  return (
    <section class="card list-card" aria-label="Nodes">
      <h2 class="list-head">Nodes</h2>
      {closestFirst.slice(0, MAX_NODES).map(([link, { cluster, name }]) => (
        <a key={link} class="list-row" href={link}>
          <span class="list-line">
            <strong>{name}</strong>
            <Fact label="Cluster" name={clusters.length > 1 && cluster} />
            <span class="list-end muted">Slots, plugins and drain</span>
          </span>
        </a>
      ))}
    </section>
  );
}
