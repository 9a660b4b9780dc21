import { expect, test } from '@jest/globals';
import { bound, IN_TREE_EBS, running } from './cluster.js';

test('a volume moves away and back, an hour apart', () => {
  const { c, a, b, data, web } = running();
  web.leave();
  const next = c.pod('next', data).on(b);
  next.multiAttach(data);
  c.at(110);
  data.release(a);
  c.at(115).start(next, data, b);
  c.at(3700);
  next.leave();
  const last = c.pod('last', data).on(a);
  last.multiAttach(data);
  c.at(3710);
  data.release(b);
  c.at(3715).start(last, data, a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a pod returns to its node just as the detach begins', () => {
  const { c, a, data, web } = running();
  web.leave();
  c.at(105);
  data.unstage(a);
  data.startDetach(a);
  const again = c.at(106).pod('web', data).on(a);
  c.at(130);
  data.detached(a);
  data.startAttach(a);
  c.at(150).start(again, data, a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('an in-tree disk is detached and attached again for a pod that returns at once', () => {
  const { c, a, data, web } = running(IN_TREE_EBS);
  web.leave();
  c.at(105);
  data.release(a);
  const again = c.at(106).pod('web', data).on(a);
  c.at(150).start(again, data, a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a job runs on one node every minute', () => {
  const { c, a, data } = bound();
  for (let second = 0; second < 900; second += 60) {
    const job = c.at(second).pod(`job-${second}`, data).on(a);
    c.at(second + 5).start(job, data, a);
    c.at(second + 30);
    job.stop();
    c.at(second + 38);
    data.release(a);
  }
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a pod that kubelet evicts stays Failed and lets its volume move', () => {
  const { c, a, b, data, web } = running();
  web.write({ status: { phase: 'Failed', reason: 'Evicted' } });
  const next = c.pod('next', data).on(b);
  next.multiAttach(data);
  c.at(115);
  data.release(a);
  c.at(120).start(next, data, b);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a crash-looping pod keeps its volume', () => {
  const { c, web } = running();
  c.repeat(100, 700, () =>
    web.write({
      status: { containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
    }),
  );
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a volume detached under a crash-looping pod was still mounted', () => {
  const { c, a, data, web } = running();
  web.write({
    status: { containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
  });
  c.at(200);
  data.detach(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-while-in-use', raisedAt: 210, ends: 'open' },
  ]);
});

test('a second pod waits on one node while the first takes its whole grace period', () => {
  const { c, a, data, web } = running();
  web.delete(600);
  c.at(105).pod('next', data).on(a).run();
  c.at(690);
  web.stop().gone();
  expect(c.tenMinutesOn()).toEqual([]);
});

test("a pod's other volume is not blamed while one waits out a holder's grace period", () => {
  const { c, a, b, data, web } = running();
  const logs = c.volume('logs');
  web.delete(600);
  const next = c.pod('next', data, logs).on(b);
  logs.attach(b);
  next.multiAttach(data, web);
  for (const second of [223, 360, 497]) {
    c.at(second);
    next.mountTimesOut('data');
  }
  c.at(600);
  web.stop().gone();
  c.at(610);
  data.release(a);
  data.attach(b);
  c.at(640);
  next.run();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('two waiting pods on one node are one finding', () => {
  const { c, b, data, web } = running();
  for (const name of ['one', 'two']) c.pod(name, data).on(b).multiAttach(data, web);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attached-elsewhere', pods: ['shop/one', 'shop/two'], ends: 'open' },
  ]);
});

test('a dead node comes back after its volume was moved out of service', () => {
  const { c, a, b, data, web } = running();
  a.ready('Unknown');
  c.at(130);
  a.outOfService();
  c.at(145);
  web.forceDelete();
  data.detach(a);
  c.at(170).start(c.pod('next', data).on(b), data, b);
  c.at(2000);
  a.ready('True');
  c.at(2015);
  data.unstage(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-while-in-use', severity: 'info', ends: 'recovered' },
  ]);
});

test('an out-of-service detach stays a note once the taint is removed', () => {
  const { c, a, data, web } = running();
  a.ready('Unknown');
  c.at(130);
  a.outOfService();
  c.at(145);
  web.forceDelete();
  data.detach(a);
  c.at(500);
  a.write({ spec: { taints: [] } });
  a.ready('True');
  c.at(515);
  data.unstage(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-while-in-use', severity: 'info', ends: 'recovered' },
  ]);
});

test('a retained PV is bound to a new claim and used again', () => {
  const { c, a, b, data, web } = running({ reclaimPolicy: 'Retain' });
  web.leave();
  data.release(a);
  data.deleteClaim();
  c.at(200);
  data.pv.write({ spec: { claimRef: undefined }, status: { phase: 'Available' } });
  const fresh = c.at(300).pendingClaim('fresh', { persistentVolume: 'pv-data' });
  data.pv.write({ spec: { claimRef: fresh.claim.ref }, status: { phase: 'Bound' } });
  fresh.claim.write({
    spec: { volumeName: 'pv-data' },
    status: { phase: 'Bound', capacity: { storage: '1Gi' } },
  });
  c.at(310).start(c.pod('next', fresh).on(b), fresh, b);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a force detach stays critical when the node is tainted afterwards', () => {
  const { c, a, data, web } = running();
  a.ready('Unknown');
  web.forceDelete();
  c.at(460);
  data.detach(a);
  c.at(600);
  a.outOfService();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-while-in-use', severity: 'critical', ends: 'open' },
    { rule: 'unmount-stalled' },
  ]);
});
