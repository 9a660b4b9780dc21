// The broker in VOLSTATE_TEST_BROKERS, else librdkafka's mock cluster inside a kcat.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Kafka, logLevel } from 'kafkajs';

async function startMock() {
  const args = ['-b', 'unused', '-X', 'test.mock.num.brokers=1', '-P', '-t', 'idle'];
  const kcat = spawn('kcat', args);
  const address = await new Promise((resolve, reject) => {
    let log = '';
    kcat.stderr.on('data', (text) => {
      log += text;
      const found = /replaced with (\S+:\d+)\s/.exec(log)?.[1];
      if (found) resolve(found);
    });
    kcat.on('close', () => reject(new Error(`the mock cluster did not start: ${log}`)));
  });
  return { address, stop: () => kcat.kill('SIGKILL') };
}

export async function withBroker(work) {
  if (spawnSync('kcat', ['-V']).error) throw new Error('this row needs kcat: apt-get install kcat');
  const given = process.env.VOLSTATE_TEST_BROKERS;
  const { address, stop } = given ? { address: given } : await startMock();
  const kafka = new Kafka({ brokers: address.split(','), logLevel: logLevel.NOTHING });

  /** Appends lines to partition 0, gzipped as `collect` does. */
  async function produce(topic, lines) {
    const args = ['-b', address, '-P', '-t', topic, '-p', '0', '-z', 'gzip', '-X', 'linger.ms=50'];
    const kcat = spawn('kcat', args, { stdio: ['pipe', 'ignore', 'inherit'] });
    kcat.stdin.end(lines);
    const [code] = await once(kcat, 'close');
    if (code !== 0) throw new Error(`kcat could not write to ${topic}`);
  }

  async function newTopic() {
    const topic = `volstate-bench-${randomUUID()}`;
    // The mock cannot be asked to create a topic, but creates any that is used.
    if (!given) spawnSync('kcat', ['-b', address, '-L', '-t', topic]);
    else {
      const admin = kafka.admin();
      await admin.connect();
      await admin.createTopics({ topics: [{ topic }] }).finally(() => admin.disconnect());
    }
    return topic;
  }

  try {
    return await work({ address, kafka, produce, newTopic });
  } finally {
    stop?.();
  }
}
