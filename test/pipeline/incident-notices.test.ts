import { expect, test } from '@jest/globals';
import { readInputs } from '../../services/ingest/files.js';
import { subjectOf } from '../../services/store/outbox.js';
import { END, envelope, monitorOn, newStore, stalledCluster } from './live-log.js';
import { INCIDENTS, incidentPath } from './program.js';

const sinks = { sinks: ['kafka', 'pager'], incidentSinks: ['pager'] };
const entriesOf = (facts) => facts.map((fact, offset) => ({ offset, body: JSON.stringify(fact) }));

async function logOf(name: string) {
  const facts = [];
  const { batches } = readInputs([incidentPath(name)], { cluster: 'c', onUnreadable() {} });
  for await (const batch of batches) facts.push(...batch);
  return entriesOf(facts);
}

const noticesIn = async (store) =>
  (await store.undelivered('pager', 100))
    .filter(({ change }) => change !== 'incident.updated')
    .map((entry) => ({ change: entry.change, ...subjectOf(entry) }));

test.each(INCIDENTS)(
  '%s is told once, across restarts, while Kafka gets each finding',
  async (name) => {
    const [store, log] = [await newStore(), await logOf(name)];
    for (let start = 0; start < log.length; start += 10)
      await monitorOn(store, sinks).append(log.slice(start, start + 10));
    const findings = await store.findings();
    const { incident: id, status } = findings[0];
    expect(await noticesIn(store)).toMatchObject([
      { change: 'incident.raised', id, status: 'open' },
      ...(status === 'resolved' ? [{ change: 'incident.resolved', id, status }] : []),
    ]);
    const onKafka = await store.undelivered('kafka', 100);
    expect(onKafka.filter(({ change }) => change === 'raised')).toHaveLength(findings.length);
  },
);

test('the incidents of a cluster that is removed after a restart are resolved', async () => {
  const store = await newStore();
  const log = entriesOf([
    ...stalledCluster('c'),
    { ...envelope('c', END + 1), kind: 'ClusterRemoval' },
  ]);
  await monitorOn(store, sinks).append(log.slice(0, -1));
  await monitorOn(store, sinks).append(log);
  const [raised, ...rest] = await noticesIn(store);
  expect(rest).toMatchObject([{ change: 'incident.resolved', labels: raised.labels }]);
});
