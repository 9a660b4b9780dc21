import { createRequire } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { rootCause } from '../../services/kafka/kafkajs/errors.js';
import { repairKafkajs } from '../../services/kafka/kafkajs/repairs.js';

const require = createRequire(import.meta.url);
const Runner = require('kafkajs/src/consumer/runner');
const ConsumerGroup = require('kafkajs/src/consumer/consumerGroup');

test('a consumer that stops while a broker comes or goes does not hang its thread', async () => {
  repairKafkajs();
  // A loop that never yields would outlast any timeout, but it logs at every round.
  let lines = 0;
  const logger = {
    namespace: () => logger,
    info() {},
    debug() {
      if (++lines > 1000) throw new TypeError('it loops');
    },
  };
  let nodeIds = [1, 2];
  const answers = new Map<number, (batches: never[]) => void>();
  const crashes: Error[] = [];
  const runner = new Runner({
    logger,
    instrumentationEmitter: { emit() {} },
    onCrash: (error) => crashes.push(error),
    retry: { retries: 3, initialRetryTime: 1 },
    consumerGroup: {
      connect() {},
      joinAndSync() {},
      heartbeat() {},
      leave() {},
      getNodeIds: () => nodeIds,
      fetch: (nodeId) => new Promise((resolve) => answers.set(nodeId, resolve)),
    },
  });
  await runner.start();

  // The first fetcher notices the new broker, and kafkajs waits for the second to end.
  nodeIds = [1, 2, 3];
  answers.get(1)([]);
  await nextTurn();
  const stopped = runner.stop();
  answers.get(2)([]);
  await stopped;
  expect(crashes).toEqual([]);
  expect(lines).toBeLessThan(100);
});

test('a consumer that fails to join again does not go on as if it had', async () => {
  repairKafkajs();
  const logger = { namespace: () => logger, info() {}, debug() {}, warn() {} };
  const refused = Object.assign(new Error('connection refused'), { retriable: true });
  const moved = Object.assign(new Error('moved'), { type: 'NOT_COORDINATOR_FOR_GROUP' });
  const cluster = { getNodeIds: () => [1], findGroupCoordinator: () => Promise.reject(refused) };
  const consumerGroup = new ConsumerGroup({ logger, cluster });
  const outcome = await new Promise((resolve) => {
    const failures = [moved];
    consumerGroup.fetch = async () => {
      if (failures.length > 0) throw failures.pop();
      resolve('it fetches again');
      return new Promise(() => {});
    };
    const runner = new Runner({
      logger,
      consumerGroup,
      instrumentationEmitter: { emit() {} },
      onCrash: (error) => resolve(rootCause(error)),
      retry: { retries: 3, initialRetryTime: 1 },
    });
    runner.running = true;
    runner.scheduleFetchManager();
  });
  expect(outcome).toBe(refused);
});
