import { describe, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { configSchema } from '../../schemas/config.js';
import { findingQuerySchema, volumeQuerySchema } from '../../schemas/inspector.js';
import { reportBackend } from '../../services/inspector/web/backend/report.js';
import { readClusters, readFinding } from '../../services/store/queries.js';
import {
  entriesOf,
  everyVolume,
  findingPage,
  monitorOn,
  reportOf,
  volumeAt,
  volumePage,
} from '../history/support.js';
import { sharedFindingRecords } from '../inspector/shared-finding.js';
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
      [{ search: 'pods/pod-pv-1' }, ['pv-1']],
      [{ search: 'po "pod-pv-1"' }, ['pv-1']],
      [{ search: "'no/worker-2'" }, ['pv_2']],
      [{ search: 'pod=\\"db/pod-pv_2\\"' }, ['pv_2']],
      [{ search: 'secret/pv-1' }, []],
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

    /** The answers of a store to some facts, once a report of them has given the same. */
    async function answersTo(facts) {
      const store = await open(await newLocation());
      await monitorOn(store).append(entriesOf(facts));
      const report = reportBackend({ ...(await reportOf(facts)), incidents: [] });
      const idsOn = ({ groups, resolved }) => ({
        ids: groups.flatMap(({ findings }) => findings.map(({ id }) => id)),
        resolved,
      });
      return {
        async volumes(query) {
          const page = await volumePage(store, query);
          expect(await report.volumes(volumeQuerySchema.parse(query))).toMatchObject(page);
          return page;
        },
        async findings(query) {
          const asked = findingQuerySchema.parse({ by: 'incident', ...query });
          const page = await findingPage(store, asked);
          expect(idsOn(await report.findingGroups(asked))).toEqual(idsOn(page));
          return { ...page, findings: page.groups.flatMap(({ findings }) => findings) };
        },
      };
    }
    const ended = (facts) => [...facts, { ...envelope(300), kind: 'InputEnd' }];

    test('exact matches come first, on pages of any size and in a report', async () => {
      const claim = (namespace, name) => ({
        ...envelope(0),
        kind: 'PersistentVolumeClaim',
        via: 'watch',
        namespace,
        name,
        volumeName: `${namespace}.${name}`,
        phase: 'Bound',
      });
      const failing = ['db-10', 'db-11', 'db-1', 'db-12'].map((name) => ({
        ...failingMount({ name, node: `on-${name}`, driver: name }),
        firstAt: START + (name === 'db-1' ? 1000 : 0),
      }));
      const { volumes, findings } = await answersTo(
        ended([claim('app', 'db-1'), claim('jobs', 'db-1'), ...failing]),
      );
      for (const [search, expected] of [
        ['pv/db-1', 'db-1 app.db-1 jobs.db-1 db-10 db-11 db-12'],
        ['jobs/db-1', 'jobs.db-1 db-1 app.db-1 db-10 db-11 db-12'],
      ]) {
        for (const limit of [1, 4]) {
          const names = [];
          for (let offset = 0; offset < 7; offset += limit)
            names.push(...(await volumes({ search, offset, limit })).volumes.map((v) => v.name));
          expect(names.join(' ')).toBe(expected);
        }
      }
      expect((await volumes({ search: 'db-1' })).stages).toEqual([
        { stage: 'stuck', count: 4 },
        { stage: 'bound', count: 2 },
      ]);
      expect((await findings({})).findings.at(-1).volume.name).toBe('db-1');
      const found = (await findings({ search: 'pod/pod-db-1' })).findings;
      expect([found.length, found[0].volume.name]).toEqual([4, 'db-1']);
    });

    test('each name of a stuck volume leads to a finding that it shares with another', async () => {
      const { volumes, findings } = await answersTo(factsOf(sharedFindingRecords()));
      const stuck = (await volumes({ stage: 'stuck' })).volumes;
      const [{ id, otherVolumes }, ...others] = (await findings({})).findings;
      expect([stuck.length, otherVolumes.length, others]).toEqual([2, 1, []]);
      for (const { name, claim, aliases, pods, nodes } of stuck) {
        for (const search of [name, claim, ...aliases, ...pods, ...nodes])
          expect([search, (await findings({ search })).findings]).toMatchObject([search, [{ id }]]);
        expect((await findings({ search: claim, rule: 'mount-stalled' })).findings).toEqual([]);
      }
    });

    test("a pod of a shared volume leads to its own finding, or else to the volume's", async () => {
      const failing = ['a', 'b'].map((name) => ({
        ...failingMount({ name: 'shared', node: `node-${name}` }),
        pod: { namespace: 'app', name: `web-${name}` },
      }));
      const running = {
        ...failing[0],
        outcome: 'succeeded',
        node: 'node-c',
        pod: { namespace: 'app', name: 'web-c' },
      };
      const { findings } = await answersTo(ended([...failing, running]));
      const podsFound = async (search) =>
        (await findings({ search })).findings.flatMap(({ pods }) => pods).sort();
      expect(await podsFound('web-a')).toEqual(['app/web-a']);
      expect(await podsFound('web-c')).toEqual(['app/web-a', 'app/web-b']);
    });

    test('namespaces are offered, and resolved findings counted, under the filters', async () => {
      const { volumes, findings } = await answersTo(
        ['attach-error-recovers', 'stage-fails'].flatMap((name) =>
          factsOf(recording(name).map((record) => ({ ...record, cluster: name }))),
        ),
      );
      const offered = async (query) =>
        (await volumes({ include: 'namespaces', ...query })).namespaces;
      const [recovered] = await offered({ cluster: 'attach-error-recovers' });
      expect(await offered({})).toEqual([recovered, 'app-19'].sort());
      expect(await offered({ namespace: 'PP-19' })).toEqual(['app-19']);
      expect(await offered({ namespace: '%' })).toEqual([]);
      for (const [filter, resolved] of [
        [{}, 1],
        [{ search: recovered, rule: 'attach-stalled' }, 1],
        [{ search: 'app-19' }, 0],
        [{ rule: 'mount-stalled' }, 0],
      ])
        expect([filter, (await findings(filter)).resolved]).toEqual([filter, resolved]);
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
