import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { z } from 'zod';
import { factSchema } from '../../schemas/fact.js';
import { KINDS } from '../../schemas/kinds/index.js';
import { changeSchema } from '../../schemas/watch-record.js';
import { ingestRecord, ingestValue, MAX_RECORD_LENGTH } from '../../services/ingest/record.js';
import { at, iso, origin } from './support.js';

const FOLDER = 'test/fixtures/recordings';
const lines = readdirSync(FOLDER)
  .filter((name) => name.endsWith('.jsonl'))
  .flatMap((name) => readFileSync(`${FOLDER}/${name}`, 'utf8').trimEnd().split('\n'));
const podRecord = (metadata = {}, more = {}) => ({
  type: 'ADDED',
  object: { kind: 'Pod', metadata: { name: 'p', ...metadata } },
  ...more,
});

test('every recorded line gives valid facts, and every volume warning a report', () => {
  for (const line of lines) {
    const { facts, unreadable } = ingestRecord(Buffer.from(line), origin);
    expect(unreadable).toBeUndefined();
    expect(facts.map((fact) => factSchema.parse(fact))).toEqual(facts);
    if (/"reason":"(?:Failed(?:Mount|Attach|Sched)|ProvisioningFailed|VolumeFailed)/.test(line)) {
      expect(facts).toMatchObject([{ outcome: 'failed' }]);
    }
  }
});

describe('time', () => {
  const created = { creationTimestamp: iso(1) };
  const stopping = { ...created, deletionTimestamp: iso(50), deletionGracePeriodSeconds: 30 };
  test.each([
    ['observedAt first', podRecord(created, { observedAt: iso(9) }), { recordedAt: at(5) }, 9],
    ["then Kafka's", podRecord(created), { recordedAt: at(5) }, 5],
    ["then the object's", podRecord(created), { recordedAt: -1 }, 1],
    ['a deletion is when it was asked for', podRecord(stopping), {}, 20],
    [
      'even in the future, which is for the monitor to check',
      podRecord({}, { observedAt: iso(99) }),
      { receivedAt: at(8) },
      99,
    ],
  ])('%s', (_, record, times, seconds) => {
    const expected = { at: at(seconds) };
    expect(ingestValue(record, { ...origin, ...times })).toMatchObject({
      ...expected,
      facts: [expected],
    });
  });

  test('a record with no time is undated', () => {
    const result = ingestValue(podRecord(), origin);
    expect(result.at).toBeUndefined();
    expect(result.facts).toMatchObject([{ at: 0, undated: true }]);
  });
});

test.each([
  [{ type: 'BOOKMARK', object: { kind: 'Pod', metadata: { resourceVersion: '9' } } }, []],
  [{ type: 'ERROR', object: { kind: 'Status', code: 410 } }, []],
  [{ type: 'HEARTBEAT', forbidden: ['Node'] }, [{ kind: 'Heartbeat', forbidden: ['Node'] }]],
  [{ type: 'LIST_START', kind: 'Pod' }, [{ kind: 'List', of: 'Pod', phase: 'start' }]],
  [{ type: 'LIST_END', kind: 'Pod' }, [{ kind: 'List', of: 'Pod', phase: 'end' }]],
])('%j is recognised', (record, facts) => {
  const result = ingestValue({ ...record, observedAt: iso(3), cluster: 'east' }, origin);
  expect(result).toMatchObject({ facts, at: at(3), cluster: 'east' });
  expect(result.unreadable).toBeUndefined();
});

// Where it cannot, zod silently keeps to its slower parser.
test.each(Object.keys(KINDS))('zod can compile the change of a %s', (kind) => {
  const schema = changeSchema.extend({ object: KINDS[kind].schema });
  expect(() => z.compile(schema, { strict: true })).not.toThrow();
});

test('a collector names the source only on a live input', () => {
  const record = podRecord({}, { collector: 'a' });
  expect(ingestValue(record, origin).facts[0].source).toBe('test');
  expect(ingestValue(record, { ...origin, receivedAt: at(0) }).facts[0].source).toBe('collector/a');
});

test.each([
  ['hunter2\0', /binary/],
  ['{"env": hunter2', /not valid JSON/],
  ['{"a": "hunter2"}\r{"b": 2}', /CR alone/],
  ['{"hunter2": 1}', /expected one watch record/],
  ['{"type":"hunter2","object":{}}', /^type: expected ADDED/],
  ['{"type":"ADDED","object":{"kind":"hunter2"}}', /^object.kind: expected a Pod/],
  ['{"type":"ADDED","object":{"kind":"Pod","metadata":"hunter2"}}', /^object.metadata: /],
  ['{"type":"ADDED","object":{"kind":"Event"}}', /^object.involvedObject: /],
  ['{"type":"HEARTBEAT","observedAt":"hunter2"}', /^observedAt: expected an RFC 3339/],
  ['{"type":"HEARTBEAT","observedAt":"2026-03-01T12:00:00"}', /^observedAt: expected an RFC 3339/],
  ['{"type":"HEARTBEAT","observedAt":"2026-03-01T12:00:00"}', /with its zone/],
  ['{"type":"HEARTBEAT","cluster":"*"}', /^cluster: /],
])('%s is unreadable, and is not quoted', (line, reason) => {
  const { facts, unreadable } = ingestRecord(line, origin);
  expect(facts).toEqual([]);
  expect(unreadable).toMatch(reason);
  expect(unreadable).not.toContain('hunter2');
});

test('a record over the limit is refused', () => {
  expect(ingestRecord(new Uint8Array(MAX_RECORD_LENGTH + 1), origin).unreadable).toMatch(/4 MiB/);
});

describe('garbage gives valid facts or a reason', () => {
  const expectSound = ({ facts, unreadable }) => {
    if (unreadable) expect(facts).toEqual([]);
    for (const fact of facts) {
      expect(factSchema.parse(fact)).toEqual(fact);
      if (fact.kind !== 'Report') continue;
      expect(fact.firstAt <= fact.lastAt && fact.lastAt <= fact.at).toBe(true);
    }
  };

  test('bytes and JSON', () => {
    const input = fc.oneof(fc.uint8Array(), fc.json());
    fc.assert(
      fc.property(input, (value) => expectSound(ingestRecord(value, origin))),
      { seed: 1, numRuns: 500 },
    );
  });

  test('a real record with one field replaced', () => {
    const fields = (value) =>
      value && typeof value === 'object'
        ? Object.keys(value).flatMap((key) => [[value, key], ...fields(value[key])])
        : [];
    const odd = fc.constantFrom(null, undefined, '', -1, 1e300, '0001-01-01T00:00:00Z', [null], {});
    const replacement = fc.oneof(odd, fc.jsonValue({ maxDepth: 2 }));
    fc.assert(
      fc.property(fc.nat(), fc.nat(), replacement, fc.boolean(), (line, field, value, dated) => {
        const record = JSON.parse(lines[line % lines.length]);
        if (!dated) record.observedAt = undefined;
        const all = fields(record);
        const [parent, key] = all[field % all.length];
        parent[key] = value;
        expectSound(ingestValue(record, origin));
      }),
      { seed: 2, numRuns: 5000 },
    );
  });
});
