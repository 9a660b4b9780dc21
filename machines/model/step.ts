// What one component can do next.
import {
  BOTH,
  type Cluster,
  type ControllerMemory,
  type Index,
  type KubeletMemory,
  type Node,
  needsVolume,
  type Pod,
  type Profile,
} from './cluster.js';
import type { FaultName, Loop } from './faults.js';
import type { FixName } from './fixes.js';
import type { MessageName } from './messages.js';

/** An Event or a log line, about a pod or else the claim or the PV. */
export interface Message {
  name: MessageName;
  pod?: Index;
  node?: Index;
}

/** Changes a copy of the cluster. */
export type Change = (next: Cluster) => void;

/** What can go wrong once, with no fault that lasts. */
export type Mishap =
  | 'timeout'
  | 'six-minutes'
  | 'controller-restart'
  | 'kubelet-restart'
  | 'node-failure'
  | 'partition';

export interface Step {
  story: string;
  says?: Message[];
  apply: Change;
  /** It changes only what its component believes, or sends a request. */
  isInternal?: boolean;
  /** It concerns one kubelet alone, and commutes with every step of the others. */
  isLocal?: boolean;
  /** It reports what has already happened, and is never slower than `withinMs`. */
  isPrompt?: boolean;
  /** The longest that Kubernetes' own periods let it take. */
  withinMs?: number;
  /** It is the storage system's own work. */
  isInStorage?: boolean;
  /** It waits for work of the storage system, which may take this long whatever the periods are. */
  storageMs?: number;
  /** An informer takes in what its watch has sent. */
  updatesCache?: true;
  /** A timer: it comes only after this long. */
  afterMs?: number;
  /** What it counts as. For a timer, only if it fires while something else is still to come. */
  mishap?: Mishap;
  /** The end of a pod's containers, which may take all of its grace period. */
  stopsContainers?: true;
  /** Steps with the same `choice` are one component's alternatives. */
  choice?: string;
  /** A user's action that has little to do with most faults. */
  isRare?: boolean;
  /** The user makes the claim or the first pod, or has a StatefulSet make its pod again. */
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
    leaves?: Change;
    afterMs?: number;
    withinMs?: number;
  };
}

/** A step, and who takes it. */
export interface Action extends Step {
  component: string;
  /** It is a step of the controller, the attacher, the driver or a volume manager. */
  isProtocol?: boolean;
}

export interface Situation {
  cluster: Cluster;
  profile: Profile;
  /** The fault that is in force. */
  fault: FaultName | undefined;
  /** That fault's loop, if it has one. */
  loop?: Loop;
  /** The fixes that this Kubernetes does not have. */
  lacks: readonly FixName[];
  /** Whether kubelet's log is among the inputs. */
  logs: boolean;
}

export type Steps = Iterable<Step | Operation>;
export type Actor = (situation: Situation) => Steps;

export const has = ({ lacks }: Situation, fix: FixName): boolean => !lacks.includes(fix);

export const all =
  (...changes: (Change | false | undefined)[]): Change =>
  (next) => {
    for (const change of changes) if (change) change(next);
  };

export const set =
  (fields: Partial<Cluster>): Change =>
  (next) =>
    void Object.assign(next, fields);

export const setPod =
  (pod: Index, fields: Partial<Pod>): Change =>
  ({ pods }) =>
    void Object.assign(pods[pod], fields);

export const setNode =
  (node: Index, fields: Partial<Node>): Change =>
  ({ nodes }) =>
    void Object.assign(nodes[node], fields);

export const setController =
  (node: Index, fields: Partial<ControllerMemory>): Change =>
  ({ nodes }) => {
    nodes[node].controller = { ...nodes[node].controller, ...fields };
  };

export const setKubelet =
  (node: Index, fields: Partial<KubeletMemory>): Change =>
  ({ nodes }) => {
    nodes[node].kubelet = { ...nodes[node].kubelet, ...fields };
  };

export const markFailing =
  (key: string): Change =>
  (next) => {
    if (!next.failing.includes(key)) next.failing = [...next.failing, key].sort();
  };

export const internal = (story: string, ...changes: Parameters<typeof all>): Step => ({
  story,
  isInternal: true,
  apply: all(...changes),
});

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
/** The stories tell a StatefulSet's two pods apart, and the API does so by UID alone. */
export const apiNameOf = ({ stateful }: Profile, pod: Index): string => podName(stateful ? 0 : pod);
export const nodeName = (node: Index): string => (node === 0 ? 'node-a' : 'node-b');

export const toPodsOn = (cluster: Cluster, node: Index, name: MessageName): Message[] =>
  BOTH.filter((pod) => cluster.pods[pod].node === node && needsVolume(cluster.pods[pod])).map(
    (pod) => ({ name, pod, node }),
  );

export function deletePod(cluster: Cluster, pod: Index): Step {
  const { phase } = cluster.pods[pod];
  const killing: Message[] =
    phase === 'running' && cluster.nodes[cluster.pods[pod].node ?? 0].alive
      ? [{ name: 'killing', pod }]
      : [];
  return {
    story: `${podName(pod)} is deleted`,
    says: [{ name: 'podDeleted', pod }, ...killing],
    apply: setPod(pod, { deleting: true, phase: phase === 'pending' ? 'gone' : phase }),
  };
}
