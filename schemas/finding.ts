import { z } from 'zod';
import { ruleSchema } from './rules.js';

const timeSchema = z.iso.datetime();

const evidenceSchema = z.object({
  /** A file, or a Kafka `topic/partition`. */
  source: z.string(),
  /** The line in that file, or the offset in that partition. */
  line: z.number().nullable(),
  at: timeSchema.nullable(),
  text: z.string(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

const nextStepSchema = z.object({
  text: z.string(),
  command: z.string().nullable(),
  /** What the step can destroy, and what must hold before it is safe. */
  risk: z.string().nullable(),
});
export type NextStep = z.infer<typeof nextStepSchema>;

export const severitySchema = z.enum(['critical', 'warning', 'info']);
export type Severity = z.infer<typeof severitySchema>;

const resolutionSchema = z.enum(['recovered', 'gone', 'merged', 'expired']);
export type Resolution = z.infer<typeof resolutionSchema>;

/** What an incident can be blamed on, from what explains least to what explains most. */
export const CULPRIT_KINDS = [
  'Source',
  'Volume',
  'Pod',
  'Workload',
  'Secret',
  'ConfigMap',
  'StorageClass',
  'VolumeAttributesClass',
  'VolumeSnapshotClass',
  'Controller',
  'NodePlugin',
  'Driver',
  'Node',
] as const;

/** A node plugin is named `driver on node`, and a workload `namespace/Kind/name`. */
export const culpritSchema = z.object({ kind: z.enum(CULPRIT_KINDS), name: z.string() });
export type Culprit = z.infer<typeof culpritSchema>;

/** Higher for a culprit that explains more. */
export const rankOf = (culprit: Culprit | null): number =>
  culprit ? CULPRIT_KINDS.indexOf(culprit.kind) : -1;

export const findingSchema = z.object({
  id: z.string(),
  rule: ruleSchema,
  severity: severitySchema,
  cluster: z.string(),
  summary: z.string(),
  cause: z.string().nullable(),
  /** The id of the finding that this one follows from. */
  causedBy: z.string().nullable(),
  /** The id of its incident, which is that of the incident's first finding. */
  incident: z.string().default(''),
  /** What its incident is blamed on. */
  culprit: culpritSchema.nullable().default(null),
  status: z.enum(['open', 'resolved']),
  resolution: resolutionSchema.nullable(),
  certainty: z.enum(['confirmed', 'suspected']),
  volume: z.object({ name: z.string().nullable(), aliases: z.array(z.string()) }),
  /** The pod's other volumes, where the finding is the whole pod's. */
  otherVolumes: z.array(z.string()),
  driver: z.string().nullable(),
  /** `namespace/name`. */
  claim: z.string().nullable(),
  /** `Kind/name`, in the namespace of the pods. */
  workload: z.string().nullable(),
  /** `namespace/name`, or the UID where that is all there is. */
  pods: z.array(z.string()),
  nodes: z.array(z.string()),
  heldBy: z
    .object({
      node: z.string().nullable(),
      instance: z.string().nullable(),
      pods: z.array(z.string()),
    })
    .nullable(),
  since: timeSchema.nullable(),
  /** Null while the finding is only suspected: no deadline has passed. */
  raisedAt: timeSchema.nullable(),
  resolvedAt: timeSchema.nullable(),
  /** Where the input has ages but no dates, the times above are null and this says how long it has lasted. */
  lastedSeconds: z.number().nullable(),
  /** What identified the finding when it was raised. Never changes. */
  labels: z.record(z.string(), z.string()),
  nextSteps: z.array(nextStepSchema),
  /** The user's own runbook for its cause or its rule, from the config. */
  runbookUrl: z.string().optional(),
  evidence: z.array(evidenceSchema),
});
export type Finding = z.infer<typeof findingSchema>;

/** A finding that was stored before there were incidents is one by itself. */
export function parseStoredFinding(value: unknown): Finding {
  const finding = findingSchema.parse(value);
  finding.incident ||= finding.id;
  return finding;
}

/** Its claim, which a volume has before its PV, or else the volume's own name. */
export const volumeOf = ({ volume, claim }: Finding): string | null => claim ?? volume.name;

/** As `namespace/Kind/name`. */
export const workloadOf = ({ workload, labels: { namespace } }: Finding): string | null =>
  workload && namespace ? `${namespace}/${workload}` : workload;

const notJudgedSchema = z.object({ rule: ruleSchema, needs: z.string() });
export type NotJudged = z.infer<typeof notJudgedSchema>;

/** What a finite input comes to. */
export const checkResultSchema = z.object({
  findings: z.array(findingSchema),
  notJudged: z.array(notJudgedSchema),
  /** Warnings about volumes that no finding accounts for, and that volstate cannot interpret. */
  notUnderstood: z.array(evidenceSchema).optional(),
  read: z.object({
    records: z.number(),
    recognised: z.number(),
    unreadable: z.number(),
    /** The logs give no year, so the times in the result count from this one. */
    guessedYear: z.int().optional(),
  }),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

const SEVERITY_RANK: Record<Severity, number> = { critical: 0, warning: 1, info: 2 };

/** Any severity is worse than none. */
export const isWorse = (severity: Severity, than: Severity | undefined): boolean =>
  than === undefined || SEVERITY_RANK[severity] < SEVERITY_RANK[than];

export type Ranked = Pick<Finding, 'status' | 'severity' | 'certainty' | 'since' | 'id'>;

export const byText = (a = '', b = ''): number => Number(a > b) - Number(a < b);

/** Orders findings worst first: open, then severe, then confirmed, then old. */
export function worstFirst(a: Ranked, b: Ranked): number {
  return (
    byText(a.status, b.status) ||
    SEVERITY_RANK[a.severity] - SEVERITY_RANK[b.severity] ||
    byText(a.certainty, b.certainty) ||
    byText(a.since ?? '', b.since ?? '') ||
    byText(a.id, b.id)
  );
}
