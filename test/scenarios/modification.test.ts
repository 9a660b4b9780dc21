// A bound claim asks for another size, or another VolumeAttributesClass.
import { expect, test } from '@jest/globals';
import { ApiObject } from './api-object.js';
import { running } from './cluster.js';

function modifying(status) {
  const story = running();
  story.data.claim.write({
    spec: { volumeAttributesClassName: 'gold' },
    status: {
      currentVolumeAttributesClassName: 'silver',
      modifyVolumeStatus: status && { status },
    },
  });
  return story;
}

const modified = ({ claim }) =>
  claim.write({
    status: { currentVolumeAttributesClassName: 'gold', modifyVolumeStatus: undefined },
  });

test.each([
  [undefined, /No resizer has answered/],
  ['Pending', /gold does not exist/],
  ['Infeasible', /rejects the parameters of VolumeAttributesClass gold/],
])('a modification that stays %s stalls until it is done', (status, cause) => {
  const { c, data } = modifying(status);
  c.at(500);
  modified(data);
  expect(c.tenMinutesOn()).toMatchObject([
    { rule: 'modify-stalled', raisedAt: 400, ends: 'recovered', resolvedAt: 500 },
  ]);
  expect(c.finding('modify-stalled').cause).toMatch(cause);
});

test('a class of another driver is named as the cause', () => {
  const { c } = modifying();
  c.at(500);
  new ApiObject(c, 'VolumeAttributesClass', 'gold').write({ driverName: 'other.example.com' });
  c.tenMinutesOn();
  expect(c.finding('modify-stalled').cause).toMatch(/gold is for other.example.com/);
});

test('a modification that fails a few times and then works raises nothing', () => {
  const { c, data } = modifying('InProgress');
  c.repeat(100, 250, () =>
    data.claim.event('VolumeModifyFailed', 'rpc error: code = Internal desc = busy'),
  );
  modified(data);
  expect(c.tenMinutesOn()).toEqual([]);
});

test('Events alone show a modification that fails', () => {
  const { c, data } = running({ kinds: ['Event'] });
  data.claim.event('VolumeModifyFailed', 'VAC "gold" does not exist.');
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'modify-stalled', raisedAt: 400 }]);
});

function resizedTo(storage) {
  const { c, data } = running();
  data.request('10Gi');
  c.at(105);
  data.pv.write({ spec: { capacity: { storage } } });
  c.at(160);
  data.claim.write({ status: { capacity: { storage: '10Gi' } } });
  return c;
}

test('a resize that ends with the PV smaller than its claim says is stalled', () => {
  const c = resizedTo('5Gi');
  expect(c.tenMinutesOn()).toMatchObject([{ rule: 'resize-stalled', raisedAt: 400, ends: 'open' }]);
  expect(c.finding('resize-stalled').cause).toMatch(/PV has 5Gi of the 10Gi/);
});

test('a driver may round a size up', () => {
  expect(resizedTo('16Gi').tenMinutesOn()).toEqual([]);
});
