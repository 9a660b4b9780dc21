// Puts a volume's page together, from wherever its history is kept.
import type { Fact } from '../../../schemas/fact.js';
import { type Finding, worstFirst } from '../../../schemas/finding.js';
import type { VolumeDetail, VolumeSummary } from '../../../schemas/inspector.js';
import { type Entry, entrySchema, pictureEntrySchema } from './entries.js';
import { frameOf } from './frames.js';
import { mergedIdsOf, momentsOf } from './moments.js';
import type { ClusterUpdate } from './status.js';

const MAX_HALVES = 50;
const MAX_FINDINGS = 100;

/** One cluster's history, in a store or in memory. */
export interface Archive {
  /** A volume's newest entries, oldest first. */
  entries(id: number): Promise<{ entries: unknown[]; isCutShort: boolean }>;
  facts(offsets: number[]): Promise<ReadonlyMap<number, Fact>>;
  /** Those with these ids, and those that describe these volumes. */
  findings(ids: string[], volumeIds: number[]): Promise<Finding[]>;
}

export async function detailOf(
  volume: VolumeSummary,
  picture: string,
  { isDated, clock }: ClusterUpdate,
  archive: Archive,
): Promise<VolumeDetail> {
  const entriesById = new Map<number, Entry[]>();
  const ids = [volume.id];
  let isCutShort = false;
  for (const id of ids) {
    const kept = await archive.entries(id);
    const entries = kept.entries.map((entry) => entrySchema.parse(entry));
    entriesById.set(id, entries);
    ids.push(...mergedIdsOf(entries).slice(0, MAX_HALVES - ids.length));
    isCutShort ||= kept.isCutShort;
  }
  const history = momentsOf(volume.id, entriesById, pictureEntrySchema.parse(JSON.parse(picture)));
  const facts = await archive.facts(history.moments.flatMap(({ offsets }) => offsets));
  const frames = history.moments.map((moment) => frameOf(moment, facts, volume));
  const held = frames.flatMap(({ instances }) => instances.flatMap(({ findings }) => findings));
  const findings = await archive.findings([...new Set(held)], ids);
  const lastAt = frames.at(-1)?.at ?? '';
  return {
    volume,
    isDated,
    clock: clock !== null && clock > lastAt ? clock : lastAt,
    findings: findings.sort(worstFirst).slice(0, MAX_FINDINGS),
    frames,
    isCutShort: isCutShort || history.isCutShort,
  };
}
