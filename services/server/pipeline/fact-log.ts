// The entries of a partition's log: facts, removals of clusters, and what was set aside at them.
import { z } from 'zod';
import { type ClusterRemoval, clusterRemovalSchema, type Fact } from '../../../schemas/fact.js';
import { parseJson } from '../../ingest/json.js';
import { type SetAside, setAsideSchema } from '../../monitor/faults.js';
import type { Store } from '../../store/store.js';
import { decodeFact } from './encoding.js';

export interface LoggedFact {
  offset: number;
  fact: Fact | ClusterRemoval;
  setAside?: SetAside[];
}

/** It says only how far a source has got, and keeps coming while nothing happens. */
export const isProgressMark = ({ kind }: LoggedFact['fact']): boolean =>
  kind === 'CaughtUp' || kind === 'Heartbeat';

/** Reads an entry as it comes from the input, or says why it is none. */
export function decodeEntry(body: string): Pick<LoggedFact, 'fact'> | { unreadable: string } {
  const decoded = decodeFact(body);
  if ('fact' in decoded) return decoded;
  const { data: removal } = clusterRemovalSchema.safeParse(parseJson(body));
  return removal ? { fact: removal } : decoded;
}

/** Only the store has these, so that a replay leaves out the same even once the bug is mended. */
const amendedSchema = z.object({ setAside: z.array(setAsideSchema), entry: z.string() });

export const encodeAmended = ({ fact, setAside }: LoggedFact): string =>
  JSON.stringify({ setAside, entry: JSON.stringify(fact) });

function decodeStored(body: string): Omit<LoggedFact, 'offset'> | { unreadable: string } {
  const decoded = decodeEntry(body);
  if ('fact' in decoded) return decoded;
  const { data: amended } = amendedSchema.safeParse(parseJson(body));
  return amended ? { ...decodeEntry(amended.entry), setAside: amended.setAside } : decoded;
}

/** The facts from `fromOffset` up to but not including `toOffset`. */
export async function* storedFacts(
  store: Store,
  partition: number,
  fromOffset: number,
  toOffset: number,
): AsyncGenerator<LoggedFact> {
  for await (const { offset, body } of store.facts(partition, fromOffset, toOffset)) {
    const decoded = decodeStored(body);
    if ('unreadable' in decoded) {
      const place = `partition ${partition}, offset ${offset}`;
      throw store.damage.note(`the entry at ${place} is ${decoded.unreadable}`);
    }
    yield { offset, ...decoded };
  }
}
