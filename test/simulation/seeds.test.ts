// VOLSTATE_SEEDS=FIRST-LAST runs other seeds. A seed and a commit reproduce any failure.
import { expect, test } from '@jest/globals';
import { simulate } from './run.js';

const [first, last = first] = (process.env.VOLSTATE_SEEDS ?? '0-19').split('-').map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

test.each(seeds)('seed %i', async (seed) => {
  const { planned, actual, expected } = await simulate(seed);
  if (JSON.stringify(actual) !== JSON.stringify(expected)) console.info(`seed ${seed}:`, planned);
  expect(actual).toEqual(expected);
});
