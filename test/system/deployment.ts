import { writeFileSync } from 'node:fs';
import type { ConfigInput } from '../../schemas/config.js';
import type { Fact } from '../../schemas/fact.js';
import { openStoreReadOnly } from '../../services/store/open.js';
import { type Served, scratch, serve } from '../pipeline/program.js';
import type { Broker } from './broker.js';
import { factsOn, settle } from './settle.js';

/** One set of topics, groups and store, on which `serve` can be started again and again. */
export async function deploy(
  broker: Broker,
  settings: ConfigInput = {},
  { latenessMs = 2000, inputSettings = {}, store = scratch('volstate.db') } = {},
) {
  const names = await broker.names(inputSettings);
  const config = scratch('volstate.yaml');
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

  async function storedFacts() {
    const reader = await openStoreReadOnly(store);
    return reader
      .atomically(async (snapshot) => {
        const facts: Fact[] = [];
        for (const partition of (await snapshot.offsets()).keys()) {
          for await (const { body } of snapshot.facts(partition)) facts.push(JSON.parse(body));
        }
        return facts;
      })
      .finally(() => reader.close());
  }

  return {
    ...names,
    store,
    flags,
    start: (...more: string[]) => serve(...flags, ...more),
    settle: (served: Served) =>
      settle({ broker, factsTopic: names.facts, store, latenessMs }, [served]),
    marks: () =>
      factsOn(broker, names.facts)
        .map(({ fact }) => fact)
        .filter((fact) => fact.kind === 'CaughtUp'),
    storedFacts,
    storedRecordFacts: async () =>
      (await storedFacts()).filter(({ kind }) => kind !== 'CaughtUp' && kind !== 'Gap'),
  };
}
export type Deployment = Awaited<ReturnType<typeof deploy>>;
