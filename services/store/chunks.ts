/** Keeps a statement well under every database's limit on parameters. */
const ROWS_PER_STATEMENT = 500;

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
