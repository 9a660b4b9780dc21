// Which kinds a cluster's sources follow, and what keeps them from following the others.
import { type ObjectKind, objectKindSchema } from '../../schemas/fact.js';
import type { SourceFault } from '../diagnosis/blind-spots.js';
import type { SourceRecord } from './records.js';
import type { ClusterState } from './state.js';

/** A collector is listing until the heartbeat after its first list. */
export const isListing = ({ listing = {}, heartbeat }: SourceRecord): boolean =>
  Object.keys(listing).length > 0 || heartbeat?.at === 0;

export const inputOfKind = (kind: ObjectKind): string => (kind === 'Event' ? 'event' : kind);

/** Why the source's objects of this kind are not all known, if they are not. */
function problemWith(source: SourceRecord, kind: ObjectKind, seen: string[]): string | undefined {
  const { listed, lists, watches, gapAt } = source;
  if (!listed) {
    const hasLost = gapAt !== undefined && kind !== 'Event' && watches.includes(kind);
    return hasLost
      ? 'records were dropped before they were read, and it sends no lists'
      : undefined;
  }
  const { open, problem } = lists?.[kind] ?? {};
  if (open && !open.isAbandoned) return 'its last list never ended';
  if (listed.includes(kind)) return undefined;
  return problem ?? (seen.includes(inputOfKind(kind)) ? 'it has sent no whole list' : undefined);
}

/** The kinds of which it is showing every change. */
function kindsFollowedBy(source: SourceRecord, seen: string[]): ObjectKind[] {
  if (source.silence !== undefined) return [];
  return (source.listed ?? source.watches).filter((kind) => !problemWith(source, kind, seen));
}

/** The kinds that some source follows, and what is wrong with each source. */
export function surveySources({ meta, tables }: ClusterState): {
  followed: ObjectKind[];
  faults: SourceFault[];
} {
  const sources = [...tables.sources.values()];
  const followed = [...new Set(sources.flatMap((source) => kindsFollowedBy(source, meta.seen)))];
  const faults = sources.flatMap((source): SourceFault[] => {
    const { name, forbidden = [] } = source;
    const fault = (
      reason: SourceFault['reason'],
      kinds: ObjectKind[],
      problem?: string,
    ): SourceFault[] => (kinds.length > 0 ? [{ reason, source: name, kinds, problem }] : []);
    const allowed = objectKindSchema.options.filter((kind) => !forbidden.includes(kind));
    const refused = fault('forbidden', forbidden);
    if (source.silence !== undefined) return [...fault('silent', allowed), ...refused];
    if (isListing(source)) return [...fault('listing', allowed), ...refused];
    const incomplete = allowed.flatMap((kind) => {
      const problem = !followed.includes(kind) && problemWith(source, kind, meta.seen);
      return problem ? fault('incomplete-list', [kind], problem) : [];
    });
    return [...refused, ...incomplete];
  });
  return { followed, faults };
}
