// Searches the protocol, and shows a run that breaks it to the production monitor.
import type { Cluster } from '../../machines/model/cluster.js';
import type { Json } from '../../machines/model/manifests.js';
import { objectsOf } from '../../machines/model/objects.js';
import {
  boundCluster,
  type Conditions,
  ownSteps,
  PROTOCOL_PROFILE,
  type ProtocolProperty,
  situationUnder,
} from '../../machines/model/protocol.js';
import type { Told } from '../../machines/model/scenario.js';
import type { Action } from '../../machines/model/step.js';
import { after, retries, systemSteps } from '../../machines/model/system.js';
import { DEFAULT_TIMEOUTS_MS } from '../../machines/rules/index.js';
import { RUNNERS } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { Retelling, type ToldStep } from './counterexample.js';
import type { Input } from './feed.js';
import { type ProtocolRun, searchProtocol } from './protocol-search.js';

/** A cluster that has not come to rest after this many more steps goes round in a circle. */
const MAX_STEPS_AFTERWARDS = 100;
const GRACE_MS = 30 * SECOND_MS;

/** A run of the protocol, and what the production monitor makes of it. */
export interface WatchedRun {
  property: ProtocolProperty;
  /** Up to the state that breaks the property. */
  length: number;
  steps: ToldStep[];
  records: Json[];
  reportedAs: VolumeRule[];
}

/** Each step that a watcher can see takes a second. Afterwards the cluster goes on at its own pace until it rests. */
function watch(conditions: Conditions, run: ProtocolRun, config: MonitorConfig): WatchedRun {
  const profile = PROTOCOL_PROFILE;
  const retelling = new Retelling(
    { profile, graceMs: GRACE_MS, delivery: 'in-order' },
    config,
    RUNNERS,
  );
  const reported = new Set<VolumeRule>();
  let cluster = boundCluster();
  const tell = (told: Told, input: Omit<Input, 'objects'>, isViolation?: boolean): void => {
    const objects = objectsOf({ cluster, profile });
    for (const { rule } of retelling.tell([told], { ...input, objects }, isViolation).raised)
      reported.add(rule);
  };
  const pass = (passMs: number): void =>
    tell(
      { component: 'time', story: 'passes' },
      { passMs, retries: retries(situationUnder(conditions, cluster)) },
    );
  const take = (action: Action, next: Cluster, takesMs: number, isViolation?: boolean): void => {
    if (action.afterMs) pass(action.afterMs);
    cluster = next;
    tell(action, { says: action.says, passMs: action.isInternal ? 0 : takesMs }, isViolation);
  };
  tell({ component: 'user', story: 'has a bound claim' }, {});
  for (const step of run.steps)
    take(step.action, step.cluster, SECOND_MS, step === run.steps.at(-1));
  for (let count = 0; count < MAX_STEPS_AFTERWARDS; count++) {
    const situation = situationUnder(conditions, cluster);
    const [action] = ownSteps(systemSteps(situation));
    if (!action) break;
    take(action, after(situation, action.apply), action.withinMs ?? SECOND_MS);
  }
  pass(Math.max(...Object.values({ ...DEFAULT_TIMEOUTS_MS, ...config.timeouts })) + 5 * MINUTE_MS);
  const { steps, records } = retelling;
  return {
    property: run.property,
    length: run.steps.length,
    steps,
    records,
    reportedAs: [...reported],
  };
}

export interface ProtocolCheck {
  states: number;
  isComplete: boolean;
  run?: WatchedRun;
}

export function checkProtocol(
  conditions: Conditions,
  properties: readonly ProtocolProperty[],
  maxStates: number,
  config: MonitorConfig,
): ProtocolCheck {
  const { run, ...counts } = searchProtocol(conditions, properties, maxStates);
  return { ...counts, run: run && watch(conditions, run, config) };
}
