// The stages of the pipeline, on Kafka in memory and virtual time.
import { afterEach, expect, jest, test } from '@jest/globals';
import { IngestStage, MAX_BACKLOG_FACTS } from '../../services/server/stages/ingest-stage.js';
import { Collector, changesOf } from '../simulation/senders.js';
import { INPUT, Site, START_AT } from '../simulation/site.js';

const SECOND = 1000;
const FACTS = 'volstate.facts';

let site: Site;
afterEach(async () => {
  jest.restoreAllMocks();
  await site.close();
});

/** A mount that begins to fail some seconds in, and is `mount-stalled` a minute later. */
function start(instances = 1) {
  site = new Site(0, { timeouts: { 'mount-stalled': '1m' } }, instances);
  const collector = new Collector(site, 'east', 0, changesOf('stage-fails', START_AT + SECOND));
  const [input] = site.kafka.partitions(INPUT);
  return { collector, input, wait: (seconds) => site.scheduler.runFor(seconds * SECOND) };
}

const logged = (text: string) => site.instances[0].logs.filter(({ msg }) => msg.includes(text));
const counted = (metric: string) => site.instances[0].calls.filter(([name]) => name === metric);
const openRules = () =>
  site.readStore(async (store) => (await store.findings({ status: 'open' })).map((f) => f.rule));
const factsOfKind = (kind: string) => site.valuesOf(FACTS).filter((fact) => fact.kind === kind);

test('input that expires unread is reported once, and every facts partition is told', async () => {
  const { input, wait } = start();
  await wait(25);
  const read = input.records.length;
  input.isLate = true;
  await wait(30);
  Object.assign(input, { isLate: false, low: input.records.length });
  await wait(10);
  const records = input.low - read;
  expect(logged('gap: records expired')).toMatchObject([{ firstOffset: read, records }]);
  expect(counted('countGap')).toEqual([['countGap', INPUT, records]]);
  expect(factsOfKind('Gap')).toMatchObject([{ source: 'events/0' }, { source: 'events/0' }]);
});

test.each(['input', 'facts'])(
  'after a gap in the %s, no timer fires until the next list',
  async (lost) => {
    site = new Site(0, { timeouts: { 'attach-stalled': '1m', 'attached-elsewhere': '1m' } });
    const changes = changesOf('healthy-move', START_AT + SECOND);
    const collector = new Collector(site, 'east', 0, changes);
    const moveAt = changes.find(({ object }) => object.message?.startsWith('Multi-Attach')).at;
    await site.scheduler.runUntil(moveAt);
    collector.isCutOff = true;
    await site.scheduler.runUntil(changes.at(-1).at + SECOND);
    const partitions = site.kafka.partitions(lost === 'input' ? INPUT : FACTS);
    for (const partition of partitions) partition.isLate = true;
    collector.isCutOff = false;
    await site.scheduler.runFor(10 * SECOND);
    for (const each of partitions) Object.assign(each, { isLate: false, low: each.records.length });
    await site.scheduler.runFor(400 * SECOND);
    expect(await openRules()).toEqual([]);
    collector.start();
    await site.scheduler.runFor(200 * SECOND);
    expect(await openRules()).toEqual([]);
    expect(counted('countGap')).not.toEqual([]);
  },
);

test('a new group has lost nothing, wherever the topic begins', async () => {
  const { input, wait } = start();
  site.kafka.append(INPUT, { key: null, value: 'gone', partition: 0 });
  input.low = 1;
  await wait(10);
  expect(factsOfKind('Gap')).toEqual([]);
  expect(site.lags.get('ingest events/0')).toBe(0);
});

test('an input topic that was made anew is read from its start', async () => {
  const { collector, wait } = start();
  await wait(100);
  site.kafka.create(INPUT);
  await wait(5);
  collector.start();
  await wait(90);
  expect(logged('ends before its committed offset')).toHaveLength(1);
  expect(await openRules()).toEqual(['mount-stalled']);
});

test('a facts topic that was made anew is refused', async () => {
  const { wait } = start();
  await wait(100);
  site.kafka.create(FACTS);
  await wait(20);
  expect(site.instances[0].failure?.message).toContain('not the one it came from');
});

test('a store that is emptied under it is filled again, with no gap', async () => {
  const { wait } = start();
  await wait(100);
  const before = await site.readStore((store) => store.findings());
  await site.readStore((store) => store.clear());
  await wait(60);
  expect(counted('countGap')).toEqual([]);
  const after = await site.readStore((store) => store.findings());
  expect(after.map(({ id }) => id)).toEqual([before[0].id]);
});

test.each([
  ['a store that reads but cannot write', () => Object.assign(site, { storeFault: 'full' })],
  ['a store that is down', () => Object.assign(site, { storeFault: 'down' })],
  ['brokers that are down', () => Object.assign(site.kafka, { isDown: true })],
])('readiness is off with %s, and comes back', async (_fault, begin) => {
  const { wait } = start();
  await wait(10);
  expect(site.instances[0].isReady).toBe(true);
  begin();
  await wait(45);
  expect(site.instances[0].isReady).toBe(false);
  Object.assign(site, { storeFault: undefined }).kafka.isDown = false;
  await wait(15);
  expect(site.instances[0].isReady).toBe(true);
});

test('a fact too large for the topic is a dead letter, and the monitor hears of the hole', async () => {
  const { collector, wait } = start();
  await wait(5);
  const volumesInUse = Array.from({ length: 5000 }, (_, index) => `${index}`.padEnd(200, 'x'));
  const object = { kind: 'Node', metadata: { name: 'big' }, status: { volumesInUse } };
  collector.write([JSON.stringify({ type: 'ADDED', cluster: 'east', object })]);
  await wait(5);
  expect(factsOfKind('Unreadable')).toMatchObject([{ cluster: 'east', of: 'Node' }]);
  expect(counted('countRecord')).toContainEqual(['countRecord', 'unreadable']);
});

test('a damaged record of no known cluster reaches every facts partition', async () => {
  const { collector, wait } = start();
  collector.write(['{"observedAt":"2026-01-05T00:00:00Z","type":"ADDED","obj']);
  await wait(5);
  expect(factsOfKind('Unreadable')).toMatchObject([{ cluster: '*' }, { cluster: '*' }]);
});

test('ingest slows down while its monitor is far behind, but does not stop', async () => {
  const { noteBacklog } = IngestStage.prototype;
  const backlog = { facts: 0 };
  jest.spyOn(IngestStage.prototype, 'noteBacklog').mockImplementation(function () {
    noteBacklog.call(this, backlog.facts);
  });
  const { collector, wait } = start();
  const lagAfterBurst = async () => {
    await wait(5);
    collector.write(Array(2000).fill('plain text'));
    await wait(5);
    return site.lags.get('ingest events/0');
  };
  expect(await lagAfterBurst()).toBeLessThan(5);
  backlog.facts = MAX_BACKLOG_FACTS + 1;
  expect(await lagAfterBurst()).toBeGreaterThan(1000);
  backlog.facts = 0;
  await wait(120);
  expect(site.lags.get('ingest events/0')).toBe(0);
});
