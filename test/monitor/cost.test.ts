// A change costs what it touches. These tests count work; the benchmark times it.
import { describe, expect, jest, test } from '@jest/globals';
import { RULES } from '../../machines/rules/index.js';
import { Decisions } from '../../machines/runtime/decisions.js';
import { Fleet } from '../../services/monitor/index.js';
import { bound, scheduled } from '../scenarios/cluster.js';
import { DRIVER } from '../scenarios/storage.js';
import { collected, liveFacts } from './collected.js';
import { config, factsOf, findingsOf, RECORDINGS, recording } from './support.js';

describe.each([
  { pods: 'run', live: (pod) => pod.run() },
  { pods: 'fail to mount it', live: (pod, data) => pod.mountFails(data) },
  { pods: 'have finished', live: (pod) => pod.run().stop() },
])('one more pod on a volume whose pods $pods', ({ live }) => {
  function costWith(podCount) {
    let steps = 0;
    const observers = [{ sent: () => steps++ }];
    const { c, a, data } = bound({ accessMode: 'ReadWriteMany', observers, isStored: true });
    data.attach(a);
    c.pod('first', data).on(a).run();
    for (let index = 0; index < podCount; index++) live(c.pod(`pod-${index}`, data).on(a), data);
    const tick = (second) => c.at(second).log({ step: 'mount', outcome: 'noted' });
    tick(1000);
    c.takeRows();
    steps = 0;
    live(c.pod('last', data).on(a), data);
    tick(1001);
    const rows = c.takeRows();
    return { steps, rows: rows.length, kilobytes: Math.ceil(JSON.stringify(rows).length / 1000) };
  }

  test('steps and stores as much with 300 of them as with 30', () => {
    expect(costWith(30).steps).toBeGreaterThan(0);
    expect(costWith(300)).toEqual(costWith(30));
  });
});

test('a relist that changes nothing rewrites no object, chart or finding', () => {
  const { c, data } = collected();
  const stuck = c.volume('stuck');
  const pod = c.pod('waiting', stuck).on(c.b);
  stuck.startAttach(c.b);
  pod.attachFails(stuck);
  c.pod('done', data).on(c.a).run().stop();
  c.until(600);
  const before = liveFacts(c.lines).length;
  c.list().until(700);
  const facts = liveFacts(c.lines);
  const fleet = new Fleet(config, []);
  const changesOf = (some) => some.flatMap((fact) => fleet.apply(fact));
  expect(changesOf(facts.slice(0, before))).toMatchObject([{ change: 'raised' }]);
  [...fleet.takeChanges()];
  expect(changesOf(facts.slice(before))).toEqual([]);
  const tables = new Set([...fleet.takeChanges()].map(({ table }) => table));
  for (const bookkeeping of ['cluster', 'sources', 'inbox', 'inputs', 'quiet'])
    tables.delete(bookkeeping);
  expect([...tables]).toEqual([]);
});

test('a driver that is made again steps its volumes only if it has changed', () => {
  const events = [];
  const observers = [{ sent: (_cache, _instance, { type }) => events.push(type) }];
  const { c } = bound({ observers });
  const eventsAfter = (second, attachRequired) => {
    c.at(second).log({ step: 'mount', outcome: 'noted' });
    events.length = 0;
    c.driver(DRIVER, attachRequired);
    c.at(second + 1).log({ step: 'mount', outcome: 'noted' });
    return events;
  };
  expect(eventsAfter(100, true)).not.toContain('cluster.csiDriverChanged');
  expect(eventsAfter(200, false)).toContain('cluster.csiDriverChanged');
});

test('a finding is described when it is raised and when its cause changes', () => {
  const summary = jest.spyOn(RULES['mount-stalled'], 'summary');
  const { c, a, data, web } = scheduled();
  data.attach(a);
  c.repeat(0, 600, () => web.mountFails(data));
  expect(summary).toHaveBeenCalledTimes(1);
  c.repeat(630, 1200, () => web.mountFails(data, 'rpc error: code = Internal desc = no space'));
  expect(summary).toHaveBeenCalledTimes(2);
  expect([...c.findings.values()]).toMatchObject([{ cause: expect.stringContaining('no space') }]);
  summary.mockRestore();
});

test('XState is asked nothing that it has been asked before', () => {
  const run = () => RECORDINGS.map((name) => findingsOf(factsOf(recording(name))));
  run();
  const ask = jest.spyOn(Decisions.prototype, 'askXState');
  run();
  expect(ask).not.toHaveBeenCalled();
  ask.mockRestore();
});
