// Shows that the checker can fail: each guard and each timeout is disabled in turn.

import type { EventObject } from 'xstate';
import type { Chart } from '../../machines/chart.js';
import { live } from '../../machines/model/properties.js';
import type { Scenario } from '../../machines/model/scenario.js';
import { RUNNERS, Runner, type Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { chartNameSchema } from '../../schemas/inspector.js';
import { chartParts, transitionName, transitionsOf, triggerOf } from './chart-parts.js';
import {
  checkGroup,
  groupsOf,
  type Mutant,
  type MutantResult,
  type ScenarioResult,
} from './verify.js';

/** Once a mutant has passed this many states, only `live` is left to catch it. */
const MAX_STATES_PER_MUTANT = 40_000;

export const allMutants = (): Mutant[] =>
  chartNameSchema.options.flatMap((chart) => {
    const own = transitionsOf(RUNNERS).filter(({ source }) => source.machine.id === chart);
    return [...new Set(own.map(triggerOf))].map((name) => ({ chart, name }));
  });

export function mutate({ chart: chartName, name }: Mutant): Runners {
  const chart = RUNNERS[chartName].chart as Chart<unknown>;
  const waitIsProven = chart.machine.implementations.guards.waitIsProven as (
    args: object,
  ) => boolean;
  const eventType = chart.delays.get(name)?.eventType;
  const guards = eventType
    ? {
        waitIsProven: (args: { event: EventObject }) =>
          args.event.type !== eventType && waitIsProven(args),
      }
    : { [name]: () => false };
  return {
    ...RUNNERS,
    [chartName]: new Runner({ ...chart, machine: chart.machine.provide({ guards }) }),
  };
}

const transitionsOfMutant = ({ chart, name }: Mutant): string[] =>
  transitionsOf(RUNNERS)
    .filter((each) => each.source.machine.id === chart && triggerOf(each) === name)
    .map(transitionName);

/** What a mutant needs from the check of the unchanged charts. */
export interface Trial {
  mutant: Mutant;
  /** The scenarios that used its guard or timeout. No other can behave differently. */
  scenarios: Scenario[];
  /** The other transitions that were taken. */
  taken: string[];
}

export function trialOf(mutant: Mutant, results: ScenarioResult[]): Trial {
  const own = transitionsOfMutant(mutant);
  // A slow step or a fault is what shows most mutants up, so those go first.
  const cost = ({ scenario: { delivery, disturbances }, states }: ScenarioResult): number =>
    (delivery === 'in-order' || delivery === 'reordered' ? 1 : 100) *
    (disturbances > 0 ? 0 : states);
  let budget = MAX_STATES_PER_MUTANT;
  const scenarios = results
    .filter(({ taken }) => taken.some((name) => own.includes(name)))
    .sort((a, b) => cost(a) - cost(b))
    .filter(({ states }) => {
      budget -= states;
      return budget + states > 0;
    })
    .map(({ scenario }) => scenario);
  const taken = new Set(
    results.flatMap((result) => result.taken).filter((name) => !own.includes(name)),
  );
  return { mutant, scenarios, taken: [...taken] };
}

export function tryMutant(
  { mutant, scenarios, taken }: Trial,
  config: MonitorConfig,
  maxStates: number,
): MutantResult {
  const runners = mutate(mutant);
  const everTaken = new Set(taken);
  for (const group of groupsOf(scenarios)) {
    for (const result of checkGroup(group, config, runners, maxStates)) {
      const found = result.counterexample;
      if (found?.isReproduced)
        return {
          ...mutant,
          caughtBy: found.property,
          detail: `${found.detail} (${found.scenario})`,
        };
      for (const name of result.taken) everTaken.add(name);
    }
  }
  const dead = live(chartParts(runners, everTaken));
  return { ...mutant, caughtBy: dead?.property ?? null, detail: dead?.detail };
}
