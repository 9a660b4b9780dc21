import { expect, test } from '@jest/globals';
import {
  bound,
  Cluster,
  EBS_ID,
  IN_TREE_EBS,
  MIGRATED_EBS,
  running,
  scheduled,
} from './cluster.js';
import { secret } from './pod.js';

test('a claim that is deleted while Pending is gone, not recovered', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data');
  c.at(400);
  data.claim.terminating().gone();
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'provision-stalled', ends: 'gone' }]);
});

test('a delayed claim keeps its clock while the provisioner asks for other nodes', () => {
  const c = new Cluster();
  const data = c.pendingClaim('data', { storageClass: 'delayed' });
  c.pod('web', data);
  c.repeat(0, 500, () => {
    data.selectNode(c.a);
    c.at(c.now + 2);
    data.claim.event(
      'ProvisioningFailed',
      'failed to provision volume with StorageClass "delayed": no capacity',
    );
    data.claim.write({ metadata: { annotations: {} } });
  });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'provision-stalled', raisedAt: 300, ends: 'open' },
  ]);
});

test('a resize ends when the request is lowered again', () => {
  const { c, data } = running();
  data.request('9Ti');
  c.at(500);
  data.request('1Gi');
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'resize-stalled', resolvedAt: 500 }]);
});

test('a lost PV is put back under its name', () => {
  const { c, data } = running();
  data.pv.gone();
  data.claim.write({ status: { phase: 'Lost' } });
  c.at(300);
  data.restorePersistentVolume();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'volume-lost', ends: 'recovered', resolvedAt: 300 },
  ]);
});

test('a delete that only waits for a stalled detach raises nothing of its own', () => {
  const { c, a, data, web } = running();
  web.leave();
  data.unstage(a);
  data.startDetach(a);
  data.deleteClaim();
  c.repeat(101, 600, () =>
    data.pv.event(
      'VolumeFailedDelete',
      'persistentvolume pv-data is still attached to node node-a',
    ),
  );
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'detach-stalled', ends: 'open' }]);
});

test('a replacement that waits for a stuck teardown points to it', () => {
  const { c, b, data, web } = running();
  web.delete().stop();
  c.pod('next', data).on(b).multiAttach(data);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attached-elsewhere', causedBy: 'teardown-stalled', ends: 'open' },
    { rule: 'teardown-stalled', ends: 'open' },
  ]);
});

test('a replacement that waits for a ReadWriteOncePod claim points to the stuck teardown', () => {
  const { c, data, web } = running({ accessMode: 'ReadWriteOncePod' });
  web.delete().stop();
  c.pod('next', data).unschedulable(
    '2 node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode',
  );
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'schedule-blocked', causedBy: 'teardown-stalled', ends: 'open' },
    { rule: 'teardown-stalled', ends: 'open' },
  ]);
});

test('a pod that returns to a node whose detach hangs waits on that detach', () => {
  const { c, a, data, web } = running();
  web.leave();
  data.unstage(a);
  data.startDetach(a);
  const again = c.at(110).pod('web', data).on(a);
  c.repeat(111, 500, () => again.attachFails(data, 'volume attachment is being deleted'));
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'detach-stalled', raisedAt: 220, ends: 'open' }]);
});

test('a failing attach outlives the pods that are recreated for it', () => {
  const { c, a, data, web } = scheduled();
  data.startAttach(a);
  data.fails('attach', a);
  c.at(200);
  web.leave();
  c.pod('web', data).on(a);
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'attach-stalled', raisedAt: 120, ends: 'open' }]);
});

test('the holder lets go, and then the attach itself hangs', () => {
  const { c, a, b, data, web } = running();
  c.pod('next', data).on(b).multiAttach(data, web);
  c.at(400);
  web.leave();
  data.release(a);
  data.startAttach(b);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', nodes: ['node-b'], raisedAt: 520, ends: 'open' },
    { rule: 'attached-elsewhere', resolvedAt: 400 },
  ]);
});

test('a hanging attach turns out to be refused because another host has the disk', () => {
  const { c, a, data, web } = scheduled(MIGRATED_EBS);
  data.startAttach(a);
  const error = `VolumeInUse: ${EBS_ID} is already attached to an instance. The volume is currently attached to instance "i-0ccccccccccccccc3"`;
  c.repeat(200, 600, () => {
    data.fails('attach', a, error);
    web.attachFails(data, error);
  });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', ends: 'merged' },
    { rule: 'attached-elsewhere', heldBy: { instance: 'i-0ccccccccccccccc3' }, ends: 'open' },
  ]);
});

test('a waiting pod is deleted before the holder lets go', () => {
  const { c, b, data, web } = running();
  const next = c.pod('next', data).on(b);
  next.multiAttach(data, web);
  c.at(400);
  next.leave();
  c.at(408);
  data.unstage(b);
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'attached-elsewhere', ends: 'gone' }]);
});

test('a node that is deleted with its pod lets the volume move at once', () => {
  const { c, a, b, data, web } = running();
  web.leave();
  data.unstage(a);
  c.at(105);
  a.gone();
  c.at(106);
  data.attachment(a)?.terminating();
  c.at(110);
  data.detached(a);
  c.at(120).start(c.pod('next', data).on(b), data, b);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a dead node comes back and finishes its evicted pod', () => {
  const { c, a, data, web } = running();
  a.ready('Unknown');
  c.at(400);
  web.delete();
  c.at(700);
  a.ready('True');
  c.at(705);
  web.stop().gone();
  c.at(715);
  data.release(a);
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'teardown-stalled', raisedAt: 550 }]);
});

test('a node that is unreachable for four minutes harms nothing', () => {
  const { c, a } = running();
  a.ready('Unknown');
  c.at(340);
  a.ready('True');
  expect(c.tenMinutesOn()).toEqual([]);
});

test("a pod deleted as its staging call begins is allowed that call's two minutes", () => {
  const { c, a, data, web } = scheduled();
  c.at(5);
  data.attach(a);
  c.at(6);
  web.leave();
  c.at(135);
  data.release(a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a stalled mount is gone, not recovered, when its pod is deleted', () => {
  const { c, a, data, web } = scheduled();
  data.attach(a);
  c.repeat(0, 290, () => web.mountFails(data));
  c.at(300);
  web.leave();
  c.at(310);
  data.release(a);
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'mount-stalled', ends: 'gone' }]);
});

test('a Secret that came late is not blamed when the disk then hangs', () => {
  const { c, a, data } = bound();
  const web = c.pod('web', data, secret('tls')).on(a);
  data.attach(a);
  web.mountFails('tls', 'failed to sync secret cache: timed out waiting for the condition');
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', volume: 'pv-data', ends: 'open' },
  ]);
});

test('two volumes of one pod that fail by name are two findings', () => {
  const { c, a, data } = bound();
  const web = c.pod('web', data, secret('tls')).on(a);
  data.attach(a);
  c.repeat(0, 300, () => {
    web.mountFails(data);
    web.mountFails('tls', 'secret "tls" not found');
  });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', ends: 'open' },
    { rule: 'mount-stalled', ends: 'open' },
  ]);
});

test('an inline disk that never attaches is a stall', () => {
  const c = new Cluster();
  c.pod('web', { name: 'data', awsElasticBlockStore: { volumeID: EBS_ID } }).on(c.a);
  c.a.write({ status: { volumesInUse: [`kubernetes.io/aws-ebs/${EBS_ID}`] } });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', pods: ['shop/web'], raisedAt: 120, ends: 'open' },
  ]);
});

test("an NFS volume is never attached, so its hang is the mount's", () => {
  const inTree = { source: { nfs: { server: 'files.example.com', path: '/' } }, uniqueName: '' };
  const { c } = scheduled({ inTree, neverAttached: true });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', volume: 'pv-data', raisedAt: 120, ends: 'open' },
  ]);
});

test('an in-tree detach whose every try hangs for 100 s is timed from the first', () => {
  const { c, a, data, web } = running(IN_TREE_EBS);
  web.leave();
  data.unstage(a);
  for (const second of [100, 201, 303, 407]) {
    c.at(second);
    a.list('attached', data, false);
    c.at(second + 100);
    a.list('attached', data);
  }
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'detach-stalled', raisedAt: 220, ends: 'open' }]);
});

test('an in-tree detach fails once and then works', () => {
  const { c, a, data, web } = running(IN_TREE_EBS);
  web.leave();
  c.at(105);
  data.unstage(a);
  c.at(106);
  a.list('attached', data, false);
  c.at(110);
  a.list('attached', data);
  c.at(112);
  a.list('attached', data, false);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('an in-tree detach fails once, works, and the volume moves', () => {
  const { c, a, b, data, web } = running(IN_TREE_EBS);
  web.leave();
  const next = c.pod('next', data).on(b);
  c.at(105);
  data.unstage(a);
  c.at(106);
  a.list('attached', data, false);
  c.at(110);
  a.list('attached', data);
  c.at(112);
  a.list('attached', data, false);
  c.at(125).start(next, data, b);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a refusal that alternates with timeouts is one wait', () => {
  const { c, a, data, web } = scheduled(MIGRATED_EBS);
  data.startAttach(a);
  const refusal = `VolumeInUse: ${EBS_ID} is already attached to an instance. The volume is currently attached to instance "i-0ccccccccccccccc3"`;
  c.repeat(0, 900, () => {
    const error =
      c.now % 60 === 0
        ? refusal
        : 'rpc error: code = DeadlineExceeded desc = context deadline exceeded';
    data.fails('attach', a, error);
    web.attachFails(data, error);
  });
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attached-elsewhere', raisedAt: 120, ends: 'open' },
  ]);
});
