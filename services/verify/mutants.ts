// Shows that the checker can fail: each guard and each timeout is broken in turn, in two ways, and
// some run must then break a property.
import type { AnyStateMachine, EventObject } from 'xstate';
import type { Chart } from '../../machines/chart.js';
import type { Property } from '../../machines/model/properties.js';
import type { Scenario } from '../../machines/model/scenario.js';
import { RUNNERS, Runner, type Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { type ChartName, chartNameSchema } from '../../schemas/inspector.js';
import { transitionName, transitionsOf, triggerOf } from './chart-parts.js';
import { SURVIVORS } from './survivors.js';
import { checkScenarios, type Mutant, type MutantResult, type ScenarioResult } from './verify.js';

/** How many states a mutant is tried in. One that is known to survive is only seen to go on doing so. */
export const TRIAL_STATES = { unknown: 40_000, survivor: 2_000 } as const;

/** No chart takes this many steps on one event, unless a mutant sends it round in a circle. */
const MAX_MICROSTEPS = 100;

const chartOf = (name: ChartName): Chart<unknown> => RUNNERS[name].chart as Chart<unknown>;

export const mutantName = ({ chart, name, change }: Mutant): string => `${chart}.${name} ${change}`;

export const allMutants = (): Mutant[] =>
  chartNameSchema.options.flatMap((chart) => {
    const own = transitionsOf(RUNNERS).filter(({ source }) => source.machine.id === chart);
    return [...new Set(own.map(triggerOf))].flatMap((name) =>
      (chartOf(chart).delays.has(name)
        ? (['endless', 'halved'] as const)
        : (['false', 'true'] as const)
      ).map((change) => ({ chart, name, change })),
    );
  });

/** A runner that throws where its chart would go round in a circle. */
export function boundedRunner(name: ChartName, guards: object = {}): Runner<unknown> {
  const chart = chartOf(name);
  const machine: AnyStateMachine = chart.machine.provide({ guards });
  machine.config = { ...machine.config, options: { maxIterations: MAX_MICROSTEPS } };
  return new Runner({ ...chart, machine });
}

/** Runs `trial` on charts that have the mutant in them. */
export function withMutant<Result>(
  { chart: chartName, name, change }: Mutant,
  trial: (runners: Runners) => Result,
): Result {
  const chart = chartOf(chartName);
  const { timeout, eventType } = chart.delays.get(name) ?? {};
  const waitIsProven = chart.machine.implementations.guards.waitIsProven as (
    args: object,
  ) => boolean;
  const guards = {
    false: { [name]: () => false },
    true: { [name]: () => true },
    endless: {
      waitIsProven: (args: { event: EventObject }) =>
        args.event.type !== eventType && waitIsProven(args),
    },
    halved: {},
  }[change];
  // A chart holds its timeouts themselves, so this one is changed in place and put back.
  const original = { ...timeout };
  if (timeout && change === 'halved') {
    const { endsAt } = timeout;
    timeout.endsAt = (subject, since) => since + (endsAt(subject, since) - since) / 2;
  }
  try {
    return trial({ ...RUNNERS, [chartName]: boundedRunner(chartName, guards) });
  } finally {
    Object.assign(timeout ?? {}, original);
  }
}

/** The smallest of each kind of scenario first, so that every kind gets its share of the states. */
export function withinBudget(results: ScenarioResult[], maxStates: number): Scenario[] {
  const spent = new Map<string, number>();
  let left = maxStates;
  return results
    .toSorted((a, b) => a.states - b.states)
    .map(({ scenario, states }) => {
      const { delivery, disturbances, fault } = scenario;
      const kind = `${delivery} ${disturbances} ${fault === undefined}`;
      const turn = (spent.get(kind) ?? 0) + (delivery === 'in-order' ? states : 3 * states);
      spent.set(kind, turn);
      return { scenario, states, turn };
    })
    .sort((a, b) => a.turn - b.turn)
    .filter(({ states }) => {
      left -= states;
      return left + states > 0;
    })
    .map(({ scenario }) => scenario);
}

/** The scenarios to try a mutant in: those that took a transition of its guard or timeout. */
export function scenariosFor(mutant: Mutant, results: ScenarioResult[]): Scenario[] {
  const own = transitionsOf(RUNNERS)
    .filter((each) => each.source.machine.id === mutant.chart && triggerOf(each) === mutant.name)
    .map((each) => ({ name: transitionName(each), state: each.source.id }));
  // A guard that is always true also fires where it should not, in any run that reaches its state.
  const usesIt = (taken: string): boolean =>
    own.some(
      ({ name, state }) => taken === name || (mutant.change === 'true' && taken.includes(state)),
    );
  const budget = TRIAL_STATES[mutantName(mutant) in SURVIVORS ? 'survivor' : 'unknown'];
  return withinBudget(
    results.filter(({ taken }) => taken.some(usesIt)),
    budget,
  );
}

/** The first property that a run of these scenarios breaks. A monitor that throws is not sound. */
export function firstBreak(
  scenarios: Scenario[],
  config: MonitorConfig,
  runners: Runners,
  maxStates: number,
): { caughtBy: Property; detail: string } | undefined {
  try {
    for (const { counterexample: found } of checkScenarios(scenarios, config, runners, maxStates)) {
      if (found?.isReproduced)
        return { caughtBy: found.property, detail: `${found.detail} (${found.scenario})` };
    }
  } catch (error) {
    return { caughtBy: 'sound', detail: `the monitor throws: ${error}` };
  }
  return undefined;
}

export function tryMutant(
  mutant: Mutant,
  scenarios: Scenario[],
  config: MonitorConfig,
  maxStates: number,
): MutantResult {
  const caught = withMutant(mutant, (runners) => firstBreak(scenarios, config, runners, maxStates));
  return { ...mutant, caughtBy: null, ...caught, reason: SURVIVORS[mutantName(mutant)] };
}
