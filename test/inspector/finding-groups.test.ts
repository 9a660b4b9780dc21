import { expect, test } from '@jest/globals';
import { groupFindings } from '../../services/inspector/finding-groups.js';

const groupsOf = (...volumeKeys) =>
  groupFindings(
    volumeKeys.map((volumeKey) => ({
      cluster: 'c',
      severity: 'warning',
      node: null,
      driver: 'ebs',
      volumeKey,
    })),
    { offset: 0, limit: 10 },
  ).groups.map(({ shared, count }) => [shared?.name, count]);

test('a driver heads a group only when several of its volumes have findings', () => {
  expect(groupsOf(1, 1)).toEqual([
    [undefined, 1],
    [undefined, 1],
  ]);
  expect(groupsOf(1, 1, 2)).toEqual([['ebs', 3]]);
});
