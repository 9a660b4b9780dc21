import type { MonitorConfig } from '../../schemas/config.js';
import { type ClusterRemoval, EVERY_CLUSTER, type Fact } from '../../schemas/fact.js';
import type { Evidence, NotJudged } from '../../schemas/finding.js';
import { Cache, type Observer, type Timing } from './cache/cache.js';
import type { FindingChange } from './cache/open-findings.js';
import { RestoredRows } from './cache/rows.js';
import { changedRows, type StateRow, Table, type Tables } from './cache/table.js';
import { ClusterExpiry } from './cluster-expiry.js';
import { notUnderstood } from './error-messages.js';
import { Faults, MonitorFault, type SetAside } from './faults.js';
import { Monitor, runAtOnce, type Turns } from './monitor.js';
import { notJudged } from './sources/blind-spots.js';

/** A monitor for each cluster in one log. */
export class Fleet {
  private readonly monitors = new Map<string, Monitor>();
  /** The emptied tables of removed clusters, until the store has been told. */
  private readonly emptied = new Map<string, Tables>();
  private readonly faults = new Faults();
  private readonly expiry: ClusterExpiry;
  /** A removed cluster's history stays for a while, so its ids must not be given out again. */
  private readonly ids = new Table<string, { nextId: number }>(() => 'ids');
  /** What belongs to no one cluster's monitor. It is stored under `EVERY_CLUSTER`. */
  private readonly tables: Tables;
  private readonly isStored: boolean;

  /** With `rows`, even none, it starts from that state and keeps track of its changes. */
  constructor(
    private readonly config: MonitorConfig,
    rows?: Iterable<StateRow>,
    private readonly observers: readonly Observer[] = [],
  ) {
    this.isStored = rows !== undefined;
    this.expiry = new ClusterExpiry(config.time);
    const { inputs, quiet } = this.expiry;
    this.tables = { faults: this.faults.table, ids: this.ids, inputs, quiet };
    this.trackChanges(this.tables);
    if (rows) runAtOnce(this.restore(new RestoredRows().add(rows)));
  }

  /** For a fleet that was made with no rows. It takes these over. */
  *restore({ ofFleet, byCluster }: RestoredRows): Turns {
    for (const [table, rows = []] of Object.entries(ofFleet))
      for (const row of rows) this.tables[table]?.put(row);
    this.trackChanges(this.tables);
    for (const [cluster, rows] of byCluster) {
      const monitor = new Monitor(new Cache(cluster, this.config));
      const wasUpgraded = yield* monitor.restore(rows);
      const tables: Tables = this.add(monitor).cache.tables;
      for (const table of wasUpgraded ? Object.values(tables) : [])
        for (const [, row] of table.entries()) table.put(row);
    }
  }

  private trackChanges(tables: Tables, replaced?: Tables): void {
    if (!this.isStored) return;
    for (const [name, table] of Object.entries(tables))
      table.trackChanges(replaced?.[name]?.takeChanges().map(([key]) => key));
  }

  private add(monitor: Monitor): Monitor {
    const { cache } = monitor;
    cache.observers = this.observers;
    this.trackChanges(cache.tables, this.emptied.get(cache.cluster));
    this.emptied.delete(cache.cluster);
    this.monitors.set(cache.cluster, monitor);
    return monitor;
  }

  private monitorOf(cluster: string): Monitor {
    const known = this.monitors.get(cluster);
    if (known) return known;
    const cache = new Cache(cluster, this.config);
    cache.meta.nextId = this.ids.get('ids')?.nextId ?? cache.meta.nextId;
    return this.add(new Monitor(cache));
  }

  /**
   * Takes in one fact, and returns the findings that changed. `offset` is for the observers.
   * After a `MonitorFault` the fleet must not be used again.
   */
  apply(
    fact: Fact | ClusterRemoval,
    offset?: number,
    setAside?: readonly SetAside[],
  ): FindingChange[] {
    return runAtOnce(this.applyInTurns(fact, offset, setAside));
  }

  /** The end of a large list is seconds of work. Between turns, the fleet must not be changed. */
  *applyInTurns(
    fact: Fact | ClusterRemoval,
    offset?: number,
    setAside?: readonly SetAside[],
  ): Turns<FindingChange[]> {
    if (fact.kind === 'ClusterRemoval') return this.remove(fact.cluster);
    if (fact.cluster !== EVERY_CLUSTER) {
      this.expiry.reset(fact.cluster);
      return yield* this.applyTo(fact.cluster, fact, offset, setAside);
    }
    const clusters = [...this.monitors.keys()].sort();
    const changes: FindingChange[][] = [];
    for (const name of clusters) changes.push(yield* this.applyTo(name, fact, offset, setAside));
    const expired = fact.kind === 'CaughtUp' ? this.expiry.advance(fact, clusters) : [];
    return changes.flat().concat(expired.flatMap((name) => this.remove(name)));
  }

  private *applyTo(
    cluster: string,
    fact: Fact,
    offset: number | undefined,
    setAside: readonly SetAside[] | undefined,
  ): Turns<FindingChange[]> {
    const { faults } = this;
    const monitor = this.monitorOf(cluster);
    const { cache } = monitor;
    if (faults.canStartAfresh(cache, fact))
      return this.remove(cluster).concat(yield* this.applyTo(cluster, fact, offset, setAside));
    faults.forgetIfOver(cache, fact);
    const own = setAside?.find((each) => each.cluster === cluster);
    if (own) faults.note(cache, fact, own);
    if (own?.fact || faults.isHalted(cluster)) return monitor.takeOutbox();
    // The end of a list steps every volume, whether or not it has changed.
    cache.tables.volumes.passOver(own?.volumes);
    try {
      return yield* monitor.apply(fact, fact.cluster === cluster ? offset : undefined);
    } catch (cause) {
      throw new MonitorFault(cluster, offset, cause);
    } finally {
      cache.tables.volumes.passOver(undefined);
    }
  }

  /** Ends the cluster's findings and drops its state. Its next fact, if any, starts it afresh. */
  private remove(cluster: string): FindingChange[] {
    const cache = this.monitors.get(cluster)?.cache;
    if (!cache) return [];
    const { tables, meta } = cache;
    for (const id of [...tables.findings.values()].map(({ finding }) => finding.id).sort())
      cache.findings.resolve(id, 'expired');
    const changes = cache.findings.take();
    for (const volume of tables.volumes.values())
      for (const observer of this.observers) observer.dropping?.(cache, volume);
    for (const table of Object.values(tables)) table.clear();
    this.ids.put({ nextId: Math.max(meta.nextId, this.ids.get('ids')?.nextId ?? 0) });
    this.faults.table.delete(cluster);
    this.expiry.reset(cluster);
    this.monitors.delete(cluster);
    if (this.isStored) this.emptied.set(cluster, tables);
    return changes;
  }

  /** Whether the cluster's facts are being set aside unread, because its monitor kept failing. */
  isHalted(cluster: string): boolean {
    return this.faults.isHalted(cluster);
  }

  /** Shows every volume to the observer as it stands. */
  showAll(observer: Observer): void {
    for (const monitor of this.monitors.values()) monitor.showAll(observer);
  }

  /** The clusters that have been removed since the changes were last taken, and are not back. */
  removedClusters(): string[] {
    return [...this.emptied.keys()];
  }

  /** The rows that changed since the last call. Read them all before applying another fact. */
  *takeChanges(): Generator<StateRow> {
    yield* changedRows(EVERY_CLUSTER, this.tables);
    for (const [cluster, tables] of this.emptied) yield* changedRows(cluster, tables);
    this.emptied.clear();
    for (const [cluster, { cache }] of this.monitors) yield* changedRows(cluster, cache.tables);
  }

  /** The steps that ended since the last call. */
  takeTimings(): Timing[] {
    return this.caches().flatMap(({ timings }) => timings.splice(0));
  }

  /** Each cluster's cache, to be read and not changed. */
  caches(): Cache[] {
    return [...this.monitors.values()].map(({ cache }) => cache);
  }

  /** The rules that the facts so far could not have shown in some cluster. */
  notJudged(): NotJudged[] {
    return notJudged(this.caches());
  }

  /** As `check` gives it: missing if all was understood. */
  notUnderstood(): Evidence[] | undefined {
    const all = this.caches().flatMap(notUnderstood);
    return all.length > 0 ? all : undefined;
  }
}
