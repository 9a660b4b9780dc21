import { expect, test } from '@jest/globals';
import { Progress } from '../../services/kafka/progress.js';

const end = (high: number, partition = 0) => ({ topic: 'in', partition, low: 0, high });
const readTo = (position: number) => new Progress(new Map([['in/0', position]]));
const times = (marks) => marks.map(({ at }) => at);

test('a mark names every input, and vouches only for the assigned ones', () => {
  expect(readTo(0).observe(1000, [end(0, 1), end(0)])).toMatchObject([
    { cluster: '*', at: 1000, inputs: ['in/0', 'in/1'], caughtUp: ['in/0'] },
  ]);
});

test('offsets that cannot be read yet, as in an open transaction, hold the marks back', () => {
  const progress = readTo(5);
  for (let second = 0; second < 200; second++)
    expect(progress.observe(second * 1000, [end(7)])).toEqual([]);
  progress.positions.set('in/0', 7);
  expect(times(progress.observe(200_000, [end(7)]))).toEqual([200_000]);
});

test('a partition that is always a little behind is marked for the earlier time', () => {
  const progress = readTo(0);
  progress.observe(1000, [end(10)]);
  progress.positions.set('in/0', 15);
  expect(progress.observe(2000, [end(20)])).toMatchObject([{ at: 1000, receivedAt: 2000 }]);
  progress.positions.set('in/0', 19);
  expect(progress.observe(3000, [end(30)])).toEqual([]);
});

test.each([
  ['a second later', 101_000, 100_000],
  ['after an outage', 190_000, 190_000],
  ['after the clock was put back', 40_000, 40_000],
])('a mark %s says since when the reading is unbroken', (_when, at, since) => {
  const progress = readTo(0);
  progress.observe(100_000, [end(0)]);
  expect(progress.observe(at, [end(0)])).toMatchObject([{ at, since }]);
});

test('a mark is never sent before its own time, though the clock was put back meanwhile', () => {
  const progress = readTo(0);
  progress.observe(400_000, [end(10)]);
  progress.positions.set('in/0', 10);
  expect(progress.observe(101_000, [end(20)])).toMatchObject([
    { at: 400_000, receivedAt: 400_000 },
  ]);
});
