// Spreads the checker's jobs over the cores.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Scenario } from '../../machines/model/world.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { CHARTS } from '../monitor/judge.js';
import { allMutants, type MutantResult, trialOf } from './mutants.js';
import { type Bounds, scenariosOf } from './scenarios.js';
import { groupsOf, type ScenarioResult, sumUp, type Verification } from './verify.js';
import type { Job } from './worker.js';

const MAX_WORKERS = 4;
const resourceLimits = { maxOldGenerationSizeMb: 4096, maxYoungGenerationSizeMb: 48 };

export interface VerifyOptions {
  bounds: Bounds;
  config: MonitorConfig;
  mutants: boolean;
  onProgress(done: number, total: number): void;
}

async function runJobs<Result>(
  jobs: Job[],
  onProgress: VerifyOptions['onProgress'],
): Promise<Result[]> {
  const waiting = [...jobs.entries()];
  const results: Result[] = [];
  let done = 0;
  const work = async (): Promise<void> => {
    const worker = new Worker(new URL('./worker.js', import.meta.url), { resourceLimits });
    try {
      for (let next = waiting.shift(); next; next = waiting.shift()) {
        worker.postMessage(next[1]);
        [results[next[0]]] = await once(worker, 'message');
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
  const common = { config, maxStates: bounds.maxStates };
  // The longest go first, so that no core is left with one at the end.
  const weight = (group: Scenario[]): number =>
    group.reduce(
      (sum, each) =>
        sum + (each.everyOrder || each.delivery.startsWith('re') ? 5 : 1) * 10 ** each.disturbances,
      0,
    );
  const groups = groupsOf(scenariosOf(bounds, config)).sort((a, b) => weight(b) - weight(a));
  const results = (
    await runJobs<ScenarioResult[]>(
      groups.map((group) => ({ ...common, group })),
      onProgress,
    )
  ).flat();
  const verification = sumUp(results, CHARTS, bounds);
  if (!mutants || !verification.passed) return verification;
  const trials = allMutants().map((mutant) => ({ ...common, trial: trialOf(mutant, results) }));
  const tried = await runJobs<MutantResult>(trials, onProgress);
  return { ...verification, passed: tried.every(({ caughtBy }) => caughtBy), mutants: tried };
}
