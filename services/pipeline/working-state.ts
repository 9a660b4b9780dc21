// A partition's monitors in memory, and what they have changed that the store does not have yet.
import type { Fact } from '../../schemas/fact.js';
import type { Finding } from '../../schemas/finding.js';
import type { Journal } from '../history/journal.js';
import { statusOf } from '../history/status.js';
import type { Fleet } from '../monitor/fleet.js';
import type { Append, Commit, Delivery } from '../store/commit.js';
import type { History } from '../store/write-history.js';

/** A restart takes these in again. The list of 100,000 mounted volumes has about 410,000. */
const MAX_FACTS_AHEAD_OF_STATE = 500_000;

type Changes = Omit<Commit, Exclude<keyof Append, 'history'>>;

export class WorkingState {
  private findings = new Map<string, Finding>();
  private volumeIds = new Map<string, number>();
  private deliveries: Delivery[] = [];
  private factsAhead = 0;
  private storedClocks: string;

  /** `fleet` is as stored. `newConfig` is its config, if the store has another in force. */
  constructor(
    readonly fleet: Fleet,
    private readonly journal: Journal,
    private readonly sinks: readonly string[],
    private newConfig: string | undefined,
  ) {
    this.storedClocks = this.clocks;
  }

  private get clocks(): string {
    return this.fleet
      .states()
      .map(({ meta }) => meta.clock)
      .join();
  }

  apply(fact: Fact, offset: number): void {
    this.factsAhead++;
    let ordinal = 0;
    for (const { change, finding, volumeId } of this.fleet.apply(fact, offset)) {
      this.findings.set(finding.id, finding);
      if (volumeId !== undefined) this.volumeIds.set(finding.id, volumeId);
      if (change !== 'evidence') {
        for (const sink of this.sinks)
          this.deliveries.push({ sink, offset, ordinal, change, finding });
      }
      ordinal++;
    }
  }

  /**
   * A live clock stands still between heartbeats and during a list, and nothing is judged then.
   * Storing the state meanwhile would write each waiting fact twice, and each volume many times.
   */
  get canStayAhead(): boolean {
    return (
      this.findings.size === 0 &&
      this.newConfig === undefined &&
      this.factsAhead < MAX_FACTS_AHEAD_OF_STATE &&
      this.fleet.states().every(({ isLive }) => isLive) &&
      this.clocks === this.storedClocks
    );
  }

  /** How each cluster's sources stand, which is worth showing even while nothing is judged. */
  get status(): History {
    return { volumes: [], clusters: this.fleet.states().map(statusOf) };
  }

  takeChanges(): Changes {
    const changes: Changes = {
      config: this.newConfig,
      state: this.fleet.takeChanges(),
      findings: [...this.findings.values()],
      volumeIds: this.volumeIds,
      deliveries: this.deliveries,
      history: { ...this.status, volumes: this.journal.take() },
    };
    this.newConfig = undefined;
    this.findings = new Map();
    this.volumeIds = new Map();
    this.deliveries = [];
    this.factsAhead = 0;
    this.storedClocks = this.clocks;
    return changes;
  }
}
