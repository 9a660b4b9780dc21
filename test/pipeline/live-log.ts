import { configSchema } from '../../schemas/config.js';
import { encodeFindings } from '../../services/program/report.js';
import { PartitionMonitor } from '../../services/server/pipeline/partition-monitor.js';
import { readClusters } from '../../services/store/queries.js';
import { IN_MEMORY, openStore } from '../../services/store/sqlite.js';
import { liveFactsOf } from '../store/recorded-log.js';

const stalled = liveFactsOf('stage-fails');
export const START = stalled[0].at;
export const END = stalled.at(-1).at;

/** A live cluster whose one volume ends in an open mount-stalled. */
export const stalledCluster = (cluster: string, shiftMs = 0) =>
  liveFactsOf('stage-fails')
    .map((fact) => ({ ...fact, cluster }))
    .map((fact) =>
      JSON.parse(JSON.stringify(fact), (key, value) =>
        /^at$|At$/.test(key) && typeof value === 'number' ? value + shiftMs : value,
      ),
    );

export const envelope = (cluster: string, at: number, source = 'watch') =>
  ({ v: 1, cluster, source, at, receivedAt: at }) as const;

const every = (stepMs: number, from: number, to: number) =>
  Array.from({ length: Math.floor((to - from) / stepMs) }, (_, step) => from + (step + 1) * stepMs);

export const heartbeats = (cluster: string, from: number, to: number) =>
  every(10_000, from, to).map((at) => ({ ...envelope(cluster, at), kind: 'Heartbeat' }));

export const mark = (at: number, caughtUp = ['in/0'], inputs = caughtUp) => ({
  ...envelope('*', at, 'ingest'),
  ...{ kind: 'CaughtUp', inputs, caughtUp },
});

export const marks = (from: number, to: number, stepMs = 1000) =>
  every(stepMs, from, to).map((at) => mark(at));

export const inOrder = (...facts) => facts.flat().sort((a, b) => a.receivedAt - b.receivedAt);

export const newStore = () => openStore(IN_MEMORY);

export const monitorOn = (store, { config = {}, ...options } = {}) =>
  new PartitionMonitor(0, {
    store,
    config: configSchema.parse(config),
    sinks: ['s'],
    onUnreadable() {},
    ...options,
  });

export async function appendEach(monitor, entries) {
  for (const entry of entries) await monitor.append([entry]);
}

export const outcomeOf = async (store) => ({
  findings: encodeFindings(await store.findings()),
  outbox: await store.undelivered('s', 1000),
});

export const openRules = async (store, cluster: string) =>
  (await store.findings({ cluster, status: 'open' })).map(({ rule }) => rule).sort();

export const clustersOf = (store) => store.read(readClusters);
