import { describe, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { configSchema } from '../../schemas/config.js';
import { encodeFindings } from '../../services/program/report.js';
import { PartitionMonitor } from '../../services/server/pipeline/partition-monitor.js';
import { replay } from '../../services/server/pipeline/replay.js';
import { FencedError } from '../../services/store/commit.js';
import { readClusters } from '../../services/store/queries.js';
import { entriesOf, everyVolume } from '../history/support.js';
import { contents, type NewLocation, open, stateOf, TO_FORMAT_THREE } from './commits.js';
import { liveFactsOf } from './recorded-log.js';

const facts = liveFactsOf('stage-fails');
const log = entriesOf(facts);
/** Here some facts have come since a heartbeat, and the next is a heartbeat again. */
const pauseAt = facts.findIndex(
  ({ kind }, index) => index > 1 && kind === 'Heartbeat' && facts[index - 1].kind !== kind,
);

const monitorOn = (store, config = {}) =>
  new PartitionMonitor(0, {
    store,
    config: configSchema.parse(config),
    sinks: ['kafka'],
    onUnreadable() {},
  });

async function appendEach(monitor, entries) {
  for (const entry of entries) await monitor.append([entry]);
}

const outcomeOf = async (store) => ({
  ...(await contents(store)),
  volumes: await everyVolume(store),
});

async function inOneCommit() {
  const store = await open(':memory:');
  await monitorOn(store).append(log);
  return outcomeOf(store);
}

/** While a live clock stands still, only the log is written. */
export function liveSuite(newLocation: NewLocation) {
  async function pausedStore() {
    const store = await open(await newLocation());
    await store.setOrigin({ kind: 'kafka', name: 'facts' });
    await appendEach(monitorOn(store), log.slice(0, pauseAt));
    return store;
  }

  describe('facts ahead of the state', () => {
    test('are in the log at once, and in the state when the clock moves', async () => {
      const store = await pausedStore();
      expect((await contents(store)).facts).toEqual(log.slice(0, pauseAt));
      expect(await store.stateOffset(0)).toBe(1);
      expect((await stateOf(store)).map(({ table }) => table)).toEqual(['cluster', 'sources']);
      await monitorOn(store).append([log[pauseAt]]);
      expect(await store.stateOffset(0)).toBe(pauseAt + 1);
      expect((await stateOf(store)).map(({ table }) => table)).toContain('volumes');
    });

    test('give the same result, whether or not there is a restart after each', async () => {
      const [steady, restarted] = [await open(await newLocation()), await open(':memory:')];
      await appendEach(monitorOn(steady), log);
      for (const entry of log) await monitorOn(restarted).append([entry]);
      const expected = await inOneCommit();
      expect(expected.outbox.map(({ change }) => change)).toContain('raised');
      expect(await outcomeOf(steady)).toEqual(expected);
      expect(await outcomeOf(restarted)).toEqual(expected);
    });

    test('fence out a writer that has fallen behind', async () => {
      const store = await open(await newLocation());
      const stale = monitorOn(store);
      await stale.append(log.slice(0, 1));
      await monitorOn(store).append(log.slice(0, 2));
      await expect(stale.append(log.slice(0, 3))).rejects.toThrow(FencedError);
      await stale.append(log);
      expect(await outcomeOf(store)).toEqual(await inOneCommit());
    });

    test('outlast their retention, and are reconciled and replayed under a new config', async () => {
      const store = await pausedStore();
      for (const nowMs of [0, 1000]) await store.prune({ nowMs, retentionMs: 8, sinks: [] });
      expect((await contents(store)).facts).toEqual(log.slice(1, pauseAt));
      await monitorOn(store, { timeouts: { 'mount-stalled': '45s' } }).append(log);
      expect((await store.configs(0)).map(({ offset }) => offset)).toEqual([0, 1]);
      const findings = await store.findings();
      expect(findings.map(({ rule }) => rule)).toEqual(['mount-stalled']);
      expect(encodeFindings(await replay(store))).toBe(encodeFindings(findings));
    });

    test('never hold back a finding, or how a source stands', async () => {
      const store = await open(await newLocation());
      const [{ cluster, source, at }] = facts;
      const envelope = { v: 1, cluster, source, at, receivedAt: at };
      const markAt = (ms) => ({
        ...{ ...envelope, kind: 'CaughtUp', at: at + ms, receivedAt: at + ms },
        ...{ inputs: [source], caughtUp: [source] },
      });
      const listOf = (name) => ({
        ...envelope,
        source: name,
        kind: 'List',
        of: 'Pod',
        phase: 'start',
      });
      const [first, second, ...marks] = entriesOf([
        listOf(source),
        listOf('other'),
        markAt(1000),
        markAt(3_600_000),
      ]);
      const monitor = monitorOn(store);
      await appendEach(monitor, [first, second, marks[0]]);
      const [{ sources }] = await store.read(readClusters);
      expect(sources.map(({ state }) => state)).toEqual(['listing', 'listing']);
      expect(await store.stateOffset(0)).toBe(1);
      await monitor.append(marks);
      const rules = (await store.findings()).map(({ rule }) => rule);
      expect(rules).toEqual(['source-silent', 'source-silent']);
    });

    test('do not exist in a store of format 2, whose state is up to date', async () => {
      const location = await newLocation();
      const store = await open(location);
      await monitorOn(store).append(log.slice(0, pauseAt));
      for (const statement of [
        ...TO_FORMAT_THREE,
        'alter table offsets drop column state_offset',
        'update volstate_format set version = 2',
      ])
        await store.read((db) => sql.raw(statement).execute(db));
      const migrated = await open(location);
      expect(await migrated.stateOffset(0)).toBe(pauseAt);
      await monitorOn(migrated).append(log);
      expect(await outcomeOf(migrated)).toEqual(await inOneCommit());
    });
  });
}
