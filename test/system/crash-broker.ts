import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PARTITIONS, startBroker } from './broker.js';
import { condaPrefix } from './tools.js';

/** Hosts librdkafka's mock cluster and takes one command a line. kcat's has no such controls. */
const SIDECAR = `
import ctypes, sys
lib = ctypes.CDLL(sys.argv[1])
lib.rd_kafka_new.restype = lib.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
lib.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
client = ctypes.c_void_p(lib.rd_kafka_new(0, None, ctypes.create_string_buffer(512), 512))
cluster = ctypes.c_void_p(lib.rd_kafka_mock_cluster_new(client, 1))
lib.rd_kafka_mock_group_initial_rebalance_delay_ms(cluster, 0)
print(lib.rd_kafka_mock_cluster_bootstraps(cluster).decode(), flush=True)
for line in sys.stdin:
    name, *words = line.split()
    values = [int(word) if word.isdigit() else word.encode() for word in words]
    print(getattr(lib, 'rd_kafka_mock_' + name)(cluster, *values), flush=True)
`;

/** A mock broker that can go down and come back with its data. */
export async function startCrashableBroker() {
  const sidecar = spawn('python3', ['-c', SIDECAR, join(condaPrefix(), 'lib/librdkafka.so')]);
  await once(sidecar, 'spawn');
  const exited = once(sidecar, 'close');
  let log = '';
  sidecar.stderr.on('data', (text) => {
    log += text;
  });
  const lines = createInterface(sidecar.stdout)[Symbol.asyncIterator]();
  async function answer(): Promise<string> {
    const { value, done } = await lines.next();
    if (done) throw new Error(`the mock cluster ended: ${log}`);
    return value;
  }
  async function call(command: string) {
    sidecar.stdin.write(`${command}\n`);
    const code = await answer();
    if (code !== '0') throw new Error(`${command} failed with ${code}`);
  }
  const address = await answer();
  return {
    ...(await startBroker(address)),
    async createTopics(topics: string[]) {
      for (const topic of topics) await call(`topic_create ${topic} ${PARTITIONS} 1`);
    },
    down: () => call('broker_set_down 1'),
    up: () => call('broker_set_up 1'),
    async stop() {
      sidecar.kill('SIGKILL');
      await exited;
    },
  };
}
export type CrashableBroker = Awaited<ReturnType<typeof startCrashableBroker>>;
