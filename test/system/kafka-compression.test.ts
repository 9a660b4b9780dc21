// What `serve` writes under each `kafka.compression`, as Kafka stores it and its Java consumer reads it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { runJava } from '../../infra/kafka/java.js';
import { type OwnBroker, startOwnBroker } from './broker.js';
import { deploy } from './deployment.js';
import { claim, HOUR_AGO, storageClass } from './kafka-support.js';

/** The low byte of a record batch's attributes, whose last three bits are its codec. */
const ATTRIBUTES_AT = 22;

let broker: OwnBroker;
beforeAll(async () => {
  broker = await startOwnBroker({ properties: { 'num.partitions': 1 } });
}, 300_000);
afterAll(() => broker?.stop());

function codecOfFirstBatch(topic: string) {
  const folder = join(broker.nodes[0].dataFolder, `${topic}-0`);
  const segment = readdirSync(folder).find((name) => name.endsWith('.log'));
  return ['none', 'gzip', 'snappy'][readFileSync(join(folder, segment))[ATTRIBUTES_AT] & 7];
}

test.each([
  [undefined, 'gzip'],
  ['snappy', 'snappy'],
  ['none', 'none'],
])('kafka.compression %s writes %s', async (compression, codec) => {
  const time = { settle: '1s', lateness: '1s' };
  const deployment = await deploy(broker, { kafka: { compression }, time });
  const { inputs, facts, findings, deadLetters } = deployment;
  broker.produce(inputs[0], ['{', storageClass(HOUR_AGO), claim('stuck', 'Pending', HOUR_AGO)], 0);
  const served = await deployment.start();
  await deployment.settle(served);
  await served.stop();
  expect([facts, findings, deadLetters].map(codecOfFirstBatch)).toEqual([codec, codec, codec]);

  const finding = await runJava('org.apache.kafka.tools.consumer.ConsoleConsumer', [
    ...['--bootstrap-server', broker.address, '--topic', findings],
    ...['--partition', '0', '--offset', 'earliest', '--max-messages', '1'],
  ]);
  expect(JSON.parse(finding)).toMatchObject({ rule: 'provision-stalled', claim: 'shop/stuck' });
});
