import { type Envelope, FACT_VERSION, type Fact } from '../../schemas/fact.js';
import { LAST_TIME_MS } from '../../schemas/kubernetes.js';
import { journalShape } from './journal.js';
import type { Reading, Shape, Unreadable } from './reading.js';
import { watchShape } from './watch.js';

/** Well above the 1.5 MiB that etcd allows an object by default. */
export const MAX_RECORD_LENGTH = 4 * 1024 * 1024;
export const TOO_LONG: Unreadable = { unreadable: 'longer than the limit of 4 MiB a record' };

const SHAPES: Shape[] = [watchShape, journalShape];
const EXPECTED = 'expected one watch record a line, as {"type": ..., "object": ...}';
const utf8 = new TextDecoder();

export interface Origin {
  source: string;
  line?: number;
  /** The cluster of a record that names none. */
  cluster: string;
  /** The time of the Kafka record. */
  recordedAt?: number;
  /** The wall time. Only a live input has one. */
  receivedAt?: number;
}

export interface Ingested {
  facts: Fact[];
  /** The record's time, even when it yields no fact. Missing when it is unreadable or undated. */
  at?: number;
  cluster: string;
  /** Why the record was skipped. */
  unreadable?: string;
}

/** Turns one record into facts. Pure; never throws. */
export function ingestRecord(value: string | Uint8Array, origin: Origin): Ingested {
  return ingest(readRecord(value), origin);
}

/** The same, for JSON that is already parsed. */
export function ingestValue(value: unknown, origin: Origin): Ingested {
  return ingest(readValue(value), origin);
}

export function readRecord(value: string | Uint8Array): Reading | Unreadable {
  if (value.length > MAX_RECORD_LENGTH) return TOO_LONG;
  const text = (typeof value === 'string' ? value : utf8.decode(value)).trim();
  if (!text.startsWith('{')) {
    return { unreadable: text.includes('\0') ? 'UTF-16 or binary; expected UTF-8' : EXPECTED };
  }
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    // The parser's own message quotes the input.
    if (text.includes('}\r{')) return { unreadable: 'lines end in CR alone; expected LF or CRLF' };
    return { unreadable: 'not valid JSON: damaged, cut short, or spread over several lines' };
  }
  return readValue(parsed);
}

function readValue(value: unknown): Reading | Unreadable {
  if (typeof value !== 'object' || value === null) return { unreadable: EXPECTED };
  return SHAPES.find((shape) => shape.fits(value))?.read(value) ?? { unreadable: EXPECTED };
}

function ingest(reading: Reading | Unreadable, origin: Origin): Ingested {
  if ('unreadable' in reading) {
    return { facts: [], cluster: origin.cluster, unreadable: reading.unreadable };
  }
  // Kafka gives -1 for a record without a time.
  const { recordedAt = -1 } = origin;
  const usable = recordedAt > 0 && recordedAt <= LAST_TIME_MS;
  return stamp(reading, origin, reading.observedAt ?? (usable ? recordedAt : reading.contentAt()));
}

/** A reading's facts, as of `statedAt`. */
export function stamp(reading: Reading, origin: Origin, statedAt: number | undefined): Ingested {
  const { source, line, receivedAt } = origin;
  const cluster = reading.cluster ?? origin.cluster;
  const at = Math.min(statedAt ?? receivedAt ?? 0, receivedAt ?? Number.POSITIVE_INFINITY);
  const envelope: Envelope = { v: FACT_VERSION, cluster, at, source };
  if (line !== undefined) envelope.line = line;
  if (receivedAt !== undefined) {
    envelope.receivedAt = receivedAt;
    if (reading.collector) envelope.source = `collector/${reading.collector}`;
  }
  if (statedAt !== undefined) return { facts: reading.facts(envelope), at, cluster };
  envelope.undated = true;
  return { facts: reading.facts(envelope), cluster };
}
