// Log lines in flat JSON: Fluent Bit, Vector, ViaQ, Docker, and OpenTelemetry's journald bodies.

import { type LogRecord, logRecordSchema } from '../../../schemas/shippers.js';
import { isObject } from '../../program/json.js';
import { contextOf, shipperShape } from './context.js';
import { klogJsonText, readLogText } from './log-text.js';

/** Much JSON has a `message`; a shipper's record also says when or where. */
const ENVELOPE_FIELDS = [
  ...['@timestamp', 'timestamp', 'date', 'stream', 'kubernetes', 'source_type'],
  ...['_HOSTNAME', 'HOSTNAME', '_hostname', 'hostname', 'host', '_SYSTEMD_UNIT'],
];

function hostOf(record: LogRecord): string | undefined {
  const { kubernetes } = record;
  const journalHost = record._HOSTNAME ?? record.HOSTNAME ?? record._hostname ?? record.hostname;
  return kubernetes?.host ?? kubernetes?.pod_node_name ?? journalHost ?? record.host;
}

function unitOf(record: LogRecord): string | undefined {
  return (
    record.kubernetes?.container_name ??
    record._SYSTEMD_UNIT ??
    record.SYSTEMD_UNIT ??
    record._systemd_unit ??
    record.systemd_unit ??
    record.systemd?.t.SYSTEMD_UNIT ??
    record.SYSLOG_IDENTIFIER ??
    record.syslog_identifier
  );
}

function isLogRecord(value: object): boolean {
  const hasText = 'log' in value || 'MESSAGE' in value || 'message' in value;
  // Fluent Bit can merge a container's JSON into the record, and drop the text.
  const isMerged = 'kubernetes' in value && isObject(value.kubernetes) && '@timestamp' in value;
  return isMerged || (hasText && ENVELOPE_FIELDS.some((field) => field in value));
}

function textOf(record: LogRecord, value: object): string {
  const text = record.log ?? record.MESSAGE ?? record.message;
  return text ?? ('msg' in value ? klogJsonText(value) : '');
}

export const logRecordShape = shipperShape(isLogRecord, logRecordSchema, (record, outer, value) =>
  readLogText(textOf(record, value), {
    ...contextOf(record, outer),
    // An outer envelope's `k8s.node.name` is the node's own name; a host name may differ from it.
    host: outer.host ?? hostOf(record),
    unit: unitOf(record) ?? outer.unit,
    isFromPod: outer.isFromPod || record.kubernetes?.container_name !== undefined,
  }),
);
