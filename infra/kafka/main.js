// `npm run kafka`: one throwaway broker, until a signal stops it.
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { startCluster } from './cluster.js';
import { KAFKA_VERSION } from './java.js';

function portFromFlags() {
  const { port } = parseArgs({ options: { port: { type: 'string' } } }).values;
  if (port === undefined) return undefined;
  if (/^[1-9]\d*$/.test(port) && Number(port) < 2 ** 16) return Number(port);
  throw new Error(`--port takes a number from 1 to 65535, not ${JSON.stringify(port)}`);
}

async function run(signal) {
  const stopped = once(signal, 'abort');
  const port = portFromFlags();
  console.error(`Starting Apache Kafka ${KAFKA_VERSION}. The first start downloads it.`);
  const { address, nodes, stop } = await startCluster({ port, signal });
  try {
    console.log(address);
    await Promise.race([stopped, nodes[0].exited()]);
    if (!signal.aborted) throw new Error(`the broker ended:\n${nodes[0].log()}`);
  } finally {
    await stop();
  }
}

const stopping = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort());
// npm passes on only SIGINT and SIGTERM. Any other signal ends npm, and would leave the broker.
const parent = process.ppid;
if (process.env.npm_lifecycle_event === 'kafka') {
  setInterval(() => process.ppid !== parent && stopping.abort(), 500).unref();
}
try {
  await run(stopping.signal);
} catch (error) {
  if (!stopping.signal.aborted) {
    console.error(error.message);
    process.exitCode = 2;
  }
}
