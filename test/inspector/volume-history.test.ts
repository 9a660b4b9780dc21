import { describe, expect, test } from '@jest/globals';
import { monitorConfigSchema } from '../../schemas/config.js';
import { readInputs } from '../../services/ingest/files.js';
import { chartGraphs, descendantsOf } from '../../services/inspector/diagram/graph.js';
import { Recorder } from '../../services/inspector/history/recorder.js';
import { failuresIn } from '../../services/inspector/web/volume/failures.js';
import * as history from '../../services/inspector/web/volume/history.js';
import * as laneReader from '../../services/inspector/web/volume/lanes.js';
import { phasesOf, stateInWords } from '../../services/inspector/web/volume/phases.js';
import { timeLabels } from '../../services/inspector/web/volume/time-scale.js';
import { reconcileInput } from '../../services/server/pipeline/finite-input.js';

async function recorded(name) {
  const recorder = new Recorder();
  const input = readInputs([`test/fixtures/recordings/${name}.jsonl`], {
    cluster: 'default',
    onUnreadable: () => {},
  });
  const { fleet, findings } = await reconcileInput(input, monitorConfigSchema.parse({}), recorder);
  return (await recorder.report(fleet.caches(), findings)).volumes[0];
}

const doubleAttach = await recorded('detach-fails-double-attach');
const rollout = await recorded('rollout-waits-on-itself');
const nodeDies = await recorded('node-dies-force-detach');
const healthyMove = await recorded('healthy-move');

const { laneName, rowsOf } = laneReader;
const lanesOf = (frames, findings = []) => laneReader.lanesOf(frames, failuresIn(frames, findings));
const laneOf = ({ frames, findings }, name) =>
  lanesOf(frames, findings).find((lane) => laneName(lane) === name);
const barOf = (lane, label) => lane.bars.find((bar) => bar.label === label);
const findingOf = ({ findings }, rule) => findings.find((finding) => finding.rule === rule);

const second = (n) => new Date(n * 1000).toISOString();
const frame = (n, instances = [], rest = {}) => ({
  at: second(n),
  facts: [],
  omittedFacts: 0,
  instances,
  omittedInstances: 0,
  ...rest,
});
const mount = (key, state, rest = {}) => ({
  key,
  chart: 'mount',
  node: null,
  pod: null,
  states: [`mount.lifecycle.${state}`, 'mount.tearDown.quiet'],
  taken: [],
  timeouts: [],
  findings: [],
  ...rest,
});

describe('lanes', () => {
  test('come as the volume, then each node with its pods', () => {
    expect(lanesOf(rollout.frames).map(({ chart, node }) => [chart, node])).toEqual([
      ['volume', null],
      ['attachment', 'node-a-38'],
      ['mount', 'node-a-38'],
      ['attachment', 'node-b-38'],
      ['mount', 'node-b-38'],
    ]);
  });

  test('leave a gap between the nodes in a healthy move', () => {
    const old = laneOf(healthyMove, 'node-a-02');
    expect(rowsOf(old).map(({ bars }) => bars.map(({ label }) => label))).toEqual([
      ['attaching', 'attached', 'detaching'],
      ['in use by kubelet', 'unmounting'],
    ]);
    expect(barOf(old, 'detaching').toMs).toBeLessThan(
      barOf(laneOf(healthyMove, 'node-b-02'), 'attached').fromMs,
    );
  });

  test('overlap in a double attach, with the failures on the node that does not let go', () => {
    const old = laneOf(doubleAttach, 'node-a-30');
    const next = laneOf(doubleAttach, 'node-b-30');
    expect(barOf(old, 'stalled: detaching')).toMatchObject({ tone: 'stuck', toMs: null });
    expect(barOf(next, 'attached').toMs).toBeNull();
    expect(old.marks.filter(({ kind }) => kind === 'failure').length).toBeGreaterThan(3);
    expect(next.marks).toEqual([]);
  });

  test('mark each finding when it was raised and resolved, even within one frame', () => {
    const marks = lanesOf(nodeDies.frames).flatMap(({ marks }) => marks);
    expect(nodeDies.findings).toHaveLength(3);
    for (const { rule, raisedAt, resolvedAt } of nodeDies.findings) {
      const own = marks.filter(({ subject }) => subject === rule);
      expect(own.map(({ kind }) => kind)).toEqual(['raised', 'resolved']);
      expect(Math.abs(own[0].atMs - Date.parse(raisedAt))).toBeLessThanOrEqual(1000);
      expect(Math.abs(own[1].atMs - Date.parse(resolvedAt))).toBeLessThanOrEqual(1000);
    }
  });

  test('follow an instance that appears, learns its name and vanishes', () => {
    const lanes = lanesOf([
      frame(0),
      frame(1, [mount('m', 'mounted.steady')]),
      frame(2, [mount('m', 'mounted.steady', { pod: 'a/db-0' })]),
      frame(3),
    ]);
    expect(lanes).toMatchObject([
      { pod: 'a/db-0', firstFrame: 1, lastFrame: 2, bars: [{ fromMs: 1000, toMs: 3000 }] },
    ]);
  });

  test('show no gap and no recovery where a frame only leaves an instance out', () => {
    const stalled = mount('m', 'mounting.stalled');
    const [lane] = lanesOf([
      frame(0, [stalled]),
      frame(1, [], { omittedInstances: 1 }),
      frame(2, [stalled]),
    ]);
    expect(lane.marks.map(({ kind }) => kind)).toEqual(['raised']);
    expect(lane.bars).toMatchObject([{ fromMs: 0, toMs: null }]);
  });

  test('give a failure to the pod that had the name at the time', () => {
    const pod = 'a/db-0';
    const facts = [
      {
        isFailure: true,
        text: 'no device',
        pod,
        node: null,
        fact: { kind: 'Report', step: 'mount' },
      },
    ];
    const lanes = lanesOf([
      frame(0, [mount('old', 'mounted.steady', { pod })]),
      frame(1, [mount('new', 'mounting.settingUp', { pod })], { facts }),
    ]);
    expect(lanes.map(({ marks }) => marks.length)).toEqual([0, 1]);
  });
});

describe('a failed attempt', () => {
  const kindsIn = ({ frames, findings }) => [
    ...new Set(
      [...failuresIn(frames, findings).values()].map(
        ({ kind, operation }) => `${kind}: ${operation}`,
      ),
    ),
  ];

  test('is a retry outside the time and the nodes of every finding', () => {
    const [finding] = rollout.findings;
    const under = (change) => kindsIn({ ...rollout, findings: [{ ...finding, ...change }] });
    expect(under({})).toEqual(['failure: attach on node-b-38']);
    expect(under({ since: null })).toEqual(['failure: attach on node-b-38']);
    for (const change of [
      { since: rollout.clock },
      { resolvedAt: second(0) },
      { nodes: ['other'] },
    ])
      expect(under(change)).toEqual(['retry: attach on node-b-38']);
  });

  test('is a failure on each node that a finding followed it through', async () => {
    expect(kindsIn(await recorded('attach-fails-pod-moved'))).toEqual([
      'failure: attach on node-a-42',
      'failure: attach on node-b-42',
    ]);
  });

  test('is not what an abnormal volume reports, even with no finding', async () => {
    expect(kindsIn(await recorded('abnormal-condition-once'))).toEqual([
      'failure: health on node-a-49',
    ]);
  });
});

describe('states in words', () => {
  test('say where each instance of a stuck rollout is', () => {
    const { instances } = rollout.frames.at(-1);
    expect(instances.map(stateInWords).sort()).toEqual([
      'attached · in use by kubelet',
      'bound',
      'mounted',
      'stalled: waiting for detach',
      'waiting for volume',
    ]);
  });

  test('mention the evidence only while it is uncertain', () => {
    const said = (evidence) =>
      stateInWords({
        chart: 'mount',
        states: ['mount.lifecycle.mounting.settingUp', `mount.evidence.${evidence}`],
      });
    expect(['sufficient', 'uncertain'].map(said)).toEqual([
      'mounting',
      'mounting · evidence uncertain',
    ]);
  });

  test('call every verdict but a phantom stuck', () => {
    const leaves = chartGraphs()
      .flatMap(({ regions }) => regions.flatMap(descendantsOf))
      .filter(({ states }) => states.length === 0);
    const stuck = leaves.filter(({ id }) => phasesOf({ states: [id] })[0]?.tone === 'stuck');
    expect(stuck.length).toBeGreaterThan(10);
    expect(stuck).toEqual(
      leaves.filter(({ rule }) => rule !== null && rule !== 'phantom-mount-failure'),
    );
  });
});

describe('opening a link', () => {
  function opening(detail, findingId) {
    const finding = history.leadFinding(detail, findingId);
    const index = history.frameIndexAt(
      detail.frames,
      history.openingMoment(detail.frames, finding),
    );
    const lane = history.openingLane(lanesOf(detail.frames), detail.frames[index], finding);
    return { rule: finding?.rule, at: detail.frames[index].at, lane: laneName(lane) };
  }

  test("shows the present of the worst open finding's instance", () => {
    const { at } = doubleAttach.frames.at(-1);
    expect(opening(doubleAttach)).toEqual({ rule: 'double-attach', at, lane: 'claim and PV' });
  });

  test('follows a symptom to its cause, while that is open', () => {
    const lead = (...findings) => history.leadFinding({ findings }).id;
    const open = (id, causedBy) => ({ id, causedBy, status: 'open', severity: 'warning' });
    expect(lead(open('a', 'b'), open('c', null), open('b', 'c'))).toBe('c');
    expect(lead(open('a', 'b'), { ...open('b', null), status: 'resolved' })).toBe('a');
    expect(lead(open('a', 'b'), open('b', 'a'))).toBe('b');
  });

  test('prefers the finding that the link names', () => {
    const { id } = findingOf(doubleAttach, 'detach-stalled');
    expect(opening(doubleAttach, id)).toMatchObject({ rule: 'detach-stalled', lane: 'node-a-30' });
  });

  test.each([
    ['attached-elsewhere', 'node-b-14'],
    ['unmount-stalled', 'node-a-14'],
    ['detach-while-in-use', 'node-a-14'],
  ])('shows a resolved %s when it was raised', (rule, lane) => {
    const { id, raisedAt } = findingOf(nodeDies, rule);
    const opened = opening(nodeDies, id);
    expect(opened.lane).toBe(lane);
    expect(Math.abs(Date.parse(opened.at) - Date.parse(raisedAt))).toBeLessThanOrEqual(1000);
  });

  test('leads with no finding when all are resolved', () => {
    expect(opening(nodeDies)).toMatchObject({ rule: undefined, at: nodeDies.frames.at(-1).at });
  });

  test('points at the node and the pod that hold the volume', () => {
    const holders = lanesOf(rollout.frames).filter((lane) =>
      history.isHolder(lane, rollout.findings[0]),
    );
    expect(holders.map(laneName)).toEqual(['node-a-38', 'app-38/web-754685695c-kcmnn']);
  });
});

describe('time travel', () => {
  test('holds a frame while newer ones push older ones out', () => {
    const frames = [0, 1, 2, 2, 2, 5, 6].map((n) => frame(n));
    const held = history.momentOf(frames.slice(0, 6), 3);
    const newer = frames.slice(2);
    expect(newer[history.frameIndexAt(newer, held)]).toBe(frames[3]);
    expect(history.frameIndexAt(frames.slice(5), held)).toBe(0);
    expect(history.frameIndexAt(frames, { at: second(4), nth: 0 })).toBe(4);
  });

  test('has a path that ends with the frame shown', () => {
    const { key } = laneOf(rollout, 'node-b-38');
    const last = rollout.frames.length - 1;
    const stalledAt = rollout.frames.findIndex(({ instances }) =>
      instances.some(({ findings }) => findings.length > 0),
    );
    const delays = (index) =>
      history
        .stepsSoFar(rollout.frames, index, key)
        .flatMap(({ taken }) => taken)
        .flatMap(({ delay }) => delay ?? []);
    expect([0, stalledAt - 1, stalledAt, last].map(delays)).toEqual([
      [],
      [],
      ['handoverTimeout'],
      ['handoverTimeout'],
    ]);
  });

  test('says which timeout ran out, and that a suspected one did not', () => {
    const said = (findings) =>
      rollout.frames.flatMap((each) => history.timeoutsEnded(each, findings));
    expect(said(rollout.findings)).toEqual(['The handover timeout ran out for node node-b-38']);
    expect(said([{ ...rollout.findings[0], certainty: 'suspected' }])).toEqual([
      'The input ended during the handover timeout for node node-b-38',
    ]);
  });

  test('shows dates across days, and no time of day for undated input', () => {
    const short = (isDated, clock) =>
      timeLabels({ isDated, frames: [frame(60)], clock }).short(185_000);
    expect(short(true, second(200))).toBe('00:03:05');
    expect(short(true, second(90_000))).toBe('01-01 00:03:05');
    expect(short(false, second(200))).toBe('+2m 5s');
  });
});
