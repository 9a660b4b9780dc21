import { expect, test } from '@jest/globals';
import { Progress } from '../../services/kafka/progress.js';

const ends = (source: string, high: number, low = 0) => ({ source, leader: 1, low, high });
const marks = (progress: Progress) =>
  progress.takeMarks().map((mark) => [mark.at, ...mark.caughtUp]);

function resumed(committed: number, high: number, low = 0) {
  const progress = new Progress();
  progress.assign(['in/0']);
  progress.resume(ends('in/0', high, low), committed);
  return progress;
}

test('a mark names every input, and vouches only for the assigned ones', () => {
  const progress = resumed(-1, 0);
  progress.observe(1000, [ends('in/1', 0), ends('in/0', 0)]);
  expect(progress.takeMarks()).toEqual([
    expect.objectContaining({
      cluster: '*',
      at: 1000,
      inputs: ['in/0', 'in/1'],
      caughtUp: ['in/0'],
    }),
  ]);
});

test.each([
  ['a restart with nothing new', 7, ends('in/0', 7), [[1000, 'in/0']]],
  ['a partition emptied by retention', -1, ends('in/0', 7, 7), [[1000, 'in/0']]],
  ['a backlog', 3, ends('in/0', 7), []],
  ['a topic made anew and shorter', 50, ends('in/0', 7), []],
])('before any batch: %s', (_name, committed, end, expected) => {
  const progress = resumed(committed, end.high, end.low);
  progress.observe(1000, [end]);
  expect(marks(progress)).toEqual(expected);
});

test('a partition that is always a little behind is marked for the earlier time', () => {
  const progress = resumed(0, 10);
  progress.observe(1000, [ends('in/0', 10)]);
  progress.batchProduced('in/0', 14);
  progress.observe(2000, [ends('in/0', 20)]);
  expect(marks(progress)).toEqual([[1000, 'in/0']]);
  progress.batchProduced('in/0', 18);
  expect(marks(progress)).toEqual([]);
});

test('a partition that was taken away is no longer vouched for', () => {
  const progress = resumed(7, 7);
  progress.observe(1000, [ends('in/0', 7)]);
  progress.assign([]);
  expect(marks(progress)).toEqual([]);
});

test.each([
  ['its leader keeps answering with nothing', (progress: Progress) => progress.fetched(1), true],
  ['only another broker answers', (progress: Progress) => progress.fetched(2), false],
  [
    'its batches keep failing',
    (progress: Progress) => {
      progress.batchStarted('in/0');
      progress.fetched(1);
    },
    false,
  ],
])('unread offsets count as empty only on proof: %s', (_name, eachSecond, marked) => {
  const progress = resumed(5, 7);
  for (let second = 0; second < 15; second++) {
    progress.observe(second * 1000, [ends('in/0', 7)]);
    eachSecond(progress);
  }
  expect(marks(progress)).toEqual(marked ? [[14_000, 'in/0']] : []);
});
