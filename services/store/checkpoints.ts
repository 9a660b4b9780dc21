// A checkpoint is a copy of a partition's state and open findings, from which replay can start.
import { sql } from 'kysely';
import type { Finding } from '../../schemas/finding.js';
import type { StateRow } from '../monitor/index.js';
import { chunksByKey, forEachChunk, ROWS_PER_CHUNK } from './chunks.js';
import { fromStateColumns } from './columns.js';
import type { Backend, Database } from './tables.js';

/** What the facts before `offset` left behind. */
export interface Checkpoint {
  offset: number;
  state: StateRow[];
  findings: Finding[];
}

async function copyState(db: Database, partition: number, offset: number): Promise<void> {
  const state = db.selectFrom('state_rows').where('log_partition', '=', partition);
  const chunks = chunksByKey('row_key', (after) =>
    state.select('row_key').where('row_key', '>', after).orderBy('row_key').limit(ROWS_PER_CHUNK),
  );
  for await (const chunk of chunks) {
    await db
      .insertInto('checkpoint_rows')
      .columns(['log_partition', 'log_offset', 'row_key', 'long_name', 'body'])
      .expression(
        state
          .select([
            'log_partition',
            sql.lit(offset).as('log_offset'),
            'row_key',
            'long_name',
            'body',
          ])
          .where(
            'row_key',
            'in',
            chunk.map(({ row_key }) => row_key),
          ),
      )
      .execute();
  }
}

async function copyOpenFindings(db: Database, partition: number, offset: number): Promise<void> {
  const open = await db
    .selectFrom('findings')
    .select('id')
    .where('status', '=', 'open')
    .where('log_partition', '=', partition)
    .execute();
  await forEachChunk(open, (chunk) =>
    db
      .insertInto('checkpoint_findings')
      .columns(['log_partition', 'log_offset', 'id', 'body'])
      .expression(
        db
          .selectFrom('findings')
          .select(['log_partition', sql.lit(offset).as('log_offset'), 'id', 'body'])
          .where(
            'id',
            'in',
            chunk.map(({ id }) => id),
          ),
      )
      .execute(),
  );
}

/** Copies the state, unless the newest checkpoint is younger than `everyMs` or still up to date. */
export function takeCheckpoint(
  database: Database,
  partition: number,
  nowMs: number,
  everyMs: number,
): Promise<void> {
  const copy = async (db: Database): Promise<void> => {
    const place = await db
      .selectFrom('offsets')
      .select(['log_partition', 'state_offset as log_offset'])
      .where('log_partition', '=', partition)
      .executeTakeFirstOrThrow();
    const newest = await db
      .selectFrom('checkpoints')
      .selectAll()
      .where('log_partition', '=', partition)
      .orderBy('log_offset', 'desc')
      .limit(1)
      .executeTakeFirst();
    // One that a wrong clock dated far ahead must not put off all others.
    const isRecent = newest && Math.abs(nowMs - newest.taken_at_ms) < everyMs;
    if (isRecent || newest?.log_offset === place.log_offset) return;

    await db
      .insertInto('checkpoints')
      .values({ ...place, taken_at_ms: nowMs, is_base: 0 })
      .execute();
    await copyState(db, partition, place.log_offset);
    await copyOpenFindings(db, partition, place.log_offset);
  };
  return database.transaction().setIsolationLevel('repeatable read').execute(copy);
}

/** Makes the newest checkpoint taken by `takenByMs` the base. Returns the base's offset, or 0. */
export function advanceBase(
  database: Database,
  partition: number,
  takenByMs: number,
): Promise<number> {
  return database.transaction().execute(async (db) => {
    const checkpoints = await db
      .selectFrom('checkpoints')
      .selectAll()
      .where('log_partition', '=', partition)
      .orderBy('log_offset')
      .execute();
    const base = checkpoints.findLast(
      ({ is_base, taken_at_ms }) => is_base === 1 || taken_at_ms <= takenByMs,
    );
    if (base?.is_base !== 0) return base?.log_offset ?? 0;
    await db
      .updateTable('checkpoints')
      .set({ is_base: 1 })
      .where('log_partition', '=', partition)
      .where('log_offset', '=', base.log_offset)
      .execute();
    await db
      .deleteFrom('checkpoints')
      .where('log_partition', '=', partition)
      .where('log_offset', '<', base.log_offset)
      .execute();
    return base.log_offset;
  });
}

export async function readBase({ db, damage }: Backend, partition: number): Promise<Checkpoint> {
  const place = await db
    .selectFrom('checkpoints')
    .select(['log_partition', 'log_offset'])
    .where('log_partition', '=', partition)
    .where('is_base', '=', 1)
    .executeTakeFirst();
  if (!place) return { offset: 0, state: [], findings: [] };
  const chunks = chunksByKey('row_key', (after) =>
    db
      .selectFrom('checkpoint_rows')
      .select(['row_key', 'long_name', 'body'])
      .where((where) => where.and(place))
      .where('row_key', '>', after)
      .orderBy('row_key')
      .limit(ROWS_PER_CHUNK),
  );
  const state: StateRow[] = [];
  for await (const rows of chunks)
    state.push(...damage.guard('a checkpoint', () => fromStateColumns(rows)));
  const open = await db
    .selectFrom('checkpoint_findings')
    .select('body')
    .where((where) => where.and(place))
    .execute();
  // Pruning goes in batches, so some that ended before the base may not have gone yet.
  const ended = await db
    .selectFrom('findings')
    .select('body')
    .where('status', '=', 'resolved')
    .where('log_partition', '=', partition)
    .where('log_offset', '<', place.log_offset)
    .execute();
  return {
    offset: place.log_offset,
    state,
    findings: await damage.findingsIn([...open, ...ended]),
  };
}
