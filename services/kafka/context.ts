import type { Admin, Producer } from 'kafkajs';
import type { Logger } from 'pino';
import type { Config } from '../../schemas/config.js';
import type { KafkaConfig } from '../../schemas/kafka.js';
import type { Metrics } from '../metrics/metrics.js';
import type { Service } from '../pipeline/service.js';
import type { Store } from '../store/store.js';

/** What every part of the Kafka pipeline is run by. */
export interface StageControl {
  settings: KafkaConfig;
  log: Logger;
  /** Aborts when the pipeline is to stop. */
  signal: AbortSignal;
  /** Ends the pipeline, for an error that no retry can mend. */
  fail(error: Error): void;
}

interface StageContext extends StageControl {
  config: Config;
  admin: Admin;
  producer: Producer;
  /** Counts and logs a record that was skipped. */
  skip(source: string, offset: number, reason: string): void;
}

export type IngestMetrics = Pick<Metrics, 'countRecord' | 'countGap' | 'setLag'>;

/** Ingest has a thread of its own, and no store. */
export interface IngestContext extends StageContext {
  metrics: IngestMetrics;
  /** Waits, for a moment at most, while this instance's monitor has a backlog. */
  awaitMonitor(): Promise<void>;
  /** Hears whether the brokers have answered within the last session timeout. */
  onBrokers(answer: boolean): void;
}

/** What the monitor and the findings stage share. */
export interface KafkaContext extends StageContext {
  service: Service;
  store: Store;
  /** After each step: how many facts of its partition are still to be judged. */
  onBacklog(facts: number): void;
}

export const sourceOf = (topic: string, partition: number): string => `${topic}/${partition}`;

/** The reverse of `sourceOf`. A topic's name cannot hold a slash. */
export function placeOf(source: string): { topic: string; partition: number } {
  const [topic = '', partition] = source.split('/');
  return { topic, partition: Number(partition) };
}
