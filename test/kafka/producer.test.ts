import { createRequire } from 'node:module';
import { expect, test } from '@jest/globals';
import { CompressionTypes } from 'kafkajs';
import { ConfirmingProducer } from '../../services/kafka/kafkajs/producer.js';

const require = createRequire(import.meta.url);
const createProducer = require('kafkajs/src/producer');
const Cluster = require('kafkajs/src/cluster');
const { createErrorFromCode } = require('kafkajs/src/protocol/error');

const NOT_LEADER_OR_FOLLOWER = 6;

/** kafkajs's own producer, which believes that broker 1 leads partition 0 and broker 2 partition 1. */
async function producerOn(leaders: number[]) {
  let believed = [1, 2];
  const logs: string[][] = leaders.map(() => []);
  const brokers = [1, 2].map((nodeId) => ({
    nodeId,
    async produce({ topicData: [{ topic, partitions }] }) {
      if (partitions.some(({ partition }) => leaders[partition] !== nodeId))
        throw createErrorFromCode(NOT_LEADER_OR_FOLLOWER);
      for (const { partition, messages } of partitions)
        logs[partition].push(...messages.map(({ value }) => value));
      const answers = partitions.map(({ partition }) => ({ partition, errorCode: 0 }));
      return { topics: [{ topicName: topic, partitions: answers }] };
    },
  }));
  const cluster = {
    retry: { initialRetryTime: 1 },
    connect() {},
    isConnected: () => true,
    addMultipleTargetTopics() {},
    refreshMetadataIfNecessary() {},
    refreshMetadata() {
      believed = leaders;
    },
    findTopicPartitionMetadata: () =>
      believed.map((leader, partitionId) => ({ partitionId, leader })),
    findLeaderForPartitions: Cluster.prototype.findLeaderForPartitions,
    findBroker: ({ nodeId }) => brokers[nodeId - 1],
  };
  const logger = { namespace: () => logger, debug() {}, error() {} };
  const producer = new ConfirmingProducer({
    producer: (options) => createProducer({ ...options, cluster, logger }),
  });
  await producer.connect();
  return { logs, send: (messages) => producer.send('facts', messages, CompressionTypes.None) };
}

const VALUES = ['a', 'b', 'c', 'd'];

test.each([
  ['a partition', (value, index) => ({ key: null, value, partition: index % 2 })],
  ['a key', (value) => ({ key: value, value })],
  ['neither', (value) => ({ key: null, value })],
])(
  'messages with %s are written once and in order when a leader moves to a broker that has answered',
  async (_, toMessage) => {
    const { logs, send } = await producerOn([1, 1]);
    await send(VALUES.map(toMessage));
    expect(logs.flat().sort()).toEqual(VALUES);
    for (const log of logs) {
      expect(log).not.toEqual([]);
      expect(log).toEqual(log.toSorted());
    }
  },
);

test('a message for a partition that the producer does not know is not taken for written', async () => {
  const { send } = await producerOn([1, 2]);
  await expect(send([{ key: null, value: 'a', partition: 2 }])).rejects.toThrow('facts/2');
});
