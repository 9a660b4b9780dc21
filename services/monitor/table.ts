/** One row of a cluster's state, as a store keeps it. A null value deletes the row. */
export interface StateRow {
  cluster: string;
  table: string;
  key: string;
  value: string | null;
}

export type Key = string | number;

/** Plain JSON records by key, remembering which of them a store has yet to be told about. */
export class Table<K extends Key, Row> {
  private readonly rows = new Map<K, Row>();
  /** For each changed key, whether the store may already have a row for it. */
  private changed: Map<K, boolean> | undefined;

  constructor(private readonly keyOf: (row: Row) => K) {}

  get size(): number {
    return this.rows.size;
  }

  get(key: K | undefined): Row | undefined {
    return key === undefined ? undefined : this.rows.get(key);
  }

  values(): IterableIterator<Row> {
    return this.rows.values();
  }

  /** Adds the row, or notes that it was changed in place. */
  put(row: Row): Row {
    this.noteChange(row);
    this.rows.set(this.keyOf(row), row);
    return row;
  }

  /** The cheaper way for a row that is in the table. */
  noteChange(row: Row): void {
    if (!this.changed) return;
    const key = this.keyOf(row);
    if (!this.changed.has(key)) this.changed.set(key, this.rows.has(key));
  }

  delete(key: K): void {
    if (!this.rows.delete(key) || !this.changed) return;
    if (this.changed.get(key) === false) this.changed.delete(key);
    else this.changed.set(key, true);
  }

  trackChanges(): void {
    this.changed = new Map();
  }

  takeChanges(): [key: K, row: Row | undefined][] {
    const keys = [...(this.changed?.keys() ?? [])];
    this.changed?.clear();
    return keys.map((key) => [key, this.rows.get(key)]);
  }
}

/** An index from one key to many ids. A lone id is kept without a set, which takes 200 bytes. */
export class SetIndex<Id extends Key = number> {
  private readonly sets = new Map<string, Id | Set<Id>>();

  get(key: string): Iterable<Id> {
    const ids = this.sets.get(key) ?? [];
    return typeof ids === 'object' ? ids : [ids];
  }

  add(key: string | undefined, id: Id): void {
    if (key === undefined) return;
    const ids = this.sets.get(key);
    if (typeof ids === 'object') ids.add(id);
    else this.sets.set(key, ids === undefined || ids === id ? id : new Set([ids, id]));
  }

  delete(key: string | undefined, id: Id): void {
    if (key === undefined) return;
    const ids = this.sets.get(key);
    if (typeof ids === 'object' ? ids.delete(id) && ids.size === 0 : ids === id)
      this.sets.delete(key);
  }
}
