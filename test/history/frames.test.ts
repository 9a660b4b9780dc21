import { describe, expect, test } from '@jest/globals';
import { volumeDetailSchema } from '../../schemas/inspector.js';
import { chartGraphs, descendantsOf } from '../../services/inspector/diagram/graph.js';
import { openStore } from '../../services/store/sqlite.js';
import { factsOf, RECORDINGS, recording } from '../monitor/support.js';
import { entriesOf, everyVolume, monitorOn, reportOf } from './support.js';

const ruleOf = new Map(
  chartGraphs()
    .flatMap(({ regions }) => regions.flatMap(descendantsOf))
    .map(({ id, rule }) => [id, rule]),
);

const START = Date.UTC(2026, 0);
const report = (second, fields) => ({
  v: 1,
  kind: 'Report',
  cluster: 'c',
  source: 's',
  via: 'event',
  at: START + second * 1000,
  firstAt: START + second * 1000,
  lastAt: START + second * 1000,
  step: 'mount',
  outcome: 'failed',
  pod: { namespace: 'app', name: 'web' },
  volume: { persistentVolume: 'pv-1' },
  text: `said at ${second}`,
  ...fields,
});
const end = (second) => ({
  v: 1,
  kind: 'InputEnd',
  cluster: 'c',
  source: 's',
  at: START + second * 1000,
});
const textsOf = ({ frames }) => frames.flatMap(({ facts }) => facts.map(({ text }) => text));

describe.each(RECORDINGS)('%s', (name) => {
  const facts = factsOf(recording(name));

  test('a finding is open in exactly the frames in which its verdict state is lit', async () => {
    const { volumes, findings } = await reportOf(facts);
    expect(volumes.length).toBeGreaterThan(0);
    for (const detail of volumes) {
      volumeDetailSchema.parse(detail);
      const ruleById = new Map(detail.findings.map(({ id, rule }) => [id, rule]));
      for (const { states, findings: held } of detail.frames.flatMap((frame) => frame.instances)) {
        const lit = states.flatMap((state) => ruleOf.get(state) ?? []);
        expect(held.map((id) => ruleById.get(id)).sort()).toEqual(lit.sort());
      }
    }
    for (const { finding, volumeId } of findings) {
      const { frames } = volumes.find(({ volume }) => volume.id === volumeId);
      const holds = ({ instances }) => instances.some((each) => each.findings.includes(finding.id));
      // A verdict can come and go within one second.
      const enters = ({ taken }) => taken.some(({ to }) => ruleOf.get(to) === finding.rule);
      expect(frames.some((frame) => holds(frame) || frame.instances.some(enters))).toBe(true);
      expect(holds(frames.at(-1))).toBe(finding.status === 'open');
    }
  });

  test.each([
    ['restarts after every fact', entriesOf(facts).map((entry) => [entry])],
    ['takes all facts in one commit', [entriesOf(facts)]],
  ])('a store that %s tells the same history as a report', async (_, commits) => {
    const store = await openStore(':memory:');
    for (const entries of commits) await monitorOn(store).append(entries);
    const { volumes } = await reportOf(facts);
    expect(await everyVolume(store)).toEqual(volumes.sort((a, b) => a.volume.id - b.volume.id));
  });
});

test('a volume that goes with its last pod, in the commit that brought it, is still found by that pod', async () => {
  const volume = { podVolume: 'certs' };
  const later = { ...end(3 * 86_400), kind: 'Heartbeat' };
  const facts = [report(0, { volume }), report(1, { volume, outcome: 'succeeded' }), later];
  const store = await openStore(':memory:');
  await monitorOn(store).append(entriesOf(facts));
  expect(await everyVolume(store)).toMatchObject([
    { volume: { stage: 'gone', name: 'certs', pods: ['app/web'] } },
  ]);
});

test('a stalled detach shows its timeout running, and then the transition that it fired', async () => {
  const { volumes, findings } = await reportOf(factsOf(recording('detach-never-completes')));
  const { finding } = findings.find((each) => each.finding.rule === 'detach-stalled');
  const steps = volumes[0].frames.flatMap(({ at, instances }) =>
    instances
      .filter(({ key }) => key === `attachment:${finding.nodes[0]}`)
      .map((instance) => ({ at, ...instance })),
  );
  const fired = steps.findIndex(({ findings: held }) => held.includes(finding.id));
  expect(steps[fired - 1].timeouts).toContainEqual({
    state: 'attachment.controller.detaching.requested',
    delay: 'detachTimeout',
    since: finding.since,
    deadline: finding.raisedAt,
    isRunning: true,
  });
  expect(steps[fired]).toMatchObject({
    at: finding.raisedAt,
    taken: [{ to: 'attachment.controller.detaching.stalled', delay: 'detachTimeout' }],
  });
});

test('the facts of two halves of a volume come together when a later one links them', async () => {
  const { volumes } = await reportOf([
    report(0, {}),
    report(5, { step: 'detach', pod: undefined, node: 'n1', volume: { diskId: 'vol-1' } }),
    report(9, { volume: { persistentVolume: 'pv-1', diskId: 'vol-1' } }),
    end(9),
  ]);
  expect(volumes.map(textsOf)).toEqual([['said at 0', 'said at 5', 'said at 9']]);
  expect(volumes[0].frames[1].instances.map(({ key }) => key)).toContain('attachment:n1');
});

test('a failure that repeats for days keeps its beginning, and counts what is left out', async () => {
  const failures = Array.from({ length: 3000 }, (_, index) => report(index * 120, {}));
  const [detail] = (await reportOf([...failures, end(3000 * 120)])).volumes;
  const texts = textsOf(detail);
  expect([texts[0], texts.at(-1)]).toEqual(['said at 0', `said at ${2999 * 120}`]);
  expect(detail.frames.length).toBeLessThan(50);
  expect(detail.frames.reduce((sum, frame) => sum + frame.omittedFacts, texts.length)).toBe(3000);
});

test('of a volume that hundreds of pods share, the one that is stuck is shown', async () => {
  const running = Array.from({ length: 300 }, (_, index) =>
    report(1, { outcome: 'succeeded', pod: { namespace: 'app', name: `ok-${index}` } }),
  );
  const [detail] = (await reportOf([report(0, {}), ...running, report(200, {}), end(200)])).volumes;
  const { instances, omittedInstances } = detail.frames.at(-1);
  expect(instances.length + omittedInstances).toBe(302);
  expect(omittedInstances).toBeGreaterThan(0);
  expect(instances.filter(({ findings }) => findings.length > 0)).toMatchObject([
    { pod: 'app/web' },
  ]);
});

test('a report of many volumes keeps those with findings, and says how many it leaves out', async () => {
  const healthy = Array.from({ length: 400 }, (_, index) =>
    report(0, {
      outcome: 'succeeded',
      pod: { name: `ok-${index}` },
      volume: { persistentVolume: `ok-${index}` },
    }),
  );
  const { volumes, omittedVolumes } = await reportOf([...healthy, report(1, {}), end(1)]);
  expect(volumes[0].volume).toMatchObject({ name: 'pv-1', stage: 'stuck' });
  expect([volumes.length, omittedVolumes]).toEqual([300, 101]);
});
