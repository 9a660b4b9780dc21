import { setTimeout as sleep } from 'node:timers/promises';
import { type Consumer, Kafka, logLevel, Partitioners, type Producer } from 'kafkajs';
import type { Logger } from 'pino';
import type { KafkaConfig } from '../../schemas/deployment.js';
import { registerCodecs } from './codecs.js';

/** At the kafkajs default, a partition whose leader has moved goes unread for five minutes. */
const METADATA_MAX_AGE_MS = 5000;

const FETCH_BYTES_PER_PARTITION = 1024 * 1024;

/** A fetch has room for this many partitions with a backlog; it may leave out any others. */
export const PARTITIONS_PER_FETCH = 16;

/** These log every attempt, a dozen a second in an outage. What fails in the end is logged above. */
const NOISY_NAMESPACES = new Set(['Connection', 'BrokerPool']);

/** kafkajs logs as errors what it goes on to retry, so here they are only warnings. */
export function createKafka(config: KafkaConfig, log: Logger): Kafka {
  registerCodecs();
  return new Kafka({
    clientId: 'volstate',
    brokers: config.brokers,
    connectionTimeout: 3000,
    retry: { retries: 3, initialRetryTime: 200, maxRetryTime: 5000 },
    logLevel: logLevel.WARN,
    logCreator:
      () =>
      ({ namespace, log: { message, error, broker, groupId } }) => {
        if (NOISY_NAMESPACES.has(namespace)) return;
        const reason: unknown = error instanceof Error ? error.message : error;
        log.warn({ kafkajs: namespace, broker, groupId, error: reason }, message);
      },
  });
}

export function createProducer(kafka: Kafka): Producer {
  return kafka.producer({
    createPartitioner: Partitioners.DefaultPartitioner,
    metadataMaxAge: METADATA_MAX_AGE_MS,
  });
}

export function createConsumer(kafka: Kafka, groupId: string, sessionTimeoutMs: number): Consumer {
  return kafka.consumer({
    groupId,
    metadataMaxAge: METADATA_MAX_AGE_MS,
    sessionTimeout: sessionTimeoutMs,
    heartbeatInterval: Math.min(3000, Math.floor(sessionTimeoutMs / 5)),
    maxWaitTimeInMs: 250,
    maxBytesPerPartition: FETCH_BYTES_PER_PARTITION,
    maxBytes: PARTITIONS_PER_FETCH * FETCH_BYTES_PER_PARTITION,
  });
}

/** The message of the innermost cause, which kafkajs wraps once for each layer of retries. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.cause instanceof Error) return reasonOf(error.cause);
  // A name with several addresses fails with an empty message and only a code.
  const { code } = error as NodeJS.ErrnoException;
  return error.message.endsWith(': ') ? `${error.message}${code}` : error.message;
}

/** Runs `step` until `signal` aborts, pausing between runs. A failed run is logged and retried. */
export async function repeat(
  what: string,
  pauseMs: number,
  { signal, log }: { signal: AbortSignal; log: Logger },
  step: () => Promise<void>,
): Promise<void> {
  while (!signal.aborted) {
    await step().catch((error: unknown) => {
      if (!signal.aborted) log.warn({ error: reasonOf(error) }, `could not ${what}; will retry`);
    });
    await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
  }
}
