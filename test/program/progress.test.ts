import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Progress } from '../../services/program/progress.js';

const ERASE = '\r\u001b[K';

beforeEach(() => {
  jest.replaceProperty(process, 'env', { TERM: 'xterm' });
});
afterEach(() => jest.restoreAllMocks());

function terminal(more = {}) {
  const written = [];
  const clock = { ms: 5000 };
  const screen = { isTTY: true, columns: 80, write: (text) => written.push(text), ...more };
  return { written, clock, progress: new Progress(screen, () => clock.ms) };
}

test('the line comes after a second, is redrawn now and then, and is erased once', () => {
  const { written, clock, progress } = terminal();
  for (const [stepMs, megabytes] of [
    [999, 1],
    [1, 2],
    [99, 3],
    [1, 4],
  ]) {
    clock.ms += stepMs;
    progress.showBytes(megabytes * 1e6, 8e6);
  }
  progress.clear();
  progress.clear();
  expect(written).toEqual([
    `${ERASE}Read 2.0 of 8.0 MB (25%)`,
    `${ERASE}Read 4.0 of 8.0 MB (50%)`,
    ERASE,
  ]);
});

test('a pipe has no total, and the line never wraps', () => {
  const { written, clock, progress } = terminal({ columns: 13 });
  clock.ms += 1000;
  progress.showBytes(2.5e6, undefined);
  clock.ms += 1000;
  progress.showBytes(2.5e6, 5e6);
  expect(written).toEqual([`${ERASE}Read 2.5 MB`, `${ERASE}Read 2.5 of `]);
});

test.each([
  ['a short run', {}, 'xterm', 500],
  ['no terminal', { isTTY: undefined }, 'xterm', 9000],
  ['a terminal that cannot erase', {}, 'dumb', 9000],
])('nothing is written for %s', (_name, screen, term, elapsedMs) => {
  process.env.TERM = term;
  const { written, clock, progress } = terminal(screen);
  clock.ms += elapsedMs;
  progress.showBytes(1, 2);
  progress.clear();
  expect(written).toEqual([]);
});

test('a warning gets a clean line', () => {
  const { written, clock, progress } = terminal();
  jest.spyOn(process.stderr, 'write').mockImplementation((text) => written.push(text) > 0);
  clock.ms += 1000;
  progress.show(() => 'busy');
  progress.warn('skipped');
  expect(written).toEqual([`${ERASE}busy`, ERASE, 'volstate: skipped\n']);
});
