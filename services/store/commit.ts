import type { Finding } from '../../schemas/finding.js';
import type { FindingChange, StateRow } from '../monitor/fleet.js';
import { inChunks } from './chunks.js';
import { storedText, toStateColumns } from './columns.js';
import type { Database, Writer } from './tables.js';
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

async function writeState({ db, insertAll }: Writer, { partition, state }: Commit): Promise<void> {
  const kept = [];
  const deleted = [];
  for (const row of state) {
    const { row_key, long_name } = toStateColumns(row);
    if (row.value === null) deleted.push(row_key);
    else kept.push({ log_partition: partition, row_key, long_name, body: row.value });
  }
  await inChunks(deleted, (keys) =>
    db.deleteFrom('state_rows').where('log_partition', '=', partition).where('row_key', 'in', keys),
  );
  await insertAll(kept, (rows) =>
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

const REPLACED_COLUMNS = [
  'log_partition',
  'log_offset',
  'cluster',
  'rule',
  'status',
  'severity',
  'body',
  'certainty',
  'since',
  'namespace',
  'node',
  'driver',
  'names',
] as const;

async function writeFindings({ db, insertAll }: Writer, commit: Commit): Promise<void> {
  const findings = commit.findings.map((finding) => ({
    id: finding.id,
    log_partition: commit.partition,
    log_offset: commit.fromOffset,
    cluster: storedText(finding.cluster),
    rule: finding.rule,
    status: finding.status,
    severity: finding.severity,
    body: JSON.stringify(finding),
    ...findingIndexOf(finding, commit.volumeIds?.get(finding.id)),
  }));
  await insertAll(findings, (rows) =>
    db
      .insertInto('findings')
      .values(rows)
      .onConflict((conflict) =>
        conflict.column('id').doUpdateSet(({ fn, ref }) => ({
          ...Object.fromEntries(REPLACED_COLUMNS.map((name) => [name, ref(`excluded.${name}`)])),
          // A finding that only ends keeps the volume that it had.
          volume_key: fn.coalesce('excluded.volume_key', 'findings.volume_key'),
        })),
      ),
  );
  const outbox = commit.deliveries.map(({ offset, finding, ...columns }) => ({
    ...columns,
    log_partition: commit.partition,
    log_offset: offset,
    body: JSON.stringify(finding),
  }));
  await insertAll(outbox, (rows) => db.insertInto('outbox').values(rows));
}

/** Writes a commit through a writer whose `db` is a transaction. */
export async function writeCommit(writer: Writer, commit: Commit): Promise<void> {
  const { db, insertAll } = writer;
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
  await insertAll(facts, (rows) => db.insertInto('facts').values(rows));
  await writeState(writer, commit);
  await writeFindings(writer, commit);
  if (commit.history)
    await writeHistory(writer, log_partition, fromOffset, commit.history, commit.findings);
}
