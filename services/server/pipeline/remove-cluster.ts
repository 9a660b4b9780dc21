// Removes a cluster by way of the facts topic, so that the removal has its place among the facts.
import { type ClusterRemoval, FACT_VERSION } from '../../../schemas/fact.js';
import type { Broker } from '../../kafka/broker.js';
import { UserError } from '../../program/user-error.js';
import { readClusters } from '../../store/queries.js';
import type { Store } from '../../store/store.js';

const MAX_NAMES_SHOWN = 20;

/** Refuses a removal that the store shows to be a mistake. */
export async function checkRemoval(
  store: Store,
  cluster: string,
  factsTopic: string,
): Promise<void> {
  const origin = await store.origin();
  if (origin && origin.kind !== 'kafka') {
    const holds = origin.kind === 'kube' ? `only the cluster ${origin.name}` : 'only files';
    throw new UserError(
      `${store.name} holds ${holds}, and reads no facts topic: stop its serve and delete the store`,
    );
  }
  if (origin && origin.name !== factsTopic) {
    throw new UserError(
      `${store.name} holds the log of ${origin.name}, not ${factsTopic}: name that with --facts-topic`,
    );
  }
  const names = (await store.read(readClusters)).map((status) => status.cluster);
  if (names.includes(cluster)) return;
  const shown = names.slice(0, MAX_NAMES_SHOWN).join(', ') || 'none';
  const more = names.length > MAX_NAMES_SHOWN ? ' and more' : '';
  throw new UserError(`${store.name} has no cluster ${cluster}; it has ${shown}${more}`);
}

/** Every partition is told. The one that has the cluster acts, and the others pass it over. */
export async function sendRemoval(
  broker: Broker,
  cluster: string,
  factsTopic: string,
): Promise<void> {
  const at = Date.now();
  const envelope = { v: FACT_VERSION, cluster, source: 'remove-cluster', at } as const;
  const removal: ClusterRemoval = { kind: 'ClusterRemoval', ...envelope, receivedAt: at };
  const value = JSON.stringify(removal);
  // A mistyped topic must not be created.
  await broker.connect([]);
  try {
    const partitions = await broker.offsets(factsTopic);
    const messages = partitions.map(({ partition }) => ({ partition, key: cluster, value }));
    await broker.produce(factsTopic, messages);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`cannot write to ${factsTopic}: ${(error as Error).message}`);
  } finally {
    await broker.close();
  }
}
