// Changes of findings and incidents as CloudEvents: in binary mode for Kafka, and in structured mode for the webhook.
import { createHash } from 'node:crypto';
import { MINUTE_MS } from '../../../schemas/duration.js';
import type { Message } from '../../kafka/broker.js';
import { isFinding, subjectOf } from '../../store/outbox.js';
import type { OutboxEntry } from '../../store/store.js';
import type { Post } from './endpoint.js';
import type { OutputService, Sink } from './sink.js';

/** A CloudEvent in binary mode. Sending a change again gives the same `ce_id`. */
export function toCloudEvent(entry: OutboxEntry): Message & { value: string } {
  const { change } = entry;
  const subject = subjectOf(entry);
  const value = JSON.stringify(subject);
  const type = isFinding(subject) ? `finding.${change}` : change;
  const time = { raised: subject.raisedAt, resolved: subject.resolvedAt }[type.replace(/.*\./, '')];
  return {
    key: subject.id,
    value,
    headers: {
      'content-type': 'application/json',
      ce_specversion: '1.0',
      ce_id: createHash('sha256').update(`${change} ${value}`).digest('hex').slice(0, 32),
      ce_source: '/volstate',
      ce_type: `volstate.${type}`,
      ce_subject: subject.id,
      ...(time ? { ce_time: time } : {}),
    },
  };
}

export const WEBHOOK_SINK = 'webhook';

const MAX_WAIT_MS = 60 * MINUTE_MS;

/** The event that goes to Kafka, in structured mode: its `ce_` headers become fields. */
function toStructuredEvent(entry: OutboxEntry): Record<string, unknown> {
  const { headers = {}, value } = toCloudEvent(entry);
  const attributes = Object.entries(headers).map(([header, text]) => [
    header === 'content-type' ? 'datacontenttype' : header.replace(/^ce_/, ''),
    text,
  ]);
  return { ...Object.fromEntries(attributes), data: JSON.parse(value) };
}

/** One request for each change, and none until the one before it is answered. */
export function webhookSink(post: Post, { store, log }: OutputService): Sink {
  return {
    name: WEBHOOK_SINK,
    // CloudEvents asks a sender to stop at a 410, and there is no other format to offer after a 415.
    boundWait: (waitMs) => (Number.isFinite(waitMs) ? Math.min(waitMs, MAX_WAIT_MS) : waitMs),
    async deliver(entries): Promise<void> {
      for (const entry of entries) {
        const event = toStructuredEvent(entry);
        // These keep an alert up to date. The webhook hears only of an incident's rise and end.
        const answer = entry.change === 'incident.updated' ? 'accepted' : await post(event);
        if (answer !== 'accepted') {
          const about = { sink: WEBHOOK_SINK, finding: event.subject, type: event.type, ...answer };
          log.error(about, 'the webhook refused an event, which is not sent again');
        }
        await store.markDelivered([entry]);
      }
    },
  };
}
