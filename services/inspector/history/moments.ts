// Folds a volume's entries, and those of the volumes that were merged into it, into moments.
import type { Entry, Pictured, PictureEntry } from './entries.js';

const MAX_MOMENTS = 500;
const MAX_FACTS_PER_MOMENT = 30;
/** Of a run of moments in which no chart moves, this many at each end are kept. */
const QUIET_MOMENTS_KEPT = 10;

/** One reconciled second. */
export interface Moment {
  at: number;
  offsets: number[];
  omittedFacts: number;
  instances: (Pictured & { taken?: string[] })[];
  omittedInstances: number;
  isQuiet: boolean;
}

/** The entries of a volume by its id, oldest first. */
export type EntriesById = ReadonlyMap<number, Entry[]>;

export const mergedIdsOf = (entries: Entry[]): number[] =>
  entries.flatMap((entry) => (typeof entry === 'object' && 'merged' in entry ? entry.merged : []));

const atRest = (instances: Moment['instances']): Moment['instances'] =>
  instances.map(({ taken: _taken, ...pictured }) => pictured);

function momentOf(entry: PictureEntry, offsets: number[], before: Moment | undefined): Moment {
  const { at, instances, taken, omitted = 0 } = entry;
  const still = atRest(before?.instances ?? []);
  return {
    at,
    offsets,
    omittedFacts: 0,
    instances: instances?.map((each, index) => ({ ...each, taken: taken?.[index] })) ?? still,
    omittedInstances: instances ? omitted : (before?.omittedInstances ?? 0),
    isQuiet: !instances || (!taken && JSON.stringify(instances) === JSON.stringify(still)),
  };
}

/** Two halves of one volume, as if it had been known whole. Of two like instances the busier shows. */
function interleave(own: Moment[], other: Moment[]): Moment[] {
  const weight = ({ findings, timeouts, states = [] }: Pictured): number =>
    findings ? 200 : timeouts ? 100 : states.length;
  const halves = [own, other].flatMap((half, side) => half.map((moment) => ({ moment, side })));
  const latest: Moment['instances'][] = [[], []];
  return halves
    .sort((a, b) => a.moment.at - b.moment.at)
    .map(({ moment, side }) => {
      const byKey = new Map<string, Moment['instances'][number]>();
      latest[side] = moment.instances;
      for (const each of latest.flat()) {
        const rival = byKey.get(each.key);
        if (!rival || weight(each) > weight(rival)) byKey.set(each.key, each);
      }
      latest[side] = atRest(moment.instances);
      return { ...moment, instances: [...byKey.values()] };
    });
}

function fold(id: number, entriesById: EntriesById): { moments: Moment[]; pending: number[] } {
  let moments: Moment[] = [];
  let pending: number[] = [];
  for (const entry of entriesById.get(id) ?? []) {
    if (typeof entry === 'number') pending.push(entry);
    else if ('merged' in entry) {
      const other = fold(entry.merged, entriesById);
      moments = interleave(moments, other.moments);
      pending = pending.concat(other.pending);
    } else {
      const offsets = [...new Set(pending)];
      const moment = momentOf(entry, offsets, moments.at(-1));
      // Where history starts in a quiet stretch, how the charts stood in it is not known.
      if (moment.instances.length > 0 && (!moment.isQuiet || offsets.length > 0))
        moments.push(moment);
      pending = [];
    }
  }
  return { moments, pending };
}

/** A failure that repeats for days must not push out how it began. */
function thinned(moments: Moment[]): Moment[] {
  const isDispensable = (index: number): boolean =>
    index >= QUIET_MOMENTS_KEPT &&
    index < moments.length - QUIET_MOMENTS_KEPT &&
    moments
      .slice(index - QUIET_MOMENTS_KEPT, index + QUIET_MOMENTS_KEPT + 1)
      .every(({ isQuiet }) => isQuiet);
  let omittedFacts = 0;
  return moments.flatMap((moment, index) => {
    const offsets = isDispensable(index) ? undefined : moment.offsets.slice(-MAX_FACTS_PER_MOMENT);
    omittedFacts += moment.offsets.length - (offsets?.length ?? 0);
    if (!offsets) return [];
    const kept = { ...moment, offsets, omittedFacts };
    omittedFacts = 0;
    return kept;
  });
}

/** `present` stands in when retention has left no entry that shows the charts. */
export function momentsOf(
  id: number,
  entriesById: EntriesById,
  present: PictureEntry,
): { moments: Moment[]; isCutShort: boolean } {
  const all = thinned(fold(id, entriesById).moments);
  if (all.length > 0)
    return { moments: all.slice(-MAX_MOMENTS), isCutShort: all.length > MAX_MOMENTS };
  return { moments: [momentOf(present, [], undefined)], isCutShort: true };
}
