// Reads the rows of store formats up to 3, in which a volume's row holds its attachments and mounts.
// Checkpoints keep such rows until they are pruned, so they are upgraded as they are loaded.
import type { ObjectKind } from '../../../schemas/fact.js';
import type { ListRecord } from './records.js';
import type { Row, RowsByTable } from './rows.js';

/** Every cluster that was stored in a later format has this field. */
export const isOldFormat = ({ cluster = [] }: RowsByTable): boolean =>
  cluster.some((row) => row.nextPartId === undefined);

function instanceRow({ trails = {}, timers, ...row }: Row, volume: Row): Row {
  return {
    ...row,
    operations: trails,
    // A timer had XState's name for it: `xstate.after.<delay>.<state id>`.
    timers: (timers as { event: string }[] | undefined)?.map(({ event, ...timer }) => ({
      delay: event.split('.')[2],
      ...timer,
    })),
    // The whole volume had one alarm, and each instance works its own out at that.
    wakeAt: volume.wakeAt,
  };
}

function attachmentRow({
  node,
  detachBeganAt,
  relisted,
  firstUnlistedAt,
  forced,
  ...row
}: Row): Row {
  const retryingSince = relisted ? (firstUnlistedAt ?? row.unlistedAt) : undefined;
  const hasDetach = (detachBeganAt ?? retryingSince ?? forced) !== undefined;
  const detach = hasDetach ? { beganAt: detachBeganAt, retryingSince, forced } : undefined;
  return { ...row, nodeKey: node, detach };
}

function sourceRow({ heardUntil, ...row }: Row): Row {
  const lists = (row.lists ?? {}) as Partial<Record<ObjectKind, ListRecord>>;
  for (const { open } of Object.values(lists)) {
    if (!open) continue;
    open.reportedUntil = Reflect.get(open, 'heardUntil');
    Reflect.deleteProperty(open, 'heardUntil');
  }
  // The released format has only the start of each list that is under way.
  for (const [kind, at] of Object.entries<number>(
    row.lists ? {} : ((row.listing ?? {}) as Record<string, number>),
  )) {
    const open = { startedAt: at, unended: 1, reportedUntil: (heardUntil ?? at) as number };
    lists[kind as ObjectKind] = { startedAt: at, arrivingSince: at, open };
    row.listActiveAt = Math.max((row.listActiveAt ?? at) as number, at);
  }
  return { ...row, lists, reportedUntil: heardUntil };
}

export function upgrade(rows: RowsByTable): RowsByTable {
  const { cluster = [], volumes = [], pods = [], sources = [], findings = [] } = rows;
  const podIds = new Set(pods.map(({ id }) => id));
  const [attachments, mounts]: [Row[], Row[]] = [[], []];
  let id = 1;
  const upgraded = volumes
    .sort((a, b) => (a.id as number) - (b.id as number))
    .map(({ attachments: ownAttachments = [], mounts: ownMounts = [], ...volume }): Row => {
      const part = (row: Row): Row => ({
        ...instanceRow(row, volume),
        id: id++,
        volumeId: volume.id,
      });
      attachments.push(...(ownAttachments as Row[]).map(attachmentRow).map(part));
      for (const row of ownMounts as Row[]) if (podIds.has(row.podId)) mounts.push(part(row));
      const isMarked = volume.changedAt !== undefined;
      return {
        ...instanceRow(volume, volume),
        pending: isMarked ? 'cluster.sourceChanged' : undefined,
      };
    });
  const clock = cluster[0]?.clock as number;
  return {
    ...rows,
    cluster: cluster.map((row) => ({ ...row, nextPartId: id })),
    volumes: upgraded,
    attachments,
    mounts,
    pods: pods.map(({ trails = {}, volumeIds, ...row }) => ({
      ...row,
      operations: trails,
      wakeAt: (volumeIds as number[] | undefined)?.length ? undefined : clock - (clock % 1000),
    })),
    sources: sources.map(sourceRow),
    findings: findings.map(({ holders: _holders, ...row }) => row),
  };
}
