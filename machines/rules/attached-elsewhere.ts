// Fires when a node has waited for the timeout for a volume that another node holds, not counting
// the old pod's grace period. Ends when the holder lets go, or no pod here wants the volume.
// Attachment chart: `controller.waitingForDetach.stalled`. Volume chart, across replaced pods:
// `retries.waitingForDetach.stalled`.
import { MINUTE_MS } from '../../schemas/duration.js';
import type { NextStep } from '../../schemas/finding.js';
import { otherHolders } from '../attachment-state.js';
import { isOnDeadNode, isTerminating, needsVolume } from '../pod-state.js';
import {
  ATTACH_NEEDS,
  attachError,
  attachResolution,
  openFindingOn,
  orInherited,
  PLAIN_QUOTING,
  podLabel,
} from './common.js';
import {
  deadHolder,
  failedDetach,
  heldBy,
  holderOrigin,
  howLastPodLeft,
  whyHeld,
} from './holders.js';
import type { Explanation, Parties, Subject, Verdict, VolumeRuleDefinition } from './rule.js';
import {
  advice,
  deletePod,
  detachByHand,
  disruptive,
  fetchObjects,
  getObject,
  kubeletLog,
  listAttachments,
  useRecreate,
} from './steps.js';

/** A Deployment's pods are named `<deployment>-<template hash>-<suffix>`. */
const deploymentOf = (pod: string | undefined): [name: string, hash: string] | undefined => {
  const [, name, hash] = /^(.+)-([a-z0-9]{6,10})-[a-z0-9]{5}$/.exec(pod ?? '') ?? [];
  return name && hash ? [name, hash] : undefined;
};

function livingHolder(
  { volume }: Verdict,
  { heldBy, pods, mounts }: Parties,
): Explanation | undefined {
  const [holder] = heldBy?.pods ?? [];
  if (holder === undefined) return undefined;
  const known = volume.mounts.find(({ pod }) => podLabel(pod) === holder);
  if (
    known &&
    (!needsVolume(known) || isTerminating(known.pod) || known.pod.operations.stop?.started)
  )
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

function explain(verdict: Verdict, parties: Parties): Explanation | undefined {
  const [holder] = parties.holders;
  if (holder && isOnDeadNode(holder)) return deadHolder(holder);
  const living = livingHolder(verdict, parties);
  if (living || !holder) return living;
  return (
    whyHeld(holder) ??
    (holder.operations.detach?.failure
      ? failedDetach(holder, `The detach from ${holder.nodeName} keeps failing.`)
      : howLastPodLeft(holder))
  );
}

function fetch(_: Subject, { holders: [holder], heldBy }: Parties): NextStep[] {
  if (holder) {
    const unmounts = holder.inUseSince !== undefined && !holder.mounts.some(needsVolume);
    return unmounts ? [kubeletLog(holder.nodeName, 'a failed unmount shows nowhere else')] : [];
  }
  return [
    fetchObjects(
      'The input does not show why the holder keeps it. Fetch the objects and pass them to volstate check.',
    ),
    ...(heldBy?.node ? [kubeletLog(heldBy.node, 'it shows whether that node has unmounted')] : []),
  ];
}

export const attachedElsewhere: VolumeRuleDefinition<'attached-elsewhere'> = {
  timeoutMs: 2 * MINUTE_MS,
  needs: ATTACH_NEEDS,
  scope: 'instance',
  claimPhase: null,
  isStuck: true,
  severity: () => 'warning',
  isSeverityFixed: false,
  causedBy: ({ volume, attachment }) => {
    const holders = attachment ? otherHolders(attachment) : [];
    const others =
      holders.length > 0 ? holders : volume.attachments.filter((each) => each !== attachment);
    return (
      openFindingOn(others, 'unmount-stalled') ??
      openFindingOn(others, 'detach-stalled') ??
      openFindingOn(others, 'teardown-stalled')
    );
  },
  origin: (_, { holders: [holder], heldBy }) =>
    !holder && heldBy?.pods.length ? { layer: 'workload' } : holderOrigin(holder),
  resolution: attachResolution,
  failure: orInherited('attached-elsewhere', attachError),
  // Any move is refused for a while, so a refusal only says again that the volume is held.
  quoting: { ...PLAIN_QUOTING, intro: 'The waiting node is refused with', isOrdinary: true },
  holders: (verdict, failure) => {
    const { attachment } = verdict;
    const holders = attachment ? otherHolders(attachment) : [];
    return { holders, heldBy: heldBy(verdict, holders, failure?.holder) };
  },
  evidence: null,
  summary: ({ pod, onNode, volume, holder }) =>
    `${pod}${onNode} waits for ${volume}, which ${holder} still holds`,
  explain,
  fetch,
  runbook: {
    meaning:
      'A node waits for a volume that another still holds: Multi-Attach, VolumeInUse, an RBD image in use.',
    severity: 'warning',
    healthy: 'Multi-Attach during a move, while the old pod stops and its node lets go.',
    usualCause: 'Another node has the volume and has not let go.',
    steps: ({ holder }) => [
      listAttachments('See which node has the volume, and whether its detach has begun.'),
      detachByHand(holder),
    ],
  },
};
