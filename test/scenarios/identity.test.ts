import { expect, test } from '@jest/globals';
import { ApiObject } from './api-object.js';
import { bound, Cluster, IN_TREE_EBS, MIGRATED_EBS, running, scheduled } from './cluster.js';
import { DRIVER } from './storage.js';

test('a StatefulSet pod comes back under its name with no new attach', () => {
  const { c, a, data, web } = running();
  web.leave();
  const again = c.pod('web', data).on(a);
  c.at(103);
  again.run();
  expect(c.tenMinutesOn()).toEqual([]);
});

test("a pod recreated under its name does not inherit the old pod's start", () => {
  const { c, a, data, web } = running();
  web.leave();
  const again = c.pod('web', data).on(a);
  c.repeat(100, 400, () => again.mountFails(data));
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', pods: ['shop/web'], raisedAt: 220, ends: 'open' },
  ]);
});

test('a late Event about the old pod is not held against its namesake', () => {
  const { c, a, data, web } = running();
  web.leave();
  c.pod('web', data).on(a).run();
  c.repeat(110, 300, () => web.mountFails(data));
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a claim recreated under its name is a new volume', () => {
  const { c, a, b, data, web } = running({ reclaimPolicy: 'Retain' });
  web.leave();
  data.release(a);
  data.deleteClaim();
  const fresh = c.at(110).volume('data', { persistentVolume: 'pv-fresh' });
  c.pod('web', fresh).on(b);
  fresh.startAttach(b);
  c.at(150);
  data.pv.gone();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', volume: 'pv-fresh', claim: 'shop/data', raisedAt: 230, ends: 'open' },
  ]);
});

test('an ephemeral claim goes with its pod, its PV Released while still attached', () => {
  const c = new Cluster();
  const web = c.pod('web', { name: 'scratch', ephemeral: {} });
  web.unschedulable(
    'waiting for ephemeral volume controller to create the persistentvolumeclaim "web-scratch"',
  );
  const scratch = c.at(2).volume('web-scratch');
  c.a.list('inUse', scratch);
  c.start(web.on(c.a), scratch, c.a);
  c.at(500);
  web.leave();
  scratch.deleteClaim();
  c.at(510);
  scratch.release(c.a);
  c.at(515);
  scratch.pv.gone();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('an ephemeral claim that is never provisioned is one finding', () => {
  const c = new Cluster();
  const web = c.pod('web', { name: 'scratch', ephemeral: {} });
  c.pendingClaim('web-scratch');
  web.unschedulable('pod has unbound immediate PersistentVolumeClaims');
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'provision-stalled', claim: 'shop/web-scratch', pods: ['shop/web'], ends: 'open' },
  ]);
});

const NODE_LISTS_ONLY = [
  { name: 'an in-tree', options: IN_TREE_EBS },
  { name: 'a migrated', options: { ...MIGRATED_EBS, noVolumeAttachment: true } },
];

test.each([
  ...NODE_LISTS_ONLY,
  { name: 'a migrated (with VolumeAttachments)', options: MIGRATED_EBS },
])('$name disk moves between nodes', ({ options }) => {
  const { c, a, b, data, web } = running(options);
  c.at(500);
  web.leave();
  const next = c.pod('next', data).on(b);
  next.multiAttach(data);
  c.at(510);
  data.release(a);
  c.at(520).start(next, data, b);
  expect(c.tenMinutesOn()).toEqual([]);
});

test.each(NODE_LISTS_ONLY)('$name disk stays in volumesAttached', ({ options }) => {
  const { c, a, data, web } = running(options);
  web.leave();
  data.unstage(a);
  c.at(400);
  data.detach(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-stalled', volume: 'pv-data', raisedAt: 220, ends: 'recovered' },
  ]);
});

test.each(NODE_LISTS_ONLY)('$name disk never reaches volumesAttached', ({ options }) => {
  const { c } = scheduled(options);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', volume: 'pv-data', raisedAt: 120, ends: 'open' },
  ]);
});

test('an in-tree detach that keeps failing, and so flaps in volumesAttached, is one finding', () => {
  const { c, a, data, web } = running(IN_TREE_EBS);
  web.leave();
  data.unstage(a);
  c.repeat(100, 600, () => {
    a.list('attached', data, false);
    c.at(c.now + 2);
    a.list('attached', data);
  });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-stalled', volume: 'pv-data', raisedAt: 220, ends: 'open' },
  ]);
});

test('a stall that recurs gets a new id', () => {
  const { c, a, data, web } = running();
  web.leave();
  c.at(300);
  data.release(a);
  const again = c.at(400).start(c.pod('web', data).on(a), data, a);
  c.at(500);
  again.leave();
  const findings = c.tenMinutesOn();
  expect(findings).toMatchObject([
    { rule: 'unmount-stalled', raisedAt: 220, ends: 'recovered' },
    { rule: 'unmount-stalled', raisedAt: 620, ends: 'open' },
  ]);
  expect(findings[0]?.id).not.toBe(findings[1]?.id);
});

test('two findings turn out to be about one volume, and the older survives', () => {
  const c = new Cluster({ kinds: [] });
  const uniqueName = `kubernetes.io/csi/${DRIVER}^disk-1`;
  const failure = { step: 'detach', outcome: 'failed', node: 'node-a' } as const;
  c.log({ ...failure, volume: { uniqueName } });
  c.repeat(30, 300, () => {
    c.log({ ...failure, volume: { uniqueName } });
    c.log({ ...failure, volume: { persistentVolume: 'pv-data' } });
  });
  c.at(310).log({ ...failure, volume: { uniqueName, persistentVolume: 'pv-data' } });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-stalled', raisedAt: 120, ends: 'open' },
    { rule: 'detach-stalled', raisedAt: 150, ends: 'merged' },
  ]);
});

test('a deleted StorageClass no longer makes its claim wait for a consumer', () => {
  const { c } = bound();
  const lazy = new ApiObject(c, 'StorageClass', 'lazy');
  lazy.write({ provisioner: DRIVER, volumeBindingMode: 'WaitForFirstConsumer' });
  const { claim } = c.pendingClaim('rows', { storageClass: 'lazy' });
  c.at(300);
  lazy.gone();
  c.repeat(300, 600, () =>
    claim.event('ProvisioningFailed', 'storageclass.storage.k8s.io "lazy" not found'),
  );
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'provision-stalled', claim: 'shop/rows' }]);
});
