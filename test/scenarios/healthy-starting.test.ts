import { expect, test } from '@jest/globals';
import { bound, Cluster, running, scheduled } from './cluster.js';
import { secret } from './pod.js';
import { DRIVER } from './storage.js';

test('Multi-Attach while the old node lets go is fine', () => {
  const { c, a, b, data, web } = running();
  web.delete();
  const next = c.pod('next', data).on(b);
  next.multiAttach(data, web);
  c.at(125);
  web.stop().gone();
  c.at(135);
  data.release(a);
  c.at(140).start(next, data, b);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('Multi-Attach, sent once, is a stall while the old pod keeps running', () => {
  const { c, b, data, web } = running();
  c.pod('next', data).on(b).multiAttach(data, web);
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'attached-elsewhere',
      heldBy: { node: 'node-a', pods: ['shop/web'] },
      raisedAt: 220,
      ends: 'open',
    },
  ]);
});

test('retries at every step are fine, and so are their old Warnings on the running pod', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data');
  const late = 'rpc error: code = DeadlineExceeded desc = context deadline exceeded';
  c.repeat(10, 70, () => data.claim.event('ProvisioningFailed', late));
  const web = c.pod('web', data.bind()).on(c.a);
  data.startAttach(c.a);
  c.repeat(80, 140, () => web.attachFails(data, late));
  data.attach(c.a);
  c.repeat(150, 210, () => web.mountFails(data, late));
  web.mountTimesOut('data');
  c.at(220);
  web.run();
  c.at(500);
  web.relistEvents();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a delayed claim waits for its first consumer for as long as it likes', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data', { storageClass: 'delayed' });
  c.repeat(0, 900, () =>
    data.claim.event(
      'WaitForFirstConsumer',
      'waiting for first consumer to be created before binding',
    ),
  );
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a delayed claim is timed from the choice of its node', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data', { storageClass: 'delayed' });
  c.at(900).pod('web', data);
  data.selectNode(c.a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'provision-stalled', claim: 'shop/data', raisedAt: 1200, ends: 'open' },
  ]);
});

test("a delayed claim whose pod lacks CPU is no volume's fault", () => {
  const c = new Cluster();
  const data = c.pendingClaim('data', { storageClass: 'delayed' });
  c.pod('web', data).unschedulable('2 Insufficient cpu');
  c.repeat(0, 600, () =>
    data.claim.event('WaitForPodScheduled', 'waiting for pod web to be scheduled'),
  );
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a pod may wait for a claim that takes four minutes to provision', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data');
  const web = c.pod('web', data).unschedulable('pod has unbound immediate PersistentVolumeClaims');
  c.at(240);
  data.bind();
  c.at(242).start(web.on(c.a), data, c.a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a pod may be created just before its claim', () => {
  const c = new Cluster();
  const web = c
    .pod('web', { name: 'data', persistentVolumeClaim: { claimName: 'data' } })
    .unschedulable('persistentvolumeclaim "data" not found');
  const data = c.at(20).volume('data');
  c.start(web.on(c.a), data, c.a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a pod whose claim never comes is blocked', () => {
  const c = new Cluster();
  c.pod('web', { name: 'data', persistentVolumeClaim: { claimName: 'data' } }).unschedulable(
    'persistentvolumeclaim "data" not found',
  );
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'schedule-blocked', pods: ['shop/web'], raisedAt: 120, ends: 'open' },
  ]);
});

test('an optional Secret may be missing, and a required one may come moments late', () => {
  const c = new Cluster();
  const web = c.pod('web', secret('extra', true), secret('tls')).on(c.a);
  c.repeat(1, 31, () => web.mountFails('tls', 'secret "tls" not found'));
  c.at(40);
  web.run();
  expect(c.tenMinutesOn()).toEqual([]);
});

const CACHE = 'failed to sync secret cache: timed out waiting for the condition';

test('one failure to sync the Secret cache is fine', () => {
  const c = new Cluster();
  const web = c.pod('web', secret('tls')).on(c.a);
  web.mountFails('tls', CACHE);
  c.at(3);
  web.run();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a Secret cache that never syncs is a stall', () => {
  const c = new Cluster();
  const web = c.pod('web', secret('tls')).on(c.a);
  c.repeat(0, 300, () => web.mountFails('tls', CACHE));
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', pods: ['shop/web'], ends: 'open' },
  ]);
});

const UNREGISTERED = 'object "shop"/"tls" not registered';

test("'not registered' is fine for a finished pod and for a deleted one", () => {
  const c = new Cluster();
  const job = c.pod('job', secret('tls')).on(c.a).run();
  const web = c.pod('web', secret('tls')).on(c.a).run();
  c.at(100);
  job.stop();
  web.leave();
  c.repeat(101, 290, () => {
    job.mountFails('tls', UNREGISTERED);
    web.mountFails('tls', UNREGISTERED);
  });
  expect(c.tenMinutesOn()).toEqual([]);
});

test("'not registered' is a stall for a pod that is trying to start", () => {
  const c = new Cluster();
  const web = c.pod('web', secret('tls')).on(c.a);
  c.repeat(0, 300, () => web.mountFails('tls', UNREGISTERED));
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', pods: ['shop/web'], ends: 'open' },
  ]);
});

test('a short run of failed Secret refreshes on a running pod is fine', () => {
  const c = new Cluster();
  const web = c.pod('web', secret('tls')).on(c.a).run();
  c.repeat(100, 160, () => web.mountFails('tls', 'secret "tls" not found'));
  expect(c.tenMinutesOn()).toEqual([]);
});

test('Secret refreshes that keep failing are a phantom, not a stall', () => {
  const c = new Cluster();
  const web = c.pod('web', secret('tls')).on(c.a).run();
  c.repeat(100, 400, () => web.mountFails('tls', 'secret "tls" not found'));
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'phantom-mount-failure', severity: 'info', ends: 'open' },
  ]);
});

test('two failed refreshes an hour apart do not keep coming', () => {
  const c = new Cluster();
  const web = c.pod('web', secret('tls')).on(c.a).run();
  c.at(100);
  web.mountFails('tls', CACHE);
  c.at(3700);
  web.mountFails('tls', CACHE);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a driver may register a minute after its node starts', () => {
  const { c, a, data, web } = scheduled();
  data.attach(a);
  c.repeat(1, 61, () =>
    web.mountFails(data, `driver name ${DRIVER} not found in the list of registered CSI drivers`),
  );
  c.at(70);
  web.run();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a volume is in use before it is attached, while kubelet polls for it', () => {
  const { c, a, data, web } = scheduled();
  data.startAttach(a);
  c.repeat(1, 91, () =>
    c.log({
      step: 'attach',
      outcome: 'noted',
      node: a.name,
      pod: web.ref,
      volume: { uniqueName: data.uniqueName },
    }),
  );
  c.at(100).start(web, data, a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a volume that needs no attach is mounted without one', () => {
  const c = new Cluster();
  c.driver('files.example.com', false);
  const data = c.volume('data', { driver: 'files.example.com', neverAttached: true });
  const web = c.pod('web', data).on(c.a);
  c.at(5);
  web.run();
  c.pod('next', data).on(c.b).run();
  c.at(500);
  web.leave();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('an image that cannot be pulled proves the mounts', () => {
  const { c, a, data, web } = scheduled();
  data.attach(a);
  c.at(10);
  web.waiting('ImagePullBackOff');
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a mount timeout blames only the volumes that it lists as unmounted', () => {
  const { c, a, data } = bound({ kinds: ['Event'] });
  const web = c.pod('web', data, secret('tls')).on(a);
  c.at(123);
  web.mountTimesOut('tls', 'data tls');
  c.at(260);
  web.mountTimesOut('tls', 'tls data');
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'mount-stalled', volume: 'tls', ends: 'open' }]);
});
