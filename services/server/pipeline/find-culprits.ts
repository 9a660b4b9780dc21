// Finds what a cluster must leave out to get past a fact at which its monitor throws.
//
// The cause is often an earlier fact: live facts wait in the inbox, and volumes are reconciled when a
// mark moves the clock. So the step is tried on copies of the cluster, and the suspects bisected.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Fact } from '../../../schemas/fact.js';
import { Journal } from '../../inspector/history/journal.js';
import type { Cache, Observer } from '../../monitor/index.js';
import { allRows, Fleet, MonitorFault, type SetAside } from '../../monitor/index.js';

/** Past either, the cluster is halted: the other clusters of its partition are waiting. */
const MAX_CULPRITS = 50;
const MAX_COPIED_ROWS = 3_000_000;

type Suspect = { volume: number } | { waiting: number };

/** The volumes, and then the waiting facts that could change one. */
function suspectsOf({ tables }: Cache): Suspect[] {
  const ascending = (a: number, b: number): number => a - b;
  const volumes = [...tables.volumes.values()].map(({ id }) => id);
  const waiting = [...tables.inbox.values()]
    .filter(({ fact }) => 'via' in fact)
    .flatMap(({ offset }) => offset ?? []);
  return [
    ...volumes.sort(ascending).map((volume) => ({ volume })),
    ...waiting.sort(ascending).map((offset) => ({ waiting: offset })),
  ];
}

const without = (cluster: string, suspects: Suspect[]): SetAside & { waiting: number[] } => ({
  cluster,
  waiting: suspects.flatMap((each) => ('waiting' in each ? each.waiting : [])),
  volumes: suspects.flatMap((each) => ('volume' in each ? each.volume : [])),
});

/** A list that has lost an item must not end, or the item's object would be taken as deleted. */
function withListEnds({ tables }: Cache, lost: number[]): number[] {
  const offsets = new Set(lost);
  const broken = new Set<string>();
  const inbox = [...tables.inbox.values()].sort((a, b) => a.sequence - b.sequence);
  for (const { fact, offset = -1 } of inbox) {
    if (fact.kind !== 'List') {
      if (offsets.has(offset)) broken.add(`${fact.kind} ${fact.source}`);
    } else if (broken.delete(`${fact.of} ${fact.source}`) && fact.phase === 'end') {
      offsets.add(offset);
    }
  }
  return [...offsets];
}

/** `state` is the cluster as it stands before the fact. It is not changed. */
export async function findCulprits(state: Cache, fact: Fact, offset: number): Promise<SetAside> {
  const { cluster, config } = state;
  const rows = [...allRows(cluster, state.tables)];
  let copiedRows = 0;
  const throwsWithout = async (suspects: Suspect[]): Promise<boolean> => {
    await yieldToOthers();
    copiedRows += rows.length;
    const observers = state.observers.map(
      (observer): Observer => (observer instanceof Journal ? new Journal() : observer),
    );
    try {
      new Fleet(config, rows, observers).apply(fact, offset, [without(cluster, suspects)]);
      return false;
    } catch (error) {
      if (error instanceof MonitorFault) return true;
      throw error;
    }
  };

  let suspects = suspectsOf(state);
  if (await throwsWithout(suspects)) return { cluster, fact: true };
  const culprits: Suspect[] = [];
  while (await throwsWithout(culprits)) {
    // The step goes through with the first `safe` suspects, and throws with the first `unsafe`.
    let [safe, unsafe] = [0, suspects.length];
    while (unsafe - safe > 1 && copiedRows < MAX_COPIED_ROWS) {
      const middle = (safe + unsafe) >>> 1;
      if (await throwsWithout(culprits.concat(suspects.slice(middle)))) unsafe = middle;
      else safe = middle;
    }
    if (unsafe - safe !== 1 || culprits.length === MAX_CULPRITS) return { cluster, halts: true };
    culprits.push(...suspects.slice(safe, unsafe));
    suspects = suspects.slice(unsafe);
  }
  if (culprits.length === 0) return { cluster, fact: true };
  const found = without(cluster, culprits);
  return { ...found, waiting: withListEnds(state, found.waiting) };
}
