// The rest of the cluster, as a finding's explanation reads it.
import { exists, NEVER } from '../../machines/evidence.js';
import type { ClusterObjects } from '../../machines/rules/rule.js';
import type { CsiNodeFact, NodeFact, ObjectFact } from '../../schemas/fact.js';
import type { Cache } from './cache/cache.js';
import { isUnbound } from './cache/indexes.js';

/** Each Pending claim is compared with so many PVs at most. */
const MAX_UNBOUND = 500;

const present = <Fact extends ObjectFact>(facts: Iterable<Fact>): Fact[] =>
  [...facts].filter(exists).sort((a, b) => (a.name < b.name ? -1 : 1));

const limitOf = (csiNode: CsiNodeFact | undefined, driver: string): number | undefined =>
  csiNode?.attachLimits && Object.hasOwn(csiNode.attachLimits, driver)
    ? csiNode.attachLimits[driver]
    : undefined;

function* nodesAtLimit({ tables }: Cache, driver: string): Generator<NodeFact> {
  for (const csiNode of tables.csiNodes.values()) {
    const limit = limitOf(csiNode, driver);
    if (limit === undefined) continue;
    const node = tables.nodes.get(csiNode.name);
    if (node && node.volumesAttached.length >= limit) yield node;
  }
}

export function clusterObjectsOf(cache: Cache): ClusterObjects {
  const { tables, index } = cache;
  return {
    showsAll: (kind) => cache.listedUntil(kind) > NEVER || cache.coverage.isWatched(kind),
    storageClasses: () => present(tables.storageClasses.values()),
    nodes: () => present(tables.nodes.values()),
    drivers: () => [
      ...present(tables.drivers.values()).map(({ name }) => name),
      ...[...tables.csiNodes.values()].flatMap(({ drivers }) => drivers),
    ],
    hasCsiNodes: () => tables.csiNodes.size > 0,
    driversOn: (node) => tables.csiNodes.get(node)?.drivers,
    attachLimit: (node, driver) => limitOf(tables.csiNodes.get(node), driver),
    nodesAtLimit: (driver) => present(nodesAtLimit(cache, driver)),
    unboundVolumes: () =>
      index.unboundVolumes.size > MAX_UNBOUND
        ? []
        : [...index.unboundVolumes].flatMap(({ persistentVolumes }) =>
            persistentVolumes.filter(isUnbound),
          ),
    nodeOf: (id) => tables.nodes.get(id) ?? index.nodeWithInstance(id),
  };
}
