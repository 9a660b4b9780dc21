import type { Batch, Consumer, KafkaMessage } from 'kafkajs';
import { ingestRecord } from '../ingest/record.js';
import { inSteps } from './batches.js';
import { type IngestContext, sourceOf } from './context.js';
import { type DeadLetter, sendDeadLetters } from './dead-letters.js';
import { InputTracker } from './input-tracker.js';
import { repeat } from './repeat.js';
import { MAX_MESSAGE_BYTES, sendAll, type TextMessage } from './send.js';

const MARK_INTERVAL_MS = 1000;

async function ingest(
  context: IngestContext,
  { topic, partition }: Batch,
  records: KafkaMessage[],
  advise: (advice: string) => void,
): Promise<void> {
  const { producer, settings, metrics } = context;
  const source = sourceOf(topic, partition);
  const messages: TextMessage[] = [];
  const letters: DeadLetter[] = [];
  let recognised = 0;
  for (const record of records) {
    const { value, offset, timestamp } = record;
    if (value === null) continue;
    const { facts, unreadable, advice } = ingestRecord(value, {
      source,
      line: Number(offset),
      cluster: context.config.cluster,
      recordedAt: Number(timestamp) > 0 ? Number(timestamp) : undefined,
      receivedAt: Date.now(),
    });
    if (advice !== undefined) advise(advice);
    let reason = unreadable;
    for (const fact of facts) {
      const body = JSON.stringify(fact);
      // A fact that the broker refused for its size would block its partition for good.
      if (Buffer.byteLength(body) <= MAX_MESSAGE_BYTES)
        messages.push({ key: fact.cluster, value: body });
      else reason = `it makes a fact of more than ${MAX_MESSAGE_BYTES} bytes`;
    }
    if (reason === undefined) recognised++;
    else letters.push({ topic, partition, record, reason });
  }
  await sendDeadLetters(producer, settings.deadLetterTopic, letters);
  await sendAll(producer, settings.factsTopic, messages);
  metrics.countRecord('recognised', recognised);
  metrics.countRecord('unreadable', letters.length);
  for (const { record, reason } of letters) context.skip(source, Number(record.offset), reason);
}

/** Input topics to the facts topic. An input offset is committed once its facts are accepted. */
export async function runIngest(
  context: IngestContext,
  consumer: Consumer,
  groupId: string,
): Promise<void> {
  const tracker = new InputTracker(context, consumer, groupId);
  const advisedTopics = new Set<string>();
  await consumer.run({
    eachBatch: (payload) => {
      const { batch } = payload;
      const advise = (advice: string): void => {
        if (!advisedTopics.has(batch.topic)) context.log.warn({ topic: batch.topic }, advice);
        advisedTopics.add(batch.topic);
      };
      tracker.batchFetched(batch);
      return inSteps(payload, async (records) => {
        await context.awaitMonitor();
        await ingest(context, batch, records, advise);
        tracker.stepProduced(batch, records);
      });
    },
  });
  // With a broker that keeps its connections and answers nothing, kafkajs stays joined for minutes.
  const silence = setTimeout(() => context.onBrokers(false), context.settings.sessionTimeout);
  await repeat('mark progress', MARK_INTERVAL_MS, context, async () => {
    await tracker.sendMarks();
    silence.refresh();
    context.onBrokers(true);
  });
  clearTimeout(silence);
}
