// The design's rules on time, for inputs that do not end.
import { describe, expect, test } from '@jest/globals';
import { STALL_RULES } from '../../schemas/rules.js';
import { gist, HOUR, INPUTS, Live, MINUTE, SECOND, timeOf } from './live-input.js';
import {
  factsOf,
  findingsOf,
  RECORDINGS,
  recording,
  recordingFrom,
  restsOnHistory,
} from './support.js';

const startOf = (records) => new Live(timeOf(records[0]));
const upTo = (records, isLast) => records.slice(0, records.findIndex(isLast) + 1);
const isMultiAttach = ({ object }) => object.message?.startsWith('Multi-Attach');
const events = (records) => records.filter(({ object }) => object.kind === 'Event');

describe.each(RECORDINGS)('%s', (name) => {
  const records = recording(name);
  const checked = findingsOf(factsOf(records));
  const identity = (findings) =>
    findings.map(({ id, status, raisedAt }) => ({ id, status, raisedAt }));

  test('followed live, it gives the findings of a check', () => {
    const live = startOf(records);
    live.follow(records);
    live.wait(MINUTE);
    expect(identity(live.findings)).toEqual(identity(checked));
  });

  test('so it does when piped in an hour late, one partition after the other, across restarts', () => {
    const live = new Live(timeOf(records.at(-1)) + HOUR);
    for (const [partition, source] of INPUTS.entries()) {
      for (const record of records.filter((_, index) => index % 2 === partition))
        live.send(record, source);
      live.wait(2 * SECOND);
      live.fleet.restart();
    }
    live.wait(MINUTE);
    const asRaised = (findings) => findings.map(({ id, raisedAt }) => ({ id, raisedAt }));
    expect(asRaised(live.findings)).toEqual(asRaised(checked));
  });

  test('a day-old backlog that Kafka delivers again changes nothing', () => {
    const live = new Live(timeOf(records.at(-1)) + 29 * HOUR);
    const deliver = () => {
      live.offsets['in/0'] = 0;
      for (const record of records) live.send(record);
      live.wait(MINUTE);
    };
    deliver();
    const changesBefore = live.changes.length;
    live.fleet.restart();
    deliver();
    expect(live.changes.slice(changesBefore)).toEqual([]);
  });

  test('piped in behind a clock that is already running, it raises no stall that it clears', () => {
    const live = new Live(timeOf(records.at(-1)) + MINUTE);
    live.send({ ...records[0], observedAt: undefined });
    live.wait(MINUTE);
    for (const record of records) {
      live.send(record);
      live.wait(SECOND);
    }
    live.wait(3 * MINUTE);
    const stands = ({ status, rule }) => status === 'open' || !STALL_RULES.includes(rule);
    const stays = ({ rule }) => rule !== 'attach-flapping';
    expect(gist(live.findings.filter(stays))).toEqual(gist(checked.filter(stands).filter(stays)));
  });

  test('a cold start at its end finds what is still stuck, and nothing else', () => {
    const live = new Live(timeOf(records.at(-1)) + SECOND);
    live.list(records);
    live.wait(5 * MINUTE);
    const isStuck = (finding) => finding.status === 'open' && !restsOnHistory(finding);
    expect(gist(live.findings)).toEqual(gist(checked.filter(isStuck)));
  });
});

test('a volume that was stuck before a cold start is dated by its objects, and found at once', () => {
  const records = recording('detach-never-completes');
  const live = new Live(timeOf(records.at(-1)) + HOUR);
  live.list(records);
  live.wait(20 * SECOND);
  expect(live.findings.map(({ rule, since }) => `${rule} ${since}`).sort()).toEqual([
    'attached-elsewhere 2026-12-25T07:58:02.000Z',
    'detach-stalled 2026-12-25T07:58:02.000Z',
  ]);
});

test('a collector that keeps sending records but never a heartbeat is silent in the end', () => {
  const records = recording('healthy-move');
  const live = startOf(records);
  live.collect({ type: 'LIST_START', kind: 'Pod' });
  const sendFor = (minutes) => {
    for (let half = 0; half < minutes * 2; half++) {
      live.collect(records[0]);
      live.wait(30 * SECOND);
    }
  };
  sendFor(9);
  expect(live.findings).toEqual([]);
  sendFor(3);
  expect(gist(live.findings)).toEqual(['source-silent open']);
});

describe('a move that is under way', () => {
  const records = recording('healthy-move');
  const before = upTo(records, isMultiAttach);
  const after = records.slice(before.length);

  test('stalls on a quiet topic, with no further record', () => {
    const live = startOf(records);
    live.follow(events(before));
    live.wait(2 * MINUTE);
    expect(live.findings).toEqual([]);
    live.wait(MINUTE);
    expect(gist(live.findings)).toEqual(['attached-elsewhere open']);
  });

  test('does not stall while a partition lags', () => {
    const live = startOf(records);
    live.follow(before);
    live.lagging = ['in/1'];
    live.wait(20 * MINUTE);
    for (const record of after) live.send(record, 'in/1');
    live.lagging = [];
    live.wait(10 * MINUTE);
    expect(live.findings).toEqual([]);
  });

  test('is not hurried by a timestamp from the future', () => {
    const live = startOf(records);
    live.follow(before);
    live.send({ ...records[0], observedAt: '2099-01-01T00:00:00Z' });
    live.follow(after);
    live.wait(10 * MINUTE);
    expect(live.findings).toEqual([]);
  });

  test('raises source-silent and no stall when the collector stops; its relist ends that', () => {
    const live = startOf(records);
    live.list([]);
    live.follow(before, (record) => live.collect(record));
    live.wait(5 * SECOND);
    live.beating = false;
    live.wait(20 * MINUTE);
    expect(gist(live.findings)).toEqual(['source-silent open']);
    live.list(records);
    live.wait(10 * MINUTE);
    expect(gist(live.findings)).toEqual(['source-silent resolved']);
  });

  test("does not stall because the stopped collector's last heartbeat is delivered again", () => {
    const live = startOf(records);
    live.list([]);
    live.follow(before, (record) => live.collect(record));
    live.wait(5 * SECOND);
    const observedAt = new Date(live.wallAt).toISOString();
    live.beating = false;
    live.wait(5 * MINUTE);
    live.offsets['in/0']--;
    live.send({ type: 'HEARTBEAT', collector: 'main', observedAt });
    live.wait(20 * MINUTE);
    expect(gist(live.findings)).toEqual(['source-silent open']);
  });

  test('stalls once the collector is back and shows that nothing has moved', () => {
    const live = startOf(records);
    live.list([]);
    live.follow(before, (record) => live.collect(record));
    live.beating = false;
    live.wait(20 * MINUTE);
    live.list(before);
    live.wait(3 * MINUTE);
    expect(gist(live.findings)).toEqual(['attached-elsewhere open', 'source-silent resolved']);
  });
});

describe('thirty minutes without evidence', () => {
  const afterSilence = (records) => {
    const live = startOf(records);
    live.follow(records);
    live.wait(25 * MINUTE);
    expect(live.findings.map(({ status }) => status)).toEqual(['open']);
    live.wait(HOUR);
    return live.findings.map(({ resolution }) => resolution);
  };

  test('expire a phantom, whose end nothing would show', () => {
    expect(afterSilence(recording('running-pod-mount-errors'))).toEqual(['expired']);
  });

  test('leave open a stall that a watch or an Event would end', () => {
    expect(afterSilence(recording('stage-fails'))).toEqual([null]);
    expect(afterSilence(events(recording('rollout-waits-on-itself')))).toEqual([null]);
  });
});

describe('forgetting', () => {
  const records = recording('healthy-create-use-delete');

  test('a deleted volume and its pod leave nothing behind', () => {
    const live = startOf(records);
    live.follow(records);
    live.wait(MINUTE);
    expect([live.fleet.count('volumes'), live.fleet.count('pods')]).toEqual([1, 1]);
    expect(live.fleet.count('namespaces')).toBe(1);
    live.fleet.restart();
    live.wait(2 * HOUR, MINUTE);
    const tables = ['volumes', 'pods', 'namespaces', 'inbox'];
    expect(tables.map((table) => live.fleet.count(table))).toEqual([0, 0, 0, 0]);
  });

  test('a volume in use is kept, however quiet', () => {
    const live = startOf(recording('healthy-move'));
    live.follow(recording('healthy-move'));
    live.wait(72 * HOUR, HOUR);
    expect([live.fleet.count('volumes'), live.fleet.count('pods')]).toEqual([1, 1]);
  });

  test('redelivered records do not revive what was deleted', () => {
    const live = startOf(records);
    live.follow(records);
    live.wait(20 * MINUTE);
    for (const record of upTo(records, ({ object }) => object.kind === 'VolumeAttachment'))
      live.send(record);
    live.wait(20 * MINUTE);
    expect(live.findings).toEqual([]);
  });
});

describe('old records at offsets that were read before', () => {
  const stuck = recording('stage-fails');

  test.each([
    ['an earlier time', -3 * HOUR],
    ['a later time', 3 * HOUR],
  ])('are read if the topic was made again, and they are from %s', (_, byMs) => {
    const live = new Live(timeOf(stuck[0]) + 12 * HOUR);
    live.offsets['in/0'] = 1000;
    const healthy = recordingFrom('healthy-create-use-delete', timeOf(stuck[0]) - byMs);
    for (const record of healthy) live.send(record);
    live.wait(MINUTE);
    live.offsets['in/0'] = 0;
    for (const record of stuck) live.send(record);
    live.wait(3 * MINUTE);
    expect(gist(live.findings)).toEqual(['mount-stalled open']);
  });

  test("are read if they are a collector's, on a second partition", () => {
    const live = new Live(timeOf(stuck[0]) + 12 * HOUR);
    const beat = (afterMs, input) => {
      const observedAt = new Date(timeOf(stuck[0]) + afterMs).toISOString();
      live.send({ type: 'HEARTBEAT', collector: 'main', observedAt }, input);
    };
    live.offsets['in/0'] = 1000;
    for (let afterMs = -MINUTE; afterMs < 2 * HOUR; afterMs += 20 * SECOND) beat(afterMs, 'in/0');
    beat(-10 * SECOND, 'in/1');
    for (const record of stuck) live.send({ ...record, collector: 'main' }, 'in/1');
    for (let afterMs = 0; afterMs < 3 * MINUTE; afterMs += 20 * SECOND)
      beat(2 * HOUR + afterMs, 'in/0');
    expect(gist(live.findings)).toEqual(['mount-stalled open']);
  });
});
