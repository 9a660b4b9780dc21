// Checks every scenario of a tier, and sums up.

import { FAULT_NAMES, FAULTS, type FaultName } from '../../machines/model/faults.js';
import { MAX_WAIT_FOR_UNMOUNT_MS } from '../../machines/model/periods.js';
import {
  live,
  PROPERTIES,
  type Property,
  type Violation,
} from '../../machines/model/properties.js';
import { type Scenario, timeoutOf } from '../../machines/model/scenario.js';
import type { Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { MINUTE_MS } from '../../schemas/duration.js';
import type { ChartName } from '../../schemas/inspector.js';
import { type TimedRule, VOLUME_RULES, type VolumeRule } from '../../schemas/rules.js';
import { chartParts, transitionName } from './chart-parts.js';
import { type Counterexample, retell } from './counterexample.js';
import { explore } from './explore.js';
import { ObserverGraph } from './observer-graph.js';
import { type Bounds, configOf, scenarioName } from './scenarios.js';

export interface ScenarioResult {
  scenario: Scenario;
  states: number;
  transitions: number;
  isComplete: boolean;
  /** The names of the chart transitions that it took. */
  taken: string[];
  raised: VolumeRule[];
  hasBitten: boolean;
  counterexample?: Counterexample;
}

/** Scenarios with the same profile, delivery and timeouts share an observer graph. */
const graphKey = ({ profile, delivery, timeoutsMs }: Scenario): string =>
  `${profile.name} ${delivery} ${Object.values(timeoutsMs)}`;

export function groupsOf(scenarios: Scenario[]): Scenario[][] {
  const groups = new Map<string, Scenario[]>();
  for (const scenario of scenarios)
    groups.set(graphKey(scenario), [...(groups.get(graphKey(scenario)) ?? []), scenario]);
  return [...groups.values()];
}

export function* checkScenarios(
  scenarios: Scenario[],
  config: MonitorConfig,
  runners: Runners,
  maxStates: number,
): Iterable<ScenarioResult> {
  const graphs = new Map<string, ObserverGraph>();
  for (const scenario of scenarios) {
    const monitored = configOf(scenario, config);
    const graph = graphs.get(graphKey(scenario)) ?? new ObserverGraph(scenario, monitored, runners);
    graphs.set(graphKey(scenario), graph);
    const { counterexample: found, taken, raised, ...counts } = explore(scenario, graph, maxStates);
    yield {
      scenario,
      ...counts,
      taken: [...taken].map(transitionName),
      raised: [...raised],
      counterexample: found && retell(scenario, monitored, runners, found.violation, found.moves),
    };
  }
}

export interface Mutant {
  chart: ChartName;
  /** That of a guard or a timeout. */
  name: string;
  change: 'false' | 'true' | 'endless' | 'halved';
}

export interface MutantResult extends Mutant {
  /** Null if it survived. */
  caughtBy: Property | null;
  detail?: string;
  /** Why it is known to survive. */
  reason?: string;
}

/** A timeout that a healthy cluster can outlast. */
export interface ShortTimeout {
  rule: TimedRule;
  timeoutMs: number;
  /** The least that is long enough, to five seconds. */
  neededMs: number;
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
  /** The scenarios that were run, where they are not all of the bounds'. */
  selected?: string[];
  incomplete: string[];
  /** The shortest for each property that fails. */
  counterexamples: Counterexample[];
  shortTimeouts?: ShortTimeout[];
  mutants?: MutantResult[];
}

/** The cover properties: a check that never reaches a fault or a rule proves nothing about it. */
function covered(results: ScenarioResult[], isWhole: boolean): Violation | undefined {
  const isRaised = (rule: VolumeRule, fault?: FaultName): boolean =>
    results.some(
      ({ scenario, raised }) => (!fault || scenario.fault === fault) && raised.includes(rule),
    );
  // Some faults end with the forced detach, before a timeout this long does.
  const isOvertaken = (rule: VolumeRule): boolean =>
    results.every(
      ({ scenario }) => (timeoutOf(scenario, { rule }) ?? 0) > MAX_WAIT_FOR_UNMOUNT_MS - MINUTE_MS,
    );
  const gaps = results
    .filter(({ scenario, hasBitten }) => scenario.fault && !hasBitten)
    .map(({ scenario }) => `no run of "${scenarioName(scenario)}" reaches its fault`);
  for (const fault of isWhole ? FAULT_NAMES : [])
    for (const rule of FAULTS[fault].raises)
      if (!isRaised(rule, fault) && !isOvertaken(rule)) gaps.push(`${fault} never raises ${rule}`);
  for (const rule of isWhole ? VOLUME_RULES : [])
    if (!isRaised(rule)) gaps.push(`${rule} is never raised`);
  return gaps.length > 0 ? { property: 'covered', detail: gaps.join('; ') } : undefined;
}

/** Without `isWhole`, only some of the bounds' scenarios were run, and it judges only what those can show. */
export function sumUp(
  results: ScenarioResult[],
  runners: Runners,
  bounds: Bounds,
  isWhole = true,
): Verification {
  // Of two stories of one length, that with no fault is the plainer.
  const found = results
    .toSorted((a, b) => Number(!!a.scenario.fault) - Number(!!b.scenario.fault))
    .flatMap(({ counterexample }) => counterexample ?? [])
    .sort((a, b) => a.story.length - b.story.length);
  const incomplete = results
    .filter(({ isComplete }) => !isComplete)
    .map(({ scenario }) => scenarioName(scenario));
  const isCutShort = incomplete.length > 0 || found.length > 0;
  const taken = new Set(results.flatMap((result) => result.taken));
  const ofAllRuns = isCutShort
    ? []
    : [isWhole ? live(chartParts(runners, taken)) : undefined, covered(results, isWhole)];
  const isJudged = (name: Property): boolean =>
    isWhole ||
    [...found, ...ofAllRuns].some((each) => each?.property === name) ||
    (name !== 'live' &&
      name !== 'covered' &&
      results.some(({ scenario }) => !scenario.fault === (name === 'sound')));
  const names = (Object.keys(PROPERTIES) as Property[]).filter(isJudged);
  const properties = names.map((name) => {
    const violation = [...found, ...ofAllRuns].find((each) => each?.property === name);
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
    selected: isWhole
      ? undefined
      : [...new Set(results.map(({ scenario }) => scenarioName(scenario)))],
    incomplete,
    counterexamples: names.flatMap((name) => found.find(({ property }) => property === name) ?? []),
  };
}
