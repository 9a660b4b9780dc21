import { UserError } from '../program/user-error.js';
import type { Store } from './store.js';

interface Driver {
  openStore(location: string): Promise<Store>;
  openStoreReadOnly(location: string): Promise<Store>;
}

async function driverFor(location: string): Promise<Driver> {
  if (/^postgres(ql)?:\/\//i.test(location)) return import('./postgres.js');
  // Taken for a file name, a mistyped connection string would show its password in messages.
  if (/:\/\/|^postgres(ql)?:|\bpassword\s*=|:[^/\\]*@/i.test(location)) {
    throw new UserError('the store must be an SQLite file or a postgres:// URL');
  }
  return import('./sqlite.js');
}

/** Opens an SQLite file or a `postgres://` URL for writing, creating or migrating the store. */
export async function openStore(location: string): Promise<Store> {
  return (await driverFor(location)).openStore(location);
}

/** Opens a store that must exist, and changes nothing. */
export async function openStoreReadOnly(location: string): Promise<Store> {
  return (await driverFor(location)).openStoreReadOnly(location);
}
