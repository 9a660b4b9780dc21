// The answer of `/api/node`.
import type { NodeAddress, NodeDetail, Status } from '../../../schemas/inspector.js';
import { healthOf } from '../../diagnosis/preflight/preflight.js';
import { nodeDetailOf } from '../../inspector/history/node-detail.js';
import { Fleet, nodeStateOf } from '../../monitor/index.js';
import { readNodeRows } from '../../store/node-rows.js';
import type { Service } from '../service.js';

export async function readNode(
  { store, config }: Service,
  address: NodeAddress,
  { clusters }: Status,
): Promise<NodeDetail | undefined> {
  const { cluster, name } = address;
  const { rows, volumes } = await store.read((db) => readNodeRows(db, address));
  const [cache] = new Fleet(config, rows).caches();
  const state = cache && nodeStateOf(cache, name);
  if (!state) return undefined;
  const findings = await store.findings({ cluster, status: 'open' });
  const { blindSpots } = clusters.find((each) => each.cluster === cluster) ?? {};
  return nodeDetailOf(state, volumes, healthOf(cluster, findings, blindSpots));
}
