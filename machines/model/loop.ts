// A controller that replaces one pod again and again, each time before any timeout would end.
import { type Cluster, NEW_POD } from './cluster.js';
import type { Loop } from './faults.js';
import { type Actor, deletePod, podName } from './step.js';

/** The pod that is there now will be replaced too. */
export const goesOn = ({ pods, loop }: Cluster, { pod, last }: Loop): boolean =>
  loop === 'waiting' && (pods[pod].generation ?? 0) < last;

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
