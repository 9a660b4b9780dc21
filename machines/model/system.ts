// All the actors together: the steps that the cluster can take by itself.
import { BOTH, type Cluster, copyOf } from './cluster.js';
import {
  attachDetachController,
  modifier,
  nodeController,
  scheduler,
  storageSystem,
  volumeControllers,
  workloadController,
} from './controllers.js';
import { kubelets } from './kubelet.js';
import { replacer } from './loop.js';
import { snapshotter } from './snapshots.js';
import type { Actor, Message, Operation, Situation, Step } from './step.js';

const ACTORS: Actor[] = [
  volumeControllers,
  modifier,
  snapshotter,
  scheduler,
  workloadController,
  replacer,
  nodeController,
  attachDetachController,
  storageSystem,
  kubelets,
];

const offered = (situation: Situation): (Step | Operation)[] =>
  ACTORS.flatMap((actor) => [...actor(situation)]);

const isOperation = (step: Step | Operation): step is Operation => 'key' in step;

/** A blocked operation takes one step, to say that it has failed; after that it only retries. */
export function systemSteps(situation: Situation): Step[] {
  return offered(situation).flatMap((step): Step[] => {
    if (!isOperation(step) || !step.blocked) return [step];
    const { story, says, leaves, afterMs } = step.blocked;
    if (story === '' || situation.cluster.failing.includes(step.key)) return [];
    const apply = (next: Cluster): void => {
      next.failing = [...next.failing, step.key].sort();
      leaves?.(next);
    };
    return [{ story, says, apply, afterMs }];
  });
}

/** What the failing operations say at each retry. */
export const retries = (situation: Situation): Message[] =>
  offered(situation).flatMap((step) =>
    isOperation(step) && step.blocked?.repeats && situation.cluster.failing.includes(step.key)
      ? step.blocked.says
      : [],
  );

/** The cluster after the step. An operation that is no longer tried is no longer failing. */
export function after(situation: Situation, apply: Step['apply']): Cluster {
  const cluster = copyOf(situation.cluster);
  apply(cluster);
  if (cluster.failing.length > 0) {
    const tried = offered({ ...situation, cluster }).filter(isOperation);
    cluster.failing = cluster.failing.filter((key) => tried.some((step) => step.key === key));
  }
  for (const node of cluster.nodes) node.unmountOverdue &&= node.inUse && node.listed;
  // Undone within the same second, it looks just like a lawful detach on skewed watches.
  if (BOTH.some((node) => situation.cluster.nodes[node].inUse && !cluster.nodes[node].inUse))
    cluster.detachedUnderMount = false;
  return cluster;
}
