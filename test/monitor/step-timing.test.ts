import { expect, test } from '@jest/globals';
import { bound, Cluster } from '../scenarios/cluster.js';
import { DRIVER, Snapshot } from '../scenarios/storage.js';

/** The seconds that each timed step of this kind took. */
function secondsOf(c, step) {
  c.tenMinutesOn();
  const timings = c.fleet.takeTimings().filter((timing) => timing.step === step);
  for (const { driver } of timings) expect(driver).toBe(DRIVER);
  return timings.map(({ durationMs }) => durationMs / 1000);
}

/** The story's first PV object would be as old as its claim, and so count as unseen. */
const bindToNewVolume = (data) => data.restorePersistentVolume();

const grown = { status: { capacity: { storage: '2Gi' } } };

test.each([7, 400])('a provision that takes %i s is timed, stalled or not', (seconds) => {
  const c = new Cluster();
  const data = c.at(10).pendingClaim('data');
  c.at(10 + seconds);
  bindToNewVolume(data);
  expect(secondsOf(c, 'provision')).toEqual([seconds]);
});

test('the wait for a first consumer is no part of a provision', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data', { storageClass: 'delayed' });
  c.at(100);
  data.selectNode(c.a);
  c.at(104);
  bindToNewVolume(data);
  expect(secondsOf(c, 'provision')).toEqual([4]);
});

test('a claim that is deleted while Pending is not timed', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data');
  c.at(20);
  data.claim.terminating().gone();
  expect(secondsOf(c, 'provision')).toEqual([]);
});

test('a provision that began unseen is not timed from a later move of its chart', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data');
  c.at(5).driver('other.example.com', true);
  // As in the state of a version that did not time it.
  for (const volume of c.at(10).fleet.caches()[0].tables.volumes.values()) delete volume.timing;
  c.at(400);
  bindToNewVolume(data);
  expect(secondsOf(c, 'provision')).toEqual([]);
});

test('a resize is timed until the claim has the space', () => {
  const { c, data } = bound();
  c.at(100);
  data.request('2Gi');
  c.at(130);
  data.claim.write(grown);
  expect(secondsOf(c, 'resize')).toEqual([30]);
});

test('the wait for a pod to grow the file system is no part of a resize', () => {
  const { c, data } = bound();
  c.at(100);
  data.request('2Gi');
  c.at(108);
  data.claim.write({
    status: { conditions: [{ type: 'FileSystemResizePending', status: 'True' }] },
  });
  c.at(5000);
  data.claim.write({ status: { ...grown.status, conditions: [] } });
  expect(secondsOf(c, 'resize')).toEqual([8]);
});

test('a resize that ends with the deletion of its claim is not timed', () => {
  const { c, data } = bound();
  c.at(100);
  data.request('2Gi');
  c.at(130);
  data.claim.terminating();
  expect(secondsOf(c, 'resize')).toEqual([]);
});

test('a snapshot is timed until it is ready, and not if it is deleted first', () => {
  const { c, data } = bound();
  c.at(100);
  const [kept, dropped] = ['kept', 'dropped'].map((name) => new Snapshot(c, name, data).accepted());
  c.at(110);
  kept.cut();
  dropped.cut();
  c.at(150);
  dropped.terminating().gone();
  c.at(190);
  kept.ready();
  expect(secondsOf(c, 'snapshot')).toEqual([90]);
});
