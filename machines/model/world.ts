// Time, the fault switch and the delivery switch, around the cluster. Time passes in moves of its
// own, which is what keeps the state space small.
import { SECOND_MS } from '../../schemas/duration.js';
import { FAULTS } from './faults.js';
import { goesOn, isAtTurn } from './loop.js';
import { crashes, lookAlikes } from './mishaps.js';
import { MAX_BACK_OFF_MS } from './periods.js';
import {
  type Move,
  operationKey,
  restMs,
  type Scenario,
  situationOf,
  timeoutOf,
  type World,
  waitKey,
} from './scenario.js';
import type { Action, Situation, Step } from './step.js';
import { after, retries, systemSteps } from './system.js';
import { due } from './truth.js';
import { userSteps } from './user.js';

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

/** No step sets off more internal ones than this. */
const MAX_INTERNAL_STEPS = 50;

type Ages = World['waitedMs'];

const timerKey = ({ component, story }: Action): string => `${component} ${story}`;

/** Only these keys, each older by `passMs`. */
const aged = (ages: Ages, keys: string[], passMs = 0): Ages =>
  Object.fromEntries(
    keys
      .toSorted()
      .map((key) => [key, (ages[key] ?? 0) + passMs])
      .filter(([, ageMs]) => ageMs !== 0),
  );

const isEmpty = (ages: Ages): boolean => Object.keys(ages).length === 0;

class Moves {
  readonly all: Move[] = [];
  private readonly situation: Situation;
  /** The steps that can be taken now, in turn, and those that must wait. */
  private readonly ready: Action[];
  private readonly pending: Action[];
  private readonly mayDisturb: boolean;

  constructor(
    private readonly scenario: Scenario,
    private readonly world: World,
  ) {
    this.situation = situationOf(scenario, world);
    this.mayDisturb = world.disturbances < scenario.disturbances;
    const steps = systemSteps(this.situation);
    this.pending = steps.filter((step) => this.leftMs(step) > 0);
    this.ready = steps
      .filter((step) => this.leftMs(step) <= 0)
      .sort((a, b) => Number(!a.isPrompt) - Number(!b.isPrompt));
    const [inTurn] = this.ready;
    for (const step of this.ready) {
      const isAlternative = step.choice !== undefined && step.choice === inTurn?.choice;
      this.take(step, !(scenario.everyOrder || step === inTurn || isAlternative));
    }
    this.act();
    if (scenario.fault === undefined && this.mayDisturb) this.goWrong();
    this.switchFault();
    this.switchDelivery();
    if (world.held === undefined || world.held === 'all') this.passTime();
  }

  private get isBusy(): boolean {
    return this.ready.length + this.pending.length > 0;
  }

  private leftMs(step: Action, timersMs = this.world.timersMs): number {
    const { paced, quickStorage } = this.scenario;
    const delayMs =
      step.afterMs ?? (paced && !(quickStorage && step.isInStorage) ? step.withinMs : undefined);
    return delayMs === undefined ? 0 : delayMs - (timersMs[timerKey(step)] ?? 0);
  }

  private act(): void {
    const { scenario, world } = this;
    if (world.userActions === scenario.userActions) return;
    const awaitsFault = scenario.strikesEarly && world.fault === 'dormant';
    for (const step of userSteps(this.situation)) {
      if (!awaitsFault || step.isSetUp)
        this.take({ ...step, component: 'user' }, this.disturbs(step), 'user');
    }
  }

  /** A user who waits for the cluster to come to rest disturbs nothing, with these exceptions. */
  private disturbs({ isRare }: Step): boolean {
    const { rested, fault, heardMs, actedUnseen } = this.world;
    const isAfterwards = fault === 'lifted' || heardMs !== undefined;
    const isAside = isRare === true && this.scenario.fault !== undefined;
    return !rested || isAfterwards || isAside || actedUnseen;
  }

  private goWrong(): void {
    const { situation } = this;
    const timeouts = this.pending.filter(({ mishap }) => mishap === 'timeout');
    const mishaps = this.scenario.crashes
      ? [...timeouts, ...crashes(situation)]
      : lookAlikes(situation);
    for (const step of mishaps) this.take(step, true);
  }

  private take(step: Action, disturbs: boolean, is?: 'user'): void {
    if (disturbs && !this.mayDisturb) return;
    const move = this.after(step, this.world.fault);
    const { next } = move;
    next.disturbances += Number(disturbs);
    if (is && this.scenario.userActions !== undefined) next.userActions += 1;
    if (is && next.held === 'all') next.actedUnseen = true;
    this.all.push({ ...move, is });
  }

  /** No watcher can tell when an internal step is taken, so here each is taken at once. */
  private after(first: Action, fault: World['fault']): Move {
    const { scenario, world } = this;
    const steps: Move['steps'] = [first];
    let situation = situationOf(scenario, { cluster: world.cluster, fault });
    let { timersMs } = world;
    for (let step: Action | undefined = first; step; ) {
      situation = { ...situation, cluster: after(situation, step.apply) };
      const offered = systemSteps(situation);
      if (!isEmpty(timersMs)) timersMs = aged(timersMs, offered.map(timerKey));
      step = offered.find((each) => each.isInternal && this.leftMs(each, timersMs) <= 0);
      if (step && steps.push(step) > MAX_INTERNAL_STEPS)
        throw new Error(`the model does not come to rest: ${step.story}`);
    }
    const { waitedMs } = world;
    const next: World = {
      ...world,
      cluster: situation.cluster,
      fault,
      rested: false,
      timersMs,
      waitedMs: isEmpty(waitedMs) ? waitedMs : aged(waitedMs, due(situation).map(waitKey)),
    };
    return { steps, says: first.says, next };
  }

  private switchFault(): void {
    const { scenario, world } = this;
    if (scenario.fault === undefined) return;
    const { story, canBegin, begin, lift, mayBeBrief } = FAULTS[scenario.fault];
    const { claim, pods, failing } = world.cluster;
    const isTime =
      !scenario.strikesEarly || claim === 'none' || pods.some(({ phase }) => phase === 'running');
    const isBack = world.heardMs !== undefined;
    // Once a lagging watch has caught up, a run goes on as one in order does.
    if (isBack && scenario.delivery === 'reordered') return;
    const mayBegin = world.rested && isTime && !isBack;
    const hasFailed = mayBeBrief && !this.isBusy && failing.length > 0;
    if (world.fault === 'dormant' && mayBegin && (canBegin?.(world.cluster) ?? true)) {
      const step = { component: 'fault', story, apply: begin ?? (() => {}) };
      const move = this.after(step, 'active');
      // A fault that has nothing to break yet leaves the cluster at rest, so runs that differ only in
      // when it struck are merged.
      const situation = situationOf(scenario, move.next);
      move.next.rested = systemSteps(situation).length + due(situation).length === 0;
      this.all.push(move);
    } else if (world.fault === 'active' && ((world.rested && world.hasBitten) || hasFailed)) {
      const step = { component: 'fault', story: 'is lifted', apply: lift ?? (() => {}) };
      this.all.push(this.after(step, 'lifted'));
    }
  }

  private switchDelivery(): void {
    const { world } = this;
    const { delivery, fault, profile } = this.scenario;
    if (world.held !== undefined) {
      if (delivery !== 'lost') this.release(world.held);
      return;
    }
    if (world.heardMs !== undefined) return;
    // The scenario without a fault covers what goes before one.
    if (fault !== undefined && world.fault === 'dormant' && !(world.rested && FAULTS[fault].begin))
      return;
    if (world.cluster.loop !== 'none' && !isAtTurn(this.situation)) return;
    // A watch that fails while the cluster is busy is a disturbance, unless that is the whole point.
    const disturbs = !world.rested && delivery !== 'lost';
    if (disturbs && !(this.mayDisturb && this.isBusy)) return;
    const disturbances = world.disturbances + Number(disturbs);
    const hold = (held: string, story: string): number =>
      this.all.push({
        steps: [{ component: 'watcher', story }],
        next: { ...world, held, disturbances },
      });
    if (delivery === 'relisted') hold('all', 'its watches break');
    else if (delivery === 'lost' && this.isBusy) hold('all', 'its watches break for good');
    else if (delivery === 'reordered') {
      for (const kind of profile.offline ? OFFLINE_LAGGING_KINDS : LAGGING_KINDS)
        hold(kind, `its ${kind} watch falls behind`);
    }
  }

  private release(held: string): void {
    const { world } = this;
    // A watch that comes back while the cluster is busy is a disturbance.
    const disturbs = this.ready.length > 0;
    if (disturbs && !this.mayDisturb) return;
    // A list takes time, which is how the monitor tells what it lacks from what it holds.
    const passMs = held === 'all' ? SECOND_MS : this.scenario.settleMs - SECOND_MS;
    const story = held === 'all' ? 'lists everything again' : `its ${held} watch catches up`;
    const next: World = {
      ...this.aged(passMs),
      held: undefined,
      heardMs: 0,
      actedUnseen: false,
      rested: false,
      disturbances: world.disturbances + Number(disturbs),
    };
    this.all.push({ steps: [{ component: 'watcher', story }], is: 'release', passMs, next });
  }

  private passTime(): void {
    const { scenario, world, situation, pending } = this;
    const { loop } = situation;
    if (this.ready.length > 0) this.beSlow();
    else if (loop && goesOn(world.cluster, loop)) {
      const lifeMs =
        Math.ceil((scenario.timeoutsMs[loop.rule] * loop.life) / SECOND_MS) * SECOND_MS;
      const cluster = { ...world.cluster, loop: 'replacing' as const };
      this.pass('life', 'the pod has its time', lifeMs, { cluster, rested: true });
    } else if (pending.length > 0)
      this.pass('wait', 'passes', Math.min(...pending.map((step) => this.leftMs(step))));
    else if (!world.rested) {
      const { worsen } = situation.fault ? FAULTS[situation.fault] : {};
      const cluster = worsen ? after(situation, worsen) : world.cluster;
      const rested = !worsen || systemSteps({ ...situation, cluster }).length === 0;
      this.pass('rest', 'the cluster rests', restMs(scenario), { cluster, rested });
    }
  }

  /** The assumption: no wait of a healthy cluster outlasts its timeout, skew included. */
  private beSlow(): void {
    const { scenario, world, ready } = this;
    // A loop, and Kubernetes' periods, set their own pace.
    if (!this.mayDisturb || this.situation.loop || scenario.paced) return;
    // A recovery that is slow looks just like the fault going on.
    if (world.fault === 'lifted' || ready.some(({ isPrompt }) => isPrompt)) return;
    const waits = due(this.situation).filter((wait) => !wait.afterGrace && !wait.isOptional);
    const stopping = ready.filter(({ stopsContainers }) => stopsContainers);
    const limitsMs = [
      ...waits.map(
        (wait) => (timeoutOf(scenario, wait) ?? 0) - (world.waitedMs[waitKey(wait)] ?? 0),
      ),
      ...stopping.map((step) => scenario.graceMs - (world.timersMs[timerKey(step)] ?? 0)),
    ];
    const limitMs = Math.min(
      ...(limitsMs.length > 0 ? limitsMs : Object.values(scenario.timeoutsMs)),
    );
    const passMs =
      limitMs - SECOND_MS - (scenario.delivery === 'reordered' ? scenario.settleMs : 0);
    if (passMs <= 0) return;
    // No caller times out meanwhile: its timeout is as long as the driver needs.
    const timersMs = { ...world.timersMs, ...aged(world.timersMs, stopping.map(timerKey), passMs) };
    const disturbances = world.disturbances + 1;
    // A fault may show only after this, and its finding is owed from when it does.
    const unheard = scenario.fault && { waitedMs: {} };
    this.pass('slow', 'the next step is slow', passMs, { timersMs, disturbances, ...unheard });
  }

  private aged(passMs: number): World {
    const { world } = this;
    const waits = due(this.situation);
    // A pause of no more than one back-off does not end a failing operation.
    const paused = passMs <= MAX_BACK_OFF_MS && world.hasBitten ? Object.keys(world.awaitedMs) : [];
    return {
      ...world,
      timersMs: aged(world.timersMs, this.pending.map(timerKey), passMs),
      waitedMs: aged(world.waitedMs, waits.map(waitKey), passMs),
      awaitedMs: aged(world.awaitedMs, [...paused, ...waits.map(operationKey)], passMs),
      heardMs: world.heardMs === undefined ? undefined : world.heardMs + passMs,
    };
  }

  private pass(is: Move['is'], story: string, passMs: number, fields?: Partial<World>): void {
    const next = { ...this.aged(passMs), ...fields };
    next.hasBitten ||= next.fault === 'active' && is !== 'slow' && this.bites(is);
    const steps: Move['steps'] = [{ component: 'time', story }];
    this.all.push({ steps, is, next, passMs, retries: retries(this.situation) });
  }

  private bites(is: Move['is']): boolean {
    const isLong = is !== 'wait' || this.pending.every(({ afterMs }) => afterMs !== undefined);
    return isLong && (is === 'life' || due(this.situation).some(({ isOptional }) => !isOptional));
  }
}

export const movesOf = (scenario: Scenario, world: World): Move[] => new Moves(scenario, world).all;
