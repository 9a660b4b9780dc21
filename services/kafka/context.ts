import type { Admin, Producer } from 'kafkajs';
import type { Logger } from 'pino';
import type { Config } from '../../schemas/config.js';
import type { KafkaConfig } from '../../schemas/deployment.js';
import type { Service } from '../pipeline/service.js';
import type { Store } from '../store/store.js';

/** What the stages of the Kafka pipeline share. */
export interface KafkaContext {
  service: Service;
  settings: KafkaConfig;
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

/** The reverse of `sourceOf`. A topic's name cannot hold a slash. */
export function placeOf(source: string): { topic: string; partition: number } {
  const [topic = '', partition] = source.split('/');
  return { topic, partition: Number(partition) };
}
