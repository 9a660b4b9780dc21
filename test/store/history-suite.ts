import { describe, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { configSchema } from '../../schemas/config.js';
import { readClusters, readFinding } from '../../services/store/queries.js';
import {
  entriesOf,
  everyVolume,
  findingPage,
  monitorOn,
  volumeAt,
  volumePage,
} from '../history/support.js';
import { factsOf, recording } from '../monitor/support.js';
import { type NewLocation, open, TO_FORMAT_THREE } from './commits.js';
import { liveFactsOf, logOf } from './recorded-log.js';

const START = Date.UTC(2026, 0);
const envelope = (second, cluster = 'c') => ({
  v: 1,
  cluster,
  source: 's',
  at: START + second * 1000,
});

/** A pod whose mount fails on a node, for long enough to be a finding. */
const failingMount = ({ name, node, driver = 'd', namespace = 'app', cluster = 'c' }) => ({
  ...envelope(300, cluster),
  kind: 'Report',
  via: 'event',
  step: 'mount',
  outcome: 'failed',
  firstAt: START,
  lastAt: START + 300_000,
  count: 9,
  node,
  pod: { namespace, name: `pod-${name}` },
  volume: { persistentVolume: name, uniqueName: `kubernetes.io/csi/${driver}^${name}` },
  text: 'fails',
});

async function toFormatOne(store) {
  const added = ['certainty', 'since', 'namespace', 'node', 'driver', 'names', 'volume_key'];
  const statements = [
    ...TO_FORMAT_THREE,
    ...['clusters', 'volumes', 'volume_history', 'volume_merges'].map(
      (name) => `drop table ${name}`,
    ),
    'drop index findings_by_volume',
    ...added.map((name) => `alter table findings drop column ${name}`),
    'alter table offsets drop column state_offset',
    'update volstate_format set version = 1',
  ];
  for (const statement of statements) await store.read((db) => sql.raw(statement).execute(db));
}

export function historySuite(newLocation: NewLocation) {
  async function storeOf(mounts) {
    const store = await open(await newLocation());
    const facts = mounts.map(failingMount);
    const ends = [...new Set(facts.map(({ cluster }) => cluster))].map((cluster) => ({
      ...envelope(300, cluster),
      kind: 'InputEnd',
    }));
    await monitorOn(store).append(entriesOf([...facts, ...ends]));
    return store;
  }
  const volumeNames = async (store, query) =>
    (await volumePage(store, query)).volumes.map(({ name }) => name);
  const findingNames = async (store, query) =>
    (await findingPage(store, query)).groups
      .flatMap(({ findings }) => findings.map(({ volume }) => volume.name))
      .sort();

  describe("the inspector's tables", () => {
    test('findings are grouped by node, then by driver, and a large group has its own pages', async () => {
      const store = await storeOf([
        ...Array.from({ length: 7 }, (_, index) => ({ name: `a${index}`, node: 'dead' })),
        { name: 'b', node: 'n1', driver: 'flaky' },
        { name: 'c', node: 'n2', driver: 'flaky' },
        { name: 'd', node: 'n3' },
        { name: 'e', node: 'dead', cluster: 'other' },
      ]);
      const { groups, total, severities } = await findingPage(store);
      expect([total, severities]).toEqual([4, { critical: 0, warning: 11, info: 0 }]);
      expect(
        groups.map(({ shared, count, findings }) => [count, findings.length, shared?.name]).sort(),
      ).toEqual([
        [1, 1, undefined],
        [1, 1, undefined],
        [2, 2, 'flaky'],
        [7, 5, 'dead'],
      ]);
      const group = groups.find(({ count }) => count === 7).shared.key;
      const pages = [0, 4].map((offset) => findingNames(store, { group, offset, limit: 4 }));
      expect((await Promise.all(pages)).flat().sort().join()).toBe('a0,a1,a2,a3,a4,a5,a6');
    });

    test.each([
      [{ search: 'PV-1' }, ['pv-1']],
      [{ search: ' app/pod-pv-1\n' }, ['pv-1']],
      [{ search: 'worker-2' }, ['pv_2']],
      [{ search: 'node/worker-2' }, ['pv_2']],
      [{ search: 'v_' }, ['pv_2']],
      [{ search: '%' }, ['Ü 100%\\\0']],
      [{ search: 'ü 100%\\\0' }, ['Ü 100%\\\0']],
      [{ search: "' or 1=1 --" }, []],
      [{ namespace: 'db' }, ['pv_2']],
      [{ cluster: 'west\0' }, ['Ü 100%\\\0']],
      [{ cluster: 'c', rule: 'mount-stalled' }, ['pv-1', 'pv_2']],
      [{ rule: 'unmount-stalled' }, []],
    ])('volumes and findings answer the filter %j alike', async (filter, expected) => {
      const store = await storeOf([
        { name: 'pv-1', node: 'worker-1' },
        { name: 'pv_2', node: 'worker-2', namespace: 'db' },
        { name: 'Ü 100%\\\0', node: 'worker-3', cluster: 'west\0' },
      ]);
      expect(await volumeNames(store, filter)).toEqual(expected);
      expect(await findingNames(store, filter)).toEqual(expected);
    });

    test('pages of volumes join up across stages, whatever their size and filter', async () => {
      const store = await open(await newLocation());
      const claims = ['Bound', 'Pending', 'Bound', 'Lost', 'Pending', 'Bound', 'Bound'].map(
        (phase, index) => ({
          ...envelope(0),
          kind: 'PersistentVolumeClaim',
          via: 'watch',
          namespace: index % 3 === 0 ? 'db' : 'app',
          name: `${index}`,
          volumeName: phase === 'Pending' ? undefined : `pv-${index}`,
          storageClass: 'fast',
          provisioner: 'd',
          phase,
        }),
      );
      await monitorOn(store).append(entriesOf([...claims, { ...envelope(60), kind: 'Heartbeat' }]));
      for (const [filter, expected] of [
        [{}, '3140256'],
        [{ namespace: 'app' }, '1425'],
        [{ stage: 'bound' }, '0256'],
      ]) {
        for (const limit of [1, 2, 3, 100]) {
          let names = '';
          for (let offset = 0; offset <= claims.length; offset += limit) {
            const { volumes } = await volumePage(store, { ...filter, offset, limit });
            names += volumes.map(({ claim }) => claim.at(-1)).join('');
          }
          expect(names).toBe(expected);
        }
      }
    });

    test('a volume is found by any of its names, and an id that belongs to another is ignored', async () => {
      const store = await open(await newLocation());
      await monitorOn(store).append(await logOf('stage-fails'));
      const [{ volume }] = await everyVolume(store);
      const { cluster } = volume;
      for (const name of [volume.name, volume.claim, ...volume.aliases])
        expect((await volumeAt(store, { cluster, name, id: 999 })).volume).toEqual(volume);
      expect(
        await volumeAt(store, { cluster, name: volume.nodes[0], id: volume.id }),
      ).toBeUndefined();
      expect(await volumeAt(store, { cluster: 'other', name: volume.name })).toBeUndefined();
    });

    test('a resolved finding still leads to its volume', async () => {
      const store = await open(await newLocation());
      const monitor = monitorOn(store);
      for (const entry of await logOf('attach-error-recovers')) await monitor.append([entry]);
      const [{ id, status }] = await store.findings();
      const { volumeId, finding } = await store.read((db) => readFinding(db, id));
      expect(status).toBe('resolved');
      expect((await volumeAt(store, { cluster: finding.cluster, id: volumeId })).findings).toEqual([
        finding,
      ]);
    });

    test('live facts keep their place in the log while they wait for the clock', async () => {
      const store = await open(await newLocation());
      const live = liveFactsOf('stage-fails');
      const { source, at: heardUntil } = live.at(-1);
      const revisions = new Set();
      for (const entry of entriesOf(live)) {
        await monitorOn(store).append([entry]);
        revisions.add((await store.read(readClusters))[0].revision);
      }
      const [{ frames, volume }] = await everyVolume(store);
      expect(volume.stage).toBe('stuck');
      const shown = frames.flatMap((frame) => frame.facts.map((each) => ({ ...each, frame })));
      expect(shown.length).toBeGreaterThan(10);
      for (const { offset, fact, frame } of shown) {
        expect(fact.kind).toBe(live[offset].kind);
        expect(Math.floor(fact.at / 1000) * 1000).toBe(Date.parse(frame.at));
      }
      expect(revisions.size).toBeGreaterThan(2);
      expect(revisions.size).toBeLessThan(live.length / 2);
      expect((await store.read(readClusters))[0].sources).toEqual([
        { name: source, state: 'heard', heardUntil: new Date(heardUntil).toISOString() },
      ]);
    });

    test.each(['detach-fails-double-attach', 'healthy-create-use-delete'])(
      'a store of format 1 gets its history from its log, across configs: %s',
      async (name) => {
        const location = await newLocation();
        const store = await open(location);
        const log = await logOf(name);
        await monitorOn(store).append(log.slice(0, 20));
        const config = configSchema.parse({ timeouts: { 'detach-stalled': '50s' } });
        await monitorOn(store, config).append(log);
        const expected = [await everyVolume(store), await findingPage(store)];
        await toFormatOne(store);
        const migrated = await open(location);
        await monitorOn(migrated, config).nextOffset();
        expect([await everyVolume(migrated), await findingPage(migrated)]).toEqual(expected);
      },
    );

    test('past its retention a volume still shows its present, also after a migration', async () => {
      const location = await newLocation();
      const store = await open(location);
      await store.setOrigin({ kind: 'kafka', name: 'facts' });
      await monitorOn(store).append(await logOf('detach-never-completes'));
      const [whole] = await everyVolume(store);
      for (const nowMs of [0, 1000]) await store.prune({ nowMs, retentionMs: 8, sinks: [] });
      const states = ({ frames }) => frames.at(-1).instances.map((each) => each.states);
      const expectPresentOnly = async (from) => {
        const [left] = await everyVolume(from);
        expect([whole.isCutShort, left.isCutShort, left.frames.length]).toEqual([false, true, 1]);
        expect([states(left), left.findings]).toEqual([states(whole), whole.findings]);
        const { volumeId } = await from.read((db) => readFinding(db, whole.findings[0].id));
        expect(volumeId).toBe(whole.volume.id);
      };
      await expectPresentOnly(store);
      await toFormatOne(store);
      const migrated = await open(location);
      await monitorOn(migrated).nextOffset();
      await expectPresentOnly(migrated);
    });

    test('a volume that is gone stays for the retention, and a live one for good', async () => {
      const store = await open(await newLocation());
      await store.setOrigin({ kind: 'kafka', name: 'facts' });
      const facts = ['healthy-create-use-delete', 'healthy-move'].flatMap((name) =>
        factsOf(recording(name).map((record) => ({ ...record, cluster: name }))),
      );
      await monitorOn(store).append(entriesOf(facts));
      const stages = async () => (await volumePage(store)).stages.map(({ stage }) => stage);
      expect(await stages()).toEqual(['mounted', 'gone']);
      for (const nowMs of [0, 1000]) await store.prune({ nowMs, retentionMs: 8, sinks: [] });
      expect(await stages()).toEqual(['mounted']);
    });
  });
}
