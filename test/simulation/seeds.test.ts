// VOLSTATE_SEEDS=FIRST-LAST runs other seeds. A seed and a commit reproduce any failure.
import { expect, test } from '@jest/globals';
import { simulate } from './run.js';

const [first, last = first] = (process.env.VOLSTATE_SEEDS ?? '0-19').split('-').map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** These have found faults. */
const KEPT_SEEDS = process.env.VOLSTATE_SEEDS ? [] : [22, 118, 176, 247, 321, 362, 794];

test.each([...seeds, ...KEPT_SEEDS])('seed %i', async (seed) => {
  const { planned, actual, expected } = await simulate(seed);
  if (JSON.stringify(actual) !== JSON.stringify(expected)) console.info(`seed ${seed}:`, planned);
  expect(actual).toEqual(expected);
});
