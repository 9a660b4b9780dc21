// All that volstate asks of Kafka. kafkajs/ implements it, and so does the simulation's log.
import { UserError } from '../program/user-error.js';

export interface Message {
  key: string | Buffer | null;
  value: string | Buffer | null;
  headers?: Record<string, string>;
  /** Without it, the key decides. */
  partition?: number;
}

export interface KafkaRecord {
  offset: number;
  /** Milliseconds since 1970, or -1 for none. */
  timestamp: number;
  key: Buffer | null;
  value: Buffer | null;
}

export interface TopicPartition {
  topic: string;
  partition: number;
}

export interface PartitionOffsets extends TopicPartition {
  /** The first offset that retention has left. */
  low: number;
  /** The high watermark. It counts the records of open transactions, which cannot be read yet. */
  high: number;
}

export interface AssignedPartition extends PartitionOffsets {
  /** The group's committed offset, if it has one. */
  committed?: number;
}

/** The committed records from one offset to another. Compaction and aborts may have left none. */
export interface Batch extends TopicPartition {
  fromOffset: number;
  nextOffset: number;
  high: number;
  records: KafkaRecord[];
}

/** The offset to read next, by `sourceOf` each partition. */
export type Positions = Map<string, number>;

/**
 * A member of a consumer group. Its calls never overlap, and an error from one ends `consume`.
 * `revoked` aborts when the assignment ends; a call may then give up and return `undefined`.
 */
export interface Subscriber {
  groupId: string;
  topics: string[];
  /** Whether the group commits the positions that the calls return. */
  commits: boolean;
  /** The most records in one batch, if more than the usual number pay. */
  recordsPerBatch?: number;
  /** Says where to start, after each join and whenever a position has gone out of range. */
  assign(partitions: AssignedPartition[], revoked: AbortSignal): Promise<Positions | undefined>;
  /** Gets the batch at its partition's position, and returns the next position. */
  handle(batch: Batch, revoked: AbortSignal): Promise<number | undefined>;
  /** The member has dropped out of its group, and will join again. */
  dropOut(): void;
}

/** A method throws a `UserError` where no retry can help. Every message is safe to log. */
export interface Broker {
  /** Reaches the brokers, and makes sure that the topics exist. Returns those that it created. */
  connect(topics: string[]): Promise<string[]>;
  offsets(topic: string): Promise<PartitionOffsets[]>;
  /** One request. It may have been written though it fails. */
  produce(topic: string, messages: Message[]): Promise<void>;
  /** Reads through every outage and rebalance, and leaves the group once `signal` aborts. */
  consume(subscriber: Subscriber, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

/** The topic's `max.message.bytes` refuses what was produced. */
export class TooLargeError extends UserError {}

export const sourceOf = ({ topic, partition }: TopicPartition): string => `${topic}/${partition}`;
