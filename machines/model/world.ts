// Time, the fault switch and the delivery switch, around the cluster.
// Steps take no time, but for a poll's back-off. Time passes in moves of its own, which is what
// keeps the state space small.
import { SECOND_MS } from '../../schemas/duration.js';
import type { TimedRule, VolumeRule } from '../../schemas/rules.js';
import { BOTH, type Cluster, emptyCluster, isNeededOn, type Profile } from './cluster.js';
import { FAULTS, type FaultName, type Loop, UPLOAD_MS } from './faults.js';
import { goesOn, isAtTurn } from './loop.js';
import type { Message, Situation, Step } from './step.js';
import { after, retries, systemSteps } from './system.js';
import { type Due, due } from './truth.js';
import { mishaps, userSteps } from './user.js';

export type Delivery = 'in-order' | 'reordered' | 'duplicated' | 'relisted' | 'events-only';

const LAGGING_KINDS = [
  'Pod',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'Node',
  'VolumeAttachment',
  'Event',
];

const OFFLINE_LAGGING_KINDS = [
  'PersistentVolumeClaim',
  'VolumeSnapshot',
  'VolumeSnapshotContent',
  'Event',
];

export interface Scenario {
  profile: Profile;
  fault?: FaultName;
  delivery: Delivery;
  timeoutsMs: Readonly<Record<TimedRule, number>>;
  settleMs: number;
  graceMs: number;
  /** How many disturbances a run may have. `Moves` says what counts as one. */
  disturbances: number;
  /** The actors take their steps in every order. Otherwise each step out of turn is a disturbance. */
  everyOrder: boolean;
  /** The fault strikes before the claim is made or while the first pod runs alone, and at no other time. */
  strikesEarly?: boolean;
  /** How often the user may act; without limit if missing. */
  userActions?: number;
}

export interface World {
  cluster: Cluster;
  fault: 'dormant' | 'active' | 'lifted';
  disturbances: number;
  /** The waits that have used up their time, and must end before more passes. */
  slowed: string[];
  /** Nothing has happened since the cluster last rested. */
  rested: boolean;
  /** A kind whose watch lags, or `all` while the watches are down. Either happens once a run. */
  held?: string;
  wasHeld?: true;
  /** How often the user has acted while the watches are down. */
  unseenActions?: number;
  /** How often the user has acted at all, where that is limited. */
  userActions?: number;
}

export interface Move {
  story: string;
  next: World;
  says?: Message[];
  /** The time that passes, during which `retries` are said again. */
  passMs?: number;
  retries?: Message[];
  /** `life` is the time for which one pod of a loop stays. */
  is?: 'user' | 'slow' | 'rest' | 'life' | 'release';
}

export const firstWorld = (): World => ({
  cluster: emptyCluster(),
  fault: 'dormant',
  disturbances: 0,
  slowed: [],
  rested: true,
});

export function situationOf({ profile, fault, delivery }: Scenario, world: World): Situation {
  const logs = fault !== undefined && FAULTS[fault].logs === true && delivery !== 'events-only';
  const active = world.fault === 'active' ? fault : undefined;
  return {
    cluster: world.cluster,
    profile,
    fault: active,
    loop: active && FAULTS[active].loop,
    logs,
  };
}

const waitKey = ({ rule, subject, allowedMs }: Due): string => `${rule} ${subject} ${allowedMs}`;

/** The time after which every wait of the scenario is overdue. */
export const longestWaitMs = ({ timeoutsMs, profile, fault }: Scenario): number =>
  Math.max(
    ...Object.values(timeoutsMs),
    profile.offline ? UPLOAD_MS : ((fault && FAULTS[fault].longestWaitMs) ?? 0),
  );

/** Long enough for every timeout, after a grace period and a whole back-off. */
function restMs(scenario: Scenario): number {
  const { graceMs, settleMs } = scenario;
  return Math.max(longestWaitMs(scenario), 3 * settleMs) + graceMs + settleMs + 130 * SECOND_MS;
}

/** How long a healthy cluster may take over the wait. Undefined for what it never does. */
export function timeoutOf(
  { timeoutsMs, settleMs }: Scenario,
  { rule, allowedMs = 0 }: Due,
): number | undefined {
  const timeouts: Partial<Record<VolumeRule, number>> = timeoutsMs;
  const timeoutMs = rule === 'claim-deleted-in-use' ? settleMs : timeouts[rule];
  return timeoutMs && Math.max(timeoutMs, allowedMs);
}

class Moves {
  readonly all: Move[] = [];
  private readonly situation: Situation;
  private readonly steps: Step[];
  private readonly mayDisturb: boolean;

  constructor(
    private readonly scenario: Scenario,
    private readonly world: World,
  ) {
    this.situation = situationOf(scenario, world);
    this.steps = systemSteps(this.situation);
    this.mayDisturb = world.disturbances < scenario.disturbances;
    const isBusy = this.steps.length > 0;
    // No observer can tell when such a step is taken, so one order stands for all.
    const unseen = this.steps.find(({ isUnseen }) => isUnseen);
    if (unseen) {
      this.take(unseen, false);
      return;
    }
    const inTurn = this.steps[0];
    for (const step of this.steps) {
      const isAlternative = step.choice !== undefined && step.choice === inTurn?.choice;
      this.take(step, !(scenario.everyOrder || step === inTurn || isAlternative));
    }
    const mayAct = (world.userActions ?? 0) < (scenario.userActions ?? Number.POSITIVE_INFINITY);
    const awaitsFault = scenario.strikesEarly && world.fault === 'dormant';
    for (const step of userSteps(this.situation)) {
      if (mayAct && (!awaitsFault || step.isSetUp)) this.take(step, this.disturbs(step), 'user');
    }
    if (scenario.fault === undefined)
      for (const step of mishaps(this.situation)) this.take(step, true);
    this.switchFault();
    this.switchDelivery();
    if (world.held !== undefined && world.held !== 'all') return;
    const { loop } = this.situation;
    if (isBusy) this.beSlow();
    else if (loop && goesOn(world.cluster, loop)) this.live(loop);
    else if (!world.rested) this.rest();
  }

  /** A user who waits for the cluster to come to rest disturbs nothing, with these exceptions. */
  private disturbs({ isRare }: Step): boolean {
    const { rested, fault, held, wasHeld, unseenActions = 0 } = this.world;
    const isAfterwards = fault === 'lifted' || (wasHeld === true && held === undefined);
    const isAside = isRare === true && this.scenario.fault !== undefined;
    return !rested || isAfterwards || isAside || unseenActions >= 1;
  }

  private take(
    { story, says, apply, afterMs }: Step,
    disturbs: boolean,
    is?: Move['is'],
    fault = this.world.fault,
  ): void {
    if (disturbs && !this.mayDisturb) return;
    const situation = situationOf(this.scenario, { ...this.world, fault });
    const cluster = after(situation, apply);
    const waits =
      this.world.slowed.length > 0
        ? due({ ...situation, cluster, fault: undefined }).map(waitKey)
        : [];
    if (cluster.pods.some((pod) => pod.deleting && pod.phase === 'running')) waits.push('grace');
    const slowed = this.world.slowed.filter((key) => waits.includes(key));
    const disturbances = this.world.disturbances + Number(disturbs);
    const isCounted = is === 'user' && this.scenario.userActions !== undefined;
    const userActions = isCounted ? (this.world.userActions ?? 0) + 1 : this.world.userActions;
    const unseenActions = this.world.held === 'all' && is === 'user' ? 1 : this.world.unseenActions;
    this.all.push({
      story,
      says,
      is,
      passMs: afterMs,
      next: {
        ...this.world,
        cluster,
        fault,
        slowed,
        disturbances,
        rested: false,
        unseenActions,
        userActions,
      },
    });
  }

  private switchFault(): void {
    const { scenario, world } = this;
    if (scenario.fault === undefined) return;
    const { story, canBegin, begin, lift, mayBeBrief } = FAULTS[scenario.fault];
    const isOver = world.wasHeld && world.held === undefined;
    const isIdle = mayBeBrief && this.steps.length === 0 && world.cluster.failing.length > 0;
    const isTime =
      !scenario.strikesEarly || world.cluster.claim === 'none' || world.cluster.pods[0].hasRun;
    if (
      world.fault === 'dormant' &&
      world.rested &&
      isTime &&
      !isOver &&
      (canBegin?.(world.cluster) ?? true)
    ) {
      this.take(
        { story: `FAULT: ${story}`, apply: (next) => begin?.(next) },
        false,
        undefined,
        'active',
      );
    } else if (world.fault === 'active' && (world.rested || isIdle)) {
      this.take(
        { story: 'the fault is lifted', apply: (next) => lift?.(next) },
        false,
        undefined,
        'lifted',
      );
    }
  }

  private switchDelivery(): void {
    const { world } = this;
    const { delivery, settleMs, fault } = this.scenario;
    if (world.held !== undefined) {
      // A watch that comes back while the cluster is busy is a disturbance.
      const disturbs = this.steps.length > 0;
      if (disturbs && !this.mayDisturb) return;
      const disturbances = world.disturbances + Number(disturbs);
      const next = {
        ...world,
        held: undefined,
        unseenActions: undefined,
        rested: false,
        disturbances,
      };
      const lagMs = settleMs - SECOND_MS;
      if (world.held === 'all')
        this.all.push({ story: 'the watcher lists everything again', next, is: 'release' });
      else
        this.all.push({
          story: `the ${world.held} watch catches up`,
          next,
          is: 'release',
          passMs: lagMs,
        });
      return;
    }
    // The scenario without a fault covers what goes before one.
    if (
      fault !== undefined &&
      world.fault === 'dormant' &&
      !(world.rested && (FAULTS[fault].begin ?? false))
    )
      return;
    if (world.cluster.loop !== 'none' && !isAtTurn(this.situation)) return;
    // A watch that fails while the cluster is busy is a disturbance too.
    if (world.wasHeld || (!world.rested && (!this.mayDisturb || this.steps.length === 0))) return;
    const disturbances = world.disturbances + Number(!world.rested);
    const kinds = this.scenario.profile.offline ? OFFLINE_LAGGING_KINDS : LAGGING_KINDS;
    for (const held of delivery === 'relisted' ? ['all'] : delivery === 'reordered' ? kinds : []) {
      const story = held === 'all' ? 'the watches break' : `the ${held} watch falls behind`;
      this.all.push({ story, next: { ...world, held, wasHeld: true, disturbances } });
    }
  }

  /** The assumption: no wait of a healthy cluster outlasts its timeout, skew included. */
  private beSlow(): void {
    const { scenario, world, steps } = this;
    const waits = due({ ...this.situation, fault: undefined }).filter(
      ({ afterGrace }) => !afterGrace,
    );
    if (!this.mayDisturb || waits.some((wait) => world.slowed.includes(waitKey(wait)))) return;
    // A loop sets its own pace.
    if (this.situation.loop) return;
    const isStopping = steps.some(({ stopsContainers }) => stopsContainers);
    const limits = [
      ...waits.flatMap((wait) => timeoutOf(scenario, wait) ?? []),
      ...(isStopping ? [scenario.graceMs] : []),
    ];
    const limitMs = Math.min(...(limits.length > 0 ? limits : Object.values(scenario.timeoutsMs)));
    const passMs =
      limitMs - SECOND_MS - (scenario.delivery === 'reordered' ? scenario.settleMs : 0);
    const slowed = [...waits.map(waitKey), ...(isStopping ? ['grace'] : [])];
    if (passMs <= 0 || (isStopping && world.slowed.includes('grace'))) return;
    const next = { ...world, slowed, disturbances: world.disturbances + 1 };
    this.all.push({
      story: 'the next step is slow',
      is: 'slow',
      next,
      passMs,
      retries: retries(this.situation),
    });
  }

  private live({ rule, life }: Loop): void {
    const { scenario, world, situation } = this;
    const cluster: Cluster = { ...world.cluster, loop: 'replacing' };
    this.all.push({
      story: 'the pod has its time',
      next: { ...world, cluster, rested: true },
      is: 'life',
      passMs: Math.ceil((scenario.timeoutsMs[rule] * life) / SECOND_MS) * SECOND_MS,
      retries: retries(situation),
    });
  }

  private rest(): void {
    const { world, situation } = this;
    const cluster = after(situation, (next) => {
      next.detachedUnderMount = false;
      next.attachHasHung =
        situation.fault === 'held-outside' &&
        next.nodes.some(({ attachment }) => attachment === 'requested');
      for (const node of BOTH) next.nodes[node].unmountOverdue = !isNeededOn(next, node);
    });
    const rested = systemSteps({ ...situation, cluster }).length === 0;
    const next = { ...world, cluster, slowed: [], rested };
    this.all.push({
      story: 'the cluster rests',
      next,
      is: 'rest',
      passMs: restMs(this.scenario),
      retries: retries(situation),
    });
  }
}

export const movesOf = (scenario: Scenario, world: World): Move[] => new Moves(scenario, world).all;
