import { expect, jest, test } from '@jest/globals';
import { type ConfigInput, configSchema, monitorConfigSchema } from '../../schemas/config.js';
import { Fleet } from '../../services/monitor/index.js';
import { encodeFindings } from '../../services/program/report.js';
import { PartitionMonitor } from '../../services/server/pipeline/partition-monitor.js';
import { replay } from '../../services/server/pipeline/replay.js';
import { decodeConfig, encodeConfig } from '../../services/store/fact-log.js';
import { IN_MEMORY, openStore } from '../../services/store/sqlite.js';
import type { Store } from '../../services/store/store.js';
import { entriesOf } from '../history/support.js';
import { logOf } from '../store/recorded-log.js';
import { marks, START } from './live-log.js';
import { recordingNames } from './program.js';

const monitorOn = (store: Store, config: ConfigInput = {}, onUnreadable = () => {}) =>
  new PartitionMonitor(0, {
    store,
    config: configSchema.parse(config),
    sinks: ['s'],
    onUnreadable,
  });

const outcome = async (store: Store) => ({
  findings: encodeFindings(await store.findings()),
  outbox: await store.undelivered('s', 1000),
});

async function undisturbed(recording: string) {
  const store = await openStore(IN_MEMORY);
  await monitorOn(store).append(await logOf(recording));
  return outcome(store);
}

test.each(recordingNames())('a restart after every fact changes nothing: %s', async (recording) => {
  const store = await openStore(IN_MEMORY);
  for (const entry of await logOf(recording)) await monitorOn(store).append([entry]);
  const expected = await undisturbed(recording);
  expect(await outcome(store)).toEqual(expected);
  expect(encodeFindings(await replay(store))).toBe(expected.findings);
});

test('after a failed commit the same facts are applied again from the stored state', async () => {
  const log = await logOf('stage-fails');
  const store = await openStore(IN_MEMORY);
  const monitor = monitorOn(store);
  await monitor.append(log.slice(0, 10));
  jest.spyOn(store, 'commit').mockRejectedValueOnce(new Error('disk full'));
  await expect(monitor.append(log.slice(10))).rejects.toThrow('disk full');
  await monitor.append(log);
  const { outbox } = await outcome(store);
  expect(outbox.map(({ change }) => change)).toContain('raised');
  expect(await outcome(store)).toEqual(await undisturbed('stage-fails'));
});

test('a monitor that was fenced out goes on from where the other one stopped', async () => {
  const log = await logOf('stage-fails');
  const store = await openStore(IN_MEMORY);
  const stale = monitorOn(store);
  await stale.append(log.slice(0, 10));
  await monitorOn(store).append(log.slice(0, 20));
  await expect(stale.append(log)).rejects.toThrow('another writer');
  await stale.append(log);
  expect(await outcome(store)).toEqual(await undisturbed('stage-fails'));
});

test('an entry that is no fact is reported once and passed', async () => {
  const store = await openStore(IN_MEMORY);
  const onUnreadable = jest.fn();
  const monitor = monitorOn(store, {}, onUnreadable);
  const entries = ['{', '{"kind":"Pod"}'].map((body, offset) => ({ offset, body }));
  await monitor.append(entries);
  await monitor.append(entries);
  expect(onUnreadable.mock.calls).toEqual([
    [0, 'not JSON'],
    [1, expect.stringContaining('not a fact')],
  ]);
  expect((await store.offsets()).get(0)).toBe(2);
});

test('a long run gives the event loop turns as it is read and as it is applied', async () => {
  const store = await openStore(IN_MEMORY);
  const monitor = monitorOn(store);
  await monitor.nextOffset();
  const entries = entriesOf(marks(START, START + 3_000_000));
  let turns = 0;
  let turn = setImmediate(function count() {
    turns++;
    turn = setImmediate(count);
  });
  const applyInTurns = Fleet.prototype.applyInTurns;
  const turnsSeen = new Set<number>();
  const spy = jest.spyOn(Fleet.prototype, 'applyInTurns').mockImplementation(function (...args) {
    turnsSeen.add(turns);
    return applyInTurns.apply(this, args);
  });
  await monitor.append(entries).finally(() => {
    clearImmediate(turn);
    spy.mockRestore();
  });
  expect([...turnsSeen]).toEqual([3, 4, 5]);
});

test('replay follows the timeouts that were in force at each point of the log', async () => {
  const log = await logOf('stage-fails');
  const outcomes = new Set<string>();
  for (let restartAt = 0; restartAt < log.length; restartAt += 4) {
    const store = await openStore(IN_MEMORY);
    await monitorOn(store, { timeouts: { 'mount-stalled': '45s' } }).append(
      log.slice(0, restartAt),
    );
    await monitorOn(store, { timeouts: { 'mount-stalled': '4m' } }).append(log);
    const { findings } = await outcome(store);
    expect(encodeFindings(await replay(store))).toBe(findings);
    outcomes.add(findings);
  }
  expect(outcomes.size).toBeGreaterThan(1);
});

test('a stored config reads back as it was, without the settings that hold secrets', () => {
  const decisive = {
    timeouts: { 'attach-stalled': '1y', 'mount-stalled': '1001ms' },
    drivers: { 'ebs.csi.aws.com': { timeouts: { 'detach-stalled': '7m' } } },
    ignore: { namespaces: ['ci'] },
  };
  const body = encodeConfig(configSchema.parse({ ...decisive, http: { token: 'hunter2' } }));
  expect(body).not.toContain('hunter2');
  expect(decodeConfig(body)).toEqual(monitorConfigSchema.parse(decisive));
});

test('metrics follow the fleet from a commit until the partition is given up', async () => {
  const follow = jest.fn();
  const monitor = new PartitionMonitor(3, {
    store: await openStore(IN_MEMORY),
    config: configSchema.parse({}),
    sinks: [],
    onUnreadable() {},
    metrics: { follow },
  });
  await monitor.append(await logOf('stage-fails'));
  monitor.release();
  expect(follow.mock.calls).toEqual([
    [3, expect.any(Fleet)],
    [3, undefined],
  ]);
});
