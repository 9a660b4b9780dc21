// A producer whose success means that every message was acknowledged.
import {
  type CompressionTypes,
  type ICustomPartitioner,
  type Kafka,
  Partitioners,
  type Producer,
} from 'kafkajs';
import type { Message } from '../broker.js';
import { METADATA_MAX_AGE_MS } from './client.js';

/** Writes its choice on the message, so that one without a key keeps its partition in a retry. */
const notingPartitioner: ICustomPartitioner = () => {
  const choose = Partitioners.DefaultPartitioner();
  return (request) => {
    request.message.partition ??= choose(request);
    return request.message.partition;
  };
};

export class ConfirmingProducer {
  private readonly producer: Producer;

  constructor(kafka: Pick<Kafka, 'producer'>) {
    this.producer = kafka.producer({
      createPartitioner: notingPartitioner,
      metadataMaxAge: METADATA_MAX_AGE_MS,
    });
  }

  connect(): Promise<void> {
    return this.producer.connect();
  }

  disconnect(): Promise<void> {
    return this.producer.disconnect();
  }

  /**
   * kafkajs retries only the brokers that have not answered. If a partition's leader has moved to
   * one that has, it leaves that partition's messages out and reports success.
   */
  async send(topic: string, messages: Message[], compression: CompressionTypes): Promise<void> {
    let unconfirmed = messages.map((message) => ({ ...message }));
    while (unconfirmed.length > 0) {
      const answers = await this.producer.send({ topic, messages: unconfirmed, compression });
      const confirmed = new Set<number | undefined>(answers.map(({ partition }) => partition));
      const rest = unconfirmed.filter(({ partition }) => !confirmed.has(partition));
      if (rest.length === unconfirmed.length)
        throw new Error(`no broker took the messages for ${topic}/${rest[0]?.partition}`);
      unconfirmed = rest;
    }
  }
}
