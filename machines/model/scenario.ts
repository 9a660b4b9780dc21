// What one search holds fixed, and the state and moves that it searches.
import { SECOND_MS } from '../../schemas/duration.js';
import type { TimedRule, VolumeRule } from '../../schemas/rules.js';
import { type Cluster, emptyCluster, type Profile } from './cluster.js';
import { FAULTS, type FaultName, UPLOAD_MS } from './faults.js';
import { UNMERGED } from './fixes.js';
import type { Action, Message, Situation } from './step.js';
import type { Due } from './truth.js';

export type Delivery =
  'in-order' | 'reordered' | 'duplicated' | 'relisted' | 'lost' | 'events-only';

/** How far a search goes. */
export interface Depth {
  /** How many disturbances a run may have. `Moves` says what counts as one. */
  disturbances: number;
  /** The components take their steps in every order. Otherwise each step out of turn is a disturbance. */
  everyOrder: boolean;
  /** Each step takes as long as Kubernetes' periods allow. Otherwise steps take no time. */
  paced?: boolean;
  /** But the storage system takes none, so that only Kubernetes' ticks are waited for. */
  quickStorage?: boolean;
  /** A timeout and a restart are disturbances too. */
  crashes?: boolean;
  /** The fault strikes before the claim is made or while a pod runs alone, and at no other time. */
  strikesEarly?: boolean;
  /** How often the user may act; without limit if missing. */
  userActions?: number;
}

export interface Scenario extends Depth {
  profile: Profile;
  fault?: FaultName;
  delivery: Delivery;
  timeoutsMs: Readonly<Record<TimedRule, number>>;
  settleMs: number;
  graceMs: number;
}

type Ages = Readonly<Record<string, number>>;

export interface World {
  cluster: Cluster;
  fault: 'dormant' | 'active' | 'lifted';
  /** Something has been due through a rest while the fault was active. */
  hasBitten: boolean;
  disturbances: number;
  /** Nothing has happened since the cluster last rested. */
  rested: boolean;
  /** How long each timer, and each step that takes time, has been running. */
  timersMs: Ages;
  /** How long each wait has been just as it is, by `waitKey`. */
  waitedMs: Ages;
  /** How long its operation has been awaited, for any reason and by any pod, by `operationKey`. */
  awaitedMs: Ages;
  /** A kind whose watch lags, or `all` while the watches are down. Either happens once a run. */
  held?: string;
  /** The time since the watch came back. */
  heardMs?: number;
  /** The user has acted while the watches are down. */
  actedUnseen: boolean;
  /** How often the user has acted at all, where that is limited. */
  userActions: number;
}

export type Told = Pick<Action, 'component' | 'story'>;

export interface Move {
  /** One step, and the internal ones that follow from it at once. */
  steps: [Told, ...Told[]];
  next: World;
  says?: Message[];
  /** The time that passes, during which `retries` are said again. */
  passMs?: number;
  retries?: Message[];
  /** A `wait` lasts until the next timer, and a `life` for as long as one pod of a loop stays. */
  is?: 'user' | 'wait' | 'slow' | 'rest' | 'life' | 'release';
}

export const firstWorld = (): World => ({
  cluster: emptyCluster(),
  fault: 'dormant',
  hasBitten: false,
  disturbances: 0,
  rested: true,
  timersMs: {},
  waitedMs: {},
  awaitedMs: {},
  actedUnseen: false,
  userActions: 0,
});

export function situationOf(
  { profile, fault, delivery }: Scenario,
  world: Pick<World, 'cluster' | 'fault'>,
): Situation {
  const logs = fault !== undefined && FAULTS[fault].logs === true && delivery !== 'events-only';
  const active = world.fault === 'active' ? fault : undefined;
  const { loop, lacks } = active ? FAULTS[active] : {};
  return {
    cluster: world.cluster,
    profile,
    fault: active,
    loop,
    lacks: lacks ? [...UNMERGED, ...lacks] : UNMERGED,
    logs,
  };
}

export const waitKey = ({ rule, subject, allowedMs, afterGrace = false }: Due): string =>
  `${rule} ${subject} ${allowedMs} ${afterGrace}`;

/** One operation can be overdue under either of these rules, as its reason changes. */
export const ATTACH_RULES: VolumeRule[] = ['attach-stalled', 'attached-elsewhere'];

export const operationKey = ({ rule }: Pick<Due, 'rule'>): string =>
  ATTACH_RULES.includes(rule) ? 'attach' : rule;

/** How long a healthy cluster may take over the wait. Undefined for what it never does. */
export function timeoutOf(
  { timeoutsMs, settleMs }: Scenario,
  { rule, allowedMs = 0 }: Pick<Due, 'rule' | 'allowedMs'>,
): number | undefined {
  const timeouts: Partial<Record<VolumeRule, number>> = timeoutsMs;
  const timeoutMs = rule === 'claim-deleted-in-use' ? settleMs : timeouts[rule];
  return timeoutMs && Math.max(timeoutMs, allowedMs);
}

/** Long enough for every timeout, after a grace period and a whole back-off. */
export function restMs({ timeoutsMs, profile, fault, graceMs, settleMs }: Scenario): number {
  const longestMs = Math.max(
    ...Object.values(timeoutsMs),
    3 * settleMs,
    profile.offline ? UPLOAD_MS : ((fault && FAULTS[fault].longestWaitMs) ?? 0),
  );
  return longestMs + graceMs + settleMs + 130 * SECOND_MS;
}
