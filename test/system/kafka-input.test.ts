// Input that is unreadable, expired or late.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { type Served, until } from '../pipeline/program.js';
import { PARTITIONS, sharedBroker } from './broker.js';
import { deploy } from './deployment.js';
import {
  claim,
  freeze,
  gapsOf,
  HOUR_AGO,
  isReady,
  logOf,
  metric,
  stalls,
  storageClass,
} from './kafka-support.js';

const LARGE_BYTES = 950_000;

const broker = sharedBroker();

test('unreadable records go to the dead-letter topic, and reading goes on past them', async () => {
  const deployment = await deploy(broker);
  const [topic] = deployment.inputs;
  const large = `{${'x'.repeat(LARGE_BYTES)}`;
  broker.produce(topic, ['shipper-1\t{"cut off é', large, storageClass(Date.now())], 2);
  const served = await deployment.start();
  await deployment.settle(served);

  const place = { volstate_topic: topic, volstate_partition: '2' };
  const volstate_reason = expect.stringContaining('not valid JSON');
  const letters = broker
    .consume(deployment.deadLetters)
    .sort((a, b) => Number(a.headers.volstate_offset) - Number(b.headers.volstate_offset));
  expect(letters.map(({ key, value, headers }) => [key, value || '', headers])).toEqual([
    ['shipper-1', '{"cut off é', { ...place, volstate_offset: '0', volstate_reason }],
    [
      null,
      '',
      { ...place, volstate_offset: '1', volstate_reason, volstate_omitted_bytes: '950001' },
    ],
  ]);
  expect(await deployment.storedRecordFacts()).toMatchObject([{ line: 2 }]);
  expect(await metric(served, 'volstate_records_total', 'unreadable')).toBe(2);
  expect(await metric(served, 'volstate_records_total', 'recognised')).toBe(1);
  expect(await isReady(served)).toBe(true);
  expect(gapsOf(served)).toEqual([]);
  expect((await served.stop()).code).toBe(0);
  expect(logOf(served).at(-1)).toMatchObject({ msg: 'stopped', signal: 'SIGTERM' });
});

test('records that are deleted while serve is stopped are a gap, even the very first', async () => {
  const deployment = await deploy(broker);
  const [topic] = deployment.inputs;
  const first = await deployment.start();
  await deployment.settle(first);
  await first.stop();
  broker.produce(topic, Array(8).fill(storageClass(HOUR_AGO)), 0);
  await broker.deleteRecordsBefore(topic, 0, 5);

  const second = await deployment.start();
  await deployment.settle(second);
  expect(gapsOf(second)).toMatchObject([
    { level: 'error', source: `${topic}/0`, firstOffset: 0, lastOffset: 4 },
  ]);
  expect(await metric(second, 'volstate_gap_records_total', topic)).toBe(5);
  expect(await deployment.storedFacts()).toContainEqual(
    expect.objectContaining({ kind: 'Gap', source: `${topic}/0` }),
  );
  expect(await deployment.storedRecordFacts()).toMatchObject([
    { line: 5 },
    { line: 6 },
    { line: 7 },
  ]);
});

test('so are records that retention takes while it runs', async () => {
  const mebibyte = String(2 ** 20);
  const inputSettings = { 'segment.bytes': mebibyte, 'retention.bytes': mebibyte };
  const deployment = await deploy(broker, { kafka: { sessionTimeout: '2m' } }, { inputSettings });
  const [topic] = deployment.inputs;
  broker.produce(topic, [storageClass(HOUR_AGO)], 0);
  const served = await deployment.start();
  await deployment.settle(served);
  freeze(served, true);
  // Each fills a segment, and retention leaves the last two.
  for (let offset = 1; offset <= 8; offset++) {
    broker.produce(topic, [storageClass(HOUR_AGO, LARGE_BYTES)], 0);
  }
  await until(
    () => 'retention',
    async () => {
      const ends = await broker.withAdmin((admin) => admin.fetchTopicOffsets(topic));
      return ends.some(({ low }) => low === '7');
    },
  );
  freeze(served, false);

  await deployment.settle(served);
  // A fetch that was waiting at the freeze has brought offset 1.
  const read = (await deployment.storedRecordFacts()).map(({ line }) => line);
  const firstOffset = read.includes(1) ? 2 : 1;
  expect(read.slice(firstOffset)).toEqual([7, 8]);
  expect(gapsOf(served)).toMatchObject([{ firstOffset, lastOffset: 6 }]);
  expect(await metric(served, 'volstate_gap_records_total', topic)).toBe(7 - firstOffset);
}, 180_000);

test('a backlog that trickles in late raises only the stall that it does not clear', async () => {
  const latenessMs = 5000;
  const deployment = await deploy(broker, {}, { latenessMs });
  const [topic] = deployment.inputs;
  const served = await deployment.start();
  await until(
    () => 'the first mark',
    () => deployment.marks().length > 0,
  );

  const pending = ['slow', 'stuck'].map((name) => claim(name, 'Pending', HOUR_AGO));
  broker.produce(topic, [storageClass(HOUR_AGO), ...pending], 0);
  for (const until = Date.now() + 2 * latenessMs; Date.now() < until; await sleep(300)) {
    broker.produce(topic, [storageClass(HOUR_AGO + 1000)], 0);
  }
  broker.produce(topic, [claim('slow', 'Bound', HOUR_AGO + 10_000, HOUR_AGO)], 0);
  await deployment.settle(served);
  expect(await stalls(served)).toEqual(['provision-stalled shop/stuck open']);
});

test('as instances join and die, no mark comes before a record that it vouches for', async () => {
  const deployment = await deploy(broker);
  const [topic] = deployment.inputs;
  const sent: { source: string; line: number; at: number }[] = [];
  const sendUntil = (what: string, done: () => boolean) =>
    until(
      () => what,
      async () => {
        const [partition, line] = [sent.length % PARTITIONS, Math.floor(sent.length / PARTITIONS)];
        broker.produce(topic, [storageClass(Date.now())], partition);
        sent.push({ source: `${topic}/${partition}`, line, at: Date.now() });
        await sleep(200);
        return done();
      },
    );
  const hasHeld = (served: Served, partitions: number) =>
    logOf(served).some(
      (line) =>
        line.partitions?.[topic]?.length === partitions &&
        Date.now() - Date.parse(line.time) > 3000,
    );

  const first = await deployment.start();
  await sendUntil('the first instance to read alone', () => hasHeld(first, PARTITIONS));
  const second = await deployment.start('--store', `${deployment.store}.second`);
  await sendUntil('the two to share', () => hasHeld(second, PARTITIONS / 2));
  await first.stop('SIGKILL');
  await sendUntil('the second to take over', () => hasHeld(second, PARTITIONS));

  const log = await until(
    () => 'every partition to be marked past the last record',
    () => {
      const messages = broker.consume(deployment.facts);
      const { partition } = messages.find(({ key }) => key === 'default');
      const facts = messages
        .filter((message) => message.partition === partition)
        .map(({ value }) => JSON.parse(value));
      const last = facts.findLast(({ kind }) => kind === 'CaughtUp');
      return last.at > sent.at(-1).at && last.caughtUp.length === last.inputs.length && facts;
    },
  );
  const overtaken = sent.filter(({ source, line, at }) => {
    const fact = log.findIndex((each) => each.source === source && each.line === line);
    const mark = log.findIndex((each) => each.caughtUp?.includes(source) && each.at > at);
    return fact < 0 || mark < fact;
  });
  expect(overtaken).toEqual([]);
  expect([...gapsOf(first), ...gapsOf(second)]).toEqual([]);
});
