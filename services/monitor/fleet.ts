import type { MonitorConfig } from '../../schemas/config.js';
import { type ClusterRemoval, EVERY_CLUSTER, type Fact } from '../../schemas/fact.js';
import type { NotJudged } from '../../schemas/finding.js';
import { ClusterExpiry } from './cluster-expiry.js';
import { Faults, MonitorFault, type SetAside } from './faults.js';
import { resolveFinding } from './findings.js';
import { Monitor } from './monitor.js';
import { notJudged } from './not-judged.js';
import type { Observer } from './observer.js';
import { RestoredRows } from './restored-rows.js';
import type { ClusterState, FindingChange } from './state.js';
import { changedRows, type StateRow, Table, type Tables } from './table.js';
import type { Timing } from './timings.js';

export type { FindingChange, StateRow };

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
    rows?: Iterable<StateRow> | RestoredRows,
    private readonly observers: readonly Observer[] = [],
  ) {
    this.isStored = rows !== undefined;
    this.expiry = new ClusterExpiry(config.time);
    const { inputs, quiet } = this.expiry;
    this.tables = { faults: this.faults.table, ids: this.ids, inputs, quiet };
    const restored = rows instanceof RestoredRows ? rows : new RestoredRows().add(rows ?? []);
    for (const [table, record] of restored.ofFleet) this.tables[table]?.put(record);
    this.trackChanges(this.tables);
    for (const [cluster, records] of restored.byCluster) this.add(cluster, records);
  }

  private trackChanges(tables: Tables, replaced?: Tables): void {
    if (!this.isStored) return;
    for (const [name, table] of Object.entries(tables))
      table.trackChanges(replaced?.[name]?.takeChanges().map(([key]) => key));
  }

  private add(cluster: string, rows?: Iterable<[string, unknown]>): Monitor {
    const monitor = new Monitor(cluster, this.config, rows);
    const { state } = monitor;
    state.observers = this.observers;
    this.trackChanges(state.tables, this.emptied.get(cluster));
    if (!rows) state.meta.nextId = this.ids.get('ids')?.nextId ?? state.meta.nextId;
    this.emptied.delete(cluster);
    this.monitors.set(cluster, monitor);
    return monitor;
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
    if (fact.kind === 'ClusterRemoval') return this.remove(fact.cluster);
    if (fact.cluster !== EVERY_CLUSTER) {
      this.expiry.reset(fact.cluster);
      return this.applyTo(fact.cluster, fact, offset, setAside);
    }
    const clusters = [...this.monitors.keys()].sort();
    const changes = clusters.flatMap((name) => this.applyTo(name, fact, offset, setAside));
    const expired = fact.kind === 'CaughtUp' ? this.expiry.advance(fact, clusters) : [];
    return changes.concat(expired.flatMap((name) => this.remove(name)));
  }

  private applyTo(
    cluster: string,
    fact: Fact,
    offset: number | undefined,
    setAside: readonly SetAside[] | undefined,
  ): FindingChange[] {
    const { faults } = this;
    const monitor = this.monitors.get(cluster) ?? this.add(cluster);
    const { state } = monitor;
    if (faults.canStartAfresh(state, fact))
      return this.remove(cluster).concat(this.applyTo(cluster, fact, offset, setAside));
    faults.forgetIfOver(state, fact);
    const own = setAside?.find((each) => each.cluster === cluster);
    if (own) faults.note(state, fact, own);
    if (own?.fact || faults.isHalted(cluster)) {
      state.tables.cluster.noteChange(state.meta);
      return state.outbox.splice(0);
    }
    try {
      const step = (): FindingChange[] =>
        monitor.apply(fact, fact.cluster === cluster ? offset : undefined);
      // The end of a list judges every volume, whether or not it has changed.
      return own?.volumes ? state.tables.volumes.passingOver(own.volumes, step) : step();
    } catch (cause) {
      throw new MonitorFault(cluster, offset, cause);
    }
  }

  /** Ends the cluster's findings and drops its state. Its next fact, if any, starts it afresh. */
  private remove(cluster: string): FindingChange[] {
    const state = this.monitors.get(cluster)?.state;
    if (!state) return [];
    const { tables, meta } = state;
    for (const id of [...tables.findings.values()].map(({ finding }) => finding.id).sort())
      resolveFinding(state, id, 'expired', state.now);
    for (const volume of tables.volumes.values())
      for (const observer of this.observers) observer.forgot?.(state, volume);
    for (const table of Object.values(tables)) table.clear();
    this.ids.put({ nextId: Math.max(meta.nextId, this.ids.get('ids')?.nextId ?? 0) });
    this.faults.table.delete(cluster);
    this.expiry.reset(cluster);
    this.monitors.delete(cluster);
    if (this.isStored) this.emptied.set(cluster, tables);
    return state.outbox;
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
    for (const [cluster, { state }] of this.monitors) yield* changedRows(cluster, state.tables);
  }

  /** The steps that ended since the last call. */
  takeTimings(): Timing[] {
    return this.states().flatMap(({ timings }) => timings.splice(0));
  }

  /** Each cluster's state, to be read and not changed. */
  states(): ClusterState[] {
    return [...this.monitors.values()].map(({ state }) => state);
  }

  /** The rules that the facts so far could not have shown in some cluster. */
  notJudged(): NotJudged[] {
    return notJudged(this.states());
  }
}
