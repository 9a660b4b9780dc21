import { expect, test } from '@jest/globals';
import { bound } from './cluster.js';
import { timestamp } from './feed.js';
import { Snapshot } from './storage.js';

function requested(options?) {
  const { c, data } = bound(options);
  return { c, data, backup: new Snapshot(c, 'backup', data) };
}

const STALLED = { rule: 'snapshot-stalled', volume: 'pv-data', claim: 'shop/data' };

test('a snapshot that no controller takes up is stalled, though nothing says so', () => {
  const { c } = requested();
  expect(c.tenMinutesOn()).toMatchObject([{ ...STALLED, raisedAt: 300, ends: 'open' }]);
  expect(c.finding('snapshot-stalled')).toMatchObject({
    summary: 'Snapshot shop/backup of claim shop/data is not taken',
    cause: expect.stringMatching(/snapshot controller is not running/),
  });
});

test("one that fails gives the driver's error, and recovers when it is cut", () => {
  const { c, backup } = requested();
  backup.accepted().fails();
  c.at(400);
  backup.cut();
  expect(c.tenMinutesOn()).toMatchObject([
    { ...STALLED, raisedAt: 300, ends: 'recovered', resolvedAt: 400 },
  ]);
  expect(c.finding('snapshot-stalled').cause).toMatch(/status 500/);
});

test.each([60, 1])(
  'an error stays in the status of one that the driver says it cut at second %i',
  (second) => {
    const { c, backup } = requested();
    c.at(20);
    backup.accepted().fails();
    c.at(60);
    backup.cut(timestamp(second));
    c.at(3000);
    backup.ready();
    expect(c.tenMinutesOn()).toEqual([]);
  },
);

test('one that is cut gets an hour to be ready', () => {
  const { c, backup } = requested();
  c.at(10);
  backup.accepted().cut();
  expect(c.at(3600).tenMinutesOn()).toMatchObject([{ ...STALLED, raisedAt: 3610 }]);
});

test('an error after the cut shortens that to the timeout', () => {
  const { c, backup } = requested();
  backup.accepted().cut();
  c.at(100);
  backup.fails();
  expect(c.tenMinutesOn()).toMatchObject([{ ...STALLED, raisedAt: 400 }]);
});

test('one that is deleted stalls until its content has gone too', () => {
  const { c, backup } = requested();
  backup.accepted().cut().ready();
  c.at(100);
  backup.terminating().content.terminating();
  c.at(450);
  backup.gone();
  c.at(500);
  backup.content.gone();
  expect(c.tenMinutesOn()).toMatchObject([
    { ...STALLED, raisedAt: 400, ends: 'gone', resolvedAt: 500 },
  ]);
});

test('a content that is retained raises nothing, even if it never became ready', () => {
  const { c, backup } = requested();
  backup.accepted().fails().terminating().gone();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a backup that is made again under its name starts afresh', () => {
  const { c, data, backup } = requested();
  backup.accepted().fails();
  c.at(200);
  backup.gone();
  backup.content.gone();
  const again = new Snapshot(c, 'backup', data).accepted();
  c.at(400);
  again.cut().ready();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a snapshot outlives its claim', () => {
  const { c, data, backup } = requested();
  backup.accepted().cut().ready();
  data.deleteClaim();
  data.pv.gone();
  c.at(100_000);
  backup.terminating();
  expect(c.tenMinutesOn()).toMatchObject([{ ...STALLED, raisedAt: 100_300 }]);
});

test("Events alone tie a content's failure to its snapshot", () => {
  const { c, backup } = requested({ kinds: ['Event'] });
  backup.accepted().fails();
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'snapshot-stalled', raisedAt: 300 }]);
  expect(c.finding('snapshot-stalled').summary).toMatch(/shop\/backup/);
});

test('a restore names the snapshot that it waits for, and joins its incident', () => {
  const { c, backup } = requested();
  backup.accepted().fails();
  c.at(10)
    .pendingClaim('copy')
    .claim.write({ spec: { dataSource: { kind: 'VolumeSnapshot', name: 'backup' } } });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'provision-stalled', causedBy: 'snapshot-stalled' },
    STALLED,
  ]);
  expect(c.finding('provision-stalled')).toMatchObject({
    cause: expect.stringMatching(/waits for its source, snapshot shop\/backup/),
    incident: c.finding('snapshot-stalled').id,
  });
});

test('a clone names the claim that it waits for', () => {
  const { c } = bound();
  c.pendingClaim('source');
  c.at(10)
    .pendingClaim('copy')
    .claim.write({ spec: { dataSource: { kind: 'PersistentVolumeClaim', name: 'source' } } });
  c.tenMinutesOn();
  expect(c.finding('provision-stalled').cause).toMatch(/waits for its source, claim shop\/source/);
});
