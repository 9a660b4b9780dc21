import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '../../infra/kafka/cluster.js';
import { CACHE, KAFKA_VERSION } from '../../infra/kafka/java.js';

export const PARTITIONS = 4;

/** Kafka's defaults would have the tests wait longer for the same result. */
const HURRIED = {
  'num.partitions': PARTITIONS,
  'group.min.session.timeout.ms': 2000,
  'broker.heartbeat.interval.ms': 500,
  'broker.session.timeout.ms': 4000,
  'log.cleaner.backoff.ms': 200,
  'log.initial.task.delay.ms': 0,
  'log.retention.check.interval.ms': 500,
};

/** The classes that a broker loads, ready to map. It halves the work of a start. */
const CLASS_ARCHIVE = join(CACHE, `${KAFKA_VERSION}.jsa`);

/** Java writes the archive as a broker shuts down, and ignores one that another Java wrote. */
export async function archiveClasses() {
  if (existsSync(CLASS_ARCHIVE)) return;
  const partial = `${CLASS_ARCHIVE}.${process.pid}`;
  const { nodes, stop } = await startCluster({
    jvmOptions: [`-XX:ArchiveClassesAtExit=${partial}`],
  });
  await nodes[0].shutDown();
  await stop();
  if (existsSync(partial)) renameSync(partial, CLASS_ARCHIVE);
}

/** @type {typeof startCluster} */
export const startHurriedCluster = ({ properties, jvmOptions = [], ...options } = {}) =>
  startCluster({
    ...options,
    properties: { ...HURRIED, ...properties },
    jvmOptions: [`-XX:SharedArchiveFile=${CLASS_ARCHIVE}`, ...jvmOptions],
  });
