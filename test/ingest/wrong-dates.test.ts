import { describe, expect, test } from '@jest/globals';
import { findingsOf } from '../monitor/support.js';
import { file, node, read, readWith, seen } from './files-support.js';
import { at, iso } from './support.js';

const HOUR = 3600;
const DAY = 24 * HOUR;
const YEAR = 365 * DAY;

async function secondsOf(...lines) {
  const { facts, warnings } = await read(file('watch', lines));
  const byName = facts.filter(({ name }) => name).sort((a, b) => a.line - b.line);
  const seconds = [...byName, facts.at(-1)].map((fact) => (fact.at - at(0)) / 1000);
  return { seconds, warnings };
}
const watch = (times) => times.map((time, index) => seen(`n${index}`, time));

describe('records whose time is far from the others', () => {
  test.each([
    ['a year ahead, first', [YEAR, 1, 2, 3], [1, 1, 2, 3]],
    ['a year ahead, in the middle', [0, 1, YEAR, 3], [0, 1, 1, 3]],
    ['a year ahead, last', [0, 1, 2, YEAR], [0, 1, 2, 2]],
    ['a year behind, first', [-YEAR, 1, 2, 3], [1, 1, 2, 3]],
    ['a year behind, in the middle', [0, 1, -YEAR, 3], [0, 1, 1, 3]],
    ['a year behind, last', [0, 1, 2, -YEAR], [0, 1, 2, 2]],
    ['an hour ahead, first', [HOUR, 1, 2, 3], [1, 1, 2, 3]],
    ['an hour ahead, in the middle', [0, 1, HOUR, 3], [0, 1, 1, 3]],
    ['an hour behind, in the middle', [0, 1, -HOUR, 3], [0, 1, 1, 3]],
    ['an hour behind, last', [0, 1, 2, -HOUR], [0, 1, 2, 2]],
    ['ahead, in a row', [0, YEAR, YEAR + 1, YEAR + 2, 4, 5, 6], [0, 0, 0, 0, 4, 5, 6]],
    ['ahead, the first two', [YEAR, YEAR + 1, 2, 3, 4], [2, 2, 2, 3, 4]],
    ['ahead, the last two', [0, 1, 2, YEAR, YEAR + 1], [0, 1, 2, 2, 2]],
    ['both ways', [-YEAR, 1, YEAR, 3, -2 * YEAR, 5, 6, 3 * YEAR], [1, 1, 1, 3, 3, 5, 6, 6]],
    ['before a real gap', [0, 1, YEAR, HOUR], [0, 1, 1, HOUR]],
    ['after a real gap', [0, 1, HOUR, YEAR], [0, 1, HOUR, HOUR]],
  ])('%s, take the time of their neighbour', async (_, times, expected) => {
    const { seconds, warnings } = await secondsOf(...watch(times));
    expect(seconds).toEqual([...expected, expected.at(-1)]);
    expect(warnings).toHaveLength(times.filter((time, index) => time !== expected[index]).length);
  });

  test.each([
    ['a quiet hour at the start', [0, HOUR, HOUR + 1, HOUR + 2]],
    ['three quiet days at the end', [0, 1, 2, 3 * DAY]],
    ['a quiet month between two runs', [0, 1, 2, ...Array.from({ length: 9 }, () => 30 * DAY)]],
    ['records that are weeks apart', [0, 20 * DAY, 40 * DAY, 60 * DAY]],
    ['a record that comes again', [0, HOUR, 2 * HOUR, 0, 3 * HOUR]],
    ['newest first', [3 * HOUR, 2 * HOUR, HOUR, 0]],
    ['no order', [HOUR, 0, 5 * HOUR, 2 * HOUR, 4 * HOUR, 3 * HOUR]],
  ])('are believed for %s', async (_, times) => {
    expect(await secondsOf(...watch(times))).toEqual({
      seconds: [...times, Math.max(...times)],
      warnings: [],
    });
  });

  test('are named to the user, and not counted as unreadable', async () => {
    const { warnings, counts } = await read(file('watch', watch([0, 1, YEAR, 3])));
    expect(warnings).toEqual([expect.stringMatching(/^watch:3 its time, which is 364d23h ahead/)]);
    expect(counts).toEqual({ records: 4, recognised: 4, unreadable: 0 });
  });

  test('are not those of another cluster', async () => {
    const other = seen('far', YEAR, { cluster: 'other' });
    expect((await secondsOf(...watch([0, 1]), other, ...watch([3]))).warnings).toEqual([]);
  });

  test('do not hide how long a quiet file goes on', async () => {
    const bookmark = (time) =>
      JSON.stringify({ type: 'BOOKMARK', object: {}, observedAt: iso(time) });
    const { seconds } = await secondsOf(seen('n', 0), ...[300, YEAR, 600, 900, YEAR].map(bookmark));
    expect(seconds).toEqual([0, 900]);
  });

  test('in a watch with no observedAt, do not take all later records with them', async () => {
    const changed = (time) => node('n', { type: 'MODIFIED' }, { creationTimestamp: iso(time) });
    const path = file('watch', [0, 1, YEAR, 3].map(changed));
    const { story } = await readWith({ now: at(DAY) }, path);
    expect(story).toBe('n@0 n@1 n@1 n@3 SourceEnd@3 InputEnd@3');
  });
});

const VOLUME = 'for volume "pv" (UniqueName: "kubernetes.io/csi/d^h") pod "web" (UID: "u1")';
const FAILURE = `MountVolume.SetUp failed ${VOLUME} : exit status 32`;
const klog = (time, text) => `E${time}.000000      78 a.go:1] ${text}`;
const idle = (time) => klog(time, 'idle');
const succeeds = (time) => klog(time, `MountVolume.SetUp succeeded ${VOLUME}`);
function fails(time, zone, year = 2026) {
  if (!zone) return klog(time, FAILURE);
  const until = `${year}-${time.slice(0, 2)}-${time.slice(2)}.5 ${zone} ZONE m=+9.1`;
  const key = '{volumeName:kubernetes.io/csi/d^h podName: nodeName:}';
  return klog(
    time,
    `Operation for "${key}" failed. No retries permitted until ${until} (durationBeforeRetry 500ms). Error: ${FAILURE}`,
  );
}

/** Each report's seconds after the first line's, and then the end's. */
async function spans(lines) {
  const { facts } = await readWith({ now: Date.UTC(2026, 11, 1) }, file('kubelet.log', lines));
  const reports = facts.filter(({ kind }) => kind === 'Report').sort((a, b) => a.line - b.line);
  return [...reports, facts.at(-1)].map((fact) => (fact.at - reports[0].at) / 1000);
}

describe('a log in local time', () => {
  test.each([
    ['back, in Europe', [fails('1025 02:59:50', '+0200'), succeeds('1025 02:00:10')]],
    ['back, in America', [fails('1101 01:59:50', '-0400'), succeeds('1101 01:00:10')]],
    ['back, with no zone', [fails('1025 02:59:50'), succeeds('1025 02:00:10')]],
    ['back, with a zone after it', [fails('1025 02:59:50'), fails('1025 02:00:10', '+0100')]],
    ['back, with both zones', [fails('1025 02:59:50', '+0200'), fails('1025 02:00:10', '+0100')]],
    ['forward, in Europe', [fails('0329 01:59:50', '+0100'), succeeds('0329 03:00:10')]],
    ['forward, in Australia', [fails('1004 01:59:50'), fails('1004 03:00:10', '+1100')]],
    ['forward, with no zone', [fails('0308 01:59:50'), succeeds('0308 03:00:10')]],
  ])('runs on when its clock goes %s', async (_, lines) => {
    expect(await spans(lines)).toEqual([0, 20, 20]);
  });

  test('keeps both passes of the repeated hour apart, among quiet lines', async () => {
    const quiet = ['02:20', '02:30', '02:40', '02:50', '02:59', '02:00', '02:05'];
    const lines = [
      fails('1025 02:10:00', '+0200'),
      ...quiet.map((time) => idle(`1025 ${time}:00`)),
      fails('1025 02:10:00'),
      fails('1025 02:59:00', '+0100'),
      idle('1025 03:10:00'),
    ];
    expect(await spans(lines)).toEqual([0, HOUR, 2 * HOUR - 660, 2 * HOUR]);
  });

  test.each([
    ['on another day', [fails('0322 01:59:50'), fails('0322 03:00:10')]],
    ['on a weekday', [fails('0327 01:59:50', '+0100'), fails('0327 03:00:10')]],
    ['in a zone that stays', [fails('0329 01:59:50', '+0000'), fails('0329 03:00:10', '+0000')]],
  ])('may be quiet for an hour %s', async (_, lines) => {
    expect(await spans(lines)).toEqual([0, HOUR + 20, HOUR + 20]);
  });

  test('shows a stall that lasts across the change', async () => {
    const times = ['02:58:00', '02:59:00', '02:00:00', '02:01:00'];
    const { facts } = await read(
      file(
        'log',
        times.map((time, n) => fails(`1025 ${time}`, n < 2 ? '+0200' : '+0100')),
      ),
    );
    expect(findingsOf(facts)).toMatchObject([
      { rule: 'mount-stalled', raisedAt: '2026-10-25T01:00:00.000Z' },
    ]);
  });

  test.each([
    ['day', fails('0901 12:00:10')],
    ['year', fails('0601 12:00:00', '+0000', 2027)],
  ])('is not stretched by one line with the wrong %s', async (_, wrong) => {
    const lines = [fails('0601 12:00:00', '+0000'), wrong, succeeds('0601 12:00:20')];
    expect(await spans(lines)).toEqual([0, 0, 20, 20]);
  });

  test('may be an excerpt whose last lines are months later', async () => {
    const times = [
      '0601 12:00:00',
      '0601 12:00:01',
      '0601 12:00:02',
      '0701 12:00:00',
      '0701 12:00:01',
    ];
    expect((await spans(times.map((time) => fails(time)))).at(-1)).toBe(30 * DAY + 1);
  });
});
