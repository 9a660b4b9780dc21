import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Kafka, logLevel } from 'kafkajs';
import { tool } from './tools.js';

/** What the mock gives to a topic that it creates. */
export const PARTITIONS = 4;

/** librdkafka's mock cluster, which lives inside a kcat for as long as its stdin is open. */
export async function startMock() {
  // kcat insists on a broker; the mock's own address replaces it.
  const kcat = spawn(tool('kcat'), [
    '-b',
    'unused',
    '-X',
    'test.mock.num.brokers=1',
    '-P',
    '-t',
    'idle',
  ]);
  const exited = once(kcat, 'close');
  const address = await new Promise<string>((resolve, reject) => {
    let log = '';
    kcat.stderr.on('data', (text) => {
      log += text;
      const found = /replaced with (\S+:\d+)\s/.exec(log)?.[1];
      if (found) resolve(found);
    });
    exited.then(() => reject(new Error(`the mock cluster did not start: ${log}`)), reject);
  });
  const stop = async () => {
    kcat.kill('SIGKILL');
    await exited;
  };
  /** A frozen broker keeps its connections, and answers nothing. */
  const freeze = (isFrozen: boolean) => kcat.kill(isFrozen ? 'SIGSTOP' : 'SIGCONT');
  return { address, stop, freeze };
}

async function createTopicsOn(address: string, topics: readonly string[]) {
  const admin = new Kafka({ brokers: address.split(','), logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  try {
    const { brokers, controller } = await admin.describeCluster();
    // A mock has no controller to ask, but creates any topic that is used.
    if (!brokers.some(({ nodeId }) => nodeId === controller)) return;
    await admin.createTopics({
      topics: topics.map((topic) => ({ topic, numPartitions: PARTITIONS })),
    });
  } finally {
    await admin.disconnect();
  }
}

/** HOST:PORT of the brokers to test against, with commas. */
export const GIVEN_BROKERS = process.env.VOLSTATE_TEST_BROKERS || null;

/** The given brokers, else a mock. kcat is the client on the test's side. */
export async function startBroker(given: string | null = GIVEN_BROKERS) {
  const { address, stop } = given ? { address: given, stop: async () => {} } : await startMock();
  const kcat = (args: string[], input?: string) =>
    execFileSync(tool('kcat'), ['-b', address, '-q', ...args], {
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });

  return {
    address,
    stop,
    createTopics: (topics: string[]) => createTopicsOn(address, topics),
    /** Names that no other test uses, with the input topics created. */
    async names() {
      const group = `volstate-test-${randomUUID()}`;
      const inputs = [`${group}.a`, `${group}.b`] as const;
      await createTopicsOn(address, inputs);
      return {
        group,
        inputs,
        facts: `${group}.facts`,
        findings: `${group}.findings`,
        deadLetters: `${group}.dead`,
      };
    },
    /** Each line is `KEY<tab>VALUE`, or a bare value that goes to a random partition. */
    produce(topic: string, lines: string[], partition = -1) {
      kcat(
        [
          '-P',
          '-t',
          topic,
          '-p',
          String(partition),
          '-K',
          '\t',
          '-X',
          'sticky.partitioning.linger.ms=0',
        ],
        `${lines.join('\n')}\n`,
      );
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
    consume(topic: string) {
      const lines = kcat(['-C', '-t', topic, '-o', 'beginning', '-e', '-J']).split('\n');
      return lines.filter(Boolean).map((line) => {
        const { partition, offset, key, payload, headers: flat = [] } = JSON.parse(line);
        const headers: Record<string, string> = {};
        for (let index = 0; index < flat.length; index += 2) headers[flat[index]] = flat[index + 1];
        return {
          partition: partition as number,
          offset: offset as number,
          key: key as string,
          value: payload as string,
          headers,
        };
      });
    },
  };
}
export type Broker = Awaited<ReturnType<typeof startBroker>>;
