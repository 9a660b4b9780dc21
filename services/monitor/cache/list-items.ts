// Which objects the lists under way have shown unchanged. That is kept apart from the objects, so
// that a relist which changes nothing rewrites none of them.
import { NEVER } from '../../../machines/evidence.js';
import type { ObjectFact, ObjectKind } from '../../../schemas/fact.js';
import type { ListItemsRecord } from './records.js';
import { Table } from './table.js';

const ITEMS_PER_ROW = 500;

const keyOf = (object: ObjectFact): string =>
  `${object.uid ?? `${'namespace' in object ? object.namespace : ''}/${object.name}`}`;

interface List {
  lastRow?: ListItemsRecord;
  listedAt: Map<string, number>;
}

export class ListItems {
  readonly table = new Table<number, ListItemsRecord>((row) => row.id);
  private readonly lists = new Map<string, List>();
  private lastId = 0;

  listedAt(object: ObjectFact): number {
    if (this.lists.size === 0) return NEVER;
    return this.lists.get(`${object.kind} ${object.source}`)?.listedAt.get(keyOf(object)) ?? NEVER;
  }

  add(item: ObjectFact): void {
    const { source, kind, at } = item;
    const list = this.listOf(source, kind);
    if (!list.lastRow || list.lastRow.keys.length === ITEMS_PER_ROW)
      list.lastRow = { id: ++this.lastId, source, kind, keys: [], listedAt: [] };
    list.lastRow.keys.push(keyOf(item));
    list.lastRow.listedAt.push(at);
    list.listedAt.set(keyOf(item), at);
    this.table.put(list.lastRow);
  }

  drop(source: string, kind: ObjectKind): void {
    this.lists.delete(`${kind} ${source}`);
    for (const row of this.table.values())
      if (row.source === source && row.kind === kind) this.table.delete(row.id);
    this.lastId = Math.max(0, ...[...this.table.values()].map(({ id }) => id));
  }

  /** Call when the table's rows were not put there by `add`. */
  reindex(): void {
    for (const row of [...this.table.values()].sort((a, b) => a.id - b.id)) {
      const list = this.listOf(row.source, row.kind);
      for (const [index, key] of row.keys.entries())
        list.listedAt.set(key, row.listedAt[index] ?? 0);
      list.lastRow = row;
      this.lastId = row.id;
    }
  }

  private listOf(source: string, kind: ObjectKind): List {
    const list = this.lists.get(`${kind} ${source}`) ?? { listedAt: new Map() };
    this.lists.set(`${kind} ${source}`, list);
    return list;
  }
}
