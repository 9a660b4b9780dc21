import { expect, test } from '@jest/globals';
import { running, scheduled } from './cluster.js';

const EVENTS_ONLY = { kinds: ['Event'] };

test('Events alone: a move shows no detach, and that is fine', () => {
  const { c, a, b, data, web } = running(EVENTS_ONLY);
  web.kubelet('Killing', 'Stopping container app');
  const next = c.pod('next', data).on(b);
  next.multiAttach(data, web);
  c.at(120);
  web.leave();
  data.release(a);
  c.at(130).start(next, data, b);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('Events alone: a Multi-Attach with no attach after it is a stall', () => {
  const { c, b, data, web } = running(EVENTS_ONLY);
  const next = c.pod('next', data).on(b);
  next.multiAttach(data, web);
  c.at(500).start(next, data, b);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'attached-elsewhere', volume: 'pv-data', raisedAt: 220, ends: 'recovered' },
  ]);
});

test('Events alone: mount failures end when the container starts', () => {
  const { c, data, web } = scheduled(EVENTS_ONLY);
  c.repeat(10, 290, () => web.mountFails(data));
  c.at(300);
  web.run();
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'mount-stalled', volume: 'pv-data', raisedAt: 130, ends: 'recovered' },
  ]);
});

test('without pods, an attached volume is not taken for a leak', () => {
  const { c } = running({
    kinds: ['Node', 'PersistentVolume', 'PersistentVolumeClaim', 'VolumeAttachment'],
  });
  expect(c.tenMinutesOn()).toEqual([]);
});

test('with pods and claims alone, a running pod needs no attachment', () => {
  const { c, web } = running({ kinds: ['Pod', 'PersistentVolumeClaim'] });
  c.at(500);
  web.leave();
  expect(c.tenMinutesOn()).toEqual([]);
});

test('an input that ends on a failure is suspected', () => {
  const { c, a, data, web } = scheduled();
  data.attach(a);
  c.repeat(5, 35, () => web.mountFails(data));
  expect(c.inputEnds()).toMatchObject([
    { rule: 'mount-stalled', ends: 'suspected', raisedAt: null },
  ]);
});

test('an input that ends during an ordinary attach suspects nothing', () => {
  const { c, a, data } = scheduled();
  data.startAttach(a);
  expect(c.at(3).inputEnds()).toEqual([]);
});
