// The outputs of `collect`: a file, or Kafka.
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import type { Writable } from 'node:stream';
import type { Logger } from 'pino';
import type { Config } from '../../schemas/config.js';
import { sendAll } from '../kafka/send.js';
import { cannotWrite, UserError } from '../program/user-error.js';
import type { Sink } from './backlog.js';
import { persist, reasonOf } from './retry.js';

/** Where `collect` sends its records. */
interface Output {
  sink: Sink;
  close(): Promise<void>;
}

/** Appends JSON lines to a file, or with `-` writes them to standard output. */
export async function openFileOutput(path: string): Promise<Output> {
  const file = path === '-' ? undefined : createWriteStream(path, { flags: 'a' });
  if (file)
    await once(file, 'open').catch((error: unknown) => Promise.reject(cannotWrite(path, error)));
  // Each write's callback is given the same error.
  file?.on('error', () => undefined);
  const stream: Writable = file ?? process.stdout;
  return {
    async sink(lines) {
      if (lines.length === 0) return true;
      const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
        stream.write(`${lines.join('\n')}\n`, resolve),
      );
      // A reader that has seen enough, such as `head`, closes the pipe.
      if (error && error.code !== 'EPIPE') throw cannotWrite(path, error);
      return !error;
    },
    close: () => new Promise((resolve) => (file ? file.close(() => resolve()) : resolve())),
  };
}

/** Keyed by cluster and sent one request at a time, so that a cluster's records stay in order. */
export async function openKafkaOutput(
  { kafka: settings, cluster }: Config,
  topic: string,
  log: Logger,
  signal: AbortSignal,
): Promise<Output> {
  const { KafkajsBroker } = await import('../kafka/kafkajs/broker.js');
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
