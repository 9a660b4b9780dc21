import { createHash } from 'node:crypto';
import { findingSchema } from '../../schemas/finding.js';
import { backOff } from '../store/outage.js';
import { KAFKA_SINK, type OutboxEntry } from '../store/store.js';
import { repeat } from './client.js';
import type { KafkaContext } from './context.js';
import { sendAll, type TextMessage } from './send.js';

const POLL_INTERVAL_MS = 200;
const ENTRIES_PER_SEND = 200;

/** A CloudEvent in binary mode. Sending a change again gives the same `ce_id`. */
export function toCloudEvent({ change, body }: OutboxEntry): TextMessage {
  const finding = findingSchema.parse(JSON.parse(body));
  const value = JSON.stringify(finding);
  const time = { raised: finding.raisedAt, resolved: finding.resolvedAt }[change];
  return {
    key: finding.id,
    value,
    headers: {
      'content-type': 'application/json',
      ce_specversion: '1.0',
      ce_id: createHash('sha256').update(`${change} ${value}`).digest('hex').slice(0, 32),
      ce_source: '/volstate',
      ce_type: `volstate.finding.${change}`,
      ce_subject: finding.id,
      ...(time ? { ce_time: time } : {}),
    },
  };
}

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
