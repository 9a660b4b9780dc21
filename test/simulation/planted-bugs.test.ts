// The simulation must be able to fail. Each bug here is one that an undisturbed run does not show.
import { afterEach, expect, jest, test } from '@jest/globals';
import { RestoredRows } from '../../services/monitor/index.js';
import { IngestStage } from '../../services/server/stages/ingest-stage.js';
import { Store } from '../../services/store/store.js';
import { simulate, undisturbed } from './run.js';

/** The search begins at a seed that has caught the bug before, and goes on if it no longer does. */
const seedsFrom = (first: number) => Array.from({ length: 60 }, (_, index) => first + index);

afterEach(() => jest.restoreAllMocks());

async function passes(seed: number) {
  const { actual, expected } = await simulate(seed);
  return JSON.stringify(actual) === JSON.stringify(expected);
}

/** Replaces a method with one that is given the original. */
function plant(owner: object, method: string, bug) {
  const original = owner[method];
  jest.spyOn(owner, method).mockImplementation(function (...args) {
    return bug.call(this, original.bind(this), ...args);
  });
}

test.each([
  [
    'ingest moves on though the facts were not sent',
    18,
    () => plant(IngestStage.prototype, 'send', (send, messages) => send(messages).catch(() => {})),
  ],
  [
    'a restart forgets the facts that wait for the clock',
    5,
    () =>
      plant(RestoredRows.prototype, 'add', (add, rows) =>
        add([...rows].filter(({ table }) => table !== 'inbox')),
      ),
  ],
  [
    'a finding leaves the outbox before the broker has it',
    2,
    () =>
      plant(Store.prototype, 'undelivered', async function (undelivered, sink, limit) {
        const entries = await undelivered(sink, limit);
        if (limit > 1) await this.markDelivered(entries);
        return entries;
      }),
  ],
])(
  'a seed catches it if %s',
  async (_bug, firstSeed, plantBug) => {
    for (const seed of seedsFrom(firstSeed)) {
      await undisturbed(seed);
      plantBug();
      const passesWithBug = await passes(seed);
      jest.restoreAllMocks();
      if (passesWithBug) continue;
      expect(await passes(seed)).toBe(true);
      return;
    }
    throw new Error('no seed caught it');
  },
  600_000,
);
