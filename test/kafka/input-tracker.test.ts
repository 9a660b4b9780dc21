import { EventEmitter } from 'node:events';
import { afterEach, expect, jest, test } from '@jest/globals';
import { InputTracker } from '../../services/kafka/input-tracker.js';

afterEach(() => jest.useRealTimers());

/** A tracker on one input partition, whose offsets the test moves. */
function track(offsets: { committed: number; low: number; high: number }) {
  const emitter = new EventEmitter();
  const consumer = {
    events: new Proxy({}, { get: (_target, name) => name }),
    on: (name, listener) => emitter.on(name, (payload) => listener({ payload })),
    pause: jest.fn(),
    resume: jest.fn(),
    seek: jest.fn(),
  };
  const partitions = [{ partitionId: 0, leader: 1 }];
  const admin = {
    fetchOffsets: jest.fn(async () => [
      { topic: 'in', partitions: [{ partition: 0, offset: offsets.committed }] },
    ]),
    fetchTopicMetadata: async ({ topics }) => ({
      topics: topics.map((name) => ({ name, partitions })),
    }),
    fetchTopicOffsets: async () => [{ partition: 0, ...offsets }],
  };
  const [marks, errors] = [[], []];
  const metrics = { setLag: jest.fn(), countGap: jest.fn() };
  const context = {
    admin,
    producer: { send: async ({ messages }) => marks.push(...messages) },
    settings: { topics: ['in'], factsTopic: 'facts' },
    log: { error: (fields) => errors.push(fields) },
    metrics,
  };
  const tracker = new InputTracker(context, consumer, 'group');
  const join = (assigned = [0]) =>
    emitter.emit('GROUP_JOIN', { memberAssignment: { in: assigned } });
  const read = (fetchedOffset: number, first: number, last: number, produced = last) => {
    const messages = [first, last].map((offset) => ({ offset }));
    const batch = { topic: 'in', partition: 0, fetchedOffset, messages, lastOffset: () => last };
    tracker.batchFetched(batch);
    tracker.stepProduced(batch, messages.slice(0, produced === last ? 2 : 1));
  };
  join();
  return { tracker, consumer, admin, emitter, metrics, marks, errors, offsets, join, read };
}

const gap = (firstOffset: number, lastOffset: number) => ({
  source: 'in/0',
  firstOffset,
  lastOffset,
  records: lastOffset - firstOffset + 1,
});

test('an expired committed offset is reported once, before anything is fetched', async () => {
  const { tracker, consumer, errors, metrics, read } = track({ committed: 5, low: 20, high: 30 });
  expect(consumer.pause).toHaveBeenCalled();
  expect(consumer.resume).not.toHaveBeenCalled();
  await tracker.sendMarks();
  expect(consumer.seek).toHaveBeenCalledWith({ topic: 'in', partition: 0, offset: '20' });
  expect(consumer.resume).toHaveBeenCalled();
  read(20, 20, 29);
  await tracker.sendMarks();
  expect(errors).toEqual([gap(5, 19)]);
  expect(metrics.countGap.mock.calls).toEqual([['in', 15]]);
});

test('a new group has lost nothing, and commits where it starts', async () => {
  const { tracker, consumer, errors } = track({ committed: -1, low: 20, high: 20 });
  await tracker.sendMarks();
  expect(errors).toEqual([]);
  expect(consumer.seek).toHaveBeenCalledWith({ topic: 'in', partition: 0, offset: '20' });
});

test('a topic made anew is reported and read from its start', async () => {
  const { tracker, consumer, errors } = track({ committed: 50, low: 0, high: 7 });
  await tracker.sendMarks();
  expect(errors).toEqual([{ source: 'in/0', committed: 50, end: 7 }]);
  expect(consumer.seek).toHaveBeenCalledWith({ topic: 'in', partition: 0, offset: '0' });
});

test('a jump while reading is a gap; a compacted hole and a retried step are not', async () => {
  const { tracker, errors, read } = track({ committed: 0, low: 0, high: 99 });
  await tracker.sendMarks();
  read(0, 4, 9);
  read(10, 10, 19, 10);
  read(11, 11, 19);
  expect(errors).toEqual([]);
  read(50, 50, 59);
  expect(errors).toEqual([gap(20, 49)]);
});

test('records that expire while their batch is in hand are neither lost nor marked yet', async () => {
  const { tracker, offsets, errors, marks, read } = track({ committed: 0, low: 0, high: 10 });
  await tracker.sendMarks();
  offsets.low = 10;
  await tracker.sendMarks();
  expect(marks).toEqual([]);
  read(0, 0, 9);
  await tracker.sendMarks();
  expect(marks).toHaveLength(1);
  expect(errors).toEqual([]);
});

test('a partition that expires whole is a gap, though no batch ever comes', async () => {
  jest.useFakeTimers();
  const { tracker, offsets, errors, marks, emitter } = track({ committed: 3, low: 0, high: 10 });
  for (let second = 0; second < 13; second++) {
    await tracker.sendMarks();
    offsets.low = 10;
    emitter.emit('FETCH', { nodeId: '1' });
    jest.advanceTimersByTime(1000);
  }
  expect(errors).toEqual([gap(3, 9)]);
  expect(marks).not.toEqual([]);
});

test('offsets read before a rebalance are not used after it', async () => {
  const { tracker, offsets, errors, marks, join, read } = track({ committed: 5, low: 0, high: 30 });
  const overtaken = tracker.sendMarks();
  offsets.committed = 20;
  join();
  await overtaken;
  await tracker.sendMarks();
  expect(marks).toEqual([]);
  read(20, 20, 29);
  await tracker.sendMarks();
  expect(marks).toHaveLength(1);
  expect(errors).toEqual([]);
});

test('a partition that goes to another instance takes its marks and its lag along', async () => {
  const { tracker, metrics, marks, join, read } = track({ committed: 4, low: 0, high: 10 });
  await tracker.sendMarks();
  expect(metrics.setLag).toHaveBeenLastCalledWith('ingest', 'in', 0, 6);
  join([]);
  read(4, 4, 9);
  await tracker.sendMarks();
  expect(metrics.setLag).toHaveBeenLastCalledWith('ingest', 'in', 0, undefined);
  expect(marks).toEqual([]);
});
