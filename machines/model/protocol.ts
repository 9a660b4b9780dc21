// The protocol by itself: every order of every step, with lagging caches and no clock, and what must
// hold of it.
import {
  BOTH,
  type Cluster,
  emptyCluster,
  isNeededOn,
  needsVolume,
  type Profile,
} from './cluster.js';
import type { FixName } from './fixes.js';
import { crashes, nodeFailures } from './mishaps.js';
import type { Action, Mishap, Situation } from './step.js';
import { systemSteps } from './system.js';
import { claimSteps, podSteps } from './user.js';

/** Here only Kubernetes keeps a second node off the disk, so that its guard is what is checked. */
export const PROTOCOL_PROFILE: Profile = {
  name: 'rwo',
  access: 'ReadWriteOnce',
  attach: 'csi',
  allowsSecondNode: true,
};

export interface Conditions {
  lacks: readonly FixName[];
  /** What may go wrong first, what second, and so on. */
  mishaps: readonly Mishap[];
  /** Nothing goes wrong until the first pod has run. */
  afterFirstRun?: true;
  /** With one, both pods go to the same node. */
  nodes: 1 | 2;
  /** The user may delete the claim too. */
  deletesClaim: boolean;
}

interface Invariant {
  statement: string;
  holds(cluster: Cluster): boolean;
}

/** A node that is down may be off, and then nothing is mounted there. */
export const SAFETY = {
  'staged-implies-attached': {
    statement: 'A volume that is staged on a live node is attached to it.',
    holds: ({ nodes }) => nodes.every(({ alive, staged, hasDisk }) => hasDisk || !staged || !alive),
  },
  'running-implies-attached': {
    statement: 'A pod that runs on a live node has its disk.',
    holds: ({ pods, nodes }) =>
      pods.every(
        ({ phase, node }) =>
          phase !== 'running' || nodes[node ?? 0].hasDisk || !nodes[node ?? 0].alive,
      ),
  },
  'published-implies-staged': {
    statement: 'A volume that is published to a pod is staged on its node.',
    holds: ({ pods, nodes }) => pods.every((pod) => !pod.published || nodes[pod.node ?? 0].staged),
  },
  'on-one-node': {
    statement: 'A ReadWriteOnce disk is attached to at most one node.',
    holds: ({ nodes }) => !nodes.every(({ hasDisk }) => hasDisk),
  },
  'deleted-implies-detached': {
    statement: 'No disk is deleted while it is attached.',
    holds: ({ nodes, diskIsDeleted }) => !diskIsDeleted || !nodes.some(({ hasDisk }) => hasDisk),
  },
} satisfies Record<string, Invariant>;

/** Kubernetes leaves such a volume where it is until an operator says that the node is off. */
const awaitsOperator = (cluster: Cluster): boolean =>
  BOTH.some((node) => !cluster.nodes[node].alive && isNeededOn(cluster, node));

/** What holds in the end, if mishaps and users stop and each step that stays possible is taken. */
export const LIVENESS = {
  'wanted-ends-mounted': {
    statement: 'Once faults stop, a volume that a pod wants ends mounted.',
    holds: (cluster) =>
      awaitsOperator(cluster) || cluster.pods.every((pod) => pod.published || !needsVolume(pod)),
  },
  'unwanted-ends-detached': {
    statement: 'Once faults stop, a volume that no pod on a node wants ends detached from it.',
    holds: (cluster) =>
      BOTH.every((node) => !cluster.nodes[node].hasDisk || isNeededOn(cluster, node)),
  },
} satisfies Record<string, Invariant>;

export type ProtocolProperty = keyof typeof SAFETY | keyof typeof LIVENESS;
export const PROTOCOL_PROPERTIES: Readonly<Record<ProtocolProperty, Invariant>> = {
  ...SAFETY,
  ...LIVENESS,
};

export const boundCluster = (): Cluster => ({
  ...emptyCluster(),
  claim: 'bound',
  persistentVolume: 'bound',
});

export const situationUnder = ({ lacks }: Conditions, cluster: Cluster): Situation => ({
  cluster,
  profile: PROTOCOL_PROFILE,
  fault: undefined,
  lacks,
  logs: true,
});

/** What the cluster does by itself. A timer fires once nothing else can happen. */
export function ownSteps(steps: Action[]): Action[] {
  const untimed = steps.filter(({ afterMs }) => afterMs === undefined);
  return untimed.length > 0 ? untimed : steps;
}

export const isTooSoon = ({ afterFirstRun }: Conditions, { pods }: Cluster): boolean =>
  afterFirstRun === true && !pods[0].hasRun;

export interface Choices {
  own: Action[];
  user: Action[];
  mishaps: Action[];
}

/** Only what the caches then show of a pod matters, so a force delete counts only on a dead node. */
function userActions({ deletesClaim }: Conditions, situation: Situation): Action[] {
  const isNodeDown = !situation.cluster.nodes[0].alive;
  return [...(deletesClaim ? claimSteps(situation) : []), ...podSteps(situation)]
    .filter(({ isRare }) => !isRare || isNodeDown)
    .map((step) => ({ ...step, component: 'user' }));
}

export function choicesOf(
  conditions: Conditions,
  situation: Situation,
  mishapsSoFar: number,
): Choices {
  const steps = systemSteps(situation);
  // The protocol sees pods and nodes only through caches that may lag for any time, so a step around
  // it loses nothing by being taken at once.
  const around = steps.filter(({ isProtocol }) => !isProtocol);
  if (around[0]) {
    const { choice } = around[0];
    const alternatives = choice
      ? around.filter((step) => step.choice === choice)
      : around.slice(0, 1);
    return { own: alternatives.slice(0, conditions.nodes), user: [], mishaps: [] };
  }
  const own = ownSteps(steps);
  const allowed = isTooSoon(conditions, situation.cluster)
    ? undefined
    : conditions.mishaps[mishapsSoFar];
  const mishaps = allowed
    ? [...(own === steps ? [] : steps), ...crashes(situation), ...nodeFailures(situation)]
    : [];
  const local = own.find(({ isLocal, afterMs }) => isLocal && afterMs === undefined);
  return {
    own: local ? [local] : own,
    user: local ? [] : userActions(conditions, situation),
    mishaps: mishaps.filter(({ mishap }) => mishap === allowed),
  };
}
