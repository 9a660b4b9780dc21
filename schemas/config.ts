import { z } from 'zod';
import { deploymentShape, pathSchema } from './deployment.js';
import { durationSchema } from './duration.js';
import { ownCausesSchema, runbookUrlSchema } from './own-causes.js';
import { ruleSchema, timedRuleSchema } from './rules.js';
import { clusterNameSchema } from './watch-record.js';

const timeoutsSchema = z.partialRecord(timedRuleSchema, durationSchema);
const overridesSchema = z.record(z.string(), z.strictObject({ timeouts: timeoutsSchema }));

/** How a person's kubectl reaches one cluster. */
const clusterAccessSchema = z.strictObject({
  context: z.string().min(1, 'expected a name'),
  kubeconfig: pathSchema.optional(),
});
export type ClusterAccess = z.output<typeof clusterAccessSchema>;

/** Everything that decides what a finding says. Durations are in milliseconds once parsed. */
export const monitorConfigSchema = z.strictObject({
  timeouts: timeoutsSchema
    .default({})
    .describe('A duration for each rule that should not have its default. Flag: `--timeout`.'),
  drivers: overridesSchema
    .default({})
    .describe('`timeouts` by CSI driver or in-tree plugin. They override the global ones.'),
  storageClasses: overridesSchema
    .default({})
    .describe('`timeouts` by StorageClass. They override those of the driver.'),
  clusters: z
    .record(clusterNameSchema, clusterAccessSchema)
    .optional()
    .describe('By cluster name, the `context` and `kubeconfig` for the commands in findings.'),
  alertLabels: z
    .array(z.string().min(1, 'expected a label'))
    .max(16)
    .optional()
    .describe("Up to 16 labels to copy from a finding's claim or namespace, for routing alerts."),
  causes: ownCausesSchema
    .optional()
    .describe('Your own known errors, which are tried before the built-in ones.'),
  runbooks: z
    .partialRecord(ruleSchema, runbookUrlSchema)
    .optional()
    .describe('The URL of your own runbook for each rule.'),
  ignore: z
    .strictObject({
      namespaces: z.array(z.string()).default([]).describe('Namespaces that get no findings.'),
      rules: z.array(ruleSchema).default([]).describe('Rules that raise no findings.'),
    })
    .prefault({}),
  time: z
    .strictObject({
      settle: durationSchema
        .prefault('10s')
        .describe('How far apart two watches may be. An illegal sequence must last this long.'),
      lateness: durationSchema
        .prefault('10s')
        .describe('How late a live source without heartbeats may deliver a record.'),
      silence: durationSchema
        .prefault('1m')
        .describe('How long heartbeats may be missing before `source-silent` is raised.'),
      expiry: durationSchema
        .prefault('30m')
        .describe('How long a live finding outlives its evidence if nothing could prove recovery.'),
      clusterExpiry: durationSchema
        .optional()
        .describe(
          'How long a live cluster may send nothing before it is removed. Unset, it stays.',
        ),
    })
    .prefault({}),
});
export type MonitorConfig = z.output<typeof monitorConfigSchema> & {
  /**
   * No setting: `check --kube` says with it that its input is the cluster as it is now. `lingering`
   * names the volumes that had a wait of unknown age in its list before this one.
   */
  currentList?: { lingering: ReadonlySet<string> };
};

export const accessTo = (
  { clusters = {} }: MonitorConfig,
  cluster: string,
): ClusterAccess | undefined => (Object.hasOwn(clusters, cluster) ? clusters[cluster] : undefined);

/** `clusters`, with this context for the config's own cluster unless it names one already. */
export const clustersWith = (
  { cluster, clusters }: MonitorConfig & { cluster: string },
  context: string | undefined,
): MonitorConfig['clusters'] => (context ? { [cluster]: { context }, ...clusters } : clusters);

/** The config file. */
export const configSchema = monitorConfigSchema
  .extend({
    cluster: clusterNameSchema
      .default('default')
      .describe(
        'The name that a collector gives its cluster, and the cluster of records that name none. Flag: `--cluster`.',
      ),
    ...deploymentShape,
  })
  .overwrite((config) => ({ ...config, clusters: clustersWith(config, config.kube.context) }));
export type Config = z.output<typeof configSchema>;
export type ConfigInput = z.input<typeof configSchema>;
