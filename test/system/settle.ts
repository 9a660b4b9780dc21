// Knowing when `serve` has nothing left to do.
import { setTimeout as sleep } from 'node:timers/promises';
import { type CaughtUp, EVERY_CLUSTER, type Fact } from '../../schemas/fact.js';
import { JUMP_AHEAD_LASTS_MS, MAX_SKEW_MS } from '../../services/monitor/sources/wall-time.js';
import { openStoreReadOnly } from '../../services/store/open.js';
import { PATIENCE_MS, type Served, until } from '../pipeline/program.js';
import type { Broker } from './broker.js';
import { metricsOf, sumIn } from './kafka-support.js';

interface Pipeline {
  broker: Broker;
  factsTopic: string;
  store: string;
  latenessMs: number;
}

export const factsOn = (broker: Broker, factsTopic: string) =>
  broker.consume(factsTopic).map(({ partition, offset, value }) => ({
    partition,
    offset,
    fact: JSON.parse(value) as Fact,
  }));

type Entries = ReturnType<typeof factsOn>;

/**
 * The offset by which every input had been marked as read for `waitMs` past `lastAt`. The first
 * mark after a restart or a rebalance holds the clock as a record does, so the wait begins anew.
 * With `jumpWaitMs`, it lasts that much longer after a pause in the marks that passes for a jump.
 */
function offsetMarkedPast(entries: Entries, lastAt: number, waitMs: number, jumpWaitMs: number) {
  const runs = new Map<string, { first: CaughtUp; newestAt: number; isDoubted: boolean }>();
  const read = new Set<string>();
  return entries.find(({ fact }) => {
    if (fact.kind !== 'CaughtUp') return false;
    for (const source of fact.caughtUp) {
      const run = runs.get(source) ?? { first: fact, newestAt: fact.at, isDoubted: false };
      runs.set(source, run);
      if (run.first.since !== fact.since) run.first = fact;
      run.isDoubted ||= fact.at - run.newestAt > MAX_SKEW_MS;
      run.isDoubted &&= fact.at - run.first.at < jumpWaitMs;
      run.newestAt = fact.at;
      const isPast = fact.at > Math.max(lastAt, run.first.receivedAt ?? 0) + waitMs;
      if (isPast && !run.isDoubted) read.add(source);
      else read.delete(source);
    }
    return fact.inputs.every((source) => read.has(source));
  })?.offset;
}

async function isSettled(pipeline: Pipeline, instances: Served[], since: number) {
  const { broker, factsTopic, store, latenessMs } = pipeline;
  const log = factsOn(broker, factsTopic);
  const records = log.filter(({ fact }) => fact.kind !== 'CaughtUp');
  const lastAt = records.reduce((last, { fact }) => Math.max(last, fact.receivedAt ?? 0), since);

  // Marks that change nothing are stored only now and then. The clocks show them at once.
  const pages = await Promise.all(instances.map(metricsOf));
  const clusters = new Set(records.map(({ fact }) => fact.cluster));
  clusters.delete(EVERY_CLUSTER);
  const haveClocksPassed = [...clusters].every((cluster) =>
    pages.some(
      (page) =>
        sumIn(page, 'volstate_clock_timestamp_seconds', [`"${cluster}"`]) * 1000 >
        lastAt + latenessMs,
    ),
  );
  const jumpWaitMs = haveClocksPassed ? 0 : JUMP_AHEAD_LASTS_MS;

  const reader = await openStoreReadOnly(store);
  try {
    const stored = await reader.offsets();
    const isStored = (partition: number, offset: number) => offset < (stored.get(partition) ?? 0);
    const isCommitted = (partition: number) => {
      const entries = log.filter((entry) => entry.partition === partition);
      const offset = offsetMarkedPast(entries, lastAt, 2 * latenessMs, jumpWaitMs);
      return offset !== undefined && (haveClocksPassed || isStored(partition, offset));
    };
    return (
      records.every(({ partition, offset }) => isStored(partition, offset)) &&
      broker.partitionsOf(factsTopic).every((_, partition) => isCommitted(partition)) &&
      (await reader.undelivered('kafka', 1)).length === 0
    );
  } finally {
    await reader.close();
  }
}

/** Waits until all that was produced so far has been reconciled and its findings published. */
export async function settle(pipeline: Pipeline, instances: Served[]) {
  const since = Date.now();
  // It cannot be sooner, and each look reads the whole topic.
  await sleep(2 * pipeline.latenessMs);
  await until(
    () => `serve to catch up:\n${instances.map(({ output }) => output.stderr).join('\n')}`,
    async () => {
      for (const served of instances) served.assertRunning();
      return (await isSettled(pipeline, instances, since)) || sleep(700);
    },
    // An outage looks like a clock that jumped ahead, which the monitor is slow to believe.
    PATIENCE_MS + JUMP_AHEAD_LASTS_MS,
  );
}
