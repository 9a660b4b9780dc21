import { z } from 'zod';
import type { Fact } from '../../schemas/fact.js';
import { clusterNameSchema } from '../../schemas/watch-record.js';
import { ingestRecord as ingest } from '../ingest/record.js';
import { parseArgument, timeSchema } from './argument.js';

export interface RecordOrigin {
  /** The stream that the record belongs to, such as a file name. Evidence cites it. */
  source: string;
  /** The record's place in that stream. */
  line?: number;
  /** The cluster of a record that names none; `default` otherwise. */
  cluster?: string;
  /** When a record without an `observedAt` was seen, in milliseconds since 1970. */
  recordedAt?: number;
}

export interface IngestedRecord {
  /** None when the record says nothing about volumes. */
  facts: Fact[];
  /** The record's time in milliseconds since 1970, if it has one, even when it gives no fact. */
  at?: number;
  /** Why the record, or one of several that it holds, was skipped. */
  unreadable?: string;
}

const recordSchema = z.custom<string | Uint8Array>(
  (value) => typeof value === 'string' || ArrayBuffer.isView(value),
  'expected text or bytes; pass an object through JSON.stringify',
);

const originSchema = z.strictObject({
  source: z.string().min(1),
  line: z.int().min(0).optional(),
  cluster: clusterNameSchema.default('default'),
  recordedAt: timeSchema.optional(),
});

/** Turns one watch record, shipper's message or log line into facts. */
export function ingestRecord(record: string | Uint8Array, origin: RecordOrigin): IngestedRecord {
  const { facts, at, unreadable } = ingest(
    parseArgument('record', recordSchema, record),
    parseArgument('origin', originSchema, origin),
  );
  return { facts, at, unreadable };
}
