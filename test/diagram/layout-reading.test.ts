import { describe, expect, test } from '@jest/globals';
import type { ChartName, Timeout, Transition } from '../../schemas/inspector.js';
import { chartGraphs, descendantsOf } from '../../services/inspector/diagram/graph.js';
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

function read(leaf: string, path: Transition[] = [], timeouts: Timeout[] = []) {
  const chart = charts.find(({ id }) => leaf.startsWith(`${id}.`));
  const region = chart?.regions.find(({ id }) => leaf.startsWith(`${id}.`));
  if (!chart || !region) throw new Error(`no region has ${leaf}`);
  const instance = {
    key: 'a',
    chart: chart.id as ChartName,
    node: null,
    pod: null,
    states: [leaf],
    taken: path.slice(-1),
    timeouts,
    findings: [],
  };
  return readRegion(chart, region, instance, path);
}

const controller = 'attachment.controller';
const wanted = step(`${controller}.detached`, 'attachIsWanted');
const refused = step(`${controller}.attaching.requested`, 'anotherNodeHoldsIt');
const handover = step(`${controller}.waitingForDetach.blocked`, 'handoverTimeout');
const elsewhere = `${controller}.waitingForDetach.stalled`;

describe('the path', () => {
  test('takes in initial states and parents, and nothing from another region', () => {
    const held = step('attachment.kubelet.released', 'kubeletHoldsIt');
    const reading = read(`${controller}.waitingForDetach.blocked`, [wanted, held, refused]);
    expect(reading.active.map(({ key }) => key)).toEqual(['waitingForDetach', 'blocked']);
    expect([...reading.visited].map((id) => id.slice(controller.length + 1))).toEqual([
      'detached',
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
    const [stopped, graceOver] = [step(from, 'holderHasStopped'), step(from, 'holderGracePeriod')];
    const reading = read(`${controller}.waitingForDetach.blocked`, [graceOver]);
    expect([markOf(reading, stopped), markOf(reading, graceOver)]).toEqual(['idle', 'just-taken']);
  });
});

describe('a stall', () => {
  test('names its timeout and the guard that would end it', () => {
    const reading = read(elsewhere, [wanted, refused, handover]);
    const released = step(`${controller}.waitingForDetach`, 'noOtherNodeHoldsIt');
    expect([markOf(reading, handover), markOf(reading, released)]).toEqual(['expired', 'unmet']);
    expect(sentenceOf(reading, moment)).toBe(
      'The handover timeout ran out, and “no other node holds it” is still false.',
    );
  });

  test('that came from another stall names the timeout of that one', () => {
    const timedOut = step(`${controller}.attaching.requested`, 'attachTimeout');
    const turned = step(`${controller}.attaching.stalled`, 'anotherNodeHoldsIt');
    expect(read(elsewhere, [handover, wanted, timedOut, turned]).expired).toEqual(timedOut);
  });

  test('names no timeout if the history is cut short and either could be it', () => {
    expect(sentenceOf(read(elsewhere), moment)).toBe('“no other node holds it” is still false.');
  });

  test('that is only suspected does not claim that its timeout ran out', () => {
    const reading = read('mount.lifecycle.mounting.stalled');
    expect(sentenceOf(reading, { ...moment, isSuspected: true })).toBe(
      'The input ended during the mount timeout, and “mount is proven” is still false.',
    );
  });
});

test('every illegal sequence has the guard that tripped, and every stall a false one', () => {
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
  });
  expect(verdicts.filter(({ tripped, unmet }) => !tripped === (unmet.length === 0))).toEqual([]);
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
    [{ isRunning: false }, 'held', null],
    [{ isRunning: false, deadline: null }, 'held', null],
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
