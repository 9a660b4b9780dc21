import { describe, expect, test } from '@jest/globals';
import { validateTrace } from '../../services/verify/trace.js';
import { RECORDINGS, recording } from '../monitor/support.js';

/** The model has two. */
const MANY_PODS = ['healthy-five-rollouts'];

const HEALTHY = [
  ...RECORDINGS.filter((name) => name.startsWith('healthy-') && !MANY_PODS.includes(name)),
  'deleted-before-mount',
];

const isKind =
  (kind, holds = (_object) => true) =>
  ({ object }) =>
    object?.kind === kind && Boolean(holds(object));
const podRuns = isKind('Pod', ({ status }) => status.phase === 'Running');
const attachRequested = isKind('VolumeAttachment');
const attachDone = isKind('VolumeAttachment', ({ status }) => status.attached);
const detachBegun = isKind('VolumeAttachment', ({ metadata }) => metadata.deletionTimestamp);
const secondAttach = isKind('VolumeAttachment', ({ spec }) => spec.nodeName.startsWith('node-b'));
const podStopped = isKind('Pod', ({ status }) => status.phase === 'Succeeded');

/** Moves the first record that `picks` to `leadMs` before the first that is the `anchor`. */
function moved(records, picks, anchor, leadMs) {
  const original = records.find(picks);
  const at = Date.parse(records.find(anchor).observedAt) - leadMs;
  const record = { ...original, observedAt: new Date(at).toISOString() };
  const rest = records.filter((each) => each !== original);
  const place = rest.findIndex(({ observedAt }) => Date.parse(observedAt) > at);
  return { records: rest.toSpliced(place, 0, record), place: place + 1 };
}

function expectRejected(records, record) {
  const reason = expect.stringContaining(`record ${record}:`);
  expect(validateTrace(records)).toMatchObject({ accepted: false, record, reason });
}

describe('a healthy recording is a run of the model', () => {
  test.each(HEALTHY)('%s', (name) => {
    const result = validateTrace(recording(name));
    expect(result).toMatchObject({ accepted: true });
    expect(result.changes).toBeGreaterThanOrEqual(10);
  });

  test('also when one watch is half a second ahead of another', () => {
    const isScheduled = isKind('Pod', ({ spec }) => spec.nodeName);
    const { records } = moved(recording('healthy-move'), attachRequested, isScheduled, 500);
    expect(validateTrace(records)).toMatchObject({ accepted: true });
  });
});

describe('a corrupted recording is rejected at the record', () => {
  test.each([
    ['a pod Running before its attach', podRuns, attachDone, 1500],
    ['the detach before the unmount', detachBegun, podStopped, -3000],
    ['an attach to the second node before the detach', secondAttach, detachBegun, 2000],
  ])('%s', (_name, picks, anchor, leadMs) => {
    const { records, place } = moved(recording('healthy-move'), picks, anchor, leadMs);
    expectRejected(records, place);
  });

  test.each([
    [
      'the request for an attach',
      isKind('VolumeAttachment', ({ status }) => !status.attached),
      attachDone,
    ],
    [
      'the report that the volume is in use',
      isKind('Node', ({ status }) => status.volumesInUse?.length),
      podRuns,
    ],
    [
      'the PV',
      isKind('PersistentVolume'),
      isKind('PersistentVolumeClaim', ({ status }) => status.phase === 'Bound'),
    ],
  ])('without %s', (_name, drops, next) => {
    const records = recording('healthy-create-use-delete').filter((record) => !drops(record));
    expectRejected(records, records.findIndex(next) + 1);
  });
});

describe('a recording of an illegal order is rejected', () => {
  test.each([
    ['detach-fails-double-attach', 90],
    ['node-dies-force-detach', 73],
    ['node-out-of-service', 74],
  ])('%s, where its fault first shows', (name, record) => expectRejected(recording(name), record));

  test('a double attach, for its order alone', () => {
    const records = recording('detach-fails-double-attach').filter(
      ({ object }) => !object.status?.detachError,
    );
    expectRejected(records, records.findIndex(secondAttach) + 1);
  });

  test('a forced detach, for its order alone', () => {
    const records = recording('node-dies-force-detach');
    for (const { object } of records.filter(isKind('Node')))
      object.status.conditions = [{ type: 'Ready', status: 'True' }];
    // The controller takes the volume off the node's list while kubelet still reports it in use.
    expectRejected(records, 89);
  });
});

test('what the model cannot hold is refused, not accepted', () => {
  expect(() => validateTrace([])).toThrow('the model has one claim, and the recording has 0');
  expect(() => validateTrace([{ type: 'ADDED' }])).toThrow('record 1 is not a watch record');
  const both = [...recording('healthy-move'), ...recording('healthy-no-attach')];
  expect(() => validateTrace(both)).toThrow('the recording has 2');
});
