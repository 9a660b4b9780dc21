import { setImmediate as yieldToOthers } from 'node:timers/promises';

/** Keeps a statement well under every database's limit on parameters. */
const ROWS_PER_STATEMENT = 500;

export const ITEMS_PER_PIECE = 5000;

/**
 * The end of a list changes every volume at once. Their rows, built together, would take as much
 * memory as the state. And SQLite never waits for I/O, so without a pause heartbeats would stop.
 */
export async function inPieces<Item>(
  items: Iterable<Item>,
  write: (piece: Item[]) => Promise<void>,
): Promise<void> {
  let piece: Item[] = [];
  for (const item of items) {
    if (piece.push(item) < ITEMS_PER_PIECE) continue;
    await write(piece);
    piece = [];
    await yieldToOthers();
  }
  await write(piece);
}

/** Runs a statement for each chunk of the rows, and gathers what they answer. */
export async function inChunks<Row, Result>(
  rows: Row[],
  statement: (chunk: Row[]) => { execute(): Promise<Result[]> },
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    results.push(...(await statement(rows.slice(start, start + ROWS_PER_STATEMENT)).execute()));
  }
  return results;
}
