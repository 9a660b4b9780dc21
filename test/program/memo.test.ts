import { expect, jest, test } from '@jest/globals';
import { Memo } from '../../services/program/memo.js';

function askedOf(memo, keys) {
  const workOut = jest.fn((key) => (key === 'none' ? undefined : key.length));
  const answers = keys.map((key) => memo.answer(key, workOut));
  return { answers, asked: workOut.mock.calls.flat() };
}

test('each answer is worked out once, even that there is none', () => {
  expect(askedOf(new Memo(), ['a', 'none', 'a', 'none'])).toEqual({
    answers: [1, undefined, 1, undefined],
    asked: ['a', 'none'],
  });
});

test('neither many keys nor a long one stay in memory', () => {
  const long = 'x'.repeat(5000);
  const keys = ['a', 'b', 'c', 'a', long, long];
  expect(askedOf(new Memo(2), keys).asked).toEqual(keys);
});
