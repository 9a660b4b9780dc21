import type { Admin, Kafka } from 'kafkajs';
import type { Logger } from 'pino';
import type { KafkaConfig } from '../../../schemas/deployment.js';
import { pause, systemClock } from '../../program/clock.js';
import { backOffMs, retry } from '../../program/jobs.js';
import { UserError } from '../../program/user-error.js';
import {
  type AssignedPartition,
  type Broker,
  type Message,
  type PartitionOffsets,
  type Subscriber,
  TooLargeError,
} from '../broker.js';
import { createKafka } from './client.js';
import { compressionType } from './codecs.js';
import { Member, type MemberContext } from './consumer.js';
import { cannotUseKafka, isInterruptedLogin, reasonOf, rootCause } from './errors.js';
import { ConfirmingProducer } from './producer.js';
import { ensureTopics } from './topics.js';

/** The broker's answers that stay the same until someone changes a setting or a right. */
const REFUSAL =
  /AUTHORIZATION_FAILED|^UNSUPPORTED_|^INVALID_(?:SESSION_TIMEOUT|GROUP_ID|TOPIC)|^INCONSISTENT_GROUP/;
const TOO_LARGE = /^(?:MESSAGE|RECORD_LIST)_TOO_LARGE/;

/** Whatever else goes wrong, as while a leader or a coordinator moves, is worth another try. */
function isPermanent(error: unknown): boolean {
  const { name, message, type = '' } = rootCause(error);
  if (name === 'KafkaJSSASLAuthenticationError') return !isInterruptedLogin(message);
  return name === 'KafkaJSNonRetriableError' || REFUSAL.test(type);
}

/** Turns an error of kafkajs into one of the `Broker` interface. */
export function explain(failure: string, error: unknown): Error {
  const { type = '' } = rootCause(error);
  const reason = reasonOf(error);
  if (TOO_LARGE.test(type))
    return new TooLargeError(`${failure}: a message is over the topic's max.message.bytes`);
  if (type === 'INVALID_SESSION_TIMEOUT')
    return new UserError(`${failure}: kafka.sessionTimeout: ${reason}`);
  return isPermanent(error) ? new UserError(`${failure}: ${reason}`) : new Error(reason);
}

/** The clients through which one thread uses Kafka. */
export class KafkajsBroker implements Broker {
  private readonly kafka: Kafka;
  private readonly admin: Admin;
  private readonly producer: ConfirmingProducer;
  private readonly clientLog: Logger;

  constructor(
    private readonly settings: KafkaConfig,
    private readonly log: Logger,
  ) {
    // Silent until connected: a start that fails is explained in one line.
    this.clientLog = log.child({}, { level: 'silent' });
    this.kafka = createKafka(settings, this.clientLog);
    this.admin = this.kafka.admin();
    this.producer = new ConfirmingProducer(this.kafka);
  }

  async connect(topics: string[]): Promise<string[]> {
    try {
      await this.admin.connect();
      const created = await ensureTopics(this.kafka, this.admin, topics);
      await this.open();
      return created;
    } catch (error) {
      await this.close();
      throw error instanceof UserError
        ? error
        : new UserError(cannotUseKafka(this.settings, error));
    }
  }

  /** For a second thread, once `connect` has succeeded on the first. */
  async open(): Promise<void> {
    await Promise.all([this.admin.connect(), this.producer.connect()]).catch((error: unknown) => {
      throw explain('cannot use Kafka', error);
    });
    this.clientLog.level = this.log.level;
  }

  async offsets(topic: string): Promise<PartitionOffsets[]> {
    const offsets = await this.admin.fetchTopicOffsets(topic).catch((error: unknown) => {
      throw explain(`cannot read the offsets of ${topic}`, error);
    });
    return offsets.map(({ partition, low, high }) => ({
      topic,
      partition,
      low: Number(low),
      high: Number(high),
    }));
  }

  async produce(topic: string, messages: Message[]): Promise<void> {
    const compression = compressionType(this.settings.compression);
    await this.producer.send(topic, messages, compression).catch((error: unknown) => {
      throw explain(`cannot write to ${topic}`, error);
    });
  }

  /** A consumer that has failed is replaced, since kafkajs's own restart keeps its stale state. */
  async consume(subscriber: Subscriber, signal: AbortSignal): Promise<void> {
    const { kafka, settings, log } = this;
    const { groupId } = subscriber;
    const context: MemberContext = {
      kafka,
      settings,
      log,
      describe: (assignment, revoked) =>
        retry('read the offsets', { log, clock: systemClock }, revoked, () =>
          this.describe(subscriber, assignment),
        ),
    };
    for (let failures = 1; !signal.aborted; failures++) {
      const member = new Member(context, subscriber);
      const ending = await member.run(signal);
      if (!ending) return;
      if ('thrown' in ending) throw ending.thrown;
      const topics = subscriber.topics.join(', ');
      const error = explain(`the consumer ${groupId} of ${topics} stopped`, ending.crash);
      if (error instanceof UserError) throw error;
      subscriber.dropOut();
      log.warn({ groupId, error: error.message }, 'could not read; will join the group again');
      if (member.hasStarted) failures = 1;
      await pause(backOffMs(failures), signal);
    }
  }

  private async describe(
    { groupId, commits }: Subscriber,
    assignment: Record<string, number[]>,
  ): Promise<AssignedPartition[]> {
    const assigned: AssignedPartition[] = [];
    for (const [topic, partitions] of Object.entries(assignment)) {
      // Read before the ends, so that an offset past its end can only be from an earlier topic.
      const committed = commits ? await this.committed(groupId, topic) : undefined;
      const ends = await this.offsets(topic);
      for (const partition of partitions) {
        const end = ends.find((each) => each.partition === partition);
        if (!end) throw new Error(`the brokers do not list ${topic}/${partition} yet`);
        assigned.push({ ...end, committed: committed?.get(partition) });
      }
    }
    return assigned;
  }

  private async committed(groupId: string, topic: string): Promise<Map<number, number>> {
    const topics = await this.admin
      .fetchOffsets({ groupId, topics: [topic] })
      .catch((error: unknown) => {
        throw explain(`cannot read the offsets of the group ${groupId}`, error);
      });
    const offsets = topics.flatMap(({ partitions }) => partitions);
    return new Map(
      offsets
        .filter(({ offset }) => Number(offset) >= 0)
        .map(({ partition, offset }) => [partition, Number(offset)]),
    );
  }

  async close(): Promise<void> {
    this.clientLog.level = 'silent';
    await Promise.allSettled([this.producer.disconnect(), this.admin.disconnect()]);
  }
}
