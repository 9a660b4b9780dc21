import type { Finding } from '../../schemas/finding.js';
import type { FindingChange, StateRow } from '../monitor/fleet.js';
import { inChunks } from './chunks.js';
import { storedText, toStateColumns } from './columns.js';
import type { Database } from './tables.js';
import { findingIndexOf, type History, writeHistory } from './write-history.js';

/** A fact as JSON text, at its offset in one partition of the log. */
export interface LogEntry {
  offset: number;
  body: string;
}

/** A change to a finding on its way to one sink. `offset` is that of the fact that caused it. */
export interface Delivery extends Pick<FindingChange, 'change' | 'finding'> {
  sink: string;
  offset: number;
  ordinal: number;
}

/** Everything that a run of facts changed in one partition. */
export interface Commit {
  partition: number;
  /** The stored offset that the writer started from. The commit fails if it has moved. */
  fromOffset: number;
  nextOffset: number;
  /** The monitor config, when it differs from the one in force before `fromOffset`. */
  config?: string;
  facts: LogEntry[];
  state: StateRow[];
  /** The newest version of each finding that changed. */
  findings: Finding[];
  /** For those that describe a volume, its id by the finding's. */
  volumeIds?: ReadonlyMap<string, number>;
  deliveries: Delivery[];
  history?: History;
}

/** Another writer has moved the partition on, so this one's state is out of date. */
export class FencedError extends Error {
  override name = 'FencedError';
}

async function moveOffset(db: Database, commit: Commit): Promise<void> {
  const { partition, fromOffset, nextOffset } = commit;
  await db
    .insertInto('offsets')
    .values({ log_partition: partition, log_offset: 0 })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const { numUpdatedRows } = await db
    .updateTable('offsets')
    .set({ log_offset: nextOffset })
    .where('log_partition', '=', partition)
    .where('log_offset', '=', fromOffset)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) {
    throw new FencedError(`another writer has moved partition ${partition} from ${fromOffset}`);
  }
}

async function writeState(db: Database, { partition, state }: Commit): Promise<void> {
  const kept = [];
  const deleted = [];
  for (const row of state) {
    const columns = toStateColumns(row);
    if (row.value === null) deleted.push(columns.row_key);
    else kept.push({ log_partition: partition, ...columns, body: row.value });
  }
  await inChunks(deleted, (keys) =>
    db.deleteFrom('state_rows').where('log_partition', '=', partition).where('row_key', 'in', keys),
  );
  await inChunks(kept, (rows) =>
    db
      .insertInto('state_rows')
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .columns(['log_partition', 'row_key'])
          .doUpdateSet((update) => ({ body: update.ref('excluded.body') })),
      ),
  );
}

async function writeFindings(db: Database, commit: Commit): Promise<void> {
  for (const finding of commit.findings) {
    const { id, cluster, rule, status, severity } = finding;
    const { volume_key, ...index } = findingIndexOf(finding, commit.volumeIds?.get(id));
    const columns = {
      log_partition: commit.partition,
      log_offset: commit.fromOffset,
      cluster: storedText(cluster),
      rule,
      status,
      severity,
      body: JSON.stringify(finding),
      ...index,
      // A finding that only ends keeps the volume that it had.
      volume_key: volume_key ?? undefined,
    };
    await db
      .insertInto('findings')
      .values({ id, ...columns, volume_key })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(columns))
      .execute();
  }
  const outbox = commit.deliveries.map(({ offset, finding, ...columns }) => ({
    ...columns,
    log_partition: commit.partition,
    log_offset: offset,
    body: JSON.stringify(finding),
  }));
  await inChunks(outbox, (rows) => db.insertInto('outbox').values(rows));
}

/** Writes a commit through `db`, which must be a transaction. */
export async function writeCommit(db: Database, commit: Commit): Promise<void> {
  const { partition: log_partition, fromOffset, config } = commit;
  await moveOffset(db, commit);
  if (config !== undefined) {
    await db
      .insertInto('configs')
      .values({ log_partition, log_offset: fromOffset, body: config })
      .execute();
  }
  const facts = commit.facts.map(({ offset, body }) => ({
    log_partition,
    log_offset: offset,
    body,
  }));
  await inChunks(facts, (rows) => db.insertInto('facts').values(rows));
  await writeState(db, commit);
  await writeFindings(db, commit);
  if (commit.history)
    await writeHistory(db, log_partition, fromOffset, commit.history, commit.findings);
}
