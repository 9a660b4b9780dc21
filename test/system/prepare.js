// Fetches what the system tests need. It needs no package from npm, so CI runs it beside `npm ci`.
import { archiveClasses } from './hurried-cluster.js';
import { installTools } from './tools.js';

await installTools();
await archiveClasses();
