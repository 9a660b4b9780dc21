// One volume's random run through the model, and what truly went wrong in it.
import { PROFILES } from '../../../machines/model/cluster.js';
import { FAULT_NAMES, FAULTS } from '../../../machines/model/faults.js';
import { dueInLoop } from '../../../machines/model/loop.js';
import {
  firstWorld,
  type Move,
  type Scenario,
  situationOf,
  timeoutOf,
  type World,
} from '../../../machines/model/scenario.js';
import { retries } from '../../../machines/model/system.js';
import { type Due, due } from '../../../machines/model/truth.js';
import { movesOf } from '../../../machines/model/world.js';
import { DEFAULT_TIMEOUTS_MS } from '../../../machines/rules/index.js';
import { SECOND_MS } from '../../../schemas/duration.js';
import type { Random } from './random.js';

const STEP_MS = [100, 3 * SECOND_MS] as const;
/** At most one step between two rests is slow, so a whole handover stays well under 2m. */
const SLOW_STEP_MS = [10 * SECOND_MS, 40 * SECOND_MS] as const;
/** A claim and its pods are deleted by one command, well within the settling time. */
const QUICK_STEP_MS = [10, 200] as const;
const MAX_MOVES = 1000;
const MAX_TRIES = 200;

export interface Walk {
  scenario: Scenario;
  /** Each with the time that passes before it shows. */
  moves: Move[];
  /** Each rule and subject once. */
  truth: Due[];
}

class Walker implements Walk {
  readonly moves: Move[] = [];
  readonly truth: Due[] = [];
  private world: World = firstWorld();
  private actionsLeft: number;
  private wasSlow = false;
  private readonly lifts: boolean;

  constructor(
    readonly scenario: Scenario,
    private readonly random: Random,
  ) {
    this.actionsLeft = random.whole(2, 6);
    this.lifts = random.chance(0.5);
    for (let move = this.choose(); move; move = this.choose()) {
      if (this.moves.length === MAX_MOVES)
        throw new Error(`the model does not come to rest: ${move.steps[0].story}`);
      this.take(move);
    }
  }

  private choose(): Move | undefined {
    const { scenario, world, random } = this;
    if (world.rested) {
      const moves = movesOf(scenario, world);
      // A loop runs to its end.
      const isReplacing = world.fault === 'active' && world.cluster.loop === 'replacing';
      return isReplacing ? moves[0] : this.chooseAtRest(moves);
    }
    // Only the moves that may be picked are worked out, since each costs several steps.
    const calm = movesOf({ ...scenario, disturbances: 0, everyOrder: random.chance(0.3) }, world);
    if (this.isBiting(calm) || !random.chance(scenario.paced ? 0.3 : 0.04))
      return random.pick(calm);
    // The model's own slow move takes a wait to its very limit, which leaves no time for steps.
    const disturbances = movesOf(scenario, world).filter(
      ({ is, next }) => is !== 'slow' && next.disturbances > world.disturbances,
    );
    return random.pick(disturbances.length > 0 ? disturbances : calm);
  }

  /** A fault that has begun to bite is left alone until it has lasted through a rest. */
  private isBiting(moves: Move[]): boolean {
    const { fault, cluster, waitedMs } = this.world;
    const isWaiting = moves.some(({ is }) => is === 'wait') || Object.keys(waitedMs).length > 0;
    return (
      fault === 'active' &&
      (cluster.failing.length > 0 ||
        cluster.nodes.some((node) => node.detachedWhileStaged === 'now' || node.nodeCall) ||
        (isWaiting && !this.scenario.paced))
    );
  }

  private chooseAtRest(moves: Move[]): Move | undefined {
    const { world, random } = this;
    const hasBitten = this.truth.length > 0;
    const faultSwitch = moves.find(({ next }) => next.fault !== world.fault);
    const isLast = this.actionsLeft === 0;
    const maySwitch = world.fault === 'dormant' || (hasBitten && this.lifts);
    if (faultSwitch && maySwitch && (isLast || random.chance(0.5))) return faultSwitch;
    const actions = moves.filter(({ is }) => is === 'user');
    const awaitsBite = world.fault === 'active' && !hasBitten;
    if ((isLast && !awaitsBite) || actions.length === 0) return undefined;
    if (!isLast) this.actionsLeft -= 1;
    // Deleting the claim ends the story, so it mostly comes last.
    const goingOn = actions.filter(({ next }) => !next.cluster.claimDeleting);
    return random.pick(
      goingOn.length > 0 && (awaitsBite || this.actionsLeft > 0) && random.chance(0.8)
        ? goingOn
        : actions,
    );
  }

  private take(move: Move): void {
    const { world, random } = this;
    const situation = situationOf(this.scenario, world);
    this.world = move.next;
    if (move.passMs) {
      // With no fault nothing is true, whatever is due: a finding would be a false alarm.
      const waits = move.is === 'life' ? dueInLoop(situation) : due(situation);
      const isOutlasted = (wait: Due): boolean =>
        move.is !== 'wait' || (move.passMs ?? 0) > (timeoutOf(this.scenario, wait) ?? 0);
      for (const wait of world.fault === 'active' ? waits : [])
        if (!wait.isOptional && isOutlasted(wait)) this.note(wait);
      if (move.is !== 'wait') this.wasSlow = false;
      this.moves.push(move);
      return;
    }
    const isUrgent = due(situation).some(({ rule }) => rule === 'claim-deleted-in-use');
    const isSlow = world.fault !== 'active' && !this.wasSlow && random.chance(0.03);
    this.wasSlow ||= isSlow;
    const [lowMs, highMs] = isUrgent ? QUICK_STEP_MS : isSlow ? SLOW_STEP_MS : STEP_MS;
    this.moves.push({
      ...move,
      passMs: random.whole(lowMs, highMs),
      retries: retries(situation),
    });
  }

  private note({ rule, subject }: Due): void {
    if (!this.truth.some((each) => each.rule === rule && each.subject === subject))
      this.truth.push({ rule, subject });
  }
}

export function walk(random: Random, faultShare: number): Walk {
  const fault = random.chance(faultShare) ? random.pick(FAULT_NAMES) : undefined;
  const profile = random.pick(
    PROFILES.filter(({ name }) => !fault || FAULTS[fault].profiles.includes(name)),
  );
  const scenario: Scenario = {
    profile,
    fault,
    delivery: 'in-order',
    timeoutsMs: DEFAULT_TIMEOUTS_MS,
    settleMs: 10 * SECOND_MS,
    graceMs: 30 * SECOND_MS,
    disturbances: 2,
    everyOrder: true,
    paced: fault && FAULTS[fault].lacks !== undefined,
  };
  // Many runs never reach the step that their fault breaks.
  for (let tries = 1; ; tries += 1) {
    const run = new Walker(scenario, random);
    if (!fault || run.truth.length > 0 || tries === MAX_TRIES) return run;
  }
}
