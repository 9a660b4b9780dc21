// The names by which findings and volumes are searched for.
import type { FindingBrief, VolumeSummary } from '../../schemas/inspector.js';

/** Lower case, with each name between two spaces. A name's own spaces and controls are escaped. */
const searchText = (names: (string | null | undefined)[]): string =>
  ` ${[...new Set(names)].flatMap((name) => (name ? searchTerm(name) : [])).join(' ')} `;

/** What to look for in a search text. Between two spaces, it matches a whole name only. */
export const searchTerm = (text: string): string =>
  JSON.stringify(text.trim().toLowerCase()).slice(1, -1).replaceAll(' ', '\\s');

/** What to look for when a user types `text`, who may name the kind as kubectl does. */
export const typedTerm = (text: string): string =>
  searchTerm(text.trim().replace(/^(?:pod|pvc?|node|persistentvolume(?:claim)?)\/(?=.)/i, ''));

export const volumeSearchText = (volume: VolumeSummary): string =>
  searchText([volume.name, ...volume.aliases, volume.claim, ...volume.pods, ...volume.nodes]);

export const findingSearchText = (finding: FindingBrief): string =>
  searchText([
    finding.id,
    finding.volume.name,
    ...finding.volume.aliases,
    ...finding.otherVolumes,
    finding.claim,
    finding.workload,
    ...finding.pods,
    ...finding.nodes,
    finding.heldBy?.node,
    finding.heldBy?.instance,
    ...(finding.heldBy?.pods ?? []),
  ]);
