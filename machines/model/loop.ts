// A controller that replaces one pod again and again, each time before any timeout would end.
import { type Cluster, NEW_POD } from './cluster.js';
import type { Loop } from './faults.js';
import { type Actor, deletePod, podName, type Situation } from './step.js';

/** The pod that is there now will be replaced too. */
export const goesOn = ({ pods, loop }: Cluster, { pod, last }: Loop): boolean =>
  loop === 'waiting' && (pods[pod].generation ?? 0) < last;

/** The replacement that makes the rule due, or the next. A watch that fails at any other adds little. */
export function isAtTurn({ cluster, loop }: Situation): boolean {
  if (!loop || cluster.loop !== 'replacing') return false;
  return [loop.dueAt - 1, loop.dueAt].includes(cluster.pods[loop.pod].generation ?? 0);
}

export const replacer: Actor = function* ({ cluster, loop }) {
  if (!loop || cluster.loop !== 'replacing') return;
  const { deleting, phase, mounted, generation = 0 } = cluster.pods[loop.pod];
  // Only a pod that comes after the detach makes a cycle.
  const awaitsDetach =
    loop.rule === 'attach-flapping' &&
    cluster.nodes.some(({ attachment }) => attachment !== 'none');
  if (!deleting) yield deletePod(cluster, loop.pod);
  else if (phase === 'gone' && !mounted && !awaitsDetach) {
    yield {
      story: `${podName(loop.pod)} is made again`,
      apply: (next) => {
        next.pods[loop.pod] = { ...NEW_POD, phase: 'pending', generation: generation + 1 };
        next.loop = 'waiting';
      },
    };
  }
};
