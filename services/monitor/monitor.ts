import { ALWAYS } from '../../machines/evidence.js';
import { floorToSecond } from '../../machines/timeout.js';
import { SECOND_MS } from '../../schemas/duration.js';
import type { Fact, Gap } from '../../schemas/fact.js';
import type { Cache, Observer } from './cache/cache.js';
import { writeObject } from './cache/objects.js';
import type { FindingChange } from './cache/open-findings.js';
import type { InboxRecord } from './cache/records.js';
import { writeReport } from './cache/reports.js';
import { type RowsByTable, restore } from './cache/rows.js';
import { isOldFormat, upgrade } from './cache/upgrade.js';
import { writeCallSucceeded, writeErrorMessage } from './error-messages.js';
import { Reconciler } from './reconciler.js';
import { LiveClock } from './sources/live-clock.js';
import { findUncertainObjects } from './sources/relists.js';
import { Sources } from './sources/sources.js';
import { rewind } from './sources/wall-time.js';
import { suspectedFailures } from './suspected-failures.js';

/** Work that yields every few milliseconds, so that its caller can give the event loop a turn. */
export type Turns<Result = void> = Generator<void, Result>;

export function runAtOnce<Result>(turns: Turns<Result>): Result {
  for (let turn = turns.next(); ; turn = turns.next()) if (turn.done) return turn.value;
}

/**
 * The volumes of one cluster. Pure: the same facts in the same order give the same findings.
 *
 * Facts are gathered for a second of event time and then reconciled together, so their order
 * within a second does not matter.
 */
export class Monitor {
  private readonly sources: Sources;
  private liveClock: LiveClock;

  /** Takes an empty cache. */
  constructor(readonly cache: Cache) {
    this.sources = new Sources(cache);
    this.liveClock = new LiveClock(cache, this.sources);
  }

  /** Takes the rows over. Returns whether they were of an older format, and must be stored again. */
  *restore(rows: RowsByTable): Turns<boolean> {
    const isOld = isOldFormat(rows);
    yield* restore(this.cache, isOld ? upgrade(rows) : rows);
    findUncertainObjects(this.cache);
    this.liveClock = new LiveClock(this.cache, this.sources);
    return isOld;
  }

  /** Takes in one fact, and returns the findings that changed. `offset` is for the observers. */
  *apply(fact: Fact, offset?: number): Turns<FindingChange[]> {
    const { cache, liveClock } = this;
    this.sources.arrive(fact);
    if (fact.kind === 'Unreadable') return [];
    if (fact.kind === 'Gap') yield* this.takeInGap(fact);
    else if (fact.receivedAt === undefined) yield* this.takeIn({ fact, offset }, fact.at);
    else {
      if (fact.kind !== 'CaughtUp') liveClock.receive(fact, fact.receivedAt, offset);
      else if (liveClock.mark(fact)) {
        yield* this.emptyInbox();
        rewind(cache, fact.receivedAt);
      }
      const until = Math.max(liveClock.watermark, cache.meta.clock);
      for (let due = liveClock.take(until); due; due = liveClock.take(until))
        yield* this.takeIn(due, Math.min(due.fact.at, until));
      if (until > cache.meta.clock) yield* this.advanceTo(until);
    }
    return this.takeOutbox();
  }

  /** Reconciles the facts so far without waiting for their second to end, to watch them one by one. */
  reconcileNow(): FindingChange[] {
    if (!this.cache.coverage.isListing) runAtOnce(new Reconciler(this.cache, false).run());
    return this.takeOutbox();
  }

  /** Shows every volume to the observer as it stands, and steps no chart. */
  showAll(observer: Observer): void {
    const { cache } = this;
    for (const volume of cache.tables.volumes.values())
      observer.reconciled?.({ cache, volume, hadFacts: false, steps: new Map() });
  }

  takeOutbox(): FindingChange[] {
    const { tables, meta, findings } = this.cache;
    tables.cluster.noteChange(meta);
    return findings.take();
  }

  /** What waits for the clock came before the gap, and must not pass for a change from after it. */
  private *takeInGap(gap: Gap): Turns {
    if (this.sources.hitBy(gap).length === 0) return;
    yield* this.emptyInbox();
    this.sources.gap(gap);
  }

  private *emptyInbox(): Turns {
    for (let due = this.liveClock.take(ALWAYS); due; due = this.liveClock.take(ALWAYS))
      yield* this.takeIn(due, this.cache.meta.clock);
  }

  private *takeIn(due: Omit<InboxRecord, 'sequence'>, clock: number): Turns {
    const { fact, offset, isRedelivery = false } = due;
    const { cache, sources } = this;
    sources.leadUpTo(fact);
    if (sources.inferred.length > 0) yield* this.writeInferred();
    if (clock > cache.meta.clock) yield* this.advanceTo(clock);
    cache.offset = offset;
    cache.isRedelivery = isRedelivery;
    const isLate = fact.at < cache.now - cache.config.time.settle;
    if (isLate && !isRedelivery && this.liveClock.awaitsBacklogOf(fact.source))
      cache.meta.lateAt = cache.now;
    if (fact.kind === 'Heartbeat') sources.heartbeat(fact);
    else if (fact.kind === 'List') sources.list(fact);
    else if (fact.kind === 'SourceEnd') sources.end(fact);
    else if (fact.kind === 'InputEnd') yield* this.end();
    else if (fact.kind === 'CallSucceeded') writeCallSucceeded(cache, fact);
    else if (fact.kind === 'ErrorMessage') {
      if (!fact.undated) cache.meta.isDated = true;
      writeErrorMessage(cache, fact);
    } else if (fact.kind === 'Report' || 'name' in fact) {
      if (!fact.undated || fact.receivedAt !== undefined) cache.meta.isDated = true;
      sources.learnFrom(fact);
      if (fact.kind === 'Report') writeReport(cache, fact);
      else writeObject(cache, fact);
    }
    if (sources.inferred.length > 0) yield* this.writeInferred();
    if (cache.isTurnOver()) yield;
  }

  private *end(): Turns {
    const { cache } = this;
    yield* new Reconciler(cache, true).run();
    const suspected = suspectedFailures(cache);
    for (const report of suspected) writeReport(cache, report);
    if (suspected.length > 0) yield* new Reconciler(cache, true).run();
  }

  private *writeInferred(): Turns {
    for (const object of this.sources.inferred.splice(0).flat()) {
      writeObject(this.cache, object);
      if (this.cache.isTurnOver()) yield;
    }
  }

  /** Reconciles every second before the one that `clock` is in. */
  private *advanceTo(clock: number): Turns {
    const { cache } = this;
    const { meta } = cache;
    this.sources.stopWaitingForLists(clock);
    while (!cache.coverage.isListing) {
      const hasChanges = cache.marked.size > 0 || meta.wakeAll;
      const second = Math.max(cache.now, hasChanges ? 0 : (cache.alarms.peek()?.at ?? ALWAYS));
      if (second >= floorToSecond(clock)) break;
      meta.clock = second;
      yield* new Reconciler(cache, false).run();
      meta.clock = second + SECOND_MS;
    }
    meta.clock = clock;
  }
}
