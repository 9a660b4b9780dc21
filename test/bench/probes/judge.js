// `node --expose-gc judge.js DIST FILE` judges a file as `check` does. It prints the time without
// Node's start, and the heap that the monitor and its findings still hold at the end.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [dist, path] = process.argv.slice(2);
const load = (module) => import(pathToFileURL(join(dist, module)));
const { configSchema } = await load('schemas/config.js');
const { readInputs } = await load('services/ingest/files.js');
const { judgeInput } = await load('services/pipeline/judge-input.js');

function heapBytes() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

const config = configSchema.parse({});
const emptyBytes = heapBytes();
const startAt = performance.now();
const input = readInputs([path], { cluster: config.cluster, onUnreadable: console.error });
const { fleet, findings } = await judgeInput(input, config);
const ms = performance.now() - startAt;
const retainedBytes = heapBytes() - emptyBytes;
const peakBytes = process.resourceUsage().maxRSS * 1024;
const volumes = fleet.states()[0].tables.volumes.size;
console.log(
  JSON.stringify({ ms, retainedBytes, peakBytes, volumes, findings, read: input.counts }),
);
