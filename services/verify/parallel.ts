// Spreads the checker's jobs over the cores.
import { availableParallelism } from 'node:os';
import type { Scenario } from '../../machines/model/world.js';
import { RUNNERS } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { startThread, type Thread } from '../program/threads.js';
import { allMutants, trialOf } from './mutants.js';
import { type Bounds, scenariosOf } from './scenarios.js';
import { groupsOf, sumUp, type Verification } from './verify.js';
import type { Checker } from './worker.js';

const MAX_WORKERS = 4;
const resourceLimits = { maxOldGenerationSizeMb: 4096, maxYoungGenerationSizeMb: 48 };

export interface VerifyOptions {
  bounds: Bounds;
  config: MonitorConfig;
  mutants: boolean;
  onProgress(done: number, total: number): void;
}

type Job<Result> = (checker: Thread<Checker>['remote']) => Promise<Result>;

async function runJobs<Result>(
  jobs: Job<Result>[],
  onProgress: VerifyOptions['onProgress'],
): Promise<Result[]> {
  const waiting = [...jobs.entries()];
  const results: Result[] = [];
  let done = 0;
  const work = async (): Promise<void> => {
    const url = new URL('./worker.js', import.meta.url);
    const { worker, remote } = startThread<Checker>(url, { resourceLimits });
    try {
      for (let next = waiting.shift(); next; next = waiting.shift()) {
        const [index, job] = next;
        results[index] = await job(remote);
        onProgress(++done, jobs.length);
      }
    } finally {
      await worker.terminate();
    }
  };
  await Promise.all(Array.from({ length: Math.min(MAX_WORKERS, availableParallelism()) }, work));
  return results;
}

export async function verify({
  bounds,
  config,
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
  const groups = groupsOf(scenariosOf(bounds, config)).sort((a, b) => weight(b) - weight(a));
  const results = (
    await runJobs(
      groups.map((group) => (checker) => checker.checkGroup(group, config, maxStates)),
      onProgress,
    )
  ).flat();
  const verification = sumUp(results, RUNNERS, bounds);
  if (!mutants || !verification.passed) return verification;
  const trials = allMutants().map((mutant) => trialOf(mutant, results));
  const tried = await runJobs(
    trials.map((trial) => (checker) => checker.tryMutant(trial, config, maxStates)),
    onProgress,
  );
  return { ...verification, passed: tried.every(({ caughtBy }) => caughtBy), mutants: tried };
}
