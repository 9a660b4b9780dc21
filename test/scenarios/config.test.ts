import { expect, test } from '@jest/globals';
import { Cluster, running, scheduled } from './cluster.js';
import { DRIVER } from './storage.js';

const after = (timeout: string) => ({ timeouts: { 'attach-stalled': timeout } });
const drivers = { [DRIVER]: after('4m') };

test.each([
  { name: 'the global timeout', config: after('30s'), raisedAt: 30 },
  {
    name: "the driver's timeout over the global one",
    config: { ...after('30s'), drivers },
    raisedAt: 240,
  },
  {
    name: "the class's timeout over the driver's",
    config: { drivers, storageClasses: { standard: after('7m') } },
    raisedAt: 420,
  },
  {
    name: "no other driver's or class's timeout",
    config: { drivers: { other: after('4m') }, storageClasses: { delayed: after('7m') } },
    raisedAt: 120,
  },
])('a hanging attach takes $name', ({ config, raisedAt }) => {
  const { c, a, data } = scheduled({ config });
  data.startAttach(a);
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'attach-stalled', raisedAt }]);
});

test("a claim with no PV takes the timeout of its class's driver", () => {
  const c = new Cluster({
    config: { drivers: { [DRIVER]: { timeouts: { 'provision-stalled': '8m' } } } },
  });
  c.pendingClaim('data');
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'provision-stalled', raisedAt: 480 }]);
});

test.each([
  { ignore: { namespaces: ['shop'] }, left: [] },
  { ignore: { namespaces: ['other'] }, left: ['provision-stalled', 'unmount-stalled'] },
  { ignore: { rules: ['unmount-stalled' as const] }, left: ['provision-stalled'] },
])('ignoring $ignore leaves $left', ({ ignore, left }) => {
  const { c, web } = running({ config: { ignore } });
  web.leave();
  c.pendingClaim('spare');
  expect(c.tenMinutesOn().map(({ rule }) => rule)).toEqual(left);
});
