import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { historyQuerySchema, incidentHistorySchema } from '../../schemas/incident-history.js';
import { incidentsOf } from '../../services/diagnosis/incidents.js';
import { historyOf, withSummaries } from '../../services/inspector/incident-history.js';
import { incidentOutlines, outcomeOf, outlineOf } from '../../services/inspector/outlines.js';
import { factsOf, findingsOf, recording } from '../monitor/support.js';
import { INCIDENTS, incidentPath } from '../pipeline/program.js';
import { atMinute, during, finding } from '../store/commits.js';

function history(findings, query = {}, clusters = []) {
  const figures = historyOf(findings.map(outlineOf), clusters, historyQuerySchema.parse(query));
  return incidentHistorySchema.parse(withSummaries(figures, incidentsOf(findings)));
}

function recorded(name) {
  if (!INCIDENTS.includes(name)) return findingsOf(factsOf(recording(name)));
  const lines = readFileSync(incidentPath(name), 'utf8').trim().split('\n');
  return findingsOf(factsOf(lines.map((line) => JSON.parse(line))));
}

test.each(INCIDENTS)('the outline of %s agrees with the whole incident', (name) => {
  const findings = recorded(name);
  const [{ members, outcome, ...outline }] = incidentOutlines(findings.map(outlineOf));
  expect(incidentsOf(findings)).toMatchObject([outline]);
});

describe('the node at fault', () => {
  test.each([
    ['node-dies-three-volumes', ['node-a-73']],
    ['node-plugin-unregistered', ['node-a-52']],
    ['detach-never-completes', ['node-a-11']],
    ['stage-fails', ['node-a-19']],
    ['attacher-down', [null]],
    ['attach-error-recovers', [null]],
    ['rollout-waits-on-itself', [null]],
    ['missing-secret-then-deleted', [null]],
  ])('in %s is %j', (name, nodes) => {
    expect([...new Set(recorded(name).map((each) => outlineOf(each).node))]).toEqual(nodes);
  });

  test('is not the one that waits, when the holder is unknown', () => {
    const labels = { node: 'waiting', culprit_node: 'waiting' };
    expect(outlineOf(finding({ rule: 'attached-elsewhere', labels })).node).toBeNull();
  });
});

test.each([
  ['open', ['recovered', 5], [null, null]],
  ['recovered', ['gone', 5], ['recovered', 9]],
  ['recovered', ['gone', 9], ['recovered', 9]],
  ['gone', ['recovered', 5], ['gone', 9]],
  ['expired', ['expired', 5], ['recovered', 9]],
  ['merged', ['recovered', 5], ['merged', 9]],
])('an incident is %s after %j and %j', (outcome, ...ends) => {
  expect(outcomeOf(ends.map(([resolution, to]) => during(0, to, { resolution })))).toBe(outcome);
});

test('only what recovered and has dates counts in the time to recover', () => {
  const recovered = Array.from({ length: 10 }, (_, index) =>
    during(0, index + 1, { id: `r${index}` }),
  );
  const others = [
    during(0, null, { id: 'open' }),
    during(0, 500, { id: 'gone', resolution: 'gone' }),
    during(0, 600, { id: 'expired', resolution: 'expired' }),
    finding({ id: 'undated', status: 'resolved', resolution: 'recovered' }),
  ];
  expect(history([...recovered, ...others])).toMatchObject({
    total: 14,
    undated: 1,
    outcomes: { open: 1, recovered: 11, gone: 1, expired: 1, merged: 0 },
    recovery: { count: 10, medianSeconds: 300, p90Seconds: 540, longestSeconds: 600 },
  });
  expect(history(others).recovery).toBeNull();
});

describe('the chart', () => {
  const findings = [
    during(0, 100, { id: 'a' }),
    during(61, 70, { id: 'b' }),
    during(64, 70, { id: 'c', incident: 'b', severity: 'critical' }),
    during(120, null, { id: 'd' }),
  ];
  const filled = ({ buckets }) =>
    buckets.flatMap(({ start, severities }) =>
      Object.entries(severities).flatMap((entry) => (entry[1] > 0 ? [[start, ...entry]] : [])),
    );

  test('has each incident once, where it began, and runs to the clock', () => {
    const { chart } = history(findings, {}, [{ isDated: true, clock: atMinute(200) }]);
    expect(chart).toMatchObject({ from: atMinute(0), to: atMinute(200), bucketSeconds: 300 });
    expect(filled(chart)).toEqual([
      [atMinute(0), 'warning', 1],
      [atMinute(60), 'critical', 1],
      [atMinute(120), 'warning', 1],
    ]);
  });

  test('counts apart what began before the range', () => {
    const { chart } = history(findings, { from: atMinute(62), to: atMinute(120) });
    expect([chart.begunEarlier, filled(chart)]).toEqual([2, [[atMinute(120), 'warning', 1]]]);
  });

  test.each([
    { from: '1970-01-01T00:00:00+14:00', to: '2999-12-31T23:59:59-12:00' },
    { from: atMinute(0), to: atMinute(0) },
    { from: atMinute(0), to: atMinute(48) },
    { from: atMinute(9999) },
  ])('has from 1 to 48 bars for %j', (range) => {
    const { length } = history(findings, range).chart.buckets;
    expect([length >= 1, length <= 48]).toEqual([true, true]);
  });
});

describe('repeat offenders', () => {
  const on = (id, claim, fields = {}) =>
    during(0, 1, { id, claim, driver: 'csi', culprit: { kind: 'Node', name: 'n' }, ...fields });
  const findings = [
    on('a', 'shop/once'),
    on('a2', 'shop/once', { incident: 'a' }),
    on('b', 'shop/twice', { volume: { name: null, aliases: [] } }),
    on('c', 'shop/twice'),
    on('d', 'shop/twice', { cluster: 'west' }),
  ];

  test('count incidents, not findings, and only a driver across clusters', () => {
    expect(history(findings).offenders).toEqual({
      volume: { total: 1, worst: [{ name: 'shop/twice', cluster: 'east', incidents: 2 }] },
      node: { total: 1, worst: [{ name: 'n', cluster: 'east', incidents: 3 }] },
      driver: { total: 1, worst: [{ name: 'csi', incidents: 4 }] },
    });
    expect(history(findings, { cluster: 'east', volume: 'shop/twice' }).total).toBe(2);
  });

  test('are the ten worst, with a count of all', () => {
    const many = Array.from({ length: 25 }, (_, index) =>
      on(`f${index}`, `shop/${(index + 5) % 12}`),
    );
    const { total, worst } = history(many).offenders.volume;
    expect([total, worst.length, worst[0].name]).toEqual([12, 10, 'shop/5']);
  });
});

test('the list is paged, newest first, and the figures are of all pages', () => {
  const findings = [3, 1, 4, 2].map((minute) => during(minute, 9, { id: `f${minute}` }));
  expect(history(findings, { offset: 1, limit: 2 })).toMatchObject({
    outcomes: { recovered: 4 },
    incidents: [{ id: 'f3', summary: 'stuck', findings: 1 }, { id: 'f2' }],
  });
});
