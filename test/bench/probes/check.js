// `node --expose-gc check.js DIST FILE` reads a file as `check` does. It prints the time without
// Node's start, and the heap that is still held at the end, with and without the findings.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [dist, path] = process.argv.slice(2);
const load = (module) => import(pathToFileURL(join(dist, module)));
const { configSchema } = await load('schemas/config.js');
const { readInputs } = await load('services/ingest/files.js');
const { reconcileInput } = await load('services/server/pipeline/finite-input.js');

function heapBytes() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

const config = configSchema.parse({});
const emptyBytes = heapBytes();
const startAt = performance.now();
const input = readInputs([path], { cluster: config.cluster, onUnreadable: console.error });
const checked = await reconcileInput(input, config);
const ms = performance.now() - startAt;
const withFindingsBytes = heapBytes() - emptyBytes;
const peakBytes = process.resourceUsage().maxRSS * 1024;
// The findings are the result, and wait outside the heap while the monitor is measured.
const stashFindings = () => Buffer.from(JSON.stringify(checked.findings.splice(0)));
const stashed = stashFindings();
const retainedBytes = heapBytes() - emptyBytes;
const volumes = checked.fleet.caches()[0].tables.volumes.size;
const figures = { ms, retainedBytes, withFindingsBytes, peakBytes, volumes };
console.log(JSON.stringify({ ...figures, findings: JSON.parse(stashed), read: input.counts }));
