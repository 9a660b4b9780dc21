import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { monitorConfigSchema } from '../../schemas/config.js';
import { ingestValue } from '../../services/ingest/record.js';
import { CHARTS, isSameJson, Monitor, SetIndex } from '../../services/monitor/index.js';
import { simulate } from '../../services/verify/simulator/simulate.js';
import { asLiveActors } from './live-actors.js';

test('remembered decisions give the findings and the state that live actors give', () => {
  const { records } = simulate({ seed: 11, volumes: 120, faultShare: 0.7 });
  const facts = [...records].flatMap(
    (record) => ingestValue(record, { source: 'watch', cluster: 'c' }).facts,
  );
  const [engine, actors] = [CHARTS, asLiveActors(CHARTS)].map((charts) => {
    const monitor = new Monitor('c', monitorConfigSchema.parse({}), [], charts);
    const changes = facts.flatMap((fact) => monitor.apply(fact));
    return { changes, volumes: [...monitor.state.tables.volumes.values()] };
  });
  expect(new Set(engine.changes.map(({ finding }) => finding.rule)).size).toBeGreaterThan(10);
  expect(engine).toEqual(actors);
});

test('two values are the same exactly when their JSON is', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(0, 'a', null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.record(
        { a: fc.option(tie('value'), { nil: undefined }), b: tie('value') },
        { requiredKeys: [] },
      ),
    ),
  }));
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect(isSameJson(a, b)).toBe(JSON.stringify(a) === JSON.stringify(b));
      expect(isSameJson(a, JSON.parse(JSON.stringify(a)))).toBe(true);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('an index holds what a set would, with one id or many', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.constantFrom('add', 'delete'), fc.nat(2))), (steps) => {
      const [index, set] = [new SetIndex(), new Set()];
      for (const [verb, id] of steps) {
        index[verb]('key', id);
        set[verb](id);
        expect([...index.get('key')]).toEqual([...set]);
      }
    }),
    { seed: 1 },
  );
});

test('a node is found by the ids that it has now', () => {
  const monitor = new Monitor('c', monitorConfigSchema.parse({}));
  const report = (resourceVersion, providerID) => {
    const object = { kind: 'Node', metadata: { name: 'n', resourceVersion }, spec: { providerID } };
    const [fact] = ingestValue({ type: 'MODIFIED', object }, { source: 'w', cluster: 'c' }).facts;
    monitor.apply(fact);
  };
  const found = (...ids) => ids.map((id) => monitor.state.nodeCalled(id)?.name);
  report('1', 'aws:///zone-a/i-0AB');
  expect(found('n', 'i-0ab', 'ZONE-A/i-0ab')).toEqual(['n', 'n', 'n']);
  expect(found('0ab', 'zone-b/i-0ab')).toEqual([undefined, undefined]);
  report('2', 'aws:///zone-a/i-1');
  expect(found('i-0ab', 'i-1')).toEqual([undefined, 'n']);
});
