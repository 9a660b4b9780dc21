// The clients through which one thread uses Kafka.
import type { Admin, Consumer, Kafka, Producer } from 'kafkajs';
import type { Logger } from 'pino';
import { UserError } from '../program/user-error.js';
import { createKafka, createProducer } from './client.js';
import { createConsumer } from './consumer.js';
import type { StageControl } from './context.js';
import { cannotUseKafka } from './errors.js';

export class Connection {
  readonly kafka: Kafka;
  readonly admin: Admin;
  readonly producer: Producer;
  readonly consumer: Consumer;
  private readonly clientLog: Logger;

  /** `onMembership` hears true after each join, and false when the consumer drops out. */
  constructor(
    private readonly control: StageControl,
    groupId: string,
    onMembership: (joined: boolean) => void,
  ) {
    // Silent until connected: a start that fails is explained in one line.
    this.clientLog = control.log.child({}, { level: 'silent' });
    this.kafka = createKafka(control.settings, this.clientLog);
    this.admin = this.kafka.admin();
    this.producer = createProducer(this.kafka);
    this.consumer = createConsumer(this.kafka, groupId, control, onMembership);
  }

  /** Reaches the brokers and subscribes. `prepare` runs in between, and may use `admin`. */
  async open(topics: string[], prepare?: () => Promise<void>): Promise<void> {
    const { settings, log } = this.control;
    try {
      await this.admin.connect();
      await prepare?.();
      await Promise.all([this.producer.connect(), this.consumer.connect()]);
      await this.consumer.subscribe({ topics, fromBeginning: true });
      this.clientLog.level = log.level;
    } catch (error) {
      await this.close();
      throw error instanceof UserError ? error : new UserError(cannotUseKafka(settings, error));
    }
  }

  async close(): Promise<void> {
    this.clientLog.level = 'silent';
    const clients = [this.consumer, this.producer, this.admin];
    await Promise.allSettled(clients.map((client) => client.disconnect()));
  }
}
