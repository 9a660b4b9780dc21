import { expect, test } from '@jest/globals';
import { bound, Cluster, running, scheduled } from './cluster.js';

test('Released with Retain, Available, and Bound with no pod are resting states', () => {
  const { c } = bound();
  c.volume('kept', { reclaimPolicy: 'Retain' }).deleteClaim();
  const spare = c.volume('spare', { reclaimPolicy: 'Retain' });
  spare.deleteClaim();
  spare.pv.write({ spec: { claimRef: undefined }, status: { phase: 'Available' } });
  expect(c.tenMinutesOn()).toEqual([]);
});

test('protection holds a PV for its claim', () => {
  const { c, data } = running();
  data.pv.terminating();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a delete may race with the detach', () => {
  const { c, a, data, web } = running();
  web.leave();
  data.deleteClaim();
  data.pv.event('VolumeFailedDelete', 'persistentvolume pv-data is still attached to node node-a');
  c.at(115);
  data.release(a);
  c.at(130);
  data.pv.gone();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('two VolumeAttachments are fine while one is not attached or is about to go', () => {
  const { c, a, b, data, web } = running();
  web.leave();
  data.unstage(a);
  data.startDetach(a);
  const next = c.pod('next', data).on(b);
  data.startAttach(b);
  c.at(160).start(next, data, b);
  c.at(163);
  data.detached(a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test.each(['ReadWriteMany', 'ReadOnlyMany'])(
  'a %s volume is attached to two nodes',
  (accessMode) => {
    const { c, b, data } = running({ accessMode });
    c.start(c.pod('next', data).on(b), data, b);
    expect(c.tenMinutesOn()).toEqual([]);
  },
);

test("unstage and detach trail the pod, and kubelet says 'detached' first", () => {
  const { c, a, data, web } = running();
  web.leave();
  c.at(110).log({
    step: 'unstage',
    outcome: 'succeeded',
    node: a.name,
    volume: { uniqueName: data.uniqueName },
  });
  c.at(118);
  data.unstage(a);
  data.startDetach(a);
  c.at(150);
  data.detached(a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a detach may follow an attach that never succeeded', () => {
  const { c, a, data, web } = scheduled();
  data.startAttach(a);
  c.at(15);
  data.fails('attach', a);
  c.at(30);
  web.leave();
  data.startDetach(a);
  c.at(33);
  data.detached(a);
  c.at(39);
  data.unstage(a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a volume that no container mounts is attached but never in use', () => {
  const { c, a, data, web } = scheduled();
  data.unstage(a);
  web.write({ spec: { containers: [{ name: 'app' }] } });
  c.at(5).start(web, data, a);
  c.at(900);
  web.leave();
  data.detach(a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('restarts repeat the attach and mount successes', () => {
  const { c, a, data, web } = running();
  c.repeat(100, 400, () => {
    web.attachSucceeds(data);
    c.log({
      step: 'mount',
      outcome: 'succeeded',
      node: a.name,
      pod: web.ref,
      volume: { specName: 'pv-data' },
    });
  });
  expect(c.tenMinutesOn()).toEqual([]);
});

const NODE_STEP_LEFT = {
  status: { conditions: [{ type: 'FileSystemResizePending', status: 'True' }] },
};

test('a file system resize waits for a pod for as long as it likes', () => {
  const { c, data } = bound();
  data.request('2Gi');
  data.claim.event('ExternalExpanding', 'waiting for an external controller to expand this PVC');
  c.at(10);
  data.claim.write(NODE_STEP_LEFT);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a file system resize is timed once a pod runs', () => {
  const { c, a, data } = bound();
  data.request('2Gi');
  c.at(10);
  data.claim.write(NODE_STEP_LEFT);
  c.at(1000).start(c.pod('web', data).on(a), data, a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'resize-stalled', raisedAt: 1300, ends: 'open' },
  ]);
});

test('a detach after the out-of-service taint is a note', () => {
  const { c, a, b, data, web } = running();
  a.ready('Unknown');
  c.at(130);
  a.outOfService();
  c.at(145);
  web.forceDelete();
  data.detach(a);
  c.at(170).start(c.pod('next', data).on(b), data, b);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-while-in-use', severity: 'info', ends: 'recovered' },
  ]);
});

test('a VolumeAttachment may arrive before its PV, and a PV may go before its claim', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data');
  data.attach(c.a);
  c.at(1);
  const web = c.pod('web', data).on(c.a);
  data.bind();
  c.at(5);
  web.run();
  c.at(400);
  web.leave();
  data.detach(c.a);
  c.at(401);
  data.unstage(c.a);
  c.at(410);
  data.pv.gone();
  c.at(411);
  data.claim.gone();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a relist changes nothing', () => {
  const { c, a, data, web } = running();
  c.at(500);
  for (const object of [web, a, data.pv, data.claim, data.attachment(a)]) object?.relist();
  web.relistEvents();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a relist may show a known name with a new uid', () => {
  const { c, a, data } = running();
  c.at(500);
  const again = c.pod('web', data).on(a).run();
  c.at(900);
  again.leave();
  data.release(a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test("a pod held by a finalizer is not a volume's fault", () => {
  const { c, a, data, web } = running();
  web
    .write({ metadata: { finalizers: ['example.com/audit'] } })
    .delete()
    .stop()
    .delete(0);
  c.at(110);
  data.release(a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test("a pod whose network will not stop is not a volume's fault", () => {
  const { c, web } = running();
  web.delete().stop();
  c.repeat(101, 400, () =>
    web.kubelet(
      'FailedKillPod',
      'error killing pod: failed to "KillPodSandbox": failed to destroy network',
    ),
  );
  expect(c.tenMinutesOn()).toEqual([]);
});
