// Topics that are missing or not ready, and partitions whose only broker is away.
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import kafkajs from 'kafkajs';
import { type Served, scratch, serve, until } from '../pipeline/program.js';
import { type OwnBroker, PARTITIONS, startOwnBroker } from './broker.js';
import { claim, HOUR_AGO, isReady, logOf, storageClass } from './kafka-support.js';

const TIMEOUT_MS = 300_000;

let broker: OwnBroker;

function useBroker(options: Parameters<typeof startOwnBroker>[0]) {
  beforeAll(async () => {
    broker = await startOwnBroker(options);
  }, TIMEOUT_MS);
  afterAll(() => broker?.stop());
}

/** Names of topics that do not exist yet. */
function newSite() {
  const group = `volstate-test-${randomUUID()}`;
  const [input, facts, findings] = ['input', 'facts', 'findings'].map((name) => `${group}.${name}`);
  const flags = [
    ...['--kafka', broker.address, '--topic', input, '--group', group],
    ...['--facts-topic', facts, '--findings-topic', findings, '--store', scratch('volstate.db')],
  ];

  /** Shows that every stage works: a record goes in, and its finding comes out. */
  async function expectFinding(served: Served, name: string) {
    await until(
      () => `readiness: ${served.output.stderr}`,
      () => {
        served.assertRunning();
        return isReady(served);
      },
    );
    const stall = [storageClass(HOUR_AGO), claim(name, 'Pending', HOUR_AGO)];
    // Without a record of the present, an outage is doubted for a minute, as a jump of the clock is.
    broker.produce(input, [...stall, storageClass(Date.now())], 0);
    await until(
      () => `a finding about ${name}: ${served.output.stderr}`,
      () => {
        served.assertRunning();
        const claims = broker.consume(findings).map(({ value }) => JSON.parse(value).claim);
        return claims.includes(`shop/${name}`);
      },
    );
  }
  return { input, facts, findings, expectFinding, start: () => serve(...flags) };
}

const createdBy = (served: Served) =>
  logOf(served)
    .filter(({ msg }) => /created a topic|topic is new/.test(msg))
    .map(({ topic }) => topic);

describe('on a broker that compacts by default, and creates no topic unasked', () => {
  useBroker({
    properties: { 'auto.create.topics.enable': false, 'log.cleanup.policy': 'compact' },
  });

  test(
    'serve creates its topics with the default partitions, and uncompacted',
    async () => {
      const site = newSite();
      const served = await site.start();
      await site.expectFinding(served, 'stuck');
      const topics = [site.input, site.facts, site.findings, 'volstate.dead-letters'];
      expect(createdBy(served).sort()).toEqual(topics.sort());
      expect(broker.partitionsOf(site.facts)).toHaveLength(PARTITIONS);
      const { resources } = await broker.withAdmin((admin) =>
        admin.describeConfigs({
          includeSynonyms: false,
          resources: topics.map((name) => ({
            type: kafkajs.ConfigResourceTypes.TOPIC,
            name,
            configNames: ['cleanup.policy'],
          })),
        }),
      );
      expect(resources.map(({ configEntries }) => configEntries[0].configValue)).toEqual(
        topics.map(() => 'delete'),
      );
    },
    TIMEOUT_MS,
  );
});

// Kafka lists a new topic's leaders before they have made its logs, and they refuse requests until
// then. With many partitions, that lasts long enough for every start to meet it.
describe('on a broker that is slow to make a topic', () => {
  useBroker({ properties: { 'num.partitions': 100 } });

  test(
    'serve waits for its new topics',
    async () => {
      const site = newSite();
      await site.expectFinding(await site.start(), 'stuck');
    },
    TIMEOUT_MS,
  );
});

describe('among three brokers', () => {
  useBroker({
    nodeCount: 3,
    properties: { 'offsets.topic.replication.factor': 1, 'offsets.topic.num.partitions': 1 },
  });

  /** Asking for any group's offsets makes Kafka create the topic that holds them. */
  async function coordinator() {
    await until(
      () => 'a coordinator',
      () =>
        broker.withAdmin((admin) => admin.fetchOffsets({ groupId: 'any' })).catch(() => undefined),
    );
    return broker.nodes[broker.partitionsOf('__consumer_offsets')[0].leader - 1];
  }

  async function whileAway(node: OwnBroker['nodes'][number], work: () => Promise<void>) {
    await node.shutDown();
    await work().finally(node.start);
  }

  /** Twice the time after which kafkajs gives up looking for a coordinator. */
  const outlastsRetries = (served: Served, since: number) =>
    until(
      () => `serve to keep trying: ${served.output.stderr}`,
      () => {
        served.assertRunning();
        return logOf(served).some(({ time }) => Date.parse(time) > since + 12_000);
      },
    );

  test(
    "someone else's topic with no leader is no matter",
    async () => {
      const { id } = await coordinator();
      const other = broker.nodes.find((node) => node.id !== id);
      const replicaAssignment = [{ partition: 0, replicas: [other.id] }];
      await broker.createTopics(['unrelated'], { replicaAssignment });
      const site = newSite();
      await whileAway(other, async () => {
        await until(
          () => 'the topic to have no leader',
          () => broker.partitionsOf('unrelated')[0].leader === -1,
        );
        const served = await site.start();
        await site.expectFinding(served, 'stuck');
        expect(createdBy(served)).toContain(site.facts);
      });
    },
    TIMEOUT_MS,
  );

  test(
    'serve waits for a group coordinator that is away, at the start and later',
    async () => {
      const [site, node] = [newSite(), await coordinator()];
      let served: Served;
      await whileAway(node, async () => {
        served = await site.start();
        await outlastsRetries(served, Date.now());
        expect(await isReady(served)).toBe(false);
      });
      await site.expectFinding(served, 'first');

      await whileAway(node, async () => {
        await outlastsRetries(served, Date.now());
        expect(await isReady(served)).toBe(false);
      });
      await site.expectFinding(served, 'second');
    },
    TIMEOUT_MS,
  );
});
