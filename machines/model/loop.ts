// A controller that replaces one pod again and again, each time before any timeout would end.
import { type Cluster, NEW_POD } from './cluster.js';
import type { Loop } from './faults.js';
import { type Actor, deletePod, podName, type Situation } from './step.js';
import type { Due } from './truth.js';

/** The pod that is there now will be replaced too. */
export const goesOn = ({ pods, loop }: Cluster, { pod, last }: Loop): boolean =>
  loop === 'waiting' && pods[pod].generation < last;

/** The replacement that makes the rule due, or the next. A watch that fails at any other adds little. */
export function isAtTurn({ cluster, loop }: Situation): boolean {
  if (!loop || cluster.loop !== 'replacing') return false;
  return [loop.dueAt - 1, loop.dueAt].includes(cluster.pods[loop.pod].generation);
}

export const replacer: Actor = function* ({ cluster, loop }) {
  if (!loop || cluster.loop !== 'replacing') return;
  const { deleting, phase, desired, mountState, generation } = cluster.pods[loop.pod];
  // Only a pod that comes after the detach makes a cycle.
  const awaitsDetach =
    loop.rule === 'attach-flapping' && cluster.nodes.some(({ attachment }) => attachment !== null);
  if (!deleting) yield deletePod(cluster, loop.pod);
  else if (phase === 'gone' && !desired && mountState === 'notMounted' && !awaitsDetach) {
    yield {
      story: `${podName(loop.pod)} is made again`,
      apply: (next) => {
        next.pods[loop.pod] = { ...NEW_POD, phase: 'pending', generation: generation + 1 };
        next.loop = 'waiting';
      },
    };
  }
};

/** What is owed when a pod of a loop has had its time, though no single wait has lasted. */
export function dueInLoop({ cluster, loop }: Situation): Due[] {
  const isDue = loop && cluster.pods[loop.pod].generation >= loop.dueAt;
  return isDue ? [{ rule: loop.rule, subject: '' }] : [];
}
