// Follows the ingest consumer, and publishes how far it has read: marks, lag and gaps.
import type { Batch, Consumer, KafkaMessage } from 'kafkajs';
import { type IngestContext, placeOf, sourceOf } from './context.js';
import { type Gap, type PartitionEnds, Progress } from './progress.js';
import { sendAll } from './send.js';

export class InputTracker {
  private readonly progress = new Progress((gap) => this.reportGap(gap));
  /** Counts assignments, so that offsets read for one are never applied to the next. */
  private generation = 0;
  private paused = false;

  constructor(
    private readonly context: IngestContext,
    private readonly consumer: Consumer,
    private readonly groupId: string,
  ) {
    const { progress } = this;
    const { events } = consumer;
    consumer.on(events.GROUP_JOIN, ({ payload }) => {
      this.assign(payload.memberAssignment);
      // kafkajs overwrites an expired offset at its first fetch, and with it the proof of a gap.
      consumer.pause(this.inputTopics);
      this.paused = true;
    });
    consumer.on(events.REBALANCING, () => this.assign({}));
    consumer.on(events.CRASH, () => this.assign({}));
    consumer.on(events.FETCH, ({ payload }) => {
      if (!this.paused) progress.fetched(Number(payload.nodeId));
    });
    // Unlike eachBatch, these also fire for a batch that holds only transaction markers.
    consumer.on(events.START_BATCH_PROCESS, ({ payload }) => {
      const source = sourceOf(payload.topic, payload.partition);
      progress.batchStarted(source);
      if (payload.batchSize === 0) progress.passOver(source, Number(payload.firstOffset));
    });
    consumer.on(events.END_BATCH_PROCESS, ({ payload: { topic, partition, lastOffset } }) =>
      progress.batchProduced(sourceOf(topic, partition), Number(lastOffset)),
    );
  }

  batchFetched(batch: Batch): void {
    // kafkajs's types leave this field out. The first offset will not do: compaction leaves holes.
    const { fetchedOffset } = batch as Batch & { fetchedOffset: string };
    this.progress.fetchedFrom(sourceOf(batch.topic, batch.partition), Number(fetchedOffset));
  }

  /** Keeps to the offset from which kafkajs would fetch again if the next step failed. */
  stepProduced(batch: Batch, records: KafkaMessage[]): void {
    const last = records.at(-1);
    const offset = last === batch.messages.at(-1) ? batch.lastOffset() : last?.offset;
    this.progress.batchProduced(sourceOf(batch.topic, batch.partition), Number(offset));
  }

  /** Tells every partition of the facts topic how far in wall time the inputs have been read. */
  async sendMarks(): Promise<void> {
    const { admin, producer, settings } = this.context;
    const { factsTopic } = settings;
    const { generation, progress } = this;
    const at = Date.now();
    // Read before the ends, so that an offset past its end can only be from an earlier topic.
    const committed = this.paused ? await this.readCommitted() : undefined;
    const { topics } = await admin.fetchTopicMetadata({ topics: [...settings.topics, factsTopic] });
    const ends: PartitionEnds[] = [];
    for (const { name, partitions } of topics.filter((topic) => topic.name !== factsTopic)) {
      const offsets = await admin.fetchTopicOffsets(name);
      for (const { partitionId, leader } of partitions) {
        const source = sourceOf(name, partitionId);
        const end = offsets.find(({ partition }) => partition === partitionId);
        if (!end) throw new Error(`${source} has no leader`);
        ends.push({ source, leader, low: Number(end.low), high: Number(end.high) });
      }
    }
    if (generation !== this.generation) return;
    if (committed) this.resume(ends, committed);
    progress.observe(at, ends);
    for (const end of ends) this.setLag(end.source, progress.lagOf(end));

    const factsPartitions = topics.find((topic) => topic.name === factsTopic)?.partitions ?? [];
    const messages = progress.takeMarks().flatMap((mark) => {
      const value = JSON.stringify(mark);
      return factsPartitions.map(({ partitionId }) => ({
        partition: partitionId,
        key: mark.cluster,
        value,
      }));
    });
    await sendAll(producer, factsTopic, messages);
  }

  private get inputTopics(): { topic: string }[] {
    return this.context.settings.topics.map((topic) => ({ topic }));
  }

  private assign(assignment: Record<string, number[]>): void {
    this.generation++;
    this.paused = false;
    for (const source of this.progress.sources) this.setLag(source, undefined);
    this.progress.assign(
      Object.entries(assignment).flatMap(([topic, partitions]) =>
        partitions.map((partition) => sourceOf(topic, partition)),
      ),
    );
  }

  private async readCommitted(): Promise<Map<string, number>> {
    const { admin, settings } = this.context;
    const topics = await admin.fetchOffsets({ groupId: this.groupId, topics: settings.topics });
    return new Map(
      topics.flatMap(({ topic, partitions }) =>
        partitions.map(({ partition, offset }) => [sourceOf(topic, partition), Number(offset)]),
      ),
    );
  }

  private resume(ends: PartitionEnds[], committed: Map<string, number>): void {
    for (const end of ends) {
      const { source, high } = end;
      const offset = committed.get(source) ?? -1;
      const start = this.progress.resume(end, offset);
      if (start === undefined || start === offset) continue;
      if (offset > high) {
        this.context.log.error(
          { source, committed: offset, end: high },
          'the partition ends before its committed offset; reading it from the start',
        );
      }
      // A seek commits. Without an offset, records that expire during a stop would leave no trace.
      this.consumer.seek({ ...placeOf(source), offset: String(start) });
    }
    if (this.progress.needsCommittedOffsets) return;
    this.consumer.resume(this.inputTopics);
    this.paused = false;
  }

  private setLag(source: string, records: number | undefined): void {
    const { topic, partition } = placeOf(source);
    this.context.metrics.setLag('ingest', topic, partition, records);
  }

  private reportGap(gap: Gap): void {
    const records = gap.lastOffset - gap.firstOffset + 1;
    this.context.log.error({ ...gap, records }, 'gap: records expired before they were read');
    this.context.metrics.countGap(placeOf(gap.source).topic, records);
  }
}
