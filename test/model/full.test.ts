import { expect, test } from '@jest/globals';
import { PROPERTIES } from '../../machines/model/properties.js';
import { allMutants } from '../../services/verify/mutants.js';
import { volstate } from '../pipeline/program.js';

const HALF_AN_HOUR_MS = 30 * 60_000;

test(
  'every property holds within the full bounds',
  async () => {
    const { code, stdout } = await volstate('verify', '--full', '--json');
    const { counterexamples, incomplete, properties } = JSON.parse(stdout);
    expect({ counterexamples, incomplete }).toEqual({ counterexamples: [], incomplete: [] });
    expect(properties.filter(({ holds }) => holds !== true)).toEqual([]);
    expect(code).toBe(0);
  },
  HALF_AN_HOUR_MS,
);

test(
  'without any one guard or timeout, a named property fails',
  async () => {
    const { stdout, stderr } = await volstate('verify', '--mutants', '--json');
    expect(stderr).toBe('');
    const { mutants } = JSON.parse(stdout);
    const onlyDead = mutants.filter(({ caughtBy }) => caughtBy === 'live').map(({ name }) => name);
    console.info(`${mutants.length} mutants; caught by live alone: ${onlyDead.join(', ')}`);
    expect(mutants.map(({ chart, name }) => ({ chart, name }))).toEqual(allMutants());
    expect(mutants.filter(({ caughtBy }) => !(caughtBy in PROPERTIES))).toEqual([]);
  },
  HALF_AN_HOUR_MS,
);
