// The baseline for `serve`: `consume.js BROKERS TOPIC RECORDS` prints the time from its join to the
// last record.
import { randomUUID } from 'node:crypto';
import { Kafka, logLevel } from 'kafkajs';

const [brokers, topic, expected] = process.argv.slice(2);
const kafka = new Kafka({ brokers: brokers.split(','), logLevel: logLevel.NOTHING });
const consumer = kafka.consumer({ groupId: `volstate-bench-${randomUUID()}` });
let joinedAt;
let records = 0;
consumer.on(consumer.events.GROUP_JOIN, () => {
  joinedAt ??= performance.now();
});
await consumer.connect();
await consumer.subscribe({ topics: [topic], fromBeginning: true });
await consumer.run({
  eachBatch: async ({ batch }) => {
    for (const { value } of batch.messages) JSON.parse(value.toString());
    records += batch.messages.length;
    if (Number(batch.lastOffset()) + 1 < Number(expected)) return;
    const result = JSON.stringify({ records, ms: performance.now() - joinedAt });
    process.stdout.write(result, () => process.exit());
  },
});
