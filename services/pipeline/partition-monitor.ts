import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { MonitorConfig } from '../../schemas/config.js';
import type { Fact } from '../../schemas/fact.js';
import type { Finding } from '../../schemas/finding.js';
import { Journal } from '../history/journal.js';
import { statusOf } from '../history/status.js';
import { type FindingChange, Fleet } from '../monitor/fleet.js';
import type { Observer } from '../monitor/observer.js';
import { RestoredRows } from '../monitor/restored-rows.js';
import type { Delivery, LogEntry } from '../store/commit.js';
import type { Store } from '../store/store.js';
import { decodeFact, encodeConfig } from './encoding.js';
import { rebuildHistory } from './rebuild-history.js';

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

/** What the store holds for a partition, as of `nextOffset`. */
interface Loaded {
  fleet: Fleet;
  journal: Journal;
  nextOffset: number;
  /** Set until the first commit under a config that the store does not have in force. */
  newConfig?: string;
}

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
    const { fleet, journal, nextOffset: fromOffset, newConfig } = loaded;
    const fresh = entries.filter((entry) => entry.offset >= fromOffset);
    const nextOffset = (fresh.at(-1)?.offset ?? fromOffset - 1) + 1;
    if (nextOffset === fromOffset) {
      this.hold(loaded);
      return;
    }
    // Until the commit succeeds the fleet is ahead of the store, and must not be used again.
    this.loaded = undefined;
    const facts: LogEntry[] = [];
    const unreadable = new Map<number, string>();
    const findings = new Map<string, Finding>();
    const volumeIds = new Map<string, number>();
    const deliveries: Delivery[] = [];
    for (const { offset, body } of fresh) {
      const decoded = decodeFact(body);
      if ('unreadable' in decoded) {
        unreadable.set(offset, decoded.unreadable);
        continue;
      }
      facts.push({ offset, body });
      const changes = this.judge(fleet, decoded.fact, offset);
      for (const [ordinal, { change, finding, volumeId }] of changes.entries()) {
        findings.set(finding.id, finding);
        if (volumeId !== undefined) volumeIds.set(finding.id, volumeId);
        if (change === 'evidence') continue;
        for (const sink of this.options.sinks) {
          deliveries.push({ sink, offset, ordinal, change, finding });
        }
      }
    }
    await this.options.store.commit({
      partition: this.partition,
      fromOffset,
      nextOffset,
      config: newConfig,
      facts,
      state: fleet.takeChanges(),
      findings: [...findings.values()],
      volumeIds,
      deliveries,
      history: { volumes: journal.take(), clusters: fleet.states().map(statusOf) },
    });
    this.hold({ fleet, journal, nextOffset });
    for (const [offset, reason] of unreadable) this.options.onUnreadable(offset, reason);
  }

  private hold(loaded: Loaded): void {
    this.loaded = loaded;
    this.options.metrics?.follow(this.partition, loaded.fleet);
  }

  private judge(fleet: Fleet, fact: Fact, offset: number): FindingChange[] {
    try {
      return fleet.apply(fact, offset);
    } catch (cause) {
      const place = `partition ${this.partition}, offset ${offset}`;
      throw new MonitorFault(`the monitor failed on the fact at ${place}: ${cause}`, { cause });
    }
  }

  private load(): Promise<Loaded> {
    const { partition } = this;
    const config = encodeConfig(this.options.config);
    const journal = new Journal();
    const { observer } = this.options;
    return this.options.store.atomically(async (store) => {
      const rows = new RestoredRows();
      for await (const page of store.stateRows(partition)) {
        rows.add(page);
        // Joins, heartbeats and probes go on while a large state loads.
        await yieldToOthers();
      }
      if (rows.byCluster.size > 0 && !(await store.hasHistory(partition)))
        await rebuildHistory(store, partition);
      const fleet = new Fleet(
        this.options.config,
        rows,
        observer ? [journal, observer] : [journal],
      );
      if (observer) fleet.showAll(observer);
      return {
        fleet,
        journal,
        nextOffset: (await store.offsets()).get(partition) ?? 0,
        newConfig: (await store.configs(partition)).at(-1)?.body === config ? undefined : config,
      };
    });
  }
}
