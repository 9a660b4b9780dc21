// Causes that no message names: only the order of events shows them.
import { isRecordedAttached } from '../../machines/attachment-state.js';
import { latest } from '../../machines/evidence.js';
import type { AttachmentView, Failure, MountView } from '../../machines/knowledge.js';
import {
  isGone,
  isOnDeadNode,
  isPastMounts,
  isTerminating,
  needsVolume,
  removedAt,
} from '../../machines/pod-state.js';
import {
  advice,
  deletePod,
  describeObject,
  disruptive,
  driverLog,
  forceDeletePod,
  getObject,
  taintOutOfService,
  useRecreate,
} from '../../machines/rules/steps.js';
import { MINUTE_MS } from '../../schemas/duration.js';
import type { NextStep } from '../../schemas/finding.js';
import { type Incident, podLabel } from './incident.js';
import { failsToDetach, type Parties } from './parties.js';

export interface Explanation {
  cause: string;
  steps: NextStep[];
  /** A healthy volume passes through this state too, as does one that is recovering. */
  isOrdinary?: boolean;
  /** The node whose failed detach the cause speaks of. Its error is the one to quote. */
  detach?: { node?: string; failure?: Failure };
}

/** The controller's wait for an unmount. No flag changes it. */
const MAX_WAIT_FOR_UNMOUNT_MS = 6 * MINUTE_MS;

const ordinary = (cause: string): Explanation => ({ cause, steps: [], isOrdinary: true });

const failedDetach = ({ nodeName, known }: AttachmentView, cause: string): Explanation => ({
  cause,
  steps: [],
  detach: { node: nodeName, failure: known.trails.detach?.failure },
});

const label = ({ pod }: MountView): string => podLabel(pod) ?? 'a pod';

function forcedDetachDue(holder: AttachmentView): string {
  const leftAt = latest(
    ...holder.mounts.map(({ pod }) => (pod.object?.undated ? undefined : removedAt(pod))),
  );
  const when =
    leftAt === undefined
      ? 'six minutes after its last pod went'
      : `at about ${new Date(leftAt + MAX_WAIT_FOR_UNMOUNT_MS).toISOString().slice(0, 19)}Z`;
  return `The controller will force a detach ${when}, unless it restarts first or runs with --disable-force-detach-on-timeout.`;
}

function deadHolder(holder: AttachmentView): Explanation {
  const { nodeName, node, known } = holder;
  const dead = `Node ${nodeName} is ${node?.deleted ? 'deleted' : 'not Ready'}, so nothing there can unmount the volume.`;
  const look = describeObject(
    'Find out whether the node is really off. If it comes back, this clears by itself.',
    'node',
    nodeName,
  );
  if (node?.outOfService || known.object?.deletingAt !== undefined) {
    return ordinary(`${dead} The controller has stopped waiting for it.`);
  }
  const pod = holder.mounts.find(needsVolume);
  if (!pod)
    return {
      cause: `${dead} ${forcedDetachDue(holder)}`,
      steps: node?.deleted ? [] : [look, taintOutOfService(nodeName)],
    };
  return {
    cause: `${dead} No forced detach will come while pod ${label(pod)} exists, because its containers still read as running.`,
    steps: [look, taintOutOfService(nodeName), forceDeletePod(podLabel(pod.pod))],
  };
}

/** A Deployment's pods are named `<deployment>-<template hash>-<suffix>`. */
const deploymentOf = (pod: string | undefined): [name: string, hash: string] | undefined => {
  const [, name, hash] = /^(.+)-([a-z0-9]{6,10})-[a-z0-9]{5}$/.exec(pod ?? '') ?? [];
  return name && hash ? [name, hash] : undefined;
};

function livingHolder(
  { volume }: Incident,
  { heldBy, pods, mounts }: Parties,
): Explanation | undefined {
  const [holder] = heldBy?.pods ?? [];
  if (holder === undefined) return undefined;
  const known = volume.mounts.find(({ pod }) => podLabel(pod) === holder);
  if (known && (!needsVolume(known) || isTerminating(known.pod) || known.pod.trails.stop?.started))
    return undefined;
  const isSeen = known?.pod.object !== undefined;
  const [old, next] = [deploymentOf(holder), deploymentOf(pods[0])];
  const workload = known?.pod.object?.workload;
  const isOneWorkload = isSeen
    ? workload?.startsWith('Deployment/') && workload === mounts[0]?.pod.object?.workload
    : old && old[0] === next?.[0];
  if (isOneWorkload && old?.[1] !== next?.[1]) {
    // A long name is cut short in its pods' names, so the owner's own is better.
    const namespace = holder.slice(0, holder.indexOf('/') + 1);
    const deployment = workload ? workload.replace('Deployment/', () => namespace) : old?.[0];
    const rollout = `The rollout keeps ${holder} until its replacement is ready, and the replacement needs the volume that it holds.`;
    return {
      cause: isSeen
        ? `${rollout} This will never clear by itself.`
        : `${rollout} If the old pod is still running, this will never clear by itself.`,
      steps: [
        getObject(
          'Check that the new revision is one that you want to run: the old pod has to stop before it can start.',
          'deployment',
          deployment,
        ),
        useRecreate(deployment),
        disruptive(
          'Or scale the Deployment to zero and back.',
          'nothing serves until the volume has moved and a new pod is ready',
        ),
      ],
    };
  }
  return {
    cause: `Pod ${holder} on another node ${isSeen ? 'uses' : 'was using'} the volume, which only one node can have.`,
    steps: [
      advice('Run both pods on one node, or give them a ReadWriteMany volume or one each.'),
      deletePod(holder),
    ],
  };
}

/** From 1.25 the controller forces a detach only from a node that is not Ready. */
function waitsForEver({ node }: AttachmentView): boolean | undefined {
  const minor = /^v?1\.(\d+)/.exec(node?.kubeletVersion ?? '')?.[1];
  return minor === undefined ? undefined : Number(minor) >= 25;
}

function lastPodThere(holder: AttachmentView): string | undefined {
  if (holder.mounts.some(needsVolume)) return undefined;
  const last = holder.mounts
    .filter((mount) => isGone(mount) && mount.pod.object)
    .toSorted((a, b) => (removedAt(b.pod) ?? 0) - (removedAt(a.pod) ?? 0))[0];
  if (!last) return undefined;
  if (last.pod.object?.running && last.pod.object.gracePeriodSeconds === 0)
    return `Pod ${label(last)} was force-deleted, so it left the API before kubelet had unmounted its volume.`;
  return isPastMounts(last.pod)
    ? undefined
    : `Pod ${label(last)} was deleted after the attach but before its mount.`;
}

function stuckOnLiveNode(holder: AttachmentView): Explanation | undefined {
  const { known, nodeName } = holder;
  if (
    holder.mounts.some(needsVolume) ||
    known.inUseSince === undefined ||
    !isRecordedAttached(holder)
  )
    return undefined;
  const forEver = waitsForEver(holder);
  const outlook =
    forEver === undefined
      ? []
      : [forEver ? 'The node is Ready, so no forced detach will come.' : forcedDetachDue(holder)];
  const cause = [
    lastPodThere(holder),
    `Kubelet on ${nodeName} still reports the volume in use.`,
    ...outlook,
  ];
  return ordinary(cause.filter(Boolean).join(' '));
}

function whyHeld(
  incident: Incident,
  parties: Parties,
  holder: AttachmentView | undefined,
): Explanation | undefined {
  if (holder && isOnDeadNode(holder)) return deadHolder(holder);
  const living =
    incident.rule === 'attached-elsewhere' ? livingHolder(incident, parties) : undefined;
  if (living || !holder) return living;
  const stuck = stuckOnLiveNode(holder);
  if (stuck) return stuck;
  const fails = holder.known.trails.detach?.failure !== undefined;
  if (fails && holder !== incident.here)
    return failedDetach(holder, `The detach from ${holder.nodeName} keeps failing.`);
  const cause = incident.rule === 'unmount-stalled' || !fails ? lastPodThere(holder) : undefined;
  return cause ? ordinary(cause) : undefined;
}

function whyDetached(here: AttachmentView): string {
  const problem = here.known.forced?.problem;
  if (here.node?.outOfService || problem === 'outOfService')
    return 'The node was tainted out-of-service, which detaches its volumes without waiting. That is the intended recovery.';
  if (isOnDeadNode(here) || problem === 'forced')
    return 'The controller waited six minutes for an unmount that the node never reported, and then forced the detach.';
  if (here.mounts.some(needsVolume) || problem === 'outOfBand')
    return 'Something other than the attach/detach controller removed the attachment while a pod was using it.';
  return 'The detach began while the node still listed the volume as in use.';
}

/** No finalizer holds a PV whose deletion was never asked for: its disk has to go first. */
function unreclaimed({ volume, driver }: Incident): Explanation | undefined {
  const pv = volume.persistentVolumes.find(
    ({ phase, deletingAt }) => (phase === 'Released' || phase === 'Failed') && !deletingAt,
  );
  return (
    pv && {
      cause:
        'The claim is gone, but the provisioner has not reclaimed the disk: it fails to, or is not running.',
      steps: [
        describeObject("Read the PV's Events.", 'pv', pv.name),
        driverLog(driver, 'provisioner'),
      ],
      isOrdinary: true,
    }
  );
}

export function explainSequence(incident: Incident, parties: Parties): Explanation | undefined {
  const { rule, here } = incident;
  const only = (cause: string): Explanation => ({ cause, steps: [] });
  switch (rule) {
    case 'attached-elsewhere':
    case 'unmount-stalled':
    case 'detach-stalled':
      return whyHeld(incident, parties, parties.holders[0]);
    case 'teardown-stalled': {
      if (here && isOnDeadNode(here) && here.mounts.some(needsVolume)) return deadHolder(here);
      const neverMounted = incident.mount?.mount.known.trails.mount?.failure;
      return (
        neverMounted &&
        only(
          'A volume that never mounted has left a directory behind, and kubelet waits for it to be cleaned up.',
        )
      );
    }
    case 'delete-stalled':
      return parties.failure ? undefined : unreclaimed(incident);
    case 'detach-while-in-use':
      return here && only(whyDetached(here));
    case 'double-attach': {
      const stuck = parties.holders.find(failsToDetach);
      return (
        stuck &&
        failedDetach(
          stuck,
          `The detach from ${stuck.nodeName} has not succeeded, and the controller attached the volume to the next node anyway.`,
        )
      );
    }
    default:
      return undefined;
  }
}
