import { expect, test } from '@jest/globals';
import { ApiObject } from './api-object.js';
import { bound, Cluster, EBS_ID, MIGRATED_EBS, running, scheduled } from './cluster.js';

test('provision-stalled: a claim stays Pending until the provisioner recovers', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data');
  c.repeat(1, 390, () =>
    data.claim.event(
      'ProvisioningFailed',
      'failed to provision volume with StorageClass "standard": quota exceeded',
    ),
  );
  c.at(400);
  data.bind();
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'provision-stalled',
      claim: 'shop/data',
      raisedAt: 300,
      ends: 'recovered',
      resolvedAt: 400,
    },
  ]);
});

test("schedule-blocked: no node is in the volume's zone until one joins", () => {
  const { c, a, data } = bound();
  const web = c.pod('web', data).unschedulable('2 node(s) had volume node affinity conflict');
  c.at(300).start(web.on(a), data, a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'schedule-blocked', pods: ['shop/web'], raisedAt: 120, ends: 'recovered' },
  ]);
});

test('attached-elsewhere: a rollout keeps the old pod until someone deletes it', () => {
  const { c, a, b, data, web } = running();
  const next = c.pod('next', data).on(b);
  next.multiAttach(data, web);
  c.at(400);
  web.leave();
  data.release(a);
  c.at(405).start(next, data, b);
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'attached-elsewhere',
      volume: 'pv-data',
      heldBy: { node: 'node-a' },
      raisedAt: 220,
      ends: 'recovered',
    },
  ]);
});

test('attach-stalled: attach fails until the pod is given up', () => {
  const { c, a, data, web } = scheduled();
  data.startAttach(a);
  c.repeat(2, 290, () => {
    data.fails('attach', a);
    web.attachFails(data);
  });
  c.at(300);
  web.leave();
  data.release(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', volume: 'pv-data', nodes: ['node-a'], raisedAt: 120, ends: 'gone' },
  ]);
});

test('mount-stalled: staging fails, then works', () => {
  const { c, a, data, web } = scheduled();
  data.attach(a);
  c.repeat(0, 290, () => web.mountFails(data));
  c.at(300);
  web.run();
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'mount-stalled',
      volume: 'pv-data',
      pods: ['shop/web'],
      raisedAt: 120,
      ends: 'recovered',
      resolvedAt: 300,
    },
  ]);
});

test('unmount-stalled: the node keeps the volume in use after its pod has gone', () => {
  const { c, a, data, web } = running();
  web.leave();
  c.at(400);
  data.release(a);
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'unmount-stalled',
      volume: 'pv-data',
      nodes: ['node-a'],
      raisedAt: 220,
      ends: 'recovered',
    },
  ]);
});

test('detach-stalled: detach fails, then works', () => {
  const { c, a, data, web } = running();
  web.leave();
  data.unstage(a);
  data.startDetach(a);
  c.repeat(103, 390, () => data.fails('detach', a));
  c.at(400);
  data.detached(a);
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'detach-stalled',
      volume: 'pv-data',
      raisedAt: 220,
      ends: 'recovered',
      resolvedAt: 400,
    },
  ]);
});

test('teardown-stalled: a stopped pod stays until its volume is unpublished', () => {
  const { c, a, data, web } = running();
  web.delete().stop();
  c.at(400);
  web.gone();
  data.release(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'teardown-stalled', pods: ['shop/web'], raisedAt: 220, resolvedAt: 400 },
  ]);
});

test('resize-stalled: nothing answers a larger request for ten minutes', () => {
  const { c, data } = running();
  data.request('2Gi');
  c.at(700);
  data.claim.write({ status: { capacity: { storage: '2Gi' } } });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'resize-stalled', volume: 'pv-data', raisedAt: 400, ends: 'recovered' },
  ]);
});

test('delete-stalled: a Released PV outlives its claim', () => {
  const { c, data } = bound();
  c.at(100);
  data.deleteClaim();
  c.at(700);
  data.pv.gone();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'delete-stalled', volume: 'pv-data', raisedAt: 400, resolvedAt: 700 },
  ]);
});

test('double-attach: the new node attaches while the old detach is unfinished', () => {
  const { c, a, b, data, web } = running();
  web.leave();
  data.unstage(a);
  data.startDetach(a);
  c.at(110).start(c.pod('next', data).on(b), data, b);
  c.at(170);
  data.detached(a);
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'double-attach',
      volume: 'pv-data',
      severity: 'critical',
      raisedAt: 120,
      ends: 'recovered',
    },
  ]);
});

test('detach-while-in-use: a dead node loses the volume six minutes after a force delete', () => {
  const { c, a, b, data, web } = running();
  a.ready('Unknown');
  web.forceDelete();
  c.at(460);
  data.detach(a);
  c.at(500).start(c.pod('next', data).on(b), data, b);
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'detach-while-in-use',
      volume: 'pv-data',
      severity: 'critical',
      raisedAt: 470,
      ends: 'recovered',
    },
    { rule: 'unmount-stalled', nodes: ['node-a'], ends: 'recovered' },
  ]);
});

test('mount-without-attach: kubelet finds no attachment for a volume listed as attached', () => {
  const { c, a, data, web } = scheduled();
  data.attach(a);
  const error = `volume ${data.handle} is not attached for volume attachment ${data.attachment(a)?.name}`;
  c.repeat(10, 290, () =>
    web.kubelet('FailedMount', `MountVolume.WaitForAttach failed for volume "pv-data" : ${error}`),
  );
  c.at(300);
  web.run();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-without-attach', volume: 'pv-data', ends: 'recovered' },
  ]);
});

test('volume-lost: the PV is removed under a running pod, and later the claim is given up', () => {
  const { c, a, data, web } = running();
  data.pv.terminating().gone();
  data.claim.write({ status: { phase: 'Lost' } });
  data.claim.event(
    'ClaimLost',
    'Bound claim has lost its PersistentVolume. Data on the volume is lost!',
  );
  c.at(600);
  web.leave();
  data.release(a);
  data.claim.terminating().gone();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'volume-lost', volume: 'pv-data', severity: 'critical', raisedAt: 110, ends: 'gone' },
  ]);
});

test('volume-lost: the cloud no longer has the disk', () => {
  const { c, a, data, web } = scheduled(MIGRATED_EBS);
  data.startAttach(a);
  c.repeat(2, 290, () =>
    web.attachFails(data, `InvalidVolume.NotFound: The volume '${EBS_ID}' does not exist.`),
  );
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'volume-lost', volume: 'pv-data', ends: 'open' },
  ]);
});

test('phantom-mount-failure: mounts keep failing for a running pod until it is deleted', () => {
  const { c, a, data, web } = running();
  c.repeat(100, 400, () => web.mountFails(data));
  web.leave();
  data.release(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'phantom-mount-failure', pods: ['shop/web'], severity: 'info', ends: 'gone' },
  ]);
});

test('a claim whose class has no provisioner is not sent to read its log', () => {
  const c = new Cluster();
  new ApiObject(c, 'StorageClass', 'local').write({ provisioner: 'kubernetes.io/no-provisioner' });
  c.pendingClaim('data', { storageClass: 'local' });
  c.tenMinutesOn();
  const steps = c.finding('provision-stalled').nextSteps.map(({ text }) => text);
  expect(steps).toEqual(["Read the claim's Events."]);
});
