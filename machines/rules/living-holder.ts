// A volume that a running pod keeps from another, as in a rollout that waits on itself.
import type { PodFact } from '../../schemas/fact.js';
import type { NextStep } from '../../schemas/finding.js';
import { isTerminating, needsVolume } from '../pod-state.js';
import { podLabel } from './common.js';
import type { Explanation, Parties, Verdict } from './rule.js';
import { advice, deletePod, disruptive, getObject, useRecreate } from './steps.js';

const MAX_POD_NAME_CHARS = 63;

/** A Deployment's pods are named `<deployment>-<template hash>-<suffix>`. */
const deploymentOf = (pod: string | undefined): [name: string, hash: string] | undefined => {
  const [, name, hash] = /^(.+)-([a-z0-9]{6,10})-[a-z0-9]{5}$/.exec(pod ?? '') ?? [];
  return name && hash ? [name, hash] : undefined;
};

/** Multi-Attach names the holder once, when the wait begins. It may have stopped since. */
const checkHolder = (holder: string): NextStep =>
  getObject(
    `Check that ${holder} still runs. If it is gone or Terminating, skip the other steps: its node has not let go of the volume, and volstate check --kube can say why.`,
    'pod',
    holder,
  );

export function livingHolder(verdict: Verdict, parties: Parties): Explanation | undefined {
  const [holder] = parties.heldBy?.pods ?? [];
  if (holder === undefined) return undefined;
  const { volume } = verdict;
  const known = volume.mounts.find(({ pod }) => podLabel(pod) === holder);
  if (
    known &&
    (!needsVolume(known) || isTerminating(known.pod) || known.pod.operations.stop?.started)
  )
    return undefined;
  const seen = known?.pod.object;
  const conflict = conflictWith(holder, seen, verdict, parties);
  if (!conflict || seen) return conflict;
  return { ...conflict, steps: [checkHolder(holder), ...conflict.steps] };
}

function conflictWith(
  holder: string,
  seen: PodFact | undefined,
  { rule }: Verdict,
  { pods, mounts }: Parties,
): Explanation | undefined {
  const isSeen = seen !== undefined;
  const [old, next] = [deploymentOf(holder), deploymentOf(pods[0])];
  const workload = seen?.workload;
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
  if (rule === 'schedule-blocked') return undefined;
  // A long name loses the dash after its template's hash.
  const isOfDeployment = old || holder.length - holder.indexOf('/') - 1 === MAX_POD_NAME_CHARS;
  if (isOfDeployment && !isSeen && pods.length === 0)
    return {
      cause: `Pod ${holder} on another node was using the volume, which only one node can have. Its name is like a Deployment's, so the likeliest cause is a rolling update, which keeps the old pod until the new one is ready. Otherwise two replicas or two workloads share the claim.`,
      steps: [
        getObject(
          'See whether the Deployment has one replica and the RollingUpdate strategy. If it has more, give them a ReadWriteMany volume, or one each with a StatefulSet.',
          'deployment',
          old?.[0],
        ),
        useRecreate(old?.[0]),
      ],
    };
  return {
    cause: `Pod ${holder} on another node ${isSeen ? 'uses' : 'was using'} the volume, which only one node can have.`,
    steps: [
      advice('Run both pods on one node, or give them a ReadWriteMany volume or one each.'),
      deletePod(holder),
    ],
  };
}
