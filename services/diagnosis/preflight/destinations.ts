// Where the pods of a drained node could take their volumes, as the scheduler's volume filters see it.
import { meets, podLabel, someOf } from '../../../machines/rules/common.js';
import { affinityText, takesPods } from '../../../machines/rules/placement.js';
import { advice } from '../../../machines/rules/steps.js';
import type { NodeFact, PodFact, Requirement } from '../../../schemas/fact.js';
import { isTopologyKey } from '../../../schemas/kinds/node.js';
import { NODE_NAME_FIELD } from '../../../schemas/kinds/persistent-volume.js';
import type { Risk } from '../../../schemas/preflight.js';
import { counted } from '../../program/terminal.js';
import {
  hasPlugin,
  movingPods,
  type NodeState,
  type NodeVolume,
  type VolumeKey,
} from './node-state.js';

export interface Destinations {
  /** Those that are in its topology, and that nothing known rules out. */
  nodes: string[];
  risk?: Risk;
  notChecked: string[];
}

/** One pod's volumes, and the nodes that could take them all. */
interface Move {
  volumes: NodeVolume[];
  nodes: NodeFact[];
}

const tolerates = ({ tolerations = [] }: PodFact, { taints = [] }: NodeFact): boolean =>
  taints.every((taint) =>
    tolerations.some(
      ({ key, effect, value, anyValue }) =>
        (!key || key === taint.key) &&
        (!effect || effect === taint.effect) &&
        (anyValue || value === taint.value),
    ),
  );

/** Undefined for a label that facts do not keep. */
function satisfies(node: NodeFact, requirement: Requirement): boolean | undefined {
  const { key } = requirement;
  if (key === NODE_NAME_FIELD) return meets({ [key]: node.name }, requirement);
  if (!isTopologyKey(key) || !node.labels) return undefined;
  // The scheduler reads an older PV's zone and region by the labels that have replaced these.
  const current = key.replace(/^failure-domain\.beta\./, 'topology.');
  return meets(
    node.labels,
    Object.hasOwn(node.labels, key) ? requirement : { ...requirement, key: current },
  );
}

/** A new ephemeral volume is made wherever its pod goes. */
const affinityOf = ({ persistentVolume, isEphemeral }: NodeVolume): Requirement[][] =>
  (!isEphemeral && persistentVolume?.nodeAffinity) || [[]];

const mayReach = (node: NodeFact, volume: NodeVolume): boolean =>
  affinityOf(volume).some((term) => term.every((each) => satisfies(node, each) !== false));

const surelyReaches = (node: NodeFact, volume: NodeVolume): boolean =>
  affinityOf(volume).some((term) => term.every((each) => satisfies(node, each)));

const risk = (reason: Risk['reason'], message: string, step: string): Risk => ({
  reason,
  message,
  nextSteps: [advice(step)],
});

/** Why none of these nodes takes the pod, to end a sentence with. */
function unavailability(nodes: NodeFact[]): string {
  const stateOf = ({ ready, draining }: NodeFact): string =>
    ready === false
      ? 'not Ready'
      : draining
        ? 'cordoned'
        : 'with a taint that the pod does not tolerate';
  const states = [...new Set(nodes.map(stateOf))].map(
    (state) =>
      `${state}: ${someOf(nodes.flatMap((node) => (stateOf(node) === state ? node.name : [])))}`,
  );
  return states.length > 0 ? ` (${states.join('; ')})` : '';
}

/** The nodes that could take one volume of the pod, or the first reason why none can. */
function nodesFor(
  state: NodeState,
  others: NodeFact[],
  pod: PodFact,
  volume: NodeVolume,
): NodeFact[] | Risk {
  const { csiDriver: driver } = volume;
  const place = affinityText(affinityOf(volume));
  const inTopology = others.filter((node) => mayReach(node, volume));
  const schedulable = inTopology.filter((node) => takesPods(node) && tolerates(pod, node));
  if (schedulable.length === 0) {
    const why = others.length > 0 ? unavailability(inTopology) : ' (the input has no other node)';
    return place
      ? risk(
          'no-node-in-topology',
          `It can be used only on a node with ${place}, and no other such node is Ready and schedulable${why}.`,
          `Add a node with ${place}, or make one schedulable, before the drain.`,
        )
      : risk(
          'no-schedulable-node',
          `No other node is Ready and schedulable${why}.`,
          'Add a node, or make one schedulable, before the drain.',
        );
  }
  const withPlugin = schedulable.filter(
    ({ name }) => !driver || hasPlugin(state, name, driver) !== false,
  );
  if (withPlugin.length > 0) return withPlugin;
  return risk(
    'no-node-with-driver',
    `No node that could take it has ${driver} registered: ${someOf(schedulable.map(({ name }) => name))}.`,
    `Get the node plugin of ${driver} running there before the drain.`,
  );
}

/** The attach slots of the other nodes, as the moving pods fill them. */
class Slots {
  private readonly taken = new Map<string, Set<VolumeKey>>();

  constructor(
    private readonly state: NodeState,
    private readonly takenBefore: NodeState['attachedTo'] = state.attachedTo,
  ) {}

  /** One that can be filled without changing this one. */
  copy(): Slots {
    return new Slots(this.state, (node, driver) => new Set(this.on(node, driver)));
  }

  private on(node: string, driver: string): Set<VolumeKey> {
    const key = `${node} ${driver}`;
    const taken = this.taken.get(key) ?? this.takenBefore(node, driver);
    this.taken.set(key, taken);
    return taken;
  }

  free(node: string, driver: string): number {
    const limit = this.state.objects.attachLimit(node, driver);
    return limit === undefined ? Number.POSITIVE_INFINITY : limit - this.on(node, driver).size;
  }

  /** How many slots for the driver the node would have left with these volumes too. */
  left(node: string, driver: string, volumes: NodeVolume[]): number {
    const free = this.free(node, driver);
    if (free === Number.POSITIVE_INFINITY) return free;
    const taken = this.on(node, driver);
    const added = volumes.filter(({ csiDriver, key }) => csiDriver === driver && !taken.has(key));
    return added.length === 0 ? Number.POSITIVE_INFINITY : free - added.length;
  }

  fewestLeft(node: string, volumes: NodeVolume[]): number {
    return Math.min(...driversOf(volumes).map((driver) => this.left(node, driver, volumes)));
  }

  take(node: string, volumes: NodeVolume[]): void {
    for (const { csiDriver, key } of volumes) if (csiDriver) this.on(node, csiDriver).add(key);
  }
}

const driversOf = (volumes: NodeVolume[]): string[] => [
  ...new Set(volumes.flatMap(({ csiDriver }) => csiDriver ?? [])),
];

/** Any of the pods that compete for these nodes may be the one that is left over. */
function outOfSlots(
  now: Slots,
  { nodes }: Move,
  driver: string,
  moves: Move[],
): [NodeVolume, Risk][] {
  const rivals = moves.filter((move) => move.nodes.every((node) => nodes.includes(node)));
  const volumes = [...new Set(rivals.flatMap((move) => move.volumes))].filter(
    ({ csiDriver }) => csiDriver === driver,
  );
  const free = nodes.map(({ name }) => `${Math.max(0, now.free(name, driver))} on ${name}`);
  const shortage = risk(
    'no-attach-slot',
    `The drain moves ${counted(volumes.length, 'volume')} of ${driver} to nodes with too few free attach slots: ${someOf(free)}. A pod's volumes must all fit on one node.`,
    'Add a node that these pods may use, or free attach slots there, before the drain.',
  );
  return volumes.map((volume) => [volume, shortage]);
}

/** Places the pods with least choice first. The scheduler does no better, so what is left over has no room. */
function shortages(now: Slots, moves: Move[]): Map<NodeVolume, Risk> {
  const slots = now.copy();
  const risks = new Map<NodeVolume, Risk>();
  const hardestFirst = moves.toSorted(
    (a, b) => a.nodes.length - b.nodes.length || b.volumes.length - a.volumes.length,
  );
  for (const move of hardestFirst) {
    const { nodes, volumes } = move;
    const roomiest = nodes
      .map(({ name }) => ({ name, left: slots.fewestLeft(name, volumes) }))
      .reduce((best, each) => (each.left > best.left ? each : best));
    if (roomiest.left >= 0) {
      slots.take(roomiest.name, volumes);
      continue;
    }
    for (const driver of driversOf(volumes)) {
      const isTold = volumes.every((volume) => volume.csiDriver !== driver || risks.has(volume));
      if (isTold || slots.left(roomiest.name, driver, volumes) >= 0) continue;
      for (const [volume, shortage] of outOfSlots(now, move, driver, moves))
        risks.set(volume, shortage);
    }
  }
  return risks;
}

function gapsOf(state: NodeState, volume: NodeVolume, nodes: NodeFact[]): string[] {
  const { csiDriver: driver, attachRequired } = volume;
  const { objects } = state;
  const isLimited = (node: NodeFact): boolean =>
    driver !== undefined && objects.attachLimit(node.name, driver) !== undefined;
  return [
    !nodes.some((node) => surelyReaches(node, volume)) &&
      `Whether another node has ${affinityText(affinityOf(volume))}: volstate does not have those labels.`,
    driver !== undefined &&
      !nodes.some(({ name }) => hasPlugin(state, name, driver)) &&
      'Whether another node has the driver registered and a free attach slot: that needs CSINodes.',
    nodes.some((node) => isLimited(node) && (attachRequired === false || node.listsAreUnknown)) &&
      "Whether another node has a free slot: the input does not show how many of the driver's volumes each has.",
    driver === undefined &&
      attachRequired === true &&
      'Whether another node has a free attach slot: only the limits of CSI drivers are read.',
  ].filter((gap) => gap !== false);
}

/** Why finding no place for the volume may not mean that there is none. */
function doubtAbout({ node, objects }: NodeState, volume: NodeVolume): string | undefined {
  if (!objects.showsAll('Node') && objects.nodes().every((each) => each === node))
    return 'Whether another node can take it: that needs the other Nodes.';
  // Its labels may have changed since, or be read in a way that is not known here.
  const isMountedOutOfReach =
    node && !mayReach(node, volume) && volume.pods.some(({ sandboxed }) => sandboxed);
  return isMountedOutOfReach
    ? "Whether another node can take it: even this node's labels do not match its PV's."
    : undefined;
}

/** For each of these volumes, all of which have a pod that moves. */
export function destinationsOf(
  state: NodeState,
  volumes: NodeVolume[],
): Map<NodeVolume, Destinations> {
  const others = state.objects.nodes().filter(({ name }) => name !== state.name);
  const risks = new Map<NodeVolume, Risk>();
  const moves: Move[] = [];
  for (const pod of new Set(volumes.flatMap(movingPods))) {
    const own = volumes.filter(({ pods }) => pods.includes(pod));
    const fitting: Set<NodeFact>[] = [];
    for (const volume of own) {
      const found = nodesFor(state, others, pod, volume);
      if (Array.isArray(found)) fitting.push(new Set(found));
      else risks.set(volume, found);
    }
    if (fitting.length < own.length) continue;
    const nodes = others.filter((node) => fitting.every((each) => each.has(node)));
    if (nodes.length > 0) {
      moves.push({ volumes: own, nodes });
      continue;
    }
    const apart = risk(
      'no-node-in-topology',
      `No other node can take all the volumes of pod ${podLabel(pod)} together.`,
      'Add a node that can use them all before the drain.',
    );
    for (const volume of own) risks.set(volume, apart);
  }
  const slots = new Slots(state);
  for (const [volume, shortage] of shortages(slots, moves))
    if (!risks.has(volume)) risks.set(volume, shortage);

  const destinations = (volume: NodeVolume): Destinations => {
    const found = risks.get(volume);
    if (found) {
      const doubt = doubtAbout(state, volume);
      const notChecked = state.objects.showsAll('Node')
        ? []
        : ['Any nodes that are not in the input.'];
      return doubt ? { nodes: [], notChecked: [doubt] } : { nodes: [], risk: found, notChecked };
    }
    const move = moves.find((each) => each.volumes.includes(volume));
    const nodes = move?.nodes.filter(({ name }) => slots.fewestLeft(name, move.volumes) >= 0) ?? [];
    const notChecked = nodes.length > 0 ? gapsOf(state, volume, nodes) : [];
    const sure = nodes.filter((node) => surelyReaches(node, volume));
    return { nodes: sure.map(({ name }) => name), notChecked };
  };
  return new Map(volumes.map((volume) => [volume, destinations(volume)]));
}
