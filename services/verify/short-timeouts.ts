// Finds the timeouts that a healthy cluster outlasts at Kubernetes' own periods, and what they need.
import type { Scenario } from '../../machines/model/scenario.js';
import { DEFAULT_TIMEOUTS_MS } from '../../machines/rules/index.js';
import { RUNNERS } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { SECOND_MS } from '../../schemas/duration.js';
import { type TimedRule, timedRuleSchema } from '../../schemas/rules.js';
import { checkScenarios, type ShortTimeout } from './verify.js';

const STEP_MS = 5 * SECOND_MS;

/** Lengthens the timeout of each false alarm until there is none. The defaults raise none. */
export function shortTimeouts(
  paced: Scenario[],
  config: MonitorConfig,
  maxStates: number,
): ShortTimeout[] {
  const own = { ...DEFAULT_TIMEOUTS_MS, ...config.timeouts };
  const timeoutsMs = { ...own };
  const falseAlarmIn = (scenario: Scenario): TimedRule | undefined => {
    const [result] = checkScenarios([{ ...scenario, timeoutsMs }], config, RUNNERS, maxStates);
    const rule = timedRuleSchema.safeParse(result?.counterexample?.rule).data;
    return rule && timeoutsMs[rule] < DEFAULT_TIMEOUTS_MS[rule] ? rule : undefined;
  };
  for (const scenario of paced) {
    for (let rule = falseAlarmIn(scenario); rule; rule = falseAlarmIn(scenario))
      timeoutsMs[rule] = (Math.floor(timeoutsMs[rule] / STEP_MS) + 1) * STEP_MS;
  }
  return timedRuleSchema.options
    .filter((rule) => timeoutsMs[rule] > own[rule])
    .map((rule) => ({ rule, timeoutMs: own[rule], neededMs: timeoutsMs[rule] }));
}
