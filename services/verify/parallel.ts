// Checks the scenarios of a tier side by side, and then the mutants.
import type { Scenario } from '../../machines/model/scenario.js';
import { RUNNERS } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { type OnProgress, runJobs } from './jobs.js';
import { allMutants, scenariosFor } from './mutants.js';
import { type Bounds, scenariosOf } from './scenarios.js';
import { groupsOf, sumUp, type Verification } from './verify.js';

export interface VerifyOptions {
  bounds: Bounds;
  config: MonitorConfig;
  /** Some of the bounds' scenarios; all of them if missing. */
  selected?: Scenario[];
  mutants: boolean;
  onProgress: OnProgress;
}

export async function verify({
  bounds,
  config,
  selected,
  mutants,
  onProgress,
}: VerifyOptions): Promise<Verification> {
  const { maxStates } = bounds;
  // The longest go first, so that no core is left with one at the end.
  const weight = (group: Scenario[]): number =>
    group.reduce(
      (sum, each) =>
        sum + (each.everyOrder || each.delivery.startsWith('re') ? 5 : 1) * 10 ** each.disturbances,
      0,
    );
  const groups = groupsOf(selected ?? scenariosOf(bounds, config)).sort(
    (a, b) => weight(b) - weight(a),
  );
  const results = (
    await runJobs(
      groups.map((group) => (checker) => checker.checkGroup(group, config, maxStates)),
      onProgress,
    )
  ).flat();
  const verification = sumUp(results, RUNNERS, bounds, !selected);
  const outlasted = results
    .filter(({ scenario, counterexample }) => scenario.paced && !scenario.fault && counterexample)
    .map(({ scenario }) => scenario);
  if (outlasted.length > 0) {
    const [shortTimeouts] = await runJobs(
      [(checker) => checker.shortTimeouts(outlasted, config, maxStates)],
      onProgress,
    );
    return { ...verification, shortTimeouts };
  }
  if (!mutants || !verification.passed) return verification;
  const tried = await runJobs(
    allMutants().map(
      (mutant) => (checker) =>
        checker.tryMutant(mutant, scenariosFor(mutant, results), config, maxStates),
    ),
    onProgress,
  );
  return {
    ...verification,
    passed: tried.every(({ caughtBy, reason }) => caughtBy ?? reason),
    mutants: tried,
  };
}
