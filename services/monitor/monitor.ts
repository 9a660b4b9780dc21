import { ALWAYS } from '../../machines/evidence.js';
import { floorToSecond } from '../../machines/step.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { SECOND_MS } from '../../schemas/duration.js';
import type { Fact, Gap } from '../../schemas/fact.js';
import { checkNode, checkPod, scheduleNodeCheck, schedulePodCheck } from './forget.js';
import { CHARTS, type Charts, Judgement } from './judge.js';
import { LiveClock } from './live-clock.js';
import { applyObject } from './objects.js';
import type { Observer } from './observer.js';
import { applyReport } from './reports.js';
import { Sources } from './sources.js';
import { ClusterState, type FindingChange } from './state.js';
import { Views } from './views.js';
import { rewind } from './wall-time.js';

/**
 * The volumes of one cluster. Pure: the same facts in the same order give the same findings.
 *
 * Facts are gathered for a second of event time and then judged together, so their order within
 * a second does not matter.
 */
export class Monitor {
  readonly state: ClusterState;
  readonly sources: Sources;
  private readonly liveClock: LiveClock;

  constructor(
    cluster: string,
    config: MonitorConfig,
    rows: Iterable<[table: string, row: unknown]> = [],
    private readonly charts: Charts = CHARTS,
  ) {
    const state = new ClusterState(cluster, config, rows);
    for (const pod of state.tables.pods.values()) schedulePodCheck(state, pod);
    for (const node of state.tables.nodes.values()) scheduleNodeCheck(state, node);
    this.state = state;
    this.sources = new Sources(state);
    this.liveClock = new LiveClock(state, this.sources);
  }

  /** Takes in one fact, and returns the findings that changed. `offset` is for the observers. */
  apply(fact: Fact, offset?: number): FindingChange[] {
    const { state } = this;
    this.sources.arrive(fact);
    if (fact.kind === 'Unreadable') return [];
    if (fact.kind === 'Gap') this.takeInGap(fact);
    else if (fact.receivedAt === undefined) this.takeIn(fact, fact.at, offset);
    else {
      if (fact.kind !== 'CaughtUp') this.liveClock.receive(fact, fact.receivedAt, offset);
      else if (this.liveClock.mark(fact)) this.rewindTo(fact.receivedAt);
      const until = Math.max(this.liveClock.watermark, state.meta.clock);
      for (let due = this.liveClock.take(until); due; due = this.liveClock.take(until)) {
        this.takeIn(due.fact, Math.min(due.fact.at, until), due.offset);
      }
      this.advanceTo(until);
    }
    return this.takeOutbox();
  }

  /** Judges the facts so far without waiting for their second to end, to watch them one by one. */
  judgeNow(): FindingChange[] {
    if (!this.sources.isListing) this.judge(this.state.now, false);
    return this.takeOutbox();
  }

  /** Shows every volume to the observer as it stands, and steps no chart. */
  showAll(observer: Observer): void {
    const { state } = this;
    const views = new Views(state, this.sources, state.now);
    for (const volume of state.tables.volumes.values()) {
      observer.judged?.({ state, volume, views, hadFacts: false, taken: new Map() });
    }
  }

  private takeOutbox(): FindingChange[] {
    const { state } = this;
    state.tables.cluster.noteChange(state.meta);
    const changes = state.outbox;
    if (changes.length > 0) state.outbox = [];
    return changes.length > 0 ? changes : [];
  }

  /** What waits for the clock came before the gap, and must not pass for news from after it. */
  private takeInGap(gap: Gap): void {
    if (this.sources.hitBy(gap).length === 0) return;
    this.emptyInbox();
    this.sources.gap(gap);
  }

  private rewindTo(now: number): void {
    this.emptyInbox();
    rewind(this.state, now);
    for (const source of this.state.tables.sources.values()) this.sources.changed(source);
  }

  private emptyInbox(): void {
    for (let due = this.liveClock.take(ALWAYS); due; due = this.liveClock.take(ALWAYS))
      this.takeIn(due.fact, this.state.meta.clock, due.offset);
  }

  private takeIn(fact: Fact, clock: number, offset: number | undefined): void {
    const { state, sources } = this;
    sources.leadUpTo(fact);
    this.advanceTo(clock);
    state.offset = offset;
    const isLate = fact.at < state.now - state.config.time.settle;
    state.isRedelivery = this.liveClock.noteOffset(fact, isLate);
    if (isLate && !state.isRedelivery && this.liveClock.awaitsBacklogOf(fact.source))
      state.meta.lateAt = state.now;
    if (fact.kind === 'Heartbeat') sources.heartbeat(fact);
    else if (fact.kind === 'List') sources.list(fact);
    else if (fact.kind === 'SourceEnd') sources.end(fact);
    else if (fact.kind === 'InputEnd') this.judge(state.now, true);
    else if (fact.kind === 'Report' || 'name' in fact) {
      if (!fact.undated || fact.receivedAt !== undefined) state.meta.isDated = true;
      sources.hear(fact);
      if (fact.kind === 'Report') applyReport(state, fact);
      else applyObject(state, fact);
    }
  }

  /** Judges every second before the one that `clock` is in. */
  private advanceTo(clock: number): void {
    const { state } = this;
    const { meta } = state;
    if (clock <= meta.clock) return;
    this.sources.stopWaitingForLists(clock);
    while (!this.sources.isListing) {
      const hasChanges = state.changed.size > 0 || meta.wakeAll;
      const second = Math.max(state.now, hasChanges ? 0 : (state.alarms.peek()?.at ?? ALWAYS));
      if (second >= floorToSecond(clock)) break;
      meta.clock = second;
      this.judge(second, false);
      meta.clock = second + SECOND_MS;
    }
    meta.clock = clock;
  }

  private judge(now: number, isEnd: boolean): void {
    const { state } = this;
    const { meta, tables, alarms } = state;
    const due = new Set(state.changed);
    if (meta.wakeAll || isEnd) {
      for (const volume of tables.volumes.values()) {
        due.add(volume.id);
        if (meta.wakeAll) volume.holdUntil = now + state.config.time.settle;
      }
      meta.wakeAll = undefined;
    }
    const checks: (() => void)[] = [];
    for (let alarm = alarms.peek(); alarm && alarm.at <= now; alarm = alarms.peek()) {
      const { of, key, at } = alarm;
      alarms.pop();
      if (of === 'pod') checks.push(() => checkPod(state, key as number, now));
      else if (of === 'node') checks.push(() => checkNode(state, key as string, now));
      else if (tables.volumes.get(key as number)?.wakeAt === at) due.add(key as number);
    }
    if (due.size > 0) new Judgement(state, this.sources, this.charts, now, isEnd).run(due);
    for (const check of checks) check();
  }
}
