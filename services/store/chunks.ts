// Large reads and writes go in chunks. SQLite never waits for I/O, so without a turn of the event
// loop between them, probes and the consumer group's heartbeats would go unanswered.
import { setImmediate as yieldToOthers } from 'node:timers/promises';

/** Also keeps a statement well under every database's limit on parameters. */
export const ROWS_PER_CHUNK = 250;

/** Draws the items only as it needs them: all of a commit's rows would take as much as the state. */
export async function forEachChunk<Item>(
  items: Iterable<Item>,
  use: (chunk: Item[]) => unknown,
): Promise<void> {
  let chunk: Item[] = [];
  for (const item of items) {
    if (chunk.push(item) < ROWS_PER_CHUNK) continue;
    await use(chunk);
    chunk = [];
    await yieldToOthers();
  }
  if (chunk.length > 0) await use(chunk);
}

/** Runs a statement for each chunk of the rows, and gathers what they answer. */
export async function inChunks<Row, Result>(
  rows: Row[],
  statement: (chunk: Row[]) => { execute(): Promise<Result[]> },
): Promise<Result[]> {
  const results: Result[] = [];
  await forEachChunk(rows, async (chunk) => results.push(...(await statement(chunk).execute())));
  return results;
}

/** Walks a table by its key. `readAfter` gives up to `ROWS_PER_CHUNK` rows, in the key's order. */
export async function* chunksByKey<Key extends string, Row extends Record<Key, string>>(
  key: Key,
  readAfter: (after: string) => { execute(): Promise<Row[]> },
): AsyncGenerator<Row[]> {
  for (let after = ''; ; await yieldToOthers()) {
    const rows = await readAfter(after).execute();
    const last = rows[ROWS_PER_CHUNK - 1];
    if (rows.length > 0) yield rows;
    if (!last) return;
    after = last[key];
  }
}
