// Turns stored rows back into records, a page at a time, so that their text need not be kept.
import { z } from 'zod';
import { EVERY_CLUSTER, type NodeFact } from '../../schemas/fact.js';
import { findingSchema } from '../../schemas/finding.js';
import { keptObject } from './kept-objects.js';
import type { PodRecord, VolumeRecord } from './records.js';
import { newPod, newVolume } from './shapes.js';
import type { StateRow } from './table.js';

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
    attachments: z.array(z.object({ node: text })),
    mounts: z.array(z.object({ podId: number })),
    trails: z.object({}),
    seenAt: number,
  }),
  pods: z.object({ id: number, names: texts, volumeIds: z.array(number) }),
  nodes: object.extend({ volumesInUse: texts, volumesAttached: texts }),
  storageClasses: object,
  drivers: object,
  namespaces: named,
  sources: named.extend({ watches: texts }),
  findings: z.object({ finding: findingSchema, holders: number }),
  inbox: z.object({ sequence: number, fact: z.object({ kind: text, at: number, source: text }) }),
  faults: z.object({ cluster: text, lastAt: number, setAside: number, inARow: number }),
  ids: z.object({ nextId: number }),
  inputs: named.extend({ caughtUpAt: number }),
  quiet: z.object({ cluster: text, quietMs: number }),
};

function recordOf(table: string, row: unknown): unknown {
  OUTLINES[table]?.parse(row);
  if (table === 'volumes') return newVolume(row as VolumeRecord);
  if (table === 'pods') return newPod(row as PodRecord);
  return table === 'nodes' ? keptObject(row as NodeFact) : row;
}

export class RestoredRows {
  readonly byCluster = new Map<string, [table: string, record: unknown][]>();
  readonly ofFleet: [table: string, record: unknown][] = [];

  /** Throws on a row that is no record of its table. */
  add(rows: Iterable<StateRow>): this {
    for (const { cluster, table, value } of rows) {
      if (value === null) continue;
      const records =
        cluster === EVERY_CLUSTER ? this.ofFleet : (this.byCluster.get(cluster) ?? []);
      if (cluster !== EVERY_CLUSTER) this.byCluster.set(cluster, records);
      records.push([table, recordOf(table, JSON.parse(value))]);
    }
    return this;
  }
}
