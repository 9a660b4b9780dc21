import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { z } from 'zod';
import { watchRecordSchema } from '../../schemas/watch-record.js';
import { PARSES_BEFORE_COMPILING } from '../../services/ingest/compiled.js';
import { readLines } from '../../services/ingest/lines.js';
import { parseRecord } from '../../services/ingest/watch.js';

const seed = 7;

function* fieldsOf(value) {
  if (typeof value !== 'object' || value === null) return;
  for (const key of Object.keys(value)) {
    yield [value, key];
    yield* fieldsOf(value[key]);
  }
}

test('a compiled schema takes and refuses the same records, in the same words', () => {
  // It would otherwise fall back without a word.
  z.compile(watchRecordSchema, { strict: true });
  const recording = readFileSync('test/fixtures/recordings/stage-fails.jsonl', 'utf8');
  const lines = recording.trimEnd().split('\n');
  for (const record of lines.map((text) => JSON.parse(text))) {
    for (let count = 0; count < PARSES_BEFORE_COMPILING; count++) parseRecord(record);
  }
  const line = fc.constantFrom(...lines);
  const damage = fc.constantFrom(
    undefined,
    null,
    '',
    'x',
    -1,
    true,
    [],
    {},
    '0001-01-01T00:00:00Z',
  );
  const outcome = ({ data, error }) => ({ data, issues: error?.issues });
  let refused = 0;
  fc.assert(
    fc.property(line, fc.nat(), damage, (text, place, value) => {
      const record = JSON.parse(text);
      const fields = [...fieldsOf(record)];
      const [owner, key] = fields[place % fields.length];
      owner[key] = value;
      const damaged = JSON.parse(JSON.stringify(record));
      const expected = outcome(watchRecordSchema.safeParse(damaged));
      if (expected.issues) refused++;
      expect(outcome(parseRecord(damaged))).toEqual(expected);
    }),
    { seed, numRuns: 3000 },
  );
  expect(refused).toBeGreaterThan(300);
});

test('lines do not depend on where the chunks end', async () => {
  const lines = fc.array(fc.stringMatching(/^[aé€ ]{1,5}$/));
  const end = fc.constantFrom('\n', '\r\n', '\r');
  await fc.assert(
    fc.asyncProperty(lines, end, fc.integer({ min: 1, max: 9 }), async (expected, mark, size) => {
      const bytes = Buffer.from(expected.join(mark));
      async function* chunks() {
        for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
      }
      const found = [];
      for await (const some of readLines(chunks())) found.push(...some);
      expect(found).toEqual(expected);
    }),
    { seed },
  );
});
