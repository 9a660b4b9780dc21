/** One row of a cluster's state, as a store keeps it. A null value deletes the row. */
export interface StateRow {
  cluster: string;
  table: string;
  key: string;
  value: string | null;
}

export type Key = string | number;

/** Records by key, remembering which of them a store has yet to be told about. */
export class Table<K extends Key, Row> {
  private readonly rows = new Map<K, Row>();
  /** For each changed key, whether the store may already have a row for it. */
  private changed: Map<K, boolean> | undefined;

  private passedOver: ReadonlySet<K> | undefined;

  constructor(private readonly keyOf: (row: Row) => K) {}

  get size(): number {
    return this.rows.size;
  }

  get(key: K | undefined): Row | undefined {
    return key === undefined ? undefined : this.rows.get(key);
  }

  values(): IterableIterator<Row> {
    const { rows, passedOver } = this;
    if (!passedOver) return rows.values();
    return [...rows.values()].filter((row) => !passedOver.has(this.keyOf(row))).values();
  }

  /** Keeps the rows with these keys out of `values` until the next call. */
  passOver(keys: K[] | undefined): void {
    this.passedOver = keys && new Set(keys);
  }

  entries(): Iterable<[K, Row]> {
    return this.rows.entries();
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

  clear(): void {
    for (const key of this.rows.keys()) this.delete(key);
  }

  /** `staleKeys` are those of rows that the store still has from a table that this one replaces. */
  trackChanges(staleKeys: K[] = []): void {
    this.changed = new Map(staleKeys.map((key) => [key, true]));
  }

  takeChanges(): [key: K, row: Row | undefined][] {
    const keys = [...(this.changed?.keys() ?? [])];
    this.changed?.clear();
    return keys.map((key) => [key, this.rows.get(key)]);
  }
}

/** Tables by name, whatever their records. */
export type Tables = Record<
  string,
  Pick<Table<Key, unknown>, 'put' | 'entries' | 'trackChanges' | 'takeChanges'>
>;

const stateRow = (cluster: string, table: string, key: Key, row: unknown): StateRow => ({
  cluster,
  table,
  key: String(key),
  value: row === undefined ? null : JSON.stringify(row),
});

export function* changedRows(cluster: string, tables: Tables): Generator<StateRow> {
  for (const [name, table] of Object.entries(tables))
    for (const [key, row] of table.takeChanges()) yield stateRow(cluster, name, key, row);
}

export function* allRows(cluster: string, tables: Tables): Generator<StateRow> {
  for (const [name, table] of Object.entries(tables))
    for (const [key, row] of table.entries()) yield stateRow(cluster, name, key, row);
}

/** An index from one key to many items. A lone item is kept without a set, which takes 200 bytes. */
export class SetIndex<Item> {
  private readonly sets = new Map<string, Item | Set<Item>>();

  get(key: string): Item[] {
    const items = this.sets.get(key);
    return items instanceof Set ? [...items] : items === undefined ? [] : [items];
  }

  has(key: string): boolean {
    return this.sets.has(key);
  }

  add(key: string | undefined, item: Item): void {
    if (key === undefined) return;
    const items = this.sets.get(key);
    if (items instanceof Set) items.add(item);
    else this.sets.set(key, items === undefined || items === item ? item : new Set([items, item]));
  }

  delete(key: string | undefined, item: Item): void {
    if (key === undefined) return;
    const items = this.sets.get(key);
    if (items instanceof Set ? items.delete(item) && items.size === 0 : items === item)
      this.sets.delete(key);
  }
}

/** Adds the item to a list in the order of ids, or takes it out. Only a long list changes in place. */
export function withMember<Item extends { id: number }>(
  list: Item[],
  item: Item,
  isMember = true,
): Item[] {
  let [index, end] = [0, list.length];
  while (index < end) {
    const middle = (index + end) >>> 1;
    if ((list[middle]?.id ?? 0) < item.id) index = middle + 1;
    else end = middle;
  }
  if ((list[index] === item) === isMember) return list;
  const [removed, added] = isMember ? [0, [item]] : [1, []];
  // A list that grows in place keeps room for 16 more, and most lists have one item.
  if (list.length < 16) return list.toSpliced(index, removed, ...added);
  list.splice(index, removed, ...added);
  return list;
}
