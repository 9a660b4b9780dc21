import type { Finding } from '../../schemas/finding.js';
import type { IncidentNotice } from '../../schemas/incident.js';
import type { FindingChange, StateRow } from '../monitor/index.js';
import { forEachChunk, inChunks } from './chunks.js';
import { storedText, toStateColumns } from './columns.js';
import type { Database, Writer } from './tables.js';
import { findingIndexOf, type History, writeHistory } from './write-history.js';

/** A fact as JSON text, at its offset in one partition of the log. */
export interface LogEntry {
  offset: number;
  body: string;
}

export interface IncidentDelivery {
  change: `incident.${'raised' | 'updated' | 'resolved'}`;
  incident: IncidentNotice;
}

/** A change on its way to one sink. `offset` is that of the fact that caused it. */
export type Delivery = (Pick<FindingChange, 'change' | 'finding'> | IncidentDelivery) & {
  sink: string;
  offset: number;
  ordinal: number;
};

/** A run of facts for the log of one partition. */
export interface Append {
  partition: number;
  /** The stored offset that the writer started from. The write fails if it has moved. */
  fromOffset: number;
  nextOffset: number;
  facts: LogEntry[];
  history?: History;
}

/** With them, all that the partition's facts have changed since its last commit. */
export interface Commit extends Append {
  /** The monitor config, when it differs from that of the last commit. */
  config?: string;
  /** New bodies for facts at which something was set aside, in this run or an earlier one. */
  amended?: LogEntry[];
  /** Read once, while the commit is written. */
  state: Iterable<StateRow>;
  /** The newest version of each finding that changed. */
  findings: Finding[];
  /** For those that describe a volume, its id by the finding's. */
  volumeIds?: ReadonlyMap<string, number>;
  deliveries: Delivery[];
}

/** Another writer has moved the partition on, so this one's state is out of date. */
export class FencedError extends Error {
  override name = 'FencedError';
}

async function moveOffset(db: Database, append: Append): Promise<void> {
  const { partition, fromOffset, nextOffset } = append;
  await db
    .insertInto('offsets')
    .values({ log_partition: partition, log_offset: 0, state_offset: 0 })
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

async function writeState(
  { db, insertAll }: Writer,
  partition: number,
  state: StateRow[],
): Promise<void> {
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
  'incident',
  'body',
  'certainty',
  'since',
  'namespace',
  'node',
  'driver',
  'names',
  'resolved_at',
  'resolution',
  'volume_name',
  'node_at_fault',
] as const;

async function writeFindings(
  { db, insertAll }: Writer,
  commit: Commit,
  chunk: Finding[],
): Promise<void> {
  const findings = chunk.map((finding) => ({
    id: finding.id,
    log_partition: commit.partition,
    log_offset: commit.fromOffset,
    cluster: storedText(finding.cluster),
    rule: finding.rule,
    status: finding.status,
    severity: finding.severity,
    incident: finding.incident,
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
}

async function writeOutbox(
  { db, insertAll }: Writer,
  partition: number,
  deliveries: Delivery[],
): Promise<void> {
  const outbox = deliveries.map(({ sink, offset, ordinal, change, ...about }) => ({
    sink,
    ordinal,
    change,
    log_partition: partition,
    log_offset: offset,
    body: JSON.stringify('finding' in about ? about.finding : about.incident),
  }));
  await insertAll(outbox, (rows) => db.insertInto('outbox').values(rows));
}

async function writeFacts({ db, insertAll }: Writer, append: Append): Promise<void> {
  await moveOffset(db, append);
  await forEachChunk(append.facts, (chunk) => {
    const facts = chunk.map(({ offset, body }) => ({
      log_partition: append.partition,
      log_offset: offset,
      body,
    }));
    return insertAll(facts, (rows) => db.insertInto('facts').values(rows));
  });
}

/** Writes facts ahead of the state, through a writer whose `db` is a transaction. */
export async function writeAppend(writer: Writer, append: Append): Promise<void> {
  const { partition, fromOffset, history } = append;
  await writeFacts(writer, append);
  if (history) await writeHistory(writer, partition, fromOffset, history);
}

/** Writes a commit through a writer whose `db` is a transaction. */
export async function writeCommit(writer: Writer, commit: Commit): Promise<void> {
  const { db } = writer;
  const { partition, fromOffset, nextOffset, config, history } = commit;
  await writeFacts(writer, commit);
  for (const { offset, body } of commit.amended ?? []) {
    await db
      .updateTable('facts')
      .set({ body })
      .where((where) => where.and({ log_partition: partition, log_offset: offset }))
      .execute();
  }
  if (config !== undefined) {
    // The facts that were ahead of the state have been applied under it too.
    const place = db.selectFrom('offsets').where('log_partition', '=', partition);
    await db
      .insertInto('configs')
      .values({ log_partition: partition, log_offset: place.select('state_offset'), body: config })
      .execute();
  }
  await db
    .updateTable('offsets')
    .set({ state_offset: nextOffset })
    .where('log_partition', '=', partition)
    .execute();
  await forEachChunk(commit.state, (chunk) => writeState(writer, partition, chunk));
  await forEachChunk(commit.findings, (chunk) => writeFindings(writer, commit, chunk));
  await forEachChunk(commit.deliveries, (chunk) => writeOutbox(writer, partition, chunk));
  if (history) await writeHistory(writer, partition, fromOffset, history, commit.findings);
}
