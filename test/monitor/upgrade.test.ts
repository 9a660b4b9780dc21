// The fixture was made by the build of e6a5229, from the records of ../system/upgrade-story.ts.
// Its `ingestValue` turned them into live facts for a `Fleet` with the default config. The lines are:
//   {"row"}     what `takeChanges()` gave at the upgrade, when facts were waiting in the inbox and the
//               volume of `shop/unstepped` had been touched but not stepped;
//   {"fact"}    the rest of the story;
//   {"change"}  each finding that the release went on to raise or resolve.
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { configSchema } from '../../schemas/config.js';
import { factSchema } from '../../schemas/fact.js';
import { Fleet } from '../../services/monitor/index.js';

const lines = readFileSync(new URL('../fixtures/state/release-rows.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const [rows, facts, released] = ['row', 'fact', 'change'].map((key) =>
  lines.flatMap((line) => line[key] ?? []),
);
const config = configSchema.parse({});

/** Each finding's changes stay in their order. */
const byClaim = (changes) => changes.toSorted((a, b) => a.claim.localeCompare(b.claim));

function raisedAndResolved(fleet: Fleet, someFacts) {
  return someFacts
    .flatMap((fact) => fleet.apply(factSchema.parse(fact)))
    .filter(({ change }) => change === 'raised' || change === 'resolved')
    .map(({ change, finding: { id, rule, claim, since, raisedAt, resolvedAt, resolution } }) => {
      return { change, id, rule, claim, since, raisedAt, resolvedAt, resolution };
    });
}

test("a fleet restored from the release's rows raises and resolves what the release did", () => {
  expect(released).toHaveLength(16);
  expect(byClaim(raisedAndResolved(new Fleet(config, rows), facts))).toEqual(byClaim(released));
});

test.each([0, 1, 5, 20])(
  'so it does when it is stored and restored again after %i facts',
  (cut) => {
    const keyOf = ({ cluster, table, key }) => JSON.stringify([cluster, table, key]);
    const stored = new Map(rows.map((row) => [keyOf(row), row]));
    const first = new Fleet(config, rows);
    const changes = raisedAndResolved(first, facts.slice(0, cut));
    for (const row of first.takeChanges()) {
      if (row.value === null) stored.delete(keyOf(row));
      else stored.set(keyOf(row), row);
    }
    changes.push(...raisedAndResolved(new Fleet(config, stored.values()), facts.slice(cut)));
    expect(byClaim(changes)).toEqual(byClaim(released));
  },
);
