import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { MonitorConfig } from '../../schemas/config.js';
import type { Fact } from '../../schemas/fact.js';
import { Journal } from '../history/journal.js';
import { Fleet } from '../monitor/fleet.js';
import type { Observer } from '../monitor/observer.js';
import { RestoredRows } from '../monitor/restored-rows.js';
import type { LogEntry } from '../store/commit.js';
import type { Store } from '../store/store.js';
import { decodeFact, encodeConfig } from './encoding.js';
import { rebuildHistory } from './rebuild-history.js';
import { storedFacts } from './replay.js';
import { WorkingState } from './working-state.js';

export interface MonitorOptions {
  store: Store;
  config: MonitorConfig;
  /** The sinks for which changes are put in the outbox. */
  sinks: readonly string[];
  onUnreadable(offset: number, reason: string): void;
  /** Shown the fleet after each commit. */
  metrics?: { follow(partition: number, fleet: Fleet | undefined): void };
  observer?: Observer;
}

/** The monitor threw on a valid fact. It is deterministic, so a retry cannot help. */
export class MonitorFault extends Error {
  override name = 'MonitorFault';
}

/** What the facts before `nextOffset` have left behind. */
interface Loaded {
  state: WorkingState;
  nextOffset: number;
}

/** Joins, heartbeats and probes go on between so many facts of a load. */
const FACTS_PER_TURN = 1000;

/** Judges one partition of the fact log, and commits each run of facts with all that it caused. */
export class PartitionMonitor {
  private loaded: Loaded | undefined;

  constructor(
    private readonly partition: number,
    private readonly options: MonitorOptions,
  ) {}

  /** The first offset that has not been stored. */
  async nextOffset(): Promise<number> {
    this.loaded ??= await this.load();
    return this.loaded.nextOffset;
  }

  /** Gives the partition up. A later call starts from what the store holds then. */
  release(): void {
    this.loaded = undefined;
    this.options.metrics?.follow(this.partition, undefined);
  }

  /** Entries come in offset order; those already stored are passed over. One call at a time. */
  async append(entries: LogEntry[]): Promise<void> {
    const loaded = this.loaded ?? (await this.load());
    const { state, nextOffset: fromOffset } = loaded;
    const fresh = entries.filter((entry) => entry.offset >= fromOffset);
    const nextOffset = (fresh.at(-1)?.offset ?? fromOffset - 1) + 1;
    if (nextOffset === fromOffset) {
      this.hold(loaded);
      return;
    }
    // Until the write succeeds the state is ahead of the log, and must not be used again.
    this.loaded = undefined;
    const facts: LogEntry[] = [];
    const unreadable = new Map<number, string>();
    for (const entry of fresh) {
      const decoded = decodeFact(entry.body);
      if ('unreadable' in decoded) unreadable.set(entry.offset, decoded.unreadable);
      else {
        facts.push(entry);
        this.judge(state, decoded.fact, entry.offset);
      }
    }
    const { store, onUnreadable } = this.options;
    const run = { partition: this.partition, fromOffset, nextOffset, facts };
    await (state.canStayAhead
      ? store.append({ ...run, history: state.status })
      : store.commit({ ...run, ...state.takeChanges() }));
    this.hold({ state, nextOffset });
    for (const [offset, reason] of unreadable) onUnreadable(offset, reason);
  }

  private hold(loaded: Loaded): void {
    this.loaded = loaded;
    this.options.metrics?.follow(this.partition, loaded.state.fleet);
  }

  private judge(state: WorkingState, fact: Fact, offset: number): void {
    try {
      state.apply(fact, offset);
    } catch (cause) {
      const place = `partition ${this.partition}, offset ${offset}`;
      throw new MonitorFault(`the monitor failed on the fact at ${place}: ${cause}`, { cause });
    }
  }

  private load(): Promise<Loaded> {
    const { partition } = this;
    return this.options.store.atomically(async (store) => {
      const state = await this.storedState(store);
      const stateOffset = await store.stateOffset(partition);
      const nextOffset = (await store.offsets()).get(partition) ?? 0;
      for await (const { offset, fact } of storedFacts(store, partition, stateOffset, nextOffset)) {
        this.judge(state, fact, offset);
        if (offset % FACTS_PER_TURN === 0) await yieldToOthers();
      }
      return { state, nextOffset };
    });
  }

  private async storedState(store: Store): Promise<WorkingState> {
    const { partition } = this;
    const { config, observer, sinks } = this.options;
    const rows = new RestoredRows();
    for await (const page of store.stateRows(partition)) {
      rows.add(page);
      await yieldToOthers();
    }
    if (rows.byCluster.size > 0 && !(await store.hasHistory(partition)))
      await rebuildHistory(store, partition);
    const journal = new Journal();
    const fleet = new Fleet(config, rows, observer ? [journal, observer] : [journal]);
    if (observer) fleet.showAll(observer);
    const body = encodeConfig(config);
    const isInForce = (await store.configs(partition)).at(-1)?.body === body;
    return new WorkingState(fleet, journal, sinks, isInForce ? undefined : body);
  }
}
