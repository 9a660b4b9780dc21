import { afterEach, expect, jest, test } from '@jest/globals';
import { MAX_BACKLOG_FACTS, MAX_WAIT_MS, Pace } from '../../services/kafka/pace.js';

afterEach(() => jest.restoreAllMocks());

/** Ingest waits behind a backlog, on a clock that the test moves. */
function waiting() {
  const clock = { nowMs: 0 };
  const now = jest.spyOn(performance, 'now').mockImplementation(() => clock.nowMs);
  const pace = new Pace();
  const stopping = new AbortController();
  pace.noteBacklog(MAX_BACKLOG_FACTS + 1);
  let isOver = false;
  void pace.wait(stopping.signal).then(() => {
    isOver = true;
  });
  /** Whether it still waits after two more looks at the clock. */
  async function goesOn() {
    const looks = now.mock.calls.length + 2;
    while (!isOver && now.mock.calls.length < looks) await new Promise(setImmediate);
    return !isOver;
  }
  return { clock, pace, stopping, goesOn };
}

test.each([
  ['the backlog is small again', ({ pace }) => pace.noteBacklog(MAX_BACKLOG_FACTS)],
  [
    'the monitor has said nothing more',
    ({ clock }) => Object.assign(clock, { nowMs: MAX_WAIT_MS }),
  ],
  [
    'the limit, though the backlog goes on',
    ({ clock, pace }) => {
      clock.nowMs = MAX_WAIT_MS;
      pace.noteBacklog(MAX_BACKLOG_FACTS + 1);
    },
  ],
  ['the pipeline stops', ({ stopping }) => stopping.abort()],
])('ingest waits for the monitor until %s', async (_until, end) => {
  const ingest = waiting();
  ingest.clock.nowMs = MAX_WAIT_MS - 1;
  expect(await ingest.goesOn()).toBe(true);
  end(ingest);
  expect(await ingest.goesOn()).toBe(false);
});
