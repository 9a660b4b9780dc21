import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { monitorConfigSchema } from '../../schemas/config.js';
import { ingestValue } from '../../services/ingest/record.js';
import { SetIndex } from '../../services/monitor/cache/table.js';
import { Fleet } from '../../services/monitor/index.js';
import { isSameJson } from '../../services/monitor/same-json.js';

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
  const fleet = new Fleet(monitorConfigSchema.parse({}));
  const report = (resourceVersion, providerID) => {
    const object = { kind: 'Node', metadata: { name: 'n', resourceVersion }, spec: { providerID } };
    const [fact] = ingestValue({ type: 'MODIFIED', object }, { source: 'w', cluster: 'c' }).facts;
    fleet.apply(fact);
  };
  const found = (...ids) => ids.map((id) => fleet.caches()[0].index.nodeWithInstance(id)?.name);
  report('1', 'aws:///zone-a/i-0AB');
  expect(found('i-0ab', 'ZONE-A/i-0ab')).toEqual(['n', 'n']);
  expect(found('0ab', 'zone-b/i-0ab')).toEqual([undefined, undefined]);
  report('2', 'aws:///zone-a/i-1');
  expect(found('i-0ab', 'i-1')).toEqual([undefined, 'n']);
});
