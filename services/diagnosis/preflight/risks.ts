// What speaks against draining a node, other than a lack of places for its volumes.
import { podLabel, someOf } from '../../../machines/rules/common.js';
import { affinityText } from '../../../machines/rules/placement.js';
import { advice, KEEP_PODS_RUNNING, retainVolume } from '../../../machines/rules/steps.js';
import type { PodFact, Requirement } from '../../../schemas/fact.js';
import type { Finding } from '../../../schemas/finding.js';
import type { Incident } from '../../../schemas/incident.js';
import { NODE_NAME_FIELD } from '../../../schemas/kinds/persistent-volume.js';
import type { Risk } from '../../../schemas/preflight.js';
import {
  hasFinished,
  hasPlugin,
  movingPods,
  type NodeState,
  type NodeVolume,
  staysInDrain,
} from './node-state.js';

const podNames = (pods: PodFact[]): string => someOf(pods.flatMap((pod) => podLabel(pod) ?? []));

const goesWithItsPods = ({ claim, pods }: NodeVolume): boolean =>
  claim?.ownerPods?.every((name) => pods.some((pod) => pod.name === name && !staysInDrain(pod))) ??
  false;

/** Its claim is deleted already, or will be with the pods that own it. */
const isDeleted = (volume: NodeVolume): boolean =>
  !volume.isEphemeral && (volume.claim?.deletingAt !== undefined || goesWithItsPods(volume));

/** A provisioner's default is Delete. */
const isRetained = ({ persistentVolume }: NodeVolume): boolean =>
  persistentVolume?.reclaimPolicy === 'Retain';

/** The pods that still keep a Terminating claim after the drain. Even a finished one does. */
const keepersOf = ({ pods, podsElsewhere }: NodeVolume): PodFact[] => [
  ...pods.filter(staysInDrain),
  ...podsElsewhere.filter((pod) => pod.deletingAt === undefined),
];

export const losesDisk = (volume: NodeVolume): boolean =>
  isDeleted(volume) &&
  !isRetained(volume) &&
  volume.pods.length > 0 &&
  keepersOf(volume).length === 0;

function claimDeleted(volume: NodeVolume): Risk | undefined {
  if (!losesDisk(volume) && !(isDeleted(volume) && movingPods(volume).length > 0)) return undefined;
  const { claim, persistentVolume } = volume;
  const isTerminating = claim?.deletingAt !== undefined;
  const reason = isTerminating ? 'claim-terminating' : 'claim-owned-by-pod';
  const deleted = isTerminating
    ? 'Its claim is Terminating'
    : 'Its claim is owned by a pod that the drain deletes';
  if (isRetained(volume)) {
    return {
      reason,
      message: `${deleted}. The PV is retained, but no new pod can use the claim, and a StatefulSet comes back on a new, empty volume.`,
      nextSteps: [
        advice(
          'Plan to bind a new claim to the PV, as `volstate explain claim-deleted-in-use` says.',
        ),
      ],
    };
  }
  const keepers = podNames(keepersOf(volume));
  const goes = keepers
    ? `so no new pod can use it. It goes with the pods that still keep it (${keepers})`
    : 'and goes when its last pod does';
  const policy = persistentVolume?.reclaimPolicy;
  const unless = policy ? `: the reclaim policy is ${policy}` : ', unless its PV says Retain';
  return {
    reason,
    message: `${deleted}, ${goes}. The disk is then destroyed${unless}.`,
    nextSteps: [
      retainVolume(claim?.volumeName),
      isTerminating
        ? KEEP_PODS_RUNNING
        : advice("If the claim should outlive the pod, remove the claim's ownerReferences."),
    ],
  };
}

const IN_NODE_DIRECTORY = ['kubernetes.io/local-volume', 'kubernetes.io/host-path'];
const NODE_LABEL = /hostname$|node-?(?:name|id)?$/i;

/** The nodes that an affinity lists by name. Undefined if any term selects in another way. */
function nodesNamedIn(terms: Requirement[][]): Set<string> | undefined {
  const byName = ({ key, operator }: Requirement): boolean =>
    operator === 'In' && (key === NODE_NAME_FIELD || NODE_LABEL.test(key));
  const lists = terms.map((term) => term.find(byName)?.values);
  return terms.length > 0 && lists.every((names) => names !== undefined)
    ? new Set(lists.flat())
    : undefined;
}

function local({ driver = '', persistentVolume, isEphemeral }: NodeVolume): Risk | undefined {
  const terms = persistentVolume?.nodeAffinity ?? [];
  const named = nodesNamedIn(terms);
  // A path whose affinity lists several nodes is a mount that they share.
  const isLocal = named ? named.size === 1 : IN_NODE_DIRECTORY.includes(driver);
  if (isEphemeral || !isLocal) return undefined;
  return {
    reason: 'local',
    message:
      terms.length > 0
        ? `It is local to the node with ${affinityText(terms)}. Its pods stay Pending until that node is uncordoned, and its data goes if the node is removed.`
        : "It is a path on this node, and no affinity keeps its pods here. On another node they get that node's path, without this data.",
    nextSteps: [advice('Plan for the downtime, or copy the data to another volume first.')],
  };
}

/** The controller attaches a volume to several nodes if its PV has any mode that allows it. */
export const isForOneNode = ({ persistentVolume, claim }: NodeVolume): boolean =>
  (persistentVolume ?? claim)?.accessModes?.every((mode) => mode.includes('Once')) ?? false;

function sharedWithStayingPod(volume: NodeVolume): Risk | undefined {
  const staying = volume.pods.filter((pod) => staysInDrain(pod) && !hasFinished(pod));
  if (staying.length === 0 || !isForOneNode(volume)) return undefined;
  const result =
    volume.attachRequired === false
      ? 'two nodes would mount it, unless the driver refuses'
      : 'the evicted pods wait on Multi-Attach for as long as that runs';
  return {
    reason: 'shared-with-staying-pod',
    message: `It is ReadWriteOnce, and the drain leaves ${podNames(staying)} running on it. So ${result}.`,
    nextSteps: [advice('Take that pod off the node too, or give it a volume of its own.')],
  };
}

/** Those that keep its pods from coming back on it, wherever they go. */
export function obstaclesOf(volume: NodeVolume): Risk[] {
  const ifMoved =
    movingPods(volume).length > 0 ? [local(volume) ?? sharedWithStayingPod(volume)] : [];
  return [claimDeleted(volume), ...ifMoved].filter((risk) => risk !== undefined);
}

export function pluginMissing(state: NodeState, volume: NodeVolume): Risk[] {
  const { csiDriver: driver } = volume;
  const isMounted = movingPods(volume).some(({ sandboxed }) => sandboxed);
  if (!driver || !isMounted || hasPlugin(state, state.name, driver) !== false) return [];
  return [
    {
      reason: 'plugin-not-registered',
      message: `${driver} is not registered on this node, so kubelet cannot unmount the volume and it is not handed over.`,
      nextSteps: [advice(`Get the node plugin of ${driver} running here before the drain.`)],
    },
  ];
}

export function nodeNotReady({ node, volumes }: NodeState): Risk[] {
  const hasMoves = volumes.some((volume) => movingPods(volume).length > 0);
  if (node?.ready !== false || node.outOfService || !hasMoves) return [];
  return [
    {
      reason: 'node-not-ready',
      message:
        'The node is not Ready. Unless its kubelet still runs, evicted pods stay Terminating and their volumes stay attached.',
      nextSteps: [
        advice('Find out whether the node is running. A drain does not free a dead one.'),
      ],
    },
  ];
}

export const isAbout = (finding: Finding, { names, claimLabel }: NodeVolume): boolean =>
  (finding.claim !== null && finding.claim === claimLabel) ||
  [finding.volume.name, ...finding.otherVolumes].some((name) => name && names.includes(name));

export const openFinding = ({ id, rule, certainty, summary }: Finding): Risk => ({
  reason: 'open-finding',
  message: `${rule} is ${certainty === 'suspected' ? 'suspected' : 'open'}: ${summary}.`,
  nextSteps: [],
  finding: id,
});

/** Those of its driver as a whole, or of its plugin on a node that the volume leaves or may go to. */
export function driverIncidents(
  { driver, csiDriver }: NodeVolume,
  nodes: string[],
  incidents: Incident[],
): Risk[] {
  const drivers = [driver, csiDriver].filter((name) => name !== undefined);
  const plugins = new Set(drivers.flatMap((name) => nodes.map((node) => `${name} on ${node}`)));
  return incidents
    .filter(({ culprit: { kind, name } }) =>
      kind === 'Driver' ? drivers.includes(name) : kind === 'NodePlugin' && plugins.has(name),
    )
    .map(({ summary, findings }) => ({
      reason: 'driver-incident',
      message: `Its driver has an open incident: ${summary}.`,
      nextSteps: [],
      finding: findings[0],
    }));
}
