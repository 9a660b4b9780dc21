// Two instances of `serve` on one PostgreSQL, against one.
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { Partitioners } from 'kafkajs';
import { PARTITIONS, withBroker } from '../broker.js';
import { assertFindingsOfEach, linesFrom } from '../clusters.js';
import { timeOf } from '../inputs/copies.js';
import { watchStream } from '../inputs/watch.js';
import { grouped, medians, seconds, sum } from '../measure.js';
import { withPostgres } from '../postgres.js';
import { withSite } from '../site.js';

const POLL_MS = 200;
/** A cluster that is done early must not fall silent while the others are read. */
const CONFIG = { time: { silence: '1h' } };

/** A cluster for each partition of the facts topic, so that the instances have equal shares. */
function evenlySpreadClusters() {
  const partitionOf = Partitioners.DefaultPartitioner();
  const partitionMetadata = Array.from({ length: PARTITIONS }, () => ({}));
  const clusters = new Map();
  for (let serial = 0; clusters.size < PARTITIONS; serial++) {
    const key = `cluster-${serial}`;
    clusters.set(partitionOf({ partitionMetadata, message: { key } }), key);
  }
  return [...clusters.values()];
}

/** A rebalance must not fall within the measurement. */
async function untilAllHaveJoined({ kafka }, group, all) {
  const admin = kafka.admin();
  const haveJoined = async () => {
    const { groups } = await admin.describeGroups([`${group}.ingest`, `${group}.monitor`]);
    return groups.every(
      ({ state, members }) => state === 'Stable' && members.length === all.length,
    );
  };
  for (const served of all) await served.ready();
  await admin.connect();
  await all[0].until('the groups', haveJoined, POLL_MS).finally(() => admin.disconnect());
}

/** The running totals that show where the time goes. */
async function totalsOf(all, client) {
  const { rows } = await client.query('select sum(active_time) as ms from pg_stat_database');
  return {
    ms: performance.now(),
    serveCpuMs: sum(await Promise.all(all.map((served) => served.cpuMs()))),
    statementMs: Number(rows[0].ms),
    idleMs: sum(cpus().map(({ times }) => times.idle)),
  };
}

/** Waits until every cluster's stored clock is at `endAt`. Gives the share of looks that met a lock wait. */
async function untilReconciled(served, client, endAt) {
  const looks = [];
  const isReconciled = async () => {
    const { rowCount } = await client.query('select from pg_locks where not granted');
    looks.push(Number(rowCount > 0));
    const { clusters } = JSON.parse(await served.get('api/status'));
    return clusters.filter(({ clock }) => Date.parse(clock) >= endAt).length === PARTITIONS;
  };
  await served.until('the last heartbeat', isReconciled, POLL_MS);
  return sum(looks) / looks.length;
}

function run(options, broker, input, count) {
  const clusters = evenlySpreadClusters();
  const streams = clusters.map((cluster) => linesFrom(cluster, input));
  const endAt = timeOf(JSON.parse(readFileSync(input.path, 'utf8').trimEnd().split('\n').at(-1)));
  return withPostgres(({ url, client }) =>
    withSite(options, broker, CONFIG, async ({ serve, group }) => {
      const topic = await broker.newTopic();
      const all = Array.from({ length: count }, () => serve(topic, url));
      const [first, ...others] = all;
      await untilAllHaveJoined(broker, group, all);
      const before = await totalsOf(all, client);
      await Promise.all(streams.map((lines, partition) => broker.produce(topic, lines, partition)));
      const lockedShare = await untilReconciled(first, client, endAt);
      const after = await totalsOf(all, client);
      const findings = await first.findingsAfter(clusters.length * input.records, others);
      assertFindingsOfEach(clusters, findings, input);
      const spent = Object.entries(after).map(([name, total]) => [name, total - before[name]]);
      return { ...Object.fromEntries(spent), lockedShare };
    }),
  );
}

const percent = (share) => `${Math.round(100 * share)}%`;

const detailOf = ({ ms, serveCpuMs, statementMs, idleMs, lockedShare }) =>
  [
    seconds(ms),
    `cores idle ${percent(idleMs / ms / cpus().length)}`,
    `serve's CPU ${seconds(serveCpuMs)}`,
    `SQL ${seconds(statementMs)}`,
    `a lock awaited ${percent(lockedShare)} of the time`,
  ].join('; ');

export async function* instances(options) {
  const input = watchStream(options.scaled(1000));
  const records = PARTITIONS * input.records;
  const [one, two] = await withBroker(async (broker) => [
    await medians(options.runs, () => run(options, broker, input, 1)),
    await medians(options.runs, () => run(options, broker, input, 2)),
  ]);
  const what = `serve on PostgreSQL, ${grouped(records)} records of ${PARTITIONS} clusters`;
  yield {
    work: `${what}, one instance`,
    figure: records / one.ms,
    unit: 'thousand records a second',
    detail: detailOf(one),
  };
  yield {
    work: `${what}, two instances`,
    figure: one.ms / two.ms,
    unit: 'times the rate of one',
    detail: detailOf(two),
  };
}
