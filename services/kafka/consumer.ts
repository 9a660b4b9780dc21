// A consumer that keeps reading for as long as a retry can help, and says when it cannot.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer, Kafka } from 'kafkajs';
import { UserError } from '../program/user-error.js';
import { METADATA_MAX_AGE_MS, PARTITIONS_PER_FETCH } from './client.js';
import type { StageControl } from './context.js';
import { isInterruptedLogin, reasonOf, rootCause } from './errors.js';

const FETCH_BYTES_PER_PARTITION = 1024 * 1024;
const MAX_HEARTBEAT_INTERVAL_MS = 3000;
const HEARTBEATS_PER_SESSION = 5;
const RESTART_DELAY_MS = 1000;
const MAX_RESTARTS_IN_A_ROW = 10;

/** Errors that kafkajs gives up on, though they come from bad timing. */
function mayPass(error: unknown): boolean {
  const { name, message, type } = rootCause(error);
  return isInterruptedLogin(message) || name === 'KafkaJSLockTimeout' || type === 'INVALID_REQUEST';
}

/** `onMembership` hears true after each join, and false when the consumer drops out. */
export function createConsumer(
  kafka: Kafka,
  groupId: string,
  context: StageControl,
  onMembership: (joined: boolean) => void,
): Consumer {
  const { settings, log, signal, fail } = context;
  const { sessionTimeout } = settings;
  const consumer = kafka.consumer({
    groupId,
    metadataMaxAge: METADATA_MAX_AGE_MS,
    sessionTimeout,
    rebalanceTimeout: Math.max(60_000, sessionTimeout),
    heartbeatInterval: Math.min(MAX_HEARTBEAT_INTERVAL_MS, sessionTimeout / HEARTBEATS_PER_SESSION),
    maxWaitTimeInMs: 250,
    maxBytesPerPartition: FETCH_BYTES_PER_PARTITION,
    maxBytes: PARTITIONS_PER_FETCH * FETCH_BYTES_PER_PARTITION,
  });

  let runConfig: Parameters<Consumer['run']>[0];
  let restarts = 0;
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    log.info({ groupId, partitions: payload.memberAssignment }, 'joined the group');
    onMembership(true);
  });
  consumer.on(consumer.events.FETCH, () => {
    restarts = 0;
  });
  // After an error that it will not retry, kafkajs stops reading and tells only this listener.
  consumer.on(consumer.events.CRASH, async ({ payload: { restart, error } }) => {
    onMembership(false);
    if (restart) return;
    if (!mayPass(error) || ++restarts > MAX_RESTARTS_IN_A_ROW) {
      const refusedTimeout = rootCause(error).type === 'INVALID_SESSION_TIMEOUT';
      const reason = `${refusedTimeout ? 'kafka.sessionTimeout: ' : ''}${reasonOf(error)}`;
      fail(new UserError(`the consumer ${groupId} stopped: ${reason}`));
      return;
    }
    await sleep(RESTART_DELAY_MS);
    if (!signal.aborted) await consumer.run(runConfig).catch(fail);
  });

  return {
    ...consumer,
    run(config): Promise<void> {
      runConfig = config;
      return consumer.run(config);
    },
  };
}
