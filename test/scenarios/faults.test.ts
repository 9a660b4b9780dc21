import { expect, test } from '@jest/globals';
import { bound, running, scheduled } from './cluster.js';
import { secret } from './pod.js';
import { DRIVER } from './storage.js';

test('a pod evicted from a dead node stays Terminating and keeps its volume', () => {
  const { c, a, b, data, web } = running();
  a.ready('Unknown');
  c.at(400);
  web.delete();
  c.pod('next', data).on(b).multiAttach(data, web);
  expect(c.tenMinutesOn()).toMatchObject([
    {
      rule: 'attached-elsewhere',
      heldBy: { node: 'node-a' },
      causedBy: 'teardown-stalled',
      raisedAt: 550,
      ends: 'open',
    },
    { rule: 'teardown-stalled', pods: ['shop/web'], raisedAt: 550, ends: 'open' },
  ]);
});

test('a VolumeAttachment is deleted under a running pod, and attached again', () => {
  const { c, a, data } = running();
  data.attachment(a)?.terminating();
  c.at(103);
  data.detached(a);
  c.at(115);
  a.list('attached', data, false);
  data.startAttach(a);
  c.at(117);
  data.attach(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-while-in-use', volume: 'pv-data', severity: 'critical', ends: 'open' },
  ]);
});

test('a detach under a running pod is judged for its moment, though the pod goes seconds later', () => {
  const { c, a, data, web } = running();
  data.attachment(a)?.terminating();
  c.at(103);
  data.detached(a);
  web.forceDelete();
  c.at(108);
  a.list('attached', data, false);
  a.list('inUse', data, false);
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'detach-while-in-use', raisedAt: 110 }]);
});

test('a VolumeAttachment is made by hand for a second node', () => {
  const { c, b, data } = running();
  data.published(b);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-stalled', nodes: ['node-b'], raisedAt: 220, ends: 'open' },
    { rule: 'double-attach', raisedAt: 110, ends: 'open' },
  ]);
});

test('an attach hangs without a word', () => {
  const { c, a, data } = scheduled();
  data.startAttach(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', volume: 'pv-data', raisedAt: 120, ends: 'open' },
  ]);
});

test('no controller ever starts the attach', () => {
  const { c } = running();
  c.pod('db', c.volume('rows')).on(c.b);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', volume: 'pv-rows', raisedAt: 220, ends: 'open' },
  ]);
});

test('staging hangs without a word', () => {
  const { c, a, data } = scheduled();
  c.at(5);
  data.attach(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', volume: 'pv-data', raisedAt: 125, ends: 'open' },
  ]);
});

test('a pod deleted while staging hangs frees the volume when that call times out', () => {
  const { c, a, data, web } = scheduled();
  c.at(5);
  data.attach(a);
  c.at(30);
  web.leave();
  c.at(125);
  web.mountFails(data, 'rpc error: code = DeadlineExceeded desc = context deadline exceeded');
  c.at(133);
  data.release(a);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a detach hangs without a word', () => {
  const { c, a, data, web } = running();
  web.leave();
  data.unstage(a);
  data.startDetach(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'detach-stalled', volume: 'pv-data', raisedAt: 220, ends: 'open' },
  ]);
});

test('the controller notices an attach 107 s late, and the pod needs 20 s more', () => {
  const { c, a, data, web } = scheduled();
  data.startAttach(a);
  c.repeat(2, 290, () => {
    data.fails('attach', a);
    web.attachFails(data);
  });
  c.at(300);
  data.published(a);
  c.at(407);
  a.list('attached', data);
  web.attachSucceeds(data);
  c.at(427);
  web.run();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', raisedAt: 120, ends: 'recovered' },
  ]);
});

test('a node reboots under a pod, which mounts again', () => {
  const { c, a, data, web } = running();
  a.ready('Unknown');
  c.at(250);
  a.ready('True');
  data.unstage(a);
  web.write({
    status: { containerStatuses: [{ name: 'app', state: { terminated: { reason: 'Unknown' } } }] },
  });
  c.at(260);
  a.list('inUse', data);
  c.repeat(260, 290, () =>
    web.mountFails(data, `driver name ${DRIVER} not found in the list of registered CSI drivers`),
  );
  c.at(300);
  web.run();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('a node reboots under a pod, which cannot mount again', () => {
  const { c, a, data, web } = running();
  a.ready('Unknown');
  c.at(250);
  a.ready('True');
  web.write({
    status: { containerStatuses: [{ name: 'app', state: { terminated: { reason: 'Unknown' } } }] },
  });
  c.repeat(260, 600, () => web.mountFails(data));
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', volume: 'pv-data', ends: 'open' },
  ]);
});

test("of a pod's three volumes only the one that fails is blamed", () => {
  const { c, a, data } = bound();
  const logs = c.volume('logs');
  const web = c.pod('web', data, logs, secret('tls')).on(a);
  data.attach(a);
  logs.attach(a);
  c.repeat(2, 300, () => web.mountFails(logs));
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', volume: 'pv-logs', ends: 'open' },
  ]);
});

test("a pod's attached volume is not hung while its other volume cannot attach", () => {
  const { c, a, data } = bound();
  const logs = c.volume('logs');
  c.pod('web', data, logs).on(a);
  data.attach(a);
  logs.startAttach(a);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attach-stalled', volume: 'pv-logs', ends: 'open' },
  ]);
});

test('a replacement waits out a long grace period on another node', () => {
  const { c, a, b, data, web } = running();
  web.delete(600);
  const next = c.pod('next', data).on(b);
  next.multiAttach(data, web);
  c.at(650);
  web.stop().gone();
  c.at(660);
  data.release(a);
  c.at(665).start(next, data, b);
  expect(c.tenMinutesOn()).toEqual([]);
});

const POD_TAKEN =
  '2 node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode';

test('a replacement waits out a long grace period for a ReadWriteOncePod claim', () => {
  const { c, a, data, web } = running({ accessMode: 'ReadWriteOncePod' });
  web.delete(600);
  const next = c.pod('next', data).unschedulable(POD_TAKEN);
  c.at(650);
  web.stop().gone();
  c.at(652);
  next.on(a).run();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('the wait for a ReadWriteOncePod claim is timed from the end of the grace period', () => {
  const { c, data, web } = running({ accessMode: 'ReadWriteOncePod' });
  web.delete(300);
  c.pod('next', data).unschedulable(POD_TAKEN);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'schedule-blocked', pods: ['shop/next'], raisedAt: 520, ends: 'open' },
  ]);
});
