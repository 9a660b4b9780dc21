// Checks every scenario of a tier, and sums up.

import { live, PROPERTIES, type Property } from '../../machines/model/properties.js';
import type { Scenario } from '../../machines/model/world.js';
import type { Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import type { ChartName } from '../../schemas/inspector.js';
import { chartParts, transitionName } from './chart-parts.js';
import { type Counterexample, retell } from './counterexample.js';
import { explore, ObserverGraph } from './explore.js';
import { type Bounds, scenarioName } from './scenarios.js';
import { precisionOf } from './state-key.js';

export interface ScenarioResult {
  scenario: Scenario;
  states: number;
  transitions: number;
  isComplete: boolean;
  /** The names of the chart transitions that it took. */
  taken: string[];
  counterexample?: Counterexample;
}

/** Scenarios with the same profile, delivery and precision share an observer graph, so they go together. */
export function groupsOf(scenarios: Scenario[]): Scenario[][] {
  const groups = new Map<string, Scenario[]>();
  for (const scenario of scenarios) {
    const key = `${scenario.profile.name} ${scenario.delivery} ${Object.values(precisionOf(scenario))}`;
    groups.set(key, [...(groups.get(key) ?? []), scenario]);
  }
  return [...groups.values()];
}

export function* checkGroup(
  group: Scenario[],
  config: MonitorConfig,
  runners: Runners,
  maxStates: number,
): Iterable<ScenarioResult> {
  let graph: ObserverGraph | undefined;
  for (const scenario of group) {
    graph ??= new ObserverGraph(scenario, config, runners);
    const { counterexample: found, taken, ...counts } = explore(scenario, graph, maxStates);
    yield {
      scenario,
      ...counts,
      taken: [...taken].map(transitionName),
      counterexample: found && retell(scenario, config, runners, found.violation, found.moves),
    };
  }
}

export interface Mutant {
  chart: ChartName;
  /** The guard that never holds, or the timeout that never ends. */
  name: string;
}

export interface MutantResult extends Mutant {
  /** Null if it survived. */
  caughtBy: Property | null;
  detail?: string;
}

export interface Verification {
  /** Every property holds, and every search ran to its end. */
  passed: boolean;
  /** `holds` is null when no violation was found, but a search was cut short. */
  properties: { name: Property; holds: boolean | null; statement: string; detail?: string }[];
  scenarios: number;
  states: number;
  transitions: number;
  bounds: Bounds;
  incomplete: string[];
  /** The shortest for each property that fails. */
  counterexamples: Counterexample[];
  mutants?: MutantResult[];
}

export function sumUp(results: ScenarioResult[], runners: Runners, bounds: Bounds): Verification {
  const found = results
    .flatMap(({ counterexample }) => counterexample ?? [])
    .sort((a, b) => a.story.length - b.story.length);
  const incomplete = results
    .filter(({ isComplete }) => !isComplete)
    .map(({ scenario }) => scenarioName(scenario));
  const isCutShort = incomplete.length > 0 || found.length > 0;
  const dead = isCutShort
    ? undefined
    : live(chartParts(runners, new Set(results.flatMap(({ taken }) => taken))));
  const names = Object.keys(PROPERTIES) as Property[];
  const properties = names.map((name) => {
    const violation = name === 'live' ? dead : found.find(({ property }) => property === name);
    const holds = violation ? false : isCutShort ? null : true;
    return { name, holds, statement: PROPERTIES[name], detail: violation?.detail };
  });
  const sum = (field: 'states' | 'transitions'): number =>
    results.reduce((total, result) => total + result[field], 0);
  return {
    passed: properties.every(({ holds }) => holds),
    properties,
    scenarios: results.length,
    states: sum('states'),
    transitions: sum('transitions'),
    bounds,
    incomplete,
    counterexamples: names.flatMap((name) => found.find(({ property }) => property === name) ?? []),
  };
}
