import { expect, jest, test } from '@jest/globals';
import { FencedError } from '../../services/store/commit.js';
import { entriesOf } from '../history/support.js';
import { contents } from '../store/commits.js';
import {
  appendEach,
  clustersOf,
  END,
  envelope,
  heartbeats,
  inOrder,
  marks,
  monitorOn,
  newStore,
  openRules,
  START,
} from './live-log.js';

const idle = (ms: number) => inOrder(heartbeats('c', START, START + ms), marks(START, START + ms));
const driver = (at: number) => ({
  ...envelope('c', at),
  kind: 'CSIDriver',
  via: 'watch',
  name: 'd',
  attachRequired: true,
});

test('idle marks are written a few times a minute, and the stored clock keeps up', async () => {
  const store = await newStore();
  const writes = [jest.spyOn(store, 'commit'), jest.spyOn(store, 'append')];
  const monitor = monitorOn(store);
  const facts = idle(600_000);
  let behindMs = 0;
  for (const entry of entriesOf(facts)) {
    await monitor.append([entry]);
    expect(await monitor.nextOffset()).toBe(entry.offset + 1);
    const [status] = await clustersOf(store);
    if (status) behindMs = Math.max(behindMs, facts[entry.offset].at - Date.parse(status.clock));
  }
  expect(writes.flatMap(({ mock }) => mock.calls).length).toBeLessThan(facts.length / 20);
  expect(behindMs).toBeLessThanOrEqual(41_000);
});

test('a mark that raises a finding is written at once', async () => {
  const store = await newStore();
  const entries = entriesOf(inOrder(heartbeats('c', START, START + 10_000), marks(START, END)));
  const monitor = monitorOn(store);
  const silentAt = entries.findIndex(({ body }) => JSON.parse(body).at > START + 70_000);
  await appendEach(monitor, entries.slice(0, silentAt));
  expect(await openRules(store, 'c')).toEqual([]);
  await monitor.append([entries[silentAt]]);
  expect(await openRules(store, 'c')).toEqual(['source-silent']);
});

async function withUnwrittenMarks() {
  const store = await newStore();
  const monitor = monitorOn(store);
  const entries = entriesOf([...idle(29_000), driver(START + 29_000)]);
  await appendEach(monitor, entries.slice(0, -1));
  expect((await store.offsets()).get(0)).toBeLessThan(entries.length - 5);
  return { store, monitor, entries };
}

test('unwritten marks go with the next fact, even if its first write fails', async () => {
  const { store, monitor, entries } = await withUnwrittenMarks();
  jest.spyOn(store, 'commit').mockRejectedValueOnce(new Error('disk full'));
  await expect(monitor.append(entries.slice(-1))).rejects.toThrow('disk full');
  expect(await monitor.nextOffset()).toBe(entries.length - 1);
  await monitor.append(entries.slice(-1));
  expect((await contents(store)).facts).toEqual(entries);
});

test('a partition that is given up goes on from what is stored', async () => {
  const { store, monitor } = await withUnwrittenMarks();
  monitor.release();
  expect(await monitor.nextOffset()).toBe((await store.offsets()).get(0));
});

test('unwritten marks do not hide that another writer has moved on', async () => {
  const { store, monitor, entries } = await withUnwrittenMarks();
  await monitorOn(store).append(entries.slice(0, -3));
  await expect(monitor.append(entries)).rejects.toThrow(FencedError);
  expect(await monitor.nextOffset()).toBe(entries.length - 3);
  await monitor.append(entries);
  expect((await contents(store)).facts).toEqual(entries);
});
