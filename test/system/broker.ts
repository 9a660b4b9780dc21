// Apache Kafka for a test file, and the test's own side of it: kcat, and kafkajs as an admin.
import { execFileSync, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { type Admin, type ITopicConfig, Kafka, logLevel } from 'kafkajs';
import { until } from '../pipeline/program.js';
import { PARTITIONS, startHurriedCluster } from './hurried-cluster.js';
import { tool } from './tools.js';

export { PARTITIONS };

/** HOST:PORT of the brokers to test against, with commas. */
export const GIVEN_BROKERS = process.env.VOLSTATE_TEST_BROKERS || null;

export function clientOf(address: string) {
  const kafka = new Kafka({ brokers: address.split(','), logLevel: logLevel.NOTHING });
  const kcat = (args: string[], input?: string) =>
    execFileSync(tool('kcat'), ['-b', address, '-q', ...args], {
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
      timeout: 90_000,
    });

  async function withAdmin<Result>(work: (admin: Admin) => Promise<Result>) {
    const admin = kafka.admin();
    await admin.connect();
    return work(admin).finally(() => admin.disconnect());
  }

  /** Waits until the leaders answer, which is later than the creation. */
  async function createTopics(topics: readonly string[], settings: Partial<ITopicConfig> = {}) {
    const numPartitions = settings.replicaAssignment ? undefined : PARTITIONS;
    await withAdmin(async (admin) => {
      await admin.createTopics({
        topics: topics.map((topic) => ({ topic, numPartitions, ...settings })),
        waitForLeaders: false,
      });
      for (const topic of topics) {
        await until(
          () => `the leaders of ${topic}`,
          () => admin.fetchTopicOffsets(topic).catch(() => false),
        );
      }
    });
  }

  return {
    address,
    kafka,
    withAdmin,
    createTopics,
    /** Names that no other test uses, with the input topics created. */
    async names(inputSettings: Record<string, string> = {}) {
      const group = `volstate-test-${randomUUID()}`;
      const inputs = [`${group}.a`, `${group}.b`] as const;
      const configEntries = Object.entries(inputSettings).map(([name, value]) => ({ name, value }));
      await createTopics(inputs, { configEntries });
      return {
        group,
        inputs,
        facts: `${group}.facts`,
        findings: `${group}.findings`,
        deadLetters: `${group}.dead`,
      };
    },
    /** The nodes that lead and follow each partition, in the order of the partitions. */
    partitionsOf(topic: string): { leader: number; isrs: { id: number }[] }[] {
      return JSON.parse(kcat(['-L', '-J', '-t', topic])).topics[0].partitions;
    },
    /** Each line is `KEY<tab>VALUE`, or a bare value that goes to a random partition. */
    produce(topic: string, lines: string[], partition = -1) {
      const settings = ['-X', 'sticky.partitioning.linger.ms=0', '-X', 'enable.idempotence=true'];
      const args = ['-P', '-t', topic, '-p', String(partition), '-K', '\t', ...settings];
      kcat(args, `${lines.join('\n')}\n`);
    },
    /** Each file is one value, byte for byte. */
    produceFiles(topic: string, paths: string[]) {
      kcat(['-P', '-t', topic, ...paths]);
    },
    /** One batch in `codec`. Returns librdkafka's log, which names the codec that it really used. */
    produceCompressed(topic: string, lines: string[], codec: string) {
      const settings = ['-X', `compression.codec=${codec}`, '-X', 'linger.ms=200', '-d', 'msg'];
      const args = ['-b', address, '-P', '-t', topic, '-p', '0', ...settings];
      return spawnSync(tool('kcat'), args, { input: `${lines.join('\n')}\n`, encoding: 'utf8' })
        .stderr;
    },
    /** Moves the start of a partition up to `offset`, as retention does. */
    deleteRecordsBefore: (topic: string, partition: number, offset: number) =>
      withAdmin(async (admin) => {
        // kafkajs looks for the leader in the metadata that this loads.
        await admin.fetchTopicOffsets(topic);
        await admin.deleteTopicRecords({ topic, partitions: [{ partition, offset: `${offset}` }] });
      }),
    consume(topic: string) {
      const args = ['-C', '-t', topic, '-o', 'beginning', '-e', '-J', '-X', 'fetch.wait.max.ms=20'];
      const lines = kcat(args).split('\n');
      return lines.filter(Boolean).map((line) => {
        const { partition, offset, ts, key, payload, headers: flat = [] } = JSON.parse(line);
        const headers: Record<string, string> = {};
        for (let index = 0; index < flat.length; index += 2) headers[flat[index]] = flat[index + 1];
        return {
          partition: partition as number,
          offset: offset as number,
          timestamp: ts as number,
          key: key as string,
          value: payload as string,
          headers,
        };
      });
    },
  };
}

/** A cluster whose nodes the test may kill, freeze and look into. It takes `startCluster`'s options. */
export async function startOwnBroker(options?: Parameters<typeof startHurriedCluster>[0]) {
  const cluster = await startHurriedCluster(options);
  return { ...clientOf(cluster.address), ...cluster };
}
export type OwnBroker = Awaited<ReturnType<typeof startOwnBroker>>;

/** The given brokers, else the one that set-up.js started. Other files use it at the same time. */
export const sharedBroker = () =>
  clientOf(GIVEN_BROKERS ?? process.env.VOLSTATE_TEST_SHARED_BROKER);
export type Broker = ReturnType<typeof clientOf>;
