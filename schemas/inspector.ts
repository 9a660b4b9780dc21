// What the inspector reads, from the HTTP API or from a report.
import { z } from 'zod';
import { MINUTE_MS } from './duration.js';
import { factSchema } from './fact.js';
import { checkResultSchema, findingSchema, severitySchema } from './finding.js';
import { checkOutputSchema, incidentBriefSchema } from './incident.js';
import { preflightSchema } from './preflight.js';
import { ruleSchema } from './rules.js';

const time = z.iso.datetime();
const count = z.int().min(0);

const MAX_PAGE_SIZE = 100;
export const MAX_NAMESPACES_OFFERED = 1000;
export const MAX_PASTE_BYTES = 8 * 1024 * 1024;

/** A live cluster whose clock is older than this is not being checked. */
export const FAR_BEHIND_MS = 2 * MINUTE_MS;

export const chartNameSchema = z.enum(['volume', 'attachment', 'mount', 'snapshot']);
export type ChartName = z.infer<typeof chartNameSchema>;

export const stageSchema = z
  .enum([
    'stuck',
    'provisioning',
    'attaching',
    'mounting',
    'unmounting',
    'detaching',
    'resizing',
    'deleting',
    'mounted',
    'attached',
    'bound',
    'waitingForConsumer',
    'released',
    'unknown',
    'gone',
  ])
  .describe("A volume's charts in one word: the first of these that applies.");
export type Stage = z.infer<typeof stageSchema>;

const sourceStatusSchema = z.object({
  name: z.string(),
  state: z
    .enum(['heard', 'listing', 'silent', 'ended'])
    .describe(
      'A collector is listing until the heartbeat after its first list. A silent source holds the timeouts that it could clear. A file has ended.',
    ),
  heardUntil: time.nullable().describe('It has delivered everything up to then.'),
});
export type SourceStatus = z.infer<typeof sourceStatusSchema>;

export const blindSpotSchema = z
  .object({
    reason: z.enum([
      'no-cluster',
      'unreadable',
      'monitor-failing',
      'silent',
      'listing',
      'behind',
      'forbidden',
      'incomplete-list',
      'missing-input',
      'unknown',
      'not-collected',
      'not-served',
    ]),
    rules: z
      .array(ruleSchema)
      .describe('Those that it keeps from being evaluated. It may be none.'),
    message: z.string(),
    advice: z.string(),
  })
  .describe('One reason why having no findings is not an all-clear.');
export type BlindSpot = z.infer<typeof blindSpotSchema>;

/** The cluster or its collector lacks an optional kind, which is no fault. */
export const isOptionalLack = (reason: BlindSpot['reason']): boolean =>
  reason === 'not-collected' || reason === 'not-served';

export const clusterStatusSchema = z.object({
  cluster: z.string(),
  isLive: z.boolean(),
  isDated: z
    .boolean()
    .describe('If not, the input had no dates, and only the differences between times are real.'),
  clock: time.nullable().describe('The event time up to which the cluster has been reconciled.'),
  revision: count.describe('Grows whenever one of its findings or volumes changes.'),
  sources: z.array(sourceStatusSchema),
  // The API always gives these two, but a stored status may be older than they are.
  notJudged: checkResultSchema.shape.notJudged
    .optional()
    .describe('The rules that cannot be evaluated now. `blindSpots` says why.'),
  blindSpots: z.array(blindSpotSchema).optional(),
  notUnderstood: checkResultSchema.shape.notUnderstood.describe(
    'The newest Warnings about volumes that volstate cannot interpret, if there are any.',
  ),
});
export type ClusterStatus = z.infer<typeof clusterStatusSchema>;

export const statusSchema = z.object({
  now: time.describe("The server's wall time, against which a live source is behind."),
  clusters: z.array(clusterStatusSchema),
  blindSpots: z.array(blindSpotSchema).describe('Those of no cluster: why none is reporting.'),
});
export type Status = z.infer<typeof statusSchema>;

const name = z.string().min(1).max(1024);

export const filterSchema = z.strictObject({
  cluster: name.optional(),
  namespace: name.optional(),
  rule: ruleSchema.optional(),
  search: name
    .optional()
    .describe(
      'Part of any name of a volume, claim, pod, node or VolumeAttachment, in any case. It may be quoted, and follow a kind as kubectl writes one. Exact matches come first.',
    ),
});
export type Filter = z.infer<typeof filterSchema>;

const pagedFilterSchema = filterSchema.extend({
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).default(20),
});

export const findingQuerySchema = pagedFilterSchema.extend({
  status: findingSchema.shape.status.default('open'),
  by: z
    .literal('incident')
    .optional()
    .describe("Groups by incident instead. A group's `key` is then the incident's id."),
  group: name.optional().describe("A group's `key`, to page through that group's findings."),
});
export type FindingQuery = z.infer<typeof findingQuerySchema>;

export const findingBriefSchema = findingSchema.omit({ nextSteps: true, evidence: true });
export type FindingBrief = z.infer<typeof findingBriefSchema>;

const findingGroupSchema = z.object({
  shared: z
    .object({ key: z.string(), by: z.enum(['node', 'driver', 'incident']), name: z.string() })
    .nullable()
    .describe('What its findings have in common; null for a finding on its own.'),
  count,
  findings: z.array(findingBriefSchema).describe('Its worst few.'),
});
export type FindingGroup = z.infer<typeof findingGroupSchema>;

export const findingPageSchema = z.object({
  total: count.describe('How many groups there are on all pages.'),
  severities: z.record(severitySchema, count).describe('How many findings, on all pages.'),
  groups: z.array(findingGroupSchema),
  resolved: count
    .optional()
    .describe('How many resolved findings there are, under every filter but `status` and `group`.'),
  incidents: z
    .array(incidentBriefSchema)
    .optional()
    .describe('With `by=incident`: those of the groups on this page, or of the one asked for.'),
});
export type FindingPage = z.infer<typeof findingPageSchema>;

export const volumeQuerySchema = pagedFilterSchema.extend({
  stage: stageSchema.optional(),
  include: z.literal('namespaces').optional().describe('Adds `namespaces` to the answer.'),
});
export type VolumeQuery = z.infer<typeof volumeQuerySchema>;

export const volumeSummarySchema = z.object({
  cluster: z.string(),
  id: count.describe('Unique in its cluster, within one store or report.'),
  name: z.string().nullable().describe('Its most familiar name, that of its PV if it has one.'),
  aliases: z.array(z.string()),
  claim: z.string().nullable(),
  namespace: z.string().nullable(),
  driver: z.string().nullable(),
  nodes: z.array(z.string()),
  pods: z.array(z.string()),
  stage: stageSchema,
  rules: z.array(ruleSchema).describe('Those of its open findings.'),
});
export type VolumeSummary = z.infer<typeof volumeSummarySchema>;

export const volumePageSchema = z.object({
  total: count,
  stages: z
    .array(z.object({ stage: stageSchema, count }))
    .describe('The stages that have volumes, under every filter but `stage`.'),
  volumes: z.array(volumeSummarySchema),
  namespaces: z
    .array(z.string())
    .optional()
    .describe(
      `With \`include=namespaces\`: up to ${MAX_NAMESPACES_OFFERED} that have volumes in \`cluster\`, and of which \`namespace\` is a part.`,
    ),
});
export type VolumePage = z.infer<typeof volumePageSchema>;

export const volumeAddressSchema = z
  .strictObject({
    cluster: name,
    name: name.optional().describe('Its name, an alias, or its claim as `namespace/name`.'),
    id: z.coerce.number().int().min(0).optional().describe('Tells apart volumes of one name.'),
  })
  .refine((address) => (address.name ?? address.id) !== undefined, 'give a name or an id');
export type VolumeAddress = z.infer<typeof volumeAddressSchema>;

const transitionSchema = z.object({
  from: z.string(),
  to: z.string(),
  guard: z.string().nullable(),
  delay: z.string().nullable().describe('The name of its `after` delay.'),
});
export type Transition = z.infer<typeof transitionSchema>;

const timeoutSchema = z.object({
  state: z.string().describe('The state whose `after` this is.'),
  delay: z.string(),
  since: time,
  deadline: time.nullable(),
  isRunning: z
    .boolean()
    .describe('If not, no source would show the end of the wait, so the deadline cannot pass.'),
});
export type Timeout = z.infer<typeof timeoutSchema>;

const instanceSchema = z.object({
  key: z.string().describe('The same in every frame of one volume.'),
  chart: chartNameSchema,
  node: z.string().nullable(),
  pod: z.string().nullable(),
  snapshot: z.string().optional(),
  states: z
    .array(z.string())
    .describe('The id of the leaf state of each region, such as `mount.lifecycle.mounted.steady`.'),
  taken: z.array(transitionSchema).describe('The transitions of this frame, in order.'),
  timeouts: z.array(timeoutSchema),
  findings: z.array(z.string()).describe('The ids of the findings that its states hold open.'),
});
export type Instance = z.infer<typeof instanceSchema>;

const loggedFactSchema = z.object({
  offset: count.describe('Its place in the log.'),
  text: z.string().describe('What it says, in one line.'),
  isFailure: z.boolean(),
  node: z.string().nullable(),
  pod: z.string().nullable(),
  fact: factSchema,
});
export type LoggedFact = z.infer<typeof loggedFactSchema>;

export const frameSchema = z
  .object({
    at: time,
    facts: z.array(loggedFactSchema).describe('Empty when only time passed.'),
    omittedFacts: count.describe('Facts since the frame before that are left out.'),
    instances: z.array(instanceSchema),
    omittedInstances: count,
  })
  .describe(
    'One second of event time: its facts, and the charts once they had been reconciled with them.',
  );
export type Frame = z.infer<typeof frameSchema>;

export const volumeDetailSchema = z.object({
  volume: volumeSummarySchema,
  isDated: clusterStatusSchema.shape.isDated,
  clock: time.describe('The last frame holds until then.'),
  findings: z.array(findingSchema).describe('Open and resolved, worst first.'),
  frames: z.array(frameSchema).min(1).describe('Oldest first. The last is the present.'),
  isCutShort: z.boolean().describe('Earlier frames are left out, or past their retention.'),
});
export type VolumeDetail = z.infer<typeof volumeDetailSchema>;

export const findingDetailSchema = z.object({
  finding: findingSchema,
  volumeId: count.nullable().describe('Null for `source-silent`, or if the volume is not kept.'),
});
export type FindingDetail = z.infer<typeof findingDetailSchema>;

export const nodeAddressSchema = z.strictObject({ cluster: name, name });
export type NodeAddress = z.infer<typeof nodeAddressSchema>;

const pluginSchema = z.object({
  driver: z.string(),
  isRegistered: z.boolean().nullable().describe('Null if CSINodes are not known.'),
  attached: count.describe('How many of its volumes take up an attach slot.'),
  attachLimit: z.number().nullable(),
});
export type Plugin = z.infer<typeof pluginSchema>;

export const nodeDetailSchema = z.object({
  cluster: z.string(),
  name: z.string(),
  isReady: z.boolean().nullable().describe('Null if its Node object does not say.'),
  isCordoned: z.boolean(),
  isOutOfService: z.boolean(),
  kubeletVersion: z.string().nullable(),
  topology: z.record(z.string(), z.string()).describe('Its labels that say where it is.'),
  plugins: z
    .array(pluginSchema)
    .describe('The CSI drivers that are registered there, or that its volumes need.'),
  volumes: z.array(volumeSummarySchema).describe('Those that are there now, by stage.'),
  findings: z
    .array(findingBriefSchema)
    .describe('The open ones about it or its volumes, worst first.'),
  preflight: preflightSchema,
});
export type NodeDetail = z.infer<typeof nodeDetailSchema>;

const runStepSchema = z.object({
  at: time,
  component: z.string().min(1).describe('Who takes it, such as `scheduler` or `kubelet node-a`.'),
  story: z.string(),
  isViolation: z.literal(true).optional(),
});
export type RunStep = z.infer<typeof runStepSchema>;

const isInOrder = (steps: RunStep[]): boolean =>
  steps.every(({ at }, index) => Date.parse(at) >= Date.parse(steps[index - 1]?.at ?? at));

export const runSchema = z
  .object({
    title: z.string().min(1),
    summary: z.string(),
    reference: z.url({ protocol: /^https$/ }).optional(),
    steps: z
      .array(runStepSchema)
      .min(1)
      .refine(isInOrder, 'a step is earlier than the one before it')
      .describe('Oldest first. Many can share one time.'),
  })
  .describe('The run of the model that wrote the input. Only `verify --html` gives one.');
export type Run = z.infer<typeof runSchema>;

export const diagnosisQuerySchema = z.object({
  name: name
    .optional()
    .describe(
      "The file's name, for evidence and warnings. One that ends in a slash is that of a folder, sent as a tar archive.",
    ),
});
export type DiagnosisQuery = z.infer<typeof diagnosisQuerySchema>;

/** A whole diagnosis of a finite input: what `check --html` embeds, and what a paste gets. */
export const reportSchema = checkOutputSchema.extend({
  inputs: z.array(z.string()),
  warnings: z.array(z.string()).describe('The first few records that could not be read.'),
  status: statusSchema,
  findings: z.array(findingDetailSchema),
  volumes: z.array(volumeDetailSchema).describe('Those with findings come first.'),
  omittedVolumes: count,
  nodes: z.array(nodeDetailSchema).optional().describe('Those of its volumes come first.'),
  run: runSchema.optional(),
});
export type Report = z.infer<typeof reportSchema>;

export const errorSchema = z.object({ error: z.string() });
