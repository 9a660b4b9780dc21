// The outbox to the findings topic.

import type { Broker } from '../../kafka/broker.js';
import { sendAll } from '../../kafka/send.js';
import { type Job, repeat } from '../../program/jobs.js';
import { toCloudEvent } from '../alerts/cloud-events.js';
import type { Service } from '../service.js';
import { KAFKA_SINK } from '../service.js';

const POLL_INTERVAL_MS = 200;
const ENTRIES_PER_SEND = 200;

/** Sends the oldest entries, which go only once the broker has them. Says whether more may wait. */
async function publishOldest(
  { config, metrics, store }: Service,
  broker: Broker,
): Promise<boolean> {
  const entries = await store.undelivered(KAFKA_SINK, ENTRIES_PER_SEND);
  if (entries.length === 0) return false;
  try {
    await sendAll(broker, config.kafka.findingsTopic, entries.map(toCloudEvent));
  } catch (error) {
    metrics.countDelivery(KAFKA_SINK, 'failed');
    throw error;
  }
  metrics.countDelivery(KAFKA_SINK, 'ok');
  await store.markDelivered(entries);
  return entries.length === ENTRIES_PER_SEND;
}

/** Empties the outbox, unless another instance is doing so. */
export async function publishFindings(service: Service, broker: Broker): Promise<void> {
  const { store } = service;
  let hasMore = (await store.undelivered(KAFKA_SINK, 1)).length > 0;
  while (hasMore) {
    hasMore = false;
    // Taken anew for each send, so that a lock lost with its connection is soon noticed.
    await store.withSinkLock(KAFKA_SINK, async () => {
      hasMore = await publishOldest(service, broker);
    });
  }
}

export const keepPublishing = (service: Service, broker: Broker): Job =>
  repeat('publish findings', service, POLL_INTERVAL_MS, () => publishFindings(service, broker));
