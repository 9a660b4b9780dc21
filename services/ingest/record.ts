import { type Envelope, FACT_VERSION, type Fact } from '../../schemas/fact.js';
import { newest } from '../../schemas/fact-base.js';
import { LAST_TIME_MS } from '../../schemas/kubernetes.js';
import { isObject, parseJson } from '../program/json.js';
import { HEAD_CHARACTERS, liveDamageMarks } from './damage.js';
import { readLogLine } from './log/facts.js';
import type { Reading, Unreadable } from './reading.js';
import { bareObjectShape } from './shippers/api-object.js';
import { auditListShape, auditShape } from './shippers/audit.js';
import type { Part, ShipperShape } from './shippers/context.js';
import { eventrouterShape, flatEventShape, viaqEventShape } from './shippers/events.js';
import { journalShape, logRecordShape, readLogText } from './shippers/logs.js';
import { otlpShape } from './shippers/otlp.js';
import { decodeOtlpLogs } from './shippers/otlp-protobuf.js';
import { watchShape } from './watch.js';

/** Well above the 1.5 MiB that etcd allows an object by default. */
export const MAX_RECORD_LENGTH = 4 * 1024 * 1024;
export const TOO_LONG: Unreadable = { unreadable: 'longer than the limit of 4 MiB a record' };

/** The first that fits is taken: an Event has a `message` too, and a log record may have a `type`. */
const SHAPES: ShipperShape[] = [
  otlpShape,
  auditShape,
  auditListShape,
  flatEventShape,
  eventrouterShape,
  viaqEventShape,
  journalShape,
  logRecordShape,
  watchShape,
];
const KAFKA_SHAPES = [...SHAPES, bareObjectShape];

const EXPECTED = "expected one watch record, or a known shipper's record";
const NOT_TEXT = 'UTF-16 or binary; expected UTF-8 text, JSON or whole OTLP protobuf logs';
const BARE_MESSAGE =
  'a bare message names no pod and no cluster; have the shipper send whole records, as with the encoding otlp_proto, otlp_json or json';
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
  /** Why the record, or one of several that it holds, was skipped. */
  unreadable?: string;
  /** How to mend a shipper whose records are read, but say too little. */
  advice?: string;
}

/** Turns one Kafka value into facts. Pure; never throws. */
export function ingestRecord(value: string | Uint8Array, origin: Origin): Ingested {
  const ingested = readValue(value, origin);
  const { unreadable, facts } = ingested;
  if (unreadable === undefined) return ingested;
  const kept = unreadable === TOO_LONG.unreadable ? value.slice(0, HEAD_CHARACTERS) : value;
  const text = typeof kept === 'string' ? kept : utf8.decode(kept);
  return { ...ingested, facts: [...liveDamageMarks(text.trim(), unreadable, origin), ...facts] };
}

function readValue(value: string | Uint8Array, origin: Origin): Ingested {
  if (value.length > MAX_RECORD_LENGTH) return ingest([TOO_LONG], origin);
  const logs = typeof value === 'string' ? undefined : decodeOtlpLogs(value);
  if (logs) return ingestValue(logs, origin);
  const text = (typeof value === 'string' ? value : utf8.decode(value)).trim();
  if (!/^["{]/.test(text)) return ingestText(text, origin);
  const parsed = parseJson(text);
  if (isObject(parsed) && isKlogJson(parsed)) return ingestText(text, origin);
  if (parsed !== undefined) return ingestValue(parsed, origin);
  // A structured log message without its header begins with a quote.
  if (text.startsWith('"')) return ingestText(text, origin);
  // The parser's own message would quote the input.
  const unreadable = text.includes('}\r{')
    ? 'lines end in CR alone; expected LF or CRLF'
    : 'not valid JSON: damaged, cut short, or spread over several lines';
  return ingest([{ unreadable }], origin);
}

/** The same, for JSON that is already parsed. */
export function ingestValue(value: unknown, origin: Origin): Ingested {
  if (typeof value === 'string') return ingestText(value, origin);
  return ingest(readShape(value, KAFKA_SHAPES) ?? [{ unreadable: EXPECTED }], origin);
}

/** Every record in a parsed watch record or shipper's message, each understood or not by itself. */
export function readJsonParts(value: unknown): Part[] {
  if (typeof value === 'string') return readText(value);
  return readShape(value, SHAPES) ?? [{ unreadable: EXPECTED }];
}

/** Nothing in the value was understood, so it may be no record at all. */
export const isForeign = (parts: Part[]): boolean => parts.length > 0 && parts.every(isUnreadable);

const isUnreadable = (part: Part): part is Unreadable => 'unreadable' in part;
const isReading = (part: Part): part is Reading => !isUnreadable(part);

/** A line of `--logging-format=json`, unless a shipper has merged it into a record of its own. */
function isKlogJson(value: object): boolean {
  return 'msg' in value && 'ts' in value && !logRecordShape.fits(value);
}

function readShape(value: unknown, shapes: ShipperShape[]): Part[] | undefined {
  return isObject(value) ? shapes.find(({ fits }) => fits(value))?.read(value, {}) : undefined;
}

function readText(text: string): Part[] {
  const line = readLogLine(text);
  return line ? [line] : readLogText(text, {});
}

function ingestText(text: string, origin: Origin): Ingested {
  const line = readLogLine(text);
  if (line) return ingest([line], origin);
  if (/[\0\ufffd]/.test(text)) return ingest([{ unreadable: NOT_TEXT }], origin);
  const ingested = ingest(readLogText(text, {}), origin);
  const { facts } = ingested;
  const isBare = facts.some(
    (fact) => fact.kind === 'Report' && !fact.pod?.name && !fact.pod?.uid && !fact.node,
  );
  return isBare ? { ...ingested, advice: BARE_MESSAGE } : ingested;
}

function ingest(parts: Part[], origin: Origin): Ingested {
  // Kafka gives -1 for a record without a time.
  const { recordedAt = -1 } = origin;
  const usableAt = recordedAt > 0 && recordedAt <= LAST_TIME_MS ? recordedAt : undefined;
  const stamped = parts
    .filter(isReading)
    .map((each) => stamp(each, origin, each.observedAt ?? usableAt ?? each.contentAt()));
  const [first] = stamped;
  return {
    facts: stamped.length === 1 && first ? first.facts : stamped.flatMap(({ facts }) => facts),
    at: newest(stamped.map(({ at }) => at)),
    cluster: first?.cluster ?? origin.cluster,
    unreadable: parts.find(isUnreadable)?.unreadable,
  };
}

/** A reading's facts, as of `statedAt`. */
export function stamp(reading: Reading, origin: Origin, statedAt: number | undefined): Ingested {
  const { source, line, receivedAt } = origin;
  const cluster = reading.cluster ?? origin.cluster;
  const at = statedAt ?? receivedAt ?? 0;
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
