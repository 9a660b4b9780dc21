// The scenarios of each tier: a profile, at most one fault, and one delivery switch.
import { PROFILES, type ProfileName } from '../../machines/model/cluster.js';
import { FAULT_NAMES, FAULTS, type FaultName } from '../../machines/model/faults.js';
import type { Delivery, Scenario } from '../../machines/model/world.js';
import { DEFAULT_TIMEOUTS_MS } from '../../machines/rules/index.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { SECOND_MS } from '../../schemas/duration.js';

export type Tier = 'default' | 'full';

/** A family of scenarios that are searched to the same depth. */
export interface Sweep
  extends Pick<Scenario, 'everyOrder' | 'disturbances' | 'strikesEarly' | 'userActions'> {
  /** `each`: every fault in every profile that it suits. `once`: in the first of those. */
  faults: 'none' | 'once' | 'each';
  deliveries: Delivery[];
  /** All of them if missing. */
  profiles?: ProfileName[];
  /** Leaves out the faults that replace a pod again and again, whose runs are the longest. */
  withoutLoops?: boolean;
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

export const BOUNDS: Record<Tier, Bounds> = {
  default: {
    ...SIZE,
    sweeps: [
      { faults: 'none', deliveries: ['in-order'], everyOrder: true, disturbances: 0 },
      {
        faults: 'none',
        deliveries: ['in-order'],
        profiles: ['rwo'],
        everyOrder: false,
        disturbances: 1,
      },
      // An error that passes and a slow upload are two disturbances.
      {
        faults: 'none',
        deliveries: ['in-order'],
        profiles: ['offline'],
        everyOrder: false,
        disturbances: 2,
        userActions: 2,
      },
      {
        faults: 'none',
        deliveries: [...ORDERLY, ...SKEWED],
        profiles: ['rwo', 'rwx', 'no-attach', 'offline'],
        everyOrder: false,
        disturbances: 0,
        userActions: 4,
      },
      {
        faults: 'each',
        deliveries: ['in-order'],
        everyOrder: false,
        disturbances: 0,
        strikesEarly: true,
      },
      {
        faults: 'once',
        deliveries: ORDERLY,
        everyOrder: false,
        disturbances: 0,
        strikesEarly: true,
      },
      {
        faults: 'once',
        deliveries: SKEWED,
        everyOrder: false,
        disturbances: 0,
        strikesEarly: true,
        userActions: 3,
        withoutLoops: true,
      },
    ],
    maxStates: 1_000_000,
  },
  full: {
    ...SIZE,
    sweeps: [
      { faults: 'none', deliveries: ['in-order', ...ORDERLY], everyOrder: true, disturbances: 1 },
      { faults: 'none', deliveries: ['in-order'], everyOrder: false, disturbances: 2 },
      { faults: 'none', deliveries: SKEWED, everyOrder: false, disturbances: 1 },
      { faults: 'each', deliveries: ['in-order'], everyOrder: true, disturbances: 0 },
      {
        faults: 'each',
        deliveries: ['in-order', 'events-only'],
        everyOrder: false,
        disturbances: 1,
      },
      { faults: 'each', deliveries: ['duplicated', ...SKEWED], everyOrder: false, disturbances: 0 },
    ],
    maxStates: 5_000_000,
  },
};

/** Events do not say how long a pod may take to stop, so with them alone it is the default. */
const DEFAULT_GRACE_MS = 30 * SECOND_MS;

function faultsIn(
  { faults, withoutLoops }: Sweep,
  profile: ProfileName,
): (FaultName | undefined)[] {
  if (faults === 'none') return [undefined];
  return FAULT_NAMES.filter((fault) =>
    FAULTS[fault].profiles.slice(0, faults === 'once' ? 1 : undefined).includes(profile),
  ).filter((fault) => !(withoutLoops && FAULTS[fault].loop));
}

export function scenariosOf(bounds: Bounds, config: MonitorConfig): Scenario[] {
  const timeoutsMs = { ...DEFAULT_TIMEOUTS_MS, ...config.timeouts };
  // Longer than the wait that it pauses, so that counting it would show.
  const longGraceMs = timeoutsMs['attached-elsewhere'] + DEFAULT_GRACE_MS;
  const profiles = PROFILES.filter(({ name }) => bounds.profiles.includes(name));
  return bounds.sweeps.flatMap((sweep) =>
    sweep.deliveries.flatMap((delivery) =>
      profiles
        .filter(({ name }) => sweep.profiles?.includes(name) ?? true)
        .flatMap((profile) =>
          faultsIn(sweep, profile.name).map((fault) => ({
            profile,
            fault,
            delivery,
            timeoutsMs,
            settleMs: config.time.settle,
            graceMs: delivery === 'events-only' ? DEFAULT_GRACE_MS : longGraceMs,
            disturbances: sweep.disturbances,
            everyOrder: sweep.everyOrder,
            strikesEarly: sweep.strikesEarly,
            userActions: sweep.userActions,
          })),
        ),
    ),
  );
}

export const scenarioName = ({ profile, fault, delivery }: Scenario): string =>
  `${profile.name}, ${fault ?? 'no fault'}, ${delivery}`;
