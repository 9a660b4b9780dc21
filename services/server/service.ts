import type { Logger } from 'pino';
import type { Config } from '../../schemas/config.js';
import type { Observer } from '../monitor/index.js';
import type { Clock } from '../program/clock.js';
import type { Store } from '../store/store.js';
import type { Metrics } from './metrics.js';

/** The sink that stands for the findings topic. */
export const KAFKA_SINK = 'kafka';

/** What every part of a running `serve` shares. */
export interface Service {
  config: Config;
  store: Store;
  log: Logger;
  clock: Clock;
  metrics: Metrics;
  /** The outbox sinks in force, besides Kafka's. */
  sinks: string[];
  /** Those of them that are told of incidents, in place of findings. */
  incidentSinks?: string[];
  /** Watches every partition's monitor. */
  observer?: Observer;
  /** What `/readyz` answers. */
  setReady(ready: boolean): void;
}
