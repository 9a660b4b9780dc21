import type { Finding } from '../../schemas/finding.js';
import type { StateRow } from '../monitor/index.js';
import { UserError } from '../program/user-error.js';
import { type Checkpoint, readBase } from './checkpoints.js';
import { chunksByKey, forEachChunk, ROWS_PER_CHUNK } from './chunks.js';
import { fromStateColumns } from './columns.js';
import { type Append, type Commit, type LogEntry, writeAppend, writeCommit } from './commit.js';
import type { Damage } from './damage.js';
import { type FindingFilter, inIncidentsPassing, passing } from './finding-filter.js';
import { subjectOf } from './outbox.js';
import { type PruneOptions, prune } from './retention.js';
import type { Backend, Database, Tables } from './tables.js';
import { findingIndexOf, type History, writeHistory } from './write-history.js';

export type LogOrigin = Omit<Tables['log_origin'], 'only_row'>;
export type OutboxEntry = Tables['outbox'];

const FACTS_PER_PAGE = 1000;

const DATA_TABLES = [
  'log_origin',
  'offsets',
  'facts',
  'configs',
  'state_rows',
  'findings',
  'outbox',
  'checkpoints',
  'checkpoint_rows',
  'checkpoint_findings',
  'clusters',
  'volumes',
  'volume_history',
  'volume_merges',
] as const;

/** The fact log and everything derived from it, in SQL that any Kysely dialect can run. */
export class Store {
  constructor(private readonly backend: Backend) {}

  /** What to call the store in a message. It holds no password. */
  get name(): string {
    return this.backend.name;
  }

  get isShared(): boolean {
    return this.backend.isShared;
  }

  get damage(): Damage {
    return this.backend.damage;
  }

  private get db(): Database {
    return this.backend.db;
  }

  /**
   * Runs `work` in one transaction, or in the current one, and shows it the store as of one moment.
   * It must use the store it is given.
   */
  atomically<Result>(work: (store: Store) => Promise<Result>): Promise<Result> {
    if (this.db.isTransaction) return work(this);
    return this.db
      .transaction()
      .setIsolationLevel('repeatable read')
      .execute((db) => work(new Store({ ...this.backend, db })));
  }

  /** Writes all of the commit or none. Throws `FencedError` if the stored offset has moved. */
  commit(commit: Commit): Promise<void> {
    return this.write((db) => writeCommit({ ...this.backend, db }, commit));
  }

  /** As `commit`, for facts that have changed no finding. The state stays where it was. */
  append(append: Append): Promise<void> {
    return this.write((db) => writeAppend({ ...this.backend, db }, append));
  }

  origin(): Promise<LogOrigin | undefined> {
    return this.db.selectFrom('log_origin').select(['kind', 'name']).executeTakeFirst();
  }

  /** The first origin stays, so of two instances that start together only one sets it. */
  async setOrigin(origin: LogOrigin): Promise<void> {
    await this.db
      .insertInto('log_origin')
      .values({ only_row: 1, ...origin })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** The error for a store whose log is not the one that the user's input would continue. */
  refusal(holds: string): UserError {
    return new UserError(`${this.name} holds ${holds}: name another --store, or delete it first`);
  }

  /** Deletes the log and all that came of it. */
  async clear(): Promise<void> {
    for (const table of DATA_TABLES) await this.db.deleteFrom(table).execute();
  }

  /** The next offset to apply, by partition. */
  async offsets(): Promise<Map<number, number>> {
    const rows = await this.db.selectFrom('offsets').selectAll().orderBy('log_partition').execute();
    return new Map(rows.map((row) => [row.log_partition, row.log_offset]));
  }

  /** The state, the findings and the history are those of the facts before this offset. */
  async stateOffset(partition: number): Promise<number> {
    const place = this.db.selectFrom('offsets').where('log_partition', '=', partition);
    return (await place.select('state_offset').executeTakeFirst())?.state_offset ?? 0;
  }

  /** A chunk at a time. Only a transaction shows them all as of one moment. */
  async *stateRows(partition: number): AsyncGenerator<StateRow[]> {
    const chunks = chunksByKey('row_key', (after) =>
      this.db
        .selectFrom('state_rows')
        .select(['row_key', 'long_name', 'body'])
        .where('log_partition', '=', partition)
        .where('row_key', '>', after)
        .orderBy('row_key')
        .limit(ROWS_PER_CHUNK),
    );
    for await (const rows of chunks)
      yield this.damage.guard('the state', () => fromStateColumns(rows));
  }

  /** Where the history that is left begins: at offset 0, with nothing, until some is pruned. */
  base(partition: number): Promise<Checkpoint> {
    return readBase(this.backend, partition);
  }

  /** Takes the checkpoints that are due and drops the history behind them, unless another instance is at it. */
  async prune(options: PruneOptions): Promise<void> {
    await this.backend.withLock('retention', () => prune(this.db, options));
  }

  /** Each monitor config with the offset from which it was in force, oldest first. */
  configs(partition: number): Promise<LogEntry[]> {
    return this.entries('configs', partition, 0);
  }

  /** The facts from `fromOffset` up to but not including `toOffset`. */
  async *facts(partition: number, fromOffset = 0, toOffset = Infinity): AsyncGenerator<LogEntry> {
    for (let nextOffset = fromOffset; ; ) {
      const page = await this.entries('facts', partition, nextOffset, FACTS_PER_PAGE);
      for (const entry of page) {
        if (entry.offset >= toOffset) return;
        nextOffset = entry.offset + 1;
        yield entry;
      }
      if (page.length < FACTS_PER_PAGE) return;
    }
  }

  async findings(filter: FindingFilter = {}): Promise<Finding[]> {
    const query = this.db.selectFrom('findings').select('body').where(passing(filter));
    return this.damage.findingsIn(await query.execute());
  }

  /** All the findings of each incident that has this status, and a finding that passes the rest. */
  async findingsOfIncidents(filter: FindingFilter): Promise<Finding[]> {
    const query = this.db.selectFrom('findings').select('body').where(inIncidentsPassing(filter));
    return this.damage.findingsIn(await query.execute());
  }

  /** Asks one of the inspector's questions, of the store as of one moment. */
  read<Answer>(question: (db: Database) => Promise<Answer>): Promise<Answer> {
    return this.atomically((store) => question(store.db));
  }

  /** Whether the inspector's tables hold anything of this partition. */
  async hasHistory(partition: number): Promise<boolean> {
    const clusters = this.db.selectFrom('clusters').where('log_partition', '=', partition);
    return (await clusters.select('revision').executeTakeFirst()) !== undefined;
  }

  addHistory(partition: number, offset: number, history: History): Promise<void> {
    return this.write((db) => writeHistory({ ...this.backend, db }, partition, offset, history));
  }

  /** Fills in the inspector's columns of a partition's findings. */
  async indexFindings(partition: number, volumeIds: ReadonlyMap<string, number>): Promise<void> {
    const stored = this.db.selectFrom('findings').where('log_partition', '=', partition);
    await forEachChunk(await stored.select(['id', 'body']).execute(), async (chunk) => {
      for (const { id, body } of chunk) {
        const index = findingIndexOf(this.damage.findingIn({ body }), volumeIds.get(id));
        await this.db.updateTable('findings').set(index).where('id', '=', id).execute();
      }
    });
  }

  /** What a sink has yet to accept. The changes of one finding come in order. */
  async undelivered(sink: string, limit: number): Promise<OutboxEntry[]> {
    const entries = await this.db
      .selectFrom('outbox')
      .selectAll()
      .where('sink', '=', sink)
      .orderBy('log_partition')
      .orderBy('log_offset')
      .orderBy('ordinal')
      .limit(limit)
      .execute();
    for (const entry of entries) this.damage.guard('a finding', () => subjectOf(entry));
    return entries;
  }

  markDelivered(entries: OutboxEntry[]): Promise<void> {
    return this.write(async (db) => {
      for (const { sink, log_partition, log_offset, ordinal } of entries) {
        await db
          .deleteFrom('outbox')
          .where((where) => where.and({ sink, log_partition, log_offset, ordinal }))
          .execute();
      }
    });
  }

  /** Runs `work` unless another instance is draining this sink. Says whether it ran. */
  withSinkLock(sink: string, work: () => Promise<unknown>): Promise<boolean> {
    return this.backend.withLock(`sink ${sink}`, work);
  }

  countOpenFindings(): Promise<{ rule: string; severity: string; count: number }[]> {
    return this.db
      .selectFrom('findings')
      .select((row) => ['rule', 'severity', row.fn.countAll<number>().as('count')])
      .where('status', '=', 'open')
      .groupBy(['rule', 'severity'])
      .execute();
  }

  close(): Promise<void> {
    return this.backend.close();
  }

  /** Not from a snapshot: a writer that waited for a row must see what the other one left there. */
  private write(work: (db: Database) => Promise<void>): Promise<void> {
    if (this.db.isTransaction) return work(this.db);
    return this.db
      .transaction()
      .setIsolationLevel('read committed')
      .execute(async (db) => {
        await this.backend.limitIdleTime(db);
        await work(db);
      });
  }

  private entries(
    table: 'facts' | 'configs',
    partition: number,
    fromOffset: number,
    limit?: number,
  ): Promise<LogEntry[]> {
    const query = this.db
      .selectFrom(table)
      .select(['log_offset as offset', 'body'])
      .where('log_partition', '=', partition)
      .where('log_offset', '>=', fromOffset)
      .orderBy('log_offset');
    return (limit === undefined ? query : query.limit(limit)).execute();
  }
}
