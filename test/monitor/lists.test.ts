// What lists prove, when they are whole and when they are not.
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { exists } from '../../machines/evidence.js';
import { ingestRecord } from '../../services/ingest/record.js';
import { objectsOf } from '../../services/monitor/cache/objects.js';
import { Fleet } from '../../services/monitor/index.js';
import { ApiObject } from '../scenarios/api-object.js';
import { DRIVER, Snapshot } from '../scenarios/storage.js';
import {
  Collected,
  collected,
  INPUT,
  KINDS,
  LIVE_ROUTES,
  liveFacts,
  ROUTES,
  timeAt,
} from './collected.js';
import { config, newest, StoredFleet } from './support.js';

// Namespaces are kept only for the labels that a config asks for.
const OBJECT_KINDS = KINDS.filter((kind) => kind !== 'Event' && kind !== 'Namespace');

/** With one object of each kind. */
function withEveryKind() {
  const { c, data } = collected();
  new ApiObject(c, 'CSINode', 'node-a').write({ spec: { drivers: [{ name: DRIVER }] } });
  new ApiObject(c, 'VolumeAttributesClass', 'gold').write({ driverName: DRIVER });
  new Snapshot(c, 'backup', data).accepted().cut().ready();
  return c.until(c.now + 10);
}

const isItem = (line, kind) => line.includes(`"object":{"kind":"${kind}"`);
const isMark = (line, type, kind) => line.includes(`"type":"${type}","kind":"${kind}"`);
const lacking = (kind) => (lines) => lines.filter((line) => !isItem(line, kind));
const losing = (type, kind) => (lines) => lines.filter((line) => !isMark(line, type, kind));
const damaging = (kind, damage) => (lines) =>
  lines.map((line) => (isItem(line, kind) ? damage(line) : line));
const cutShort = (line) => line.slice(0, 60);

const existing = (state) =>
  OBJECT_KINDS.flatMap((kind) =>
    [...objectsOf(state, kind)].map(([object]) => object).filter(exists),
  )
    .map(({ uid, version }) => `${uid} ${version}`)
    .sort();
const stored = (c) =>
  [...c.etcd.values()]
    .filter(({ kind }) => kind !== 'Event')
    .map(({ metadata }) => `${metadata.uid} ${metadata.resourceVersion}`)
    .sort();
const listerOf = (state) => [...state.tables.sources.values()].find(({ listed }) => listed);

function failsToProvision({ claim }) {
  claim.event(
    'Provisioning',
    `External provisioner is provisioning volume for claim "shop/${claim.name}"`,
  );
  claim.event(
    'ProvisioningFailed',
    'failed to provision volume with StorageClass "standard": busy',
  );
}

function stopsDetaching({ c, data, web }) {
  web.leave();
  data.unstage(c.a);
  data.startDetach(c.a);
}

describe.each(Object.entries(ROUTES))('from %s', (_, route) => {
  const end = (c) => route(c.until(c.now + 300).lines);

  test('a PV that a complete list lacks is lost', async () => {
    const { c, data } = collected();
    c.unseen(() => data.pv.gone());
    expect((await end(c.list())).gist).toEqual(['volume-lost open']);
  });

  test.each(OBJECT_KINDS)('a %s that one list lacks is back with the next', async (kind) => {
    const c = withEveryKind();
    c.list(lacking(kind)).until(800).list();
    const { gist, state } = await end(c);
    expect(gist.filter((each) => !each.endsWith('resolved'))).toEqual([]);
    expect(existing(state)).toEqual(stored(c));
  });

  test('a Node that no list has ever held is deleted', async () => {
    const c = new Collected();
    c.beats = true;
    const data = c.volume('data');
    c.start(c.pod('web', data).on(c.a), data, c.a).forceDelete();
    c.a.gone();
    c.at(60).list().until(360);
    data.attachment(c.a).terminating();
    c.until(363);
    data.detached(c.a);
    const { findings } = await end(c);
    expect(findings.map(({ rule, cause }) => `${rule}: ${cause}`).sort()).toEqual([
      expect.stringMatching(/^detach-stalled: Node node-a is deleted/),
      expect.stringMatching(/^detach-while-in-use: Node node-a is deleted/),
    ]);
  });

  test('a PV that one list lacks is back with its next change, and its finding ends', async () => {
    const { c, data } = collected();
    c.list(lacking('PersistentVolume')).until(200);
    data.pv.write({});
    expect((await end(c)).findings).toMatchObject([
      { rule: 'volume-lost', resolution: 'recovered' },
    ]);
  });

  describe('after a restore of etcd', () => {
    function restored(change) {
      const story = collected();
      const { c } = story;
      const backup = new Map(c.etcd);
      change(story);
      c.until(900).etcd = backup;
      c.list().until(920);
      return story;
    }
    const deleteAll = ({ c, data, web }) => {
      web.leave();
      data.release(c.a);
      data.deleteClaim();
      data.pv.gone();
    };
    const replaceAll = (story) => {
      deleteAll(story);
      const { c } = story;
      const data = c.until(100).volume('data', { persistentVolume: 'pv-next' });
      c.start(c.pod('web', data).on(c.a), data, c.a);
    };
    const CHANGES = {
      'were changed': ({ data, web }) => [data.pv, data.claim, web].map((each) => each.write({})),
      'were deleted': deleteAll,
      'were replaced by namesakes': replaceAll,
    };

    test.each(Object.entries(CHANGES))('objects that %s are as listed', async (_, change) => {
      const { c } = restored(change);
      const { gist, state } = await end(c);
      expect(gist).toEqual([]);
      expect(existing(state)).toEqual(stored(c));
    });

    test.each(Object.entries(CHANGES))(
      'and stay so when the records of how they %s come again',
      async (_, change) => {
        const { c } = restored(change);
        c.lines.push(...c.lines.filter((line) => !/T12:15:/.test(line.slice(0, 40))));
        const { gist, state } = await end(c);
        expect(gist).toEqual([]);
        expect(existing(state)).toEqual(stored(c));
      },
    );

    test('changes at the lower versions count', async () => {
      const { c } = restored(deleteAll);
      const object = [...c.etcd.values()].find(({ kind }) => kind === 'VolumeAttachment');
      const resourceVersion = String(Number(object.metadata.resourceVersion) + 1);
      const deletionTimestamp = '2026-01-05T12:15:20Z';
      const metadata = { ...object.metadata, resourceVersion, deletionTimestamp };
      c.emit('MODIFIED', { ...object, metadata });
      expect((await end(c)).gist).toEqual(['detach-stalled open', 'detach-while-in-use open']);
    });
  });

  test('any run of earlier records that comes again changes nothing', async () => {
    const { c, data } = collected();
    const late = c.pendingClaim('late');
    c.until(70).list().until(80);
    late.bind();
    data.pv.write({});
    c.pendingClaim('stuck');
    c.until(100);
    const sent = c.lines.length;
    const expected = await route(c.until(500).lines);
    expect(expected.gist).toEqual(['provision-stalled open']);
    const bound = fc.nat(sent);
    const property = fc.asyncProperty(bound, bound, async (from, to) => {
      const again = c.lines.slice(Math.min(from, to), Math.max(from, to));
      const { findings, state } = await route(c.lines.toSpliced(sent, 0, ...again));
      expect(findings.map(({ id, raisedAt }) => [id, raisedAt])).toEqual(
        expected.findings.map(({ id, raisedAt }) => [id, raisedAt]),
      );
      expect(existing(state)).toEqual(stored(c));
      expect(listerOf(state).listed).toHaveLength(KINDS.length);
    });
    await fc.assert(property, { seed: 12, numRuns: 25 });
  });

  test('a list that comes again leaves the times of the evidence as they were', async () => {
    const { c } = collected();
    c.pendingClaim('stuck');
    const listStart = c.until(70).lines.length;
    const listEnd = c.list().lines.length;
    const evidenceOf = async (lines) => (await route(lines)).findings.map((each) => each.evidence);
    const expected = await evidenceOf(c.until(500).lines);
    expect(expected).toMatchObject([[{ at: new Date(timeAt(60)).toISOString() }]]);
    const repeated = c.lines.toSpliced(listEnd, 0, ...c.lines.slice(listStart, listEnd));
    expect(await evidenceOf(repeated)).toEqual(expected);
  });

  describe('a list with an unreadable item', () => {
    const DAMAGES = {
      'cut short': cutShort,
      'cut in its object': (line) => line.slice(0, -30),
      'of the wrong type': (line) => line.replace(/"name":"[^"]*"/, '"name":7'),
    };
    describe.each(Object.entries(DAMAGES))('%s', (_, damage) => {
      test.each(OBJECT_KINDS)('does not delete a %s', async (kind) => {
        const c = withEveryKind();
        const { gist, state } = await end(c.list(damaging(kind, damage)));
        expect(gist).toEqual([]);
        expect(existing(state)).toEqual(stored(c));
        expect(listerOf(state).listed).not.toContain(kind);
        expect(listerOf(state).lists[kind].problem).toMatch(/unreadable record/);
      });
    });

    test('times no wait whose end it may have lost, and the next list counts', async () => {
      const { c, data } = collected();
      const [bound, stuck] = [c.pendingClaim('bound'), c.pendingClaim('stuck')];
      c.until(70).unseen(() => bound.bind());
      c.list((lines) => lines.map((line) => (/"name":"bound"/.test(line) ? cutShort(line) : line)));
      c.until(900).unseen(() => data.pv.gone());
      const { findings, state } = await end(c.list());
      expect(findings.map(({ rule, claim }) => `${rule} ${claim}`).sort()).toEqual([
        `provision-stalled shop/${stuck.claim.name}`,
        'volume-lost shop/data',
      ]);
      expect(listerOf(state).listed).toHaveLength(KINDS.length);
    });

    test('goes on timing an item whose version can still be read', async () => {
      const { c } = collected();
      c.pendingClaim('stuck');
      c.until(70).list(damaging('PersistentVolumeClaim', (line) => line.slice(0, -30)));
      expect((await end(c)).gist).toEqual(['provision-stalled open']);
    });

    test('hides no stall of another kind', async () => {
      const story = collected();
      story.c.list(damaging('PersistentVolume', cutShort)).until(100);
      stopsDetaching(story);
      expect((await end(story.c)).gist).toEqual(['detach-stalled open']);
    });
  });

  describe.each(OBJECT_KINDS)('two lists of %s that overlap', (kind) => {
    test('delete nothing that either has', async () => {
      const { c } = collected();
      c.send({ type: 'LIST_START', kind });
      c.at(60.1).items(kind);
      c.at(60.2).send({ type: 'LIST_START', kind });
      c.at(60.3).send({ type: 'LIST_END', kind });
      c.until(100).items(kind);
      c.send({ type: 'LIST_END', kind });
      const { gist, state } = await end(c);
      expect(gist).toEqual([]);
      expect(existing(state)).toEqual(stored(c));
    });
  });

  test('a list that is given up and begun again still shows what is gone', async () => {
    const { c, data } = collected();
    const gone = c.pendingClaim('gone');
    c.until(62).send({ type: 'LIST_START', kind: 'PersistentVolume' });
    c.send({ type: 'LIST_START', kind: 'PersistentVolumeClaim' });
    c.items('PersistentVolumeClaim');
    c.unseen(() => [data.pv, gone.claim].map((each) => each.gone()));
    expect((await end(c.at(65).list())).gist).toEqual(['volume-lost open']);
  });

  describe.each([
    ['with heartbeats', true],
    ['without heartbeats', false],
  ])('%s', (_, beats) => {
    describe.each(KINDS)('stalls are raised on time after a list of %s', (kind) => {
      test.each([
        ['loses its end', (c) => c.list(losing('LIST_END', kind))],
        ['loses its start', (c) => c.list(losing('LIST_START', kind))],
        ['is only a start', (c) => c.send({ type: 'LIST_START', kind })],
      ])('that %s', async (_, mishap) => {
        const story = collected({ beats });
        const { c } = story;
        c.pendingClaim('stuck');
        mishap(c.until(65));
        c.until(200);
        stopsDetaching(story);
        const { gist, findings } = await end(c);
        expect(gist).toEqual(['detach-stalled open', 'provision-stalled open']);
        expect(findings.find(({ rule }) => rule === 'detach-stalled').raisedAt).toMatch(/12:05:20/);
      });
    });
  });

  test.each(['LIST_START', 'LIST_END'])(
    'a claim that is not in a list which lost its %s is not timed',
    async (type) => {
      const { c } = collected();
      const gone = c.pendingClaim('gone');
      c.until(75).unseen(() => gone.claim.gone());
      const { gist, state } = await end(c.list(losing(type, 'PersistentVolumeClaim')));
      expect(gist).toEqual([]);
      expect(listerOf(state).listed).not.toContain('PersistentVolumeClaim');
    },
  );

  test('a collector that starts its lists and gets no answer is not trusted', async () => {
    const { c } = collected();
    c.pendingClaim('late');
    for (const kind of KINDS) c.at(61).send({ type: 'LIST_START', kind });
    for (const kind of KINDS) c.at(900).send({ type: 'LIST_START', kind });
    expect((await route(c.lines)).gist).toEqual([]);
  });

  test('whatever came before, the objects of the last whole list exist, and no others', async () => {
    const mishaps = [
      () => (c) => c.list(),
      (kind) => (c) => c.list(lacking(kind)),
      (kind) => (c) => c.list(damaging(kind, cutShort)),
      (kind) => (c) => c.list(losing('LIST_START', kind)),
      (kind) => (c) => c.list(losing('LIST_END', kind)),
      (kind) => (c) => c.send({ type: 'LIST_START', kind }),
      (kind) => (c) => {
        const object = [...c.etcd.values()].findLast((each) => each.kind === kind);
        if (object) c.emit('DELETED', object);
      },
      () => (c) => {
        const volume = c.volume('data', { persistentVolume: `pv-${c.now}` });
        for (const old of [...c.etcd.values()]) {
          const isNamesake = old.metadata.name === 'data' && old.metadata.uid !== volume.claim.uid;
          if (isNamesake) c.emit('DELETED', old);
        }
      },
      () => (c, backup) => {
        c.etcd = new Map(backup);
      },
      () => (c) => c.lines.push(...c.lines.slice(0, 60)),
    ];
    const step = fc.tuple(
      fc.constantFrom(...mishaps),
      fc.constantFrom(...OBJECT_KINDS),
      fc.constantFrom(1, 30, 700),
    );
    const property = fc.asyncProperty(fc.array(step, { maxLength: 6 }), async (steps) => {
      const { c } = collected();
      const backup = new Map(c.etcd);
      for (const [mishap, kind, seconds] of steps) mishap(kind)(c.until(c.now + seconds), backup);
      c.until(c.now + 40).list();
      const { state } = await route(c.until(c.now + 40).lines);
      expect(existing(state)).toEqual(stored(c));
    });
    await fc.assert(property, { seed: 12, numRuns: 40 });
  });
});

test('a list in a file with a line that has lost its beginning deletes nothing', async () => {
  const { c } = collected();
  c.list(damaging('PersistentVolume', (line) => line.slice(150))).until(900);
  expect((await ROUTES['a file'](c.lines)).gist).toEqual([]);
});

test('junk on a topic makes no facts, and spoils no list', async () => {
  const junk = ['hello', '{"a":1}', '{"a":', '\0\u0001', '[1,2'];
  const origin = { source: 'in/0', cluster: 'default', receivedAt: 1 };
  expect(junk.flatMap((value) => ingestRecord(value, origin).facts)).toEqual([]);
  const { c, data } = collected();
  c.unseen(() => data.pv.gone());
  c.list((lines) => lines.flatMap((line) => [line, ...junk])).until(200);
  expect((await LIVE_ROUTES['a named collector'](c.lines)).gist).toEqual(['volume-lost open']);
});

test("another collector's damaged record spoils no list", async () => {
  const { c, data } = collected();
  c.unseen(() => data.pv.gone());
  c.list((lines) => lines.flatMap((line) => [line, '{"collector":"d","type":"ADDED","obj']));
  const { gist } = await LIVE_ROUTES['a named collector'](c.until(200).lines);
  expect(gist).toEqual(['volume-lost open']);
});

test('a list that was under way when an earlier release stored its rows is completed', () => {
  const { c, data } = collected();
  c.unseen(() => data.pv.gone());
  c.send({ type: 'LIST_START', kind: 'PersistentVolume' });
  const facts = liveFacts(c.lines).map(({ receivedAt, ...fact }) => fact);
  const before = new StoredFleet();
  for (const fact of facts) before.apply(fact);
  before.save();
  const rows = [...before.rows.values()].map((row) => {
    const { lists, listActiveAt, vouchedAt, nextPartId, ...released } = JSON.parse(row.value);
    return { ...row, value: JSON.stringify(released) };
  });
  c.lines = [];
  c.at(61).send({ type: 'LIST_END', kind: 'PersistentVolume' });
  const fleet = new Fleet(config, rows);
  const changes = liveFacts(c.until(100).lines).flatMap(({ receivedAt, ...fact }) =>
    fleet.apply(fact),
  );
  expect(newest(changes)).toMatchObject([{ rule: 'volume-lost' }]);
});

describe('when retention has dropped input', () => {
  const GAP = { kind: 'Gap', cluster: '*', source: INPUT };
  /** A claim that is Pending at second 70 is bound in the gap, which lasts until second 100. */
  function gapped(options, gap = GAP) {
    const story = collected(options);
    const { c } = story;
    const late = c.pendingClaim('late');
    failsToProvision(late);
    c.until(70).unseen(() => late.bind());
    c.lines.push(gap);
    c.at(100);
    return story;
  }

  describe.each(Object.entries(LIVE_ROUTES))('from %s', (_, route) => {
    test('heartbeats restore no trust, and the record says so', async () => {
      const { gist, state } = await route(gapped().c.until(600).lines);
      expect(gist).toEqual([]);
      expect(listerOf(state)).toMatchObject({
        listed: [],
        gapAt: timeAt(70),
        lists: { Pod: { problem: expect.stringContaining('dropped') } },
      });
    });

    test('what is seen afterwards is judged', async () => {
      const story = gapped();
      story.c.pendingClaim('stuck');
      stopsDetaching(story);
      const { gist } = await route(story.c.until(600).lines);
      expect(gist).toEqual(['detach-stalled open', 'provision-stalled open']);
    });

    test('the next list restores trust', async () => {
      const { c, data } = gapped();
      c.unseen(() => data.pv.gone());
      const { gist, state } = await route(c.until(400).list().until(500).lines);
      expect(gist).toEqual(['volume-lost open']);
      expect(listerOf(state).listed).toHaveLength(KINDS.length);
      expect(listerOf(state).gapAt).toBeUndefined();
    });

    test('a list with the gap in it deletes nothing', async () => {
      const { c } = collected();
      c.list((lines) => lines.map((line) => (isItem(line, 'PersistentVolume') ? GAP : line)));
      expect((await route(c.until(400).lines)).gist).toEqual([]);
    });
  });

  const route = LIVE_ROUTES['an unnamed collector, with restarts'];
  const shipped = (lines, isKept) =>
    lines.filter((line) => line === GAP || (!line.includes('"LIST_') && isKept(line)));

  test('a source on another partition goes on', async () => {
    const { c } = gapped({}, { ...GAP, source: 'in/1' });
    expect((await route(c.until(600).lines)).gist).toEqual(['provision-stalled open']);
  });

  test.each([
    ['objects', () => true],
    ['Events', (line) => isItem(line, 'Event') || line.includes('BOOKMARK')],
  ])('a shipper of %s is trusted only for what it sends afterwards', async (_, isKept) => {
    const { c } = gapped({ beats: false });
    failsToProvision(c.pendingClaim('stuck'));
    const { findings } = await route(shipped(c.until(900).lines, isKept));
    expect(findings).toMatchObject([{ rule: 'provision-stalled', claim: 'shop/stuck' }]);
  });

  test("a shipper's volume whose pod was made in the gap is not taken for unused", async () => {
    const { c, data, web } = collected({ beats: false });
    const rows = c.volume('rows');
    c.until(70).unseen(() => c.start(c.pod('db', rows).on(c.b), rows, c.b));
    c.lines.push(GAP);
    c.at(100).b.ready('True');
    rows.attachment(c.b).write({});
    web.leave();
    data.attachment(c.a).write({});
    c.a.ready('True');
    const { findings } = await route(shipped(c.until(900).lines, () => true));
    expect(findings).toMatchObject([{ rule: 'unmount-stalled', claim: 'shop/data' }]);
  });
});
