// Runs classes of Apache Kafka, whose jars Maven fetches the first time.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const KAFKA_VERSION = process.env.VOLSTATE_KAFKA_VERSION || '4.4.0';
export const CACHE = fileURLToPath(new URL('../../.cache/kafka', import.meta.url));

const OLDEST_JAVA = 17;
const POM = fileURLToPath(new URL('pom.xml', import.meta.url));
const JAVA = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java';
const TOOL_TIMEOUT_MS = 180_000;

/** For a quick start on few cores, at the cost of peak speed. */
const JVM_OPTIONS = [
  '-Xms128m',
  '-Xmx768m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:-UsePerfData',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
];

function requireJava() {
  const { stderr } = spawnSync(JAVA, ['-version'], { encoding: 'utf8' });
  const version = /version "([^"]+)"/.exec(stderr ?? '')?.[1];
  if (Number.parseInt(version, 10) >= OLDEST_JAVA) return;
  throw new Error(
    `Apache Kafka needs Java ${OLDEST_JAVA} or newer, and ${JAVA} ${version ? `is ${version}` : 'was not found'}. ` +
      'Install a JDK and Maven: `apt-get install default-jdk-headless maven`, or `brew install maven`.',
  );
}

function fetchJars(listFile) {
  mkdirSync(CACHE, { recursive: true });
  const partial = `${listFile}.${process.pid}`;
  const { error, status, stdout } = spawnSync(
    'mvn',
    [
      '--batch-mode',
      '--quiet',
      `--file=${POM}`,
      `-Dkafka.version=${KAFKA_VERSION}`,
      `-Dmdep.outputFile=${partial}`,
      'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath',
    ],
    { encoding: 'utf8' },
  );
  if (error) {
    throw new Error(
      'Maven fetches Apache Kafka, and mvn was not found. ' +
        'Install it: `apt-get install maven`, or `brew install maven`.',
    );
  }
  if (status !== 0) throw new Error(`Maven could not fetch Kafka ${KAFKA_VERSION}:\n${stdout}`);
  renameSync(partial, listFile);
}

function resolveClassPath() {
  requireJava();
  const listFile = join(CACHE, `${KAFKA_VERSION}.classpath`);
  const read = () => readFileSync(listFile, 'utf8').trim();
  if (!existsSync(listFile) || !read().split(delimiter).every(existsSync)) fetchJars(listFile);
  return read();
}

let classPath;

function javaArguments(mainClass, args, jvmOptions) {
  classPath ??= resolveClassPath();
  return [...JVM_OPTIONS, ...jvmOptions, '-cp', classPath, mainClass, ...args];
}

/** Starts a class, or a .java file, with Kafka on the class path. */
export function spawnJava(mainClass, args, { jvmOptions = [], ...options } = {}) {
  return spawn(JAVA, javaArguments(mainClass, args, jvmOptions), options);
}

/** Runs a tool to its end and gives its stdout. Rejects, with its stderr, if it fails. */
export async function runJava(mainClass, args, { jvmOptions = [], input, signal } = {}) {
  const running = promisify(execFile)(JAVA, javaArguments(mainClass, args, jvmOptions), {
    timeout: TOOL_TIMEOUT_MS,
    killSignal: 'SIGKILL',
    signal,
  });
  // A tool that fails before it reads its input closes the pipe. Its exit code tells why.
  running.child.stdin.on('error', () => {}).end(input);
  try {
    return (await running).stdout;
  } catch ({ code, stdout, stderr }) {
    throw new Error(`${mainClass} failed (${code}):\n${stderr}${stdout}`);
  }
}
