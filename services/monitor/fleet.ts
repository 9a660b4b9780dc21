import type { MonitorConfig } from '../../schemas/config.js';
import { EVERY_CLUSTER, type Fact } from '../../schemas/fact.js';
import type { NotJudged } from '../../schemas/finding.js';
import { Monitor } from './monitor.js';
import { notJudged } from './not-judged.js';
import type { Observer } from './observer.js';
import { RestoredRows } from './restored-rows.js';
import type { ClusterState, FindingChange } from './state.js';
import type { StateRow } from './table.js';
import type { Timing } from './timings.js';

export type { FindingChange, StateRow };

/** A monitor for each cluster in one log. */
export class Fleet {
  private readonly monitors = new Map<string, Monitor>();
  private readonly isStored: boolean;

  /** With `rows`, even none, it starts from that state and keeps track of its changes. */
  constructor(
    private readonly config: MonitorConfig,
    rows?: Iterable<StateRow> | RestoredRows,
    private readonly observers: readonly Observer[] = [],
  ) {
    this.isStored = rows !== undefined;
    const restored = rows instanceof RestoredRows ? rows : new RestoredRows().add(rows ?? []);
    for (const [cluster, records] of restored.byCluster) this.add(cluster, records);
  }

  private add(cluster: string, rows: Iterable<[string, unknown]>): Monitor {
    const monitor = new Monitor(cluster, this.config, rows);
    monitor.state.observers = this.observers;
    if (this.isStored)
      for (const table of Object.values(monitor.state.tables)) table.trackChanges();
    this.monitors.set(cluster, monitor);
    return monitor;
  }

  /** Takes in one fact, and returns the findings that changed. `offset` is for the observers. */
  apply(fact: Fact, offset?: number): FindingChange[] {
    if (fact.cluster === EVERY_CLUSTER) {
      return [...this.monitors.keys()]
        .sort()
        .flatMap((name) => this.monitors.get(name)?.apply(fact) ?? []);
    }
    return (this.monitors.get(fact.cluster) ?? this.add(fact.cluster, [])).apply(fact, offset);
  }

  /** Shows every volume to the observer as it stands. */
  showAll(observer: Observer): void {
    for (const monitor of this.monitors.values()) monitor.showAll(observer);
  }

  /** The rows that changed since the last call. Read them all before applying another fact. */
  *takeChanges(): Generator<StateRow> {
    for (const [cluster, { state }] of this.monitors) {
      for (const [table, records] of Object.entries(state.tables)) {
        for (const [key, row] of records.takeChanges()) {
          const value = row === undefined ? null : JSON.stringify(row);
          yield { cluster, table, key: String(key), value };
        }
      }
    }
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
