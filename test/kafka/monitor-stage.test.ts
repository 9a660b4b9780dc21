import { expect, jest, test } from '@jest/globals';
import { configSchema } from '../../schemas/config.js';
import { runMonitor } from '../../services/kafka/monitor-stage.js';
import { PartitionMonitor } from '../../services/pipeline/partition-monitor.js';
import { Store } from '../../services/store/store.js';
import { until } from '../pipeline/program.js';
import { contents, open } from '../store/commits.js';
import { logOf } from '../store/recorded-log.js';

const config = configSchema.parse({});
const log = await logOf('stage-fails');

const appendAsAnother = (store, entries) =>
  new PartitionMonitor(0, { store, config, sinks: ['kafka'], onUnreadable() {} }).append(entries);

async function undisturbed() {
  const store = await open(':memory:');
  await appendAsAnother(store, log);
  return contents(store);
}

/** The stage, on a stand-in for a consumer of one partition. */
async function startStage(given?) {
  const store = given ?? (await open(':memory:'));
  const stopping = new AbortController();
  const metrics = { follow: jest.fn(), setLag: jest.fn(), countGap: jest.fn() };
  const context = {
    config,
    store,
    settings: config.kafka,
    signal: stopping.signal,
    service: { metrics, sinks: [], setReady: jest.fn() },
    log: { warn: jest.fn(), error: jest.fn() },
    admin: { fetchTopicOffsets: async () => [{ partition: 0, low: '0', high: `${topic.high}` }] },
    onBacklog: jest.fn(),
    fail: jest.fn(() => stopping.abort()),
  };
  const topic = { low: 0, high: 0, position: 0 };
  const handlers = {};
  const consumer = {
    events: { GROUP_JOIN: 'join' },
    on: (event, handler) => Object.assign(handlers, { [event]: handler }),
    run: async (options) => Object.assign(handlers, options),
    seek: ({ offset }) => Object.assign(topic, { position: Number(offset) }),
  };
  const running = runMonitor(context, consumer);

  /** Lets the stage read until it is at `high`. */
  async function readTo(high: number) {
    topic.high = high;
    while (topic.position < high && !stopping.signal.aborted) {
      const entries = log.slice(Math.max(topic.position, topic.low), high);
      topic.position = high;
      const batch = {
        topic: config.kafka.factsTopic,
        partition: 0,
        highWatermark: String(high),
        lastOffset: () => String(high - 1),
        messages: entries.map(({ offset, body }) => ({ offset: String(offset), value: body })),
      };
      await handlers.eachBatch({ batch, heartbeat: async () => {}, resolveOffset() {} });
    }
  }
  const stop = () => {
    stopping.abort();
    return running;
  };
  return { ...context, metrics, topic, handlers, readTo, stop };
}

test('an owner whose state is stale is fenced, reloads and goes on', async () => {
  const stage = await startStage();
  await stage.readTo(10);
  await appendAsAnother(stage.store, log.slice(0, 20));
  await stage.readTo(log.length).finally(stage.stop);
  expect(stage.log.warn.mock.calls).toEqual([
    [expect.anything(), expect.stringContaining('another instance')],
  ]);
  expect(stage.service.setReady.mock.calls).toEqual([[true]]);
  expect(await contents(stage.store)).toEqual(await undisturbed());
});

test('a store restored to an earlier point is filled again, with no gap', async () => {
  const stage = await startStage();
  await stage.readTo(20);
  await stage.store.clear();
  await appendAsAnother(stage.store, log.slice(0, 10));
  await stage.readTo(log.length).finally(stage.stop);
  expect(stage.metrics.countGap).not.toHaveBeenCalled();
  expect(await contents(stage.store)).toEqual(await undisturbed());
});

test('a store that reads but cannot write turns readiness off, and a gap is counted once', async () => {
  const stage = await startStage();
  await stage.readTo(10);
  Object.assign(stage.topic, { low: 15, position: 15 });
  jest.spyOn(stage.store, 'commit').mockRejectedValueOnce(new Error('disk full'));
  await stage.readTo(log.length).finally(stage.stop);
  expect(stage.service.setReady.mock.calls).toEqual([[true], [false], [true]]);
  expect(stage.metrics.countGap.mock.calls).toEqual([[config.kafka.factsTopic, 5]]);
  expect((await contents(stage.store)).facts).toEqual([...log.slice(0, 10), ...log.slice(15)]);
});

test('a topic that was made anew while it ran is refused', async () => {
  const stage = await startStage();
  await stage.readTo(20);
  stage.topic.position = 0;
  await stage.readTo(5).finally(stage.stop);
  expect(stage.fail.mock.calls).toEqual([
    [expect.objectContaining({ message: expect.stringContaining('not the one it came from') })],
  ]);
});

test('a store of its own is loaded before it is ready or any batch comes, and only once', async () => {
  const store = await open(':memory:');
  await appendAsAnother(store, log.slice(0, 20));
  const loads = jest.spyOn(Store.prototype, 'stateRows');
  const stage = await startStage(store);
  expect(stage.service.setReady).not.toHaveBeenCalled();
  await until(
    () => 'readiness',
    () => stage.service.setReady.mock.calls.length > 0,
  );
  expect(loads).toHaveBeenCalledTimes(1);
  await stage.readTo(log.length).finally(stage.stop);
  expect(loads).toHaveBeenCalledTimes(1);
  loads.mockRestore();
  expect(await contents(store)).toEqual(await undisturbed());
});

test('a partition that is lost leaves the metrics', async () => {
  const stage = await startStage();
  await stage.readTo(10);
  stage.handlers.join({ payload: { memberAssignment: { [config.kafka.factsTopic]: [1] } } });
  await stage.stop();
  expect(stage.metrics.follow).toHaveBeenLastCalledWith(0, undefined);
  expect(stage.metrics.setLag).toHaveBeenLastCalledWith(
    'monitor',
    config.kafka.factsTopic,
    0,
    undefined,
  );
});
