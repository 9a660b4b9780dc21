import { createHash } from 'node:crypto';
import { findingSchema } from '../../../schemas/finding.js';
import type { Message } from '../../kafka/broker.js';
import type { OutboxEntry } from '../../store/store.js';

/** A CloudEvent in binary mode. Sending a change again gives the same `ce_id`. */
export function toCloudEvent({ change, body }: OutboxEntry): Message & { value: string } {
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
