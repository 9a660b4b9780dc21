// A partition's monitors in memory, and what they have changed that the store does not have yet.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { MonitorConfig } from '../../../schemas/config.js';
import type { Finding } from '../../../schemas/finding.js';
import { Journal } from '../../inspector/history/journal.js';
import { type ClusterUpdate, statusOf } from '../../inspector/history/status.js';
import type {
  Cache,
  MonitorFault,
  Observer,
  RestoredRows,
  SetAside,
  Turns,
} from '../../monitor/index.js';
import { Fleet } from '../../monitor/index.js';
import type { Append, Commit, Delivery, IncidentDelivery, LogEntry } from '../../store/commit.js';
import { encodeAmended, isProgressMark, type LoggedFact } from '../../store/fact-log.js';
import type { History } from '../../store/write-history.js';
import { findCulprits } from './find-culprits.js';
import { IncidentNotices } from './incident-notices.js';

/** A restart takes these in again. The list of 100,000 mounted volumes has about 410,000. */
const MAX_FACTS_AHEAD_OF_STATE = 500_000;

/** Joins, heartbeats and probes go on between so many facts. */
const FACTS_PER_TURN = 1000;
export const endsTurn = (offset: number): boolean => (offset + 1) % FACTS_PER_TURN === 0;

type Changes = Omit<Commit, Exclude<keyof Append, 'history'>>;

export interface WorkingStateOptions {
  config: MonitorConfig;
  /** The sinks for which changes are put in the outbox. */
  sinks: readonly string[];
  /** Those of them that are told of incidents, in place of findings. */
  incidentSinks?: readonly string[];
  observer?: Observer;
}

/** A throw, and what gets past it, once that has been found. */
export interface Fault {
  error: MonitorFault;
  setAside?: SetAside;
}

const withoutTimes = (clusters: ClusterUpdate[]): string =>
  JSON.stringify(clusters, (key, value: unknown) =>
    key === 'clock' || key === 'heardUntil' ? value !== null : value,
  );

function hasFactsWaiting({ tables }: Cache): boolean {
  for (const { fact } of tables.inbox.values()) if (!isProgressMark(fact)) return true;
  return false;
}

export class WorkingState {
  readonly fleet: Fleet;
  /** Those that have been got past since the last commit. */
  faults: Fault[] = [];
  private readonly journal = new Journal();
  private findings = new Map<string, Finding>();
  private volumeIds = new Map<string, number>();
  private deliveries: Delivery[] = [];
  /** The place in the outbox of the next change. */
  private next = { offset: 0, ordinal: 0 };
  private notices: IncidentNotices | undefined;
  private amended: LogEntry[] = [];
  private factsAhead = 0;
  private hasFactsWaiting = false;
  private hasReconciled = false;
  private storedClocks = '';
  private storedStatus: string | undefined;

  /** `newConfig` is the config as text, if the store has another in force. */
  constructor(
    private readonly options: WorkingStateOptions,
    private newConfig: string | undefined,
  ) {
    const { config, observer } = options;
    const reconciled = (): void => {
      this.hasReconciled = true;
    };
    this.fleet = new Fleet(
      config,
      [],
      [this.journal, { reconciled }, ...(observer ? [observer] : [])],
    );
  }

  *restore(rows: RestoredRows): Turns {
    yield* this.fleet.restore(rows);
    this.storedClocks = this.clocks;
    if (!this.options.incidentSinks?.length) return;
    const open = this.fleet.caches().flatMap(({ findings }) => [...findings.table.values()]);
    this.notices = new IncidentNotices(open.map(({ finding }) => finding));
  }

  private get clocks(): string {
    return this.fleet
      .caches()
      .map(({ meta }) => meta.clock)
      .join();
  }

  *apply({ fact, offset, setAside }: LoggedFact): Turns {
    this.factsAhead++;
    const { sinks, incidentSinks } = this.options;
    const findingSinks = sinks.filter((sink) => !incidentSinks?.includes(sink));
    const changes = yield* this.fleet.applyInTurns(fact, offset, setAside);
    this.next = { offset, ordinal: 0 };
    for (const { change, finding, volumeId } of changes) {
      this.findings.set(finding.id, finding);
      if (volumeId !== undefined) this.volumeIds.set(finding.id, volumeId);
      if (change !== 'evidence') {
        for (const sink of findingSinks)
          this.deliveries.push({ sink, ...this.next, change, finding });
      }
      this.next.ordinal++;
    }
    this.deliverNotices(this.notices?.follow(changes));
    if (endsTurn(offset)) yield;
  }

  private deliverNotices(notices: Iterable<IncidentDelivery> = []): void {
    for (const notice of notices) {
      for (const sink of this.options.incidentSinks ?? [])
        this.deliveries.push({ sink, ...this.next, ...notice });
      this.next.ordinal++;
    }
  }

  /** Applies a fact at which the monitor has thrown, without what made it throw. */
  async applyDespite(faults: Fault[], { fact, offset }: LoggedFact): Promise<void> {
    const byCluster = new Map<string, SetAside>();
    for (const fault of faults) {
      const { cluster } = fault.error;
      const state = this.fleet.caches().find((each) => each.cluster === cluster);
      if (byCluster.has(cluster)) fault.setAside = { cluster, halts: true };
      else if (!state || fact.kind === 'ClusterRemoval') fault.setAside = { cluster, fact: true };
      else fault.setAside ??= await findCulprits(state, fact, offset);
      byCluster.set(cluster, fault.setAside);
    }
    const amended = { fact, offset, setAside: [...byCluster.values()] };
    for (const _ of this.apply(amended)) await yieldToOthers();
    this.amended.push({ offset, body: encodeAmended(amended) });
    this.faults.push(...faults);
  }

  private get needsCommit(): boolean {
    return (
      this.findings.size > 0 ||
      this.faults.length > 0 ||
      this.newConfig !== undefined ||
      this.fleet.removedClusters().length > 0
    );
  }

  /**
   * A live clock stands still between heartbeats and during a list, and nothing is reconciled then.
   * Storing the state meanwhile would write each waiting fact twice, and each volume many times.
   */
  get canStayAhead(): boolean {
    return (
      !this.needsCommit &&
      !this.hasReconciled &&
      this.factsAhead < MAX_FACTS_AHEAD_OF_STATE &&
      this.fleet.caches().every(({ isLive }) => isLive) &&
      this.clocks === this.storedClocks
    );
  }

  /** Whether a reader of the store is missing nothing but how far the clusters have got. */
  get hasOnlyNewTimes(): boolean {
    return (
      !this.needsCommit &&
      !this.hasReconciled &&
      (!this.hasFactsWaiting || this.clocks === this.storedClocks) &&
      withoutTimes(this.fleet.caches().map(statusOf)) === this.storedStatus
    );
  }

  /** How each cluster's sources stand, which is worth showing even while nothing is reconciled. */
  takeStatus(): History {
    const clusters = this.fleet.caches().map(statusOf);
    this.storedStatus = withoutTimes(clusters);
    this.hasFactsWaiting = this.fleet.caches().some(hasFactsWaiting);
    return { volumes: [], clusters, removedClusters: this.fleet.removedClusters() };
  }

  takeChanges(): Changes {
    this.deliverNotices(this.notices?.takeUpdates());
    const changes: Changes = {
      config: this.newConfig,
      amended: this.amended,
      state: this.fleet.takeChanges(),
      findings: [...this.findings.values()],
      volumeIds: this.volumeIds,
      deliveries: this.deliveries,
      history: { ...this.takeStatus(), volumes: this.journal.take() },
    };
    this.newConfig = undefined;
    this.faults = [];
    this.amended = [];
    this.findings = new Map();
    this.volumeIds = new Map();
    this.deliveries = [];
    this.factsAhead = 0;
    this.hasReconciled = false;
    this.storedClocks = this.clocks;
    return changes;
  }
}
