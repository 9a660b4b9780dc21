// The scenarios of each tier: a profile, at most one fault, and one delivery switch.
import { PROFILES, type Profile, type ProfileName } from '../../machines/model/cluster.js';
import { FAULT_NAMES, FAULTS, type FaultName } from '../../machines/model/faults.js';
import type { Delivery, Depth, Scenario } from '../../machines/model/scenario.js';
import { DEFAULT_TIMEOUTS_MS } from '../../machines/rules/index.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { SECOND_MS } from '../../schemas/duration.js';
import { timedRuleSchema } from '../../schemas/rules.js';

export type Tier = 'default' | 'full';

/** A family of scenarios that are searched to the same depth. */
export interface Sweep extends Depth {
  /** `each`: every fault in every profile that it suits. `once`: in the first of those. */
  faults: 'none' | 'once' | 'each';
  deliveries: Delivery[];
  /** All of them if missing. */
  profiles?: ProfileName[];
  /** Leaves out the faults that replace a pod again and again, and the races, whose runs are the longest. */
  withoutLoops?: boolean;
  /** Each rule's timeout is lengthened by a different amount, so that reading another's shows. */
  staggered?: boolean;
}

export interface Bounds {
  volumes: number;
  nodes: number;
  pods: number;
  profiles: ProfileName[];
  sweeps: Sweep[];
  /** A scenario with more states than this is incomplete. */
  maxStates: number;
}

const SIZE = { volumes: 1, nodes: 2, pods: 2, profiles: PROFILES.map(({ name }) => name) };
const ORDERLY: Delivery[] = ['duplicated', 'events-only'];
const SKEWED: Delivery[] = ['reordered', 'relisted'];

const HEALTHY = {
  faults: 'none',
  deliveries: ['in-order'],
  everyOrder: false,
  disturbances: 0,
} satisfies Sweep;
const FAULTY = { ...HEALTHY, faults: 'each' } satisfies Sweep;
const RACING = { paced: true, everyOrder: false, disturbances: 1, userActions: 3 };
const EARLY = { ...FAULTY, strikesEarly: true };
const ONCE = { ...EARLY, faults: 'once' } satisfies Sweep;

export const BOUNDS: Record<Tier, Bounds> = {
  default: {
    ...SIZE,
    sweeps: [
      { ...HEALTHY, paced: true, userActions: 4 },
      { ...HEALTHY, profiles: ['rwo'], paced: true, quickStorage: true, userActions: 4 },
      { ...HEALTHY, everyOrder: true, userActions: 3 },
      { ...HEALTHY, profiles: ['rwo', 'rwop'], disturbances: 1, userActions: 3, staggered: true },
      { ...HEALTHY, profiles: ['rwo'], disturbances: 1, userActions: 3, crashes: true },
      // An error that passes and a slow upload are two disturbances.
      { ...HEALTHY, profiles: ['offline'], disturbances: 2, userActions: 2 },
      {
        ...HEALTHY,
        deliveries: [...ORDERLY, ...SKEWED, 'lost'],
        profiles: ['rwo', 'rwx', 'no-attach', 'offline'],
        userActions: 3,
      },
      { ...EARLY, profiles: ['stateful'], staggered: true, userActions: 5 },
      {
        ...EARLY,
        profiles: ['rwo', 'rwx', 'no-attach', 'rwop', 'in-tree', 'offline'],
        staggered: true,
        userActions: 4,
      },
      { ...ONCE, deliveries: ORDERLY, userActions: 3 },
      { ...ONCE, deliveries: SKEWED, userActions: 3, withoutLoops: true },
    ],
    maxStates: 1_000_000,
  },
  full: {
    ...SIZE,
    sweeps: [
      { ...HEALTHY, paced: true, disturbances: 1, userActions: 3 },
      { ...HEALTHY, paced: true, quickStorage: true, userActions: 4 },
      { ...HEALTHY, everyOrder: true, userActions: 5 },
      { ...HEALTHY, disturbances: 1, userActions: 4, staggered: true },
      { ...HEALTHY, profiles: ['rwo'], disturbances: 2, userActions: 3 },
      {
        ...HEALTHY,
        deliveries: ['in-order', 'events-only'],
        disturbances: 1,
        userActions: 3,
        crashes: true,
      },
      { ...HEALTHY, deliveries: [...ORDERLY, ...SKEWED], disturbances: 1, userActions: 3 },
      { ...HEALTHY, deliveries: ['lost'], userActions: 4 },
      { ...FAULTY, staggered: true },
      { ...ONCE, everyOrder: true, userActions: 3, withoutLoops: true },
      { ...ONCE, deliveries: ['in-order', 'events-only'], disturbances: 1, userActions: 3 },
      { ...ONCE, deliveries: SKEWED, userActions: 4 },
    ],
    maxStates: 5_000_000,
  },
};

/** Events do not say how long a pod may take to stop, so with them alone it is the default. */
const DEFAULT_GRACE_MS = 30 * SECOND_MS;

function faultsIn({ faults, withoutLoops }: Sweep, profile: string): (FaultName | undefined)[] {
  if (faults === 'none') return [undefined];
  return FAULT_NAMES.filter((fault) =>
    FAULTS[fault].profiles
      .slice(0, faults === 'once' ? 1 : undefined)
      .some((name) => name === profile),
  ).filter((fault) => !(withoutLoops && (FAULTS[fault].loop || FAULTS[fault].lacks)));
}

/** More than the settling time that `complete` allows. */
const staggerMs = ({ time }: MonitorConfig): number => time.settle + 2 * SECOND_MS;

function timeoutsOf(config: MonitorConfig, staggered = false): Scenario['timeoutsMs'] {
  const timeoutsMs = { ...DEFAULT_TIMEOUTS_MS, ...config.timeouts };
  if (!staggered) return timeoutsMs;
  const rules = timedRuleSchema.options.toSorted((a, b) => timeoutsMs[a] - timeoutsMs[b]);
  for (const [place, rule] of rules.entries()) timeoutsMs[rule] += place * staggerMs(config);
  return timeoutsMs;
}

/** The monitor's config in a scenario. */
export const configOf = ({ timeoutsMs }: Scenario, config: MonitorConfig): MonitorConfig => ({
  ...config,
  timeouts: timeoutsMs,
});

function scenariosOfSweep(sweep: Sweep, profiles: Profile[], config: MonitorConfig): Scenario[] {
  const {
    faults: _faults,
    deliveries,
    profiles: names,
    withoutLoops: _loops,
    staggered,
    ...depth
  } = sweep;
  const timeoutsMs = timeoutsOf(config, staggered);
  // Longer than the wait that it pauses, so that counting it would show.
  const longGraceMs = timeoutsMs['attached-elsewhere'] + DEFAULT_GRACE_MS;
  return deliveries.flatMap((delivery) =>
    profiles
      .filter(({ name }) => names?.some((each) => each === name) ?? true)
      .flatMap((profile) =>
        faultsIn(sweep, profile.name).map((fault) => ({
          ...depth,
          // A race needs the real periods, and a user who does not wait for them.
          ...(fault && FAULTS[fault].lacks && RACING),
          profile,
          fault,
          delivery,
          timeoutsMs,
          settleMs: config.time.settle,
          graceMs: delivery === 'events-only' ? DEFAULT_GRACE_MS : longGraceMs,
        })),
      ),
  );
}

export function scenariosOf(bounds: Bounds, config: MonitorConfig): Scenario[] {
  const profiles = PROFILES.filter(({ name }) => bounds.profiles.includes(name));
  return bounds.sweeps.flatMap((sweep) => scenariosOfSweep(sweep, profiles, config));
}

export const scenarioName = ({ profile, fault, delivery }: Scenario): string =>
  `${profile.name}, ${fault ?? 'no fault'}, ${delivery}`;
