// Searches the model for a timed run that makes a recording, with as little going wrong as can be.
import TinyQueue from 'tinyqueue';
import type { FaultName } from '../../../machines/model/faults.js';
import type { Action, Mishap } from '../../../machines/model/step.js';
import type { Duty, Edge, Graph, State } from './graph.js';
import { Progress } from './progress.js';
import type { Trace } from './reduce.js';
import { LAG_MS, SKEW_MS } from './timing.js';
import { NOW, START, Zone } from './zone.js';

const MAX_RUNS = 2_000_000;

/** What has gone wrong in a run. */
interface Trouble {
  fault?: FaultName;
  isLifted: boolean;
  mishaps: readonly Mishap[];
  /** The mishaps that no Event tells of, and that no fault accounts for. */
  assumed: number;
  /** The controller's caches may fall behind once, until they have caught up. */
  lag: 'none' | 'under way' | 'over';
}

export interface Run {
  state: State;
  progress: Progress;
  /** Its moments after `NOW` are those at which the state's duties became possible. */
  zone: Zone;
  trouble: Trouble;
  last?: { run: Run; step: Pick<Action, 'component' | 'story'> };
}

export interface Allowance {
  /** The likeliest first. */
  faults: readonly FaultName[];
  assumedMishaps: number;
  mayLag: boolean;
}

const sinceOf = (duty: number): number => NOW + 1 + duty;

/** A lag or a mishap is preferred to a fault, and a fault that stays to one that is lifted. */
const costOf = ({ fault, isLifted, assumed, lag }: Trouble): number =>
  (fault ? 5 : 0) + Number(isLifted) + 2 * (assumed + Number(lag !== 'none'));

const limitOf = ({ limitMs, step }: Duty, { lag }: Trouble): number =>
  lag === 'under way' && step.updatesCache ? LAG_MS : limitMs;

const isBehind = ({ duties }: State): boolean => duties.some(({ step }) => step.updatesCache);

/** The duty that keeps the run from lasting any longer, if one does. */
export function overdueIn({ state, zone, trouble }: Run): Duty | undefined {
  const isOverdue = (duty: Duty, place: number): boolean =>
    zone.elapse().atMost(NOW, sinceOf(place), limitOf(duty, trouble))?.latestMs === zone.latestMs;
  return state.duties.find(isOverdue);
}

function withMishap(trouble: Trouble, mishap: Mishap, isAssumed: boolean): Trouble {
  const mishaps = trouble.mishaps.includes(mishap) ? trouble.mishaps : [...trouble.mishaps, mishap];
  return { ...trouble, mishaps, assumed: trouble.assumed + Number(isAssumed) };
}

/** Runs that are yet to be made. Most of those that cost more never are. */
interface Task {
  cost: number;
  /** The place of its fault among those allowed. */
  rank: number;
  count: number;
  serial: number;
  perform(): void;
}

export class Search {
  /** The run that has explained the most records, and of those the one that lasts longest. */
  furthest: Run | undefined;
  private found: Run | undefined;
  private readonly endMs: number;
  private readonly seen = new Map<string, Run[]>();
  private readonly tasks = new TinyQueue<Task>(
    [],
    (a, b) => a.cost - b.cost || a.rank - b.rank || b.count - a.count || a.serial - b.serial,
  );
  private serial = 0;

  constructor(
    private readonly trace: Trace,
    private readonly graph: Graph,
    private readonly allowance: Allowance,
  ) {
    this.endMs = trace.timesMs.reduce((a, b) => Math.max(a, b), 0);
  }

  find(): Run | undefined {
    const state = this.graph.stateOf(this.trace.first);
    const zone = Zone.atStart().select([START, NOW, ...state.duties.map(() => NOW)]);
    const trouble: Trouble = { isLifted: false, mishaps: [], assumed: 0, lag: 'none' };
    this.add({ state, progress: Progress.none(this.trace), zone, trouble });
    while (!this.found && this.tasks.length > 0) this.tasks.pop()?.perform();
    return this.found;
  }

  private later(trouble: Trouble, { count }: Progress, perform: () => void): void {
    if (trouble.assumed > this.allowance.assumedMishaps) return;
    if (this.serial++ > MAX_RUNS) throw new Error(`incomplete: more than ${MAX_RUNS} runs`);
    const rank = trouble.fault ? this.allowance.faults.indexOf(trouble.fault) : 0;
    this.tasks.push({ cost: costOf(trouble), rank, count, serial: this.serial, perform });
  }

  /** Lets time pass for as long as the duties and the recording allow. */
  private add(entered: Run): void {
    const { state, progress, trouble } = entered;
    // A duty that is no timer gains nothing by being older, so allowing that adds no run. It does
    // let one zone stand for many orders of the same steps.
    const untimed = state.duties.flatMap(({ step }, place) => (step.afterMs ? [] : sinceOf(place)));
    const untilMs = Math.min(progress.untilMs, this.endMs);
    let zone = entered.zone.backdate(untimed).elapse().atMost(NOW, START, untilMs);
    for (const [place, duty] of state.duties.entries())
      zone = zone?.atMost(NOW, sinceOf(place), limitOf(duty, trouble));
    if (!zone) return;
    const run = { ...entered, zone };
    const key = `${state.id} ${progress.key} ${trouble.lag === 'under way'}`;
    const rivals = this.seen.get(key) ?? [];
    if (rivals.some((rival) => covers(rival, run))) return;
    this.seen.set(key, [...rivals.filter((rival) => !covers(run, rival)), run]);
    this.later(trouble, progress, () => this.seen.get(key)?.includes(run) && this.expand(run));
  }

  private expand(run: Run): void {
    const { state, progress, zone, trouble } = run;
    if (!progress.next && zone.latestMs >= this.endMs - SKEW_MS) {
      this.found = run;
      return;
    }
    if (!this.furthest || isFurther(run, this.furthest)) this.furthest = run;
    for (const edge of this.graph.edgesOf(state)) {
      const { mishap } = edge.step;
      // A kubelet's restart leaves an Event, and under a fault a timer has reason to run out.
      const isAccountedFor =
        mishap === 'kubelet-restart' || (edge.duty !== undefined && !!state.situation.fault);
      this.take(run, edge, mishap ? withMishap(trouble, mishap, !isAccountedFor) : trouble);
    }
    this.retry(run);
    this.lag(run);
    this.switchFault(run);
  }

  private take(run: Run, { step, duty, changes, sayings, next }: Edge, trouble: Trouble): void {
    const changed = run.progress.afterChanges(changes);
    if (!changed || trouble.assumed > this.allowance.assumedMishaps) return;
    const due =
      duty === undefined ? run.zone : run.zone.atLeast(NOW, sinceOf(duty), step.afterMs ?? 0);
    if (!due) return;
    const choices = changed.afterSayings(sayings, due.latestMs);
    if (step.mishap !== 'kubelet-restart') choices.push(changed);
    const restarted = step.mishap?.endsWith('-restart') && step.component;
    const moments = next.duties.map(({ name, step: { component } }) => {
      const place = run.state.duties.findIndex((each) => each.name === name);
      return place < 0 || place === duty || component === restarted ? NOW : sinceOf(place);
    });
    const lag = trouble.lag === 'under way' && !isBehind(next) ? 'over' : trouble.lag;
    for (const progress of choices) {
      const zone = due.atLeast(NOW, START, progress.fromMs)?.select([START, NOW, ...moments]);
      const last = { run, step };
      if (zone) this.add({ state: next, progress, zone, trouble: { ...trouble, lag }, last });
    }
  }

  private retry(run: Run): void {
    const sayings = this.graph.complaintsOf(run.state);
    for (const progress of run.progress.afterSayings(sayings, run.zone.latestMs)) {
      const zone = run.zone.atLeast(NOW, START, progress.fromMs);
      if (zone) this.add({ ...run, progress, zone });
    }
  }

  private lag(run: Run): void {
    if (!this.allowance.mayLag || run.trouble.lag !== 'none' || !isBehind(run.state)) return;
    const trouble: Trouble = { ...run.trouble, lag: 'under way' };
    const step = { component: 'attach/detach controller', story: 'falls behind its watches' };
    this.later(trouble, run.progress, () => this.add({ ...run, trouble, last: { run, step } }));
  }

  private switchFault(run: Run): void {
    const { fault: active, isLifted } = run.trouble;
    if (isLifted) return;
    for (const fault of active ? [active] : this.allowance.faults) {
      const trouble = { ...run.trouble, fault, isLifted: active !== undefined };
      this.later(trouble, run.progress, () => {
        const edge = this.graph.switchOf(run.state, fault);
        if (edge) this.take(run, edge, trouble);
      });
    }
  }
}

/** Of two runs in one state, the first can do all that the second can, and at no more cost. */
const covers = (a: Run, b: Run): boolean =>
  a.trouble.assumed <= b.trouble.assumed &&
  (b.trouble.lag !== 'none' || a.trouble.lag === 'none') &&
  (b.trouble.isLifted || !a.trouble.isLifted) &&
  a.zone.includes(b.zone);

function isFurther(a: Run, b: Run): boolean {
  const recordOf = ({ progress }: Run): number => progress.next?.record ?? Infinity;
  return recordOf(a) === recordOf(b)
    ? a.zone.latestMs > b.zone.latestMs
    : recordOf(a) > recordOf(b);
}
