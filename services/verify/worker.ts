// Does the checker's jobs on a thread of its own.

import type { Scenario } from '../../machines/model/scenario.js';
import { RUNNERS } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { serveParent } from '../program/threads.js';
import { tryMutant } from './mutants.js';
import { checkProtocol } from './protocol-check.js';
import { shortTimeouts } from './short-timeouts.js';
import { checkScenarios, type ScenarioResult } from './verify.js';

const functions = {
  checkGroup: (group: Scenario[], config: MonitorConfig, maxStates: number): ScenarioResult[] => [
    ...checkScenarios(group, config, RUNNERS, maxStates),
  ],
  checkProtocol,
  shortTimeouts,
  tryMutant,
};
export type Checker = typeof functions;
serveParent(functions);
