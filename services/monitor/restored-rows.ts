// Turns stored rows back into records, a page at a time, so that their text need not be kept.
import { EVERY_CLUSTER, type NodeFact } from '../../schemas/fact.js';
import { keptObject } from './kept-objects.js';
import type { PodRecord, VolumeRecord } from './records.js';
import { newPod, newVolume } from './shapes.js';
import type { StateRow } from './table.js';

function recordOf(table: string, row: unknown): unknown {
  if (table === 'volumes') return newVolume(row as VolumeRecord);
  if (table === 'pods') return newPod(row as PodRecord);
  return table === 'nodes' ? keptObject(row as NodeFact) : row;
}

export class RestoredRows {
  readonly byCluster = new Map<string, [table: string, record: unknown][]>();
  readonly ofFleet: [table: string, record: unknown][] = [];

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
