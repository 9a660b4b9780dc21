import { z } from 'zod';
import type { Finding } from '../../schemas/finding.js';
import { SIMULATION_DEFAULTS } from '../verify/simulator/defaults.js';
import { simulate as simulateCluster } from '../verify/simulator/simulate.js';
import { parseArgument } from './argument.js';

export interface SimulationOptions {
  volumes?: number;
  /** The same options give the same records, within one version of volstate. */
  seed?: number;
  /** The chance that a volume gets a fault, from 0 to 1. */
  faultShare?: number;
}

/** A finding that the records call for under the default timeouts, from the model's true state. */
export interface SimulatedFault {
  rule: Finding['rule'];
  /** The PV's name, which it would have had if it was never provisioned. */
  volume: string;
  claim: string;
  /** A node, a pod as `namespace/name`, or null for the volume as a whole. */
  subject: string | null;
}

/** Both are lazy, and can be read any number of times. */
export interface Simulation {
  /** Watch records and kubelet's journal entries, in time order. */
  records: Iterable<object>;
  faults: Iterable<SimulatedFault>;
}

const optionsSchema = z.strictObject({
  volumes: z.int().min(1).default(SIMULATION_DEFAULTS.volumes),
  seed: z.int().default(SIMULATION_DEFAULTS.seed),
  faultShare: z.number().min(0).max(1).default(SIMULATION_DEFAULTS.faultShare),
});

/** Walks the model of a cluster at random, as test input for whatever reads records or findings. */
export function simulate(options: SimulationOptions = {}): Simulation {
  return simulateCluster(parseArgument('options', optionsSchema, options));
}
