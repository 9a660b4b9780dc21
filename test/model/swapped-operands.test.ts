// Swaps the operands of each comparison and subtraction in the guards, one at a time.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, test } from '@jest/globals';
import { TRIAL_STATES } from '../../services/verify/mutants.js';
import { swappableBuild } from './altered/swap-operands.js';
import { SWAP_SURVIVORS } from './swap-survivors.js';

const SHARES = 2;
const LISTED = Object.values(SWAP_SURVIVORS).flat();

async function inWorkers(task) {
  const run = async (_, share) => {
    const workerData = { ...task, share, shares: SHARES };
    const [results] = await once(
      new Worker('./test/model/altered/swap-worker.js', { workerData }),
      'message',
    );
    return results;
  };
  return (await Promise.all(Array.from({ length: SHARES }, run))).flat();
}

test(
  'a swap of operands breaks a run, unless it is listed with its reason',
  async () => {
    const { root, names } = swappableBuild();
    const results = await inWorkers({ root });
    expect(results.filter(({ counterexample }) => counterexample)).toEqual([]);
    const trials = names.map((name) => ({
      name,
      budget: TRIAL_STATES[LISTED.includes(name) ? 'survivor' : 'unknown'],
      results: results
        .filter(({ taken }) => taken.some((each) => each.startsWith(` -${name}->`)))
        .map(({ scenario, states }) => ({ scenario, states })),
    }));
    const survivors = (await inWorkers({ root, trials })).filter(({ caughtBy }) => !caughtBy);
    expect(survivors.map(({ name }) => name).sort()).toEqual(LISTED.toSorted());
  },
  40 * 60_000,
);
