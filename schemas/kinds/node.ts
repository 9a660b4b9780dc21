import { z } from 'zod';
import {
  flag,
  instant,
  type Observation,
  objectBase,
  objectFactBase,
  text,
  withKnown,
} from '../fact-base.js';
import {
  conditions,
  conditionTimes,
  labels,
  list,
  message,
  metadata,
  name,
  part,
  time,
  word,
  words,
} from '../kubernetes.js';
import type { StatefulKind } from './descriptor.js';

const schema = z.object({
  kind: z.literal('Node'),
  metadata: metadata.extend({
    labels,
    annotations: part({ 'csi.volume.kubernetes.io/nodeid': message }),
  }),
  spec: part({
    providerID: word,
    unschedulable: z.boolean().nullish(),
    taints: list({ key: word, value: word, effect: word, timeAdded: time }),
  }),
  status: part({
    conditions,
    nodeInfo: part({ kubeletVersion: word }),
    volumesInUse: words,
    volumesAttached: list({ name }),
  }),
});
export type Node = z.infer<typeof schema>;

/** The JSON in a Node's `nodeid` annotation: each CSI driver's name for the node. */
const nodeIdsSchema = z.record(z.string(), name);

const factSchema = objectFactBase.extend({
  kind: z.literal('Node'),
  /** Whether the Ready condition is True; missing when there is none. */
  ready: z.boolean().optional(),
  readyChangedAt: instant.optional(),
  outOfService: flag,
  /** It is cordoned, or an autoscaler is emptying it. */
  draining: flag,
  /** Those that keep out a pod that does not tolerate them, but for the two that `ready` stands for. */
  taints: z.array(z.object({ key: text, value: text, effect: text })).optional(),
  /** What the cloud and the drivers call it: `providerID` and the CSI node ids. */
  instanceIds: z.array(text).optional(),
  kubeletVersion: text.optional(),
  /** Those that say where it is, by which a PV's node affinity selects it. */
  labels: z.record(text, text).optional(),
  /** `describe` does not print the two lists, so that their being empty says nothing. */
  listsAreUnknown: flag,
  volumesInUse: z.array(text),
  volumesAttached: z.array(text),
});
export type NodeFact = z.infer<typeof factSchema>;

export const node = {
  resource: {
    group: '',
    version: 'v1',
    plural: 'nodes',
    shortNames: ['no'],
    namespaced: false,
    listOrder: 3,
  },
  schema,
  distinctiveFields: ['status.nodeInfo'],
  factSchema,
  toFact,
  statusErrors: () => [],
  pastTimes: ({ metadata, spec, status }) => [
    metadata.creationTimestamp,
    metadata.deletionTimestamp,
    ...conditionTimes(status?.conditions),
    ...(spec?.taints?.map(({ timeAdded }) => timeAdded) ?? []),
  ],
  text: ({ ready, outOfService, listsAreUnknown }, listing) => [
    ready === false && 'not Ready',
    outOfService && 'tainted out-of-service',
    !listsAreUnknown && `the volume is ${listing?.isInUse ? '' : 'not '}in volumesInUse`,
    !listsAreUnknown && `${listing?.isAttached ? '' : 'not '}in volumesAttached`,
  ],
} satisfies StatefulKind<Node, NodeFact>;

/** The node labels that facts keep. */
export const isTopologyKey = (key: string): boolean =>
  /topology|zone|region|location|hostname|node-?(?:name|id)?$/i.test(key);

/** These only follow the Ready condition. Every pod tolerates them for a while. */
export const READINESS_TAINT = /^node\.kubernetes\.io\/(?:not-ready|unreachable)$/;

const DRAIN_TAINT =
  /^(?:node\.kubernetes\.io\/unschedulable|ToBeDeletedByClusterAutoscaler|karpenter\.sh\/disrupt\w+)$/;

function toFact(node: Node, observation: Observation): NodeFact {
  const { metadata, spec, status } = node;
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  const topology = Object.entries(metadata.labels ?? {}).filter(([key]) => isTopologyKey(key));
  const fact: NodeFact = Object.assign(objectBase('Node', metadata, observation), {
    volumesInUse: status?.volumesInUse ?? [],
    volumesAttached: status?.volumesAttached?.map(({ name }) => name) ?? [],
  });
  withKnown(fact, {
    readyChangedAt: ready?.lastTransitionTime,
    outOfService: spec?.taints?.some(({ key }) => key === 'node.kubernetes.io/out-of-service'),
    draining: spec?.unschedulable || spec?.taints?.some(({ key }) => DRAIN_TAINT.test(key ?? '')),
    taints: spec?.taints?.flatMap(({ key, value, effect }) =>
      key && !READINESS_TAINT.test(key) && (effect === 'NoSchedule' || effect === 'NoExecute')
        ? { key, value: value ?? '', effect }
        : [],
    ),
    instanceIds: [
      ...new Set([...(spec?.providerID ? [spec.providerID] : []), ...csiNodeIds(node)]),
    ],
    kubeletVersion: status?.nodeInfo?.kubeletVersion,
    // An empty value counts: AKS gives it as the zone of a node that is in none.
    labels: topology.length > 0 && Object.fromEntries(topology),
  });
  if (ready) fact.ready = ready.status === 'True';
  return fact;
}

function csiNodeIds({ metadata }: Node): string[] {
  const annotation = metadata.annotations?.['csi.volume.kubernetes.io/nodeid'];
  if (!annotation) return [];
  try {
    return Object.values(nodeIdsSchema.parse(JSON.parse(annotation)));
  } catch {
    // Anyone can overwrite an annotation; the Node's volume lists are still good.
    return [];
  }
}
