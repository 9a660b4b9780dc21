// `serve --kube`: the collector, ingest and the monitor in one process, with the store as the log.
import { SECOND_MS } from '../../../schemas/duration.js';
import { type CaughtUp, EVERY_CLUSTER, FACT_VERSION, type Fact } from '../../../schemas/fact.js';
import { Collector } from '../../collector/collector.js';
import { persist, reasonOf } from '../../collector/retry.js';
import { ingestRecord } from '../../ingest/record.js';
import { UnbrokenRun } from '../../kafka/progress.js';
import type { Job } from '../../program/jobs.js';
import { UserError } from '../../program/user-error.js';
import { FencedError } from '../../store/commit.js';
import { PartitionMonitor } from '../pipeline/partition-monitor.js';
import type { Service } from '../service.js';

const PARTITION = 0;
const INPUT = 'kube';
const MARK_INTERVAL_MS = 2 * SECOND_MS;

async function bindStore({ store, config: { cluster } }: Service): Promise<void> {
  await store.setOrigin({ kind: 'kube', name: cluster });
  const { kind, name } = (await store.origin()) ?? {};
  if (kind === 'files') throw store.refusal('the log of files, not of a live cluster');
  if (kind === 'kafka') throw store.refusal(`the log of the Kafka topic ${name}`);
  if (name !== cluster) throw store.refusal(`the log of the cluster ${name}, not ${cluster}`);
}

function caughtUp(at: number, since: number): CaughtUp {
  const envelope = { v: FACT_VERSION, cluster: EVERY_CLUSTER, source: 'ingest', at } as const;
  return {
    kind: 'CaughtUp',
    ...envelope,
    since,
    receivedAt: at,
    inputs: [INPUT],
    caughtUp: [INPUT],
  };
}

/** Appends the collector's records to the store's own log. */
class StoreSink {
  private readonly monitor: PartitionMonitor;
  private readonly run = new UnbrokenRun();
  private markDueAt = 0;

  constructor(
    private readonly service: Service,
    private nextOffset: number,
    private readonly signal: AbortSignal,
  ) {
    const { log } = service;
    const onUnreadable = (offset: number, reason: string): void =>
      log.warn({ offset, reason }, 'skipped a fact');
    this.monitor = new PartitionMonitor(PARTITION, { ...service, onUnreadable });
  }

  async write(lines: string[], isCaughtUp: boolean): Promise<boolean> {
    const receivedAt = Date.now();
    const facts = lines.flatMap((line) => this.ingest(line, receivedAt));
    const now = performance.now();
    // A mark ahead of waiting heartbeats would call the collector silent.
    if (isCaughtUp && now >= this.markDueAt) {
      facts.push(caughtUp(receivedAt, this.run.extendTo(receivedAt)));
      this.markDueAt = now + MARK_INTERVAL_MS;
    }
    return facts.length === 0 || this.append(facts);
  }

  private ingest(line: string, receivedAt: number): Fact[] {
    const { config, metrics, log } = this.service;
    const origin = { source: INPUT, cluster: config.cluster, receivedAt };
    const { facts, unreadable } = ingestRecord(line, origin);
    metrics.countRecord(unreadable ? 'unreadable' : 'recognised');
    if (unreadable) log.warn({ reason: unreadable }, 'skipped a record');
    return facts;
  }

  private append(facts: Fact[]): Promise<boolean> {
    const { store, log, setReady } = this.service;
    const entries = facts.map((fact) => ({
      offset: this.nextOffset++,
      body: JSON.stringify(fact),
    }));
    return persist('write to the store', { log, signal: this.signal }, async () => {
      try {
        await this.monitor.append(entries);
        setReady(true);
        return undefined;
      } catch (error) {
        setReady(false);
        if (error instanceof UserError) throw error;
        if (!(error instanceof FencedError)) return reasonOf(error);
        throw new UserError(
          `another serve writes to ${store.name}: --kube needs a store of its own`,
        );
      }
    });
  }
}

/** Checks the kubeconfig and the store, and returns the job that monitors the cluster. */
export async function openKube(service: Service): Promise<Job> {
  const { config, store, log, metrics } = service;
  const collector = await Collector.create(config, log);
  await bindStore(service);
  return async (signal) => {
    const sink = new StoreSink(service, (await store.offsets()).get(PARTITION) ?? 0, signal);
    try {
      await collector.run((lines, isCaughtUp) => sink.write(lines, isCaughtUp), signal);
    } finally {
      service.setReady(false);
      metrics.follow(PARTITION, undefined);
    }
  };
}
