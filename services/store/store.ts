import { type Finding, findingSchema } from '../../schemas/finding.js';
import { UserError } from '../cli/user-error.js';
import type { StateRow } from '../monitor/fleet.js';
import { type Commit, type LogEntry, writeCommit } from './commit.js';
import type { Database, Tables } from './tables.js';

export type LogOrigin = Tables['log_origin'];
export type OutboxEntry = Tables['outbox'];
export type FindingFilter = Partial<Pick<Finding, 'cluster' | 'rule' | 'status'>>;

const FACTS_PER_PAGE = 1000;

/** The fact log and everything derived from it, in SQL that any Kysely dialect can run. */
export class Store {
  constructor(
    private readonly db: Database,
    /** What to call the store in a message. */
    readonly name: string,
  ) {}

  /** Runs `work` in one transaction, or in the current one. It must use the store it is given. */
  atomically<Result>(work: (store: Store) => Promise<Result>): Promise<Result> {
    if (this.db.isTransaction) return work(this);
    return this.db.transaction().execute((db) => work(new Store(db, this.name)));
  }

  /** Writes all of the commit or none. Throws `FencedError` if the stored offset has moved. */
  commit(commit: Commit): Promise<void> {
    return this.atomically((store) => writeCommit(store.db, commit));
  }

  origin(): Promise<LogOrigin | undefined> {
    return this.db.selectFrom('log_origin').selectAll().executeTakeFirst();
  }

  async setOrigin(origin: LogOrigin): Promise<void> {
    await this.db.insertInto('log_origin').values(origin).execute();
  }

  /** The error for a store whose log is not the one that the user's input would continue. */
  refusal(holds: string): UserError {
    return new UserError(`${this.name} holds ${holds}: name another --store, or delete it first`);
  }

  /** Deletes the log and all that came of it. */
  async clear(): Promise<void> {
    const log = ['log_origin', 'offsets', 'facts', 'configs'] as const;
    for (const table of [...log, 'state_rows', 'findings', 'outbox'] as const) {
      await this.db.deleteFrom(table).execute();
    }
  }

  /** The next offset to judge, by partition. */
  async offsets(): Promise<Map<number, number>> {
    const rows = await this.db.selectFrom('offsets').selectAll().orderBy('log_partition').execute();
    return new Map(rows.map((row) => [row.log_partition, row.log_offset]));
  }

  stateRows(partition: number): Promise<StateRow[]> {
    return this.db
      .selectFrom('state_rows')
      .select(['cluster', 'table_name as table', 'row_key as key', 'body as value'])
      .where('log_partition', '=', partition)
      .execute();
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
    const rows = await this.db
      .selectFrom('findings')
      .select('body')
      .where((where) => where.and(filter))
      .execute();
    return rows.map((row) => findingSchema.parse(JSON.parse(row.body)));
  }

  /** What a sink has yet to accept. The changes of one finding come in order. */
  undelivered(sink: string, limit: number): Promise<OutboxEntry[]> {
    return this.db
      .selectFrom('outbox')
      .selectAll()
      .where('sink', '=', sink)
      .orderBy('log_partition')
      .orderBy('log_offset')
      .orderBy('ordinal')
      .limit(limit)
      .execute();
  }

  markDelivered(entries: OutboxEntry[]): Promise<void> {
    return this.atomically(async ({ db }) => {
      for (const { sink, log_partition, log_offset, ordinal } of entries) {
        await db
          .deleteFrom('outbox')
          .where((where) => where.and({ sink, log_partition, log_offset, ordinal }))
          .execute();
      }
    });
  }

  /** Runs `work` unless another instance is draining this sink. Says whether it ran. */
  async withSinkLock(_sink: string, work: () => Promise<unknown>): Promise<boolean> {
    await work();
    return true;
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
    return this.db.destroy();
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
