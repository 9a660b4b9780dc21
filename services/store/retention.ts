// Drops the history that is older than `store.retention`.

import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import type { Logger } from 'pino';
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import { pause } from '../program/clock.js';
import { advanceBase, takeCheckpoint } from './checkpoints.js';
import type { Damage } from './damage.js';
import type { Database, Tables } from './tables.js';
import { GONE } from './write-history.js';

export interface PruneOptions {
  nowMs: number;
  retentionMs: number;
  /** The sinks in force. What they have yet to accept is kept, however old. */
  sinks: readonly string[];
  /** Ends the work after the current batch. The next call takes it up again. */
  signal?: AbortSignal;
}

/** More would drop history closer to its time, at the price of more copies of the state. */
const CHECKPOINTS_PER_RETENTION = 4;

const ROWS_PER_BATCH = 1000;

/** Rows of one table that may go once they lie behind the base. `key` is its primary key. */
interface Expired {
  table: keyof Tables;
  key: string[];
  only?: RawBuilder<unknown>;
}

function historyBehind(partition: number, base: number, sinks: readonly string[]): Expired[] {
  const place = ['log_partition', 'log_offset'];
  const configInForce = sql`select max(log_offset) from configs where log_partition = ${partition} and log_offset <= ${base}`;
  return [
    { table: 'facts', key: place },
    { table: 'configs', key: place, only: sql`log_offset < (${configInForce})` },
    { table: 'findings', key: ['id'], only: sql`status = 'resolved'` },
    { table: 'volume_history', key: ['volume_key', ...place] },
    { table: 'volumes', key: ['volume_key'], only: sql`stage = ${GONE}` },
    {
      table: 'volume_merges',
      key: ['volume_key'],
      only: sql`volume_key not in (select volume_key from findings where volume_key is not null)`,
    },
    { table: 'checkpoint_rows', key: [...place, 'row_key'] },
    { table: 'checkpoint_findings', key: [...place, 'id'] },
    {
      table: 'outbox',
      key: ['sink', ...place, 'ordinal'],
      only: sinks.length > 0 ? sql`sink not in (${sql.join(sinks)})` : undefined,
    },
  ];
}

/** Deletes one batch, and says whether there may be more. */
async function deleteBatch(
  db: Database,
  { table, key, only = sql`true` }: Expired,
  partition: number,
  base: number,
): Promise<boolean> {
  const columns = sql.join(key.map((column) => sql.ref(column)));
  const { numAffectedRows } = await sql`
    delete from ${sql.table(table)} where ${only} and (${columns}) in (
      select ${columns} from ${sql.table(table)}
      where log_partition = ${partition} and log_offset < ${base} and ${only}
      limit ${ROWS_PER_BATCH})`.execute(db);
  return Number(numAffectedRows) === ROWS_PER_BATCH;
}

/** The base moves before anything is deleted, so the store is whole wherever this is cut short. */
export async function prune(db: Database, options: PruneOptions): Promise<void> {
  const { nowMs, retentionMs, sinks, signal } = options;
  const origin = await db.selectFrom('log_origin').select('kind').executeTakeFirst();
  // Files are reconciled as a whole, and may be gone.
  if (origin === undefined || origin.kind === 'files') return;
  for (const { log_partition: partition } of await db.selectFrom('offsets').selectAll().execute()) {
    await takeCheckpoint(db, partition, nowMs, retentionMs / CHECKPOINTS_PER_RETENTION);
    const base = await advanceBase(db, partition, nowMs - retentionMs);
    if (base === 0) continue;
    for (const history of historyBehind(partition, base, sinks)) {
      do {
        // SQLite never waits for I/O, so nothing else would run between its batches.
        await yieldToOthers();
        if (signal?.aborted) return;
      } while (await deleteBatch(db, history, partition, base));
    }
  }
}

/**
 * Keeps the store's history within `retentionMs`, until `signal` aborts. It throws as soon as
 * anyone finds the store damaged, since the other jobs would retry for ever.
 */
export async function keepPruned(
  store: { damage: Damage; prune(options: PruneOptions): Promise<void> },
  { retentionMs, sinks, log }: Pick<PruneOptions, 'retentionMs' | 'sinks'> & { log: Logger },
  signal: AbortSignal,
): Promise<void> {
  const pauseMs = Math.max(SECOND_MS, Math.min(MINUTE_MS, retentionMs / CHECKPOINTS_PER_RETENTION));
  const wake = AbortSignal.any([signal, store.damage.signal]);
  for (;;) {
    // A pause comes first, since a checkpoint would hold up the start.
    await pause(pauseMs, wake);
    store.damage.signal.throwIfAborted();
    if (signal.aborted) return;
    await store
      .prune({ nowMs: Date.now(), retentionMs, sinks, signal })
      .catch((error: unknown) =>
        log.warn({ error: String(error) }, 'could not prune the store; will retry'),
      );
  }
}
