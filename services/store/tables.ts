import type { Compilable, Kysely } from 'kysely';
import type { Damage } from './damage.js';

/** A place in the fact log. A partition is reconciled apart from every other. */
interface Place {
  log_partition: number;
  log_offset: number;
}

/** One row of the monitor's state. `columns.ts` makes the key. */
export interface StoredState {
  row_key: string;
  /** The row's name, where that is too long to be its key. */
  long_name: string | null;
  body: string;
}

/** The columns that the history of incidents needs, besides those of the index. */
export interface OutlineColumns {
  resolved_at: string | null;
  resolution: string | null;
  volume_name: string | null;
  node_at_fault: string | null;
}

/** The columns by which the inspector finds, orders and groups findings. */
export interface FindingIndex extends OutlineColumns {
  certainty: string;
  since: string | null;
  namespace: string | null;
  node: string | null;
  driver: string | null;
  /** Its search text. */
  names: string;
  volume_key: string | null;
}

/** Every `body` is JSON text, kept as it was written. */
export interface Tables {
  /** One row. Its presence is what makes a database a volstate store. */
  volstate_format: { version: number };
  /** At most one row: what the log is a copy of. */
  log_origin: { only_row: 1; kind: 'kafka' | 'kube' | 'files'; name: string };
  /**
   * The next offset to apply in each partition, which also fences commits. The facts from
   * `state_offset` on have changed no finding, and are in no other table yet.
   */
  offsets: Place & { state_offset: number };
  facts: Place & { body: string };
  /** The monitor config that is in force from this place on. */
  configs: Place & { body: string };
  state_rows: StoredState & { log_partition: number };
  /** The newest version of each finding, at the start of the commit that wrote it. */
  findings: Place &
    FindingIndex & {
      id: string;
      cluster: string;
      rule: string;
      status: string;
      severity: string;
      incident: string;
      body: string;
    };
  /** Changes that a sink has yet to accept. One fact can cause several, told apart by `ordinal`. */
  outbox: Place & { sink: string; ordinal: number; change: string; body: string };
  /** Places at which the state was copied. History before the one that is the base may be gone. */
  checkpoints: Place & { taken_at_ms: number; is_base: 0 | 1 };
  checkpoint_rows: Place & StoredState;
  /** The findings that were open at a checkpoint. */
  checkpoint_findings: Place & { id: string; body: string };
  /** Each cluster's clock and sources. A partition with state but no row here lacks its history. */
  clusters: { log_partition: number; cluster_key: string; revision: number; body: string };
  /** How each volume stands, at the start of the commit that last changed it. */
  volumes: Place & {
    volume_key: string;
    first_offset: number;
    cluster: string;
    /** An index into the stages. It beats the one in `body`. */
    stage: number;
    namespace: string | null;
    /** The rules of its open findings, and its search text: words between spaces. */
    rules: string;
    names: string;
    body: string;
    picture: string;
  };
  /** The entries that one commit added to one volume's history. */
  volume_history: Place & { volume_key: string; body: string };
  volume_merges: Place & { volume_key: string; into_key: string };
}

export type Database = Kysely<Tables>;

/** Builds the insert of some rows. Their values, in order, must be its only parameters. */
export type Insert<Row> = (rows: Row[]) => Compilable & { execute(): Promise<unknown[]> };

export interface Writer {
  db: Database;
  /** Inserts rows of one shape in the database's fastest way. Only within a transaction. */
  insertAll<Row extends object>(rows: Row[], insert: Insert<Row>): Promise<unknown>;
}

/** A database, and the few things that SQLite and PostgreSQL do differently. */
export interface Backend extends Writer {
  /** What to call the store in a message. It holds no password. */
  name: string;
  /** Whether other instances may be using it too. */
  isShared: boolean;
  damage: Damage;
  tableNames(db: Database): Promise<string[]>;
  /** Keeps an instance that froze or was cut off from holding this transaction's locks for good. */
  limitIdleTime(transaction: Database): Promise<void>;
  /** Runs `work` unless another instance holds the lock. Says whether it ran. */
  withLock(lock: string, work: () => Promise<unknown>): Promise<boolean>;
  close(): Promise<void>;
}
