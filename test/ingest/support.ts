import { expect } from '@jest/globals';
import { factSchema } from '../../schemas/fact.js';
import { ingestValue } from '../../services/ingest/record.js';

const START = Date.parse('2026-03-01T12:00:00Z');
export const at = (seconds) => START + seconds * 1000;
export const iso = (seconds) => new Date(at(seconds)).toISOString();
export const origin = { source: 'test', cluster: 'default' };

/** The facts of one object, seen at 100 s and held to the Fact schema. */
export function factsOf(object, type = 'MODIFIED') {
  const { facts, unreadable } = ingestValue({ observedAt: iso(100), type, object }, origin);
  expect(unreadable).toBeUndefined();
  for (const fact of facts) expect(factSchema.parse(fact)).toStrictEqual(fact);
  return facts;
}

export function event(kind, reason, message, more = {}) {
  const involvedObject = { kind, namespace: 'shop', name: 'subject', uid: 'u1' };
  return { kind: 'Event', metadata: { name: 'e' }, involvedObject, reason, message, ...more };
}
