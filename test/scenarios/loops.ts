// Pods that a controller replaces again and again.
import type { Cluster } from './cluster.js';
import type { Pod } from './pod.js';
import type { Node, Volume } from './storage.js';

interface Loop {
  times: number;
  everySeconds: number;
  /** What happens to each pod once it is scheduled. */
  lives(pod: Pod, node: Node): void;
  /** How it ends. By default it is deleted, and its node lets go. */
  ends?(pod: Pod, node: Node): void;
  owner?(turn: number): string;
  revision?(turn: number): string;
  nodes?: Node[];
  /** How long there is no pod between two. */
  gapSeconds?: number;
}

/** Gives the last pod, which is left where `lives` put it. */
export function loop(c: Cluster, data: Volume, options: Loop) {
  const { times, everySeconds, lives, nodes = [c.a, c.b], gapSeconds = 0 } = options;
  const { owner = () => 'StatefulSet/db', revision = () => 'r1' } = options;
  const { ends = (pod, node) => [pod.leave(), data.release(node)] } = options;
  const startedAt = c.now;
  for (let turn = 0; ; turn++) {
    const node = nodes[turn % nodes.length];
    const pod = c.ownedPod(owner(turn), 'db-0', [data], revision(turn)).on(node);
    lives(pod, node);
    if (turn === times - 1) return { pod, node };
    const nextAt = startedAt + (turn + 1) * everySeconds;
    c.at(nextAt - gapSeconds);
    ends(pod, node);
    c.at(nextAt);
  }
}

export const failsToMount = (c: Cluster, data: Volume) => (pod: Pod, node: Node) => {
  data.attach(node);
  c.at(c.now + 5);
  pod.mountFails(data);
};

export const failsToAttach = (c: Cluster, data: Volume) => (pod: Pod, node: Node) => {
  data.startAttach(node);
  c.at(c.now + 5);
  data.fails('attach', node);
  pod.attachFails(data);
};

export const runs = (c: Cluster, data: Volume) => (pod: Pod, node: Node) => {
  c.at(c.now + 3).start(pod, data, node);
};
