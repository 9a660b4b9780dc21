import type { Logger } from 'pino';
import type { Config } from '../../schemas/config.js';
import { createKafka, createProducer } from '../kafka/client.js';
import { cannotUseKafka, reasonOf } from '../kafka/errors.js';
import { sendAll } from '../kafka/send.js';
import { ensureTopics } from '../kafka/topics.js';
import { UserError } from '../program/user-error.js';
import type { Output } from './output.js';
import { persist } from './waiting.js';

/** Keyed by cluster and sent one request at a time, so that a cluster's records stay in order. */
export async function openKafkaOutput(
  { kafka: settings, cluster }: Config,
  topic: string,
  log: Logger,
  signal: AbortSignal,
): Promise<Output> {
  // Silent until connected: a start that fails is explained in one line.
  const clientLog = log.child({}, { level: 'silent' });
  const kafka = createKafka(settings, clientLog);
  const [admin, producer] = [kafka.admin(), createProducer(kafka)];
  try {
    await admin.connect();
    await ensureTopics(kafka, admin, [topic]);
    await producer.connect();
  } catch (error) {
    await producer.disconnect();
    if (error instanceof UserError) throw error;
    throw new UserError(cannotUseKafka(settings, error));
  } finally {
    await admin.disconnect();
  }
  clientLog.level = log.level;
  return {
    sink(lines) {
      const messages = lines.map((value) => ({ key: cluster, value }));
      return persist(`publish to ${topic}`, { log, signal }, () =>
        sendAll(producer, topic, messages).then(() => undefined, reasonOf),
      );
    },
    close: () => producer.disconnect(),
  };
}
