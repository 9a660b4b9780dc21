// One kafkajs consumer, from its first join until it fails or is stopped.
import type { Consumer, EachBatchPayload, Kafka } from 'kafkajs';
import type { Logger } from 'pino';
import type { KafkaConfig } from '../../../schemas/deployment.js';
import {
  type AssignedPartition,
  type Batch,
  type Positions,
  type Subscriber,
  sourceOf,
} from '../broker.js';
import { METADATA_MAX_AGE_MS } from './client.js';
import { rootCause } from './errors.js';

const FETCH_BYTES_PER_PARTITION = 1024 * 1024;
const FETCH_BYTES = 16 * FETCH_BYTES_PER_PARTITION;
const MAX_HEARTBEAT_INTERVAL_MS = 3000;
const HEARTBEATS_PER_SESSION = 5;

export const RECORDS_PER_BATCH = 5000;

/** kafkajs sends a heartbeat only when asked, and only if one is due. */
const HEARTBEAT_CHECK_MS = 200;

/** The answers after which kafkajs joins the group again. */
const REBALANCING = /^(?:REBALANCE_IN_PROGRESS|ILLEGAL_GENERATION|NOT_COORDINATOR|UNKNOWN_MEMBER)/;

export interface MemberContext {
  kafka: Kafka;
  settings: KafkaConfig;
  log: Logger;
  /** The offsets of an assignment's partitions. Gives up when `revoked` aborts. */
  describe(
    assignment: Record<string, number[]>,
    revoked: AbortSignal,
  ): Promise<AssignedPartition[] | undefined>;
}

/** What ended a member: an error of kafkajs, or one of its subscriber. */
export type Ending = { crash: unknown } | { thrown: unknown };

/** Cuts what one fetch gave for a partition into batches that follow each other without a hole. */
export function* batchesOf(
  { batch: fetched }: EachBatchPayload,
  size = RECORDS_PER_BATCH,
): Generator<Batch> {
  const { topic, partition, messages, highWatermark } = fetched;
  // kafkajs's types leave this field out.
  let fromOffset = Number((fetched as typeof fetched & { fetchedOffset: string }).fetchedOffset);
  for (let start = 0; start === 0 || start < messages.length; start += size) {
    const records = messages
      .slice(start, start + size)
      .map(({ offset, timestamp, key, value }) => ({
        offset: Number(offset),
        timestamp: Number(timestamp),
        key,
        value,
      }));
    const following = messages[start + size];
    const nextOffset = following ? Number(following.offset) : Number(fetched.lastOffset()) + 1;
    yield { topic, partition, fromOffset, nextOffset, high: Number(highWatermark), records };
    fromOffset = nextOffset;
  }
}

export class Member {
  private readonly consumer: Consumer;
  private assignment = new AbortController();
  /** Empty until the subscriber has said where to start. Nothing is fetched meanwhile. */
  private positions: Positions = new Map();
  /** The subscriber's last call, which the next one waits for. */
  private lastCall: Promise<unknown> = Promise.resolve();
  private end: (ending?: Ending) => void = () => undefined;
  /** Whether it ever got as far as reading. */
  hasStarted = false;

  constructor(
    private readonly context: MemberContext,
    private readonly subscriber: Subscriber,
  ) {
    const { sessionTimeout } = context.settings;
    this.consumer = context.kafka.consumer({
      groupId: subscriber.groupId,
      metadataMaxAge: METADATA_MAX_AGE_MS,
      sessionTimeout,
      rebalanceTimeout: Math.max(60_000, sessionTimeout),
      heartbeatInterval: Math.min(
        MAX_HEARTBEAT_INTERVAL_MS,
        sessionTimeout / HEARTBEATS_PER_SESSION,
      ),
      maxWaitTimeInMs: 250,
      maxBytesPerPartition: FETCH_BYTES_PER_PARTITION,
      maxBytes: FETCH_BYTES,
      retry: { restartOnFailure: async () => false },
    });
  }

  /** Reads until `signal` aborts, or returns what ended it before. */
  async run(signal: AbortSignal): Promise<Ending | undefined> {
    const { consumer, subscriber } = this;
    const ended = new Promise<Ending | undefined>((resolve) => {
      this.end = resolve;
    });
    const stop = (): void => this.end();
    signal.addEventListener('abort', stop);
    const stopJoining = consumer.on(consumer.events.GROUP_JOIN, ({ payload }) =>
      this.join(payload.memberAssignment),
    );
    consumer.on(consumer.events.REBALANCING, () => this.revoke());
    consumer.on(consumer.events.CRASH, ({ payload }) => this.end({ crash: payload.error }));
    try {
      await consumer.connect();
      await consumer.subscribe({ topics: subscriber.topics, fromBeginning: true });
      // This waits out the join. A member that went before it ended would hold up the next start.
      await consumer.run({
        autoCommit: false,
        eachBatchAutoResolve: false,
        eachBatch: (payload) => this.read(payload),
      });
    } catch (crash) {
      this.end({ crash });
    }
    const ending = await ended;
    signal.removeEventListener('abort', stop);
    stopJoining();
    this.assignment.abort();
    await this.lastCall;
    await consumer.disconnect().catch(() => undefined);
    return ending;
  }

  private get topics(): { topic: string }[] {
    return this.subscriber.topics.map((topic) => ({ topic }));
  }

  private revoke(): void {
    this.assignment.abort();
    this.consumer.pause(this.topics);
  }

  /** Runs a call of the subscriber after the one before. An error from it ends the member. */
  private call<Result>(work: () => Promise<Result | undefined>): Promise<Result | undefined> {
    const result = this.lastCall.then(work).catch((thrown: unknown) => {
      this.end({ thrown });
      this.assignment.abort();
      return undefined;
    });
    this.lastCall = result;
    return result;
  }

  private join(assignment: Record<string, number[]>): void {
    const { consumer, context, subscriber } = this;
    context.log.info({ groupId: subscriber.groupId, partitions: assignment }, 'joined the group');
    this.revoke();
    this.assignment = new AbortController();
    this.positions = new Map();
    const { signal: revoked } = this.assignment;
    void this.call(async () => {
      const partitions = await context.describe(assignment, revoked);
      const positions = partitions && (await subscriber.assign(partitions, revoked));
      if (!partitions || !positions || revoked.aborted) return;
      const starts = partitions.map(({ topic, partition }) => ({
        topic,
        partition,
        offset: String(positions.get(sourceOf({ topic, partition }))),
      }));
      // Without an offset, records that expire during a stop would leave no trace. A commit that
      // fails here is made good by the first batch.
      if (subscriber.commits) await consumer.commitOffsets(starts).catch(() => undefined);
      if (revoked.aborted) return;
      for (const start of starts) consumer.seek(start);
      this.positions = positions;
      this.hasStarted = true;
      consumer.resume(this.topics);
    });
  }

  /** Nothing more is fetched from its broker meanwhile, so a backlog waits in Kafka. */
  private async read(payload: EachBatchPayload): Promise<void> {
    const { positions, assignment, subscriber } = this;
    const { signal: revoked } = assignment;
    let refusal: unknown;
    const heartbeats = setInterval(() => {
      payload.heartbeat().catch((error: unknown) => {
        if (!REBALANCING.test(rootCause(error).type ?? '')) return;
        refusal = rootCause(error);
        assignment.abort();
      });
    }, HEARTBEAT_CHECK_MS);
    try {
      for (const batch of batchesOf(payload, subscriber.recordsPerBatch)) {
        const source = sourceOf(batch);
        const { topic, partition, fromOffset, nextOffset } = batch;
        if (!revoked.aborted && positions.get(source) === fromOffset) {
          const position = await this.call(() => subscriber.handle(batch, revoked));
          if (position !== undefined) await this.advance(payload, positions, position);
        }
        const position = positions.get(source);
        if (position !== nextOffset) {
          if (position !== undefined && !revoked.aborted)
            this.consumer.seek({ topic, partition, offset: String(position) });
          break;
        }
        await payload.heartbeat();
      }
    } finally {
      clearInterval(heartbeats);
    }
    // Only a join brings a new assignment, and a restarted coordinator may take the next heartbeat.
    if (refusal) throw refusal;
  }

  private async advance(
    { batch, resolveOffset, commitOffsetsIfNecessary }: EachBatchPayload,
    positions: Positions,
    position: number,
  ): Promise<void> {
    const { topic, partition } = batch;
    positions.set(sourceOf(batch), position);
    if (positions === this.positions) resolveOffset(String(position - 1));
    if (!this.subscriber.commits) return;
    // Given offsets, this always commits.
    const partitions = [{ partition, offset: String(position) }];
    await commitOffsetsIfNecessary({ topics: [{ topic, partitions }] });
  }
}
