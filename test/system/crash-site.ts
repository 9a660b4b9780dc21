import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { ingestRecord } from '../../services/ingest/record.js';
import { readRecording, type Served, scratch, serve, until } from '../pipeline/program.js';
import { type Broker, GIVEN_BROKERS } from './broker.js';
import { factsOn, settle } from './settle.js';

const LATENESS_MS = 1000;

const makesFacts = (record: string) =>
  ingestRecord(record, { source: 'input', cluster: 'default' }).facts.length > 0;

export const logged = (served: Served, message: string) =>
  served.output.stderr
    .split('\n')
    .filter((line) => line.includes(message))
    .map((line) => JSON.parse(line));

/** The facts partitions that the instance was last given. */
export const partitionsOf = (served: Served): number[] =>
  Object.values<number[]>(
    logged(served, 'joined the group').findLast(({ groupId }) => groupId.endsWith('.monitor'))
      ?.partitions ?? {},
  ).flat();

export const get = (served: Served, path: string) => fetch(new URL(path, served.url));

/** Polls while `served` runs, and shows its log on giving up. */
export const untilServed = <Result>(
  served: Served,
  what: string,
  probe: () => Result | Promise<Result>,
) =>
  until(
    () => `${what}:\n${served.output.stderr}`,
    () => {
      served.assertRunning();
      return probe();
    },
  );

/** Topics, a group and a store, on which instances come and go. */
export async function createSite(
  broker: Broker,
  { store = scratch('volstate.db'), retention = '7d', outputs = {}, isKilledOften = false } = {},
) {
  const group = `volstate-test-${randomUUID()}`;
  const topics = ['input', 'facts', 'findings', 'dead'].map((name) => `${group}.${name}`);
  await broker.createTopics(topics);
  // Each kill costs one session, but a busy machine can outlast a short one.
  // Apache Kafka refuses less than 6 s by default.
  const sessionTimeoutMs = isKilledOften && broker.address !== GIVEN_BROKERS ? 2000 : 6000;
  const [input, factsTopic, findingsTopic, deadLetterTopic] = topics;
  const kafka = {
    brokers: broker.address.split(','),
    topics: [input],
    factsTopic,
    findingsTopic,
    deadLetterTopic,
    group,
    sessionTimeout: `${sessionTimeoutMs}ms`,
  };
  const config = scratch('volstate.yaml');
  writeFileSync(
    config,
    JSON.stringify({
      ...outputs,
      kafka,
      store: { url: store, retention },
      time: { lateness: `${LATENESS_MS}ms` },
    }),
  );

  return {
    broker,
    sessionTimeoutMs,
    store,
    input,
    factsTopic,
    findingsTopic,
    settle: (...instances: Served[]) =>
      settle({ broker, factsTopic, store, latenessMs: LATENESS_MS }, instances),
    start: () => serve('--config', config),
    /** How far a recording got, which tells a loss before, in and after ingest apart. */
    trace(cluster: string) {
      const records = broker.consume(input).filter(({ key }) => key === cluster);
      const facts = factsOn(broker, factsTopic).filter(({ fact }) => fact.cluster === cluster);
      const ingested = new Set(facts.map(({ fact }) => fact.line));
      const lost = records.filter(
        ({ offset, value }) => makesFacts(value) && !ingested.has(offset),
      );
      const receipts = facts.map(({ fact }) => fact.receivedAt);
      const pausesMs = receipts.map((at, index) => at - (receipts[index - 1] ?? at));
      const isInOrder = [...ingested].every((line, index, all) => line >= (all[index - 1] ?? line));
      return [
        `${cluster}: the input topic has ${records.length} of ${readRecording(cluster).length} records`,
        `the facts topic lacks ${lost.length} of those`,
        `its facts are ${isInOrder ? 'in' : 'out of'} order`,
        `ingest paused for up to ${Math.max(0, ...pausesMs)} ms among them (lateness: ${LATENESS_MS} ms)`,
      ].join('; ');
    },
    /** Each recording is a cluster of its own. */
    produce(recordings: string[]) {
      const lines = recordings.flatMap((cluster) =>
        readRecording(cluster).map(
          (record) => `${cluster}\t${JSON.stringify({ ...record, cluster })}`,
        ),
      );
      broker.produce(input, lines);
    },
  };
}
export type Site = Awaited<ReturnType<typeof createSite>>;
