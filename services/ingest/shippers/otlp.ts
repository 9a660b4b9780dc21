// OpenTelemetry logs: the k8sobjects, k8s_events, journald and filelog receivers.

import {
  type OtlpAttributes,
  type OtlpKeyValues,
  type OtlpRecord,
  otlpAttributesSchema,
  otlpLogsSchema,
  otlpValueSchema,
} from '../../../schemas/shippers.js';
import { isObject } from '../../program/json.js';
import { malformed } from '../reading.js';
import { watchShape } from '../watch.js';
import { bareObjectShape } from './api-object.js';
import { auditShape } from './audit.js';
import { type Context, emptyReading, type Part, shipperShape } from './context.js';
import { eventrouterShape, flatEventShape, readEvent } from './events.js';
import { journalShape, klogJsonText, logRecordShape, readLogText } from './logs.js';

/** The deepest field that volstate reads is 7 down. What lies below this is dropped. */
const MAX_DEPTH = 16;

/** A pulled Event is a bare object: it was seen now, and what it tells of is history. */
const BODY_SHAPES = [
  auditShape,
  bareObjectShape,
  flatEventShape,
  eventrouterShape,
  journalShape,
  logRecordShape,
];

/** Events about a pod that kubelet does not send, so that their host is not the pod's node. */
const CONTROLLER_REASON = /AttachVolume$|Schedul/;

function plainValue(value: unknown, depth: number): unknown {
  const any = depth < MAX_DEPTH ? otlpValueSchema.safeParse(value).data : undefined;
  if (!any) return null;
  if (any.kvlistValue) return plainMap(any.kvlistValue.values, depth + 1);
  if (any.arrayValue)
    return any.arrayValue.values?.map((item) => plainValue(item, depth + 1)) ?? [];
  if (typeof any.bytesValue === 'string') return Buffer.from(any.bytesValue, 'base64').toString();
  return any.stringValue ?? any.boolValue ?? numberOf(any.intValue ?? any.doubleValue);
}

function numberOf(value: string | number | null | undefined): number | null {
  return value === null || value === undefined ? null : Number(value);
}

function plainMap(pairs: OtlpKeyValues, depth = 0): Record<string, unknown> {
  return Object.fromEntries(pairs?.map(({ key, value }) => [key, plainValue(value, depth)]) ?? []);
}

/** The k8s_events receiver spreads an Event over attributes; this puts it together again. */
function eventOf(message: string, attributes: OtlpAttributes, at: Context['observedAt']): object {
  const { 'k8s.object.kind': kind, 'k8s.event.reason': reason = '' } = attributes;
  const isKubelet = kind === 'Pod' && !CONTROLLER_REASON.test(reason);
  return {
    message,
    reason,
    involvedObject: {
      kind,
      namespace: attributes['k8s.namespace.name'],
      name: attributes['k8s.object.name'],
      uid: attributes['k8s.object.uid'],
    },
    source: isKubelet ? { component: 'kubelet', host: attributes['k8s.node.name'] } : undefined,
    count: attributes['k8s.event.count'],
    firstTimestamp: attributes['k8s.event.start_time'],
    lastTimestamp: at ? new Date(at).toISOString() : undefined,
  };
}

function readBody(body: object, context: Context): Part[] {
  if ('type' in body && 'object' in body && isObject(body.object))
    return watchShape.read(body, context);
  const shape = BODY_SHAPES.find(({ fits }) => fits(body));
  if (shape) return shape.read(body, context);
  // A json_parser operator has taken klog's JSON format apart.
  return 'msg' in body ? readLogText(klogJsonText(body), context) : [emptyReading(context)];
}

function readLogRecord(record: OtlpRecord, resource: object): Part[] {
  const merged = { ...resource, ...plainMap(record.attributes) };
  const { data: attributes, error } = otlpAttributesSchema.safeParse(merged);
  if (error) return [malformed(error)];
  const context: Context = {
    cluster: attributes['k8s.cluster.name'],
    observedAt: record.timeUnixNano ?? record.observedTimeUnixNano,
    host: attributes['k8s.node.name'] || undefined,
    unit: attributes['k8s.container.name'],
    isFromPod: attributes['k8s.container.name'] !== undefined,
  };
  const body = plainValue(record.body, 0);
  if (isObject(body)) return readBody(body, context);
  if (typeof body !== 'string') return [emptyReading(context)];
  if (attributes['k8s.object.kind'])
    return [readEvent(eventOf(body, attributes, context.observedAt), context)];
  return readLogText(body, context);
}

export const otlpShape = shipperShape(
  (value) => 'resourceLogs' in value,
  otlpLogsSchema,
  ({ resourceLogs }) =>
    resourceLogs.flatMap(({ resource, scopeLogs }) => {
      const attributes = plainMap(resource?.attributes);
      const records = scopeLogs?.flatMap(({ logRecords }) => logRecords ?? []) ?? [];
      return records.flatMap((record) => readLogRecord(record, attributes));
    }),
);
