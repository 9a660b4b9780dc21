import { expect, test } from '@jest/globals';
import { SORT_WINDOW_RECORDS } from '../../services/ingest/file-input.js';
import { file, node, read, readWith, seen } from './files-support.js';
import { at, iso } from './support.js';

const FAILURE =
  'MountVolume.SetUp failed for volume "pv" (UniqueName: "kubernetes.io/csi/d^h") pod "web" (UID: "u1") : exit status 32';
const klog = (time, text = FAILURE) => `E${time}.000000      78 a.go:1] ${text}`;
const retry = (time, until) =>
  klog(
    time,
    `Operation for "{volumeName:kubernetes.io/csi/d^h podName: nodeName:}" failed. No retries permitted until ${until} (durationBeforeRetry 1s). Error: ${FAILURE}`,
  );
const OLD_YEAR = klog('1231 23:59:00');
const NEW_YEAR = klog('0101 00:01:00');
const ZONED = retry('0301 14:00:05', '2021-03-01 14:00:06.000000000 +0200 EET m=+9.1');

async function reportTimes(options, ...contents) {
  const paths = contents.map((content, index) => file(`input-${index}`, content));
  const { facts } = await readWith({ now: at(0), ...options }, ...paths);
  const reports = facts.filter(({ kind }) => kind === 'Report');
  return reports.map((fact) => new Date(fact.at).toISOString().slice(0, 16));
}

test.each([
  ['the latest past year', {}, [[klog('0301 11:00:00')]], ['2026-03-01T11:00']],
  [
    'one past year for all files',
    {},
    [[klog('0227 11:00:00')], [klog('0305 11:00:00')]],
    ['2025-02-27T11:00', '2025-03-05T11:00'],
  ],
  ['a leap year', {}, [[klog('0229 11:00:00')]], ['2024-02-29T11:00']],
  ['New Year', {}, [[OLD_YEAR, NEW_YEAR]], ['2025-12-31T23:59', '2026-01-01T00:01']],
  [
    'the flags, across New Year',
    { year: 2019, utcOffsetMinutes: -60 },
    [[OLD_YEAR, NEW_YEAR]],
    ['2020-01-01T00:59', '2020-01-01T01:01'],
  ],
  ['the flags over the line', { year: 2019, utcOffsetMinutes: 0 }, [[ZONED]], ['2019-03-01T14:00']],
  [
    'a later line of the file',
    {},
    [[klog('0301 13:58:00'), ZONED]],
    ['2021-03-01T11:58', '2021-03-01T12:00'],
  ],
  [
    "another file's zone, where that fits",
    {},
    [[klog('0301 13:58:00')], [klog('0301 11:59:00')], [ZONED]],
    ['2021-03-01T11:58', '2021-03-01T11:59', '2021-03-01T12:00'],
  ],
  [
    "another input's year, across New Year",
    {},
    [[OLD_YEAR], [node('n', { observedAt: '2018-01-01T00:05:00Z' })]],
    ['2017-12-31T23:59'],
  ],
])('klog lines are dated by %s', async (_, options, contents, expected) => {
  expect(await reportTimes(options, ...contents)).toEqual(expected);
});

test('a log ends at its newest line, relevant or not', async () => {
  const idle = ['12:00:09', '12:00:30', '12:00:20'].map((time) => klog(`0301 ${time}`, 'idle'));
  const { story, counts } = await readWith(
    { year: 2026 },
    file('idle', [klog('0301 12:00:01'), ...idle]),
  );
  expect([story, counts.recognised]).toEqual(['Report@1 SourceEnd@30 InputEnd@30', 4]);
});

test('a long log that runs newest first is put in order', async () => {
  const count = SORT_WINDOW_RECORDS * 2;
  const log = Array.from({ length: count }, (_, n) => klog(`0301 ${iso(count - n).slice(11, 19)}`));
  const times = await reportTimes({}, log);
  expect(times).toHaveLength(count);
  expect(times).toEqual(times.toSorted());
});

const object = (name, seconds) =>
  `apiVersion: v1\nkind: Node\nmetadata:\n  name: ${name}\n  creationTimestamp: "${iso(seconds)}"\n`;
const EVENTS = [
  'LAST SEEN   TYPE      REASON        OBJECT    MESSAGE',
  '10s         Warning   FailedMount   pod/web   MountVolume.SetUp failed for volume "a" : exit status 32',
  '50s         Warning   FailedMount   pod/web   MountVolume.SetUp failed for volume "b" : exit status 32',
];

test('snapshots in several files are one moment: objects, then reports by age', async () => {
  const paths = [
    file('events', EVENTS),
    file('a.yaml', object('a', 5)),
    file('b.yaml', object('b', 70)),
  ];
  const { facts, story } = await read(...paths);
  expect(story).toBe(
    'a@70 b@70 Report@70 Report@70 SourceEnd@70 SourceEnd@70 SourceEnd@70 InputEnd@70',
  );
  expect(facts.slice(2, 4).map(({ lastAt }) => lastAt)).toEqual([at(20), at(60)]);
});

test('a snapshot of ages takes the end of its own file, else of the other inputs', async () => {
  const records = Array.from({ length: SORT_WINDOW_RECORDS * 2 }, (_, index) => seen('n', index));
  const stream = file('stream', records);
  const eventTime = async (path) =>
    (await read(path, stream)).facts.find(({ via }) => via === 'event').at;
  expect(await eventTime(file('paste', [klog('0301 12:01:40'), '', ...EVENTS]))).toBe(at(100));
  expect(await eventTime(file('events', EVENTS))).toBe(at(records.length - 1));
});

test('with no time anywhere, ages count back from a stand-in', async () => {
  const { facts } = await read(file('events', EVENTS));
  const standIn = Date.parse('2000-01-01T00:00:00Z');
  expect(facts[0]).toMatchObject({ at: standIn, lastAt: standIn - 50_000 });
  expect(facts.map(({ undated }) => undated)).toEqual([true, true, true, true]);
});

const registered = (name) => klog('0301 12:00:09', `"Successfully registered node" node="${name}"`);
test.each([
  ['kubelet.log', [registered('node-a')], 'node-a'],
  ['nodes/node-b/node-b_logs_kubelet', [], 'node-b'],
  ['two-kubelets.log', [registered('node-a'), registered('node-b')], undefined],
])('the node of %s', async (name, more, expected) => {
  const { facts } = await read(file(name, [klog('0301 12:00:01'), ...more]));
  expect([facts[0].step, facts[0].node]).toEqual(['mount', expected]);
});
