// Questions about what was open in the past, and the History page's answer.
import { z } from 'zod';
import { findingSchema, severitySchema } from './finding.js';
import { incidentSchema } from './incident.js';
import { filterSchema, findingQuerySchema } from './inspector.js';

const time = z.iso.datetime();
const count = z.int().min(0);
const name = filterSchema.shape.cluster;
const { offset, limit } = findingQuerySchema.shape;

/** Read into the form of a finding's times, which sort as text while the year has four digits. */
const boundSchema = z.iso
  .datetime({
    offset: true,
    error: 'expected an RFC 3339 time such as 2026-03-01T08:00:00Z, with any + written as %2B',
    abort: true,
  })
  .refine((text) => /^(?:19[7-9]|2\d\d)/.test(text), 'expected a year from 1970 to 2999')
  .transform((text) => new Date(text).toISOString());

const rangeShape = {
  from: boundSchema.optional().describe('Only what had not ended before this time.'),
  to: boundSchema.optional().describe('Only what had begun by this time.'),
};
export type TimeRange = { from?: string; to?: string };

const inOrder = z.refine<TimeRange>(({ from, to }) => !from || !to || from <= to, {
  path: ['from'],
  error: 'expected a time no later than to',
  when: ({ issues }) => issues.length === 0,
});

const listShape = {
  ...findingSchema.pick({ cluster: true, rule: true, status: true }).partial().shape,
  namespace: name,
  ...rangeShape,
  offset: offset.unwrap().optional(),
  limit: limit.unwrap().optional().describe('Without it, the answer runs to the end of the list.'),
};

export const incidentListQuerySchema = z.strictObject(listShape).check(inOrder);
export const findingListQuerySchema = z
  .strictObject({ ...listShape, incident: z.string().optional() })
  .check(inOrder);
export type ListQuery = z.infer<typeof incidentListQuerySchema>;
export type Paging = Pick<ListQuery, 'offset' | 'limit'>;

/** An incident passes if one of its findings passes all of these. */
export const historyFilterSchema = z
  .object({
    cluster: name,
    namespace: name,
    ...rangeShape,
    volume: name.describe('Its claim as `namespace/name`, or its own name if it has no claim.'),
    node: name.describe('The node at fault.'),
    driver: name,
  })
  .check(inOrder);
export type HistoryFilter = z.infer<typeof historyFilterSchema>;

export const historyQuerySchema = historyFilterSchema.safeExtend({ offset, limit }).strict();
export type HistoryQuery = z.infer<typeof historyQuerySchema>;

export const outcomeSchema = z
  .enum(['open', ...findingSchema.shape.resolution.unwrap().options])
  .describe('`expired` if any finding did; else how the last of its findings ended.');
export type Outcome = z.infer<typeof outcomeSchema>;

export const offenderKindSchema = z.enum(['volume', 'node', 'driver']);
export type OffenderKind = z.infer<typeof offenderKindSchema>;

const offendersSchema = z.object({
  total: count.describe('How many are in two incidents or more.'),
  worst: z.array(
    z.object({
      name: z.string(),
      cluster: z.string().optional().describe('A driver is counted across clusters.'),
      namespace: z.string().optional(),
      incidents: count,
    }),
  ),
});
export type Offenders = z.infer<typeof offendersSchema>;

const chartSchema = z.object({
  from: time,
  to: time,
  bucketSeconds: count,
  buckets: z
    .array(z.object({ start: time, severities: z.record(severitySchema, count) }))
    .describe('How many incidents began in each. The first and last may reach outside the range.'),
  begunEarlier: count.describe('Incidents that were already open at `from`.'),
});
export type IncidentChart = z.infer<typeof chartSchema>;

const pastIncidentSchema = incidentSchema
  .pick({ id: true, cluster: true, severity: true, summary: true, since: true, resolvedAt: true })
  .extend({ outcome: outcomeSchema, findings: count });
export type PastIncident = z.infer<typeof pastIncidentSchema>;

export const incidentHistorySchema = z.object({
  total: count,
  undated: count.describe('Incidents of an input with no dates. No range includes them.'),
  outcomes: z.record(outcomeSchema, count),
  recovery: z
    .object({ count, medianSeconds: count, p90Seconds: count, longestSeconds: count })
    .nullable()
    .describe('From `since` to `resolvedAt`, of the incidents that recovered and have dates.'),
  chart: chartSchema.nullable().describe('Null if no incident has a date.'),
  offenders: z.record(offenderKindSchema, offendersSchema),
  incidents: z.array(pastIncidentSchema).describe('One page, newest first.'),
});
export type IncidentHistory = z.infer<typeof incidentHistorySchema>;
