import { createHash } from 'node:crypto';
import { findingSchema } from '../../schemas/finding.js';
import type { OutboxEntry } from '../store/store.js';
import { repeat } from './client.js';
import type { KafkaContext } from './context.js';
import { sendAll, type TextMessage } from './send.js';

export const KAFKA_SINK = 'kafka';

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

/** Empties the outbox into the findings topic. An entry goes only once the broker has it. */
export async function publishFindings({ store, producer, settings }: KafkaContext): Promise<void> {
  for (;;) {
    const entries = await store.undelivered(KAFKA_SINK, ENTRIES_PER_SEND);
    if (entries.length === 0) return;
    await sendAll(producer, settings.findingsTopic, entries.map(toCloudEvent));
    await store.markDelivered(entries);
  }
}

export function runFindings(context: KafkaContext): Promise<void> {
  return repeat('publish findings', POLL_INTERVAL_MS, context, () => publishFindings(context));
}
