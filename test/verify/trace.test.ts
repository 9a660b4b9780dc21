import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { UNMERGED } from '../../machines/model/fixes.js';
import { SAFETY } from '../../machines/model/protocol.js';
import { RACES, withoutFix } from '../../machines/model/races.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import { checkProtocol } from '../../services/verify/protocol-check.js';
import { OutsideBounds, validateTrace } from '../../services/verify/trace/index.js';
import { config, RECORDINGS, recording } from '../monitor/support.js';

const FOLDER = new URL('../fixtures/traces/', import.meta.url);
const TRACES = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.jsonl'))
  .map((file) => file.replace('.jsonl', ''));

function load(name) {
  if (RECORDINGS.includes(name)) return recording(name);
  const lines = readFileSync(new URL(`${name}.jsonl`, FOLDER), 'utf8')
    .trim()
    .split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** Each with its mishaps. */
const HEALTHY = [
  ['deleted-before-mount'],
  ['healthy-create-use-delete'],
  ['healthy-five-rollouts'],
  ['healthy-image-pull-fails'],
  ['healthy-job-completes'],
  ['healthy-just-created'],
  ['healthy-kubelet-restart', 'kubelet-restart'],
  ['healthy-move'],
  ['healthy-no-attach'],
  ['healthy-raw-block'],
  ['healthy-rwx-two-nodes'],
  ['healthy-shared-rwo'],
  ['healthy-slow-shutdown-move'],
  ['healthy-wait-for-consumer'],
  ['real-healthy-modify'],
  ['real-healthy-online-resize'],
  ['real-healthy-provision-use-delete'],
  ['real-healthy-snapshot-deleted'],
].map(([name, ...mishaps]) => ({ name, mishaps }));

/** Each with its fault, whether that ends, its mishaps, and whether the controller's caches lag. */
const FAULTY = [
  ['abnormal-condition-once', 'volume-abnormal', 'stays'],
  ['attach-error-recovers', 'attach-fails', 'lifted'],
  ['attach-fails-pod-moved', 'attach-fails', 'stays'],
  ['claim-terminating-completed-pod', 'completed-pod-holds-claim', 'stays'],
  ['claim-terminating-running-pod', 'claim-deleted-in-use', 'stays'],
  ['delete-fails', 'delete-fails', 'stays'],
  ['detach-fails-double-attach', 'second-attach-allowed', 'stays'],
  ['detach-never-completes', 'detach-fails', 'stays'],
  ['force-deleted-unstage-fails', 'unstage-fails', 'stays', 'six-minutes'],
  ['live-check-refuses', 'unstage-fails', 'lifted', 'lag'],
  ['live-check-skipped', 'unstage-fails', 'lifted', 'six-minutes', 'lag'],
  ['missing-secret-then-deleted', 'secret-missing', 'stays'],
  ['node-deleted-attachment-stays', 'node-deleted', 'stays', 'six-minutes'],
  ['node-dies-force-detach', 'node-dies', 'stays', 'six-minutes'],
  ['node-out-of-service', 'node-dies', 'stays'],
  ['provision-fails', 'provision-fails', 'stays'],
  ['real-attached-device-not-found', 'device-missing', 'stays'],
  ['real-detached-behind-reattach-fails', 'disk-detached-behind', 'stays'],
  ['real-modify-class-missing', 'modify-class-missing', 'stays'],
  ['real-modify-infeasible', 'modify-fails', 'stays'],
  ['real-provision-exhausted-reschedules', 'provision-fails', 'stays'],
  ['real-resize-done-too-small', 'resize-falls-short', 'stays'],
  ['real-resize-infeasible-recovers', 'resize-fails', 'lifted'],
  ['real-resize-node-expand-fails', 'resize-fails-on-node', 'stays'],
  ['real-resize-too-small-no-node-step', 'resize-stops-short', 'stays'],
  ['real-snapshot-create-fails', 'snapshot-fails', 'stays'],
  ['real-snapshot-delete-fails', 'snapshot-delete-fails', 'stays'],
  ['real-snapshot-slow-with-stale-error', 'snapshot-fails', 'lifted'],
  ['rollout-waits-on-itself', 'rollout-waits-on-itself', 'stays'],
  ['running-pod-mount-errors', 'publish-fails', 'stays', 'kubelet-restart'],
  ['rwop-taken', 'claim-taken', 'stays'],
  ['stage-fails', 'stage-fails', 'stays'],
  ['stage-fails-pod-recreated', 'stage-fails', 'stays'],
  ['unpublish-fails-terminating', 'unpublish-fails', 'stays', 'six-minutes'],
  ['volume-condition-abnormal', 'volume-abnormal', 'stays'],
].map(([name, fault, end, ...more]) => ({
  name,
  fault,
  isLifted: end === 'lifted',
  mishaps: more.filter((each) => each !== 'lag'),
  lags: more.includes('lag'),
}));

/** Something is wrong in each, and its watch records are those of a run with no fault all the same. */
const LOOK_HEALTHY = [
  ['kubelet-restart-before-unstage', 'no object shows the missing unstage', 'kubelet-restart'],
  ['pod-recreated-in-a-loop', 'a user may delete pods, and each move is healthy'],
  ['real-detached-behind-reattached', 'no object changes'],
  ['real-snapshot-never-ready', 'it ends within the hour that an upload may take'],
].map(([name, why, ...mishaps]) => ({ name, why, mishaps }));

/** Those with no fixture are large, and a smaller one shows the same reason. */
const OUTSIDE = [
  ['statefulset-claim-deleted-then-restarted', 'more than one volume'],
  ['attacher-down', 'more than one volume', 'no fixture'],
  ['healthy-drain', 'more than one volume', 'no fixture'],
  ['healthy-out-of-service-statefulset', 'more than one volume', 'no fixture'],
  ['node-at-attach-limit', 'more than one volume', 'no fixture'],
  ['node-dies-three-volumes', 'more than one volume', 'no fixture'],
  ['node-plugin-unregistered', 'more than one volume', 'no fixture'],
  ['rollout-two-volumes-then-recreate', 'more than one volume', 'no fixture'],
  ['real-healthy-snapshot-restore', 'a restore or a clone'],
  ['real-restore-snapshot-not-ready', 'a restore or a clone', 'no fixture'],
  ['retained-volume-claim-recreated', 'more than one claim'],
  ['healthy-cronjob-alternating-nodes', 'more than two pods at once'],
].map(([name, reason, noFixture]) => ({ name, reason, hasFixture: !noFixture }));

const NO_FAULT = { faults: [] };
const NO_MISHAP = { assumedMishaps: 0, mayLag: false };
const isSafe = (cluster) => Object.values(SAFETY).every(({ holds }) => holds(cluster));

const isKind =
  (kind, holds = (_object) => true) =>
  ({ object }) =>
    object?.kind === kind && Boolean(holds(object));
const isEvent = (name) => isKind('Event', ({ reason }) => reason === name);
const podPlaced = isKind('Pod', ({ spec }) => spec.nodeName);
const podRuns = isKind('Pod', ({ status }) => status.phase === 'Running');
const podStopped = isKind('Pod', ({ status }) => status.phase === 'Succeeded');
const attachRequested = isKind('VolumeAttachment');
const attachDone = isKind('VolumeAttachment', ({ status }) => status.attached);
const attachFailed = isKind('VolumeAttachment', ({ status }) => status.attachError);
const detachBegun = isKind('VolumeAttachment', ({ metadata }) => metadata.deletionTimestamp);
const secondAttach = isKind('VolumeAttachment', ({ spec }) => spec.nodeName.startsWith('node-b'));
const inUse = isKind('Node', ({ status }) => status.volumesInUse?.length);
const unlistedInUse = isKind(
  'Node',
  ({ status }) =>
    status.volumesInUse?.length &&
    !status.volumesAttached?.length &&
    status.conditions.some((each) => each.status === 'Unknown'),
);

const timeOf = ({ observedAt }) => Date.parse(observedAt);
const dated = (record, at) => ({ ...record, observedAt: new Date(at).toISOString() });

function inserted(records, record, at) {
  const place = records.findIndex((each) => timeOf(each) > at);
  return { records: records.toSpliced(place, 0, dated(record, at)), place: place + 1 };
}

/** Moves the first record that `picks` to `leadMs` before the first that is the `anchor`. */
function moved(records, picks, anchor, leadMs) {
  const original = records.find(picks);
  const rest = records.filter((each) => each !== original);
  return inserted(rest, original, timeOf(records.find(anchor)) - leadMs);
}

/** The first record that `picks`, and all that follow it, come later by `byMs`. */
function delayed(records, picks, byMs) {
  const first = records.findIndex(picks);
  const shifted = records.map((each, place) =>
    place < first ? each : dated(each, timeOf(each) + byMs),
  );
  const sorted = shifted.toSorted((a, b) => timeOf(a) - timeOf(b));
  return { records: sorted, place: sorted.indexOf(shifted[first]) + 1 };
}

const silentFor = (records, ms) => [
  ...records,
  dated({ type: 'HEARTBEAT' }, timeOf(records.at(-1)) + ms),
];

function expectRejected({ records, place }, why, options = NO_FAULT) {
  expect(validateTrace(records, options)).toMatchObject({
    accepted: false,
    record: place,
    reason: expect.stringMatching(new RegExp(`^record ${place}: .*${why}`)),
  });
}

test('each recording is in one table', () => {
  const fixtures = OUTSIDE.filter(({ hasFixture }) => hasFixture);
  const listed = [...HEALTHY, ...FAULTY, ...LOOK_HEALTHY, ...fixtures].map(({ name }) => name);
  expect(listed.sort()).toEqual([...RECORDINGS, ...TRACES].sort());
  const reasonsOf = (rows) => new Set(rows.map(({ reason }) => reason));
  expect(reasonsOf(OUTSIDE)).toEqual(reasonsOf(fixtures));
});

describe('a run with no fault', () => {
  test.each(HEALTHY)('$name', ({ name, mishaps }) => {
    const result = validateTrace(load(name));
    expect(result).toMatchObject({ accepted: true, fault: undefined, mishaps, lags: false });
    expect(result.explained).toBeGreaterThanOrEqual(12);
  });

  test.each(LOOK_HEALTHY)('$name, since $why', ({ name, mishaps }) => {
    expect(validateTrace(load(name))).toMatchObject({
      accepted: true,
      fault: undefined,
      mishaps,
      lags: false,
    });
  });

  test('and a safe one, in kubelet-restart-before-unstage', () => {
    const result = validateTrace(load('kubelet-restart-before-unstage'), {
      holds: isSafe,
      ...NO_FAULT,
    });
    expect(result).toMatchObject({ accepted: true, mishaps: ['kubelet-restart'] });
  });

  test('also when one watch is half a second ahead of another', () => {
    const { records } = moved(load('healthy-move'), attachRequested, podPlaced, 500);
    expect(validateTrace(records, NO_FAULT)).toMatchObject({ accepted: true });
  });
});

describe('a run with its fault, and with no less', () => {
  test.each(FAULTY)('$name: $fault', ({ name, ...needs }) => {
    const records = load(name);
    expect(validateTrace(records, NO_FAULT)).toMatchObject({ accepted: false });
    const result = validateTrace(records, { faults: [needs.fault] });
    expect(result).toMatchObject({ accepted: true, ...needs });
  });

  test.each([
    ['node-out-of-service', 'node-dies'],
    ['force-deleted-unstage-fails', 'unstage-fails'],
    ['rwop-taken', 'claim-taken'],
  ])('the fault of %s is found among all', (name, fault) => {
    expect(validateTrace(load(name))).toMatchObject({ accepted: true, fault });
  });

  test.each([
    ['stage-fails', 'stage-hangs', isEvent('FailedMount'), 'FailedMount'],
    ['attach-error-recovers', 'disk-deleted', attachFailed, 'attachFailed'],
    ['real-resize-node-expand-fails', 'resize-fails', isEvent('VolumeResizeFailed'), 'NodeExpand'],
  ])('%s is no run with %s', (name, fault, picks, why) => {
    const records = load(name);
    expectRejected({ records, place: records.findIndex(picks) + 1 }, why, { faults: [fault] });
  });

  test('a snapshot that is not ready after an hour needs a fault', () => {
    const records = silentFor(load('real-snapshot-never-ready'), HOUR_MS);
    expectRejected({ records, place: records.length }, 'overdue .*the snapshot is ready');
    const fault = 'snapshot-never-ready';
    expect(validateTrace(records, { faults: [fault] })).toMatchObject({ accepted: true, fault });
  });
});

describe('the recorded race of the live check', () => {
  const faults = ['unstage-fails'];
  const records = load('live-check-skipped');
  const atDetach = { records, place: records.findIndex(detachBegun) + 1 };

  test('is no run with the proposed fix', () => {
    const lacks = UNMERGED.filter((fix) => fix !== 'live-check-after-timeout');
    expectRejected(atDetach, 'deleting', { faults, lacks });
  });

  test('is no safe run, and its control is one', () => {
    expect(validateTrace(records, { faults, holds: isSafe })).toMatchObject({ accepted: false });
    const control = validateTrace(load('live-check-refuses'), { faults, holds: isSafe });
    expect(control).toMatchObject({ accepted: true });
  });

  test('needs the lag', () => {
    expect(validateTrace(records, { faults, mayLag: false })).toMatchObject({
      accepted: false,
    });
  });
});

describe('a corrupted recording is rejected at the record', () => {
  test.each([
    ['a pod Running before its attach', podRuns, attachDone, 1500, 'running'],
    ['the detach before the unmount', detachBegun, podStopped, 1500, 'deleting'],
    [
      'an attach to the second node before the detach',
      secondAttach,
      detachBegun,
      2000,
      'Attachment1',
    ],
    [
      'an Event of an attach before the attach',
      isEvent('SuccessfulAttachVolume'),
      attachRequested,
      1500,
      'Successful',
    ],
  ])('%s', (_name, picks, anchor, leadMs, why) => {
    expectRejected(moved(load('healthy-move'), picks, anchor, leadMs), why);
  });

  test.each([
    [
      'the request for an attach',
      isKind('VolumeAttachment', ({ status }) => !status.attached),
      attachDone,
    ],
    ['the report that the volume is in use', inUse, podRuns],
    ['the PV', isKind('PersistentVolume'), isEvent('ProvisioningSucceeded')],
  ])('without %s', (_name, drops, next) => {
    const records = load('healthy-create-use-delete').filter((record) => !drops(record));
    expectRejected({ records, place: records.findIndex(next) + 1 }, 'in no run');
  });

  test('without the Warnings of its fault', () => {
    const records = load('stage-fails').filter((record) => !isEvent('FailedMount')(record));
    const reportedAt = timeOf(records.find(inUse));
    const place = records.findIndex((each) => timeOf(each) > reportedAt + MINUTE_MS) + 1;
    expectRejected({ records, place }, 'overdue', { faults: ['stage-fails'] });
  });

  describe('a force detach', () => {
    const faults = ['node-dies'];
    const laterBy = (ms) => delayed(load('node-dies-force-detach'), unlistedInUse, ms);

    test('after one minute', () => {
      expectRejected(laterBy(-5 * MINUTE_MS), 'in no run .* Node0', { faults });
    });

    test('five seconds early', () => {
      expectRejected(laterBy(-5 * SECOND_MS), 'in no run .* Node0', { ...NO_MISHAP, faults });
    });

    test('two minutes late, unless the controller has restarted', () => {
      const copy = laterBy(2 * MINUTE_MS);
      expectRejected(copy, 'overdue', { ...NO_MISHAP, faults });
      const { mishaps } = validateTrace(copy.records, { faults, mayLag: false });
      expect(mishaps).toEqual(['controller-restart', 'six-minutes']);
    });
  });

  test.each([
    ['an attach that takes a minute', 'healthy-move', attachDone, MINUTE_MS],
    ['a mount that takes a minute', 'healthy-move', podRuns, MINUTE_MS],
    ['a pod that outlasts its grace period', 'healthy-move', podStopped, 40 * SECOND_MS],
  ])('%s', (_name, name, picks, byMs) => {
    expectRejected(delayed(load(name), picks, byMs), 'overdue');
  });

  test('a silent stall up to the end, which a fault explains', () => {
    const whole = load('healthy-just-created');
    const cut = whole.slice(0, whole.findIndex(attachDone));
    expect(validateTrace(cut, NO_FAULT)).toMatchObject({ accepted: true });
    const records = silentFor(cut, MINUTE_MS);
    expectRejected({ records, place: records.length }, 'overdue');
    expect(validateTrace(records)).toMatchObject({ accepted: true, fault: 'attach-hangs' });
  });

  describe("the controller's two minutes", () => {
    const whole = load('healthy-just-created');
    const cut = silentFor(whole.slice(0, whole.findIndex(attachDone)), 3 * MINUTE_MS);
    const { object } = whole.find(isEvent('SuccessfulAttachVolume'));
    const message = `AttachVolume.Attach failed for volume "data" : timed out waiting for external-attacher of disk.csi.example.com CSI driver to attach volume vol-1`;
    const event = { ...object, type: 'Warning', reason: 'FailedAttachVolume', message };
    const timedOutAfter = (ms) =>
      inserted(cut, { type: 'ADDED', object: event }, timeOf(cut.find(attachRequested)) + ms);
    const faults = ['attach-hangs'];

    test('are not over after one', () => {
      expectRejected(timedOutAfter(MINUTE_MS), 'timed out', { faults });
    });

    test('are over after two', () => {
      const result = validateTrace(timedOutAfter(2 * MINUTE_MS).records, { faults });
      expect(result).toMatchObject({ accepted: true, mishaps: ['timeout'] });
    });
  });

  test.each([
    [
      'FailedAttachVolume',
      'Multi-Attach error for volume "data" Volume is already used by pod(s) x',
    ],
    ['FailedMount', 'MountVolume.MountDevice failed for volume "data" : bad superblock'],
    ['FailedMount', 'something that kubelet does not say'],
    ['SuccessfulAttachVolume', 'AttachVolume.Attach succeeded for volume "data" '],
  ])('an invented %s: %s', (reason, message) => {
    const records = load('healthy-shared-rwo');
    const real = records.find(isEvent('SuccessfulAttachVolume'));
    const invented = { ...real, object: { ...real.object, reason, message } };
    expectRejected(inserted(records, invented, timeOf(real) + 30 * SECOND_MS), reason);
  });

  test('an invented Multi-Attach, whatever the fault', () => {
    const records = load('healthy-just-created');
    const real = records.find(isEvent('SuccessfulAttachVolume'));
    const [reason, message] = ['FailedAttachVolume', 'Multi-Attach error for volume "data"'];
    const invented = { ...real, object: { ...real.object, reason, message } };
    expectRejected(inserted(records, invented, timeOf(real)), reason, {});
  });
});

describe('what the model cannot hold is refused', () => {
  test.each(OUTSIDE.filter(({ hasFixture }) => hasFixture))('$name: $reason', (row) => {
    const records = load(row.name);
    expect(() => validateTrace(records)).toThrow(OutsideBounds);
    expect(() => validateTrace(records)).toThrow(row.reason);
  });

  test('a third node', () => {
    const records = load('healthy-move');
    records.findLast(attachRequested).object.spec.nodeName = 'node-c';
    expect(() => validateTrace(records)).toThrow('more than two nodes');
  });

  test('what is no recording', () => {
    expect(() => validateTrace([])).toThrow('no claim');
    expect(() => validateTrace([{ type: 'ADDED' }])).toThrow('record 1 is not a watch record');
  });
});

// A lagging cache is no mishap: the protocol allows for it, and these races have one themselves.
describe("a race's watch records", () => {
  function raceOf(name) {
    const race = RACES.find((each) => each.name === name);
    const conditions = withoutFix(race);
    const { run } = checkProtocol(conditions, [race.breaks], 1_000_000, config);
    // The rest are lines of kubelet's log.
    const records = run.records.filter(({ observedAt }) => observedAt);
    return { records, reportedAs: run.reportedAs, lacks: conditions.lacks };
  }
  const SAFE = { faults: [], assumedMishaps: 0, holds: isSafe };

  /** The same order, just over the skew apart, so that no step is too slow. */
  function hurried(records) {
    const times = [...new Set(records.map(timeOf))];
    return records.map((each) => dated(each, times[0] + times.indexOf(timeOf(each)) * 1001));
  }

  test.each(['forgotten-during-mount', 'kubelet-restart-before-unstage'])(
    'in %s are also those of a safe run, so no watcher could report it',
    (name) => {
      const { records, reportedAs, lacks } = raceOf(name);
      expect(reportedAs).toEqual([]);
      for (const each of [lacks, UNMERGED]) {
        const result = validateTrace(records, { ...SAFE, lacks: each });
        expect(result).toMatchObject({ accepted: true, fault: undefined, mishaps: [] });
      }
    },
  );

  // As saved, its kubelet rests for ten seconds before the unstage, which no timed run does.
  test('in unused-during-mount are in the order of a safe run of the same Kubernetes', () => {
    const { records, reportedAs, lacks } = raceOf('unused-during-mount');
    expect(reportedAs).toEqual([]);
    const result = validateTrace(hurried(records), { ...SAFE, lacks });
    expect(result).toMatchObject({ accepted: true, fault: undefined, mishaps: [] });
  });

  test('in empty-status-after-restart are those of a safe run only with the restart', () => {
    const { records: saved, lacks } = raceOf('empty-status-after-restart');
    const records = hurried(saved);
    // The volume leaves volumesInUse while its pod is starting.
    const unused = records.slice(records.findIndex(inUse) + 1).find(isKind('Node'));
    const place = records.indexOf(unused) + 1;
    for (const each of [lacks, UNMERGED])
      expectRejected({ records, place }, 'Node0 becomes {listed', { ...SAFE, lacks: each });

    const involvedObject = { kind: 'Node', name: unused.object.metadata.name };
    const object = {
      kind: 'Event',
      involvedObject,
      reason: 'Starting',
      message: 'Starting kubelet.',
    };
    const announced = inserted(records, { type: 'ADDED', object }, timeOf(unused));
    const result = validateTrace(announced.records, { ...SAFE, lacks });
    expect(result).toMatchObject({ accepted: true, mishaps: ['kubelet-restart'] });
  });

  test('in stale-node-cache, which is reported, are those of a run but of no safe one', () => {
    const { records, lacks } = raceOf('stale-node-cache');
    expect(validateTrace(records, { faults: [], lacks })).toMatchObject({ accepted: true });
    expect(validateTrace(records, { ...SAFE, lacks })).toMatchObject({ accepted: false });
  });
});
