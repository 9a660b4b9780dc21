import type { Kysely } from 'kysely';

/** A place in the fact log. A partition is judged apart from every other. */
interface Place {
  log_partition: number;
  log_offset: number;
}

/** Every `body` is JSON text, kept as it was written. */
export interface Tables {
  /** One row. Its presence is what makes a database a volstate store. */
  volstate_format: { version: number };
  /** At most one row: what the log is a copy of. */
  log_origin: { kind: 'kafka' | 'files'; name: string };
  /** The next offset to judge in each partition, which also fences commits. */
  offsets: Place;
  facts: Place & { body: string };
  /** The monitor config that is in force from this place on. */
  configs: Place & { body: string };
  state_rows: {
    log_partition: number;
    cluster: string;
    table_name: string;
    row_key: string;
    body: string;
  };
  /** The newest version of each finding. */
  findings: {
    id: string;
    cluster: string;
    rule: string;
    status: string;
    severity: string;
    body: string;
  };
  /** Changes that a sink has yet to accept. One fact can cause several, told apart by `ordinal`. */
  outbox: Place & { sink: string; ordinal: number; change: string; body: string };
}

export type Database = Kysely<Tables>;
