import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Logger } from 'pino';
import { SECOND_MS } from '../../../schemas/duration.js';
import type { Fleet } from '../../monitor/index.js';
import { MonitorFault, RestoredRows, sizeOf } from '../../monitor/index.js';
import type { LogEntry } from '../../store/commit.js';
import {
  decodeConfig,
  decodeEntry,
  encodeConfig,
  isProgressMark,
  type LoggedFact,
  storedFacts,
} from '../../store/fact-log.js';
import type { Store } from '../../store/store.js';
import { rebuildHistory } from './rebuild-history.js';
import { endsTurn, type Fault, WorkingState, type WorkingStateOptions } from './working-state.js';

export interface MonitorOptions extends WorkingStateOptions {
  store: Store;
  onUnreadable(offset: number, reason: string): void;
  metrics?: {
    /** Shown the fleet after each commit. */
    follow(partition: number, fleet: Fleet | undefined): void;
    countSetAside(): void;
  };
  /** Told of each fact at which the monitor threw. */
  log?: Pick<Logger, 'error'>;
}

type Entry = LogEntry & LoggedFact;

/** The entries that follow the stored log, which ends at `fromOffset`. */
interface Run {
  fromOffset: number;
  entries: Entry[];
}

/** How far the store may lag an idle partition. The inspector calls two minutes behind. */
const MAX_IDLE_RUN_MS = 30 * SECOND_MS;
const MAX_IDLE_RUN_ENTRIES = 1000;

function isShortRunOfMarks(entries: Entry[]): boolean {
  const firstAt = entries[0]?.fact.receivedAt ?? 0;
  return (
    entries.length <= MAX_IDLE_RUN_ENTRIES &&
    entries.every(
      ({ fact }) =>
        isProgressMark(fact) &&
        fact.receivedAt !== undefined &&
        Math.abs(fact.receivedAt - firstAt) < MAX_IDLE_RUN_MS,
    )
  );
}

/** `unreadable` says, by offset, why an entry is no fact. */
async function decodeAll(
  entries: LogEntry[],
): Promise<{ readable: Entry[]; unreadable: Map<number, string> }> {
  const readable: Entry[] = [];
  const unreadable = new Map<number, string>();
  for (const entry of entries) {
    const { offset, body } = entry;
    const decoded = decodeEntry(body);
    if ('unreadable' in decoded) unreadable.set(offset, decoded.unreadable);
    else readable.push({ offset, body, fact: decoded.fact });
    if (endsTurn(offset)) await yieldToOthers();
  }
  return { readable, unreadable };
}

/** Monitors one partition of the fact log, and commits each run of facts with all that it caused. */
export class PartitionMonitor {
  /** What the stored log and the idle run have left behind. */
  private state: WorkingState | undefined;
  /** Marks that changed nothing but times. They wait for the next write, and outlast a failed one. */
  private idleRun: Run = { fromOffset: 0, entries: [] };

  constructor(
    private readonly partition: number,
    private readonly options: MonitorOptions,
  ) {}

  /** The first offset that has not been taken in. */
  async nextOffset(): Promise<number> {
    this.state ??= await this.load();
    return this.idleRunEnd;
  }

  private get idleRunEnd(): number {
    const { entries, fromOffset } = this.idleRun;
    return (entries.at(-1)?.offset ?? fromOffset - 1) + 1;
  }

  /** Gives the partition up. A later call starts from what the store holds then. */
  release(): void {
    this.idleRun = { fromOffset: 0, entries: [] };
    this.hold(undefined);
  }

  /** Entries come in offset order; those already taken in are passed over. One call at a time. */
  async append(entries: LogEntry[]): Promise<void> {
    let state = this.state ?? (await this.load());
    const fresh = entries.filter((entry) => entry.offset >= this.idleRunEnd);
    const last = fresh.at(-1);
    if (!last) {
      this.hold(state);
      return;
    }
    const { readable, unreadable } = await decodeAll(fresh);
    const run = { ...this.idleRun, entries: this.idleRun.entries.concat(readable) };
    // Until the write succeeds the state is ahead of the log, and must not be used again.
    this.state = undefined;
    const wasHalted = readable.filter(({ fact }) => state.fleet.isHalted(fact.cluster));
    try {
      for (const entry of readable) for (const _ of state.apply(entry)) await yieldToOthers();
    } catch (error) {
      if (!(error instanceof MonitorFault)) throw error;
      this.hold(undefined);
      state = await this.load(run, [...state.faults, { error }]);
    }
    if (unreadable.size === 0 && isShortRunOfMarks(run.entries) && state.hasOnlyNewTimes)
      this.idleRun = run;
    else await this.write(state, run, last.offset + 1);
    this.hold(state);
    this.countSetAside(wasHalted.filter(({ fact }) => state.fleet.isHalted(fact.cluster)).length);
    for (const [offset, reason] of unreadable) this.options.onUnreadable(offset, reason);
  }

  private hold(state: WorkingState | undefined): void {
    this.state = state;
    this.options.metrics?.follow(this.partition, state?.fleet);
  }

  private async write(state: WorkingState, run: Run, nextOffset: number): Promise<void> {
    const { partition } = this;
    const { store } = this.options;
    const { faults } = state;
    const append = { partition, fromOffset: run.fromOffset, nextOffset, facts: run.entries };
    await (state.canStayAhead
      ? store.append({ ...append, history: state.takeStatus() })
      : store.commit({ ...append, ...state.takeChanges() }));
    this.idleRun = { fromOffset: nextOffset, entries: [] };
    for (const fault of faults) this.report(fault, state.fleet);
  }

  private report({ error: { cluster, offset, cause }, setAside }: Fault, fleet: Fleet): void {
    const error = (cause instanceof Error && cause.stack) || String(cause);
    const isHalted = fleet.isHalted(cluster);
    this.options.log?.error(
      { cluster, partition: this.partition, offset, setAside, isHalted, error },
      'the monitor failed, and what made it fail is set aside',
    );
    this.countSetAside(setAside ? sizeOf(setAside) : 0);
  }

  private countSetAside(facts: number): void {
    for (let counted = 0; counted < facts; counted++) this.options.metrics?.countSetAside();
  }

  /** Applies the log and the run from the stored state, anew after each throw, until none is left. */
  private async load(run?: Run, known: Fault[] = []): Promise<WorkingState> {
    const { partition } = this;
    for (const faults = known; ; ) {
      try {
        return await this.options.store.atomically(async (store) => {
          const state = await this.storedState(store);
          const stateOffset = await store.stateOffset(partition);
          const endOffset = (await store.offsets()).get(partition) ?? 0;
          // If the log has moved, the write of a given run is fenced.
          if (!run && endOffset !== this.idleRun.fromOffset)
            this.idleRun = { fromOffset: endOffset, entries: [] };
          const unstored = (run ?? this.idleRun).entries.filter((e) => e.offset >= endOffset);
          for (const entries of [storedFacts(store, partition, stateOffset, endOffset), unstored]) {
            for await (const entry of entries) {
              const here = faults.filter(({ error }) => error.offset === entry.offset);
              if (here.length > 0) await state.applyDespite(here, entry);
              else for (const _ of state.apply(entry)) await yieldToOthers();
            }
          }
          return state;
        });
      } catch (error) {
        if (!(error instanceof MonitorFault)) throw error;
        faults.push({ error });
      }
    }
  }

  private async storedState(store: Store): Promise<WorkingState> {
    const { partition, options } = this;
    const { damage } = store;
    const rows = new RestoredRows();
    for await (const page of store.stateRows(partition)) {
      damage.guard('the state', () => rows.add(page));
      await yieldToOthers();
    }
    if (rows.byCluster.size > 0 && !(await store.hasHistory(partition)))
      await rebuildHistory(store, partition);
    const body = encodeConfig(options.config);
    const configs = await store.configs(partition);
    for (const stored of configs) damage.guard('a config', () => decodeConfig(stored.body));
    const newConfig = configs.at(-1)?.body === body ? undefined : body;
    const state = new WorkingState(options, newConfig);
    const turns = state.restore(rows);
    while (!damage.guard('the state', () => turns.next()).done) await yieldToOthers();
    try {
      if (options.observer) state.fleet.showAll(options.observer);
    } catch (error) {
      // Showing changes nothing, and a volume that was set aside must not stop the load.
      options.log?.error({ partition, error: String(error) }, 'could not show the stored volumes');
    }
    return state;
  }
}
