import { expect, test } from '@jest/globals';
import { memoize } from '../../services/program/memoize.js';

function recording(answer) {
  const computed = [];
  const ask = memoize((text) => {
    computed.push(text);
    return answer(text);
  });
  return { ask, computed };
}

test('each text is worked out once, even if its answer is false', () => {
  const { ask, computed } = recording((text) => text === 'yes');
  expect(['yes', 'no', 'yes', 'no'].map(ask)).toEqual([true, false, true, false]);
  expect(computed).toEqual(['yes', 'no']);
});

test.each([
  ['a few long texts', 10, 1024 * 1024],
  ['many short ones', 50_000, 1],
])('%s make it forget the first', (_, count, length) => {
  const { ask, computed } = recording((text) => [text.length]);
  ask('first');
  for (let index = 0; index < count; index++) ask(`${index}`.padEnd(length));
  expect(ask('first')).toEqual([5]);
  expect(computed.filter((text) => text === 'first')).toHaveLength(2);
});
