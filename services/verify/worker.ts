// Does the checker's jobs on a thread of its own.
import { parentPort } from 'node:worker_threads';
import type { Scenario } from '../../machines/model/world.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { CHARTS } from '../monitor/judge.js';
import { type Trial, tryMutant } from './mutants.js';
import { checkGroup } from './verify.js';

export type Job = { config: MonitorConfig; maxStates: number } & (
  | { group: Scenario[] }
  | { trial: Trial }
);

parentPort?.on('message', (job: Job) => {
  const { config, maxStates } = job;
  parentPort?.postMessage(
    'trial' in job
      ? tryMutant(job.trial, config, maxStates)
      : [...checkGroup(job.group, config, CHARTS, maxStates)],
  );
});
