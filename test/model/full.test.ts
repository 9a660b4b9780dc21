import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { allMutants, mutantName } from '../../services/verify/mutants.js';
import { SURVIVORS } from '../../services/verify/survivors.js';
import { volstate } from '../pipeline/program.js';

const HALF_AN_HOUR_MS = 30 * 60_000;

test.each([
  ['default', []],
  ['full', ['--full']],
])(
  'every property holds within the %s bounds',
  async (_bounds, flags) => {
    const { code, stdout } = await volstate('verify', ...flags, '--json');
    const { counterexamples, incomplete, properties, states } = JSON.parse(stdout);
    expect({ counterexamples, incomplete }).toEqual({ counterexamples: [], incomplete: [] });
    expect(properties.map(({ name, holds, detail = '' }) => `${name} ${holds}${detail}`)).toEqual(
      ['sound', 'complete', 'clears', 'exact', 'live', 'covered'].map((name) => `${name} true`),
    );
    expect(states).toBeGreaterThan(50_000);
    expect(code).toBe(0);
  },
  HALF_AN_HOUR_MS,
);

test(
  'each mutant breaks a run, unless it is listed with its reason',
  async () => {
    const { code, stdout, stderr } = await volstate('verify', '--mutants', '--json');
    expect(stderr).toBe('');
    const { mutants } = JSON.parse(stdout);
    expect(mutants.map(mutantName)).toEqual(allMutants().map(mutantName));
    const survivors = mutants.filter(({ caughtBy }) => !caughtBy).map(mutantName);
    expect(survivors.sort()).toEqual(Object.keys(SURVIVORS).sort());
    expect(code).toBe(0);
  },
  HALF_AN_HOUR_MS,
);

test(
  'each race is found without its fix and not with it, and the docs say how it is reported',
  async () => {
    const { code, stdout } = await volstate('verify', '--races', '--json');
    const { races, withEveryFix } = JSON.parse(stdout);
    expect(withEveryFix.filter(({ holds }) => holds !== true)).toEqual([]);
    const rows = readFileSync('docs/model.md', 'utf8').split('\n');
    for (const {
      name,
      reference,
      fix,
      foundWithoutFix,
      holdsWithFix,
      reportedAs,
      steps,
    } of races) {
      expect({ name, foundWithoutFix, holdsWithFix }).toEqual({
        name,
        foundWithoutFix: true,
        holdsWithFix: fix?.isMerged ? true : null,
      });
      const row = rows.find((line) => line.startsWith(`| [\`${name}\`](${reference})`));
      const reported = reportedAs.map((rule) => `\`${rule}\``).join(', ') || 'Nothing';
      expect(row).toContain(`| ${steps} | ${reported} |`);
    }
    const numbers = races.map(({ reference }) => Number(reference.split('/').at(-1)));
    expect(numbers).toEqual(
      expect.arrayContaining([27836, 40887, 52036, 71276, 120571, 82190, 106710, 85476, 124334]),
    );
    expect(code).toBe(0);
  },
  HALF_AN_HOUR_MS,
);
