// The broker in VOLSTATE_TEST_BROKERS, else a throwaway Apache Kafka.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kafka, logLevel } from 'kafkajs';
import { startCluster } from '../../infra/kafka/cluster.js';

export const PARTITIONS = 4;
const LEADER_POLLS = 300;

export async function withBroker(work) {
  if (spawnSync('kcat', ['-V']).error) throw new Error('this row needs kcat: apt-get install kcat');
  const given = process.env.VOLSTATE_TEST_BROKERS;
  const { address, stop } = given ? { address: given } : await startCluster();
  const kafka = new Kafka({ brokers: address.split(','), logLevel: logLevel.NOTHING });

  /** Appends lines to one partition, gzipped as `collect` does. */
  async function produce(topic, lines, partition = 0) {
    const place = ['-b', address, '-t', topic, '-p', String(partition)];
    const args = [...place, '-P', '-z', 'gzip', '-X', 'linger.ms=50'];
    const kcat = spawn('kcat', args, { stdio: ['pipe', 'ignore', 'inherit'] });
    kcat.stdin.end(lines);
    const [code] = await once(kcat, 'close');
    if (code !== 0) throw new Error(`kcat could not write to ${topic}`);
  }

  async function newTopic() {
    const topic = `volstate-bench-${randomUUID()}`;
    const admin = kafka.admin();
    await admin.connect();
    try {
      const topics = [{ topic, numPartitions: PARTITIONS }];
      await admin.createTopics({ topics, waitForLeaders: false });
      // Its leaders refuse requests until they have made its logs.
      for (let polls = 0; !(await admin.fetchTopicOffsets(topic).catch(() => false)); polls++) {
        assert(polls < LEADER_POLLS, `${topic} has no leaders`);
        await sleep(100);
      }
    } finally {
      await admin.disconnect();
    }
    return topic;
  }

  try {
    return await work({ address, kafka, produce, newTopic });
  } finally {
    await stop?.();
  }
}
