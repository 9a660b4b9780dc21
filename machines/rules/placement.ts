// Why a volume cannot be had on a node: where its PV may be used, and the node's attach slots.
import type { NodeFact, PersistentVolumeFact, Requirement } from '../../schemas/fact.js';
import type { NextStep } from '../../schemas/finding.js';
import { isTopologyKey } from '../../schemas/kinds/node.js';
import type { Volume } from '../actual-state.js';
import { exists } from '../evidence.js';
import { meets, requirementText, someOf } from './common.js';
import type { ClusterObjects, Explanation, Verdict } from './rule.js';
import { advice, destructive, disruptive, uncordon } from './steps.js';

/** Undefined unless every node is shown with the labels that the PV asks about. */
function nodesFor(
  { nodeAffinity = [] }: PersistentVolumeFact,
  cluster: ClusterObjects,
): NodeFact[] | undefined {
  const nodes = cluster.nodes();
  const isKnown =
    cluster.showsAll('Node') &&
    nodes.every(({ labels }) => labels) &&
    nodeAffinity.flat().every(({ key }) => isTopologyKey(key));
  return isKnown
    ? nodes.filter(({ labels = {} }) =>
        nodeAffinity.some((term) => term.every((each) => meets(labels, each))),
      )
    : undefined;
}

const SINCE_BACKUP = ['what was written since is not in it', 'the old PV is kept'] as const;

export const takesPods = ({ ready, draining }: NodeFact): boolean => ready !== false && !draining;

export const affinityText = (terms: Requirement[][]): string =>
  terms.map((term) => term.map(requirementText).join(' and ')).join(', or ');

function noNodeFor(
  { nodeAffinity, driver }: PersistentVolumeFact,
  tie: string,
  addNode: NextStep,
  cluster: ClusterObjects,
): Explanation {
  const key = nodeAffinity?.flat()[0]?.key ?? '';
  const others = cluster.nodes().flatMap(({ labels }) => labels?.[key] ?? []);
  const lacksPlugin =
    driver !== undefined &&
    !driver.includes('/') &&
    cluster.showsAll('CSINode') &&
    !cluster.drivers().includes(driver);
  if (others.length === 0 && lacksPlugin)
    return {
      cause: `${tie}. No node has that label, which the node plugin of ${driver} sets, and no node has that plugin registered.`,
      steps: [
        advice(
          `Get the node plugin of ${driver} running on the nodes, with tolerations for their taints.`,
        ),
      ],
    };
  const have = others.length > 0 ? ` The nodes have ${someOf(others)}.` : '';
  const move = 'Or restore a snapshot or backup into a new claim where there are nodes.';
  return {
    cause: `${tie}, and there is none.${have}`,
    steps: [addNode, destructive(move, ...SINCE_BACKUP)],
  };
}

export function outOfReach(volumes: Volume[], cluster: ClusterObjects): Explanation | undefined {
  const tied = volumes
    .flatMap(({ persistentVolumes }) => persistentVolumes)
    .filter((pv) => exists(pv) && pv.nodeAffinity?.some((term) => term.length > 0))
    .map((pv) => ({ pv, nodes: nodesFor(pv, cluster) }));
  const { pv, nodes } = tied.find((each) => each.nodes?.some(takesPods) === false) ?? tied[0] ?? {};
  if (!pv?.nodeAffinity) return undefined;
  const place = affinityText(pv.nodeAffinity);
  const tie = `PV ${pv.name} can be used only on a node with ${place}`;
  const addNode = advice(`Add a node with ${place}, or bring back the one that was there.`);
  if (nodes?.length === 0) return { ...noNodeFor(pv, tie, addNode, cluster), quotes: {} };
  if (nodes && !nodes.some(takesPods)) {
    const states = nodes.map(
      ({ name, ready }) => `${name} is ${ready === false ? 'not Ready' : 'cordoned'}`,
    );
    const cordoned = nodes.find(({ ready }) => ready !== false);
    const steps = [...(cordoned ? [uncordon(cordoned.name)] : []), addNode];
    return { cause: `${tie}: ${someOf(states)}.`, steps, quotes: {} };
  }
  const there = nodes ? ` (${someOf(nodes.map(({ name }) => name))})` : '';
  const rival = tied.find((each) => nodes && each.nodes?.every((node) => !nodes.includes(node)));
  if (rival)
    return {
      cause: `${tie}${there}, where the pod's other PV, ${rival.pv.name}, cannot be used.`,
      steps: [
        destructive(
          'Restore a snapshot or backup of one of them into a new claim beside the other.',
          ...SINCE_BACKUP,
        ),
        advice(
          'Use a class with volumeBindingMode: WaitForFirstConsumer, so that new volumes are made together.',
        ),
      ],
      quotes: {},
    };
  return {
    cause: `${tie}${there}, and no such node takes the pod.`,
    steps: [
      advice(
        "Make room on such a node, or let the pod's nodeSelector, affinity and tolerations allow it.",
      ),
      advice(`Or add a node with ${place}.`),
    ],
  };
}

/** `7 of 7`, if the node's slots for the driver are all in use. */
function fullSlots(node: NodeFact, driver: string, cluster: ClusterObjects): string | undefined {
  const limit = cluster.attachLimit(node.name, driver);
  if (limit === undefined || node.volumesAttached.length < limit) return undefined;
  const used = node.volumesAttached.filter((name) => name.includes(`/${driver}^`)).length;
  return used >= limit ? `${node.name} has ${used} of ${limit}` : undefined;
}

/** Of the verdict's node, or else of all. */
export function outOfSlots({
  rule,
  driver,
  attachment,
  cluster,
}: Verdict): Explanation | undefined {
  if (driver === undefined || (rule === 'attach-stalled' && !attachment?.node)) return undefined;
  const nodes = attachment?.node ? [attachment.node] : cluster.nodesAtLimit(driver);
  const full = nodes.flatMap((node) => fullSlots(node, driver, cluster) ?? []);
  if (full.length === 0) return undefined;
  return {
    cause: `The attach limit of ${driver} is reached: ${someOf(full)} slots in use.`,
    steps: [
      advice(
        'Add a node that the pod may use, or use a larger machine type that takes more disks.',
      ),
      disruptive(
        'Or move a pod with volumes to another node.',
        'the pod is down until its volumes have followed it',
      ),
    ],
    quotes: {},
  };
}
