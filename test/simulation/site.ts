// Instances of the production pipeline, on one SQLite store, Kafka in memory and virtual time.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { configSchema } from '../../schemas/config.js';
import { IngestStage } from '../../services/server/stages/ingest-stage.js';
import { KafkaPipeline } from '../../services/server/stages/pipeline.js';
import { openStore } from '../../services/store/sqlite.js';
import { Store } from '../../services/store/store.js';
import { Random } from '../../services/verify/simulator/random.js';
import { MemoryKafka } from './kafka.js';
import { Scheduler } from './scheduler.js';

export const INPUT = 'events';
export const START_AT = Date.UTC(2026, 0, 5);

/** A timer may fire late. Polling five times a second would be most of the simulation's work. */
const SHORTEST_PAUSE_MS = 1000;

const forEver = new Promise<never>(() => {});

/** One process. Each request to Kafka, each SQL statement and each pause is a place to die. */
export class Instance {
  isReady = false;
  isDead = false;
  /** What ended the pipeline, if anything did. */
  failure: Error | undefined;
  /** Kills the process at that many awaits from now. */
  killIn: { awaits: number; onDeath(): void } | undefined;
  readonly calls: [metric: string, ...labels: unknown[]][] = [];
  readonly logs: { level: string; msg: string }[] = [];
  private frozen: { since: number; until: number } | undefined;
  private diedAt = Infinity;
  private store: Store | undefined;

  constructor(
    private readonly site: Site,
    readonly machine: { clockErrorMs: number },
  ) {}

  get aliveAt() {
    const { now } = this.site.scheduler;
    return Math.min(this.diedAt, this.frozen && now < this.frozen.until ? this.frozen.since : now);
  }

  async start() {
    const { site } = this;
    const record = (level) => (fields, msg) => this.logs.push({ level, ...fields, msg });
    const service = {
      config: site.config,
      store: await this.openStore(),
      log: { info() {}, warn: record('warn'), error: record('error') },
      clock: {
        now: () => site.scheduler.now + this.machine.clockErrorMs,
        pause: (durationMs) => this.wait(Math.max(durationMs, SHORTEST_PAUSE_MS)),
      },
      metrics: {
        follow() {},
        setLag: (stage, topic, partition, lag) =>
          site.lags.set(`${stage} ${topic}/${partition}`, lag),
        ...Object.fromEntries(
          ['countRecord', 'countGap', 'countDelivery', 'countSetAside'].map((name) => [
            name,
            (...labels) => this.calls.push([name, ...labels]),
          ]),
        ),
      },
      sinks: [],
      setReady: (isReady) => Object.assign(this, { isReady }),
    };
    const broker = site.kafka.client(this);
    const pipeline = new KafkaPipeline(service, broker, new IngestStage({ ...service, broker }));
    // As a supervisor would, start again until the store answers.
    while (site.storeFault) await this.wait(SHORTEST_PAUSE_MS);
    pipeline
      .connect()
      .then(() => pipeline.run(new AbortController().signal))
      .catch((failure) => Object.assign(this, { failure }));
  }

  async wait(durationMs: number) {
    const { scheduler } = this.site;
    await scheduler.sleep(durationMs);
    while (this.frozen && scheduler.now < this.frozen.until)
      await scheduler.sleep(this.frozen.until - scheduler.now);
    await this.mayDie();
  }

  freeze(durationMs: number) {
    const { now } = this.site.scheduler;
    this.frozen = {
      since: this.aliveAt,
      until: Math.max(now + durationMs, this.frozen?.until ?? 0),
    };
  }

  /** Closing the connection rolls back the transaction that it was in. */
  kill() {
    if (this.isDead) return;
    this.diedAt = this.aliveAt;
    this.isDead = true;
    for (const [lock, holder] of this.site.locks) if (holder === this) this.site.locks.delete(lock);
    return this.store?.close();
  }

  private mayDie() {
    if (!this.isDead && this.killIn && --this.killIn.awaits <= 0) {
      this.kill();
      this.killIn.onDeath();
    }
    return this.isDead ? forEver : undefined;
  }

  private async openStore() {
    const { site } = this;
    this.store = await openStore(site.storePath);
    const { backend } = this.store;
    await sql`pragma synchronous = off`.execute(backend.db);
    const db = backend.db.withPlugin({
      transformQuery: ({ node }) => {
        const isWrite = node.kind !== 'SelectQueryNode';
        if (site.storeFault === 'down' || (site.storeFault === 'full' && isWrite))
          throw new Error(`the store is ${site.storeFault}`);
        return node;
      },
      transformResult: async ({ result }) => (await this.mayDie()) ?? result,
    });
    // Several instances share the file as they would share PostgreSQL, whose locks these are.
    const withLock = async (lock, work) => {
      if (site.locks.has(lock)) return false;
      site.locks.set(lock, this);
      await work().finally(() => site.locks.delete(lock));
      return true;
    };
    const store = new Store({ ...backend, db, withLock, isShared: site.instances.length > 1 });
    const commit = store.commit.bind(store);
    store.commit = async (changes) => {
      await commit(changes);
      site.deliveries.push(...changes.deliveries);
      await this.wait(1);
      if (site.storeFault === 'mute') throw new Error('the connection was lost after the commit');
    };
    return store;
  }
}

export class Site {
  readonly scheduler = new Scheduler(START_AT);
  readonly kafka: MemoryKafka;
  readonly config;
  readonly instances: Instance[] = [];
  readonly locks = new Map<string, Instance>();
  readonly lags = new Map<string, number | undefined>();
  /** All that was ever committed to the outbox. */
  readonly deliveries = [];
  /** `full` refuses writes. `mute` commits, and loses its answer. */
  storeFault: 'down' | 'full' | 'mute' | undefined;
  private readonly folder = mkdtempSync(join(tmpdir(), 'volstate-simulation-'));
  readonly storePath = join(this.folder, 'store.db');

  constructor(seed: number | string, settings = {}, instanceCount = 1) {
    this.kafka = new MemoryKafka(this.scheduler, new Random(`kafka ${seed}`));
    this.config = configSchema.parse({ ...settings, kafka: { topics: [INPUT] } });
    for (let index = 0; index < instanceCount; index++) {
      this.instances.push(new Instance(this, { clockErrorMs: 0 }));
      this.scheduler.after(index, () => this.instances[index].start());
    }
    const expire = () => {
      this.kafka.expireSessions();
      this.scheduler.after(5000, expire);
    };
    expire();
  }

  /** Replaces an instance with a new process on the same machine. */
  restart(index = 0) {
    const { machine, failure } = this.instances[index];
    this.instances[index].kill();
    this.instances[index] = Object.assign(new Instance(this, machine), { failure });
    this.instances[index].start();
  }

  async readStore(question) {
    const store = await openStore(this.storePath);
    return question(store).finally(() => store.close());
  }

  /** The values of a topic, a partition after another. */
  valuesOf(topic: string) {
    return this.kafka
      .partitions(topic)
      .flatMap(({ records }) => records.map(({ value }) => JSON.parse(value)));
  }

  async close() {
    for (const instance of this.instances) await instance.kill();
    rmSync(this.folder, { recursive: true });
  }
}
