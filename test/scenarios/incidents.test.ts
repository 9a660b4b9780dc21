import { expect, test } from '@jest/globals';
import {
  Cluster,
  EBS_ID,
  IN_TREE_EBS,
  INSTANCE_A,
  INSTANCE_B,
  running,
  scheduled,
} from './cluster.js';
import { secret } from './pod.js';

test('a Cinder disk is never detached, so the replacement cannot start', () => {
  const id = '11111111-2222-4333-8444-555555555555';
  const inTree = { source: { cinder: { volumeID: id } }, uniqueName: `kubernetes.io/cinder/${id}` };
  const { c, a, b, data, web } = running({ inTree, noVolumeAttachment: true });
  web.leave();
  data.unstage(a);
  const next = c.pod('next', data).on(b);
  c.repeat(101, 500, () =>
    next.attachFails(data, `disk ${id} is attached to a different instance (${INSTANCE_A})`),
  );
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'attached-elsewhere',
      volume: 'pv-data',
      heldBy: { node: 'node-a' },
      causedBy: 'detach-stalled',
      ends: 'open',
    },
    { rule: 'detach-stalled', nodes: ['node-a'], raisedAt: 220, ends: 'open' },
  ]);
});

test('an EBS volume is held for six minutes after its pod is deleted before the mount', () => {
  const { c, a, b, data, web } = scheduled(IN_TREE_EBS);
  c.at(5);
  data.attach(a);
  c.at(10);
  web.leave();
  const next = c.pod('next', data).on(b);
  const error = `Error attaching EBS volume "${EBS_ID}" to instance "${INSTANCE_B}": VolumeInUse: ${EBS_ID} is already attached to an instance. The volume is currently attached to instance "${INSTANCE_A}"`;
  c.repeat(11, 360, () => next.attachFails(data, error));
  next.mountTimesOut('data');
  c.at(370);
  data.detach(a);
  c.at(385).start(next, data, b);
  c.at(390);
  data.unstage(a);
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'attached-elsewhere',
      heldBy: { node: 'node-a' },
      causedBy: 'unmount-stalled',
      raisedAt: 130,
      ends: 'recovered',
    },
    { rule: 'detach-while-in-use', ends: 'recovered' },
    // A staging call may have been in flight, which earns the node 20 s more.
    { rule: 'unmount-stalled', raisedAt: 150, ends: 'recovered' },
  ]);
});

test('after a force delete kubelet cannot unstage a CSI volume', () => {
  const { c, a, data, web } = running();
  web.forceDelete();
  c.repeat(102, 500, () =>
    c.log({
      step: 'unstage',
      outcome: 'failed',
      node: a.name,
      volume: { uniqueName: data.uniqueName },
    }),
  );
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'unmount-stalled', volume: 'pv-data', nodes: ['node-a'], raisedAt: 220, ends: 'open' },
  ]);
});

test('after a kubelet restart a running pod reports mount timeouts for ever', () => {
  const { c, web } = running(IN_TREE_EBS);
  for (const second of [223, 360, 497, 634]) {
    c.at(second);
    web.mountTimesOut('data');
  }
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'phantom-mount-failure', pods: ['shop/web'], ends: 'open' },
  ]);
});

test('the same timeouts are a stall when nothing shows that the pod runs', () => {
  const { c, web } = scheduled({ ...IN_TREE_EBS, kinds: ['Event'] });
  for (const second of [223, 360, 497, 634]) {
    c.at(second);
    web.mountTimesOut('data');
  }
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', pods: ['shop/web'], ends: 'open' },
  ]);
});

test('a Secret that never mounted keeps its pod Terminating', () => {
  const c = new Cluster();
  const web = c.pod('web', secret('tls')).on(c.a);
  c.repeat(1, 31, () => web.mountFails('tls', 'secret "tls" not found'));
  c.at(40);
  web.delete();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'teardown-stalled', pods: ['shop/web'], ends: 'open' },
  ]);
});
