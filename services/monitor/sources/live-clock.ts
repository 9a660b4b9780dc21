// The clock of a live cluster. Facts wait in an inbox until no source can still deliver an earlier one.
import TinyQueue from 'tinyqueue';
import { ALWAYS, NEVER } from '../../../machines/evidence.js';
import type { CaughtUp, Fact } from '../../../schemas/fact.js';
import type { Cache } from '../cache/cache.js';
import type { InboxRecord, SourceRecord } from '../cache/records.js';
import { TOMBSTONE_MS } from '../gc.js';
import { Heartbeats } from './heartbeats.js';
import type { Sources } from './sources.js';
import { continuesMarks, dated, isClockAhead, noteMark } from './wall-time.js';

/** Past this many waiting facts the oldest are taken in early, without moving the clock. */
const MAX_INBOX = 100_000;

const isBeating = ({ heartbeat, silence }: SourceRecord): boolean =>
  heartbeat !== undefined && silence === undefined;

/**
 * Follows a source's input offsets, and says whether the fact has come before. Offsets also go back
 * when a topic is made again, but then the times are new.
 */
function noteOffset(source: SourceRecord, { line: offset, at }: Fact): boolean {
  // The offsets of several partitions do not compare.
  if (offset === undefined || source.input === null) return false;
  const { lastOffset = offset, oldestAt = ALWAYS, newestAt = NEVER } = source;
  if (offset < lastOffset && oldestAt <= at && at <= newestAt) return true;
  source.lastOffset = offset;
  source.oldestAt = Math.min(oldestAt, at);
  source.newestAt = Math.max(newestAt, at);
  return false;
}

export class LiveClock {
  private readonly inbox: TinyQueue<InboxRecord>;
  private readonly heartbeats: Heartbeats;

  constructor(
    private readonly cache: Cache,
    private readonly sources: Sources,
  ) {
    const order = (a: InboxRecord, b: InboxRecord): number =>
      a.fact.at - b.fact.at || a.sequence - b.sequence;
    this.inbox = new TinyQueue([...cache.tables.inbox.values()], order);
    this.heartbeats = new Heartbeats(cache, sources);
  }

  receive(received: Fact, receivedAt: number, offset: number | undefined): void {
    const { cache } = this;
    cache.meta.firstReceivedAt ??= receivedAt;
    const source = cache.tables.sources.put(this.sources.named(received.source));
    const fact = dated(cache, source, received, receivedAt);
    this.heartbeats.receive(source, fact, received.at, receivedAt);
    if (!source.heartbeat) this.noteDelivery(source, fact.at, receivedAt);
    const isRedelivery = noteOffset(source, fact) || undefined;
    // No tombstone is left to keep a fact this old from reviving what has since been deleted.
    if (isRedelivery && fact.at <= cache.meta.clock - TOMBSTONE_MS) return;
    const sequence = cache.newId();
    this.inbox.push(cache.tables.inbox.put({ sequence, fact, offset, isRedelivery }));
  }

  /** Takes in a mark, and says whether it shows that the clock has run into the future. */
  mark(mark: CaughtUp): boolean {
    const { cache } = this;
    const { receivedAt = mark.at } = mark;
    let isAhead = false;
    cache.meta.inputs = mark.inputs;
    for (const name of mark.caughtUp) {
      const input = cache.tables.sources.put(this.sources.named(name));
      if (!continuesMarks(input, mark)) {
        // If the brokers were away, every sender has a backlog that it has yet to send.
        input.backlogAt = receivedAt;
        this.heartbeats.noteBreak(name, receivedAt);
      }
      noteMark(cache, input, mark);
      isAhead ||= isClockAhead(cache, input, mark);
    }
    this.heartbeats.findSilences();
    return isAhead;
  }

  /** The clock waits for a source that sends old records, but not for long if it holds others up. */
  private noteDelivery(source: SourceRecord, at: number, receivedAt: number): void {
    const { newestAt = at } = this.cache.meta;
    const { lateness, silence } = this.cache.config.time;
    const timelyFrom = receivedAt - lateness;
    source.deliveredUntil = Math.max(source.deliveredUntil ?? 0, Math.min(at, timelyFrom));
    if (at >= timelyFrom) return;
    const { late } = source;
    const run = late && Math.abs(receivedAt - late.lastAt) <= silence ? late : undefined;
    const { since = receivedAt, reachedAt = NEVER } = run ?? {};
    const holdsOthersUp = newestAt > receivedAt - silence && at < newestAt - silence;
    const isOverdue = receivedAt - since > silence && (holdsOthersUp || at <= reachedAt);
    source.late = { since, lastAt: receivedAt, reachedAt: Math.max(reachedAt, at), isOverdue };
    if (!isOverdue) source.backlogAt = receivedAt;
  }

  /** Timers wait for the rest of a backlog, unless it is overdue and a collector shows the present. */
  awaitsBacklogOf(name: string): boolean {
    const { sources } = this.cache.tables;
    return !sources.get(name)?.late?.isOverdue || ![...sources.values()].some(isBeating);
  }

  private everyInputReadUntil(): number {
    const { meta, tables } = this.cache;
    if (!meta.inputs?.length) return NEVER;
    return Math.min(...meta.inputs.map((name) => tables.sources.get(name)?.caughtUpAt ?? NEVER));
  }

  /** Wall time stands in for an idle source, but not until its backlog has stopped coming. */
  private progressOf(source: SourceRecord | undefined): number {
    const { meta, config } = this.cache;
    const isInput = source === undefined || meta.inputs?.includes(source.name);
    const readUntil = isInput ? (source?.caughtUpAt ?? NEVER) : this.everyInputReadUntil();
    const idleUntil = readUntil - config.time.lateness;
    const isQuiet = idleUntil >= (source?.backlogAt ?? meta.firstReceivedAt ?? ALWAYS);
    return Math.max(source?.deliveredUntil ?? NEVER, isQuiet ? idleUntil : NEVER);
  }

  /** The time up to which the slowest source that could clear a timer has delivered. */
  get watermark(): number {
    const { meta, tables } = this.cache;
    let until = ALWAYS;
    let beats = false;
    for (const source of tables.sources.values()) {
      if (source.heartbeat && source.silence === undefined) {
        beats = true;
        until = Math.min(until, source.heartbeat.at);
      } else if (!source.heartbeat && source.deliveredUntil !== undefined) {
        until = Math.min(until, this.progressOf(source));
      }
    }
    if (beats) return until;
    // With no collector to vouch for the cluster, any partition may hold its next record.
    if (!meta.inputs?.length) return NEVER;
    return Math.min(until, ...meta.inputs.map((name) => this.progressOf(tables.sources.get(name))));
  }

  /** The oldest waiting fact, if it is due by `until` or the inbox is over its limit. */
  take(until: number): InboxRecord | undefined {
    const next = this.inbox.peek();
    if (!next || (next.fact.at > until && this.inbox.length <= MAX_INBOX)) return undefined;
    this.inbox.pop();
    this.cache.tables.inbox.delete(next.sequence);
    return next;
  }
}
