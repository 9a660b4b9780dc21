// The rest of the cluster, as a finding's explanation reads it.
import { exists, NEVER } from '../../machines/evidence.js';
import type { ClusterObjects } from '../../machines/rules/rule.js';
import type { Cache } from './cache/cache.js';
import { isUnbound } from './cache/indexes.js';

/** Each Pending claim is compared with so many PVs at most. */
const MAX_UNBOUND = 500;

export function clusterObjectsOf(cache: Cache): ClusterObjects {
  const { tables, index } = cache;
  const present = <Fact extends Parameters<typeof exists>[0] & { name: string }>(
    facts: Iterable<Fact>,
  ): Fact[] => [...facts].filter(exists).sort((a, b) => (a.name < b.name ? -1 : 1));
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
    attachLimit: (node, driver) => {
      const { attachLimits = {} } = tables.csiNodes.get(node) ?? {};
      return Object.hasOwn(attachLimits, driver) ? attachLimits[driver] : undefined;
    },
    unboundVolumes: () =>
      index.unboundVolumes.size > MAX_UNBOUND
        ? []
        : [...index.unboundVolumes].flatMap(({ persistentVolumes }) =>
            persistentVolumes.filter(isUnbound),
          ),
    nodeOf: (id) => tables.nodes.get(id) ?? index.nodeWithInstance(id),
  };
}
