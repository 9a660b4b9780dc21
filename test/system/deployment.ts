import { writeFileSync } from 'node:fs';
import type { ConfigInput } from '../../schemas/config.js';
import type { Fact } from '../../schemas/fact.js';
import { openStoreReadOnly } from '../../services/store/open.js';
import { type Served, scratch, serve, until } from '../pipeline/program.js';
import type { Broker } from './broker.js';

/** One set of topics, groups and store, on which `serve` can be started again and again. */
export async function deploy(
  broker: Broker,
  settings: ConfigInput = {},
  { latenessMs = 2000, inputSettings = {} } = {},
) {
  const names = await broker.names(inputSettings);
  const [store, config] = [scratch('volstate.db'), scratch('volstate.yaml')];
  writeFileSync(
    config,
    JSON.stringify({
      time: { lateness: `${latenessMs}ms` },
      ...settings,
      // The least that Kafka allows by default. A killed instance holds up the next for so long.
      kafka: { sessionTimeout: '6s', deadLetterTopic: names.deadLetters, ...settings.kafka },
    }),
  );
  const flags = [
    ...['--kafka', broker.address, '--topic', names.inputs.join(','), '--group', names.group],
    ...['--facts-topic', names.facts, '--findings-topic', names.findings],
    ...['--store', store, '--config', config],
  ];

  async function stored() {
    const reader = await openStoreReadOnly(store);
    return reader
      .atomically(async (snapshot) => {
        const partitions: Fact[][] = [];
        for (const partition of (await snapshot.offsets()).keys()) {
          const facts = [];
          for await (const { body } of snapshot.facts(partition)) facts.push(JSON.parse(body));
          partitions.push(facts);
        }
        return { partitions, undelivered: (await snapshot.undelivered('kafka', 1)).length };
      })
      .finally(() => reader.close());
  }

  /** Whether every input was marked caught up well after `since` and after the last record. */
  function markedPast(facts: Fact[], since: number) {
    const records = facts.filter((fact) => fact.kind !== 'CaughtUp');
    const lastAt = records.reduce((last, fact) => Math.max(last, fact.receivedAt ?? 0), since);
    const marks = facts
      .filter((fact) => fact.kind === 'CaughtUp')
      .filter((mark) => mark.at > lastAt + 2 * latenessMs);
    return marks[0]?.inputs.every((input) => marks.some((mark) => mark.caughtUp.includes(input)));
  }

  return {
    ...names,
    store,
    flags,
    start: (...more: string[]) => serve(...flags, ...more),
    /** Waits until all that was produced so far has been judged and its findings published. */
    async settle(served: Served) {
      const since = Date.now();
      await until(
        () => `serve to catch up:\n${served.output.stderr}`,
        async () => {
          served.assertRunning();
          const { partitions, undelivered } = await stored();
          const marked = partitions.every((facts) => markedPast(facts, since));
          return partitions.length > 0 && marked && undelivered === 0;
        },
      );
    },
    async storedMarks() {
      return (await stored()).partitions.flat().filter((fact) => fact.kind === 'CaughtUp');
    },
    async storedRecordFacts() {
      return (await stored()).partitions.flat().filter((fact) => fact.kind !== 'CaughtUp');
    },
  };
}
export type Deployment = Awaited<ReturnType<typeof deploy>>;
