// Input that is unreadable, expired, slow or late.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { type Served, until } from '../pipeline/program.js';
import { type Broker, PARTITIONS, startBroker } from './broker.js';
import { deploy } from './deployment.js';
import { type Front, startFront } from './kafka-front.js';
import { claim, isReady, logOf, metric, storageClass } from './kafka-support.js';

const LARGE_BYTES = 950_000;
const HOUR_AGO = Date.now() - 3_600_000;

/** A held fetch holds up heartbeats too. */
const LONG_SESSION = { kafka: { sessionTimeout: '30s' } };

let broker: Broker;
/** For the tests that rely on the mock's retention, or on a front before its single broker. */
let mock: Broker;
let front: Front;
let fronted: Broker;
beforeAll(async () => {
  broker = await startBroker();
  mock = await startBroker(null);
  front = await startFront(mock.address);
  fronted = { ...mock, address: front.address };
});
afterAll(() => {
  front?.stop();
  return Promise.all([broker?.stop(), mock?.stop()]);
});

const gapsOf = (served: Served) => logOf(served).filter(({ msg }) => msg.startsWith('gap'));
const stalls = async (served: Served) =>
  (await served.findings()).map(({ rule, claim, status }) => `${rule} ${claim} ${status}`);

/** Overfills the 5 MiB that the mock keeps, and returns the first offset that is left. */
function overfill(topic: string) {
  for (let count = 0; count < 8; count++) {
    mock.produce(topic, [storageClass(HOUR_AGO, LARGE_BYTES)], 0);
  }
  return mock.consume(topic)[0].offset;
}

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

test('records that expire while serve is stopped are a gap, even the very first', async () => {
  const deployment = await deploy(mock);
  const [topic] = deployment.inputs;
  const first = await deployment.start();
  await deployment.settle(first);
  await first.stop();
  const low = overfill(topic);
  expect(low).toBeGreaterThan(0);

  const second = await deployment.start();
  await deployment.settle(second);
  expect(gapsOf(second)).toMatchObject([
    { level: 'error', source: `${topic}/0`, firstOffset: 0, lastOffset: low - 1 },
  ]);
  expect(await metric(second, 'volstate_gap_records_total', topic)).toBe(low);
  expect(await deployment.storedRecordFacts()).toHaveLength(8 - low);
});

test('so are records that expire while it runs', async () => {
  const deployment = await deploy(fronted, LONG_SESSION);
  const [topic] = deployment.inputs;
  mock.produce(topic, [storageClass(HOUR_AGO)], 0);
  const served = await deployment.start();
  await deployment.settle(served);
  front.holdFetches(topic);
  await until(() => 'a held fetch', front.isHolding);
  const low = overfill(topic);
  front.release();

  await deployment.settle(served);
  expect(gapsOf(served)).toMatchObject([{ firstOffset: 1, lastOffset: low - 1 }]);
  expect(await metric(served, 'volstate_gap_records_total', topic)).toBe(low - 1);
});

test('a lagging partition holds the clock, so what it goes on to clear is no stall', async () => {
  const deployment = await deploy(fronted, LONG_SESSION);
  const [topic] = deployment.inputs;
  const pending = ['slow', 'stuck'].map((name) => claim(name, 'Pending', HOUR_AGO));
  // The mock gives one batch of each partition to a fetch, and kcat may split what it is given.
  // With one record a batch, three fetches read the first partition, and stop short of the proof.
  for (const record of [storageClass(HOUR_AGO), ...pending]) mock.produce(topic, [record], 0);
  for (const _ of [1, 2, 3, 4]) mock.produce(topic, [storageClass(HOUR_AGO, LARGE_BYTES)], 1);
  mock.produce(topic, [claim('slow', 'Bound', HOUR_AGO + 10_000, HOUR_AGO)], 1);
  front.holdFetches(topic);
  const served = await deployment.start();
  await until(
    () => `three records of each partition: ${served.output.stderr}`,
    async () => {
      if (!front.isHolding()) return false;
      const hasRead = (await metric(served, 'volstate_records_total', 'recognised')) >= 6;
      if (!hasRead) front.passHeld();
      return hasRead;
    },
  );

  // Longer than the 10 s after which a partition that gives nothing is taken to be empty.
  await until(
    () => `marks for the other partition: ${served.output.stderr}`,
    async () => {
      const marks = await deployment.storedMarks();
      const read = marks.filter(({ caughtUp }) => caughtUp.includes(`${topic}/0`));
      return read.some(({ at }) => at > read[0].at + 12_000);
    },
  );
  const marked = (await deployment.storedMarks()).flatMap(({ caughtUp }) => caughtUp);
  expect(marked).not.toContain(`${topic}/1`);
  expect(await metric(served, 'volstate_lag_records', 'ingest', topic, 'partition="1"')).toBe(2);
  expect(await stalls(served)).toEqual([]);

  front.release();
  await deployment.settle(served);
  expect(await stalls(served)).toEqual(['provision-stalled shop/stuck open']);
  expect(await metric(served, 'volstate_lag_records', 'ingest')).toBe(0);
});

test('a backlog that trickles in late raises only the stall that it does not clear', async () => {
  const latenessMs = 5000;
  const deployment = await deploy(broker, {}, latenessMs);
  const [topic] = deployment.inputs;
  const served = await deployment.start();
  await until(
    () => 'the first mark',
    async () => (await deployment.storedMarks()).length > 0,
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
