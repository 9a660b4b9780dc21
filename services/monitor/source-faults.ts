// Which kinds a cluster's sources follow, and what keeps them from following the others.
import { type ObjectKind, objectKindSchema } from '../../schemas/fact.js';
import type { SourceFault } from '../diagnosis/blind-spots.js';
import type { SourceRecord } from './records.js';
import type { ClusterState } from './state.js';

/** A collector is listing until the heartbeat after its first list. */
export const isListing = ({ listing = {}, heartbeat }: SourceRecord): boolean =>
  Object.keys(listing).length > 0 || heartbeat?.at === 0;

export const inputOfKind = (kind: ObjectKind): string => (kind === 'Event' ? 'event' : kind);

/** The kinds of which it is showing every change. */
export const kindsFollowedBy = (source: SourceRecord): ObjectKind[] =>
  source.silence === undefined
    ? (source.listed ?? source.watches).filter((kind) => !source.forbidden?.includes(kind))
    : [];

export function faultsOf(source: SourceRecord, { meta }: ClusterState): SourceFault[] {
  const { name, forbidden = [], listed } = source;
  const fault = (reason: SourceFault['reason'], kinds: ObjectKind[]): SourceFault[] =>
    kinds.length > 0 ? [{ reason, source: name, kinds }] : [];
  const allowed = objectKindSchema.options.filter((kind) => !forbidden.includes(kind));
  const refused = fault('forbidden', forbidden);
  if (source.silence !== undefined) return [...fault('silent', allowed), ...refused];
  if (isListing(source)) return [...fault('listing', allowed), ...refused];
  const isIncomplete = (kind: ObjectKind): boolean =>
    listed?.includes(kind) === false && meta.seen.includes(inputOfKind(kind));
  return [...refused, ...fault('incomplete-list', allowed.filter(isIncomplete))];
}
