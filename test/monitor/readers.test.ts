// The reconciler steps only the instances that a change marks, and those that read them.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ingestRecord, ingestValue } from '../../services/ingest/record.js';
import { Fleet } from '../../services/monitor/index.js';
import { MAX_MOUNTS_STEPPED_TOGETHER } from '../../services/monitor/reconciler.js';
import { simulate } from '../../services/verify/simulator/simulate.js';
import { timestamp } from '../scenarios/feed.js';
import { Collected } from './collected.js';
import { config, factsOf, RECORDINGS, recording } from './support.js';

const ORIGIN = { source: 'watch', cluster: 'c' };

function changesOf(facts, stepsAll) {
  const fleet = new Fleet(config);
  return facts.flatMap((fact) => {
    const changes = fleet.apply(fact);
    const [cache] = fleet.caches();
    for (const volume of stepsAll ? cache.tables.volumes.values() : [])
      for (const each of [volume, ...volume.attachments, ...volume.mounts])
        cache.enqueue(each, 'cluster.operationReported');
    return changes
      .filter(({ change }) => change !== 'evidence')
      .map(({ change, at, finding: { evidence, ...finding } }) => ({ change, at, finding }))
      .sort((a, b) => a.at - b.at || a.finding.id.localeCompare(b.finding.id));
  });
}

/** Gives the changes, once they are those that stepping every instance at every fact gives. */
function checkedChangesOf(facts) {
  const changes = changesOf(facts, false);
  expect(changes).toEqual(changesOf(facts, true));
  return changes;
}

test.each(RECORDINGS)('no reader is missed in %s', (name) => {
  checkedChangesOf(factsOf(recording(name)));
});

test('no reader is missed in a simulated cluster', () => {
  const { records } = simulate({ seed: 11, volumes: 40, faultShare: 0.7 });
  const facts = [...records].flatMap((record) => ingestValue(record, ORIGIN).facts);
  expect(checkedChangesOf(facts).length).toBeGreaterThan(40);
});

const ACTIONS = {
  schedule: ({ c, pods, node, volume }) => pods.push(c.pod(`pod-${pods.length}`, volume).on(node)),
  scheduleWithBoth: ({ c, pods, node, volumes }) =>
    pods.push(c.pod(`pod-${pods.length}`, ...volumes).on(node)),
  startAttach: ({ volume, node }) => volume.startAttach(node),
  attach: ({ volume, node }) => volume.attach(node),
  failAttach: ({ volume, pod }) => pod?.attachFails(volume),
  refuseAttach: ({ volume, pod }) => pod?.multiAttach(volume),
  failMount: ({ volume, pod }) => pod?.mountFails(volume),
  run: ({ pod }) => pod?.run(),
  delete: ({ pod }) => pod?.delete(),
  stop: ({ pod }) => pod?.stop(),
  remove: ({ pods, pod }) => pod && pods.splice(pods.indexOf(pod), 1, undefined) && pod.gone(),
  unstage: ({ volume, node }) => volume.unstage(node),
  startDetach: ({ volume, node }) => volume.startDetach(node),
  detach: ({ volume, node }) => volume.detach(node),
  die: ({ node }) => node.ready('Unknown'),
  comeBack: ({ node }) => node.ready('True'),
  relist: ({ c }) => c.list(),
};

/** Two volumes that have too many pods to be stepped together, and what happens to them. */
function factsOfStory(accessMode, steps) {
  const c = new Collected();
  const volumes = ['left', 'right'].map((name) => c.volume(name, { accessMode }));
  for (let index = 0; index < MAX_MOUNTS_STEPPED_TOGETHER; index++)
    c.pod(`job-${index}`, ...volumes)
      .on(c.a)
      .run()
      .stop();
  c.beats = true;
  c.list();
  const pods = [];
  for (const { action, pick, afterSeconds } of steps) {
    c.until(c.now + afterSeconds);
    const [volume, node] = [volumes[pick % 2], [c.a, c.b][(pick >> 1) % 2]];
    ACTIONS[action]({ c, volumes, pods, volume, node, pod: pods[(pick >> 2) % pods.length] });
  }
  return c.until(c.now + 300).lines.flatMap((line) => ingestRecord(line, ORIGIN).facts);
}

test('no reader is missed, whatever happens to volumes that many pods share', () => {
  const step = fc.record({
    action: fc.constantFrom('schedule', 'schedule', ...Object.keys(ACTIONS)),
    pick: fc.nat(63),
    afterSeconds: fc.constantFrom(0, 1, 15, 70, 130),
  });
  const rules = new Set();
  fc.assert(
    fc.property(
      fc.constantFrom('ReadWriteOnce', 'ReadWriteMany'),
      fc.array(step, { maxLength: 30, size: 'max' }),
      (accessMode, steps) => {
        for (const { finding } of checkedChangesOf(factsOfStory(accessMode, steps)))
          rules.add(finding.rule);
      },
    ),
    { seed: 20_261_230, numRuns: 150, endOnFailure: true },
  );
  expect(rules.size).toBeGreaterThan(7);
});

const stepsOf = (...steps) =>
  steps.map(([action, pick, afterSeconds]) => ({ action, pick, afterSeconds }));

test('a forced detach ends when the shared volume is attached elsewhere', () => {
  const steps = stepsOf(
    ['schedule', 0, 0],
    ['attach', 0, 0],
    ['run', 0, 5],
    ['die', 0, 100],
    ['detach', 0, 400],
    ['attach', 2, 100],
  );
  const changes = checkedChangesOf(factsOfStory('ReadWriteMany', steps));
  expect(changes.filter(({ finding }) => finding.rule === 'detach-while-in-use')).toMatchObject([
    { change: 'raised' },
    { change: 'resolved', finding: { resolvedAt: timestamp(605) } },
  ]);
});

test('a repeat that revives a failure changes the cause', () => {
  const steps = stepsOf(['schedule', 0, 0], ['failAttach', 0, 0], ['failAttach', 0, 130]);
  const changes = checkedChangesOf(factsOfStory('ReadWriteOnce', steps));
  expect(changes.at(-1)).toMatchObject({
    change: 'updated',
    finding: { cause: 'The error is: busy' },
  });
});

test('a node that died unseen is dated by its own condition', () => {
  const c = new Collected();
  c.beats = true;
  const data = c.volume('data');
  const web = c.pod('web', data).on(c.a);
  c.start(web, data, c.a);
  c.list().until(10);
  web.delete();
  c.until(100).unseen(() => c.a.ready('Unknown'));
  const facts = c
    .until(200)
    .list()
    .until(400)
    .lines.flatMap((line) => ingestRecord(line, ORIGIN).facts);
  expect(checkedChangesOf(facts)).toMatchObject([
    { finding: { rule: 'teardown-stalled', since: timestamp(100) } },
  ]);
});
