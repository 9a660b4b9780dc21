// Any one clock may be wrong, and any source late.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { gist, HOUR, Live, MINUTE, SECOND } from './live-input.js';
import { StoredFleet } from './support.js';

const START = Date.UTC(2026, 0, 5);
const iso = (at: number) => new Date(at).toISOString();

const storageClass = {
  kind: 'StorageClass',
  apiVersion: 'storage.k8s.io/v1',
  metadata: { name: 'standard', uid: 'class', resourceVersion: '1' },
  provisioner: 'disk.example',
  volumeBindingMode: 'Immediate',
};

const claim = (name: string, createdAt: number, phase = 'Pending') => ({
  kind: 'PersistentVolumeClaim',
  apiVersion: 'v1',
  metadata: {
    name,
    namespace: 'app',
    uid: name,
    resourceVersion: phase === 'Pending' ? '2' : '3',
    creationTimestamp: iso(createdAt),
  },
  spec: { storageClassName: 'standard' },
  status: { phase },
});

/** A cluster behind a collector or a shipper, whose claims the test creates and deletes. */
function cluster(sender: string, errorMs = {}) {
  const live = new Live(START);
  Object.assign(live.errorMs, errorMs);
  const tell = (type, object) =>
    sender === 'collector' ? live.collect({ type, object }) : live.send({ type, object });
  if (sender === 'collector') live.list([{ type: 'ADDED', object: storageClass }]);
  else tell('ADDED', storageClass);
  const create = (name: string) => {
    const object = claim(name, live.wallAt);
    tell('ADDED', object);
    return () =>
      tell('DELETED', { ...object, metadata: { ...object.metadata, resourceVersion: '4' } });
  };
  return { live, create };
}

/** A claim that is created now stalls after its five minutes, and no sooner. */
function expectStallOnTime({ live, create }) {
  const before = live.findings.map(({ id }) => id);
  const raised = () => live.findings.filter(({ id }) => !before.includes(id));
  const since = iso(live.wallAt);
  create('stuck');
  live.wait(290 * SECOND);
  expect(raised()).toEqual([]);
  live.wait(40 * SECOND);
  expect(raised()).toMatchObject([{ rule: 'provision-stalled', since }]);
}

describe.each(['collector', 'shipper'])('behind a %s', (sender) => {
  test.each([
    ['serve', HOUR],
    ['serve', -HOUR],
    ['serve', 2 * MINUTE],
    ['sender', HOUR],
  ])('20 s with the clock of %s wrong by %i ms change nothing', (clock, errorMs) => {
    const story = cluster(sender);
    const { live, create } = story;
    live.wait(MINUTE);
    const deleteFirst = create('first');
    live.errorMs[clock] = errorMs;
    live.wait(10 * SECOND);
    const deleteSecond = create('second');
    live.wait(10 * SECOND);
    live.errorMs[clock] = 0;
    live.wait(2 * MINUTE);
    deleteFirst();
    deleteSecond();
    expect(live.findings).toEqual([]);
    expectStallOnTime(story);
  });

  test.each([
    ['serve', { serve: HOUR }],
    ['serve and the sender', { serve: HOUR, sender: HOUR }],
  ])('a start with %s an hour ahead heals, also across a restart', (_clocks, errorMs) => {
    const story = cluster(sender, errorMs);
    const { live, create } = story;
    live.wait(3 * MINUTE);
    live.errorMs = { serve: 0, sender: 0 };
    live.fleet.restart();
    create('passing')();
    live.wait(30 * SECOND);
    live.fleet.restart();
    expect(live.lagMs).toBeGreaterThanOrEqual(0);
    expect(live.findings).toEqual([]);
    expectStallOnTime(story);
  });

  test('a jump ahead that lasts is believed, since serve may have been away', () => {
    const { live, create } = cluster(sender);
    create('stuck');
    live.wait(MINUTE);
    live.wallAt += HOUR;
    live.beating = false;
    live.wait(2 * MINUTE);
    expect(live.lagMs).toBeLessThanOrEqual(10 * SECOND);
  });
});

test("a shipper's cluster that was busy under a wrong clock is not sent ahead by the right one", () => {
  const { live, create } = cluster('shipper', { serve: HOUR });
  live.wait(5 * SECOND);
  const deleteFirst = create('first');
  live.wait(5 * SECOND);
  live.errorMs.serve = 0;
  const deleteSecond = create('second');
  live.wait(MINUTE, SECOND);
  deleteFirst();
  deleteSecond();
  expect(live.findings).toEqual([]);
});

test('a cluster that the first release stored with its clock an hour ahead heals', () => {
  const story = cluster('collector');
  const { live } = story;
  const rows = readFileSync(
    new URL('../fixtures/state/clock-ahead.jsonl', import.meta.url),
    'utf8',
  );
  live.fleet = new StoredFleet();
  for (const row of rows
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line)))
    live.fleet.rows.set(`${row.cluster}/${row.table}/${row.key}`, row);
  live.fleet.restart();
  expect(live.lagMs).toBeLessThan(-HOUR / 2);
  live.wait(30 * SECOND);
  expect(live.findings.filter(({ status }) => status === 'open')).toEqual([]);
  expectStallOnTime(story);
});

describe('a collector', () => {
  test('whose clock is put back for good is dated by the others', () => {
    const story = cluster('collector');
    story.live.wait(MINUTE);
    story.live.errorMs.sender = -HOUR;
    story.live.wait(MINUTE);
    expect(story.live.findings).toEqual([]);
    expectStallOnTime(story);
  });

  test('whose clock is always five minutes fast raises no early stall', () => {
    const story = cluster('collector', { sender: 5 * MINUTE });
    story.live.wait(MINUTE);
    expectStallOnTime(story);
  });

  test('whose old heartbeats come again in a burst keeps its clock', () => {
    const story = cluster('collector');
    const { live } = story;
    live.wait(10 * MINUTE);
    for (let at = START; at < START + 5 * MINUTE; at += 10 * SECOND)
      live.send({ type: 'HEARTBEAT', collector: 'main', observedAt: iso(at) });
    expectStallOnTime(story);
  });

  /** It is 2 s fast, and quiet for 70 s. `serve` reads along, or all of it afterwards. */
  function findingsAfterSilence(isServeDown: boolean) {
    const { live } = cluster('collector', { sender: 2 * SECOND });
    live.wait(MINUTE);
    live.beating = false;
    const from = live.wallAt;
    for (const second of [5, 75, 85]) {
      if (isServeDown) live.wallAt = from + 90 * SECOND;
      else live.wait(from + second * SECOND - live.wallAt);
      const observedAt = iso(from + (second + 2) * SECOND);
      live.send({ type: 'HEARTBEAT', collector: 'main', observedAt });
    }
    return live.findings;
  }

  test('that was silent within an outage of serve is reported as if there had been none', () => {
    expect(gist(findingsAfterSilence(false))).toEqual(['source-silent resolved']);
    expect(findingsAfterSilence(true)).toEqual(findingsAfterSilence(false));
  });

  test('is not silent because one heartbeat was read on a clock that had been put back', () => {
    const { live } = cluster('collector');
    live.wait(MINUTE);
    live.wallAt += SECOND;
    live.errorMs.serve = -HOUR;
    live.collect({ type: 'HEARTBEAT' });
    Object.assign(live, { errorMs: { serve: 0, sender: 0 }, beating: false });
    live.wait(5 * SECOND);
    expect(live.findings).toEqual([]);
  });

  test('is not silent for the time in which the brokers were away', () => {
    const { live } = cluster('collector');
    live.wait(MINUTE);
    live.beating = false;
    live.wallAt += 10 * MINUTE;
    live.wait(55 * SECOND);
    expect(live.findings).toEqual([]);
    live.wait(15 * SECOND);
    expect(gist(live.findings)).toEqual(['source-silent open']);
  });
});

describe.each([
  ['ten minutes old', (live) => live.wallAt - 10 * MINUTE],
  ['all of one old date', () => START - 10 * MINUTE],
])('records that trickle in on a partition of their own, %s,', (_age, dateOf) => {
  function trickle(live: Live, durationMs: number) {
    for (let waitedMs = 0; waitedMs < durationMs; waitedMs += 5 * SECOND) {
      const object = {
        kind: 'Event',
        apiVersion: 'v1',
        metadata: { name: 'stuck.1', namespace: 'app' },
        involvedObject: { kind: 'PersistentVolumeClaim', namespace: 'app', name: 'stuck' },
        reason: 'Provisioning',
        message: 'External provisioner is provisioning volume for claim "app/stuck"',
      };
      live.send({ type: 'ADDED', observedAt: iso(dateOf(live)), object }, 'in/1');
      live.wait(5 * SECOND);
    }
  }

  test('hold the clock of a healthy collector for a minute at most', () => {
    const { live, create } = cluster('collector');
    live.wait(MINUTE);
    create('stuck');
    trickle(live, 50 * SECOND);
    expect(live.lagMs).toBeGreaterThanOrEqual(50 * SECOND);
    trickle(live, 30 * SECOND);
    expect(live.lagMs).toBeLessThanOrEqual(10 * SECOND);
    trickle(live, 240 * SECOND);
    expect(gist(live.findings)).toEqual(['provision-stalled open']);
  });
});
