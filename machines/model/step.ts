// What one actor can do next.
import type { Cluster, Index, Profile } from './cluster.js';
import type { FaultName, Loop } from './faults.js';
import type { MessageName } from './messages.js';

/** An Event or a log line, about a pod or else the claim or the PV. */
export interface Message {
  name: MessageName;
  pod?: Index;
  node?: Index;
}

export interface Step {
  story: string;
  says?: Message[];
  apply(next: Cluster): void;
  /** The end of a pod's containers, which may take all of its grace period. */
  stopsContainers?: true;
  /** It comes only after a back-off of this long. */
  afterMs?: number;
  /** Nothing outside the node shows it, and it only ever enables other steps. */
  isUnseen?: boolean;
  /** Steps with the same `choice` are one actor's alternatives. */
  choice?: string;
  /** A user's action that has little to do with most faults. */
  isRare?: boolean;
  /** The user makes the claim or the first pod. */
  isSetUp?: boolean;
}

/** A step that can fail. */
export interface Operation extends Step {
  /** Its name in `Cluster.failing`. */
  key: string;
  /** It cannot succeed now. With nothing to say, it hangs. */
  blocked?: {
    story: string;
    says: Message[];
    repeats: boolean;
    leaves?: Step['apply'];
    afterMs?: number;
  };
}

export interface Situation {
  cluster: Cluster;
  profile: Profile;
  /** The fault that is in force. */
  fault: FaultName | undefined;
  /** That fault's loop, if it has one. */
  loop?: Loop;
  /** Whether kubelet's log is among the inputs. */
  logs: boolean;
}

export type Actor = (situation: Situation) => Iterable<Step | Operation>;

export const set =
  (fields: Partial<Cluster>): Step['apply'] =>
  (next) =>
    void Object.assign(next, fields);

/** Fails, and says so again at every retry. */
export const fails = (story: string, ...says: Message[]): Operation['blocked'] => ({
  story,
  says,
  repeats: true,
});

/** Waits, and says so once. */
export const waits = (story: string, ...says: Message[]): Operation['blocked'] => ({
  story,
  says,
  repeats: false,
});

export const HANGS: Operation['blocked'] = { story: '', says: [], repeats: false };

export const podName = (pod: Index): string => `web-${pod + 1}`;
export const nodeName = (node: Index): string => (node === 0 ? 'node-a' : 'node-b');

export function deletePod(cluster: Cluster, pod: Index): Step {
  const { phase } = cluster.pods[pod];
  const killing: Message[] =
    phase === 'running' && cluster.nodes[cluster.pods[pod].node ?? 0].alive
      ? [{ name: 'killing', pod }]
      : [];
  return {
    story: `${podName(pod)} is deleted`,
    says: [{ name: 'podDeleted', pod }, ...killing],
    apply: ({ pods }) =>
      void Object.assign(pods[pod], { deleting: true }, phase === 'pending' && { phase: 'gone' }),
  };
}
