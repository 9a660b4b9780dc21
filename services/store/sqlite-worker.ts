// Copies a write-ahead log into its database. SQLite cannot do that in steps.
import Sqlite from 'better-sqlite3';
import { serveParent } from '../program/threads.js';

const functions = {
  checkpoint(path: string): void {
    // With no wait for a reader, such as a replay, it copies what it can.
    const connection = new Sqlite(path, { fileMustExist: true, timeout: 0 });
    try {
      connection.pragma('wal_checkpoint(truncate)');
    } finally {
      connection.close();
    }
  },
};
export type SqliteWorker = typeof functions;
serveParent(functions);
