// A claim is deleted while pods still name it.
import { expect, test } from '@jest/globals';
import { incidentsOf } from '../../services/diagnosis/incidents.js';
import { ApiObject } from './api-object.js';
import { Cluster, running } from './cluster.js';

const RETAIN = expect.stringMatching(/^kubectl patch pv\/pv-data .*"Retain"/);

test('under a running pod it is critical at once, and the first step saves the disk', () => {
  const { c, data } = running();
  data.claim.terminating();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'claim-deleted-in-use', severity: 'critical', raisedAt: 110, pods: ['shop/web'] },
  ]);
  const [first, second] = c.finding('claim-deleted-in-use').nextSteps;
  expect(first.command).toEqual(RETAIN);
  expect(second.text).toMatch(/^Do not stop the pods/);
});

test('once the PV is retained it is a warning, and the patch is no longer advised', () => {
  const { c, data } = running();
  data.claim.terminating();
  c.at(200);
  data.pv.write({ spec: { persistentVolumeReclaimPolicy: 'Retain' } });
  expect(c.tenMinutesOn()).toMatchObject([{ severity: 'warning', ends: 'open' }]);
  expect(c.finding('claim-deleted-in-use').nextSteps.filter(({ command }) => command)).toEqual([]);
});

test.each([0, 8])('a claim whose pod is deleted %i s later raises nothing', (seconds) => {
  const { c, a, data, web } = running();
  data.claim.terminating();
  c.at(100 + seconds);
  web.delete(600);
  c.at(690);
  web.leave();
  data.deleteClaim();
  data.release(a);
  data.pv.gone();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a claim that goes with its namespace raises nothing, however late its pod is stopped', () => {
  const { c, a, data, web } = running();
  const namespace = new ApiObject(c, 'Namespace', 'shop').write({}).terminating();
  data.claim.terminating();
  c.at(160);
  web.delete().leave();
  data.deleteClaim();
  namespace.gone();
  data.release(a);
  data.pv.gone();
  expect(c.tenMinutesOn()).toEqual([]);
});

test("each finding retains all of the pod's deleted claims before it advises a stop", () => {
  const c = new Cluster();
  const [data, logs] = [c.volume('data'), c.volume('logs')];
  data.attach(c.a);
  c.start(c.pod('web', data, logs).on(c.a), logs, c.a);
  data.claim.terminating();
  logs.claim.terminating();
  expect(c.tenMinutesOn()).toHaveLength(2);
  for (const { nextSteps } of c.findings.values())
    expect(nextSteps.filter(({ command }) => command?.includes('Retain'))).toHaveLength(2);
});

test('an incident gives the cause of the claim that is still in danger', () => {
  const c = new Cluster();
  const [data, logs] = [c.volume('data'), c.volume('logs')];
  for (const [name, volume] of Object.entries({ data, logs })) {
    const pod = c.pod(name, volume);
    pod.write({
      metadata: { ownerReferences: [{ kind: 'StatefulSet', name: 'db', controller: true }] },
    });
    c.start(pod.on(c.a), volume, c.a);
  }
  data.pv.write({ spec: { persistentVolumeReclaimPolicy: 'Retain' } });
  data.claim.terminating();
  c.at(30);
  logs.claim.terminating();
  c.tenMinutesOn();
  expect(incidentsOf([...c.findings.values()])).toMatchObject([
    { culprit: { kind: 'Workload' }, cause: expect.stringMatching(/the disk is destroyed/) },
  ]);
});

test('a retained PV does not let another finding on it advise stopping the pod', () => {
  const { c, b, data, web } = running();
  c.pod('next', data).on(b).multiAttach(data, web);
  data.pv.write({ spec: { persistentVolumeReclaimPolicy: 'Retain' } });
  data.claim.terminating();
  c.tenMinutesOn();
  expect(c.finding('attached-elsewhere').nextSteps.filter(({ risk }) => risk)).toEqual([]);
});

/** `web` runs on `data` and `logs`, and `next` waits for `logs` on another node. */
function blockedBesideDeletedClaim() {
  const c = new Cluster();
  const [data, logs] = [c.volume('data'), c.volume('logs')];
  const web = c.pod('web', data, logs).on(c.a);
  data.attach(c.a);
  c.start(web, logs, c.a);
  c.at(10).pod('next', logs).on(c.b).multiAttach(logs, web);
  c.at(300);
  data.claim.terminating();
  return { c, data };
}

test("no finding advises stopping the pod, not even one about the pod's other volume", () => {
  const { c } = blockedBesideDeletedClaim();
  c.tenMinutesOn();
  const { nextSteps } = c.finding('attached-elsewhere');
  expect(nextSteps[0].command).toEqual(RETAIN);
  expect(nextSteps.filter(({ risk }) => risk !== null)).toEqual([]);
});

test('that advice comes back once the PV is retained', () => {
  const { c, data } = blockedBesideDeletedClaim();
  c.at(400);
  data.pv.write({ spec: { persistentVolumeReclaimPolicy: 'Retain' } });
  c.tenMinutesOn();
  expect(c.finding('attached-elsewhere').nextSteps.at(-1).command).toMatch(/^kubectl delete pod/);
});

test('a new pod that cannot use the claim is part of the same incident', () => {
  const { c, data } = running();
  data.claim.terminating();
  c.pod('next', data).unschedulable('persistentvolumeclaim "data" is being deleted');
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'claim-deleted-in-use' },
    { rule: 'schedule-blocked', raisedAt: 220, causedBy: 'claim-deleted-in-use' },
  ]);
  expect(c.finding('schedule-blocked').incident).toBe(c.finding('claim-deleted-in-use').id);
});

/** The claim is deleted at second 100, and goes with its pod at second 500. */
function podStops() {
  const story = running();
  story.data.claim.terminating();
  story.c.at(500);
  story.web.leave();
  story.data.deleteClaim();
  story.data.release(story.a);
  return story;
}

test('the disk goes while a replacement pod wants the claim', () => {
  const { c, data } = podStops();
  c.pod('next', data).unschedulable('persistentvolumeclaim "data" not found');
  c.at(505);
  data.pv.gone();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'claim-deleted-in-use', ends: 'gone', resolvedAt: 500 },
    { rule: 'volume-lost', severity: 'critical', raisedAt: 515, ends: 'open' },
  ]);
});

test('the disk goes, and a StatefulSet makes itself an empty claim', () => {
  const { c, a, data } = podStops();
  c.at(502);
  const empty = c.volume('data', { persistentVolume: 'pv-empty' });
  c.start(c.pod('web', empty).on(a), empty, a);
  c.at(505);
  data.pv.gone();
  expect(c.at(4000).tenMinutesOn()).toMatchObject([
    { rule: 'claim-deleted-in-use' },
    { rule: 'volume-lost', volume: 'pv-data', raisedAt: 515, resolvedAt: 4105 },
  ]);
  expect(c.finding('volume-lost').cause).toMatch(/empty volume/);
});

test('the disk goes with a workload that nobody wants any more', () => {
  const { c, data } = podStops();
  data.pv.gone();
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'claim-deleted-in-use', ends: 'gone' }]);
});

test('a pod that names a claim long after its orderly deletion has lost nothing', () => {
  const { c, a, data, web } = running();
  web.leave();
  data.release(a);
  data.deleteClaim();
  data.pv.gone();
  c.at(400).pod('next', data).unschedulable('persistentvolumeclaim "data" not found');
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'schedule-blocked' }]);
});

test('a Completed pod holds the claim', () => {
  const { c, a, data, web } = running();
  web.stop();
  data.release(a);
  c.at(110);
  data.claim.terminating();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'delete-stalled', raisedAt: 410, heldBy: { pods: ['shop/web'] } },
  ]);
  expect(c.finding('delete-stalled').cause).toMatch(/shop\/web is Completed/);
});

test('a pod that a finalizer holds keeps the claim', () => {
  const { c, a, data, web } = running();
  web.write({ metadata: { finalizers: ['example.com/audit'] } });
  web.delete().stop();
  data.release(a);
  data.claim.terminating();
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'delete-stalled', raisedAt: 400 }]);
  expect(c.finding('delete-stalled').cause).toMatch(/finalizer example.com\/audit/);
});

test('a claim that a stuck teardown holds points to it', () => {
  const { c, data, web } = running();
  web.delete().stop();
  data.claim.terminating();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'delete-stalled', causedBy: 'teardown-stalled' },
    { rule: 'teardown-stalled', ends: 'open' },
  ]);
});

test('the wait for a claim to go begins when its last pod has left', () => {
  const { c, a, data, web } = running();
  data.claim.terminating();
  c.at(1000);
  web.leave();
  data.release(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'claim-deleted-in-use', resolvedAt: 1000 },
    { rule: 'delete-stalled', raisedAt: 1300, ends: 'open' },
  ]);
});
