import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { configSchema } from '../../schemas/config.js';
import { objectKindSchema } from '../../schemas/fact.js';
import { watchRecordSchema } from '../../schemas/watch-record.js';
import { Collector, type Limits } from '../../services/collector/collector.js';
import { ingestRecord } from '../../services/ingest/record.js';
import { until } from '../pipeline/program.js';
import {
  type FakeApiServer,
  node,
  OPTIONAL,
  snapshot,
  startFakeApiServer,
} from './fake-api-server.js';

const KINDS = objectKindSchema.options;
const QUICK = {
  heartbeatMs: 200,
  catchUpMs: 20,
  firstRetryMs: 10,
  lastRetryMs: 50,
  forbiddenRetryMs: 50,
};

let api: FakeApiServer;
let stop: () => Promise<void>;
beforeEach(async () => {
  api = await startFakeApiServer();
});
afterEach(() => stop());

const nodes = (count: number) => Array.from({ length: count }, (_, index) => node(`node-${index}`));

async function start(limits: Partial<Limits> = {}) {
  const records = [];
  const logs: string[] = [];
  const output = { isBlocked: false };
  const config = configSchema.parse({ cluster: 'east', kube: { kubeconfig: api.kubeconfig } });
  const log = pino({}, { write: (line) => logs.push(line) });
  const collector = await Collector.create(config, log, { ...QUICK, ...limits });
  const stopping = new AbortController();
  const running = collector.run(async (lines) => {
    await until(
      () => 'the output',
      () => !output.isBlocked || stopping.signal.aborted,
    );
    records.push(...lines.map((line) => JSON.parse(line)));
    return true;
  }, stopping.signal);
  stop = () => {
    stopping.abort();
    return running;
  };
  /** Each record in brief, as in `LIST_END Node` or `ADDED node-1`. */
  const story = (from = 0) =>
    records
      .slice(from)
      .map(({ type, kind, object }) => `${type} ${kind ?? object?.metadata.name ?? ''}`.trim());
  const when = (probe: () => unknown) =>
    until(() => `${probe}\n${story()}\n${logs.join('')}`, probe);
  /** Waits for these records, in this order but with any others between. */
  const told = (from: number, ...wanted: string[]) =>
    when(
      () =>
        story(from).reduce((rest, each) => (each === rest[0] ? rest.slice(1) : rest), wanted)
          .length === 0,
    );
  const logged = (text: string, times = 1) =>
    when(() => logs.filter((line) => line.includes(text)).length >= times);
  return { collector, records, logs, output, story, when, told, logged };
}

test('a cold start opens every list, pages through each, and only then beats', async () => {
  api.items.nodes = nodes(1200);
  const { records, story, told } = await start();
  await told(0, 'HEARTBEAT', 'HEARTBEAT');
  const all = story();
  expect(all.slice(0, KINDS.length).sort()).toEqual(
    KINDS.map((kind) => `LIST_START ${kind}`).sort(),
  );
  expect(all.filter((each) => /^ADDED|END Node/.test(each))).toEqual([
    ...nodes(1200).map(({ metadata }) => `ADDED ${metadata.name}`),
    'LIST_END Node',
  ]);
  expect(all.indexOf('HEARTBEAT')).toBe(1200 + 2 * KINDS.length);
  expect(api.queries('nodes')).toMatchObject([
    { limit: '500' },
    { continue: '500' },
    { continue: '1000' },
    { watch: 'true', allowWatchBookmarks: 'true', resourceVersion: '100' },
  ]);
  expect(new Set(api.requests.map(({ plural }) => plural)).size).toBe(KINDS.length);
  for (const record of records) {
    expect(watchRecordSchema.parse(record)).toMatchObject({ cluster: 'east', collector: 'east' });
  }
  const times = records.map(({ observedAt }) => observedAt);
  expect(times).toEqual([...times].sort());
});

test('a broken watch resumes from its last bookmark, with no list', async () => {
  const { story, told, when } = await start();
  await told(0, 'HEARTBEAT');
  api.send('nodes', 'MODIFIED', node('node-1', '101'));
  api.send('nodes', 'BOOKMARK', { metadata: { resourceVersion: '150' } });
  await told(0, 'MODIFIED node-1');
  api.watches.get('nodes')?.destroy();
  await when(() => api.queries('nodes').length === 3);
  expect(api.queries('nodes')[2]).toMatchObject({ watch: 'true', resourceVersion: '150' });
  expect(story().filter((each) => /BOOKMARK|START Node/.test(each))).toEqual(['LIST_START Node']);
});

test.each([
  ['410 Gone', { code: 410, message: 'too old resource version' }],
  ['a restored etcd', { code: 504, message: 'Timeout: Too large resource version: 100' }],
  ['an event that cannot be read', {}],
])('after %s only that kind is listed again, strictly later', async (_, status) => {
  api.items.nodes = nodes(2);
  const { records, story, told } = await start({ heartbeatMs: 10_000 });
  await told(0, 'HEARTBEAT');
  const from = records.length;
  api.items.nodes = nodes(1);
  api.send('nodes', 'MODIFIED', node('node-1', '101'));
  api.send('nodes', 'ERROR', status);
  await told(from, 'LIST_END Node');
  expect(story(from)).toEqual([
    'MODIFIED node-1',
    'LIST_START Node',
    'ADDED node-0',
    'LIST_END Node',
  ]);
  expect(records[from + 1].observedAt > records[from].observedAt).toBe(true);
});

test('a list whose continue token expires is never marked as ended', async () => {
  api.items.nodes = nodes(501);
  let refusals = 1;
  api.refuse = (_, query) => query.continue && refusals-- > 0 && 410;
  const { story, told } = await start();
  await told(0, 'HEARTBEAT');
  expect(story().filter((each) => / Node$|node-(0|500)$/.test(each))).toEqual([
    ...['LIST_START Node', 'ADDED node-0'],
    ...['LIST_START Node', 'ADDED node-0', 'ADDED node-500', 'LIST_END Node'],
  ]);
});

test.each([
  ['one watch cannot connect', (plural) => plural === 'pods' && 500, 'the watch broke'],
  [
    'the server fails while its watches stay open',
    (_, query) => !query.watch && 503,
    'no heartbeat',
  ],
])('no heartbeat goes out while %s', async (_, refuse, warning) => {
  const { records, story, told, logged } = await start();
  await told(0, 'HEARTBEAT');
  api.refuse = refuse;
  api.watches.get('pods')?.destroy();
  await logged(warning, 3);
  api.send('nodes', 'ADDED', node('first'));
  await told(0, 'ADDED first');
  const from = records.length;
  await logged(warning, 30);
  expect(story(from)).toEqual([]);
  api.refuse = () => undefined;
  await told(from, 'HEARTBEAT');
});

test('a 410 after an outage opens all the lists before any ends', async () => {
  const { records, story, told, logged } = await start();
  await told(0, 'HEARTBEAT');
  api.refuse = () => 500;
  for (const watch of api.watches.values()) watch.destroy();
  await logged('the watch broke', 200);
  const from = records.length;
  let refusals = 1;
  api.refuse = (plural) => plural === 'nodes' && refusals-- > 0 && 410;
  await told(from, 'HEARTBEAT');
  expect(story(from).slice(0, KINDS.length).sort()).toEqual(
    KINDS.map((kind) => `LIST_START ${kind}`).sort(),
  );
});

test.each([
  ['after it was accepted', undefined],
  ['before it is accepted', 'hang'],
])('a watch that hangs %s is given up and opened again', async (_, answer) => {
  api.refuse = (_plural, query) => query.watch && answer;
  const { when, logged } = await start({ watchSeconds: 2, watchGraceMs: 100 });
  await logged('no answer for 2.1 s');
  await when(() => api.queries('pods').length > 2);
  expect(api.queries('pods')[2]).toMatchObject({ watch: 'true', resourceVersion: '100' });
});

test.each([
  ['list', (plural) => plural === 'nodes' && 403, 0],
  ['watch', (plural, query) => plural === 'nodes' && query.watch && 403, 1],
])('a kind that it may not %s is named, and taken up once allowed', async (_, refuse, lists) => {
  api.refuse = refuse;
  const { records, story, told, when, logged } = await start();
  await logged('forbidden to list and watch nodes');
  await told(0, 'HEARTBEAT', 'HEARTBEAT');
  for (const { type, forbidden } of records) {
    if (type === 'HEARTBEAT') expect(forbidden).toEqual(['Node']);
  }
  expect(story().filter((each) => each === 'LIST_END Node')).toHaveLength(lists);
  const from = records.length;
  api.refuse = () => undefined;
  await told(from, 'LIST_START Node', 'LIST_END Node', 'HEARTBEAT');
  await when(() => records.at(-1).type === 'HEARTBEAT');
  expect(records.at(-1).forbidden).toBeUndefined();
});

const isSnapshotKind = (plural: string) => plural.startsWith('volumesnapshot');
const lastBeat = (records) => records.findLast(({ type }) => type === 'HEARTBEAT');

test.each([
  [404, 'not-served'],
  [403, 'forbidden'],
])('optional kinds that answer %i are named apart, with no warning', async (code, absence) => {
  api.refuse = (plural) => OPTIONAL.includes(plural) && code;
  const { collector, records, logs, story, told, when } = await start();
  await told(0, 'HEARTBEAT');
  await when(() => api.queries('namespaces').length > 5 && !collector.unreadiness());
  expect(Object.values(lastBeat(records).unavailable)).toEqual(OPTIONAL.map(() => absence));
  expect(lastBeat(records).forbidden).toBeUndefined();
  expect(story().filter((each) => each.startsWith('LIST_START'))).toHaveLength(KINDS.length);
  expect(story()).not.toContain('LIST_END VolumeSnapshot');
  expect(logs.map((line) => JSON.parse(line).msg)).toEqual([
    'collecting',
    'in step with the cluster',
  ]);
});

test('a CRD is taken up once it is granted and installed, and let go when it is removed', async () => {
  api.items.volumesnapshots = [snapshot('nightly')];
  api.refuse = (plural) => isSnapshotKind(plural) && 403;
  const { records, story, told, when } = await start({ heartbeatMs: 10_000 });
  const isSaid = (absence) => when(() => lastBeat(records)?.unavailable.VolumeSnapshot === absence);
  await isSaid('forbidden');
  api.refuse = (plural) => isSnapshotKind(plural) && 404;
  await isSaid('not-served');
  let from = records.length;
  api.refuse = () => undefined;
  await told(
    from,
    'LIST_START VolumeSnapshot',
    'ADDED nightly',
    'LIST_END VolumeSnapshot',
    'HEARTBEAT',
  );
  await when(() => Object.keys(lastBeat(records).unavailable).length === 0);
  expect(story(from)).not.toContain('LIST_START Pod');
  from = records.length;
  api.refuse = (plural) => isSnapshotKind(plural) && 404;
  api.watches.get('volumesnapshots')?.end();
  await isSaid('not-served');
  expect(story(from)).toEqual(['HEARTBEAT']);
});

test('it follows the newest version that is served, also when that changes', async () => {
  api.items.volumeattributesclasses = [{ ...node('gold'), driverName: 'disk' }];
  let served = 'v1alpha1';
  api.refuse = (plural, _, version) =>
    plural === 'volumeattributesclasses' && version !== served && 404;
  const { records, told } = await start({ heartbeatMs: 10_000 });
  await told(0, 'ADDED gold', 'HEARTBEAT');
  expect(lastBeat(records).unavailable).toEqual({});
  served = 'v1';
  api.watches.get('volumeattributesclasses')?.end();
  await told(0, 'ADDED gold', 'ADDED gold', 'LIST_END VolumeAttributesClass');
  expect(records.flatMap(({ object }) => object?.apiVersion ?? [])).toEqual([
    'storage.k8s.io/v1alpha1',
    'storage.k8s.io/v1',
  ]);
});

test.each([
  ['list', (query) => query.limit === '500'],
  ['watch', (query) => query.watch],
])('an optional kind whose %s keeps failing holds up no other', async (_, fails) => {
  api.refuse = (plural, query) => plural === 'volumesnapshots' && fails(query) && 500;
  const { records, story, when, logged } = await start({
    heartbeatMs: 10_000,
    forbiddenRetryMs: 1000,
  });
  await when(() => lastBeat(records)?.unavailable.VolumeSnapshot === 'failing');
  await logged('cannot list and watch volumesnapshots');
  api.refuse = () => undefined;
  await when(() => !lastBeat(records).unavailable.VolumeSnapshot);
  expect(story().filter((each) => each === 'LIST_START Pod')).toHaveLength(1);
});

test('optional kinds alone are nothing to vouch for', async () => {
  api.refuse = (plural) => !OPTIONAL.includes(plural) && 403;
  const { collector, story, when, told } = await start();
  await told(0, 'HEARTBEAT');
  const asked = api.queries('csidrivers').length;
  await when(() => api.queries('csidrivers').length > asked + 20);
  expect(story()).toContain('LIST_END Namespace');
  expect(story().filter((each) => each === 'HEARTBEAT')).toHaveLength(1);
  expect(collector.unreadiness()).toBe('not in step with the cluster');
});

test('a collector that gets only 401 is announced, and never beats', async () => {
  api.refuse = () => 401;
  const { story, when } = await start();
  await when(() => api.queries('csidrivers').length > 20);
  expect(story().sort()).toEqual(KINDS.map((kind) => `LIST_START ${kind}`).sort());
});

test('a collector that gets only 403 names the kinds in one heartbeat, and is not ready', async () => {
  api.refuse = () => 403;
  const { collector, records, story, when, told } = await start();
  await told(0, 'HEARTBEAT');
  expect(collector.unreadiness()).toBe('not in step with the cluster');
  const asked = api.queries('csidrivers').length;
  await when(() => api.queries('csidrivers').length > asked + 20);
  expect(story().sort()).toEqual([
    'HEARTBEAT',
    ...KINDS.map((kind) => `LIST_START ${kind}`).sort(),
  ]);
  expect(records.at(-1).forbidden).toEqual(expect.arrayContaining(['Pod', 'Node', 'CSIDriver']));
});

test('a list many times the bound waits for the output, and loses nothing', async () => {
  api.items.nodes = nodes(300);
  const { story, told } = await start({ maxBacklogCharacters: 16_000 });
  await told(0, 'HEARTBEAT');
  expect(story().filter((each) => each.startsWith('ADDED'))).toHaveLength(300);
  expect(story().filter((each) => each.startsWith('LIST_START'))).toHaveLength(KINDS.length);
});

test('changes past the bound are dropped, and nothing but new lists follows the hole', async () => {
  const { records, output, story, told, logged } = await start({
    maxBacklogCharacters: 16_000,
    heartbeatMs: 60_000,
  });
  await told(0, 'HEARTBEAT');
  output.isBlocked = true;
  const from = records.length;
  api.items.nodes = nodes(1);
  for (const each of nodes(300)) api.send('nodes', 'MODIFIED', each);
  await logged('too far behind');
  output.isBlocked = false;
  await told(from, 'ADDED node-0', 'HEARTBEAT');
  expect(story(from).slice(0, KINDS.length).sort()).toEqual(
    KINDS.map((kind) => `LIST_START ${kind}`).sort(),
  );
  expect(story(from).filter((each) => each.startsWith('MODIFIED'))).toEqual([]);
});

test('it is unready while its output takes nothing, though it is in step', async () => {
  const { collector, output, when } = await start();
  await when(() => collector.unreadiness() === undefined);
  output.isBlocked = true;
  await when(() => collector.unreadiness() === 'the output is not taking records');
  output.isBlocked = false;
  await when(() => collector.unreadiness() === undefined);
});

test('a list that is throttled once starts no other list again', async () => {
  let refusals = 0;
  api.refuse = (plural) => plural === 'pods' && refusals++ === 0 && 429;
  const { story, told } = await start();
  await told(0, 'LIST_END Pod', 'HEARTBEAT');
  expect(story().filter((each) => each.startsWith('LIST_START'))).toHaveLength(KINDS.length);
});

test('an item that cannot be read leaves a mark in its list, so that it is not taken as deleted', async () => {
  api.items.nodes = [{ metadata: { name: 'odd' }, status: { volumesInUse: 7 } }];
  const { records, when } = await start();
  await when(() => records.some(({ type }) => type === 'HEARTBEAT'));
  const item = JSON.stringify(records.find(({ type }) => type === 'ADDED'));
  const { facts } = ingestRecord(item, { source: 'in/0', cluster: 'other', receivedAt: 1 });
  expect(facts).toMatchObject([
    { kind: 'Unreadable', cluster: 'east', source: 'collector/east', of: 'Node' },
  ]);
});

test("records are dated by the API server's clock, also when that is put back", async () => {
  const HOUR_MS = 3_600_000;
  api.headers.date = new Date(Date.now() + HOUR_MS).toUTCString();
  const { records, when } = await start();
  const aheadMs = () => Date.parse(records.at(-1)?.observedAt) - Date.now();
  await when(() => records.at(-1)?.type === 'HEARTBEAT' && aheadMs() > HOUR_MS / 2);
  api.headers = {};
  await when(() => aheadMs() <= 0);
  expect(records.at(-1).type).toBe('HEARTBEAT');
});
