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

  constructor(readonly keyOf: (row: Row) => K) {}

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
    const key = this.keyOf(row);
    if (this.changed && !this.changed.has(key)) this.changed.set(key, this.rows.has(key));
    this.rows.set(key, row);
    return row;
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

/** An index from one key to many ids. */
export class SetIndex {
  private readonly sets = new Map<string, Set<number>>();

  get(key: string): Iterable<number> {
    return this.sets.get(key) ?? [];
  }

  add(key: string | undefined, id: number): void {
    if (key !== undefined) this.sets.set(key, (this.sets.get(key) ?? new Set<number>()).add(id));
  }

  delete(key: string | undefined, id: number): void {
    const set = key === undefined ? undefined : this.sets.get(key);
    if (set?.delete(id) && set.size === 0) this.sets.delete(key as string);
  }
}
