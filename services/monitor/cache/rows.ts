// Turns stored rows back into a cache.
import { z } from 'zod';
import { EVERY_CLUSTER } from '../../../schemas/fact.js';
import { findingSchema } from '../../../schemas/finding.js';
import type { Cache } from './cache.js';
import { shared, shareNames, shareValues } from './compact.js';
import { heldBy } from './open-findings.js';
import {
  AttachmentRecord,
  type Instance,
  MountRecord,
  PodRecord,
  SnapshotRecord,
  VolumeRecord,
} from './records.js';
import type { Key, StateRow, Table } from './table.js';

const [number, text] = [z.number(), z.string()];
const texts = z.array(text);
const object = z.object({ name: text, at: number });
const named = z.object({ name: text });

/** What every record of a table has, which tells it from a damaged row. */
const OUTLINES: Record<string, z.ZodType> = {
  cluster: z.object({ clock: number, nextId: number, seen: texts }),
  volumes: z.object({
    id: number,
    names: texts,
    claims: z.array(object),
    persistentVolumes: z.array(object),
    seenAt: number,
    // Format 3 has them in the volume's row.
    attachments: z.array(z.object({ node: text })).optional(),
    mounts: z.array(z.object({ podId: number })).optional(),
  }),
  attachments: z.object({ id: number, volumeId: number, nodeKey: text }),
  mounts: z.object({ id: number, volumeId: number, podId: number }),
  snapshots: z.object({ id: number, volumeId: number, names: texts }),
  pods: z.object({ id: number, names: texts }),
  nodes: object.extend({ volumesInUse: texts, volumesAttached: texts }),
  storageClasses: object,
  drivers: object,
  csiNodes: object.extend({ drivers: texts }),
  attributesClasses: object,
  namespaceObjects: object,
  errorMessages: z.object({ key: text, text, lastAt: number }),
  namespaces: named,
  sources: named.extend({ watches: texts }),
  listItems: z.object({ id: number, source: text, keys: texts, listedAt: z.array(number) }),
  findings: z.object({ finding: findingSchema }),
  incidents: z.object({ id: text, keys: texts, since: number, grewAt: number }),
  inbox: z.object({ sequence: number, fact: z.object({ kind: text, at: number, source: text }) }),
  faults: z.object({ cluster: text, lastAt: number, setAside: number, inARow: number }),
  ids: z.object({ nextId: number }),
  inputs: named.extend({ caughtUpAt: number }),
  quiet: z.object({ cluster: text, quietMs: number }),
};

/** A row as JSON gives it. */
export type Row = Record<string, unknown>;
export type RowsByTable = Partial<Record<string, Row[]>>;

/** Takes rows a page at a time, so that their text need not be kept. */
export class RestoredRows {
  readonly byCluster = new Map<string, RowsByTable>();
  readonly ofFleet: RowsByTable = {};

  /** Throws on a row that is no record of its table. */
  add(rows: Iterable<StateRow>): this {
    for (const { cluster, table, value } of rows) {
      if (value === null) continue;
      const tables = cluster === EVERY_CLUSTER ? this.ofFleet : (this.byCluster.get(cluster) ?? {});
      if (cluster !== EVERY_CLUSTER) this.byCluster.set(cluster, tables);
      const row = JSON.parse(value);
      if (!Object.hasOwn(OUTLINES, table)) throw new Error(`there is no table ${table}`);
      OUTLINES[table]?.parse(row);
      tables[table] ??= [];
      tables[table].push(row);
    }
    return this;
  }
}

/** A stored field's value, using what is in memory already. */
function restoredValue(field: string, value: unknown, initial: unknown): unknown {
  if (field === 'value' || field === 'nodeKey' || field === 'node') return shared(value as string);
  if (field === 'operations' && Object.keys(value as Row).length === 0) return initial;
  if (field === 'object') shareValues(value as Row);
  if (field === 'claims' || field === 'persistentVolumes') (value as Row[]).forEach(shareValues);
  return value;
}

function filled<Record extends Instance | PodRecord>(record: Record, row: Row): Record {
  const fields = record as unknown as Row;
  for (const field in row)
    if (field !== 'volumeId' && field !== 'podId')
      fields[field] = restoredValue(field, row[field], fields[field]);
  return record;
}

function required<Record>(record: Record | undefined): Record {
  if (record === undefined) throw new Error('a row names a volume or pod that has no row');
  return record;
}

/** Fills an empty cache. It takes the rows over. */
export function* restore(cache: Cache, rows: RowsByTable): Generator<void> {
  const { tables, index } = cache;
  const {
    volumes = [],
    pods = [],
    attachments = [],
    mounts = [],
    snapshots = [],
    ...others
  } = rows;
  for (const [name, own = []] of Object.entries(others))
    for (const row of own) (tables[name as keyof typeof tables] as Table<Key, unknown>).put(row);
  cache.meta = tables.cluster.get('cluster') ?? cache.meta;
  cache.listItems.reindex();
  cache.findings.reindex();
  for (const node of tables.nodes.values()) {
    index.replaceNode(undefined, node);
    if (node.deleted) cache.collectNodeAt(cache.now, node);
  }
  const volumeOf = (row: Row): VolumeRecord => required(tables.volumes.get(row.volumeId as number));
  const makers: [Row[], (id: number, row: Row) => Instance | PodRecord][] = [
    [pods, (id) => new PodRecord(id)],
    [volumes, (id) => new VolumeRecord(id, cache)],
    [attachments, (id, row) => new AttachmentRecord(id, volumeOf(row), row.nodeKey as string)],
    [snapshots, (id, row) => new SnapshotRecord(id, volumeOf(row))],
    [
      mounts,
      (id, row) =>
        new MountRecord(id, volumeOf(row), required(tables.pods.get(row.podId as number))),
    ],
  ];
  for (const [own, make] of makers) {
    own.sort((a, b) => (b.id as number) - (a.id as number));
    for (let row = own.pop(); row; row = own.pop()) {
      const record = cache.restore(filled(make(row.id as number, row), row));
      if (record.wakeAt !== undefined) cache.alarms.push({ at: record.wakeAt, record });
      if (cache.isTurnOver()) yield;
      if (record instanceof PodRecord) continue;
      shareNames(record.volume);
      index.renew(record);
      if (record.pending) cache.marked.add(record);
      for (const [, id] of heldBy(record)) cache.findings.holders.add(id, record);
    }
  }
}
