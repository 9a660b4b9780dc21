// The envelopes that log and Event shippers put around what they carry.
import { z } from 'zod';
import { SECOND_MS } from './duration.js';
import { LAST_TIME_MS, timestampSchema } from './kubernetes.js';
import { clusterNameSchema } from './watch-record.js';

/** Shippers merge an application's own fields into theirs, so one of another type counts as absent. */
function ifValid<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined);
}

const word = ifValid(z.string().max(4096));
const carried = z.unknown().optional();

function epochSchema(unitsPerSecond: number): z.ZodType<number | undefined> {
  return z
    .union([z.number(), z.string().regex(/^\d{1,20}$/)], { error: 'expected a number' })
    .transform((units) => Math.round(Number(units) / (unitsPerSecond / SECOND_MS)))
    .pipe(z.number().min(0).max(LAST_TIME_MS))
    .transform((timeMs) => timeMs || undefined);
}

/** RFC 3339, or Fluent Bit's seconds, or its `epoch_ms`. */
const shipperTime = z
  .union([timestampSchema, epochSchema(1), epochSchema(SECOND_MS)], {
    error: 'expected an RFC 3339 time with its zone, or seconds since 1970',
  })
  .optional();

/** An exporter that was given no name sends an empty one. */
const clusterName = z
  .preprocess(
    (name) => (typeof name === 'string' && name !== '' ? name : undefined),
    clusterNameSchema.optional(),
  )
  .optional();

/** Where and when, as any shipper of flat JSON says it. */
export const shippedSchema = z.object({
  cluster: clusterName,
  clusterName,
  cluster_name: clusterName,
  openshift: ifValid(z.object({ cluster_id: clusterName })),
  '@timestamp': shipperTime,
  timestamp: ifValid(shipperTime),
  /** The container runtime's own time, which Fluent Bit keeps. */
  time: ifValid(timestampSchema),
  date: ifValid(shipperTime),
});
export type Shipped = z.infer<typeof shippedSchema>;

export const eventrouterSchema = shippedSchema.extend({ event: z.looseObject({}) });

export const viaqEventSchema = shippedSchema.extend({
  message: z.string().nullish(),
  kubernetes: z.object({ event: z.looseObject({}) }),
});

const utf8 = new TextDecoder();
const journalText = z.union([
  z.string(),
  z.array(z.int().min(0).max(255)).transform((bytes) => utf8.decode(Uint8Array.from(bytes))),
]);

/** The journal gives bytes for what is not printable, a list for a repeat, and null for what is long. */
const journalField = z
  .union(
    [journalText, z.array(journalText.nullable()).transform((all) => all.find(Boolean) ?? null)],
    { error: 'expected text, bytes or a list of them' },
  )
  .nullish();

export const journalEntrySchema = shippedSchema.extend({
  __REALTIME_TIMESTAMP: epochSchema(1e6),
  _HOSTNAME: journalField,
  _SYSTEMD_UNIT: journalField,
  SYSLOG_IDENTIFIER: journalField,
  MESSAGE: journalField,
});

/** A log line from Fluent Bit, Vector, ViaQ, Docker, or OpenTelemetry's journald receiver. */
export const logRecordSchema = shippedSchema.extend({
  log: ifValid(z.string()),
  message: ifValid(journalField),
  MESSAGE: ifValid(journalField),

  _HOSTNAME: word,
  HOSTNAME: word,
  _hostname: word,
  hostname: word,
  host: word,

  _SYSTEMD_UNIT: word,
  SYSTEMD_UNIT: word,
  _systemd_unit: word,
  systemd_unit: word,
  SYSLOG_IDENTIFIER: word,
  syslog_identifier: word,
  systemd: ifValid(z.object({ t: z.object({ SYSTEMD_UNIT: word }) })),

  kubernetes: ifValid(z.object({ host: word, pod_node_name: word, container_name: word })),
});
export type LogRecord = z.infer<typeof logRecordSchema>;

export const auditEventSchema = shippedSchema.extend({
  stage: z.string(),
  verb: z.string(),
  stageTimestamp: timestampSchema,
  requestURI: z.string().nullish(),
  objectRef: z.object({ resource: word, apiGroup: word, name: word }).nullish(),
  responseStatus: z.object({ code: z.number().nullish() }).nullish(),
  responseObject: carried,
});
export type AuditEvent = z.infer<typeof auditEventSchema>;

export const successStatusSchema = z.object({
  kind: z.literal('Status'),
  status: z.literal('Success'),
  details: z.object({ uid: word }).nullish(),
});

/** Enough of any API object to tell whether volstate reads it. */
export const typeMetaSchema = z.object({ kind: z.string(), apiVersion: z.string().nullish() });

export const listSchema = z.object({
  kind: z.string().endsWith('List'),
  apiVersion: z.string().nullish(),
  items: z.array(z.looseObject({})).nullable(),
});

const keyValues = z.array(z.object({ key: z.string().default(''), value: carried })).nullish();
export type OtlpKeyValues = z.infer<typeof keyValues>;

/** One level of an AnyValue. The reader descends, so that it can bound the depth. */
export const otlpValueSchema = z.object({
  stringValue: z.string().nullish(),
  boolValue: z.boolean().nullish(),
  intValue: z.union([z.string(), z.number()]).nullish(),
  doubleValue: z.union([z.string(), z.number()]).nullish(),
  bytesValue: z.string().nullish(),
  arrayValue: z.object({ values: z.array(z.unknown()).nullish() }).nullish(),
  kvlistValue: z.object({ values: keyValues }).nullish(),
});

const otlpRecordSchema = z.object({
  timeUnixNano: epochSchema(1e9).nullish(),
  observedTimeUnixNano: epochSchema(1e9).nullish(),
  body: carried,
  attributes: keyValues,
});
export type OtlpRecord = z.infer<typeof otlpRecordSchema>;

export const otlpLogsSchema = z.object({
  resourceLogs: z.array(
    z.object({
      resource: z.object({ attributes: keyValues }).nullish(),
      scopeLogs: z.array(z.object({ logRecords: z.array(otlpRecordSchema).nullish() })).nullish(),
    }),
  ),
});

/** Go's `Time.String`: `2026-03-02 10:00:05 +0000 UTC`. */
const goTime = z
  .string()
  .transform((time) => time.replace(/^(\S+) (\S+) ([+-]\d\d)(\d\d) .*$/, '$1T$2$3:$4'))
  .refine((time) => timestampSchema.safeParse(time).success);

/** The attributes of an OTLP record and of its resource, together. */
export const otlpAttributesSchema = z.object({
  'k8s.cluster.name': clusterName,
  'k8s.node.name': word,
  'k8s.container.name': word,
  'k8s.namespace.name': word,
  'k8s.object.kind': word,
  'k8s.object.name': word,
  'k8s.object.uid': word,
  'k8s.event.reason': word,
  'k8s.event.count': ifValid(z.number()),
  'k8s.event.start_time': ifValid(goTime),
});
export type OtlpAttributes = z.infer<typeof otlpAttributesSchema>;
