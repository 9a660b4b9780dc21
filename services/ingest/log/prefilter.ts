/** After `SyncLoop`: among kubelet's commonest lines, and in no wording. */
export const ROUTINE_SYNC = ' \\(probe\\)| UPDATE| RECONCILE';

/**
 * A piece of every wording in the catalogue, and of every wrapper that can stand for one.
 * `cluesIn` must find each of them too.
 */
export const TELLING = new RegExp(
  [
    'olume',
    'PVC|pvc|laim|csi[-:]|consumer|nmount|rovision|storageclass|Cinder|Recycle',
    `SyncLoop(?!${ROUTINE_SYNC})|Event[( ]|Operation +for|rphaned`,
    'chedul|node\\(s\\)|nodes +are|NoDiskConflict|assigned|bound',
    '(?:syncing|killing|Deleted|terminating) +[Pp]od|od +sandbox',
    '(?:Created|Started|Stopping|Killing) +(?:container|with)|Container +(?:created|started|image)',
    '(?:ull|ulling|ulled|inspect|default) +image|Back-off|will +be +(?:restarted|killed)',
    'ErrImage|ImagePull|ImageName|ImageInspect|delete +\\\\*"',
  ].join('|'),
);

/** A quick look that spares most lines of a log the catalogue. False only when it has no fact. */
export function mayMatter(line: string): boolean {
  return TELLING.test(line);
}
