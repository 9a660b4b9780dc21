// What a drain of one node would do to its volumes: `preflight --json`, and the inspector's node page.
import { z } from 'zod';
import { findingSchema } from './finding.js';

export const PREFLIGHT_SCOPE =
  'This judges persistent volumes only: not emptyDir or hostPath data in a pod, disruption budgets, CPU, memory, node selectors or pod affinity.';

const riskSchema = z.object({
  reason: z.enum([
    'claim-terminating',
    'claim-owned-by-pod',
    'local',
    'shared-with-staying-pod',
    'no-schedulable-node',
    'no-node-in-topology',
    'no-node-with-driver',
    'no-attach-slot',
    'node-not-ready',
    'plugin-not-registered',
    'open-finding',
    'driver-incident',
  ]),
  message: z.string(),
  nextSteps: findingSchema.shape.nextSteps,
  finding: z.string().optional().describe('The id of the finding that tells more.'),
});
export type Risk = z.infer<typeof riskSchema>;

const drainedVolumeSchema = z.object({
  name: z.string().nullable(),
  claim: z.string().nullable(),
  driver: z.string().nullable(),
  pods: z.array(z.string()).describe('Those on the node that name it.'),
  outcome: z
    .enum(['destroyed', 'blocked', 'unknown', 'moves', 'deleted', 'released', 'stays'])
    .describe(
      'What the drain does to it, worst first. `blocked`: its pods cannot come back on it. `deleted`: it is ephemeral. `released`: its pods have finished.',
    ),
  summary: z.string(),
  destinations: z.array(z.string()).describe('The first few nodes that could take it.'),
  risks: z.array(riskSchema),
});
export type DrainedVolume = z.infer<typeof drainedVolumeSchema>;

export const preflightSchema = z.object({
  cluster: z.string(),
  node: z.string(),
  verdict: z
    .enum(['no-known-risk', 'at-risk', 'unknown'])
    .describe('`no-known-risk` holds only for what is not in `notChecked`.'),
  summary: z.string(),
  scope: z.string(),
  risks: z.array(riskSchema).describe('Those of the node as a whole.'),
  volumes: z.array(drainedVolumeSchema).describe('Worst first.'),
  notChecked: z.array(
    z.object({
      what: z.string(),
      volumes: z.array(z.string()).describe('Empty if it concerns the whole node.'),
    }),
  ),
});
export type Preflight = z.infer<typeof preflightSchema>;

export const volumeLabel = ({ claim, name }: Pick<DrainedVolume, 'claim' | 'name'>): string =>
  claim ?? name ?? 'an unnamed volume';

/** One that is held back by its pod's other volumes has no risk of its own. */
export const isAtRisk = ({ risks, outcome }: DrainedVolume): boolean =>
  risks.length > 0 || outcome === 'blocked';
