// `read-facts.js DIST FILE` reads a file into facts as `check` does, and gives them to no monitor.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tuneOptimiser } from '../../../dist/services/program/optimiser.js';

const [dist, path] = process.argv.slice(2);
const { openInputs } = await import(pathToFileURL(join(dist, 'services/ingest/thread.js')));

tuneOptimiser();
const { batches, counts } = await openInputs([path], {
  cluster: 'default',
  onUnreadable: console.error,
});
let facts = 0;
for await (const batch of batches) facts += batch.length;
console.log(JSON.stringify({ records: counts.records, facts }));
