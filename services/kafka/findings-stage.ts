import { toCloudEvent } from '../alerts/cloud-event.js';
import { backOff } from '../store/outage.js';
import { KAFKA_SINK } from '../store/store.js';
import type { KafkaContext } from './context.js';
import { repeat } from './repeat.js';
import { sendAll } from './send.js';

const POLL_INTERVAL_MS = 200;
const ENTRIES_PER_SEND = 200;

/** Sends the oldest entries, which go only once the broker has them. Says whether more may wait. */
async function publishOldest({
  service,
  store,
  producer,
  settings,
}: KafkaContext): Promise<boolean> {
  const entries = await store.undelivered(KAFKA_SINK, ENTRIES_PER_SEND);
  if (entries.length === 0) return false;
  try {
    await sendAll(producer, settings.findingsTopic, entries.map(toCloudEvent));
  } catch (error) {
    service.metrics.countDelivery(KAFKA_SINK, 'failed');
    throw error;
  }
  service.metrics.countDelivery(KAFKA_SINK, 'ok');
  await store.markDelivered(entries);
  return entries.length === ENTRIES_PER_SEND;
}

/** Empties the outbox into the findings topic, unless another instance is doing so. */
export async function publishFindings(context: KafkaContext): Promise<void> {
  const { store } = context;
  let hasMore = (await store.undelivered(KAFKA_SINK, 1)).length > 0;
  while (hasMore) {
    hasMore = false;
    // Taken anew for each send, so that a lock lost with its connection is soon noticed.
    await store.withSinkLock(KAFKA_SINK, async () => {
      hasMore = await publishOldest(context);
    });
  }
}

export function runFindings(context: KafkaContext): Promise<void> {
  let failures = 0;
  return repeat('publish findings', POLL_INTERVAL_MS, context, async () => {
    if (failures > 0) await backOff(failures, context.signal);
    failures++;
    await publishFindings(context);
    failures = 0;
  });
}
