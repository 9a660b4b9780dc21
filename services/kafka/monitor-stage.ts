import type { Consumer } from 'kafkajs';
import { MonitorFault, PartitionMonitor } from '../pipeline/partition-monitor.js';
import { inSteps } from './batches.js';
import { type KafkaContext, sourceOf } from './context.js';
import { KAFKA_SINK } from './findings-stage.js';

/**
 * Stored offsets mean something only in the topic that they came from, so a store is tied to it.
 * Returns the partitions in which facts have expired that the store never saw.
 */
export async function bindStore({ store, admin, settings }: KafkaContext): Promise<string[]> {
  const { factsTopic } = settings;
  const origin = await store.origin();
  if (!origin) await store.setOrigin({ kind: 'kafka', name: factsTopic });
  else if (origin.kind === 'files') throw store.refusal('the log of files, not of a Kafka topic');
  else if (origin.name !== factsTopic)
    throw store.refusal(`the log of ${origin.name}, not ${factsTopic}`);

  const stored = await store.offsets();
  const ends = await admin.fetchTopicOffsets(factsTopic);
  const gaps: string[] = [];
  for (const [partition, offset] of stored) {
    const source = sourceOf(factsTopic, partition);
    const end = ends.find((candidate) => candidate.partition === partition);
    if (!end || offset > Number(end.high)) {
      throw store.refusal(
        `more of ${source} than Kafka does, so the topic is not the one it came from`,
      );
    }
    if (offset < Number(end.low))
      gaps.push(`${source} offsets ${offset} to ${Number(end.low) - 1}`);
  }
  return gaps;
}

/**
 * The facts topic to the store. The store alone says where to resume: the group commits nothing,
 * so it can never be ahead of it.
 */
export async function runMonitor(context: KafkaContext, consumer: Consumer): Promise<void> {
  const { store, config } = context;
  const topic = context.settings.factsTopic;
  const monitors = new Map<number, PartitionMonitor>();
  const createMonitor = (partition: number): PartitionMonitor =>
    new PartitionMonitor(partition, {
      store,
      config,
      sinks: [KAFKA_SINK],
      onUnreadable: (offset, reason) => context.skip(sourceOf(topic, partition), offset, reason),
    });

  consumer.on(consumer.events.GROUP_JOIN, async ({ payload }) => {
    monitors.clear();
    // A fetch may get in before the seek. That is harmless: stored facts are passed over.
    const stored = await store.offsets();
    for (const partition of payload.memberAssignment[topic] ?? []) {
      consumer.seek({ topic, partition, offset: String(stored.get(partition) ?? 0) });
    }
  });

  await consumer.run({
    autoCommit: false,
    eachBatch: async (payload) => {
      const { partition } = payload.batch;
      const monitor = monitors.get(partition) ?? createMonitor(partition);
      monitors.set(partition, monitor);
      try {
        await inSteps(payload, (messages) =>
          monitor.append(
            messages.map(({ offset, value }) => ({
              offset: Number(offset),
              body: value?.toString() ?? '',
            })),
          ),
        );
      } catch (error) {
        // Anything else is retried: kafkajs fetches again from the last step that was stored.
        if (error instanceof MonitorFault) context.fail(error);
        throw error;
      }
    },
  });
}
