// All the components together: the steps that the cluster can take by itself.
import { attachDetachController } from './attach-detach.js';
import { attacher } from './attacher.js';
import { BOTH, type Cluster, copyOf } from './cluster.js';
import {
  modifier,
  nodeController,
  scheduler,
  volumeControllers,
  workloadController,
} from './controllers.js';
import { driver } from './driver.js';
import { podWorkersOf } from './kubelet.js';
import { replacer } from './loop.js';
import { snapshotter } from './snapshots.js';
import {
  type Action,
  type Actor,
  all,
  type Change,
  type Message,
  markFailing,
  nodeName,
  type Operation,
  type Situation,
} from './step.js';
import { volumeManagerOf } from './volume-manager.js';

const AROUND = false;
const WITHIN = true;

/** In the order in which they take turns. */
const ACTORS: [component: string, Actor, isProtocol: boolean][] = [
  ['volume controllers', volumeControllers, AROUND],
  ['volume controllers', modifier, AROUND],
  ['snapshotter', snapshotter, AROUND],
  ['scheduler', scheduler, AROUND],
  ['workload controller', workloadController, AROUND],
  ['workload controller', replacer, AROUND],
  ['node controller', nodeController, AROUND],
  ['external-attacher', attacher, WITHIN],
  ['attach/detach controller', attachDetachController, WITHIN],
  ['CSI driver', driver, WITHIN],
  ...BOTH.flatMap((node): typeof ACTORS => [
    [`kubelet ${nodeName(node)}`, volumeManagerOf(node), WITHIN],
    [`kubelet ${nodeName(node)}`, podWorkersOf(node), AROUND],
  ]),
];

type Offered = Action & Partial<Operation>;

function offered(situation: Situation): Offered[] {
  const steps: Offered[] = [];
  for (const [component, actor, isProtocol] of ACTORS)
    for (const step of actor(situation)) steps.push(Object.assign(step, { component, isProtocol }));
  return steps;
}

/** A blocked operation takes one step, to say that it has failed; after that it only retries. */
export function systemSteps(situation: Situation): Action[] {
  const steps: Action[] = [];
  for (const step of offered(situation)) {
    const { component, key = '', blocked } = step;
    if (!blocked) steps.push(step);
    else if (blocked.story !== '' && !situation.cluster.failing.includes(key)) {
      const { story, says, leaves, afterMs, withinMs } = blocked;
      const apply = all(markFailing(key), leaves);
      steps.push({ component, story, says, afterMs, withinMs, apply });
    }
  }
  return steps;
}

/** What the failing operations say at each retry. */
export const retries = (situation: Situation): Message[] =>
  (situation.cluster.failing.length > 0 ? offered(situation) : []).flatMap(
    ({ key = '', blocked }) =>
      blocked?.repeats && situation.cluster.failing.includes(key) ? blocked.says : [],
  );

/** The same, and what the waiting ones have said. An unrelated change can make them say it again. */
export const complaints = (situation: Situation): Message[] =>
  offered(situation).flatMap(({ key = '', blocked }) =>
    blocked && situation.cluster.failing.includes(key) ? blocked.says : [],
  );

/** The cluster after the change. An operation that is no longer tried is no longer failing. */
export function after(situation: Situation, change: Change): Cluster {
  const cluster = copyOf(situation.cluster);
  change(cluster);
  if (cluster.failing.length > 0) {
    const tried = offered({ ...situation, cluster });
    cluster.failing = cluster.failing.filter((key) => tried.some((step) => step.key === key));
  }
  return cluster;
}
