import { describe, expect, test } from '@jest/globals';
import type { ChartName, Timeout, Transition } from '../../schemas/inspector.js';
import { chartGraphs, descendantsOf } from '../../services/inspector/diagram/graph.js';
import { RETIRED_TRANSITIONS } from '../../services/inspector/history/retired-transitions.js';
import { countdownOf, sentenceOf } from '../../services/inspector/web/statechart/caption.js';
import { markOf, readRegion } from '../../services/inspector/web/statechart/reading.js';

const charts = chartGraphs();
const moment = { now: '2026-01-01T12:01:30Z', isDated: true, isSuspected: false };

/** The one transition out of `from` with this guard or delay. */
function step(from: string, name: string) {
  const transition = charts
    .flatMap(({ transitions }) => transitions)
    .find((each) => each.from === from && (each.guard ?? each.delay) === name);
  if (!transition) throw new Error(`${from} has no ${name}`);
  return transition;
}

/** An instance that was in each of `before` for a step, and then took `path` to `leaf`. */
function read(
  leaf: string,
  path: Transition[] = [],
  timeouts: Timeout[] = [],
  before: string[] = [],
) {
  const chart = charts.find(({ id }) => leaf.startsWith(`${id}.`));
  const region = chart?.regions.find(({ id }) => leaf.startsWith(`${id}.`));
  if (!chart || !region) throw new Error(`no region has ${leaf}`);
  const instance = (states: string[], taken: Transition[]) => ({
    key: 'a',
    chart: chart.id as ChartName,
    node: null,
    pod: null,
    states,
    taken,
    timeouts,
    findings: [],
  });
  return readRegion(chart, region, [
    instance(before, path.slice(0, -1)),
    instance([leaf], path.slice(-1)),
  ]);
}

const guardsOf = (transitions: Transition[]) => transitions.map(({ guard }) => guard);

const controller = 'attachment.controller';
const wanted = step(controller, 'attachIsWanted');
const refused = step(controller, 'anotherNodeHoldsIt');
const handover = step(`${controller}.waitingForDetach.blocked`, 'handoverTimeout');
const elsewhere = `${controller}.waitingForDetach.stalled`;

describe('the path', () => {
  test('takes in the states of earlier steps and their parents, and nothing from another region', () => {
    const held = step('attachment.kubelet', 'kubeletHoldsIt');
    const reading = read(
      `${controller}.waitingForDetach.blocked`,
      [wanted, held, refused],
      [],
      [`${controller}.attaching.requested`, 'attachment.kubelet.inUse'],
    );
    expect(reading.active.map(({ key }) => key)).toEqual(['waitingForDetach', 'blocked']);
    expect([...reading.visited].map((id) => id.slice(controller.length + 1))).toEqual([
      'attaching',
      'attaching.requested',
      'waitingForDetach',
      'waitingForDetach.blocked',
    ]);
    expect([wanted, refused, handover, held].map((each) => markOf(reading, each))).toEqual([
      'taken',
      'just-taken',
      'idle',
      'idle',
    ]);
  });

  test('tells apart two transitions between the same states', () => {
    const from = `${controller}.waitingForDetach.holderStopping`;
    const [stopped, graceOver] = [
      step(from, 'holderIsNotStopping'),
      step(from, 'holderGracePeriod'),
    ];
    const reading = read(`${controller}.waitingForDetach.blocked`, [graceOver]);
    expect([markOf(reading, stopped), markOf(reading, graceOver)]).toEqual(['idle', 'just-taken']);
  });
});

describe('a stall', () => {
  test('names its timeout, and calls false only the guards before the one that keeps it', () => {
    const reading = read(elsewhere, [wanted, refused, handover]);
    expect([handover, refused].map((each) => markOf(reading, each))).toEqual([
      'expired',
      'entered',
    ]);
    expect(guardsOf(reading.unmet)).toEqual(['detachHasBegun', 'nothingNeedsIt']);
    expect(guardsOf(reading.outranked)).toEqual(['attachIsDone', 'attachIsWanted', 'notAttached']);
    expect(sentenceOf(reading, moment)).toBe(
      'The handover timeout ran out, and “detach has begun” and “nothing needs it” are still false. ' +
        'The chart stays here while the first true guard is “another node holds it”.',
    );
  });

  test('calls no guard false after an earlier one that may hold by now', () => {
    const due = step('volume.lifecycle', 'volumeDeletionIsDue');
    expect(read('volume.lifecycle.deleting.stalled', [due]).unmet).toEqual([]);
  });

  test('with a stay cannot be ended by a later guard', () => {
    const { unmet, outranked } = read('mount.lifecycle.mounting.stalled');
    expect([unmet.length, unmet.at(-1)?.guard, outranked]).toEqual([7, 'mountIsProven', []]);
  });

  test('reached by retired transitions shows its states and its timeout', () => {
    const retired = RETIRED_TRANSITIONS.filter(({ guard }) => guard === 'anotherNodeHoldsIt');
    const reading = read(elsewhere, [...retired, handover], [], [`${controller}.detached`]);
    expect(reading).toMatchObject({ expired: handover, unmet: [] });
    expect([...reading.visited].map((id) => id.split('.').at(-1))).toEqual([
      'detached',
      'waitingForDetach',
      'stalled',
      'blocked',
    ]);
  });

  test('whose wait the end of the input cut short marks that wait', () => {
    const reading = read(elsewhere, [refused, { ...handover, guard: 'suspectedAtEndOfInput' }]);
    expect(markOf(reading, handover)).toBe('expired');
    expect(sentenceOf(reading, moment)).toMatch(/^The input ended during the handover timeout, /);
  });

  test('that came from another stall names the timeout of that one', () => {
    const timedOut = step(`${controller}.attaching.requested`, 'attachTimeout');
    const turned = step(`${controller}.attaching.stalled`, 'anotherNodeHoldsIt');
    // That arrow is taken without asking the precedence.
    expect(read(elsewhere, [handover, wanted, timedOut, turned])).toMatchObject({
      expired: timedOut,
      unmet: [],
    });
  });

  test('names no timeout if the history is cut short and either could be it', () => {
    expect(sentenceOf(read(elsewhere), moment)).toMatch(/^“detach has begun” and/);
  });

  test('that is only suspected does not claim that its timeout ran out', () => {
    const reading = read('mount.lifecycle.mounting.stalled');
    expect(sentenceOf(reading, { ...moment, isSuspected: true })).toBe(
      'The input ended during the mount timeout, and “mount is proven” and the 6 guards before it are still false.',
    );
  });
});

test('every illegal sequence has the guard that tripped, and every stall a way out', () => {
  const verdicts = charts
    .flatMap(({ regions }) => regions.flatMap(descendantsOf))
    .filter(({ rule }) => rule)
    .map(({ id, rule }) => ({ rule, ...read(id) }));
  const tripped = verdicts.flatMap(({ rule, tripped }) => (tripped ? [[rule, tripped.guard]] : []));
  expect(Object.fromEntries(tripped)).toEqual({
    'double-attach': 'attachedToTwoNodes',
    'volume-lost': 'volumeIsMissing',
    'detach-while-in-use': 'detachedUnderMount',
    'mount-without-attach': 'deviceIsMissing',
    'phantom-mount-failure': 'failsWhileRunning',
    'attach-flapping': 'cyclesComeQuickly',
    'volume-unhealthy': 'volumeIsAbnormal',
    'claim-deleted-in-use': 'claimIsDeletedInUse',
  });
  expect(
    verdicts.filter(
      ({ tripped, unmet, outranked }) => !tripped === (unmet.length + outranked.length === 0),
    ),
  ).toEqual([]);
});

describe('a timeout', () => {
  const timeout = {
    state: `${controller}.attaching.requested`,
    delay: 'attachTimeout',
    since: '2026-01-01T12:00:00Z',
    deadline: '2026-01-01T12:02:00Z',
    isRunning: true,
  };

  test.each([
    [{}, '1m 30s of 2m', 0.75],
    [{ deadline: '2026-01-01T12:01:00Z' }, '1m 30s of 1m', 1],
    [{ since: moment.now, deadline: moment.now }, '0s of 0s', 1],
    [{ isRunning: false }, 'paused', null],
    [{ isRunning: false, deadline: null }, 'paused', null],
  ])('with %j reads %s', (change, text, share) => {
    expect(countdownOf({ ...timeout, ...change }, moment.now)).toEqual({ text, share });
  });

  test('has a time of day only if the input has dates', () => {
    const reading = read(timeout.state, [wanted], [timeout]);
    expect(sentenceOf(reading, moment)).toBe(
      'The attach timeout is at 1m 30s of 2m, due 12:02:00 UTC.',
    );
    expect(sentenceOf(reading, { ...moment, isDated: false })).toBe(
      'The attach timeout is at 1m 30s of 2m.',
    );
  });

  test('belongs to its own region', () => {
    expect(sentenceOf(read('attachment.kubelet.inUse', [wanted], [timeout]), moment)).toBe('');
  });
});
