import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readLines } from '../../services/ingest/lines.js';

const seed = 7;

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
