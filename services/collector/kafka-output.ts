import type { Logger } from 'pino';
import type { Config } from '../../schemas/config.js';
import { KafkajsBroker } from '../kafka/kafkajs/broker.js';
import { sendAll } from '../kafka/send.js';
import { UserError } from '../program/user-error.js';
import type { Output } from './output.js';
import { persist, reasonOf } from './waiting.js';

/** Keyed by cluster and sent one request at a time, so that a cluster's records stay in order. */
export async function openKafkaOutput(
  { kafka: settings, cluster }: Config,
  topic: string,
  log: Logger,
  signal: AbortSignal,
): Promise<Output> {
  const broker = new KafkajsBroker(settings, log);
  await broker.connect([topic]);
  return {
    sink(lines) {
      const messages = lines.map((value) => ({ key: cluster, value }));
      return persist(`publish to ${topic}`, { log, signal }, async () => {
        try {
          await sendAll(broker, topic, messages);
          return undefined;
        } catch (error) {
          if (error instanceof UserError) throw error;
          return reasonOf(error);
        }
      });
    },
    close: () => broker.close(),
  };
}
