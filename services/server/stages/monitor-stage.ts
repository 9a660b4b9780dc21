// The facts topic to the store. The store alone says where to resume: the group commits nothing,
// so it can never be ahead of it.
import { SECOND_MS } from '../../../schemas/duration.js';
import { EVERY_SOURCE } from '../../../schemas/fact.js';
import {
  type Batch,
  type Broker,
  type PartitionOffsets,
  type Positions,
  type Subscriber,
  sourceOf,
} from '../../kafka/broker.js';
import { gapIn } from '../../kafka/progress.js';
import { repeat, retry, runTogether } from '../../program/jobs.js';
import { FencedError } from '../../store/commit.js';
import { PartitionMonitor } from '../pipeline/partition-monitor.js';
import type { Service } from '../service.js';
import { KAFKA_SINK } from '../service.js';

export interface MonitorListener {
  /** `monitor` is up while it is in its group. A full disk or a standby still answers reads. */
  onHealth(part: 'monitor' | 'storeReads' | 'storeWrites', isUp: boolean): void;
  /** After each batch: how many facts of its partition are still to be applied. */
  onBacklog(facts: number): void;
  onUnreadable(source: string, offset: number, reason: string): void;
}

const PROBE_INTERVAL_MS = SECOND_MS;

/** A commit writes each volume that it touched once, so a backlog takes less in longer commits. */
const MAX_FACTS_PER_COMMIT = 25_000;

export class MonitorStage {
  /** The partitions that the group has given to this instance. */
  private readonly monitors = new Map<number, PartitionMonitor>();
  private readonly topic: string;

  constructor(
    private readonly service: Service,
    private readonly broker: Broker,
    private readonly listener: MonitorListener,
  ) {
    this.topic = service.config.kafka.factsTopic;
  }

  /** Stored offsets mean something only in the topic that they came from, so a store is tied to it. */
  async bindStore(): Promise<void> {
    const { store } = this.service;
    await store.setOrigin({ kind: 'kafka', name: this.topic });
    const origin = await store.origin();
    if (origin?.kind !== 'kafka') {
      const input = origin?.kind === 'files' ? 'files' : 'a watched cluster';
      throw store.refusal(`the log of ${input}, not of a Kafka topic`);
    }
    if (origin.name !== this.topic)
      throw store.refusal(`the log of ${origin.name}, not ${this.topic}`);
  }

  run(signal: AbortSignal): Promise<void> {
    const { service, listener } = this;
    // If this fails, the first assignment loads again and reports why.
    const loaded = this.loadAhead().catch(() => undefined);
    const subscriber: Subscriber = {
      groupId: `${service.config.kafka.group}.monitor`,
      topics: [this.topic],
      commits: false,
      recordsPerBatch: MAX_FACTS_PER_COMMIT,
      assign: async (partitions, revoked) => {
        await loaded;
        return this.persist(revoked, () => this.assign(partitions));
      },
      handle: (batch, revoked) => this.persist(revoked, () => this.append(batch)),
      dropOut: () => listener.onHealth('monitor', false),
    };
    const jobs = [
      (stopped: AbortSignal) => this.broker.consume(subscriber, stopped),
      repeat('reach the store', service, PROBE_INTERVAL_MS, () => this.probeStore()),
    ];
    return runTogether(jobs, signal);
  }

  /**
   * A broker keeps the first member of a group waiting, 3 s by default. An instance that has the
   * store to itself will be given every partition, so it loads them meanwhile.
   */
  private async loadAhead(): Promise<void> {
    const { store } = this.service;
    if (store.isShared) return;
    for (const partition of (await store.offsets()).keys())
      await this.monitorOf(partition).nextOffset();
  }

  /** An instance with no partition writes nothing, but answers from the store all the same. */
  private async probeStore(): Promise<void> {
    try {
      await this.service.store.origin();
      this.listener.onHealth('storeReads', true);
    } catch (error) {
      this.listener.onHealth('storeReads', false);
      throw error;
    }
  }

  private monitorOf(partition: number): PartitionMonitor {
    const { service, topic, listener } = this;
    const monitor =
      this.monitors.get(partition) ??
      new PartitionMonitor(partition, {
        ...service,
        sinks: [KAFKA_SINK, ...service.sinks],
        onUnreadable: (offset, reason) =>
          listener.onUnreadable(sourceOf({ topic, partition }), offset, reason),
      });
    this.monitors.set(partition, monitor);
    return monitor;
  }

  /** A monitor that stays may have been overtaken meanwhile. If so, its next commit is fenced. */
  private async assign(partitions: PartitionOffsets[]): Promise<Positions> {
    for (const [partition, monitor] of this.monitors) {
      if (partitions.some((each) => each.partition === partition)) continue;
      monitor.release();
      this.service.metrics.setLag('monitor', this.topic, partition, undefined);
      this.monitors.delete(partition);
    }
    await this.requireOwnTopic();
    const positions: Positions = new Map();
    for (const assigned of partitions) {
      await this.passGap(assigned.partition, assigned.low);
      const nextOffset = await this.monitorOf(assigned.partition).nextOffset();
      positions.set(sourceOf(assigned), Math.max(nextOffset, assigned.low));
    }
    this.listener.onHealth('monitor', true);
    return positions;
  }

  private async requireOwnTopic(): Promise<void> {
    const { topic } = this;
    const { store } = this.service;
    // The store is read first, so that what another instance commits meanwhile is in the topic too.
    const stored = await store.offsets();
    const ends = await this.broker.offsets(topic);
    for (const [partition, offset] of stored) {
      if (offset <= (ends.find((end) => end.partition === partition)?.high ?? -1)) continue;
      throw store.refusal(
        `more of ${sourceOf({ topic, partition })} than Kafka does, so the topic is not the one it came from`,
      );
    }
  }

  /** Stores the batch if it continues the log. Returns where the log ends. */
  private async append({ partition, fromOffset, high, records }: Batch): Promise<number> {
    const monitor = this.monitorOf(partition);
    // After a reload the store may be further back than the consumer.
    if ((await monitor.nextOffset()) >= fromOffset) {
      await this.passGap(partition, records[0]?.offset ?? fromOffset);
      await monitor.append(
        records.map(({ offset, value }) => ({ offset, body: value?.toString() ?? '' })),
      );
    }
    const nextOffset = await monitor.nextOffset();
    const backlog = Math.max(0, high - nextOffset);
    this.service.metrics.setLag('monitor', this.topic, partition, backlog);
    this.listener.onBacklog(backlog);
    return nextOffset;
  }

  /** Kafka no longer has the facts before `to`. The last offset lost takes a fact that says so. */
  private async passGap(partition: number, to: number): Promise<void> {
    const { clock, log, metrics } = this.service;
    const monitor = this.monitorOf(partition);
    const from = await monitor.nextOffset();
    if (from >= to) return;
    const source = sourceOf({ topic: this.topic, partition });
    await monitor.append([
      { offset: to - 1, body: JSON.stringify(gapIn(EVERY_SOURCE, clock.now())) },
    ]);
    if (from === 0) {
      log.warn({ source, from, to }, 'the store is new, and the oldest facts have expired');
      return;
    }
    log.error({ source, from, to }, 'passed a gap in the facts: findings may be missing or stale');
    metrics.countGap(this.topic, to - from);
  }

  /** Tries until the store takes the step, for as long as the assignment lasts. */
  private persist<Result>(
    revoked: AbortSignal,
    step: () => Promise<Result>,
  ): Promise<Result | undefined> {
    const { service, listener } = this;
    return retry('store facts', service, revoked, async () => {
      try {
        const result = await step();
        listener.onHealth('storeWrites', true);
        return result;
      } catch (error) {
        if (!(error instanceof FencedError)) listener.onHealth('storeWrites', false);
        throw error;
      }
    });
  }
}
