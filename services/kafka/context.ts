import type { Admin, Producer } from 'kafkajs';
import type { Logger } from 'pino';
import type { Config } from '../../schemas/config.js';
import type { Store } from '../store/store.js';

export interface KafkaSettings {
  brokers: string[];
  inputTopics: string[];
  factsTopic: string;
  findingsTopic: string;
  /** The two consumer groups are `GROUP.ingest` and `GROUP.monitor`. */
  group: string;
}

/** What the stages of the Kafka pipeline share. */
export interface KafkaContext {
  settings: KafkaSettings;
  config: Config;
  store: Store;
  log: Logger;
  admin: Admin;
  producer: Producer;
  /** Aborts when the pipeline is to stop. */
  signal: AbortSignal;
  /** Ends the pipeline, for an error that no retry can mend. */
  fail(error: Error): void;
  /** Counts and logs a record that was skipped. */
  skip(source: string, offset: number, reason: string): void;
}

export const sourceOf = (topic: string, partition: number): string => `${topic}/${partition}`;
