import type { Consumer, KafkaMessage } from 'kafkajs';
import { ingestRecord } from '../ingest/record.js';
import { inSteps } from './batches.js';
import { repeat } from './client.js';
import { type KafkaContext, sourceOf } from './context.js';
import { type PartitionEnds, Progress } from './progress.js';
import { sendAll, type TextMessage } from './send.js';

const MARK_INTERVAL_MS = 1000;

/** A fact that the broker refused for its size would block its partition for good. */
const MAX_FACT_BYTES = 900_000;

async function ingest(
  context: KafkaContext,
  source: string,
  records: KafkaMessage[],
  advise: (advice: string) => void,
): Promise<void> {
  const messages: TextMessage[] = [];
  const skipped = new Map<number, string>();
  for (const { value, offset, timestamp } of records) {
    if (value === null) continue;
    const line = Number(offset);
    const { facts, unreadable, advice } = ingestRecord(value, {
      source,
      line,
      cluster: context.config.cluster,
      recordedAt: Number(timestamp) > 0 ? Number(timestamp) : undefined,
      receivedAt: Date.now(),
    });
    if (unreadable !== undefined) skipped.set(line, unreadable);
    if (advice !== undefined) advise(advice);
    for (const fact of facts) {
      const body = JSON.stringify(fact);
      if (Buffer.byteLength(body) <= MAX_FACT_BYTES)
        messages.push({ key: fact.cluster, value: body });
      else skipped.set(line, `it makes a fact of more than ${MAX_FACT_BYTES} bytes`);
    }
  }
  await sendAll(context.producer, context.settings.factsTopic, messages);
  for (const [offset, reason] of skipped) context.skip(source, offset, reason);
}

function trackProgress(consumer: Consumer): Progress {
  const progress = new Progress();
  const { events } = consumer;
  consumer.on(events.GROUP_JOIN, ({ payload }) =>
    progress.assign(
      Object.entries(payload.memberAssignment).flatMap(([topic, partitions]) =>
        partitions.map((partition) => sourceOf(topic, partition)),
      ),
    ),
  );
  consumer.on(events.REBALANCING, () => progress.assign([]));
  consumer.on(events.CRASH, () => progress.assign([]));
  consumer.on(events.FETCH, ({ payload }) => progress.fetched(Number(payload.nodeId)));
  // Unlike eachBatch, these also fire for a batch that holds only transaction markers.
  consumer.on(events.START_BATCH_PROCESS, ({ payload }) =>
    progress.batchStarted(sourceOf(payload.topic, payload.partition)),
  );
  consumer.on(events.END_BATCH_PROCESS, ({ payload }) =>
    progress.batchProduced(sourceOf(payload.topic, payload.partition), Number(payload.lastOffset)),
  );
  return progress;
}

async function resumeFromCommitted(
  { admin, settings, log }: KafkaContext,
  groupId: string,
  progress: Progress,
  ends: PartitionEnds[],
): Promise<void> {
  const committed = new Map<string, number>();
  const topics = await admin.fetchOffsets({ groupId, topics: settings.topics });
  for (const { topic, partitions } of topics) {
    for (const { partition, offset } of partitions) {
      committed.set(sourceOf(topic, partition), Number(offset));
    }
  }
  for (const end of ends) {
    const offset = committed.get(end.source) ?? -1;
    if (offset >= 0 && offset < end.low) {
      log.error({ source: end.source, from: offset, to: end.low }, 'records expired unread');
    }
    progress.resume(end, offset);
  }
}

/** Tells every partition of the facts topic how far in wall time the inputs have been read. */
async function sendMarks(
  context: KafkaContext,
  groupId: string,
  progress: Progress,
): Promise<void> {
  const { admin, producer } = context;
  const { topics: inputTopics, factsTopic } = context.settings;
  const at = Date.now();
  const { topics } = await admin.fetchTopicMetadata({ topics: [...inputTopics, factsTopic] });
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
  if (progress.needsCommittedOffsets) await resumeFromCommitted(context, groupId, progress, ends);
  progress.observe(at, ends);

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

/** Input topics to the facts topic. An input offset is committed once its facts are accepted. */
export async function runIngest(
  context: KafkaContext,
  consumer: Consumer,
  groupId: string,
): Promise<void> {
  const progress = trackProgress(consumer);
  const advisedTopics = new Set<string>();
  await consumer.run({
    eachBatch: (payload) => {
      const { topic, partition } = payload.batch;
      const advise = (advice: string): void => {
        if (!advisedTopics.has(topic)) context.log.warn({ topic }, advice);
        advisedTopics.add(topic);
      };
      const source = sourceOf(topic, partition);
      return inSteps(payload, (records) => ingest(context, source, records, advise));
    },
  });
  await repeat('mark progress', MARK_INTERVAL_MS, context, () =>
    sendMarks(context, groupId, progress),
  );
}
