import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { factSchema } from '../../schemas/fact.js';

test('the schema of each fact compiles, since zod would otherwise fall back without a word', () => {
  for (const schema of factSchema.options)
    expect(() => z.compile(schema, { strict: true })).not.toThrow();
});
