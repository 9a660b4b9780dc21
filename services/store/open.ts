export { openStore, openStoreReadOnly } from './sqlite.js';
