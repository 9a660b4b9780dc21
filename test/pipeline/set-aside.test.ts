import { describe, expect, jest, test } from '@jest/globals';
import { sql } from 'kysely';
import { encodeFindings } from '../../services/program/report.js';
import { replay, replayPartition } from '../../services/server/pipeline/replay.js';
import { entriesOf, everyVolume } from '../history/support.js';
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
  outcomeOf,
  START,
  stalledCluster,
} from './live-log.js';

const bug = () => {
  throw new TypeError('injected');
};

async function run(facts, observer?, feed = appendEach) {
  const store = await newStore();
  const metrics = { follow: jest.fn(), countSetAside: jest.fn() };
  const log = { error: jest.fn() };
  const loads = jest.spyOn(store, 'atomically');
  await feed(monitorOn(store, { observer, metrics, log }), entriesOf(facts));
  return {
    store,
    loads: loads.mock.calls.length,
    counted: metrics.countSetAside.mock.calls.length,
    logged: log.error.mock.calls.flatMap(([fields]) => (fields.setAside ? fields : [])),
  };
}

const claim = (name: string, at: number) => ({
  ...envelope('bad', at),
  ...{ kind: 'PersistentVolumeClaim', via: 'watch', name, namespace: 'n', phase: 'Bound' },
});
const isPoisoned = (volume) => volume.claims.some(({ name }) => name.startsWith('poison'));
const onReconcile = { reconciled: ({ volume }) => isPoisoned(volume) && bug() };
const both = inOrder(stalledCluster('bad'), stalledCluster('good'), marks(START, END, 5000));

describe.each([
  {
    when: 'as it leaves the inbox',
    poison: claim('poison', START + 23_000),
    observer: { changed: (_cache, volume) => isPoisoned(volume) && bug() },
    blamed: 'waiting',
  },
  {
    when: 'as the next heartbeat reconciles its volume',
    poison: claim('poison', START + 23_000),
    observer: onReconcile,
    blamed: 'waiting',
  },
  {
    when: 'only after it has been stored in the state',
    poison: claim('poison', START + 20_000),
    observer: onReconcile,
    blamed: 'volumes',
  },
])('a fact that makes the monitor throw $when', ({ poison, observer, blamed }) => {
  const facts = inOrder([poison, claim('innocent', poison.at)], both);

  test('is set aside, counted and logged, and all else is reconciled', async () => {
    const { store, counted, logged } = await run(facts, observer);
    expect(await openRules(store, 'bad')).toEqual(['mount-stalled']);
    expect((await outcomeOf(store)).findings).toBe(
      (await outcomeOf((await run(both)).store)).findings,
    );
    const claims = (await everyVolume(store)).map(({ volume }) => volume.claim);
    expect(claims).toContain('n/innocent');
    expect(claims).not.toContain('n/poison');
    expect(counted).toBe(1);
    expect(logged).toMatchObject([
      {
        cluster: 'bad',
        error: expect.stringContaining('TypeError: injected'),
        setAside: { [blamed]: [blamed === 'waiting' ? facts.indexOf(poison) : expect.any(Number)] },
      },
    ]);
  });

  test('gives the same in one run, with restarts, in a replay and in a rebuilt history', async () => {
    const { store } = await run(facts, observer);
    const expected = { ...(await outcomeOf(store)), volumes: await everyVolume(store) };
    const whole = await run(facts, observer, (monitor, entries) => monitor.append(entries));
    const restarted = await newStore();
    for (const entry of entriesOf(facts)) await monitorOn(restarted, { observer }).append([entry]);
    expect(await outcomeOf(whole.store)).toEqual(await outcomeOf(store));
    expect(await outcomeOf(restarted)).toEqual(await outcomeOf(store));
    expect(encodeFindings(await replay(store))).toBe(expected.findings);

    for (const table of ['clusters', 'volumes', 'volume_history', 'volume_merges'])
      await store.read((db) => sql`delete from ${sql.table(table)}`.execute(db));
    await monitorOn(store).nextOffset();
    expect(await everyVolume(store)).toEqual(expected.volumes);
  });
});

test('a volume that throws only when its timer is due is passed over, and the rest go on', async () => {
  const observer = {
    reconciled: ({ cache, volume, hadFacts }) =>
      cache.cluster === 'bad' &&
      !hadFacts &&
      volume.claims[0] &&
      volume.mounts[0]?.findings &&
      bug(),
  };
  const { store, counted } = await run(both, observer);
  expect(counted).toBeGreaterThan(0);
  expect(await openRules(store, 'good')).toEqual(['mount-stalled']);
  const [bad, good] = await clustersOf(store);
  expect(bad.clock).toBe(good.clock);
  expect(encodeFindings(await replay(store))).toBe((await outcomeOf(store)).findings);
});

const listOf = (kind: string, at: number, items) => [
  { ...envelope('bad', at), kind: 'List', of: kind, phase: 'start' },
  ...items,
  { ...envelope('bad', at), kind: 'List', of: kind, phase: 'end' },
];

test('a volume that throws whenever a list has all of them reconciled does not halt its cluster', async () => {
  const lists = [0, 40_000].flatMap((afterMs) => {
    const at = START - 100_000 + afterMs;
    return listOf('PersistentVolumeClaim', at, [claim('poison', at), claim('innocent', at)]);
  });
  const facts = inOrder(lists, heartbeats('bad', START - 110_000, START), both);
  const { store, logged } = await run(facts, onReconcile);
  expect(logged.filter(({ isHalted }) => isHalted)).toEqual([]);
  expect(await openRules(store, 'bad')).toContain('mount-stalled');
  expect(encodeFindings(await replay(store))).toBe((await outcomeOf(store)).findings);
});

test('an item that is set aside is not taken as deleted by its list', async () => {
  const lists = [3000, 43_000].flatMap((afterMs) =>
    listOf('PersistentVolumeClaim', START + afterMs, [
      { ...claim('data', START + afterMs), version: afterMs, capacityBytes: afterMs },
    ]),
  );
  const facts = inOrder(lists, heartbeats('bad', START - 10_000, START + 120_000));
  const observer = { changed: (_cache, _volume, at) => facts[at].version === 43_000 && bug() };
  const { store, logged } = await run(facts, observer);
  expect(logged).toHaveLength(1);
  expect(await everyVolume(store)).toMatchObject([{ volume: { stage: 'bound' } }]);
});

test('a stored fact that a new version throws on is set aside after the restart', async () => {
  const poison = { ...claim('poison', START + 1000), receivedAt: START + 23_000 };
  const facts = inOrder([poison], both);
  const entries = entriesOf(facts);
  const store = await newStore();
  await appendEach(monitorOn(store), entries.slice(0, facts.indexOf(poison) + 1));
  expect(await store.stateOffset(0)).toBeLessThanOrEqual(facts.indexOf(poison));
  const observer = { changed: (_cache, volume) => isPoisoned(volume) && bug() };
  const metrics = { follow() {}, countSetAside: jest.fn() };
  await appendEach(monitorOn(store, { observer, metrics }), entries);
  expect(metrics.countSetAside).toHaveBeenCalledTimes(1);
  expect(await openRules(store, 'bad')).toEqual(['mount-stalled']);
  const claims: unknown[] = [];
  const observers = [{ reconciled: ({ volume }) => claims.push(volume.claims[0]?.name) }];
  await replayPartition(store, 0, { observers, onStart() {}, onFact() {} });
  expect(claims.length).toBeGreaterThan(0);
  expect(claims).not.toContain('poison');
});

test('a few failures open a finding, which ends once they have stopped', async () => {
  const poisons = [1, 2, 3].map((index) => claim(`poison-${index}`, START + 23_000));
  const facts = inOrder(poisons, both);
  const { store, counted } = await run(facts, onReconcile);
  expect(counted).toBe(3);
  expect(await openRules(store, 'bad')).toEqual(['mount-stalled', 'source-silent']);
  await monitorOn(store).append(entriesOf([...facts, ...heartbeats('bad', END, END + 1_800_000)]));
  expect(await openRules(store, 'bad')).toEqual(['mount-stalled']);
});

describe('a cluster that throws on every step', () => {
  const observer = { reconciled: ({ cache }) => cache.cluster === 'bad' && bug() };
  const busy = Array.from({ length: 300 }, (_, index) => claim(`c${index}`, START + index * 700));
  const facts = inOrder(busy, both);

  test('is halted and says so, at a bounded cost, while the others go on', async () => {
    const { store, loads, counted, logged } = await run(facts, observer);
    expect(await openRules(store, 'good')).toEqual(['mount-stalled']);
    expect(await store.findings({ cluster: 'bad' })).toMatchObject([
      { status: 'open', summary: expect.stringContaining('keeps failing') },
    ]);
    const [bad, good] = await clustersOf(store);
    expect(Date.parse(good.clock) - Date.parse(bad.clock)).toBeGreaterThan(60_000);
    expect(loads).toBe(11);
    expect(logged.at(-1).isHalted).toBe(true);
    expect(counted).toBeGreaterThanOrEqual(busy.length);
    expect(encodeFindings(await replay(store))).toBe((await outcomeOf(store)).findings);
  });

  test('stays halted over a restart, and starts afresh with its next list', async () => {
    const { store } = await run(facts, observer);
    const shiftMs = END - START + 30_000;
    const later = [...facts, ...heartbeats('bad', END, END + 20_000)];
    await monitorOn(store).append(entriesOf(later));
    expect(await openRules(store, 'bad')).toEqual(['source-silent']);
    const list = ['start', 'end'].map((phase) => ({
      ...envelope('bad', END + 25_000),
      ...{ kind: 'List', of: 'CSIDriver', phase },
    }));
    await monitorOn(store).append(
      entriesOf([...later, ...list, ...stalledCluster('bad', shiftMs)]),
    );
    expect(await openRules(store, 'bad')).toEqual(['mount-stalled']);
    expect(encodeFindings(await replay(store))).toBe((await outcomeOf(store)).findings);
  });
});
