// The kafkajs side of a consumer. The system tests run it against Apache Kafka.
import { EventEmitter } from 'node:events';
import { afterEach, expect, jest, test } from '@jest/globals';
import { kafkaSchema } from '../../schemas/deployment.js';
import { TooLargeError } from '../../services/kafka/broker.js';
import { explain } from '../../services/kafka/kafkajs/broker.js';
import { batchesOf, Member, RECORDS_PER_BATCH } from '../../services/kafka/kafkajs/consumer.js';
import { hideAborted } from '../../services/kafka/kafkajs/repairs.js';
import { UserError } from '../../services/program/user-error.js';

afterEach(() => jest.useRealTimers());

const answer = (type: string) => Object.assign(new Error(type), { type });

function fetched(fetchedOffset: number, offsets: number[], lastOffset = offsets.at(-1)) {
  const messages = offsets.map((offset) => ({ offset: String(offset) }));
  return {
    batch: { topic: 'in', partition: 0, fetchedOffset, messages, lastOffset: () => lastOffset },
    heartbeat: jest.fn(async () => {}),
    resolveOffset: jest.fn(),
    commitOffsetsIfNecessary: jest.fn(),
  };
}

/** A member that has joined, and starts at offset 5. */
async function joined(handle, sessionTimeout = '30s') {
  jest.useFakeTimers();
  const emitter = new EventEmitter();
  const calls = [
    'connect',
    'subscribe',
    'run',
    'disconnect',
    'commitOffsets',
    'pause',
    'resume',
    'seek',
  ];
  const consumer = {
    ...Object.fromEntries(calls.map((name) => [name, jest.fn(async () => {})])),
    events: new Proxy({}, { get: (_target, name) => name }),
    on(name, listener) {
      emitter.on(name, (payload) => listener({ payload }));
      return () => emitter.removeAllListeners(name);
    },
  };
  const context = {
    kafka: { consumer: jest.fn(() => consumer) },
    settings: kafkaSchema.parse({ sessionTimeout }),
    log: { info() {} },
    describe: async () => [{ topic: 'in', partition: 0 }],
  };
  const assign = async () => new Map([['in/0', 5]]);
  const member = new Member(context, { topics: ['in'], commits: true, assign, handle });
  const ended = member.run(new AbortController().signal);
  emitter.emit('GROUP_JOIN', { memberAssignment: { in: [0] } });
  await jest.advanceTimersByTimeAsync(0);
  const [{ eachBatch }] = consumer.run.mock.calls[0];
  return { consumer, ended, eachBatch, options: context.kafka.consumer.mock.calls[0][0] };
}

test('a long fetch is cut into batches with no hole between, whatever compaction took', () => {
  const offsets = Array.from({ length: RECORDS_PER_BATCH + 1 }, (_, index) => 10 + 2 * index);
  const last = offsets.at(-1);
  expect([...batchesOf(fetched(7, offsets, last + 3))]).toMatchObject([
    { fromOffset: 7, nextOffset: last },
    { fromOffset: last, nextOffset: last + 4 },
  ]);
  expect([...batchesOf(fetched(7, [], 9))]).toMatchObject([{ nextOffset: 10, records: [] }]);
});

test('a subscriber may ask for longer batches', () => {
  const offsets = Array.from({ length: 2 * RECORDS_PER_BATCH + 1 }, (_, index) => index);
  const batches = [...batchesOf(fetched(0, offsets), 2 * RECORDS_PER_BATCH)];
  expect(batches.map(({ records }) => records.length)).toEqual([2 * RECORDS_PER_BATCH, 1]);
});

test('a batch from another offset is not handled, and the consumer seeks back', async () => {
  const handle = jest.fn();
  const { consumer, eachBatch } = await joined(handle);
  consumer.seek.mockClear();
  await eachBatch(fetched(9, [9]));
  expect(handle).not.toHaveBeenCalled();
  expect(consumer.seek.mock.calls).toEqual([[{ topic: 'in', partition: 0, offset: '5' }]]);
});

test('a slow batch keeps its heartbeats going, and is committed only when it is done', async () => {
  const { eachBatch } = await joined(() => new Promise((done) => setTimeout(done, 60_000, 7)));
  const payload = fetched(5, [5, 6]);
  const reading = eachBatch(payload);
  await jest.advanceTimersByTimeAsync(59_000);
  expect(payload.heartbeat.mock.calls.length).toBeGreaterThan(59);
  expect(payload.commitOffsetsIfNecessary).not.toHaveBeenCalled();
  await jest.advanceTimersByTimeAsync(1000);
  await reading;
  expect(payload.commitOffsetsIfNecessary).toHaveBeenCalledWith({
    topics: [{ topic: 'in', partitions: [{ partition: 0, offset: '7' }] }],
  });
  expect(jest.getTimerCount()).toBe(0);
});

test('a batch that waits is told of a rebalance, and kafkajs then hears of it too', async () => {
  const { eachBatch } = await joined(
    (_batch, revoked) => new Promise((giveUp) => revoked.addEventListener('abort', () => giveUp())),
  );
  const payload = fetched(5, [5]);
  // A coordinator that has restarted refuses one heartbeat, and then takes the member back unasked.
  payload.heartbeat.mockRejectedValueOnce(answer('NOT_COORDINATOR_FOR_GROUP'));
  const reading = expect(eachBatch(payload)).rejects.toThrow('NOT_COORDINATOR');
  await jest.advanceTimersByTimeAsync(1000);
  await reading;
  expect(payload.commitOffsetsIfNecessary).not.toHaveBeenCalled();
});

test("a subscriber's error ends the member as it is", async () => {
  const thrown = new UserError('refused');
  const { eachBatch, ended } = await joined(() => Promise.reject(thrown));
  await eachBatch(fetched(5, [5]));
  expect(await ended).toEqual({ thrown });
});

test.each([
  ['4s', { sessionTimeout: 4000, heartbeatInterval: 800 }],
  ['30s', { sessionTimeout: 30_000, heartbeatInterval: 3000 }],
])('heartbeats follow a session timeout of %s', async (sessionTimeout, expected) => {
  expect((await joined(jest.fn(), sessionTimeout)).options).toMatchObject(expected);
});

test.each([
  ['GROUP_COORDINATOR_NOT_AVAILABLE', Error],
  ['NOT_LEADER_FOR_PARTITION', Error],
  ['INVALID_TIMESTAMP', Error],
  ['GROUP_AUTHORIZATION_FAILED', UserError],
  ['UNSUPPORTED_FOR_MESSAGE_FORMAT', UserError],
  ['INVALID_SESSION_TIMEOUT', UserError],
  ['MESSAGE_TOO_LARGE', TooLargeError],
])('only a refusal is final: %s', (type, kind) => {
  expect(explain('failed', new Error('wrapped', { cause: answer(type) })).constructor).toBe(kind);
});

test('a fetch that begins inside two aborted transactions delivers neither', () => {
  const record = (offset, producerId, isMarker = false) => ({
    offset: String(offset),
    key: isMarker ? Buffer.alloc(4) : null,
    isControlRecord: isMarker,
    batchContext: { producerId, inTransaction: true },
  });
  const partition = {
    abortedTransactions: [
      { producerId: 'b', firstOffset: '1' },
      { producerId: 'a', firstOffset: '0' },
    ],
    messages: [
      record(5, 'a'),
      record(6, 'b'),
      record(7, 'b', true),
      record(8, 'b'),
      record(9, 'c'),
    ],
  };
  hideAborted(partition);
  const delivered = partition.messages.filter(({ isControlRecord }) => !isControlRecord);
  expect(delivered.map(({ offset }) => offset)).toEqual(['8', '9']);
});
