import type { z } from 'zod';
import type { Envelope, Fact, ListMark } from '../../schemas/fact.js';

export interface LocalTime {
  /** From 1. */
  month: number;
  day: number;
  msOfDay: number;
  /** What the line itself gives away, as in "No retries permitted until ...". */
  year?: number;
  utcOffsetMinutes?: number;
  /** What to add, since the log's clock has changed to or from summer time. */
  shiftMs?: number;
}

/** A record that was understood, before it is given its place in time. */
export interface Reading {
  cluster?: string | null;
  collector?: string | null;
  /** The time that the record's sender put on it. */
  observedAt?: number | null;
  /** It may be part of the list that a watch begins with. */
  added?: boolean;
  listMark?: Pick<ListMark, 'of' | 'phase'>;
  /** A klog header's time, where nothing on the line gives the year and the zone. */
  localTime?: LocalTime;
  /**
   * It describes the moment of a capture, as `kubectl get` does. All such readings get one time,
   * and their ages count back from the `at` of the envelope that `facts` is given.
   */
  snapshot?: boolean;
  /** The newest past timestamp in what it carries. */
  contentAt(): number | undefined;
  facts(envelope: Envelope): Fact[];
}

/** Why a record was not understood. It never quotes the record, which may hold secrets. */
export interface Unreadable {
  unreadable: string;
}

/** zod's messages name the field and the types, never the value. */
export function malformed({ issues: [issue] }: z.ZodError): Unreadable {
  return {
    unreadable: `${issue?.path.join('.')}: ${issue?.message.replace('Invalid input: ', '')}`,
  };
}
