// A throwaway Apache Kafka cluster on loopback. Each node is a broker and a KRaft controller.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runJava, spawnJava } from './java.js';
import { freePort, HOST, isFree } from './ports.js';

const START_TIMEOUT_MS = 180_000;
const READY_LINE = 'Kafka Server started';
const LOG_OPTIONS = [
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
  '-Dorg.slf4j.simpleLogger.showDateTime=true',
];

const pairs = (object, between, separator) =>
  Object.entries(object)
    .map((entry) => entry.join(between))
    .join(separator);

/** Small internal topics, and no waits that only help a large cluster. */
const defaultProperties = (nodeCount) => ({
  'process.roles': 'broker,controller',
  'controller.listener.names': 'CONTROLLER',
  'inter.broker.listener.name': 'PLAINTEXT',
  'default.replication.factor': Math.min(nodeCount, 3),
  'offsets.topic.replication.factor': Math.min(nodeCount, 3),
  'offsets.topic.num.partitions': nodeCount,
  'transaction.state.log.replication.factor': Math.min(nodeCount, 3),
  'transaction.state.log.min.isr': 1,
  'transaction.state.log.num.partitions': 1,
  'group.initial.rebalance.delay.ms': 0,
  'log.cleaner.dedupe.buffer.size': 2 ** 22,
  'log.index.size.max.bytes': 2 ** 20,
});

function createNode({ id, addresses, folder, properties, jvmOptions, signal }) {
  const propertiesFile = join(folder, `${id}.properties`);
  // A file and not a pipe: the broker must not block while this process is busy.
  const logFile = join(folder, `${id}.log`);
  const log = () => readFileSync(logFile, 'utf8');
  const { CONTROLLER: _, ...advertised } = addresses;
  const own = {
    'node.id': id,
    'log.dirs': join(folder, `${id}.data`),
    listeners: pairs(addresses, '://', ','),
    'advertised.listeners': pairs(advertised, '://', ','),
  };
  writeFileSync(propertiesFile, pairs({ ...own, ...properties }, '=', '\n'));
  let jvm;
  let exited = Promise.resolve();

  async function end(how) {
    jvm?.kill(how);
    await exited;
  }

  async function start() {
    signal?.throwIfAborted();
    const output = openSync(logFile, 'w');
    jvm = spawnJava('kafka.Kafka', [propertiesFile], {
      jvmOptions: [...LOG_OPTIONS, ...jvmOptions],
      stdio: ['ignore', output, output],
    });
    closeSync(output);
    exited = once(jvm, 'close');
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!log().includes(READY_LINE)) {
      if (jvm.exitCode !== null || jvm.signalCode !== null || Date.now() > deadline) {
        throw new Error(`Kafka node ${id} did not start:\n${log()}`);
      }
      await sleep(100, undefined, { signal });
    }
  }

  return {
    id,
    address: addresses.PLAINTEXT,
    /** HOST:PORT by the name of the listener. */
    addresses,
    dataFolder: own['log.dirs'],
    /** Warnings and errors since the last start. */
    log,
    format: (args) =>
      runJava('kafka.tools.StorageTool', ['format', '--config', propertiesFile, ...args], {
        jvmOptions,
        signal,
      }),
    /** Starts with the data and the ports that it had, and waits until it serves. */
    start,
    exited: () => exited,
    /** A controlled shutdown, which first hands its partitions to other nodes. */
    shutDown: () => end('SIGTERM'),
    kill: () => end('SIGKILL'),
    /** A frozen node keeps its connections, and answers nothing. */
    freeze: (isFrozen) => jvm.kill(isFrozen ? 'SIGSTOP' : 'SIGCONT'),
  };
}

/**
 * Resolves once every node serves. Each has a listener PLAINTEXT, which the nodes use too.
 *
 * @param {object} [options]
 * @param {number} [options.nodeCount]
 * @param {number} [options.port] The first node's PLAINTEXT port. Other ports are any free ones.
 * @param {Record<string, string>} [options.listeners] More listeners, as `{ NAME: 'SASL_SSL' }`.
 * @param {Record<string, string | number | boolean>} [options.properties] For server.properties.
 * @param {string[]} [options.formatArguments] For `kafka-storage format`, such as `--add-scram`.
 * @param {string[]} [options.jvmOptions]
 * @param {AbortSignal} [options.signal] Gives up the start, and cleans up.
 */
export async function startCluster({
  nodeCount = 1,
  port,
  listeners = {},
  properties = {},
  formatArguments = [],
  jvmOptions = [],
  signal,
} = {}) {
  if (port && !(await isFree(port))) throw new Error(`cannot listen on ${HOST}:${port}`);
  const protocols = { PLAINTEXT: 'PLAINTEXT', CONTROLLER: 'PLAINTEXT', ...listeners };
  const places = [];
  for (let id = 1; id <= nodeCount; id++) {
    const addresses = {};
    for (const name of Object.keys(protocols)) addresses[name] = `${HOST}:${await freePort()}`;
    places.push({ id, addresses });
  }
  if (port) places[0].addresses.PLAINTEXT = `${HOST}:${port}`;

  const shared = {
    ...defaultProperties(nodeCount),
    'listener.security.protocol.map': pairs(protocols, ':', ','),
    'controller.quorum.voters': places.map(({ id, addresses }) => `${id}@${addresses.CONTROLLER}`),
    ...properties,
  };
  const folder = mkdtempSync(join(tmpdir(), 'volstate-kafka-'));
  const nodes = places.map((place) =>
    createNode({ ...place, folder, properties: shared, jvmOptions, signal }),
  );
  async function stop() {
    await Promise.all(nodes.map((node) => node.kill()));
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }

  try {
    const clusterId = `--cluster-id=${randomBytes(16).toString('base64url')}`;
    await Promise.all(nodes.map((node) => node.format([clusterId, ...formatArguments])));
    await Promise.all(nodes.map((node) => node.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  return { address: nodes.map((node) => node.address).join(','), nodes, stop };
}
