import type { Consumer, EachBatchPayload } from 'kafkajs';
import { MonitorFault, PartitionMonitor } from '../pipeline/partition-monitor.js';
import { UserError } from '../program/user-error.js';
import { FencedError, type LogEntry } from '../store/commit.js';
import { backOff, Outage } from '../store/outage.js';
import { KAFKA_SINK } from '../store/store.js';
import { inSteps } from './batches.js';
import { type KafkaContext, sourceOf } from './context.js';
import { reasonOf } from './errors.js';
import { repeat } from './repeat.js';

const PROBE_INTERVAL_MS = 1000;

/**
 * Stored offsets mean something only in the topic that they came from, so a store is tied to it.
 */
export async function bindStore({ store, admin, settings }: KafkaContext): Promise<void> {
  const { factsTopic } = settings;
  await store.setOrigin({ kind: 'kafka', name: factsTopic });
  const origin = await store.origin();
  if (origin?.kind !== 'kafka') {
    const input = origin?.kind === 'files' ? 'files' : 'a watched cluster';
    throw store.refusal(`the log of ${input}, not of a Kafka topic`);
  }
  if (origin.name !== factsTopic)
    throw store.refusal(`the log of ${origin.name}, not ${factsTopic}`);

  const stored = await store.offsets();
  const ends = await admin.fetchTopicOffsets(factsTopic);

  for (const [partition, offset] of stored) {
    const source = sourceOf(factsTopic, partition);
    const end = ends.find((candidate) => candidate.partition === partition);
    if (!end || offset > Number(end.high)) {
      throw store.refusal(
        `more of ${source} than Kafka does, so the topic is not the one it came from`,
      );
    }
  }
}

/** A partition that the group has given to this instance. */
interface Owned {
  monitor: PartitionMonitor;
  /** The offset that Kafka was last asked for. If it then gives a later one, those between are gone. */
  soughtOffset?: number;
  /** Where the last gap that was reported ends. */
  gapEnd?: number;
}

class MonitorStage {
  private readonly owned = new Map<number, Owned>();
  private readonly topic: string;

  constructor(
    private readonly context: KafkaContext,
    private readonly consumer: Consumer,
    private readonly outage: Outage,
  ) {
    this.topic = context.settings.factsTopic;
  }

  /**
   * A broker keeps the first member of a group waiting, 3 s by default. An instance that has the
   * store to itself will be given every partition, so it loads them meanwhile.
   */
  async loadAhead(): Promise<void> {
    const { store } = this.context;
    if (store.isShared) return;
    for (const partition of (await store.offsets()).keys())
      await this.own(partition).monitor.nextOffset();
  }

  /** A fleet that stays may have been elsewhere meanwhile. If so, its next commit is fenced. */
  keepOnly(partitions: number[]): void {
    for (const [partition, owned] of this.owned) {
      owned.soughtOffset = undefined;
      if (partitions.includes(partition)) continue;
      owned.monitor.release();
      this.context.service.metrics.setLag('monitor', this.topic, partition, undefined);
      this.owned.delete(partition);
    }
    if (partitions.length === 0) this.outage.note('write', 'ok');
  }

  async handle(payload: EachBatchPayload): Promise<void> {
    let isInPlace = true;
    await inSteps(payload, async (messages) => {
      const entries = messages.map(({ offset, value }) => ({
        offset: Number(offset),
        body: value?.toString() ?? '',
      }));
      if (isInPlace) isInPlace = await this.persist(payload, () => this.judge(payload, entries));
    });
  }

  private own(partition: number): Owned {
    const { store, config, service, skip } = this.context;
    const owned = this.owned.get(partition) ?? {
      monitor: new PartitionMonitor(partition, {
        store,
        config,
        metrics: service.metrics,
        observer: service.observer,
        sinks: [KAFKA_SINK, ...service.sinks],
        onUnreadable: (offset, reason) => skip(sourceOf(this.topic, partition), offset, reason),
      }),
    };
    this.owned.set(partition, owned);
    return owned;
  }

  /** Stores the entries if they continue the log. If not, seeks to where it ends and returns false. */
  private async judge({ batch }: EachBatchPayload, entries: LogEntry[]): Promise<boolean> {
    const { topic, partition } = batch;
    const { service, signal } = this.context;
    const { metrics } = service;
    // A step that was given up at a stop leaves a hole, which must not pass for a gap.
    if (signal.aborted) return false;
    const owned = this.own(partition);
    const nextOffset = await owned.monitor.nextOffset();
    const firstOffset = entries[0]?.offset ?? nextOffset;
    const highOffset = Number(batch.highWatermark);
    // Either the batch is old, or the topic has been made anew, which this refuses.
    if (nextOffset > highOffset) await bindStore(this.context);

    const isAhead = firstOffset > nextOffset;
    if (
      (isAhead && owned.soughtOffset !== nextOffset) ||
      Number(batch.lastOffset()) + 1 < nextOffset
    ) {
      // Only the store, read afresh, can show that something is missing.
      if (isAhead) owned.monitor.release();
      owned.soughtOffset = nextOffset;
      this.consumer.seek({ topic, partition, offset: String(nextOffset) });
      return false;
    }
    if (isAhead && owned.gapEnd !== firstOffset) {
      this.reportGap(partition, nextOffset, firstOffset);
      owned.gapEnd = firstOffset;
    }
    await owned.monitor.append(entries);
    const backlog = Math.max(0, highOffset - (await owned.monitor.nextOffset()));
    metrics.setLag('monitor', topic, partition, backlog);
    this.context.onBacklog(backlog);
    return true;
  }

  private reportGap(partition: number, from: number, to: number): void {
    const { log, service } = this.context;
    const fields = { source: sourceOf(this.topic, partition), from, to };
    if (from === 0) {
      log.warn(fields, 'the store is new, and the oldest facts have expired');
      return;
    }
    log.error(fields, 'passed a gap in the facts: findings may be missing or stale');
    service.metrics.countGap(this.topic, to - from);
  }

  /** Tries until the store takes the step. Heartbeats keep the partition meanwhile. */
  private async persist(
    { batch, heartbeat }: EachBatchPayload,
    step: () => Promise<boolean>,
  ): Promise<boolean> {
    const { log, signal, fail } = this.context;
    const source = sourceOf(batch.topic, batch.partition);
    for (let failures = 1; ; failures++) {
      try {
        const result = await step();
        this.outage.note('write', 'ok');
        return result;
      } catch (error) {
        if (error instanceof MonitorFault || error instanceof UserError) fail(error);
        else if (error instanceof FencedError)
          log.warn({ source }, 'another instance has moved the partition on; reloading it');
        else {
          this.outage.note('write', 'failed');
          log.warn({ source, error: reasonOf(error) }, 'could not store facts; will retry');
        }
      }
      await backOff(failures, signal);
      if (signal.aborted) return false;
      // This throws once the group has taken the partition away.
      await heartbeat();
    }
  }
}

/**
 * The facts topic to the store, until the pipeline stops. The store alone says where to resume:
 * the group commits nothing, so it can never be ahead of it.
 */
export async function runMonitor(context: KafkaContext, consumer: Consumer): Promise<void> {
  const { store, service, settings, signal } = context;
  const outage = new Outage((ready) => service.setReady(ready && !signal.aborted));
  const stage = new MonitorStage(context, consumer, outage);
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) =>
    stage.keepOnly(payload.memberAssignment[settings.factsTopic] ?? []),
  );
  // If this fails, the partition's first batch loads it again and reports why.
  const loaded = stage
    .loadAhead()
    .catch(() => undefined)
    // The store answers no request while it loads.
    .then(() => service.setReady(!signal.aborted));
  await consumer.run({
    autoCommit: false,
    eachBatch: (payload) => loaded.then(() => stage.handle(payload)),
  });
  await loaded;
  // An instance with no partition writes nothing, but answers from the store all the same.
  await repeat('reach the store', PROBE_INTERVAL_MS, context, async () => {
    try {
      await store.origin();
      outage.note('read', 'ok');
    } catch (error) {
      outage.note('read', 'failed');
      throw error;
    }
  });
}
