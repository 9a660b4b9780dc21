import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import type { CaughtUp } from '../../schemas/fact.js';
import { openStoreReadOnly } from '../../services/store/open.js';
import { readRecording, type Served, scratch, serve, until } from '../pipeline/program.js';
import { open } from '../store/commits.js';
import { type Broker, GIVEN_BROKERS, PARTITIONS } from './broker.js';

const LATENESS_MS = 1000;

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
  { store = scratch('volstate.db'), retention = '7d', outputs = {} } = {},
) {
  const group = `volstate-test-${randomUUID()}`;
  const topics = ['input', 'facts', 'findings', 'dead'].map((name) => `${group}.${name}`);
  await broker.createTopics(topics);
  // Apache Kafka refuses less than 6 s by default.
  const sessionTimeoutMs = broker.address === GIVEN_BROKERS ? 6000 : 2000;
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

  /** Waits until all that was produced so far has been judged and its findings published. */
  async function settle(served: Served) {
    const reader = await open(store, openStoreReadOnly);
    const offsets = await reader.offsets();
    const marks = new Map<number, CaughtUp[]>();
    let lastAt = Date.now();
    const isMarkedPast = (own: CaughtUp[]) => {
      const late = own.filter(({ at }) => at > lastAt + 2 * LATENESS_MS);
      return new Set(late.flatMap(({ caughtUp }) => caughtUp)).size === PARTITIONS;
    };
    await untilServed(served, 'serve to catch up', async () => {
      for (let partition = 0; partition < PARTITIONS; partition++) {
        for await (const { offset, body } of reader.facts(partition, offsets.get(partition))) {
          offsets.set(partition, offset + 1);
          const fact = JSON.parse(body);
          if (fact.kind !== 'CaughtUp') lastAt = Math.max(lastAt, fact.receivedAt);
          else marks.set(partition, [...(marks.get(partition) ?? []), fact]);
        }
      }
      if ([...marks.values()].filter(isMarkedPast).length < PARTITIONS) return false;
      return (await reader.undelivered('kafka', 1)).length === 0;
    });
  }

  return {
    broker,
    sessionTimeoutMs,
    store,
    input,
    factsTopic,
    findingsTopic,
    settle,
    start: () => serve('--config', config),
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
