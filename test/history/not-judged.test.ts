// The status says what is not judged, and gives the true reason.
import { describe, expect, jest, test } from '@jest/globals';
import { objectKindSchema } from '../../schemas/fact.js';
import { clusterStatusSchema } from '../../schemas/inspector.js';
import { isOptional } from '../../schemas/kinds/index.js';
import { VOLUME_RULES } from '../../schemas/rules.js';
import { describeFailure } from '../../services/diagnosis/blind-spots.js';
import { ingestValue } from '../../services/ingest/record.js';
import { statusOf } from '../../services/inspector/history/status.js';
import { statusAt } from '../../services/inspector/history/status-now.js';
import { verdictOf } from '../../services/inspector/web/overview/verdict.js';
import { Fleet } from '../../services/monitor/index.js';
import { Metrics } from '../../services/server/metrics.js';
import { snapshot } from '../collector/fake-api-server.js';
import { config, factsOf, newest, recording, StoredFleet } from '../monitor/support.js';

const KINDS = objectKindSchema.options;
const REQUIRED = KINDS.filter((kind) => !isOptional(kind));
const ATTACHMENT_KINDS = ['Node', 'VolumeAttachment'];
const ATTACHMENT_RULES = [
  'unmount-stalled',
  'detach-stalled',
  'double-attach',
  'detach-while-in-use',
  'attach-flapping',
];
const HEALTHY = recording('healthy-move');
const ofKinds = (...kinds) => HEALTHY.filter(({ object }) => kinds.includes(object.kind));

const stored = (state) => ({ ...JSON.parse(JSON.stringify(statusOf(state))), revision: 0 });
const rulesByReason = ({ blindSpots }) =>
  Object.fromEntries(blindSpots.map(({ reason, rules }) => [reason, rules]));

/** A live cluster with a wall clock that the test moves. Its status is read after a restart. */
class Live {
  fleet = new StoredFleet();
  changes = [];
  at = Date.parse(HEALTHY.at(-1).observedAt) + 60_000;

  send(record) {
    const { at } = this;
    const origin = { source: 'in/0', cluster: 'east', receivedAt: at, recordedAt: at };
    for (const fact of ingestValue(record, origin).facts)
      this.changes.push(...this.fleet.apply(fact));
    return this;
  }

  collect(record) {
    return this.send({ ...record, collector: 'main', observedAt: new Date(++this.at).toJSON() });
  }

  mark(kind, more = {}) {
    const { at } = this;
    const fact = { v: 1, kind, cluster: '*', source: 'in/0', at, receivedAt: at, ...more };
    this.changes.push(...this.fleet.apply(fact));
    return this;
  }

  list(kinds = KINDS, ended = kinds) {
    for (const kind of kinds) this.collect({ type: 'LIST_START', kind });
    for (const kind of ended) this.collect({ type: 'LIST_END', kind });
    return this;
  }

  /** With `heartbeat`, the collector sends that every 5 s. */
  wait(seconds, heartbeat?) {
    for (let passed = 0; passed < seconds; passed += 5) {
      this.at += 5000;
      if (heartbeat) this.collect({ type: 'HEARTBEAT', ...heartbeat });
      this.mark('CaughtUp', { source: 'ingest', inputs: ['in/0'], caughtUp: ['in/0'] });
    }
    return this;
  }

  status(laterMs = 0) {
    this.fleet.restart();
    return statusAt(this.at + laterMs, this.fleet.fleet.caches().map(stored));
  }

  get cluster() {
    return this.status().clusters[0];
  }
}

const healthy = () => new Live().list().wait(10, {});
const without = (kinds) => KINDS.filter((kind) => !kinds.includes(kind));

describe('a live cluster', () => {
  test('that is listed and heard has no blind spot, even with no volumes', () => {
    expect(healthy().status()).toMatchObject({
      blindSpots: [],
      clusters: [{ notJudged: [], blindSpots: [] }],
    });
  });

  test.each([
    ['from the start', () => new Live().list(KINDS, without(ATTACHMENT_KINDS))],
    ['later', healthy],
  ])('with kinds forbidden %s says so until they are allowed again', (_when, start) => {
    const live = start().wait(10, { forbidden: ATTACHMENT_KINDS });
    const { cluster } = live;
    expect(rulesByReason(cluster)).toEqual({ forbidden: ATTACHMENT_RULES });
    expect(cluster.notJudged.map(({ rule }) => rule)).toEqual(ATTACHMENT_RULES);
    expect(cluster.blindSpots[0]).toMatchObject({
      message: 'Nodes and VolumeAttachments are forbidden to collector/main.',
      advice: expect.stringContaining('ClusterRole'),
    });
    expect(live.list(ATTACHMENT_KINDS).wait(10, {}).cluster.blindSpots).toEqual([]);
  });

  test('names a forbidden kind that every rule can do without', () => {
    const { cluster } = healthy().wait(10, { forbidden: ['CSIDriver'] });
    expect(rulesByReason(cluster)).toEqual({ forbidden: [] });
    expect(cluster.notJudged).toEqual([]);
  });

  test("lets a shipper's Events stand in for forbidden ones", () => {
    const live = healthy().wait(10, { forbidden: ['Event'] });
    expect(rulesByReason(live.cluster).forbidden).toContain('mount-stalled');
    for (const { object } of ofKinds('Event')) live.send(object);
    expect(rulesByReason(live.wait(60, { forbidden: ['Event'] }).cluster)).toEqual({
      forbidden: [],
    });
  });

  test('with only Events lacks the rules that need objects', () => {
    const live = new Live();
    for (const { object } of ofKinds('Event')) live.send(object);
    expect(rulesByReason(live.cluster).behind).toEqual(VOLUME_RULES);
    const spots = rulesByReason(live.wait(60).cluster);
    expect(live.cluster.blindSpots[0].message).toBe(
      'The input lacks Nodes, PersistentVolumeClaims, PersistentVolumes, Pods, VolumeAttachments and VolumeSnapshots.',
    );
    expect(Object.keys(spots)).toEqual(['missing-input']);
    expect(spots['missing-input'].sort()).toEqual(
      [...ATTACHMENT_RULES, 'teardown-stalled', 'claim-deleted-in-use', 'snapshot-stalled'].sort(),
    );
  });

  test('with claims alone cannot tell a stuck one from one that waits for a consumer', () => {
    const live = new Live();
    for (const { type, object } of ofKinds('PersistentVolumeClaim')) live.send({ type, object });
    expect(live.wait(60).cluster.notJudged).toContainEqual({
      rule: 'provision-stalled',
      needs: expect.stringContaining('StorageClasses'),
    });
  });

  test('is not judged while its collector is silent', () => {
    const live = healthy().wait(180);
    expect(rulesByReason(live.cluster)).toEqual({ silent: VOLUME_RULES });
    expect(live.list().wait(10, {}).cluster.blindSpots).toEqual([]);
  });

  test('is not judged during its first list, nor if that never ends', () => {
    const live = new Live().list(KINDS, ['Node']).wait(10);
    expect(rulesByReason(live.cluster)).toEqual({ listing: VOLUME_RULES });
    expect(rulesByReason(live.wait(180).cluster)).toEqual({ silent: VOLUME_RULES });
  });

  test.each([
    ['records were dropped', () => healthy().mark('Gap')],
    ['never ended', () => new Live().list(KINDS, without(['Pod']))],
    [
      'had an unreadable record (cut short)',
      () =>
        healthy()
          .list(['Pod'], [])
          .mark('Unreadable', { of: 'Pod', reason: 'cut short' })
          .collect({ type: 'LIST_END', kind: 'Pod' }),
    ],
  ])('distrusts a list until the next, and says "%s"', (problem, start) => {
    const live = start().wait(90, {});
    expect(live.cluster.blindSpots).toMatchObject([
      {
        reason: 'incomplete-list',
        rules: expect.arrayContaining(['teardown-stalled']),
        message: expect.stringContaining(problem),
      },
    ]);
    expect(live.list().wait(10, {}).cluster.blindSpots).toEqual([]);
  });

  test('fed by a watch that lost records is in doubt until a collector lists it', () => {
    const live = new Live();
    for (const { type, object } of HEALTHY) live.send({ type, object });
    expect(rulesByReason(live.wait(60).cluster)).toEqual({ 'not-collected': ['snapshot-stalled'] });
    expect(Object.keys(rulesByReason(live.mark('Gap').cluster))).toEqual([
      'incomplete-list',
      'not-collected',
    ]);
    expect(live.list().wait(60, {}).cluster.blindSpots).toEqual([]);
  });

  test('that only a damaged record names says so', () => {
    const { cluster } = new Live().mark('Unreadable', { cluster: 'east', reason: 'cut' }).wait(60);
    expect(rulesByReason(cluster)).toEqual({ unreadable: VOLUME_RULES });
  });

  test('whose monitor keeps failing blames no source for its clock', () => {
    const live = healthy();
    const { cluster } = live;
    const silences = [describeFailure('id', 'east', cluster.clock)];
    const { clusters } = statusAt(live.at + 600_000, [cluster], { silences });
    expect(rulesByReason(clusters[0])).toEqual({ 'monitor-failing': VOLUME_RULES });
  });

  test('whose status nobody renews falls behind', () => {
    const [cluster] = healthy().status(600_000).clusters;
    expect(rulesByReason(cluster)).toEqual({ behind: VOLUME_RULES });
    expect(cluster.notJudged.map(({ rule }) => rule)).toEqual(VOLUME_RULES);
    expect(cluster.blindSpots[0].message).toBe(`Nothing after ${cluster.clock} has been checked.`);
  });

  test('that is behind names the one source that holds its clock back', () => {
    const live = healthy();
    const { cluster } = live;
    const at = live.at + 600_000;
    cluster.sources.push({ name: 'prompt', state: 'heard', heardUntil: new Date(at).toJSON() });
    expect(statusAt(at, [cluster]).clusters[0].blindSpots[0].message).toMatch(
      /waits for collector\/main\.$/,
    );
  });

  test('gets its status without a look at any volume or finding', () => {
    const [state] = healthy()
      .wait(10, { forbidden: ['StorageClass'] })
      .fleet.fleet.caches();
    const reads = [state.tables.volumes, state.tables.findings].map((table) =>
      jest.spyOn(table, 'values'),
    );
    statusOf(state);
    for (const read of reads) expect(read).not.toHaveBeenCalled();
  });

  test('as the release stored it is no all-clear', () => {
    const live = healthy();
    const { notJudged, blindSpots, ...old } = live.cluster;
    const [cluster] = statusAt(live.at, [clusterStatusSchema.parse(old)]).clusters;
    expect(rulesByReason(cluster)).toEqual({ unknown: [] });
  });
});

describe('an optional kind', () => {
  const lacking = (absence, kinds = without(REQUIRED)) => ({
    unavailable: Object.fromEntries(kinds.map((kind) => [kind, absence])),
  });
  const ALL = { unavailable: {} };
  const verdict = (live) =>
    verdictOf(0, {}, { status: live.status(), isDisconnected: false, report: null });

  test.each([
    [
      'is not served',
      KINDS,
      lacking('not-served'),
      'not-served',
      'The cluster does not serve VolumeSnapshots.',
      'CRDs',
    ],
    [
      'is forbidden',
      KINDS,
      lacking('forbidden'),
      'not-collected',
      'VolumeSnapshots are forbidden to collector/main.',
      'ClusterRole',
    ],
    [
      'an older collector leaves out',
      REQUIRED,
      {},
      'not-collected',
      'No list of VolumeSnapshots',
      'upgrade the collector',
    ],
  ])(
    'that %s costs one rule, and is no fault',
    (_what, started, heartbeat, reason, message, advice) => {
      const live = new Live().list(started, REQUIRED).wait(10, heartbeat);
      expect(live.cluster).toMatchObject({
        sources: [{ state: 'heard' }],
        notJudged: [{ rule: 'snapshot-stalled' }],
        blindSpots: [
          {
            reason,
            rules: ['snapshot-stalled'],
            message: expect.stringContaining(message),
            advice: expect.stringContaining(advice),
          },
        ],
      });
      expect(verdict(live)).toEqual({
        headline: 'No open findings',
        meaning: expect.stringContaining('Not judged: snapshot-stalled.'),
      });
      expect(live.list(without(REQUIRED)).wait(10, ALL).cluster.blindSpots).toEqual([]);
      expect(verdict(live).meaning).not.toContain('Not judged');
    },
  );

  test('that fails is a fault', () => {
    const live = healthy().wait(10, lacking('failing'));
    expect(rulesByReason(live.cluster)).toEqual({ 'incomplete-list': ['snapshot-stalled'] });
    expect(verdict(live).meaning).toContain('not an all-clear');
  });

  test('that no rule needs, or that is unknown here, is no blind spot', () => {
    const others = [...without([...REQUIRED, 'VolumeSnapshot']), 'VolumeGroupSnapshot'];
    const live = new Live().list(KINDS, without(others)).wait(10, lacking('forbidden', others));
    expect(live.cluster).toMatchObject({ notJudged: [], blindSpots: [] });
  });

  function withPendingSnapshot() {
    const live = new Live().list().wait(10, ALL);
    const object = { kind: 'VolumeSnapshot', ...snapshot('nightly') };
    object.metadata.creationTimestamp = new Date(live.at).toJSON();
    return { object, live: live.collect({ type: 'ADDED', object }).wait(10, ALL) };
  }

  test.each([
    ['its CRD goes', (live) => live.wait(600, lacking('not-served')), 'not-served'],
    ['the collector is rolled back', (live) => live.list(REQUIRED).wait(600, {}), 'not-collected'],
  ])('is not timed after %s, until it is listed again', (_what, lose, reason) => {
    const { live, object } = withPendingSnapshot();
    expect(rulesByReason(lose(live).cluster)).toEqual({ [reason]: ['snapshot-stalled'] });
    expect(live.changes).toEqual([]);
    live.list(['VolumeSnapshot'], []).collect({ type: 'ADDED', object });
    live.list([], ['VolumeSnapshot']).wait(60, ALL);
    expect(newest(live.changes)).toMatchObject([{ rule: 'snapshot-stalled', status: 'open' }]);
  });

  test('that is let go is not taken as deleted', () => {
    const { live } = withPendingSnapshot();
    live.wait(600, ALL).list(KINDS, REQUIRED).wait(120, lacking('forbidden'));
    expect(newest(live.changes)).toMatchObject([{ rule: 'snapshot-stalled', status: 'open' }]);
  });
});

describe('a finite input', () => {
  function judged(records) {
    const fleet = new Fleet(config);
    for (const fact of factsOf(records)) fleet.apply(fact);
    return { fleet, cluster: statusAt(Date.now(), fleet.caches().map(stored)).clusters[0] };
  }

  test.each([
    ['everything but snapshots', HEALTHY, 'not-collected'],
    ['Events', ofKinds('Event'), 'missing-input'],
    ['a Pending claim', ofKinds('PersistentVolumeClaim').slice(0, 1), 'missing-input'],
    ['a StorageClass', ofKinds('StorageClass'), 'missing-input'],
  ])('of %s is judged as check says', (_what, records, reason) => {
    const { fleet, cluster } = judged(records);
    expect(cluster.notJudged).toEqual(fleet.notJudged());
    expect(Object.keys(rulesByReason(cluster))).toEqual([reason]);
  });

  test('from a collector without optional kinds lacks one rule', () => {
    const { observedAt } = HEALTHY[0];
    const marks = (type) => REQUIRED.map((kind) => ({ type, kind, observedAt }));
    const { cluster, fleet } = judged([
      ...marks('LIST_START'),
      ...marks('LIST_END'),
      { type: 'HEARTBEAT', observedAt },
      ...HEALTHY,
    ]);
    expect(rulesByReason(cluster)).toEqual({ 'not-collected': ['snapshot-stalled'] });
    expect(fleet.notJudged()).toEqual([
      { rule: 'snapshot-stalled', needs: 'a collector that lists VolumeSnapshots' },
    ]);
  });

  test('that ends within a list says which kind is incomplete', () => {
    const { observedAt } = HEALTHY[0];
    const marks = (type, kinds) => kinds.map((kind) => ({ type, kind, observedAt }));
    const { cluster, fleet } = judged([
      ...marks('LIST_START', KINDS),
      ...HEALTHY.map((record) => ({ ...record, observedAt })),
      ...marks('LIST_END', without(['Pod'])),
    ]);
    expect(cluster.blindSpots).toMatchObject([
      { reason: 'incomplete-list', message: expect.stringMatching(/Pods, .*never ended/) },
    ]);
    expect(fleet.notJudged()).toEqual(cluster.notJudged);
    expect(fleet.notJudged()[0].needs).toBe('a complete list of Pods');
    expect(cluster.blindSpots[0].rules).toContain('teardown-stalled');
  });
});

test('with no cluster, the reason is unreadable input only if there was some', () => {
  expect(rulesByReason(statusAt(0, []))).toEqual({ 'no-cluster': VOLUME_RULES });
  expect(rulesByReason(statusAt(0, [], { unreadableRecords: 3 }))).toEqual({
    unreadable: VOLUME_RULES,
  });
});

test('the metric has a series for each rule that is not judged, for as long as that lasts', async () => {
  const metrics = new Metrics({ countOpenFindings: async () => [] });
  const series = async (status) =>
    (await metrics.render(status)).match(/^volstate_not_judged.*/gm) ?? [];
  expect(await series(healthy().wait(10, { forbidden: ATTACHMENT_KINDS }).status())).toEqual(
    ATTACHMENT_RULES.map(
      (rule) => `volstate_not_judged{cluster="east",rule="${rule}",reason="forbidden"} 1`,
    ),
  );
  expect(await series(statusAt(0, []))).toContain(
    'volstate_not_judged{cluster="",rule="volume-lost",reason="no-cluster"} 1',
  );
  expect(await series(healthy().status())).toEqual([]);
});
