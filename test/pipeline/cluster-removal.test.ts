import { describe, expect, jest, test } from '@jest/globals';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../schemas/duration.js';
import { encodeFindings } from '../../services/program/report.js';
import { replay } from '../../services/server/pipeline/replay.js';
import { entriesOf, everyVolume } from '../history/support.js';
import { stateOf } from '../store/commits.js';
import {
  appendEach,
  clustersOf,
  END,
  envelope,
  heartbeats,
  inOrder,
  mark,
  marks,
  monitorOn,
  newStore,
  openRules,
  outcomeOf,
  stalledCluster,
} from './live-log.js';

const both = inOrder(stalledCluster('old'), stalledCluster('kept'));
const removal = { ...envelope('old', END, 'operator'), kind: 'ClusterRemoval' };
const namesIn = async (store) => (await clustersOf(store)).map(({ cluster }) => cluster);

describe('a removal', () => {
  test("ends the cluster's findings and drops its state, but not its history", async () => {
    const store = await newStore();
    const metrics = { follow: jest.fn() };
    await appendEach(monitorOn(store, { metrics }), entriesOf([...both, removal]));
    expect(await store.findings({ cluster: 'old' })).toMatchObject([
      { rule: 'mount-stalled', status: 'resolved', resolution: 'expired' },
    ]);
    expect((await outcomeOf(store)).outbox.at(-1).change).toBe('resolved');
    expect(await openRules(store, 'kept')).toEqual(['mount-stalled']);
    expect(await namesIn(store)).toEqual(['kept']);
    expect((await stateOf(store)).map(({ cluster }) => cluster)).not.toContain('old');
    const fleet = metrics.follow.mock.lastCall[1];
    expect(fleet.caches().map(({ cluster }) => cluster)).toEqual(['kept']);
    const history = (await everyVolume(store)).find(({ volume }) => volume.cluster === 'old');
    expect(history.volume).toMatchObject({ stage: 'gone', rules: [] });
    expect(history.frames.length).toBeGreaterThan(1);
    expect(encodeFindings(await replay(store))).toBe((await outcomeOf(store)).findings);
  });

  test('of a cluster that is not there changes nothing', async () => {
    const store = await newStore();
    await monitorOn(store).append(entriesOf([...both, { ...removal, cluster: 'other' }]));
    expect(await namesIn(store)).toEqual(['kept', 'old']);
  });

  test('lets the cluster start afresh, wherever commits and restarts fall', async () => {
    const entries = entriesOf([...both, removal, ...stalledCluster('old', HOUR_MS)]);
    const results = [];
    for (const cut of [0, both.length, both.length + 1, both.length + 5]) {
      const store = await newStore();
      await monitorOn(store).append(entries.slice(0, cut));
      await monitorOn(store).append(entries);
      const stages = (await everyVolume(store)).map(({ volume }) => volume.stage);
      expect(stages.sort()).toEqual(['gone', 'stuck', 'stuck']);
      expect(await openRules(store, 'old')).toEqual(['mount-stalled']);
      expect(encodeFindings(await replay(store))).toBe((await outcomeOf(store)).findings);
      const rows = (await stateOf(store)).map((row) => ({ ...row, value: JSON.parse(row.value) }));
      results.push({ ...(await outcomeOf(store)), rows });
    }
    for (const result of results) expect(result).toEqual(results[0]);
  });
});

describe('time.clusterExpiry', () => {
  const config = { time: { clusterExpiry: '10m' } };
  const minute = (minutes: number) => END + minutes * MINUTE_MS;
  async function clustersAfter(facts, settings = config) {
    const store = await newStore();
    const entries = entriesOf([...both, ...facts]);
    for (let end = 50; end < entries.length + 50; end += 50)
      await monitorOn(store, { config: settings }).append(entries.slice(0, end));
    expect(encodeFindings(await replay(store))).toBe((await outcomeOf(store)).findings);
    return namesIn(store);
  }
  const readFor = (minutes: number) =>
    inOrder(heartbeats('kept', END, minute(minutes)), marks(END, minute(minutes), 5000));

  test('removes a cluster that has sent nothing for that long, and only then', async () => {
    expect(await clustersAfter(readFor(9.9))).toEqual(['kept', 'old']);
    expect(await clustersAfter(readFor(10.2))).toEqual(['kept']);
    expect(await clustersAfter(readFor(30), {})).toEqual(['kept', 'old']);
  });

  test('spares a cluster that is not yet silent, however short it is', async () => {
    expect(await clustersAfter(readFor(2), { time: { clusterExpiry: '1s' } })).toEqual(['kept']);
  });

  test.each([
    ['an outage of serve', [...marks(END, minute(1)), ...marks(minute(600), minute(601))]],
    ['a mark dated a year ahead', [mark(END), mark(END + 365 * DAY_MS), ...marks(END, minute(1))]],
    [
      'a clock that keeps jumping',
      marks(END, minute(1)).flatMap((each) => [each, mark(each.at + 50_000)]),
    ],
    [
      'an input that is not read',
      [
        mark(END, ['a', 'b']),
        ...marks(END, minute(30), 5000).map(({ at }) => mark(at, ['a'], ['a', 'b'])),
      ],
    ],
  ])('does not count %s', async (_what, facts) => {
    expect(await clustersAfter(facts)).toEqual(['kept', 'old']);
  });

  test('goes on after a wrong date', async () => {
    expect(await clustersAfter([mark(END + 365 * DAY_MS), ...readFor(11)])).toEqual(['kept']);
  });
});
