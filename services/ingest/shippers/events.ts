// Shippers that carry Events alone.

import { kubernetesObjectSchema } from '../../../schemas/kinds/index.js';
import { eventrouterSchema, shippedSchema, viaqEventSchema } from '../../../schemas/shippers.js';
import { isObject } from '../../program/json.js';
import { newestPastAt, objectFacts } from '../objects.js';
import { malformed } from '../reading.js';
import { type Context, contextOf, type Part, shipperShape } from './context.js';

/** An Event at its own time, however late it was shipped. Shippers often leave out its `kind`. */
export function readEvent(fields: object, context: Context): Part {
  const { data: event, error } = kubernetesObjectSchema.safeParse({ ...fields, kind: 'Event' });
  if (error) return malformed(error);
  const observedAt = newestPastAt(event) ?? context.observedAt;
  return {
    cluster: context.cluster,
    observedAt,
    contentAt: () => observedAt ?? undefined,
    facts: (envelope) => objectFacts(event, { envelope, via: 'watch', deleted: false }),
  };
}

function isEvent(value: unknown): boolean {
  return isObject(value) && ('involvedObject' in value || 'regarding' in value);
}

/** kubernetes-event-exporter and Fluent Bit add their own fields to the Event's. */
export const flatEventShape = shipperShape(isEvent, shippedSchema, (record, outer, event) => [
  readEvent(event, contextOf(record, outer)),
]);

export const eventrouterShape = shipperShape(
  (value) => 'event' in value && isEvent(value.event),
  eventrouterSchema,
  (record, outer) => [readEvent(record.event, contextOf(record, outer))],
);

/** ViaQ moves the Event's message to the top. Its host and pod are the router's, so they go unused. */
export const viaqEventShape = shipperShape(
  (value) =>
    'kubernetes' in value &&
    isObject(value.kubernetes) &&
    'event' in value.kubernetes &&
    isEvent(value.kubernetes.event),
  viaqEventSchema,
  (record, outer) => [
    readEvent({ message: record.message, ...record.kubernetes.event }, contextOf(record, outer)),
  ],
);
