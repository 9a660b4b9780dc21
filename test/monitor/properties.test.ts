import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findingSchema } from '../../schemas/finding.js';
import { factsOf, findingsOf, newest, RECORDINGS, recording, StoredFleet } from './support.js';

const RUNS = { seed: 20_261_225, numRuns: 8 };
const choices = fc.infiniteStream(fc.noBias(fc.nat()));

/** Deals each second's records out in a new order that keeps every kind's own. */
function interleave(records, draw) {
  const seconds = new Map();
  for (const record of records) {
    const second = record.observedAt.slice(0, 19);
    const kinds = seconds.get(second) ?? new Map();
    kinds.set(record.object.kind, [...(kinds.get(record.object.kind) ?? []), record]);
    seconds.set(second, kinds);
  }
  return [...seconds.values()].flatMap((kinds) => {
    const dealt = [];
    for (
      let queues = [...kinds.values()];
      queues.length > 0;
      queues = queues.filter((q) => q.length > 0)
    ) {
      dealt.push(queues[draw() % queues.length].shift());
    }
    return dealt;
  });
}

describe.each(RECORDINGS)('%s', (name) => {
  const records = recording(name);
  const expected = findingsOf(factsOf(records));
  const holds = (change) =>
    fc.assert(
      fc.property(choices, (stream) => {
        change(() => stream.next().value);
      }),
      RUNS,
    );

  test('its findings fit the contract', () => {
    expect(findingSchema.array().parse(expected)).toEqual(expected);
  });

  test('delivering records again, at once or minutes later, changes nothing', () => {
    holds((draw) => {
      const again = records.flatMap((record, index) =>
        draw() % 3 === 0 ? [record, records[draw() % (index + 1)]] : [record],
      );
      expect(findingsOf(factsOf(again))).toEqual(expected);
    });
  });

  test('interleaving the kinds differently within a second changes nothing', () => {
    holds((draw) => expect(findingsOf(factsOf(interleave(records, draw)))).toEqual(expected));
  });

  test('nor does it when the observer stamps them in the new order', () => {
    const withoutEvidence = (findings) => findings.map((finding) => ({ ...finding, evidence: [] }));
    holds((draw) => {
      const restamped = interleave(records, draw).map((record, index) => ({
        ...record,
        observedAt: records[index].observedAt,
      }));
      expect(withoutEvidence(findingsOf(factsOf(restamped)))).toEqual(withoutEvidence(expected));
    });
  });

  test('restarting from the stored rows at any point changes nothing', () => {
    holds((draw) => {
      const fleet = new StoredFleet();
      const changes = factsOf(records).flatMap((fact) => {
        if (draw() % 4 === 0) fleet.restart();
        return fleet.apply(fact);
      });
      expect(JSON.stringify(newest(changes))).toBe(JSON.stringify(expected));
    });
  });
});
