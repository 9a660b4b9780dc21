import type { z } from 'zod';
import type { Shipped } from '../../../schemas/shippers.js';
import { malformed, type Reading, type Unreadable } from '../reading.js';

/** One of the records in a message. Each is understood, or not, by itself. */
export type Part = Reading | Unreadable;

/** What an envelope says about whatever it holds. */
export interface Context {
  cluster?: string | null;
  observedAt?: number | null;
  host?: string;
  unit?: string;
  /** A pod wrote it, which may be any application. */
  isFromPod?: boolean;
}

/** One shipper's form of message. */
export interface ShipperShape {
  /** A quick look, which only tells the forms apart. */
  fits(value: object): boolean;
  read(value: object, outer: Context): Part[];
}

/** A shape whose envelope is checked before `read` sees it. */
export function shipperShape<Schema extends z.ZodType>(
  fits: ShipperShape['fits'],
  schema: Schema,
  read: (record: z.output<Schema>, outer: Context, value: object) => Part[],
): ShipperShape {
  return {
    fits,
    read(value, outer) {
      const parsed = schema.safeParse(value);
      return parsed.success ? read(parsed.data, outer, value) : [malformed(parsed.error)];
    },
  };
}

export function contextOf(record: Shipped, outer: Context): Context {
  const named = record.cluster ?? record.clusterName ?? record.cluster_name;
  const stampedAt = record['@timestamp'] ?? record.timestamp ?? record.time ?? record.date;
  return {
    ...outer,
    cluster: named ?? record.openshift?.cluster_id ?? outer.cluster,
    observedAt: stampedAt ?? outer.observedAt,
  };
}

/** A record that is understood and says nothing about volumes. Its time still counts. */
export function emptyReading({ cluster, observedAt }: Context): Reading {
  return { cluster, observedAt, contentAt: () => undefined, facts: () => [] };
}
