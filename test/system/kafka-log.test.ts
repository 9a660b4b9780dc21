// What Kafka's log can hold besides plain records: transactions, holes, its own times, and codecs.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Partitioners } from 'kafkajs';
import { KAFKA_VERSION, runJava } from '../../infra/kafka/java.js';
import { type Served, until } from '../pipeline/program.js';
import { type OwnBroker, startOwnBroker } from './broker.js';
import { type Deployment, deploy } from './deployment.js';
import { claim, gapsOf, HOUR_AGO, metric, stalls, storageClass } from './kafka-support.js';

const TIMEOUT_MS = 300_000;

/** In the order of their numbers in a batch's attributes. */
const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];

/** It moved to another package in 4.0. */
const CONSOLE_PRODUCER = KAFKA_VERSION.startsWith('3.')
  ? 'kafka.tools.ConsoleProducer'
  : 'org.apache.kafka.tools.ConsoleProducer';

let broker: OwnBroker;
beforeAll(async () => {
  broker = await startOwnBroker();
}, TIMEOUT_MS);
afterAll(() => broker?.stop());

/** The headers of the record batches in the broker's own files, segment by segment. */
function segmentsOf(topic: string, partition: number) {
  const folder = join(broker.nodes[0].dataFolder, `${topic}-${partition}`);
  const files = readdirSync(folder).filter((name) => name.endsWith('.log'));
  return files.sort().map((name) => {
    const batches = [];
    let rest = readFileSync(join(folder, name));
    for (; rest.length > 0; rest = rest.subarray(12 + rest.readInt32BE(8))) {
      batches.push({ codec: CODECS[rest.readInt16BE(21) & 7], records: rest.readInt32BE(57) });
    }
    return batches;
  });
}

async function offsetsRead(deployment: Deployment, source: string) {
  const facts = await deployment.storedRecordFacts();
  return facts.filter((fact) => fact.source === source).map(({ line }) => line);
}

async function expectNothingLost(served: Served) {
  expect(gapsOf(served)).toEqual([]);
  expect(await metric(served, 'volstate_lag_records', 'ingest')).toBe(0);
  expect(await metric(served, 'volstate_records_total', 'unreadable')).toBe(0);
}

/** Writes to partition 0 in a transaction, and returns the function that ends it. */
async function beginTransaction(topic: string, values: string[]) {
  const producer = broker.kafka.producer({
    transactionalId: randomUUID(),
    transactionTimeout: TIMEOUT_MS,
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  const transaction = await producer.transaction();
  await transaction.send({ topic, messages: values.map((value) => ({ partition: 0, value })) });
  return async (how: 'commit' | 'abort') => {
    const countBatches = () => segmentsOf(topic, 0).flat().length;
    const before = countBatches();
    await transaction[how]().finally(() => producer.disconnect());
    // Kafka answers first and writes the marker later, so the next record could take its offset.
    await until(
      () => `the ${how} marker`,
      () => countBatches() > before,
    );
  };
}

test(
  'aborted records count for nothing, at the start, in the middle or at the end',
  async () => {
    const deployment = await deploy(broker);
    const [topic] = deployment.inputs;
    const write = async (how: 'commit' | 'abort', ...values: string[]) =>
      (await beginTransaction(topic, values))(how);
    const falseProof = claim('stuck', 'Bound', HOUR_AGO + 10_000, HOUR_AGO);
    await write('abort', claim('imagined', 'Pending', HOUR_AGO));
    await write('commit', storageClass(HOUR_AGO), claim('stuck', 'Pending', HOUR_AGO));
    await write('abort', falseProof);
    await write('commit', storageClass(HOUR_AGO));
    const served = await deployment.start();
    await deployment.settle(served);
    await write('abort', falseProof);
    await deployment.settle(served);

    expect(await offsetsRead(deployment, `${topic}/0`)).toEqual([2, 3, 7]);
    expect(await stalls(served)).toEqual(['provision-stalled shop/stuck open']);
    await expectNothingLost(served);
  },
  TIMEOUT_MS,
);

test(
  'nor do they when the transactions of several producers overlap',
  async () => {
    const deployment = await deploy(broker);
    const [topic] = deployment.inputs;
    const begin = (name: string) =>
      beginTransaction(topic, [storageClass(HOUR_AGO), claim(name, 'Pending', HOUR_AGO)]);
    // Kafka lists aborted transactions in the order in which they ended.
    const [outer, kept, inner] = [await begin('outer'), await begin('kept'), await begin('inner')];
    await inner('abort');
    await kept('commit');
    await outer('abort');

    const served = await deployment.start();
    await deployment.settle(served);
    expect(await offsetsRead(deployment, `${topic}/0`)).toEqual([2, 3]);
    expect(await stalls(served)).toEqual(['provision-stalled shop/kept open']);
    await expectNothingLost(served);
  },
  TIMEOUT_MS,
);

test(
  'an open transaction holds the clock and is not passed over, and counts once it commits',
  async () => {
    const deployment = await deploy(broker);
    const [topic] = deployment.inputs;
    const pending = ['slow', 'stuck'].map((name) => claim(name, 'Pending', HOUR_AGO));
    broker.produce(topic, [storageClass(HOUR_AGO), ...pending], 0);
    const end = await beginTransaction(topic, [claim('slow', 'Bound', HOUR_AGO + 9000, HOUR_AGO)]);
    broker.produce(topic, [storageClass(HOUR_AGO + 10_000)], 0);
    const served = await deployment.start();
    try {
      // Longer than any wait after which a partition that gives nothing is taken to be empty.
      await until(
        () => `15 s of marks for the other partitions: ${served.output.stderr}`,
        () => {
          const marks = deployment.marks();
          return marks.some(({ at }) => at > marks[0].at + 15_000);
        },
      );
      expect(await offsetsRead(deployment, `${topic}/0`)).toEqual([0, 1, 2]);
      expect(await stalls(served)).toEqual([]);
      expect(await metric(served, 'volstate_lag_records', 'ingest', topic)).toBe(2);
    } finally {
      await end('commit');
    }

    await deployment.settle(served);
    expect(await offsetsRead(deployment, `${topic}/0`)).toEqual([0, 1, 2, 3, 4]);
    expect(await stalls(served)).toEqual(['provision-stalled shop/stuck open']);
    await expectNothingLost(served);
  },
  TIMEOUT_MS,
);

test(
  'a compacted topic is read to its end, past holes and empty batches',
  async () => {
    const inputSettings = {
      'cleanup.policy': 'compact',
      'segment.bytes': String(2 ** 20),
      'min.cleanable.dirty.ratio': '0',
    };
    const deployment = await deploy(broker, {}, { inputSettings });
    const [topic] = deployment.inputs;
    // No two of these fit in a segment. A fetch never goes past the end of one.
    const large = (key: string) => `${key}\t${storageClass(HOUR_AGO, 600_000)}`;
    const pending = (name: string) => `${name}\t${claim(name, 'Pending', HOUR_AGO)}`;
    // Each is its producer's last batch, which the cleaner keeps even when it has emptied it.
    const batches = [
      [[large('a'), pending('b'), pending('kept')], [pending('b')], [large('b')], [large('c')]],
      [[large('a')], [large('a')], [large('c')], [pending('last')]],
    ];
    for (const [partition, own] of batches.entries()) {
      for (const lines of own) broker.produce(topic, lines, partition);
    }
    await until(
      () => 'the cleaner to leave an empty batch at the end of each first segment',
      () => {
        try {
          return [0, 1].every((partition) => segmentsOf(topic, partition)[0].at(-1).records === 0);
        } catch {
          // It was swapping the files.
          return false;
        }
      },
    );

    const served = await deployment.start();
    await deployment.settle(served);
    expect(await offsetsRead(deployment, `${topic}/0`)).toEqual([0, 2, 4, 5]);
    expect(await offsetsRead(deployment, `${topic}/1`)).toEqual([1, 2, 3]);
    expect((await stalls(served)).sort()).toEqual([
      'provision-stalled shop/kept open',
      'provision-stalled shop/last open',
    ]);
    await expectNothingLost(served);
  },
  TIMEOUT_MS,
);

test(
  "a record with no time of its own takes the producer's, or under LogAppendTime the broker's",
  async () => {
    const deployment = await deploy(broker);
    const [created] = deployment.inputs;
    const appended = `${deployment.group}.appended`;
    const configEntries = [{ name: 'message.timestamp.type', value: 'LogAppendTime' }];
    await broker.createTopics([appended], { configEntries });
    const value = JSON.stringify(JSON.parse(storageClass(0)).object);
    const messages = [0, 1000].map((ms) => ({
      partition: 0,
      value,
      timestamp: `${HOUR_AGO + ms}`,
    }));
    const producer = broker.kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    const sentAt = Date.now();
    await producer
      .sendBatch({ topicMessages: [created, appended].map((topic) => ({ topic, messages })) })
      .finally(() => producer.disconnect());
    const [{ timestamp: appendedAt }] = broker.consume(appended);
    expect(appendedAt).toBeGreaterThanOrEqual(sentAt);

    const served = await deployment.start('--topic', appended, '--topic', created);
    await deployment.settle(served);
    const facts = await deployment.storedRecordFacts();
    const timesIn = (topic: string) =>
      facts.filter(({ source }) => source === `${topic}/0`).map(({ at }) => at);
    expect(timesIn(created)).toEqual([HOUR_AGO, HOUR_AGO + 1000]);
    expect(timesIn(appended)).toEqual([appendedAt, appendedAt]);
  },
  TIMEOUT_MS,
);

test(
  "each codec of Kafka's own Java producer is read in full",
  async () => {
    const deployment = await deploy(broker);
    const [topic] = deployment.inputs;
    const codecs = CODECS.slice(1);
    const count = 300;
    for (const codec of codecs) {
      // A batch of them fills several blocks of each codec.
      const filler = Array.from({ length: count - 1 }, (_, ms) => storageClass(HOUR_AGO + ms, 999));
      const lines = [...filler, claim(codec, 'Pending', HOUR_AGO + count)];
      const flags = ['--bootstrap-server', broker.address, '--topic', topic];
      const batching = [
        '--compression-codec',
        codec,
        '--batch-size',
        '900000',
        '--timeout',
        '5000',
      ];
      await runJava(CONSOLE_PRODUCER, [...flags, ...batching], {
        input: `${lines.join('\n')}\n`,
      });
    }
    const batches = broker.partitionsOf(topic).flatMap((_, at) => segmentsOf(topic, at).flat());
    expect(new Set(batches.map(({ codec }) => codec))).toEqual(new Set(codecs));

    const served = await deployment.start();
    await deployment.settle(served);
    expect(await deployment.storedRecordFacts()).toHaveLength(codecs.length * count);
    expect((await stalls(served)).sort()).toEqual(
      codecs.map((codec) => `provision-stalled shop/${codec} open`).sort(),
    );
    await expectNothingLost(served);
  },
  TIMEOUT_MS,
);
